#include "lang/stacks.h"

struct ir_value stack_take(struct ir_builder *b, enum ir_space space, struct ir_type type,
                           uint32_t flags)
{
    enum ir_context context = space == IR_USER ? IR_CTX_USER_STACK : IR_CTX_KERNEL_STACK;
    return ir_compute(b, type, (struct ir_insn){IR_CONTEXT, .context = context, .number = flags});
}

static struct ir_value size_of_frames(struct ir_builder *b, struct ir_value stack)
{
    return ir_load(b, IR_INT_OF(4, false), stack, ir_const(offsetof(struct stack_header, size)));
}

/* Whether the last frame is a ticket, a mark or something else. */
static struct ir_value kind_of_last(struct ir_builder *b, struct ir_value stack, uint32_t flags)
{
    int64_t before_end = 8L * stack_frame_words(flags) - (int64_t)sizeof(struct stack_header);
    struct ir_value offset = ir_op(b, size_of_frames(b, stack), IR_SUB, ir_const(before_end));
    return ir_op(b, ir_load(b, IR_U64, stack, offset), IR_SHR, ir_const(PLACE_FILE_SHIFT));
}

/* What a ticket stands for will only be known to the host. */
static void lose_if_ticket(struct ir_builder *b, struct ir_value kind)
{
    ir_label known = ir_if(b, kind, IR_EQ, ir_const(PLACE_TICKET));
    ir_add(b, (struct ir_insn){IR_LOSE, .number = IR_LOSS_STACK});
    ir_place(b, known);
}

struct ir_value stack_depth(struct ir_builder *b, enum ir_space space)
{
    struct ir_value stack = stack_take(b, space, stack_type(space, stack_most_frames(space), 0), 0);
    struct ir_value kind = kind_of_last(b, stack, 0);
    if (space == IR_USER)
        lose_if_ticket(b, kind);
    return ir_op(b, ir_op(b, size_of_frames(b, stack), IR_SHR, ir_const(3)), IR_SUB,
                 ir_test(b, kind, IR_EQ, ir_const(PLACE_MARK)));
}

void stack_require_depth(struct ir_builder *b, struct ir_value stack, uint32_t size,
                         struct ir_value depth, ir_label otherwise)
{
    ir_branch(b, depth, IR_UGE, ir_const(size / 8), otherwise);
    ir_label empty = ir_if(b, depth, IR_NE, ir_const(0));
    struct ir_value last = ir_load(b, IR_U64, stack, ir_op(b, depth, IR_MUL, ir_const(8)));
    ir_branch(b, last, IR_EQ, ir_const(0), otherwise);
    ir_place(b, empty);
}

struct ir_value stack_address(struct ir_builder *b, enum ir_space space, struct ir_value frame)
{
    uint32_t flags = space == IR_USER ? STACK_WITH_ADDRESSES : 0;
    bool is_near = frame.form == IR_CONST && (uint64_t)frame.constant < KERNEL_STACK_FRAMES;
    uint32_t limit = is_near ? frame.constant + 1 : KERNEL_STACK_FRAMES;
    struct ir_value stack = stack_take(b, space, stack_type(space, limit, flags), flags);
    /* An address is the last word of its frame. A mark has 0 there, and a ticket its first. */
    struct ir_value offset = ir_op(b, ir_op(b, frame, IR_ADD, ir_const(1)), IR_MUL,
                                   ir_const(8L * stack_frame_words(flags)));
    struct ir_value address = ir_copy_of(b, ir_const(0));
    ir_label done = ir_if(b, frame, IR_ULT, ir_const(limit));
    ir_move(b, address, ir_load(b, IR_U64, stack, offset));
    if (space == IR_USER) {
        ir_branch(b, address, IR_NE, ir_const(0), done);
        lose_if_ticket(b, kind_of_last(b, stack, flags));
    }
    ir_place(b, done);
    return address;
}

struct ir_value stack_addresses(struct ir_builder *b, uint32_t count)
{
    uint32_t flags = STACK_WITH_ADDRESSES;
    struct ir_value stack = stack_take(b, IR_USER, stack_type(IR_USER, count, flags), flags);
    struct ir_value addresses = ir_local(b, IR_BYTES_OF(8 * count));
    struct ir_value offset = ir_copy_of(b, ir_const(0));
    lose_if_ticket(b, kind_of_last(b, stack, flags));
    ir_label again = ir_label_new(b);
    ir_place(b, again);
    struct ir_value from = ir_op(b, ir_op(b, offset, IR_ADD, ir_const(8)), IR_MUL, ir_const(2));
    ir_store(b, IR_U64, addresses, offset, ir_load(b, IR_U64, stack, from));
    ir_update(b, offset, IR_ADD, ir_const(8));
    ir_branch(b, offset, IR_LT, ir_const(8L * count), again);
    return addresses;
}

struct ir_value stack_place(struct ir_builder *b, enum ir_space space, struct ir_value address)
{
    if (space == IR_USER)
        return ir_compute(b, IR_U64, (struct ir_insn){IR_LOCATE, .a = address});
    return address;
}
