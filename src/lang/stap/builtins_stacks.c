/* Backtraces and symbols. A row's detail is a style of backtrace.h, with OF_USER or not. */
#include "lang/stacks.h"
#include "lang/stap/backtrace.h"
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"

enum {
    OF_USER = 0x100
};

static enum ir_space space_of(const struct node *call)
{
    return call->builtin->detail & OF_USER ? IR_USER : IR_KERNEL;
}

static struct folded *folded_of(struct lowering *l)
{
    if (!dict_get(&l->tables, "--folded"))
        dict_set(l->program->arena, &l->tables, "--folded",
                 arena_new(l->program->arena, struct folded));
    return dict_get(&l->tables, "--folded");
}

static struct ir_value on_host(struct emitter *e, const struct node *call, backtrace_runner *run,
                               const struct ir_value *args, uint32_t count)
{
    struct backtrace_action *action = arena_new(e->b.program->arena, struct backtrace_action);
    *action = (struct backtrace_action){{.run = run, .name = call->text},
                                        call->builtin->detail & ~OF_USER,
                                        folded_of(e->lowering),
                                        e->lowering->script->catalogue};
    return stap_on_host(e, call, &action->action, args, count);
}

static struct ir_value of_address(struct emitter *e, const struct node *call,
                                  const struct ir_value *args)
{
    struct ir_value values[] = {stack_place(&e->b, space_of(call), args[0]), args[0]};
    return on_host(e, call, stap_show_place, values, COUNT_OF(values));
}

static struct ir_value of_backtrace(struct emitter *e, const struct node *call,
                                    const struct ir_value *args)
{
    return on_host(e, call, stap_show_backtrace, args, 1);
}

static struct ir_value take(struct emitter *e, enum ir_space space, uint32_t limit)
{
    uint32_t most = stack_most_frames(space);
    uint32_t flags = STACK_MARKS_LIMIT | (space == IR_USER ? STACK_WITH_ADDRESSES : 0);
    struct ir_type type = stack_type(space, limit < 1 ? 1 : limit < most ? limit : most, flags);
    return stack_take(&e->b, space, type, flags);
}

/* How many frames surely fit in a string, with the mark. */
static uint32_t frames_in_string(const struct emitter *e, uint32_t width)
{
    return (e->b.program->string_size - sizeof(INCOMPLETE_ADDRESS)) / width;
}

static struct ir_value of_stack(struct emitter *e, const struct node *call,
                                const struct ir_value *args)
{
    (void)args;
    uint32_t limit = call->builtin->detail == (OF_USER | STYLE_ADDRESS)
                         ? frames_in_string(e, USER_ADDRESS_WIDTH)
                         : KERNEL_STACK_FRAMES;
    struct ir_value stack = take(e, space_of(call), limit);
    return on_host(e, call, stap_show_stack, &stack, 1);
}

/* The eight hexadecimal digits of a 32-bit number, as the bytes of a word. */
static struct ir_value digits_of(struct ir_builder *b, struct ir_value x)
{
    static const int64_t ONES = 0x0101010101010101;
    static const int64_t MASKS[] = {0xffff, 0xff000000ff, 0x000f000f000f000f};
    /* Each round splits every group of bits, and moves the less significant half further on. */
    for (int round = 0; round < 3; round++) {
        struct ir_value mask = ir_const(MASKS[round]);
        struct ir_value high = ir_op(b, ir_op(b, x, IR_SHR, ir_const(16 >> round)), IR_AND, mask);
        struct ir_value low = ir_op(b, ir_op(b, x, IR_AND, mask), IR_SHL, ir_const(32 >> round));
        x = ir_op(b, high, IR_OR, low);
    }
    struct ir_value letters =
        ir_op(b, ir_op(b, x, IR_ADD, ir_const(6 * ONES)), IR_SHR, ir_const(4));
    letters = ir_op(b, ir_op(b, letters, IR_AND, ir_const(ONES)), IR_MUL, ir_const('a' - '9' - 1));
    return ir_op(b, ir_op(b, x, IR_ADD, ir_const('0' * ONES)), IR_ADD, letters);
}

static void store_address(struct ir_builder *b, struct ir_value text, struct ir_value at,
                          struct ir_value address)
{
    ir_store(b, IR_INT_OF(2, false), text, at, ir_const('0' | 'x' << 8));
    ir_store(b, IR_U64, text, ir_op(b, at, IR_ADD, ir_const(2)),
             digits_of(b, ir_op(b, address, IR_SHR, ir_const(32))));
    ir_store(b, IR_U64, text, ir_op(b, at, IR_ADD, ir_const(10)), digits_of(b, address));
    ir_store(b, IR_U8, text, ir_op(b, at, IR_ADD, ir_const(18)), ir_const(' '));
}

