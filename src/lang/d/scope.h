/*
 * What names mean. A script sees its own names and then the library's; the library sees only its
 * own. A declaration of the library is parsed when its name is first looked up.
 */
#pragma once

#include "base/dict.h"
#include "ir/ir.h"
#include "lang/d/type.h"

/* The type of a variable or of a key, which its first use decides unless it is declared. */
struct d_slot {
    const struct d_type *type;
    struct span origin; /* of the value that decided it, which may itself turn out wider */
    bool may_widen; /* only an int constant decided it, so a 64-bit value makes it 64 bits wide */
    bool takes_addresses; /* a key that is given user addresses, and holds their symbols */
};

typedef VEC(struct d_slot) d_slots;

struct d_variable {
    const char *name; /* as a script writes it: "self->x" */
    struct span span;
    enum ir_scope scope;
    struct d_slot value;
    d_slots keys;
    unsigned may;    /* enum d_may, of all that is assigned to it */
    bool keeps_text; /* it was first given a string as a char *: it is one, and holds the string */
    bool is_increased; /* by INCREASE, which may carry it beyond its type */
    bool is_carried;   /* a this-> variable that is kept from an entry for its return */
    uint64_t address;  /* made up, once a pointer to it has been taken */
    struct ir_var *var;
};

/* Whether it takes room only while it is not zero. */
static inline bool d_is_dynamic(const struct d_variable *variable)
{
    return variable->scope == IR_THREAD || variable->keys.count;
}

/* An expression with a name. One with parameters is used as name[...], or as name(...). */
struct d_inline {
    const struct d_type *type;
    bool is_called;
    d_members parameters;
    const struct d_node *body;
    struct d_scope *scope;
};

struct d_translator {
    const struct d_type *output;
    struct d_member input;
    VEC(const struct d_node *) members; /* assignments */
    struct d_scope *scope;
};

struct d_symbol {
    enum {
        D_IS_TYPE,
        D_IS_CONSTANT,
        D_IS_INLINE,
        D_IS_VARIABLE
    } kind;
    union {
        const struct d_type *type;
        int64_t value;
        const struct d_inline *definition;
        struct d_variable *variable;
    };
};

struct d_scope {
    struct dict symbols; /* "x", "self->x" and "this->x" are three names */
    struct dict tags;
    struct dict aggregations;
};

const struct d_symbol *d_find_symbol(struct d_compiler *c, const struct d_scope *scope,
                                     const char *name);
/* Fails if the scope itself, or the language, already has the name. */
void d_define(struct d_compiler *c, struct d_scope *scope, const char *name, struct span span,
              struct d_symbol symbol);
struct d_variable *d_define_variable(struct d_compiler *c, struct d_scope *scope,
                                     struct d_variable model);
const char *d_scoped_name(struct d_compiler *c, enum ir_scope scope, const char *name);
struct d_type *d_find_tag(struct d_compiler *c, const struct d_scope *scope, const char *tag);

/* library.c */

/* Parses whatever the built-in library has under this name. */
void d_library_load(struct d_compiler *c, const char *name);
/* Parses the files in the folders that -L names. */
void d_library_read_folders(struct d_compiler *c);
/* For `#pragma D depends_on library NAME` in the file `from`. */
void d_library_require(struct d_compiler *c, const char *name, struct span from);
