/* Random values. Each step down picks a plain operand more often than not, so they stay small. */
#include "generator.h"
#include "ir/routines.h"

typedef struct ir_value expression(struct generator *g);

struct ir_value any_local(struct generator *g, enum ir_kind kind)
{
    return ANY_IN(g, &g->scope.locals[kind]);
}

struct ir_value any_below(struct generator *g, int64_t bound)
{
    if (one_in(g, 3))
        return ir_const(below(g, bound));
    return ir_op(&g->b, any_value(g, IR_INT), IR_UMOD, ir_const(bound));
}

struct ir_value any_up_to(struct generator *g, struct ir_value most)
{
    if (one_in(g, 4))
        return one_in(g, 2) ? most : ir_const(0);
    struct ir_value bound = ir_op(&g->b, most, IR_ADD, ir_const(1));
    return ir_op(&g->b, any_value(g, IR_INT), IR_UMOD, bound);
}

struct ir_value any_offset(struct generator *g, uint32_t size)
{
    if (one_in(g, 8))
        return any_value(g, IR_INT);
    return ir_op(&g->b, any_below(g, size + 3), IR_SUB, ir_const(one_in(g, 4)));
}

struct ir_insn any_comparison(struct generator *g, enum ir_op op)
{
    enum ir_kind kind = one_in(g, 4) ? IR_STRING : IR_INT;
    struct ir_insn insn = {.op = op, .a = any_value(g, kind)};
    insn.b = any_value(g, kind);
    insn.cond = below(g, IR_ULE + 1);
    return insn;
}

static struct ir_value arithmetic(struct generator *g)
{
    struct ir_insn insn = {.op = IR_ADD + below(g, IR_SAR - IR_ADD + 1)};
    insn.a = any_value(g, IR_INT);
    insn.b = any_value(g, IR_INT);
    return ir_compute(&g->b, IR_I64, insn);
}

static struct ir_value comparison(struct generator *g)
{
    return ir_compute(&g->b, IR_I64, any_comparison(g, IR_TEST));
}

static struct ir_value extension(struct generator *g)
{
    struct ir_type type = any_type(g, IR_INT);
    return ir_extend(&g->b, any_value(g, IR_INT), type);
}

static struct ir_value pick(struct generator *g, enum ir_kind kind)
{
    const struct ir_table *table = any_table(g, kind);
    return ir_pick(&g->b, table, any_offset(g, table->count));
}

static struct ir_value picked_integer(struct generator *g)
{
    return pick(g, IR_INT);
}

static struct ir_value picked_string(struct generator *g)
{
    return pick(g, IR_STRING);
}

static struct ir_value command_name(struct generator *g)
{
    return ir_context(&g->b, IR_CTX_COMM, 0);
}

static struct ir_value length(struct generator *g)
{
    return ir_length(&g->b, any_value(g, IR_STRING));
}

static struct ir_value byte_of_string(struct generator *g)
{
    struct ir_value string = any_value(g, IR_STRING);
    return ir_load(&g->b, IR_U8, string, any_up_to(g, ir_length(&g->b, string)));
}

static struct ir_value integer_in_bytes(struct generator *g)
{
    struct ir_value bytes = any_local(g, IR_BYTES);
    struct ir_type type = any_type(g, IR_INT);
    return ir_load(&g->b, type, bytes, any_offset(g, ir_type_of(g->b.function, bytes).size));
}

static struct ir_value join(struct generator *g)
{
    struct ir_value first = any_value(g, IR_STRING);
    return ir_join(&g->b, first, any_value(g, IR_STRING));
}

static struct ir_value slice(struct generator *g)
{
    struct ir_value from = any_value(g, one_in(g, 3) ? IR_BYTES : IR_STRING);
    struct ir_type type = ir_type_of(g->b.function, from);
    struct ir_value offset =
        any_up_to(g, type.kind == IR_BYTES ? ir_const(type.size) : ir_length(&g->b, from));
    return ir_slice(&g->b, from, offset, one_in(g, 3) ? ir_const(-1) : any_offset(g, 20));
}

/* Its parameters: 's' is a string, 'i' any integer, 'o' an offset or a count, and 'b' a base. */
struct routine {
    enum ir_routine routine;
    const char *params;
};

static struct ir_value call_routine(struct generator *g, struct routine routine)
{
    struct ir_value args[3];
    for (size_t i = 0; routine.params[i]; i++) {
        char param = routine.params[i];
        if (param == 'b')
            args[i] = ir_op(&g->b, any_below(g, 35), IR_ADD, ir_const(2));
        else if (param == 'o')
            args[i] = any_offset(g, 20);
        else
            args[i] = any_value(g, param == 's' ? IR_STRING : IR_INT);
    }
    return ir_call_routine(&g->b, routine.routine, args);
}

static struct ir_value integer_routine(struct generator *g)
{
    static const struct routine ROUTINES[] = {
        {IR_FIND, "sso"},  {IR_FIND_LAST, "sso"}, {IR_SPAN, "sso"},
        {IR_BREAK, "sso"}, {IR_NUMBER, "sb"},
    };
    return call_routine(g, ANY_OF(g, ROUTINES));
}

static struct ir_value string_routine(struct generator *g)
{
    static const struct routine ROUTINES[] = {
        {IR_CHARACTER, "i"}, {IR_UPPER, "s"},   {IR_LOWER, "s"},
        {IR_BASENAME, "s"},  {IR_DIRNAME, "s"}, {IR_CLEAN_PATH, "s"},
        {IR_DIGITS, "ib"},   {IR_DECIMAL, "i"}, {IR_REPEAT, "io"},
    };
    return call_routine(g, ANY_OF(g, ROUTINES));
}

static struct ir_value any_integer(struct generator *g)
{
    static expression *const EXPRESSIONS[] = {
        arithmetic,     arithmetic, arithmetic,     arithmetic,       arithmetic,
        arithmetic,     comparison, comparison,     extension,        extension,
        picked_integer, length,     byte_of_string, integer_in_bytes,
    };
    if (one_in(g, 3))
        return one_in(g, 40) ? integer_routine(g) : ANY_OF(g, EXPRESSIONS)(g);
    return one_in(g, 3) ? ir_const(any_constant(g)) : any_local(g, IR_INT);
}

static struct ir_value any_string(struct generator *g)
{
    static expression *const EXPRESSIONS[] = {
        join, join, join, slice, slice, slice, picked_string, picked_string, command_name};
    if (one_in(g, 3))
        return one_in(g, 10) ? string_routine(g) : ANY_OF(g, EXPRESSIONS)(g);
    return one_in(g, 3) ? ir_text(any_text(g)) : any_local(g, IR_STRING);
}

struct ir_value any_value(struct generator *g, enum ir_kind kind)
{
    if (kind == IR_BYTES)
        return any_local(g, kind);
    return kind == IR_INT ? any_integer(g) : any_string(g);
}

struct ir_value any_value_for(struct generator *g, struct ir_type type)
{
    if (type.kind != IR_BYTES)
        return any_value(g, type.kind);
    struct ir_value from = any_local(g, IR_BYTES);
    struct ir_value bytes = ir_local(&g->b, type);
    uint32_t size = ir_type_of(g->b.function, from).size;
    uint32_t count = size < type.size ? size : type.size;
    struct ir_value args[] = {ir_const(0), ir_const(count)};
    ir_add(&g->b, (struct ir_insn){.op = IR_COPY,
                                   .dst = bytes,
                                   .a = from,
                                   .b = ir_const(0),
                                   .args = args,
                                   .arg_count = 2});
    return bytes;
}
