/* What a handler can learn about its event and its thread. */
#include "ebpf/select/selector.h"

bool is_syscall(const struct selector *s)
{
    return s->handler->hook == HOOK_SYSCALL_ENTRY || s->handler->hook == HOOK_SYSCALL_RETURN;
}

bool context_is_registers(const struct selector *s)
{
    enum probe_hook hook = s->handler->hook;
    return hook == HOOK_TICK || hook == HOOK_PROFILE || hook_has_cookie(hook);
}

static bool asks_for_probe(const struct ir_function *function)
{
    vec_each(insn, &function->insns)
        if (insn->op == IR_EMIT || (insn->op == IR_CONTEXT && insn->context == IR_CTX_PROBE))
            return true;
    return false;
}

void identify_probe(struct selector *s)
{
    uint32_t known = handler_probe_id(s->handler);
    if (hook_is_user(s->handler->hook))
        enter_user_probe(s);
    if (is_syscall(s))
        s->probe = identify_syscall(s);
    else if (s->handler->probes.count && !known && asks_for_probe(s->function))
        s->probe = lir_extend(s->l, lir_helper(s->l, get_attach_cookie, s->context),
                              sizeof(uint32_t), false);
    if (known)
        s->probe = imm(known);
}

static struct operand context_word(struct selector *s, uint32_t index)
{
    struct operand word = lir_load(s->l, at(s->context, 8L * index));
    bool typed = s->handler->hook == HOOK_FENTRY || s->handler->hook == HOOK_FEXIT;
    return typed ? lir_as_number(s->l, word) : word;
}

/* The kernel has the upper half of the address space. */
static struct operand pc_in(struct selector *s, enum ir_space space)
{
    struct lir *l = s->l;
    struct operand pc = context_word(s, REGS_PC);
    struct operand in_kernel = lir_alu(l, pc, BPF_ARSH, imm(63));
    return lir_alu(l, pc, BPF_AND,
                   space == IR_KERNEL ? in_kernel : lir_alu(l, in_kernel, BPF_XOR, imm(-1)));
}

static struct operand field(struct selector *s, struct probe_location location)
{
    struct lir *l = s->l;
    struct operand record = lir_as_number(l, s->context);
    uint32_t size = location.index >> PROBE_FIELD_SIZE_SHIFT;
    uint32_t offset = location.index - (size << PROBE_FIELD_SIZE_SHIFT);
    if (location.place == AT_FIELD_ARRAY)
        return lir_add(l, record, offset);
    if (location.place == AT_FIELD_LINK)
        return lir_alu(l, record, BPF_ADD, runtime_read(l, record, offset, sizeof(uint16_t)));
    struct operand value = runtime_read(l, record, offset, size), spare = imm(64 - 8L * size);
    return location.place == AT_FIELD
               ? value
               : lir_alu(l, lir_alu(l, value, BPF_LSH, spare), BPF_ARSH, spare);
}

static struct operand value_at(struct selector *s, struct probe_location location)
{
    switch (location.place) {
    case AT_WORD:
        return context_word(s, location.index);
    case AT_STACK:
        return runtime_read(s->l, context_word(s, REGS_SP), 8L * location.index, 8);
    case AT_SYSCALL:
        return syscall_argument(s, location.index);
    case AT_KERNEL_PC:
    case AT_USER_PC:
        return pc_in(s, location.place == AT_KERNEL_PC ? IR_KERNEL : IR_USER);
    default:
        return location.place >= AT_FIELD ? field(s, location) : imm(0);
    }
}

/* Probes share a handler only if their arguments are in the same places. */
static struct operand argument(struct selector *s, const struct ir_insn *insn)
{
    bool result = insn->context == IR_CTX_RESULT;
    if (is_syscall(s) && result)
        return s->handler->hook == HOOK_SYSCALL_RETURN ? context_word(s, 1) : imm(0);
    if (is_syscall(s))
        return syscall_argument(s, insn->number);
    if (hook_is_user(s->handler->hook))
        return result == (s->handler->hook == HOOK_URETPROBE)
                   ? site_value(s, result ? 0 : insn->number)
                   : imm(0);
    if (!s->handler->probes.count)
        return imm(0);
    const struct probe_signature *signature =
        catalogue_signature(s->target->plan->catalogue, s->handler->probes.items[0]);
    if (result)
        return value_at(s, signature->result.location);
    return insn->number < signature->arg_count ? value_at(s, signature->args[insn->number].location)
                                               : imm(0);
}

