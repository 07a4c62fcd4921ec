/* Stacks and places in code, in the forms of sym/stack.h. */
#include "ebpf/select/selector.h"
#include "ebpf/unwinder.h"
#include "probe/kernel_type.h"
#include "sym/kallsyms.h"

static void set_header(struct selector *s, struct address stack, struct operand size,
                       uint32_t flags)
{
    lir_store(s->l, stack, imm(0));
    lir_label empty = lir_if(s->l, size, IR_GT, imm(0));
    lir_store(s->l, stack, lir_alu(s->l, size, BPF_OR, imm((int64_t)flags << 32)));
    lir_place(s->l, empty);
}

static bool leads_to_handlers(const char *name)
{
    static const char *const PREFIXES[] = {"bpf_trace_run", "__bpf_trace_", "__traceiter_"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (strncmp(name, PREFIXES[i], strlen(PREFIXES[i])) == 0)
            return true;
    return false;
}

/*
 * Lists where the functions between tracepoints and their handlers start and end. A return address
 * is never the first of its function.
 */
static void list_glue(struct target_code *target)
{
    const kernel_symbols *symbols =
        kallsyms_by_address(catalogue_kallsyms(target->plan->catalogue));
    VEC(uint64_t) bounds = {0};
    vec_push(NULL, &bounds, INT64_MIN);
    vec_each(symbol, symbols)
        if (leads_to_handlers(symbol->name) == bounds.count % 2)
            vec_push(NULL, &bounds, symbol->address + 1);
    target->glue = layout_constant(target->plan->program->arena, target->layout, bounds.items,
                                   8 * bounds.count);
    target->glue_count = bounds.count;
    vec_free(&bounds);
}

/* All ones if the frame is in those functions, and else 0. */
static struct operand is_glue(struct selector *s, struct operand frame)
{
    if (!s->target->glue)
        list_glue(s->target);
    struct operand passed = lir_call(s->l, RUNTIME_BOUNDED_BUCKET, imm(s->target->glue),
                                     imm(s->target->glue_count), frame);
    return lir_add(s->l, lir_alu(s->l, passed, BPF_AND, imm(1)), -1);
}

/* All ones if the frame is the call to a trampoline, with which the probed function starts. */
static struct operand is_probed(struct selector *s, struct operand frame)
{
    struct lir *l = s->l;
    struct operand offset = lir_alu(l, frame, BPF_SUB, lir_helper(l, get_func_ip, s->context));
    return lir_alu(l, lir_add(l, lir_alu(l, offset, BPF_RSH, imm(4)), -1), BPF_ARSH, imm(63));
}

/* All ones if it is the address that the last tracepoint here was called from. */
static struct operand is_last_caller(struct selector *s, struct operand frame)
{
    struct lir *l = s->l;
    struct operand other = lir_alu(l, frame, BPF_XOR, lir_load(l, FRAME_FIELD(s->frame, caller)));
    struct operand differs = lir_alu(l, other, BPF_OR, lir_alu(l, imm(0), BPF_SUB, other));
    return lir_alu(l, lir_alu(l, differs, BPF_ARSH, imm(63)), BPF_XOR, imm(-1));
}

/* The offset of the first or last frame that passes; else -8. No branch, to spare the verifier. */
static struct operand find_frame(struct selector *s, struct address frames, bool wants_first,
                                 struct operand (*passes)(struct selector *, struct operand))
{
    struct lir *l = s->l;
    struct operand found = lir_copy(l, imm(-8));
    for (int64_t i = 0; i < STACK_HANDLER_FRAMES; i++) {
        int64_t at = 8 * (wants_first ? STACK_HANDLER_FRAMES - 1 - i : i);
        struct operand counts = passes(s, lir_load(l, beyond(frames, at)));
        struct operand change = lir_alu(l, found, BPF_XOR, imm(at));
        lir_update(l, found, BPF_XOR, lir_alu(l, change, BPF_AND, counts));
    }
    return found;
}

/* The size of the frames above the probed code. */
static struct operand size_of_handler(struct selector *s, struct address frames)
{
    const int64_t most = 8L * STACK_HANDLER_FRAMES;
    struct lir *l = s->l;
    if (s->handler->hook == HOOK_FENTRY || s->handler->hook == HOOK_FEXIT) {
        struct operand size = find_frame(s, frames, true, is_probed);
        struct operand none = lir_alu(l, size, BPF_ARSH, imm(63));
        return lir_at_most(l, lir_alu(l, size, BPF_AND, lir_alu(l, none, BPF_XOR, imm(-1))), most);
    }
    /* The search for glue takes a call for each frame, and most tracepoints have one caller. */
    struct operand size = find_frame(s, frames, true, is_last_caller);
    lir_label known = lir_label_new(l);
    lir_label unset = lir_if(l, lir_load(l, FRAME_FIELD(s->frame, caller)), IR_NE, imm(0));
    lir_branch(l, size, IR_GE, imm(0), known);
    lir_place(l, unset);
    lir_move(l, size, lir_at_most(l, lir_add(l, find_frame(s, frames, false, is_glue), 8), most));
    lir_store(l, FRAME_FIELD(s->frame, caller), lir_load(l, lir_indexed(l, frames, size)));
    lir_place(l, known);
    return lir_at_most(l, size, most);
}

/* The link register at a kprobe; or what was in it, if a return probe has just taken it over. */
static struct operand return_address(struct selector *s)
{
    static const int64_t WORDS[UNWIND_REGISTERS] = REGS_FOR_UNWINDING;
    struct lir *l = s->l;
    const struct btf *btf = catalogue_btf(s->target->plan->catalogue, &(struct error){0});
    struct operand address = lir_load(l, at(s->context, 8 * WORDS[UNWIND_LINK]));
    int64_t list = kernel_offset_of(btf, "task_struct", "kretprobe_instances");
    int64_t node = kernel_offset_of(btf, "kretprobe_instance", "llist");
    int64_t frame = kernel_offset_of(btf, "kretprobe_instance", "fp");
    int64_t saved = kernel_offset_of(btf, "kretprobe_instance", "ret_addr");
    if (list < 0 || node < 0 || frame < 0 || saved < 0)
        return address;
    struct operand last = runtime_read(l, lir_helper(l, get_current_task, NO_OPERAND), list, 8);
    struct operand its_frame = runtime_read(l, last, frame - node, 8);
    lir_label other =
        lir_if(l, its_frame, IR_EQ, lir_load(l, at(s->context, 8 * WORDS[UNWIND_BP])));
    lir_move(l, address, runtime_read(l, last, saved - node, 8));
    lir_place(l, other);
    return address;
}

/* At a function's entry on arm64 its caller is not on the stack yet, and the kernel skips it. */
static struct operand take_frames(struct selector *s, struct address frames, uint32_t room)
{
    struct lir *l = s->l;
    if (!UNWINDS_BY_LINK || s->handler->hook != HOOK_KPROBE)
        return lir_helper(l, get_stack, s->context, lir_pointer(l, frames), imm(room), imm(0));
    struct address second = beyond(frames, 8);
    struct operand size =
        lir_helper(l, get_stack, s->context, lir_pointer(l, second), imm(room - 8), imm(0));
    lir_store(l, frames, lir_load(l, second));
    lir_label failed = lir_if(l, size, IR_GT, imm(0));
    lir_store(l, second, return_address(s));
    lir_update(l, size, BPF_ADD, imm(8));
    lir_place(l, failed);
    return size;
}

/* With no registers to start from, the kernel starts in the handler. It pads with zeros. */
void select_kernel_stack(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct address frames = beyond(address_of(s, insn->dst), sizeof(struct stack_header));
    uint32_t room = type_of(s, insn->dst).size - kernel_stack_size(0);
    uint32_t spare = 8 * STACK_HANDLER_FRAMES;
    struct operand size = take_frames(s, frames, room + spare);
    if (!context_is_registers(s)) {
        struct operand own = size_of_handler(s, frames);
        struct operand to = lir_pointer(l, frames);
        struct operand from = lir_pointer(l, lir_indexed(l, frames, own));
        lir_helper(l, probe_read_kernel, to, lir_at_most(l, size, room), from);
        lir_update(l, size, BPF_SUB, own);
    }
    clear_words(s, beyond(frames, room), spare);
    lir_label fits = lir_if(l, size, IR_GT, imm(room));
    lir_move(l, size, imm(insn->number & STACK_MARKS_LIMIT ? room + 8 : room));
    if (insn->number & STACK_MARKS_LIMIT)
        lir_store(l, beyond(frames, room), imm((int64_t)PLACE_INCOMPLETE));
    lir_place(l, fits);
    set_header(s, address_of(s, insn->dst), size, 0);
}

static struct address unwinder_of(struct selector *s)
{
    return at(s->frame, s->layout->unwinder);
}

void select_user_stack(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct address stack = address_of(s, insn->dst);
    uint32_t size = type_of(s, insn->dst).size;
    uint32_t flags = insn->number;
    uint32_t limit = stack_limit_of(true, size, flags);
    clear_words(s, stack, size);
    lir_store(l, beyond(unwinder_of(s), offsetof(struct unwinder, at.room)), imm(limit));
    lir_store(l, beyond(unwinder_of(s), offsetof(struct unwinder, at.flags)), imm(flags));
    struct operand unwinder = offset_of(s, unwinder_of(s));
    set_header(s, stack, lir_call(l, RUNTIME_UNWIND, unwinder, offset_of(s, stack)), flags);
}

void select_locate(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct operand unwinder = offset_of(s, unwinder_of(s));
    struct operand place = lir_call(l, RUNTIME_LOCATE, unwinder, number_of(s, insn->a));
    lir_label found = lir_if(l, place, IR_EQ, imm(0));
    lir_move(l, place, number_of(s, insn->a));
    lir_place(l, found);
    set_number(s, insn->dst, place);
}

struct operand pack_stack(struct selector *s, struct operand to, struct ir_value stack)
{
    struct lir *l = s->l;
    struct address from = address_of(s, stack);
    struct operand used = lir_at_most(l, lir_load_sized(l, from, 4), type_of(s, stack).size - 8);
    struct operand size = lir_add(l, used, 8);
    struct address place = lir_indexed(l, in_memory(0), lir_at_most(l, to, s->layout->zeros));
    lir_helper(l, probe_read_kernel, lir_pointer(l, place),
               lir_at_most(l, size, type_of(s, stack).size), lir_pointer(l, from));
    /* It may have been cut since it was taken, by a move to a smaller one. */
    lir_store_sized(l, place, 4, used);
    return size;
}
