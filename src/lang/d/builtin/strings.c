/* The string subroutines that the IR has an instruction or a routine for. */
#include "ir/routines.h"
#include "lang/d/builtin/builtin.h"

static struct ir_value lower_routine(struct d_lowering *l, const struct d_expr *call,
                                     const struct ir_value *args)
{
    return d_fit_string(l, ir_call_routine(&l->b, call->builtin->detail, args));
}

static struct ir_value lower_length(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    (void)call;
    return ir_length(&l->b, args[0]);
}

static struct ir_value lower_join(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    (void)call;
    return ir_join(&l->b, args[0], args[1]);
}

/* A negative position counts from `end`. */
static struct ir_value position(struct ir_builder *b, struct ir_value given, struct ir_value start,
                                struct ir_value end)
{
    struct ir_value result =
        ir_compute(b, IR_I64, (struct ir_insn){.op = IR_ADD, .a = start, .b = given});
    ir_label done = ir_if(b, given, IR_LT, ir_const(0));
    ir_add(b, (struct ir_insn){.op = IR_ADD, .dst = result, .a = end, .b = given});
    ir_place(b, done);
    return result;
}

static struct ir_value lower_substr(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value length = ir_length(b, args[0]);
    struct ir_value start = position(b, args[1], ir_const(0), length);
    struct ir_value end = length;
    /* A count that is larger could only overflow. */
    if (call->list.count > 2)
        end = position(b, ir_clamp(b, args[2], IR_GT, ir_const(INT32_MAX)), start, length);
    start = ir_clamp(b, ir_clamp(b, start, IR_LT, ir_const(0)), IR_GT, length);
    end = ir_clamp(b, end, IR_LT, start);
    return ir_slice(b, args[0], start, ir_op(b, end, IR_SUB, start));
}

static struct ir_value lower_index(struct d_lowering *l, const struct d_expr *call,
                                   const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    enum ir_routine routine = call->builtin->detail;
    struct ir_value length = ir_length(b, args[0]);
    struct ir_value from = d_argument_or(call, args, 2, routine == IR_FIND ? ir_const(0) : length);
    from = ir_clamp(b, from, IR_GT, length);
    if (routine == IR_FIND)
        from = ir_clamp(b, from, IR_LT, ir_const(0));
    return ir_call_routine(b, routine, (struct ir_value[]){args[0], args[1], from});
}

static struct ir_value checked_base(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_value base = d_argument_or(call, args, 1, ir_const(10));
    if (base.form != IR_CONST || base.constant < 2 || base.constant > 36)
        ir_branch(&l->b, ir_op(&l->b, base, IR_SUB, ir_const(2)), IR_UGT, ir_const(34),
                  d_fault(l, D_FAULT_ILLEGAL, base, "a base is from 2 to 36"));
    return base;
}

/* Only a decimal number has a sign. */
static struct ir_value lower_digits(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value base = checked_base(l, call, args);
    if (base.form == IR_CONST)
        return d_fit_string(l,
                            ir_call_routine(b, base.constant == 10 ? IR_DECIMAL : IR_DIGITS, args));
    struct ir_value text = ir_local(b, d_ir_type(call->type));
    ir_move(b, text, d_fit_string(l, ir_call_routine(b, IR_DIGITS, args)));
    ir_label done = ir_if(b, base, IR_EQ, ir_const(10));
    ir_move(b, text, d_fit_string(l, ir_call_routine(b, IR_DECIMAL, args)));
    ir_place(b, done);
    return text;
}

static struct ir_value lower_number(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct ir_value base = checked_base(l, call, args);
    struct ir_value blanks =
        ir_call_routine(b, IR_SPAN, (struct ir_value[]){args[0], ir_text(" \t"), ir_const(0)});
    return ir_call_routine(b, IR_NUMBER,
                           (struct ir_value[]){ir_slice(b, args[0], blanks, ir_const(-1)), base});
}

static struct ir_var *firing_var(struct d_lowering *l, const char *name, struct ir_type type)
{
    return ir_var_new(l->b.program,
                      (struct ir_var){.name = name, .scope = IR_FIRING, .type = type});
}

