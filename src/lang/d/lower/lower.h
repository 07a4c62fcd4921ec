/*
 * Typed trees to the IR. An integer is always held extended to 64 bits; a struct or an array is
 * bytes. A value, once computed, is never changed, so it can wait for the clause's one record.
 */
#pragma once

#include "ir/build.h"
#include "lang/d/check/tree.h"

/* A string that is NULL. No UTF-8 text, and hardly any other, is these two bytes. */
#define D_NULL_STRING ir_text("\xff\x7f")

/* Where something is. */
struct d_place {
    enum {
        D_IN_VARIABLE,
        D_IN_VALUE, /* a local: bytes, or a string */
        D_IN_MEMORY
    } where;
    struct d_variable *variable;
    const struct ir_value *keys;
    struct ir_value base;   /* the value, or the address */
    struct ir_value offset; /* into that; none for all of a variable or value */
    const struct d_type *type;
    struct d_bits bits;
    unsigned may;
};

/* A run of the script's own memory, which pointers reach at a made-up address. */
struct d_region {
    uint64_t address;
    struct ir_value size;
    struct d_place place;
};

typedef VEC(struct d_region) d_regions;

struct d_pending_fault {
    ir_label label;
    uint32_t site;
    enum d_fault fault;
    struct ir_value value;
};

struct d_clock {
    struct ir_value time; /* 0 until it is read */
    bool is_certain;      /* every path to here has read it */
};

/* What the lowering of all clauses shares. */
struct d_unit {
    struct d_compiler *c;
    struct ir_program *program;
    const d_instances *instances;
    VEC(struct ir_function *) error_clauses;
    struct ir_function *on_fault[2]; /* in other clauses, and in ERROR's own */
    struct d_fault_report *fault_report;
    const struct ir_table *names[D_FIELDS];
    struct ir_var *token_text, *token_offset; /* strtok's */
    struct ir_var *speculations, *chilled;
    uint32_t no_speculation_loss;
    uint64_t scratch_address;
};

struct d_lowering {
    struct ir_builder b;
    struct d_unit *unit;
    struct d_compiler *c;
    const struct d_instance *instance;
    const struct probe *probe; /* the first of the instance's */
    ir_label done;             /* the end of the clause, past its record */
    int branches;              /* around what is being lowered */

    struct d_record *record;
    VEC(struct ir_value) recorded;
    VEC(struct d_pending_fault) faults;
    d_regions regions;
    struct ir_value scratch, scratch_used;
    struct d_clock timestamp;
};

/* program.c */

struct ir_program *d_lower_program(struct d_compiler *c, const d_instances *instances);
/* Has the host run `step` on the values, if the clause gets here and then to its end. */
void d_record_step(struct d_lowering *l, d_step_function *step, const void *detail,
                   const struct ir_value *values, size_t count);

/* expression.c */

struct ir_value d_lower(struct d_lowering *l, const struct d_expr *expr);
void d_lower_statement(struct d_lowering *l, const struct d_expr *expr);
/* Jumps to `target` if the truth of the condition is `when`. */
void d_lower_jump(struct d_lowering *l, const struct d_expr *condition, bool when, ir_label target);
const struct ir_value *d_lower_keys(struct d_lowering *l, const d_exprs *keys);

/* convert.c */

struct ir_value d_lower_conversion(struct d_lowering *l, const struct d_expr *conversion);
/* A string, cut to strsize. */
struct ir_value d_fit_string(struct d_lowering *l, struct ir_value string);
/* A string as `size` bytes, padded with zeros. */
struct ir_value d_string_bytes(struct d_lowering *l, struct ir_value string, uint32_t size);
/* A new string, which is `replacement` wherever the old one was `from`. */
struct ir_value d_replace_string(struct d_lowering *l, struct ir_value string, struct ir_value from,
                                 struct ir_value replacement);
/* Faults, as a read of `address` would, if the string that `expr` gave is NULL. */
void d_require_string(struct d_lowering *l, const struct d_expr *expr, struct ir_value string,
                      struct ir_value address);

/* place.c */

struct d_place d_lower_place(struct d_lowering *l, const struct d_expr *expr);
struct d_place d_place_in(struct d_place whole, struct ir_value offset, const struct d_type *type);
struct ir_value d_load(struct d_lowering *l, const struct d_place *place);
void d_store(struct d_lowering *l, const struct d_place *place, struct ir_value value);
/* The value that a bit-field has, if its bits are at `shift` in `word`. */
struct ir_value d_bits_of(struct d_lowering *l, const struct d_place *field, struct ir_value word,
                          uint32_t shift);
/* The whole of the variable or value that the place is in. */
struct ir_value d_load_whole(struct d_lowering *l, const struct d_place *place);

/* memory.c */

struct ir_value d_address_of_place(struct d_lowering *l, const struct d_place *place);
/* A string of at most `limit` bytes, if that is given. */
struct ir_value d_read_memory(struct d_lowering *l, const struct d_place *place,
                              struct ir_value limit);
void d_write_memory(struct d_lowering *l, const struct d_place *place, struct ir_value value);
/* Copies `count` bytes from an address, which is `may`, into the local `to`. */
void d_read_bytes(struct d_lowering *l, struct ir_value to, struct ir_value to_offset,
                  struct ir_value address, unsigned may, struct ir_value count);
void d_open_scratch(struct d_lowering *l);
/* Takes scratch memory, and returns its offset in l->scratch. */
struct ir_value d_allocate(struct d_lowering *l, struct ir_value size);
/* Makes the last allocation reach over the byte at this offset, if there is room. */
void d_extend_allocation(struct d_lowering *l, struct ir_value offset);
/* The offset in l->scratch of `count` bytes at an address, which faults unless they are in it. */
struct ir_value d_scratch_offset(struct d_lowering *l, struct ir_value address,
                                 struct ir_value count);

/* fault.c */

/* A label that abandons the clause with this fault. `hint` may be NULL. */
ir_label d_fault(struct d_lowering *l, enum d_fault fault, struct ir_value value, const char *hint);
/* Places the labels of the clause's faults, after its last instruction. */
void d_lower_faults(struct d_lowering *l);
/* An ERROR clause's function takes these, from arg1 on. */
enum {
    D_ERROR_ARGUMENTS = 5
};
struct ir_function *d_error_function_new(struct ir_program *program, const char *name);
/* Once all clauses are lowered: makes faults run those of ERROR. */
void d_finish_faults(struct d_unit *unit);
