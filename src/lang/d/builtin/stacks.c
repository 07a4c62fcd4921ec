/* Stacks, and addresses that are shown by name. Each row's detail is its address space. */
#include "lang/stacks.h"

#include "base/quantity.h"
#include "lang/d/builtin/builtin.h"
#include "lang/d/output/stack.h"

enum {
    KERNEL_FRAMES = 20,
    USER_FRAMES = 100
};

/* 0 unless the script has chosen one. */
static int64_t limit_in(const struct d_options *options, enum ir_space space)
{
    return space == IR_USER ? options->user_stack_frames : options->stack_frames;
}

static struct d_expr *check_stack(struct d_checker *k, struct d_expr *call)
{
    enum ir_space space = call->builtin->detail;
    int64_t most = stack_most_frames(space);
    int64_t limit = limit_in(k->c->options, space);
    /* A flame graph is drawn from the outermost frame. */
    if (!limit)
        limit = k->c->options->folds_stacks ? most : space == IR_USER ? USER_FRAMES : KERNEL_FRAMES;
    if (call->list.count) {
        const struct d_expr *frames = call->list.items[0];
        if (frames->kind != X_INTEGER || frames->number < 1)
            return d_reject(k, frames->span, space == IR_USER ? "D_USTACK_FRAMES" : "D_STACK_SIZE",
                            "the number of frames must be a positive constant");
        limit = frames->number < most ? frames->number : most;
    }
    const struct d_expr *room = call->list.count > 1 ? call->list.items[1] : NULL;
    if (room && (room->kind != X_INTEGER || room->number < 0))
        return d_reject(k, room->span, "D_USTACK_STRSIZE",
                        "the size must be a constant that is not negative");
    call->type =
        d_type_new(k->c, (struct d_type){D_STACK, space == IR_USER ? "ustack" : "stack",
                                         .size = stack_type(space, limit, 0).size, .alignment = 8,
                                         .show = d_show_stack, .meaning = IR_A_STACK});
    return call;
}

static struct ir_value lower_stack(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    enum ir_space space = call->builtin->detail;
    /* A stack that ends at a limit which the script has chosen is as whole as it is meant to be. */
    bool chosen = call->list.count || limit_in(l->c->options, space);
    (void)args;
    return stack_take(&l->b, space, d_ir_type(call->type), chosen ? 0 : STACK_MARKS_LIMIT);
}

static struct ir_value lower_symbol(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    return stack_place(&l->b, call->builtin->detail, args[0]);
}

static struct ir_value lower_depth(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    (void)args;
    return stack_depth(&l->b, call->builtin->detail);
}

static struct ir_value lower_caller(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    (void)args;
    return stack_address(&l->b, call->builtin->detail, ir_const(1));
}

static struct ir_value lower_depth_within(struct d_lowering *l, const struct d_expr *call,
                                          const struct ir_value *args)
{
    struct ir_value depth = stack_depth(&l->b, IR_USER);
    (void)call;
    ir_label is_within = ir_if(&l->b, depth, IR_GT, args[0]);
    ir_move(&l->b, depth, args[0]);
    ir_place(&l->b, is_within);
    return depth;
}

static struct ir_value lower_addresses(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    (void)args;
    return stack_addresses(&l->b, call->type->count);
}

static struct d_expr *call_of(struct d_checker *k, struct span span,
                              const struct d_builtin *builtin, const struct d_type *type,
                              int64_t argument)
{
    struct d_expr call = {X_CALL, .type = type, .span = span, .builtin = builtin};
    vec_push(k->c->arena, &call.list, d_constant(k, span, &d_long, argument));
    return d_expr_new(k, call);
}

/* A user stack keeps places, which outlast the process. The rest is known only as it is taken. */
static struct d_expr *member_of_call(struct d_checker *k, struct span span, struct d_expr *call,
                                     const char *name, uint32_t limit)
{
    static const struct d_builtin depth = {"depth", D_CALLED, .parameters = {D_NUMBER},
                                           .lower = lower_depth_within};
    static const struct d_builtin addresses = {"addrs", D_CALLED, .parameters = {D_NUMBER},
                                               .lower = lower_addresses};
    if (strcmp(name, "depth") == 0)
        return call_of(k, span, &depth, &d_uint, limit);
    if (strcmp(name, "addrs") == 0)
        return call_of(k, span, &addresses, d_array_of(k->c, &d_ulong, limit), limit);
    if (strcmp(name, "pid") == 0)
        return d_expr_new(k, (struct d_expr){X_CALL, .type = &d_int, .span = span,
                                             .builtin = d_find_builtin("pid")});
    if (strcmp(name, "strsz") == 0)
        return d_constant(k, span, &d_uint, call->list.count > 1 ? call->list.items[1]->number : 0);
    return NULL;
}