/* With NULL, it goes on in the text of whichever call came before. */
static struct d_expr *check_strtok(struct d_checker *k, struct d_expr *call)
{
    if (call->may & D_MAY_BE_TRACED && !k->c->splits_traced_text)
        k->c->splits_traced_text = k->c->learnt = true;
    call->may |= k->c->splits_traced_text ? D_MAY_BE_TRACED : 0;
    return call;
}

/* The offset is kept one too high, so that 0 can mean that this firing has given no string yet. */
static struct ir_value lower_strtok(struct d_lowering *l, const struct d_expr *call,
                                    const struct ir_value *args)
{
    struct ir_builder *b = &l->b;
    struct d_unit *unit = l->unit;
    if (!unit->token_text) {
        unit->token_text = firing_var(l, "strtok's text", d_ir_type(call->type));
        unit->token_offset = firing_var(l, "strtok's offset", IR_I64);
    }
    ir_label goes_on = ir_if(b, args[0], IR_NE, D_NULL_STRING);
    ir_set(b, unit->token_text, NULL, args[0]);
    ir_set(b, unit->token_offset, NULL, ir_const(1));
    ir_place(b, goes_on);
    struct ir_value offset = ir_get(b, unit->token_offset, NULL);
    ir_branch(b, offset, IR_EQ, ir_const(0),
              d_fault(l, D_FAULT_ADDRESS, ir_const(0), "the first strtok() needs a string"));

    struct ir_value text = ir_get(b, unit->token_text, NULL);
    struct ir_value search[] = {text, args[1], ir_op(b, offset, IR_SUB, ir_const(1))};
    struct ir_value start = search[2] = ir_call_routine(b, IR_SPAN, search);
    struct ir_value end = ir_call_routine(b, IR_BREAK, search);
    ir_set(b, unit->token_offset, NULL, ir_op(b, end, IR_ADD, ir_const(1)));
    struct ir_value token = ir_slice(b, text, start, ir_op(b, end, IR_SUB, start));
    return d_replace_string(l, token, ir_text(""), D_NULL_STRING);
}

#define ROUTINE(which) .detail = IR_##which, .lower = lower_routine

const struct d_builtin d_string_builtins[] = {
    {"strlen", D_CALLED, &d_ulong, {D_TEXT}, .lower = lower_length},
    {"strjoin", D_CALLED, D_A_STRING, {D_TEXT, D_TEXT}, .lower = lower_join},
    {"substr",
     D_CALLED,
     D_A_STRING,
     {D_TEXT, D_NUMBER, D_NUMBER},
     .optional = 1,
     .lower = lower_substr},
    {"index",
     D_CALLED,
     &d_int,
     {D_TEXT, D_TEXT, D_NUMBER},
     .optional = 1,
     .detail = IR_FIND,
     .lower = lower_index},
    {"rindex",
     D_CALLED,
     &d_int,
     {D_TEXT, D_TEXT, D_NUMBER},
     .optional = 1,
     .detail = IR_FIND_LAST,
     .lower = lower_index},
    {"strtok",
     D_CALLED,
     D_A_STRING,
     {D_TEXT_OR_NULL, D_TEXT},
     .may = D_MAY_BE_NULL,
     .check = check_strtok,
     .lower = lower_strtok},
    {"lltostr", D_CALLED, D_A_STRING, {D_NUMBER, D_NUMBER}, .optional = 1, .lower = lower_digits},
    {"strtoll", D_CALLED, &d_long, {D_TEXT, D_NUMBER}, .optional = 1, .lower = lower_number},
    {"basename", D_CALLED, D_A_STRING, {D_TEXT}, ROUTINE(BASENAME)},
    {"dirname", D_CALLED, D_A_STRING, {D_TEXT}, ROUTINE(DIRNAME)},
    {"cleanpath", D_CALLED, D_A_STRING, {D_TEXT}, ROUTINE(CLEAN_PATH)},
    {"toupper", D_CALLED, D_A_STRING, {D_TEXT}, ROUTINE(UPPER)},
    {"tolower", D_CALLED, D_A_STRING, {D_TEXT}, ROUTINE(LOWER)},
    {"__dotted", D_CALLED, D_A_STRING, {D_NUMBER}, ROUTINE(DOTTED)},
    {"__groups", D_CALLED, D_A_STRING, {D_NUMBER, D_NUMBER}, ROUTINE(GROUPS)},
    {"__character", D_CALLED, D_A_STRING, {D_NUMBER}, ROUTINE(CHARACTER)},
    {0},
};
