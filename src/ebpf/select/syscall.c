/* System calls share one hook, so their program first finds out which of its probes has fired. */
#include "ebpf/select/selector.h"

enum {
    SYSCALL_ARGS = 6,
    MAX_NUMBER = 1023, /* this entry of the table stands for all from here up */
};

/* Not 0 in a call through the 32-bit ABI. */
struct operand compat_flag(struct selector *s)
{
    struct operand flags = lir_load_sized(s->l, at(current_task(s), s->facts->task_abi), 4);
    return lir_alu(s->l, flags, BPF_AND, imm(ABI_COMPAT_FLAG));
}

struct operand syscall_register(struct selector *s, uint32_t word, uint32_t size)
{
    struct operand registers = is_syscall(s) ? lir_load(s->l, at(s->context, 0))
                                             : lir_helper(s->l, task_pt_regs, current_task(s));
    return lir_load_sized(s->l, at(registers, 8L * word), size);
}

struct operand syscall_argument(struct selector *s, uint32_t index)
{
    static const uint8_t WORDS[ABI_COUNT][SYSCALL_ARGS] = REGS_SYSCALL_ARGS;
    if (index >= SYSCALL_ARGS)
        return imm(0);
    struct operand compat = compat_flag(s);
    struct operand value = syscall_register(s, WORDS[ABI_NATIVE][index], 8);
    lir_label native = lir_if(s->l, compat, IR_NE, imm(0));
    lir_move(s->l, value, syscall_register(s, WORDS[ABI_COMPAT][index], 4));
    lir_place(s->l, native);
    return value;
}

/* For each ABI, by 1 + the number: the handler's probe, or 0. */
typedef uint32_t probe_table[MAX_NUMBER + 1][ABI_COUNT];

static void enter(probe_table table, const struct probe *probe, uint32_t id)
{
    for (int abi = 0; abi < ABI_COUNT; abi++)
        if (probe->numbers[abi] >= 0 && probe->numbers[abi] + 1 < MAX_NUMBER)
            table[probe->numbers[abi] + 1][abi] = id;
    /* It restores a thread's registers, and with them wipes out its own number. */
    if (probe->hook == HOOK_SYSCALL_RETURN && strcmp(probe->function, "rt_sigreturn") == 0)
        table[0][ABI_NATIVE] = table[0][ABI_COMPAT] = id;
}

static void fill_table(const struct selector *s, probe_table table)
{
    const struct catalogue *catalogue = s->target->plan->catalogue;
    vec_each(probe, &s->handler->probes) {
        if ((*probe)->numbers[ABI_NATIVE] >= 0 || (*probe)->numbers[ABI_COMPAT] >= 0)
            continue;
        for (int i = 0; i <= MAX_NUMBER; i++)
            table[i][ABI_NATIVE] = table[i][ABI_COMPAT] = (*probe)->id;
        for (uint32_t id = 1; id <= catalogue_count(catalogue); id++)
            if (catalogue_probe(catalogue, id)->hook == s->handler->hook)
                enter(table, catalogue_probe(catalogue, id), 0);
    }
    vec_each(probe, &s->handler->probes)
        enter(table, *probe, (*probe)->id);
}

struct operand identify_syscall(struct selector *s)
{
    struct lir *l = s->l;
    probe_table table = {0};
    fill_table(s, table);
    uint32_t offset =
        layout_constant(s->target->plan->program->arena, s->layout, table, sizeof(table));

    struct operand number = s->handler->hook == HOOK_SYSCALL_ENTRY
                                ? lir_load(l, at(s->context, 8))
                                : syscall_register(s, REGS_SYSCALL, 4);
    number = lir_at_most(l, lir_extend(l, lir_add(l, number, 1), 4, false), MAX_NUMBER);
    struct operand both =
        lir_load(l, lir_indexed(l, in_memory(offset), lir_alu(l, number, BPF_LSH, imm(3))));
    lir_return_if(l, both, IR_EQ, imm(0), imm(0));
    s->task = current_task(s);
    lir_label native = lir_if(l, compat_flag(s), IR_NE, imm(0));
    lir_update(l, both, BPF_RSH, imm(32));
    lir_place(l, native);
    struct operand probe = lir_extend(l, both, 4, false);
    lir_return_if(l, probe, IR_EQ, imm(0), imm(0));
    return probe;
}
