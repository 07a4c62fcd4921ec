#include "ir/listing.h"

#include <ctype.h>
#include <inttypes.h>

static const char *const CONDITIONS[] = {
    [IR_EQ] = "==", [IR_NE] = "!=",  [IR_LT] = "<",    [IR_GE] = ">=",  [IR_GT] = ">",
    [IR_LE] = "<=", [IR_ULT] = "u<", [IR_UGE] = "u>=", [IR_UGT] = "u>", [IR_ULE] = "u<=",
};
/* By the bits of enum ir_part. */
static const char *const PARTS[] = {"count",   "sum",  "min",      "max",
                                    "squares", "mean", "variance", "bucket"};
static const char *const SCOPES[] = {
    [IR_GLOBAL] = "global", [IR_THREAD] = "thread", [IR_FIRING] = "firing"};
static const char *const HOMES[] = {
    [IR_HOME_HOST] = "host", [IR_HOME_DELTAS] = "deltas", [IR_HOME_SHARED] = "shared"};

static void list_type(struct strbuf *out, struct ir_type type)
{
    if (type.kind == IR_INT)
        strbuf_printf(out, "%c%u", type.is_signed ? 'i' : 'u', 8 * type.size);
    else if (type.kind == IR_STRING || type.kind == IR_BYTES)
        strbuf_printf(out, "%s%u", type.kind == IR_STRING ? "string" : "bytes", type.size);
    else
        strbuf_puts(out, type.kind == IR_STATS ? "stats" : "void");
}

