/*
 * Appending instructions to a function. Functions that return a value give it a new local, or a
 * constant where they can fold. For the rarer instructions, fill in a struct and call ir_add.
 */
#pragma once

#include "ir/ir.h"

struct ir_builder {
    struct ir_program *program;
    struct ir_function *function;
    struct span span; /* given to each instruction that has none */
};

/* Copies the instruction's `args`. */
void ir_add(struct ir_builder *b, struct ir_insn insn);
/* The same, into a new local of `type`. */
struct ir_value ir_compute(struct ir_builder *b, struct ir_type type, struct ir_insn insn);

struct ir_value ir_local(struct ir_builder *b, struct ir_type type);
/* A new local that starts as a copy of `value`. */
struct ir_value ir_copy_of(struct ir_builder *b, struct ir_value value);
void ir_move(struct ir_builder *b, struct ir_value dst, struct ir_value value);
/* `value`, but `bound` if value `cond` bound. */
struct ir_value ir_clamp(struct ir_builder *b, struct ir_value value, enum ir_cond cond,
                         struct ir_value bound);
/* `to` is a local. */
void ir_copy_bytes(struct ir_builder *b, struct ir_value to, struct ir_value to_offset,
                   struct ir_value from, struct ir_value from_offset, struct ir_value count);

ir_label ir_label_new(struct ir_builder *b);
void ir_place(struct ir_builder *b, ir_label label);
void ir_jump(struct ir_builder *b, ir_label target);
void ir_branch(struct ir_builder *b, struct ir_value x, enum ir_cond cond, struct ir_value y,
               ir_label target);
/* Skips what follows, up to where the caller places the returned label, unless x `cond` y. */
ir_label ir_if(struct ir_builder *b, struct ir_value x, enum ir_cond cond, struct ir_value y);
void ir_return(struct ir_builder *b, struct ir_value value);
/* `on_failure` may be 0 if the function cannot FAIL. Returns none for a function with no result. */
struct ir_value ir_call(struct ir_builder *b, struct ir_function *function,
                        const struct ir_value *args, ir_label on_failure);

struct ir_value ir_op(struct ir_builder *b, struct ir_value x, enum ir_op op, struct ir_value y);
/* dst = dst `op` y */
void ir_update(struct ir_builder *b, struct ir_value dst, enum ir_op op, struct ir_value y);
struct ir_value ir_test(struct ir_builder *b, struct ir_value x, enum ir_cond cond,
                        struct ir_value y);
struct ir_value ir_extend(struct ir_builder *b, struct ir_value value, struct ir_type type);
struct ir_value ir_pick(struct ir_builder *b, const struct ir_table *table, struct ir_value index);

struct ir_value ir_length(struct ir_builder *b, struct ir_value string);
/* These two give a string of no more than the program's string size. */
struct ir_value ir_join(struct ir_builder *b, struct ir_value first, struct ir_value second);
struct ir_value ir_slice(struct ir_builder *b, struct ir_value from, struct ir_value offset,
                         struct ir_value count);
struct ir_value ir_load(struct ir_builder *b, struct ir_type type, struct ir_value from,
                        struct ir_value offset);
void ir_store(struct ir_builder *b, struct ir_type type, struct ir_value to, struct ir_value offset,
              struct ir_value value);
struct ir_value ir_read(struct ir_builder *b, struct ir_type type, enum ir_space space,
                        struct ir_value address, ir_label on_failure);
/* For all but the stacks, whose size the caller chooses. */
struct ir_value ir_context(struct ir_builder *b, enum ir_context context, uint32_t number);

/* `keys` has one value for each key of the variable. */
struct ir_value ir_get(struct ir_builder *b, struct ir_var *var, const struct ir_value *keys);
void ir_set(struct ir_builder *b, struct ir_var *var, const struct ir_value *keys,
            struct ir_value value);
/* An instruction on an element of `var`, for the caller to complete. */
struct ir_insn ir_on_element(enum ir_op op, struct ir_var *var, const struct ir_value *keys);
void ir_emit(struct ir_builder *b, const struct ir_action *action, const struct ir_value *args,
             uint32_t arg_count);
