/* The checker. What fails to check comes back as the constant 0. */
#pragma once

#include "lang/d/check/tree.h"

/* A parameter of the inline or translator that is being put in place. */
struct d_binding {
    const char *name;
    struct d_expr *value;
    const struct d_binding *next;
};

struct d_checker {
    struct d_compiler *c;
    struct d_scope *scope;
    struct d_instance *instance;
    const struct probe *probe; /* NULL outside a clause, or if it matched none */
    const struct d_binding *bindings;
    struct span use; /* in the library: where the script used it, which is what errors point at */
    int depth;
};

/* expression.c */

/* As d_check_value, but it leaves a struct that xlate gave as X_TRANSLATE. */
struct d_expr *d_check(struct d_checker *k, const struct d_node *node);
struct d_expr *d_check_value(struct d_checker *k, const struct d_node *node);
struct d_expr *d_check_condition(struct d_checker *k, const struct d_node *node, const char *tag);
d_exprs d_check_list(struct d_checker *k, const d_nodes *nodes);
bool d_check_constant(struct d_compiler *c, struct d_scope *scope, const struct d_node *node,
                      int64_t *value);

/* build.c */

/* A checker for what stands outside the clauses. */
struct d_checker d_checker_new(struct d_compiler *c, struct d_scope *scope);
struct span d_span_of(const struct d_checker *k, const struct d_node *node);
struct d_expr *d_expr_new(struct d_checker *k, struct d_expr model);
struct d_expr *d_constant(struct d_checker *k, struct span span, const struct d_type *type,
                          int64_t value);
struct d_expr *d_reject(struct d_checker *k, struct span span, const char *tag, const char *format,
                        ...) PRINTF_LIKE(4, 5);
const char *d_type_of(struct d_checker *k, const struct d_expr *expr);

/* convert.c */

/* Whether the value can be assigned to something of this type. */
bool d_is_assignable(const struct d_type *type, const struct d_expr *value);
/* The conversion must be one that an assignment or a cast allows. */
struct d_expr *d_convert(struct d_checker *k, struct d_expr *value, const struct d_type *type);
struct d_expr *d_check_cast(struct d_checker *k, const struct d_node *node);
/* The string that was cast to this pointer, or NULL. */
struct d_expr *d_string_behind(const struct d_expr *pointer);
/* An array as a pointer to its first element; anything else as it is. */
struct d_expr *d_decay(struct d_checker *k, struct d_expr *value);
/* The type to which two operands are both converted, or NULL. */
const struct d_type *d_common_type(struct d_checker *k, const struct d_expr *a,
                                   const struct d_expr *b);

/* operator.c */

struct d_expr *d_binary(struct d_checker *k, struct span span, struct d_expr *a,
                        const struct d_operator *op, struct d_expr *b);
struct d_expr *d_arith(struct d_checker *k, const struct d_type *type, struct d_expr *a,
                       enum ir_op op, struct d_expr *b);
struct d_expr *d_check_prefix(struct d_checker *k, const struct d_node *node);
struct d_expr *d_check_choice(struct d_checker *k, const struct d_node *node);

/* access.c: pointers, members and elements */

struct d_expr *d_dereference(struct d_checker *k, struct span span, struct d_expr *pointer);
struct d_expr *d_address_of(struct d_checker *k, struct d_expr *place, const struct d_type *type);
struct d_expr *d_check_address(struct d_checker *k, const struct d_node *node);
struct d_expr *d_part(struct d_checker *k, struct span span, struct d_expr *whole,
                      const struct d_member *member);
struct d_expr *d_check_index(struct d_checker *k, const struct d_node *node);
struct d_expr *d_check_kernel_symbol(struct d_checker *k, const struct d_node *node);

/* member.c */

struct d_expr *d_check_member(struct d_checker *k, const struct d_node *node);

/* variable.c */

/* `keys` is NULL if no brackets follow the name. Returns NULL if they index an ordinary array. */
struct d_expr *d_check_name(struct d_checker *k, const struct d_node *name, const d_nodes *keys,
                            struct span span);
struct d_expr *d_check_assignment(struct d_checker *k, const struct d_node *node);
/* Converts the keys to the types of `slots`, which they decide if `is_first`. */
d_exprs d_check_keys(struct d_checker *k, struct span span, const char *name, d_slots *slots,
                     const d_nodes *keys, bool is_first);

/* argument.c */

/* arg0 to arg9. */
struct d_expr *d_raw_argument(struct d_checker *k, struct span span, int64_t index);
struct d_expr *d_typed_argument(struct d_checker *k, struct span span, uint64_t index);
/* Whether the clause, checked for k->probe, means the same for `other`. */
bool d_reads_alike(struct d_checker *k, const struct probe *other);

/* inline.c: inlines and translators */

void d_check_inline(struct d_compiler *c, const struct d_inline *definition);
struct d_expr *d_expand_inline(struct d_checker *k, struct span span, const char *name,
                               const struct d_inline *definition, d_exprs arguments);
/* Expands the library's inline of this name. NULL if it has none. */
struct d_expr *d_use_library(struct d_checker *k, struct span span, const char *name,
                             d_exprs arguments);
void d_check_translator(struct d_compiler *c, const struct d_translator *translator,
                        struct span span);
struct d_expr *d_check_xlate(struct d_checker *k, const struct d_node *node);
struct d_expr *d_translate_member(struct d_checker *k, struct span span,
                                  const struct d_expr *translation, const char *name);
struct d_expr *d_translate_whole(struct d_checker *k, const struct d_expr *translation);

/* call.c */

struct d_expr *d_check_call(struct d_checker *k, const struct d_node *node);
struct d_expr *d_call_builtin(struct d_checker *k, struct span span,
                              const struct d_builtin *builtin, d_exprs arguments);
struct d_expr *d_apply(struct d_checker *k, const char *builtin, struct d_expr *argument);
/* These two report a mismatch with a prototype, and return false. */
bool d_count_fits(struct d_checker *k, struct span span, const char *name, size_t count,
                  size_t least, size_t most);
bool d_wrong_argument(struct d_checker *k, const char *name, size_t index,
                      const struct d_expr *argument, const char *wanted);
/* Records what the clause does next, unless what it has done forbids that. */
void d_note_deeds(struct d_checker *k, struct span span, unsigned deeds);

/* aggregation.c */

struct d_expr *d_check_aggregation(struct d_checker *k, const struct d_node *node);
/* The aggregation that an assignment or a statement starts with, or NULL. */
const struct d_node *d_aggregation_in(const struct d_node *node);
struct d_expr *d_check_sample(struct d_checker *k, const struct d_node *assignment);

/* clause.c */

struct d_expr *d_check_statement(struct d_checker *k, const struct d_node *node);
