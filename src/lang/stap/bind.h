/*
 * Binding copies a tree, giving each name its variable or function and turning what reaches into C
 * into reads. After an error it returns a number, never NULL.
 */
#pragma once

#include "lang/stap/script.h"
#include "probe/kernel_type.h"

struct binder {
    struct script *script;
    struct unit *unit;
    struct body *body;
    struct function *function;    /* in a function */
    struct stap_handler *handler; /* in a handler, with: */
    const struct site *site;
    unsigned loops;
    bool is_trial; /* under @defined */
};

struct node *stap_bind(struct binder *b, const struct node *node);
struct node *binder_fail(struct binder *b, struct span span, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* sink.c */

/* Runs a statement of the library's before `rest`: if it only fetches a value, as late as can be.
 */
struct node *stap_put_before(struct arena *arena, struct node *statement, struct node *rest);

/* context.c: $variables, @entry and @defined. */

/* For the kinds from NODE_SUBSCRIPT to NODE_ENTRY. */
struct node *stap_bind_context(struct binder *b, const struct node *node);
/* Adds bytes that are the same for two sites only if `name` means the same at both. */
void stap_describe_context(struct script *s, const struct site *site, const char *name,
                           struct strbuf *out);
/* What $NAME can be at this site, without $return. */
const struct probe_signature *stap_arguments_of(struct script *s, const struct site *site);

/* In a return probe: the value that a bound expression had on entry. */
struct node *stap_save_at_entry(struct binder *b, struct span span, struct node *value);

/* procfs.c */

/* The call that stands for a use of a procfs probe's $value. Any other node stands for itself. */
const struct node *stap_file_access(struct binder *b, const struct node *node);

/* process_context.c */

bool stap_is_in_process(const struct site *site);
/* At such a site: the program's variable NAME or NAME@FILE, or NULL. */
struct node *stap_process_global(struct binder *b, struct span span, const char *name);
/* A type of the program that `module` names, or else of the site's. Its id is 0 if there is none.
 */
struct kernel_type stap_process_type(struct binder *b, const char *name, const struct node *module);

/* c_values.c: typed values of the kernel's. They all take and give bound nodes. */

/* How a value of the type is narrowed. */
struct ir_type stap_c_width(struct kernel_type type);
/* A raw word, as a value of `type`. */
struct node *stap_c_word(struct binder *b, struct node *word, struct kernel_type type,
                         enum ir_space space);
/* The object of `type` at an address. */
struct node *stap_c_object(struct binder *b, struct node *address, struct kernel_type type,
                           enum ir_space space);
struct node *stap_c_member(struct binder *b, struct node *pointer, const struct node *member);
struct node *stap_c_element(struct binder *b, struct node *pointer, struct node *index);
struct node *stap_c_address(struct binder *b, struct node *object);
struct node *stap_c_cast(struct binder *b, struct node *pointer, const struct node *type,
                         const struct node *module);
/* Without its typedefs and qualifiers. */
const struct btf_type *stap_c_shape(struct kernel_type type);
/* Another type of the same BTF. */
struct kernel_type stap_c_related(struct kernel_type type, uint32_t id);
struct node *stap_c_field(struct binder *b, struct node *pointer, struct kernel_member member,
                          const struct node *name);

/* c_text.c */

/* Its value as text. Structs within a struct are spelt out only if it is `deep`. */
struct node *stap_c_text(struct binder *b, struct node *value, bool deep);
/* A call of sprintf. */
struct node *stap_sprintf(struct binder *b, struct span span, const char *format, node_list values);
