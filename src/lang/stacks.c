#include "lang/stacks.h"

struct ir_value stack_take(struct ir_builder *b, enum ir_space space, struct ir_type type,
                           uint32_t flags)
{
    enum ir_context context = space == IR_USER ? IR_CTX_USER_STACK : IR_CTX_KERNEL_STACK;
    return ir_compute(b, type, (struct ir_insn){IR_CONTEXT, .context = context, .number = flags});
}

/* The size of its frames, without a mark. What follows a ticket is not known here, which is said.
 */
static struct ir_value known_size(struct ir_builder *b, struct ir_value stack, uint32_t flags)
{
    int64_t frame_size = 8L * stack_frame_words(flags);
    struct ir_value size = ir_load(b, IR_INT_OF(4, false), stack, ir_const(0));
    struct ir_value last =
        ir_load(b, IR_U64, stack, ir_op(b, size, IR_ADD, ir_const(8 - frame_size)));
    struct ir_value kind = ir_op(b, last, IR_SHR, ir_const(PLACE_FILE_SHIFT));
    struct ir_value known = ir_copy_of(b, size);
    ir_label done = ir_if(b, ir_op(b, kind, IR_SUB, ir_const(PLACE_TICKET)), IR_ULE, ir_const(1));
    ir_update(b, known, IR_SUB, ir_const(frame_size));
    ir_branch(b, kind, IR_NE, ir_const(PLACE_TICKET), done);
    ir_add(b, (struct ir_insn){IR_LOSE, .number = IR_LOSS_STACK});
    ir_place(b, done);
    return known;
}

struct ir_value stack_depth(struct ir_builder *b, enum ir_space space)
{
    uint32_t limit = space == IR_USER ? STACK_MAX_FRAMES : KERNEL_STACK_FRAMES;
    struct ir_value stack = stack_take(b, space, stack_type(space, limit, 0), 0);
    return ir_op(b, known_size(b, stack, 0), IR_SHR, ir_const(3));
}

struct ir_value stack_address(struct ir_builder *b, enum ir_space space, uint32_t frame)
{
    uint32_t flags = space == IR_USER ? STACK_WITH_ADDRESSES : 0;
    struct ir_value stack = stack_take(b, space, stack_type(space, frame + 1, flags), flags);
    /* An address is the last word of its frame, and that of a mark is 0. */
    known_size(b, stack, flags);
    return ir_load(b, IR_U64, stack, ir_const(8L * (frame + 1) * stack_frame_words(flags)));
}

struct ir_value stack_place(struct ir_builder *b, enum ir_space space, struct ir_value address)
{
    if (space == IR_USER)
        return ir_compute(b, IR_U64, (struct ir_insn){IR_LOCATE, .a = address});
    return address;
}
