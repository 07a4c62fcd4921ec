#include "ebpf/iterators.h"

enum {
    PARAM_MAP,
    PARAM_KEY,
    PARAM_VALUE,
    PARAM_COUNT
};

void iterator_main(struct lir *l, const struct storage *storage)
{
    struct operand map = lir_map(l, storage->map);
    lir_helper(l, for_each_map_elem, map, lir_callback(l, FUNCTION_LOOP), imm(0), imm(0));
    lir_return(l, imm(0));
}

void iterator_dump(struct lir *l, const struct storage *storage, uint32_t size)
{
    struct operand params[PARAM_COUNT];
    lir_params(l, params, PARAM_COUNT);
    int64_t value_size = SERIAL_SIZE + storage->size;
    int64_t element_size = storage->key_size + value_size;
    lir_label full = lir_label_new(l);
    struct operand used = lir_load(l, in_memory(0));
    lir_store(l, in_memory(0), lir_add(l, used, element_size));
    struct address to =
        lir_indexed(l, in_memory(8), lir_bound(l, used, size - 8 - element_size, full));
    lir_helper(l, probe_read_kernel, lir_pointer(l, to), imm(storage->key_size), params[PARAM_KEY]);
    lir_helper(l, probe_read_kernel, lir_pointer(l, beyond(to, storage->key_size)), imm(value_size),
               params[PARAM_VALUE]);
    lir_place(l, full);
    lir_return(l, imm(0));
}

/* The task may have been freed. It then still shows that it exited, or has another's start time. */
void iterator_sweep(struct lir *l, const struct storage *storage, const struct kernel_facts *facts)
{
    struct operand params[PARAM_COUNT];
    lir_params(l, params, PARAM_COUNT);
    struct operand key = params[PARAM_KEY];
    struct operand task = lir_load(l, at(key, 0));
    struct operand start_time = runtime_read(l, task, facts->task_start_time, 8);
    lir_label gone = lir_if(l, start_time, IR_EQ, lir_load(l, at(key, 8)));
    lir_return_if(l, runtime_read(l, task, facts->task_exit_state, 4), IR_EQ, imm(0), imm(0));
    lir_place(l, gone);
    lir_helper(l, map_delete_elem, lir_map(l, storage->map), key);
    lir_return(l, imm(0));
}