static struct operand saved_register(struct selector *s, uint32_t word)
{
    if (word < REGS_WORDS && is_syscall(s))
        return syscall_register(s, word, 8);
    return word < REGS_WORDS && context_is_registers(s) ? context_word(s, word) : imm(0);
}

struct operand task_id(struct selector *s, enum ir_context context)
{
    struct lir *l = s->l;
    const struct kernel_facts *facts = s->facts;
    struct operand task = current_task(s);
    if (context == IR_CTX_PPID)
        task = lir_load(l, at(task, facts->task_real_parent));
    if (!facts->pid_namespace)
        return lir_load_sized(
            l, at(task, context == IR_CTX_TID ? facts->task_pid : facts->task_tgid), 4);
    if (context != IR_CTX_TID)
        task = lir_load(l, at(task, facts->task_group_leader));
    return lir_call(l, RUNTIME_TASK_ID, lir_as_number(l, task));
}

static struct operand credential(struct selector *s, int32_t offset)
{
    struct operand cred = lir_load(s->l, at(current_task(s), s->facts->task_cred));
    return lir_load_sized(s->l, at(cred, offset), 4);
}

/* Records take the time that the script read, so that they come out in the order that it sees. */
static struct operand clock(struct selector *s)
{
    struct operand now = lir_helper(s->l, ktime_get_ns, NO_OPERAND);
    if (s->clock.form)
        lir_move(s->l, s->clock, now);
    return now;
}

static struct operand is_not_zero(struct lir *l, struct operand small)
{
    return lir_alu(l, lir_alu(l, imm(0), BPF_SUB, small), BPF_RSH, imm(63));
}

static struct operand number_from_context(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    switch (insn->context) {
    case IR_CTX_PROBE:
        return s->probe.form ? s->probe : imm(0);
    case IR_CTX_ARG:
    case IR_CTX_RESULT:
        return argument(s, insn);
    case IR_CTX_REGISTER:
        return saved_register(s, insn->number);
    case IR_CTX_COMPAT:
        return is_not_zero(l, compat_flag(s));
    case IR_CTX_SYSCALL:
        return lir_extend(l, syscall_register(s, REGS_SYSCALL, 4), 4, true);
    case IR_CTX_SYSCALL_ARG:
        return syscall_argument(s, insn->number);
    case IR_CTX_TASK:
        return lir_helper(l, get_current_task, NO_OPERAND);
    case IR_CTX_PID:
    case IR_CTX_TID:
    case IR_CTX_PPID:
        return task_id(s, insn->context);
    case IR_CTX_ID_OF:
        return s->facts->pid_namespace
                   ? lir_call(l, RUNTIME_TASK_ID, number_of(s, insn->a))
                   : runtime_read(l, number_of(s, insn->a), s->facts->task_pid, 4);
    case IR_CTX_UID:
        return credential(s, s->facts->cred_uid);
    case IR_CTX_GID:
        return credential(s, s->facts->cred_gid);
    case IR_CTX_EUID:
        return credential(s, s->facts->cred_euid);
    case IR_CTX_EGID:
        return credential(s, s->facts->cred_egid);
    case IR_CTX_CPU:
        return lir_helper(l, get_smp_processor_id, NO_OPERAND);
    case IR_CTX_CLOCK:
        return clock(s);
    case IR_CTX_WALL_CLOCK: {
        struct operand now = clock(s);
        return lir_alu(l, now, BPF_ADD, lir_load(l, CONTROL_FIELD(wall_offset_ns)));
    }
    case IR_CTX_RANDOM:
        return lir_helper(l, get_prandom_u32, NO_OPERAND);
    default:
        return is_not_zero(l, lir_load(l, CONTROL_FIELD(stopped)));
    }
}

void select_context(struct selector *s, const struct ir_insn *insn)
{
    if (insn->context == IR_CTX_COMM) {
        /* The kernel pads it with zeros. */
        struct address comm = at(current_task(s), s->facts->task_comm);
        copy_words(s, address_of(s, insn->dst), comm, IR_COMM_SIZE);
    } else if (insn->context == IR_CTX_KERNEL_STACK) {
        select_kernel_stack(s, insn);
    } else if (insn->context == IR_CTX_USER_STACK) {
        select_user_stack(s, insn);
    } else {
        set_number(s, insn->dst, number_from_context(s, insn));
    }
}
