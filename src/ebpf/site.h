/*
 * A site is a shape of entry that leaves the kernel: a record for an action, or a delta. What is
 * constant stays here and does not travel. A histogram's bucket travels as one more key.
 */
#pragma once

#include "ebpf/shared.h"
#include "ir/cell.h"
#include "ir/ir.h"

enum {
    SHORT_STRING = 16
}; /* one of up to this size takes just this much */

struct field {
    enum {
        FIELD_CONSTANT,
        FIELD_NUMBER,
        FIELD_SHORT_STRING,
        FIELD_BYTES,
        /* These two come last, in order. */
        FIELD_STRING, /* up to the word that holds its NUL */
        FIELD_STACK,  /* up to its last frame */
    } form;
    uint32_t offset, size;
    struct datum constant;
    const struct ir_table *via; /* the number picks from this */
};

static inline bool field_varies(const struct field *field)
{
    return field->form >= FIELD_STRING;
}

/*
 * What a delta does to one variable, and its cell, whose first word counts the updates:
 *
 *     SAMPLE    count | the parts of ir/cell.h | weight, unless it is constant
 *     INCREASE  count | sum, unless the amount is constant
 *     SET       count | the time of the latest | its value, if that is a number; else it is a key
 */
struct update {
    enum ir_op op;
    const struct ir_var *var;
    uint32_t cell;   /* its offset among the site's cells */
    uint32_t amount; /* the offset of the weight, sum or value in the cell; 0 if it is `constant` */
    int64_t constant;
};

enum {
    CELL_STAMP = 8
};

struct site {
    uint32_t id;
    struct field *fields; /* a delta's keys, then its bucket or stored value */
    uint32_t field_count;
    uint32_t fixed_size, max_size; /* of an entry, without cells */
    bool has_stacks;

    const struct ir_action *action; /* for a record */
    uint32_t probe;                 /* its probe; if 0, that is the last field */

    struct update *updates; /* for a delta */
    uint32_t update_count, cells_size;
    /* A delta with at most one small number for a key is not hashed: each value has its cells. */
    uint32_t dense_count;
    uint32_t dense_offset; /* in the frame: one half, then the other */
};

struct sites {
    VEC(struct site *) list;
    struct dict known;
    uint32_t dense_size; /* of both halves of all */
    uint32_t cpu_count, probe_count;
    uint32_t max_key_size, max_entry_size;
    bool has_records, has_tables;
};

/* How many instructions from this one on make one entry; 0 if it makes none. */
uint32_t site_span(const struct ir_insn *insn);
/* `definitions` are the function's sole ones. `probe` is 0 if the handler has several. */
const struct site *site_for(struct arena *arena, struct sites *sites,
                            const struct ir_function *function, const struct ir_insn **definitions,
                            const struct ir_insn *insn, uint32_t probe);

/* Fills in a datum for each field. They point into the entry. */
void site_unpack(const struct site *site, const struct entry *entry, struct datum *fields);