struct d_expr *d_stack_member(struct d_checker *k, struct span span, struct d_expr *stack,
                              const char *name)
{
    bool is_user = strcmp(stack->type->name, "ustack") == 0;
    uint32_t limit = (stack->type->size - stack_type(is_user ? IR_USER : IR_KERNEL, 0, 0).size) / 8;
    if (strcmp(name, "is_user") == 0)
        return d_constant(k, span, &d_uint, is_user);
    if (is_user && stack->kind == X_CALL)
        return member_of_call(k, span, stack, name, limit);
    /* The header counts bytes, so its upper bits count frames. */
    if (strcmp(name, "depth") == 0)
        return d_part(k, span, stack, &(struct d_member){name, &d_uint, 3, 29, NULL});
    if (is_user)
        return NULL;
    if (strcmp(name, "addrs") == 0)
        return d_part(k, span, stack,
                      &(struct d_member){name, d_array_of(k->c, &d_ulong, limit),
                                         .bit_offset = 8 * sizeof(struct stack_header)});
    return is_among(name, "pid strsz") ? d_constant(k, span, &d_uint, 0) : NULL;
}

static struct ir_value lower_new_depth(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    stack_require_depth(&l->b, args[1], call->list.items[1]->type->size, args[0],
                        d_fault(l, D_FAULT_SIZE, args[0], "the stack was taken with fewer frames"));
    return args[0];
}

struct d_expr *d_guard_depth(struct d_checker *k, struct d_expr *target, struct d_expr *value)
{
    static const struct d_builtin depth = {"depth", D_CALLED, .parameters = {D_NUMBER, D_ANY},
                                           .lower = lower_new_depth};
    if (target->kind != X_PART || target->a->type->kind != D_STACK || !target->bits.count)
        return value;
    if (target->may & D_MAY_ASSIGN)
        return d_reject(k, target->span, "D_OP_LVAL",
                        "the stack whose depth is set must be named without an assignment");
    struct d_expr call = {X_CALL, .type = value->type, .span = value->span, .builtin = &depth};
    vec_push(k->c->arena, &call.list, value);
    vec_push(k->c->arena, &call.list, target->a);
    return d_expr_new(k, call);
}

#define SYMBOL_TYPE(name, stands_for)                                                             \
    {                                                                                             \
        D_SYMBOL, name, .size = 8, .alignment = 8, .show = d_show_symbol, .meaning = (stands_for) \
    }

static const struct d_type FUNCTION = SYMBOL_TYPE("function symbol", IR_A_FUNCTION);
static const struct d_type MODULE = SYMBOL_TYPE("module symbol", IR_A_MODULE);
static const struct d_type ADDRESS = SYMBOL_TYPE("address symbol", IR_ITSELF);

#define STACK(space) .detail = (space), .check = check_stack, .lower = lower_stack
#define SYMBOL(space) {D_ADDRESS}, .detail = (space), .lower = lower_symbol

const struct d_builtin d_stack_builtins[] = {
    {"stack", D_CALLED, &d_void, {D_NUMBER}, .optional = 1, STACK(IR_KERNEL)},
    {"ustack", D_CALLED, &d_void, {D_NUMBER, D_NUMBER}, .optional = 2, STACK(IR_USER)},
    {"jstack", D_CALLED, &d_void, {D_NUMBER, D_NUMBER}, .optional = 2, STACK(IR_USER)},

    {"func", D_CALLED, &FUNCTION, SYMBOL(IR_KERNEL)},
    {"sym", D_CALLED, &FUNCTION, SYMBOL(IR_KERNEL)},
    {"mod", D_CALLED, &MODULE, SYMBOL(IR_KERNEL)},
    {"ufunc", D_CALLED, &FUNCTION, SYMBOL(IR_USER)},
    {"usym", D_CALLED, &FUNCTION, SYMBOL(IR_USER)},
    {"umod", D_CALLED, &MODULE, SYMBOL(IR_USER)},
    {"uaddr", D_CALLED, &ADDRESS, SYMBOL(IR_USER)},

    {"stackdepth", D_PLAIN, &d_uint, .detail = IR_KERNEL, .lower = lower_depth},
    {"ustackdepth", D_PLAIN, &d_uint, .detail = IR_USER, .lower = lower_depth},
    {"caller", D_PLAIN, &d_ulong, .detail = IR_KERNEL, .lower = lower_caller},
    {"ucaller", D_PLAIN, &d_ulong, .detail = IR_USER, .lower = lower_caller},
    {0},
};