/* This one is made in the kernel, so that handlers can keep it and compare it. */
static struct ir_value kernel_backtrace(struct emitter *e, const struct node *call,
                                        const struct ir_value *args)
{
    struct ir_builder *b = &e->b;
    (void)call, (void)args;
    struct ir_value stack = take(e, IR_KERNEL, frames_in_string(e, KERNEL_ADDRESS_WIDTH));
    struct ir_value text = ir_local(b, IR_BYTES_OF(b->program->string_size + KERNEL_ADDRESS_WIDTH));
    struct ir_value from = ir_copy_of(b, ir_const(sizeof(struct stack_header)));
    struct ir_value to = ir_copy_of(b, ir_const(0));
    ir_label next = ir_label_new(b);
    ir_place(b, next);
    struct ir_value address = ir_load(b, IR_U64, stack, from);
    ir_label done = ir_if(b, address, IR_NE, ir_const(0));
    ir_label marked = ir_if(b, address, IR_NE, ir_const((int64_t)PLACE_INCOMPLETE));
    store_address(b, text, to, address);
    ir_update(b, from, IR_ADD, ir_const(8));
    ir_update(b, to, IR_ADD, ir_const(KERNEL_ADDRESS_WIDTH));
    ir_jump(b, next);
    ir_place(b, marked);
    uint32_t mark;
    memcpy(&mark, INCOMPLETE_ADDRESS, sizeof(mark));
    ir_store(b, IR_INT_OF(4, false), text, to, ir_const(mark));
    ir_update(b, to, IR_ADD, ir_const(sizeof(mark)));
    ir_place(b, done);
    return ir_slice(b, text, ir_const(0), to);
}

static struct ir_value frame_address(struct emitter *e, const struct node *call,
                                     const struct ir_value *args)
{
    return stack_address(&e->b, space_of(call), args[0]);
}

static struct ir_value fold(struct emitter *e, const struct node *call, const struct ir_value *args)
{
    static backtrace_runner *const STEPS[] = {stap_fold_key, stap_fold_value, stap_print_folded};
    return on_host(e, call, STEPS[call->builtin->detail], args, call->children.count);
}

const struct builtin stap_stack_builtins[] = {
    {"backtrace", 's', "", kernel_backtrace, 0, 0},
    {"ubacktrace", 's', "", of_stack, OF_USER | STYLE_ADDRESS, 0},
    {"print_backtrace", 'v', "", of_stack, STYLE_FULL, 0},
    {"print_ubacktrace", 'v', "", of_stack, OF_USER | STYLE_FULL, 0},
    {"print_ubacktrace_brief", 'v', "", of_stack, OF_USER | STYLE_BRIEF, 0},
    {"print_ubacktrace_fileline", 'v', "", of_stack, OF_USER | STYLE_WITH_LINE, 0},
    {"sprint_backtrace", 's', "", of_stack, STYLE_SIMPLE, 0},
    {"sprint_ubacktrace", 's', "", of_stack, OF_USER | STYLE_SIMPLE, 0},
    {"print_syms", 'v', "s", of_backtrace, STYLE_FULL, 0},
    {"sprint_syms", 's', "s", of_backtrace, STYLE_SIMPLE, 0},
    {"stack", 'l', "l", frame_address, 0, 0},
    {"ustack", 'l', "l", frame_address, OF_USER, 0},

    {"symname", 's', "l", of_address, STYLE_NAME, 0},
    {"symdata", 's', "l", of_address, STYLE_DATA, 0},
    {"modname", 's', "l", of_address, STYLE_MODULE, 0},
    {"usymname", 's', "l", of_address, OF_USER | STYLE_NAME, 0},
    {"usymdata", 's', "l", of_address, OF_USER | STYLE_DATA, 0},
    {"umodname", 's', "l", of_address, OF_USER | STYLE_MODULE, 0},
    {"usymfile", 's', "l", of_address, OF_USER | STYLE_FILE, 0},
    {"usymline", 's', "l", of_address, OF_USER | STYLE_LINE, 0},
    {"usymfileline", 's', "l", of_address, OF_USER | STYLE_FILE_LINE, 0},

    {"__fold_key", 'v', "s", fold, 0, 0},
    {"__fold_value", 'v', "l", fold, 1, 0},
    {"__print_folded", 'v', "", fold, 2, 0},
    {0},
};
