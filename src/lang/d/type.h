/*
 * D's types: C's, and a few of its own. Qualifiers are dropped. A typedef is the type that it
 * names, but for an integer, which it copies so as to keep its own name.
 */
#pragma once

#include "base/vec.h"
#include "ir/type.h"
#include "probe/probe.h"

struct d_compiler;
struct d_console;
struct d_node;
struct strbuf;

enum d_kind {
    D_VOID,
    D_INTEGER, /* enums too */
    D_FLOAT,
    D_POINTER,
    D_ARRAY,
    D_STRUCT,
    D_UNION,
    D_STRING,
    D_STACK,   /* bytes that `show` makes lines of */
    D_SYMBOL,  /* a place, which `show` makes a name of */
    D_ROUTINE, /* a C function */
    D_MAP,     /* an associative array, in a declaration */
    D_OPAQUE,  /* an aggregation, or a pointer that xlate gave: it has no value of its own */
};

struct d_member {
    const char *name; /* NULL for an anonymous struct or union, and for an unnamed parameter */
    const struct d_type *type;
    uint32_t bit_offset;
    uint32_t bit_size;          /* 0 unless it is a bit-field */
    const struct d_node *usual; /* what a parameter is when a call leaves it out */
};

struct d_enumerator {
    const char *name;
    int64_t value;
};

typedef VEC(struct d_member) d_members;

struct d_type {
    enum d_kind kind;
    const char *name; /* "int", "pid_t", "struct"; NULL for pointers and arrays */
    const char *tag;
    uint32_t size, alignment;
    bool is_signed;
    const struct d_type *target; /* what it points to, holds or returns */
    uint32_t count;              /* an array's elements; 0 if unknown */
    d_members members;           /* or parameters, or keys */
    VEC(struct d_enumerator) enumerators;
    /* For a stack or a symbol: adds the text of a value to `out`. */
    void (*show)(struct d_console *console, const struct d_type *type, struct datum value,
                 struct strbuf *out);
    enum ir_meaning meaning;

    /* A struct or union that the script does not define is looked up when it is first needed. */
    enum {
        D_DEFINED,
        D_FORWARD,
        D_BEING_DEFINED
    } state;
    struct kernel_type kernel;
};

extern const struct d_type d_void, d_char, d_schar, d_uchar, d_short, d_ushort, d_int, d_uint,
    d_long, d_ulong, d_llong, d_ullong, d_float, d_double, d_ldouble, d_void_pointer,
    d_char_pointer, d_opaque;

struct d_type *d_type_new(struct d_compiler *c, struct d_type model);
const struct d_type *d_pointer_to(struct d_compiler *c, const struct d_type *target);
const struct d_type *d_array_of(struct d_compiler *c, const struct d_type *element, uint32_t count);
const struct d_type *d_integer_type(uint32_t size, bool is_signed);
/* What a typedef of this name stands for. */
const struct d_type *d_alias_of(struct d_compiler *c, const struct d_type *type, const char *name);

/* Gives a member its offset, after the others, and grows the struct or union around it. */
void d_add_member(struct d_compiler *c, struct d_type *record, struct d_member member);
/* Lays out again the types that have been declared. False if one would be too large. */
bool d_resize_strings(struct d_compiler *c, uint32_t size);
/* Whether its size and members are known. */
bool d_is_complete(struct d_compiler *c, const struct d_type *type);
/* Looks inside anonymous members too. */
bool d_find_member(struct d_compiler *c, const struct d_type *record, const char *name,
                   struct d_member *found);

bool d_same_type(const struct d_type *a, const struct d_type *b);
/* As C would write it. */
const char *d_type_name(struct arena *arena, const struct d_type *type);
struct ir_type d_ir_type(const struct d_type *type);

static inline bool d_is_scalar(const struct d_type *type)
{
    return type->kind == D_INTEGER || type->kind == D_POINTER;
}

static inline bool d_is_record(const struct d_type *type)
{
    return type->kind == D_STRUCT || type->kind == D_UNION;
}

static inline bool d_points(const struct d_type *type)
{
    return type->kind == D_POINTER || type->kind == D_ARRAY;
}

/* A string, or an array of characters or a pointer to them. */
static inline bool d_is_text(const struct d_type *type)
{
    return type->kind == D_STRING ||
           (d_points(type) && type->target->kind == D_INTEGER && type->target->size == 1);
}

/* Whether a value of it can be kept, or be a key. */
static inline bool d_has_values(const struct d_type *type)
{
    return type->kind != D_VOID && type->kind < D_ROUTINE;
}

/* kernel_types.c */

const struct d_type *d_import_type(struct d_compiler *c, struct kernel_type type);
/* NULL if the kernel has no typedef, or enum, of that name. */
const struct d_type *d_kernel_typedef(struct d_compiler *c, const char *name);
const struct d_type *d_kernel_enum(struct d_compiler *c, const char *tag);
/* Defines a forward struct or union as the kernel does, if it does. */
void d_import_members(struct d_compiler *c, struct d_type *record);
