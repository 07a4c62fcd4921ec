/* Tools for passes that change a function. */
#pragma once

#include "ir/build.h"

/* Where one function's locals and labels are in another that it is being copied into. */
struct graft {
    uint32_t first_local;
    ir_label label_shift;
};

/* Makes room in the builder's function for the locals and labels of `from`. */
struct graft graft_begin(struct ir_builder *b, const struct ir_function *from);
struct ir_value graft_value(struct graft graft, struct ir_value value);
/* The instruction as it reads in its new place, not yet added. */
struct ir_insn graft_insn(struct ir_builder *b, struct graft graft, const struct ir_insn *insn);

/* It is not among the program's functions, so nothing may call it. */
struct ir_function *function_copy(struct ir_program *program, const struct ir_function *from);

/*
 * Rebuilds a function. `replace` sees each instruction in turn, and returns false to keep it, or
 * true once it has added whatever takes its place.
 */
void rewrite_function(struct ir_program *program, struct ir_function *function,
                      bool (*replace)(struct ir_builder *b, struct ir_insn *insn, void *data),
                      void *data);

/* Puts a value of any kind at an offset in bytes, and takes it out again. */
void pack_value(struct ir_builder *b, struct ir_value bytes, struct ir_value offset,
                struct ir_value value);
void unpack_value(struct ir_builder *b, struct ir_value value, struct ir_value bytes,
                  struct ir_value offset);

void insn_to_move(struct ir_insn *insn, struct ir_value value);
/* What a local of this type starts as. */
struct ir_value zero_of(struct ir_type type);
/* A variable that no script can name. */
struct ir_var *hidden_var(struct ir_program *program, const struct ir_var *owner, const char *role,
                          struct ir_var model);
bool has_wildcard(const struct ir_insn *insn);

/*
 * For each local, the only instruction that writes it, or NULL; on the heap. After
 * initialise_locals, that instruction has run wherever the local is read.
 */
const struct ir_insn **sole_definitions(const struct ir_function *function);
/* What computed a value, past any copies; NULL if it may be more than one instruction. */
const struct ir_insn *origin_of(const struct ir_insn **definitions, struct ir_value value);
