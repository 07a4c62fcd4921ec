#include "ebpf/site_row.h"

#include "ebpf/runtime.h"

#define ROW_FIELD(row, field) beyond(row, offsetof(struct site_row, field))
#define LOCATION_FIELD(location, field) beyond(location, offsetof(struct location, field))

static struct address row_at(struct lir *l, const struct layout *layout, struct operand offset,
                             lir_label otherwise)
{
    int64_t limit = layout_size(layout) - layout->reach;
    return lir_indexed(l, in_memory(0), lir_bound(l, offset, limit, otherwise));
}

void site_row_build_pid(struct lir *l, const struct layout *layout, const struct operand *params,
                        lir_label fail)
{
    lir_return(l, lir_load_sized(l, ROW_FIELD(row_at(l, layout, params[0], fail), pid), 4));
}

/* The verifier lets a context be read only at constant offsets, but a helper reads anywhere. */
static void add_register(struct lir *l, struct operand sum, struct operand registers,
                         struct address word, struct operand scale)
{
    struct operand which = lir_load_sized(l, word, 1);
    lir_label none = lir_if(l, which, IR_NE, imm(NO_REGISTER));
    struct operand address = lir_alu(l, registers, BPF_ADD, lir_alu(l, which, BPF_LSH, imm(3)));
    lir_update(l, sum, BPF_ADD, lir_alu(l, runtime_read(l, address, 0, 8), BPF_LSH, scale));
    lir_place(l, none);
}

static struct operand in_bits(struct lir *l, struct address bytes)
{
    return lir_alu(l, lir_load_sized(l, bytes, 1), BPF_LSH, imm(3));
}

static void return_narrowed(struct lir *l, struct operand word, struct address location)
{
    struct operand spare = lir_alu(l, imm(64), BPF_SUB, in_bits(l, LOCATION_FIELD(location, size)));
    word = lir_alu(l, word, BPF_RSH, in_bits(l, LOCATION_FIELD(location, skip)));
    word = lir_alu(l, word, BPF_LSH, spare);
    lir_return_if(l, lir_load_sized(l, LOCATION_FIELD(location, is_signed), 1), IR_NE, imm(0),
                  lir_alu(l, word, BPF_ARSH, spare));
    lir_return(l, lir_alu(l, word, BPF_RSH, spare));
}

void site_row_build_value(struct lir *l, const struct layout *layout, const struct operand *params,
                          lir_label fail)
{
    struct operand registers = params[0], index = params[2];
    lir_label unknown = lir_label_new(l);
    struct address row = row_at(l, layout, params[1], fail);
    lir_branch(l, index, IR_UGE, lir_load_sized(l, ROW_FIELD(row, count), 4), fail);
    struct operand start = lir_alu(l, index, BPF_MUL, imm(sizeof(struct location)));
    struct address location =
        ROW_FIELD(row_at(l, layout, lir_alu(l, start, BPF_ADD, params[1]), fail), values);

    struct operand value = lir_copy(l, lir_load(l, LOCATION_FIELD(location, offset)));
    lir_branch(l, lir_load_sized(l, LOCATION_FIELD(location, form), 1), IR_EQ,
               imm(LOCATION_UNKNOWN), unknown);
    add_register(l, value, registers, LOCATION_FIELD(location, base), imm(0));
    add_register(l, value, registers, LOCATION_FIELD(location, index),
                 lir_load_sized(l, LOCATION_FIELD(location, scale), 1));
    lir_label direct = lir_if(l, lir_load_sized(l, LOCATION_FIELD(location, form), 1), IR_EQ,
                              imm(LOCATION_MEMORY));
    lir_store(l, on_stack(STACK_WORD), imm(0));
    struct operand size = lir_at_most(l, lir_load_sized(l, LOCATION_FIELD(location, size), 1), 8);
    lir_branch(l, lir_helper(l, copy_from_user, lir_pointer(l, on_stack(STACK_WORD)), size, value),
               IR_NE, imm(0), unknown);
    lir_move(l, value, lir_load(l, on_stack(STACK_WORD)));
    lir_place(l, direct);
    return_narrowed(l, value, location);

    lir_place(l, unknown);
    runtime_count_loss(l, layout, IR_LOSS_ARGUMENT);
}
