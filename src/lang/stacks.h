/* Taking stacks, and computing with them, for every language. */
#pragma once

#include "ir/build.h"
#include "sym/stack.h"

enum {
    KERNEL_STACK_FRAMES = 127 /* the most that the kernel unwinds, unless it is told otherwise */
};

static inline uint32_t stack_most_frames(enum ir_space space)
{
    return space == IR_USER ? STACK_MAX_FRAMES : KERNEL_STACK_FRAMES;
}

static inline struct ir_type stack_type(enum ir_space space, uint32_t limit, uint32_t flags)
{
    return IR_STACK_OF(space == IR_USER ? user_stack_size(limit, flags) : kernel_stack_size(limit));
}

/* `type` is from stack_type, with the same flags. */
struct ir_value stack_take(struct ir_builder *b, enum ir_space space, struct ir_type type,
                           uint32_t flags);
/* How many frames the stack has. */
struct ir_value stack_depth(struct ir_builder *b, enum ir_space space);
/* Goes to `otherwise` unless `stack`, of `size` bytes, was taken with at least `depth` frames. */
void stack_require_depth(struct ir_builder *b, struct ir_value stack, uint32_t size,
                         struct ir_value depth, ir_label otherwise);
/* The address in a frame, where 0 is the innermost and 1 its caller; 0 if there is none such. */
struct ir_value stack_address(struct ir_builder *b, enum ir_space space, struct ir_value frame);
/* Those of the user stack's first frames, as bytes. */
struct ir_value stack_addresses(struct ir_builder *b, uint32_t count);
/* The place (see sym/stack.h) of an address. */
struct ir_value stack_place(struct ir_builder *b, enum ir_space space, struct ir_value address);
