/* The actions that write: printf(), trace() and their kin. */
#include "lang/d/builtin/builtin.h"

enum formatter {
    PRINTF,
    SYSTEM,
    FREOPEN
};

static struct d_expr *check_formatted(struct d_checker *k, struct d_expr *call)
{
    const struct d_expr *text = call->list.items[0];
    bool reopens = call->builtin->detail == FREOPEN;
    struct d_format *format = d_take_format(k, call);
    if (!format)
        return call;

    if (reopens && strcmp(text->text, ".") == 0)
        return d_reject(k, text->span, "D_FREOPEN_INVALID", "\".\" is a folder, not a file");
    d_match_format(k, call, format, &call->list, false);
    call->detail = format;
    return call;
}

static struct ir_value lower_formatted(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    static d_step_function *const steps[] = {
        [PRINTF] = d_step_printf, [SYSTEM] = d_step_system, [FREOPEN] = d_step_reopen};
    const struct d_format *format = call->detail;
    if (!format->conversions.count && call->builtin->detail != FREOPEN)
        d_fail(l->c, call->span, "D_PRINTF_FMT_EMPTY", "this format is empty");
    d_record_step(l, steps[call->builtin->detail], format, args, call->list.count);
    return IR_NO_VALUE;
}

static struct d_expr *check_trace(struct d_checker *k, struct d_expr *call)
{
    const struct d_expr *value = call->list.items[0];
    if (!d_has_values(value->type))
        return d_reject(k, value->span,
                        value->type->kind == D_VOID ? "D_TRACE_VOID" : "D_TRACE_DYN",
                        "trace() cannot show %s", d_type_of(k, value));
    d_check_storable(k->c, value->type, value->span);
    return call;
}

static struct ir_value lower_trace(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    d_record_step(l, d_step_trace, call->list.items[0]->type, args, 1);
    return IR_NO_VALUE;
}

static struct d_expr *check_tracemem(struct d_checker *k, struct d_expr *call)
{
    struct d_expr **address = &call->list.items[0];
    const struct d_expr *size = call->list.items[1];
    const struct d_type *type = (*address)->type;
    if (!d_is_scalar(type) && !d_points(type) && type->kind != D_STRING)
        return d_reject(k, (*address)->span, "D_TRACEMEM_ADDR",
                        "tracemem() needs an address, not %s", d_type_of(k, *address));
    if (size->kind != X_INTEGER || size->number < 1 || size->number > IR_MAX_BYTES_SIZE)
        return d_reject(k, size->span, "D_TRACEMEM_SIZE",
                        "the size must be a constant from 1 to %d", IR_MAX_BYTES_SIZE);
    *address = d_convert(k, *address, &d_void_pointer);
    return call;
}

/* With a third argument only that many bytes are read, so the rest need not be there. */
static struct ir_value lower_tracemem(struct d_lowering *l, const struct d_expr *call,
                                      const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value values[] = {ir_local(b, IR_BYTES_OF(args[1].constant)), ir_local(b, IR_I64)};
    ir_move(b, values[1], d_argument_or(call, args, 2, args[1]));
    ir_label fits = ir_if(b, values[1], IR_UGT, args[1]);
    ir_move(b, values[1], args[1]);
    ir_place(b, fits);
    d_read_bytes(l, values[0], ir_const(0), args[0], call->list.items[0]->may, values[1]);
    d_record_step(l, d_step_trace_memory, NULL, values, COUNT_OF(values));
    return IR_NO_VALUE;
}

/* The host cannot ask the kernel's types for more, so all that it will show is brought in now. */
static void complete_throughout(struct d_compiler *c, const struct d_type *type)
{
    d_is_complete(c, type);
    if (type->kind == D_ARRAY)
        complete_throughout(c, type->target);
    vec_each(member, &type->members)
        complete_throughout(c, member->type);
}

static struct d_expr *check_print(struct d_checker *k, struct d_expr *call)
{
    const struct d_expr *pointer = call->list.items[0];
    if (pointer->type->kind != D_POINTER) {
        d_wrong_argument(k, "print", 0, pointer, "a pointer");
        return call;
    }
    const struct d_type *target = pointer->type->target;
    complete_throughout(k->c, target);
    if (!target->size)
        return d_reject(k, pointer->span, "D_PRINT_SIZE", "%s has no size to print",
                        d_type_name(k->c->arena, target));
    d_check_storable(k->c, target, pointer->span);
    if (d_dereference(k, pointer->span, call->list.items[0])->kind == X_TRANSLATE)
        return d_reject(k, pointer->span, NULL, "this is not in memory; print its members");
    return call;
}

static struct ir_value lower_print(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    const struct d_expr *pointer = call->list.items[0];
    const struct d_type *target = pointer->type->target;
    struct ir_value values[] = {args[0], ir_local(&l->b, IR_BYTES_OF(target->size))};
    d_read_bytes(l, values[1], ir_const(0), args[0], pointer->may, ir_const(target->size));
    d_record_step(l, d_step_print, target, values, COUNT_OF(values));
    return IR_NO_VALUE;
}

static struct ir_value lower_ftruncate(struct d_lowering *l, const struct d_expr *call,
                                       const struct ir_value *args)
{
    (void)call;
    d_record_step(l, d_step_truncate, NULL, args, 0);
    return IR_NO_VALUE;
}

#define FORMATTED(which) \
    {D_TEXT, D_MORE}, .detail = (which), .check = check_formatted, .lower = lower_formatted

const struct d_builtin d_output_actions[] = {
    {"printf", D_CALLED, &d_void, FORMATTED(PRINTF), .deeds = D_RECORDS},
    {"system", D_CALLED, &d_void, FORMATTED(SYSTEM), .deeds = D_RECORDS | D_DESTROYS},
    {"freopen", D_CALLED, &d_void, FORMATTED(FREOPEN), .deeds = D_RECORDS | D_DESTROYS},
    {"ftruncate", D_CALLED, &d_void, .deeds = D_RECORDS, .lower = lower_ftruncate},
    {"trace",
     D_CALLED,
     &d_void,
     {D_ANY},
     .deeds = D_RECORDS,
     .check = check_trace,
     .lower = lower_trace},
    {"tracemem",
     D_CALLED,
     &d_void,
     {D_ANY, D_NUMBER, D_NUMBER},
     .optional = 1,
     .deeds = D_RECORDS,
     .check = check_tracemem,
     .lower = lower_tracemem},
    {"print",
     D_CALLED,
     &d_void,
     {D_ANY},
     .deeds = D_RECORDS,
     .check = check_print,
     .lower = lower_print},
    {"pcap", D_CALLED, &d_void, {D_ADDRESS, D_NUMBER}, .deeds = D_RECORDS},
    {0},
};
