#include "ebpf/iterators.h"

/* struct bpf_iter__bpf_map_elem; the first member of its `meta` is the output. */
enum {
    CONTEXT_META = 0,
    CONTEXT_KEY = 16,
    CONTEXT_VALUE = 24
};

/* It is NULL in the call after the last element. */
static struct operand part_of_element(struct lir *l, struct operand context, int offset)
{
    struct operand pointer = lir_load(l, at(context, offset));
    lir_return_if(l, pointer, IR_EQ, imm(0), imm(0));
    return pointer;
}

void iterator_dump(struct lir *l, const struct storage *storage)
{
    struct operand context;
    lir_params(l, &context, 1);
    struct operand key = part_of_element(l, context, CONTEXT_KEY);
    struct operand value = part_of_element(l, context, CONTEXT_VALUE);
    struct operand output = lir_load(l, at(lir_load(l, at(context, CONTEXT_META)), 0));
    lir_helper(l, seq_write, output, key, imm(storage->key_size));
    lir_helper(l, seq_write, output, value, imm(SERIAL_SIZE + storage->size));
    lir_return(l, imm(0));
}

/* The task may have been freed. It then still shows that it exited, or has another's start time. */
void iterator_sweep(struct lir *l, const struct storage *storage, const struct kernel_facts *facts)
{
    struct operand context;
    lir_params(l, &context, 1);
    struct operand key = part_of_element(l, context, CONTEXT_KEY);
    struct operand task = lir_load(l, at(key, 0));
    struct operand start_time = runtime_read(l, task, facts->task_start_time, 8);
    lir_label gone = lir_if(l, start_time, IR_EQ, lir_load(l, at(key, 8)));
    lir_return_if(l, runtime_read(l, task, facts->task_exit_state, 4), IR_EQ, imm(0), imm(0));
    lir_place(l, gone);
    lir_helper(l, map_delete_elem, lir_map(l, storage->map), key);
    lir_return(l, imm(0));
}