static void list_text(struct strbuf *out, const char *text)
{
    strbuf_putc(out, '"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        strbuf_printf(out, *c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\x%02x" : "%c", *c);
    strbuf_putc(out, '"');
}

static void list_value(struct strbuf *out, struct ir_value value)
{
    if (value.form == IR_CONST && value.constant == (int32_t)value.constant)
        strbuf_printf(out, "%" PRId64, value.constant);
    else if (value.form == IR_CONST)
        strbuf_printf(out, "%#" PRIx64, (uint64_t)value.constant);
    else if (value.form == IR_TEXT)
        list_text(out, value.text);
    else if (value.form == IR_LOCAL)
        strbuf_printf(out, "%%%u", value.local);
    else
        strbuf_putc(out, '*');
}

static void list_args(struct strbuf *out, const struct ir_insn *insn, const char *brackets)
{
    for (uint32_t i = 0; i < insn->arg_count; i++) {
        strbuf_printf(out, i ? ", " : "%c", brackets[0]);
        list_value(out, insn->args[i]);
    }
    if (insn->arg_count)
        strbuf_putc(out, brackets[1]);
}

static void list_parts(struct strbuf *out, unsigned parts)
{
    for (size_t i = 0; i < COUNT_OF(PARTS); i++)
        if (parts >> i & 1)
            strbuf_printf(out, " %s", PARTS[i]);
}

static void list_order(struct strbuf *out, struct ir_order order)
{
    if (order.by == IR_BY_KEY)
        strbuf_printf(out, " by key %u", order.key);
    if (order.by == IR_BY_VALUE) {
        strbuf_puts(out, " by value");
        list_parts(out, order.part);
    }
    if (order.descending)
        strbuf_puts(out, " descending");
}

static void list_name(struct strbuf *out, const char *name)
{
    while (*name)
        strbuf_putc(out, (char)tolower((unsigned char)*name++));
}

/* What the instruction has besides its operands. */
static void list_details(struct strbuf *out, const struct ir_insn *insn)
{
    switch (insn->op) {
    case IR_READ:
    case IR_READ_INTO:
        strbuf_puts(out, insn->space == IR_USER ? " user" : " kernel");
        if (insn->op == IR_READ_INTO)
            break;
        /* fall through */
    case IR_EXTEND:
    case IR_LOAD:
    case IR_STORE:
        strbuf_putc(out, ' ');
        list_type(out, insn->type);
        break;
    case IR_CALL:
        strbuf_printf(out, " %s#%u", insn->function->name, insn->function->id);
        break;
    case IR_EMIT:
    case IR_ASK:
        strbuf_printf(out, " %s", insn->action->name);
        break;
    case IR_PICK:
        strbuf_printf(out, " of %u at", insn->table->count);
        break;
    case IR_EXTRACT:
        list_parts(out, insn->part);
        break;
    case IR_WALK:
        list_order(out, insn->order);
        break;
    case IR_CONTEXT:
        strbuf_putc(out, ' ');
        list_name(out, ir_context_name(insn->context));
        if (insn->context != IR_CTX_ARG && insn->context != IR_CTX_REGISTER &&
            insn->context != IR_CTX_SYSCALL_ARG)
            break;
        /* fall through */
    case IR_FIRE:
    case IR_KEY:
    case IR_LOSE:
        strbuf_printf(out, " %u", insn->number);
        break;
    default:
        break;
    }
}

static void list_operands(struct strbuf *out, const struct ir_insn *insn)
{
    if (insn->var) {
        strbuf_printf(out, " %s", insn->var->name);
        list_args(out, insn, "[]");
    }
    if (insn->a.form != IR_NONE) {
        strbuf_putc(out, ' ');
        list_value(out, insn->a);
    }
    if (insn->b.form != IR_NONE) {
        if (insn->op == IR_BRANCH || insn->op == IR_TEST)
            strbuf_printf(out, " %s ", CONDITIONS[insn->cond]);
        else
            strbuf_puts(out, ", ");
        list_value(out, insn->b);
    }
    if (!insn->var && insn->arg_count) {
        strbuf_putc(out, ' ');
        list_args(out, insn, "()");
    }
}

void ir_list_insn(struct strbuf *out, const struct ir_insn *insn)
{
    if (insn->dst.form != IR_NONE) {
        list_value(out, insn->dst);
        strbuf_puts(out, " = ");
    }
    list_name(out, ir_op_name(insn->op));
    list_details(out, insn);
    list_operands(out, insn);
    if (insn->target)
        strbuf_printf(out, " -> L%u", insn->target);
}

/* Parameters, and the other locals that are not plain integers. */
static void list_heading(struct strbuf *out, const struct ir_function *function)
{
    strbuf_printf(out, "function %s#%u(", function->name, function->id);
    for (uint32_t i = 0; i < function->param_count; i++) {
        strbuf_printf(out, "%s%%%u ", i ? ", " : "", i);
        list_type(out, function->locals.items[i]);
    }
    strbuf_puts(out, ") ");
    list_type(out, function->result);
    strbuf_putc(out, '\n');
    for (uint32_t i = function->param_count; i < function->locals.count; i++) {
        if (function->locals.items[i].kind != IR_INT) {
            strbuf_printf(out, "    local %%%u ", i);
            list_type(out, function->locals.items[i]);
            strbuf_putc(out, '\n');
        }
    }
}

void ir_list_function(struct strbuf *out, const struct ir_function *function)
{
    list_heading(out, function);
    vec_each(insn, &function->insns) {
        if (insn->op == IR_LABEL) {
            strbuf_printf(out, "L%u:\n", insn->target);
        } else if (insn->op != IR_NOP) {
            strbuf_puts(out, "    ");
            ir_list_insn(out, insn);
            strbuf_putc(out, '\n');
        }
    }
}

static void list_stats(struct strbuf *out, const struct ir_stats *stats)
{
    list_parts(out, stats->parts);
    if (stats->scale == IR_SCALE_POWER)
        strbuf_puts(out, ", powers of two");
    if (stats->scale == IR_SCALE_LINEAR)
        strbuf_printf(out, ", %u steps of %" PRId64 " from %" PRId64, stats->levels, stats->step,
                      stats->base);
    if (stats->scale == IR_SCALE_BOUNDS)
        strbuf_printf(out, ", %u bounds", stats->levels);
}

static void list_var(struct strbuf *out, const struct ir_var *var)
{
    strbuf_printf(out, "%s %s", SCOPES[var->scope], var->name);
    for (uint32_t i = 0; i < var->key_count; i++) {
        strbuf_puts(out, i ? ", " : "[");
        list_type(out, var->keys[i]);
    }
    strbuf_puts(out, var->key_count ? "] " : " ");
    list_type(out, var->type);
    if (var->type.kind == IR_STATS)
        list_stats(out, &var->stats);
    if (var->limit)
        strbuf_printf(out, ", at most %u", var->limit);
    strbuf_printf(out, "%s%s%s", var->wraps ? ", wraps" : "",
                  var->zero_deletes ? ", zero deletes" : "", var->atomic ? ", atomic" : "");
    if (var->scope == IR_GLOBAL)
        strbuf_printf(out, ", home %s", HOMES[var->home]);
    strbuf_putc(out, '\n');
}

void ir_list_program(struct strbuf *out, const struct ir_program *program)
{
    vec_each(var, &program->vars)
        list_var(out, *var);
    vec_each(function, &program->functions) {
        strbuf_putc(out, '\n');
        ir_list_function(out, *function);
    }
    strbuf_putc(out, '\n');
    vec_each(clause, &program->clauses) {
        strbuf_printf(out, "clause %s#%u on", clause->function->name, clause->function->id);
        for (uint32_t i = 0; i < clause->probe_count; i++)
            strbuf_printf(out, " %u", clause->probes[i]);
        strbuf_putc(out, '\n');
    }
}
