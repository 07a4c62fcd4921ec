#include "ir/verify.h"

#include "ir/listing.h"

/* What an operand may be: a set of kinds, and what its kind has to agree with. */
enum allowed {
    NONE = 1 << IR_VOID,
    INT = 1 << IR_INT,
    STRING = 1 << IR_STRING,
    BYTES = 1 << IR_BYTES,
    STATS = 1 << IR_STATS,
    VALUE = INT | STRING | BYTES,
    KINDS = NONE | VALUE | STATS,

    LIKE_A = 1 << 5,
    LIKE_DST = 1 << 6,
    LIKE_VAR = 1 << 7,
    LIKE_RESULT = 1 << 8,  /* of the function that it is in */
    LIKE_DETAILS = 1 << 9, /* what its callee, table, key or context gives */
};

enum args_rule {
    NO_ARGS,
    ONE_INT,
    TWO_INTS,
    ANY_VALUES,
    PARAMETERS,
    KEYS,
    KEYS_OR_WILDCARDS,
};

enum jump_rule {
    NEVER_JUMPS,
    MAY_JUMP,
    MUST_JUMP
};

/* Where a field is 0, the instruction has no such part. */
struct rule {
    unsigned dst, a, b, var; /* enum allowed */
    enum args_rule args;
    enum jump_rule jump;
    bool sized; /* `type` is that of an integer */
};

static const struct rule ARITHMETIC = {.dst = INT, .a = INT, .b = INT};
static const struct rule RULES[] = {
    [IR_LABEL] = {.jump = MUST_JUMP},
    [IR_JUMP] = {.jump = MUST_JUMP},
    [IR_BRANCH] = {.a = INT | STRING, .b = LIKE_A, .jump = MUST_JUMP},
    [IR_CALL] = {.dst = NONE | LIKE_DETAILS, .args = PARAMETERS, .jump = MAY_JUMP},
    [IR_RETURN] = {.a = LIKE_RESULT},
    [IR_FIRE] = {.a = INT, .args = ANY_VALUES},
    [IR_STOP] = {.a = INT},
    [IR_MOVE] = {.dst = VALUE, .a = LIKE_DST},
    [IR_TEST] = {.dst = INT, .a = INT | STRING, .b = LIKE_A},
    [IR_EXTEND] = {.dst = INT, .a = INT, .sized = true},
    [IR_PICK] = {.dst = LIKE_DETAILS, .a = INT},
    [IR_LENGTH] = {.dst = INT, .a = STRING},
    [IR_JOIN] = {.dst = STRING, .a = STRING, .b = STRING},
    [IR_SLICE] = {.dst = STRING, .a = STRING | BYTES, .b = INT, .args = ONE_INT},
    [IR_LOAD] =
        {.dst = INT, .a = NONE | STRING | BYTES, .b = INT, .var = NONE | BYTES, .sized = true},
    [IR_STORE] = {.dst = NONE | BYTES, .a = INT, .b = INT, .var = NONE | BYTES, .sized = true},
    [IR_COPY] = {.dst = BYTES, .a = STRING | BYTES, .b = INT, .args = TWO_INTS},
    [IR_READ_INTO] = {.dst = BYTES, .a = INT, .args = TWO_INTS, .jump = MAY_JUMP},
    [IR_READ] = {.dst = VALUE, .a = INT, .b = NONE | INT, .jump = MAY_JUMP},
    [IR_WRITE] = {.a = INT, .b = BYTES, .args = ONE_INT, .jump = MUST_JUMP},
    [IR_OVERRIDE] = {.a = INT},
    [IR_SIGNAL] = {.dst = INT, .a = INT},
    [IR_CONTEXT] = {.dst = LIKE_DETAILS, .a = NONE | INT},
    [IR_LOCATE] = {.dst = INT, .a = INT},
    [IR_GET] = {.dst = LIKE_VAR, .var = VALUE, .args = KEYS},
    [IR_HAS] = {.dst = INT, .var = VALUE | STATS, .args = KEYS_OR_WILDCARDS},
    [IR_SET] = {.a = LIKE_VAR, .var = VALUE, .args = KEYS, .jump = MAY_JUMP},
    [IR_INCREASE] = {.a = INT, .var = INT, .args = KEYS, .jump = MAY_JUMP},
    [IR_SAMPLE] = {.a = INT, .b = NONE | INT, .var = STATS, .args = KEYS, .jump = MAY_JUMP},
    [IR_DELETE] = {.var = VALUE | STATS, .args = KEYS_OR_WILDCARDS},
    [IR_EXTRACT] = {.dst = INT, .a = NONE | INT, .var = STATS, .args = KEYS},
    [IR_WALK] = {.dst = INT, .var = VALUE | STATS, .args = KEYS_OR_WILDCARDS},
    [IR_NEXT] = {.a = INT, .var = VALUE | STATS, .jump = MUST_JUMP},
    [IR_KEY] = {.dst = LIKE_DETAILS, .a = INT, .var = VALUE | STATS},
    [IR_EMIT] = {.args = ANY_VALUES},
    [IR_ASK] = {.dst = VALUE, .args = ANY_VALUES, .jump = MAY_JUMP},
    [IR_LOSE] = {0},
};

/* An instruction, where it stands. */
struct site {
    const struct ir_function *function;
    const struct ir_insn *insn;
    const struct rule *rule;
    const uint32_t *placings; /* for each label, how often it is placed */
};

static bool is_among(enum ir_kind kind, unsigned allowed)
{
    return (allowed ? allowed : NONE) >> kind & 1;
}

static bool is_sound(struct ir_type type)
{
    if (type.kind == IR_INT)
        return type.size == 1 || type.size == 2 || type.size == 4 || type.size == 8;
    if (type.kind == IR_STRING)
        return type.size >= 1 && type.size <= IR_MAX_STRING_SIZE;
    return type.kind == IR_BYTES && type.size >= 1 && type.size <= IR_MAX_BYTES_SIZE;
}

static enum ir_kind kind_of(const struct site *site, struct ir_value value)
{
    return ir_type_of(site->function, value).kind;
}

static enum ir_kind kind_of_details(const struct ir_insn *insn)
{
    if (insn->op == IR_CALL)
        return insn->function->result.kind;
    if (insn->op == IR_PICK)
        return insn->table->type.kind;
    if (insn->op == IR_KEY)
        return insn->number < insn->var->key_count ? insn->var->keys[insn->number].kind : IR_STATS;
    if (insn->context == IR_CTX_KERNEL_STACK || insn->context == IR_CTX_USER_STACK)
        return IR_BYTES;
    return insn->context == IR_CTX_COMM ? IR_STRING : IR_INT;
}

static bool is_assignable(const struct site *site, struct ir_value value, enum ir_kind kind)
{
    return kind_of(site, value) == kind || (kind == IR_BYTES && ir_same_value(value, ir_const(0)));
}

static bool is_allowed(const struct site *site, struct ir_value value, unsigned allowed)
{
    const struct ir_insn *insn = site->insn;
    if (is_among(kind_of(site, value), allowed))
        return true;
    switch (allowed & ~KINDS) {
    case LIKE_A:
        return kind_of(site, value) == kind_of(site, insn->a);
    case LIKE_DST:
        return is_assignable(site, value, kind_of(site, insn->dst));
    case LIKE_VAR:
        return is_assignable(site, value, insn->var->type.kind);
    case LIKE_RESULT:
        return is_assignable(site, value, site->function->result.kind);
    case LIKE_DETAILS:
        return kind_of(site, value) == kind_of_details(insn);
    default:
        return false;
    }
}

static bool has_own_locals(const struct site *site)
{
    size_t count = site->function->locals.count;
    const struct ir_value *operand;
    ir_each_use(operand, site->insn)
        if (operand->form == IR_LOCAL && operand->local >= count)
            return false;
    struct ir_value dst = site->insn->dst;
    return dst.form == IR_NONE || (dst.form == IR_LOCAL && dst.local < count);
}

static bool has_right_var(const struct site *site)
{
    const struct ir_insn *insn = site->insn;
    if (insn->op == IR_LOAD || insn->op == IR_STORE) {
        bool in_local = (insn->op == IR_LOAD ? insn->a : insn->dst).form != IR_NONE;
        if (insn->var ? in_local || insn->var->key_count : !in_local)
            return false;
    }
    return is_among(insn->var ? insn->var->type.kind : IR_VOID, site->rule->var);
}

static bool has_right_operands(const struct site *site)
{
    return is_allowed(site, site->insn->dst, site->rule->dst) &&
           is_allowed(site, site->insn->a, site->rule->a) &&
           is_allowed(site, site->insn->b, site->rule->b);
}

static bool is_right_arg(const struct site *site, uint32_t index)
{
    const struct ir_insn *insn = site->insn;
    struct ir_type type = ir_type_of(site->function, insn->args[index]);
    switch (site->rule->args) {
    case ANY_VALUES:
        return type.kind != IR_VOID;
    case PARAMETERS:
        return is_assignable(site, insn->args[index], insn->function->locals.items[index].kind);
    case KEYS:
    case KEYS_OR_WILDCARDS:
        if (type.kind == IR_VOID)
            return site->rule->args == KEYS_OR_WILDCARDS;
        return type.kind == insn->var->keys[index].kind &&
               (type.kind != IR_BYTES || type.size == insn->var->keys[index].size);
    default:
        return type.kind == IR_INT;
    }
}

static uint32_t due_arg_count(const struct site *site)
{
    switch (site->rule->args) {
    case NO_ARGS:
        return 0;
    case ONE_INT:
        return 1;
    case TWO_INTS:
        return 2;
    case ANY_VALUES:
        return site->insn->arg_count;
    case PARAMETERS:
        return site->insn->function->param_count;
    default:
        return site->insn->var->key_count;
    }
}

static bool has_right_args(const struct site *site)
{
    if (site->insn->arg_count != due_arg_count(site))
        return false;
    for (uint32_t i = 0; i < site->insn->arg_count; i++)
        if (!is_right_arg(site, i))
            return false;
    return true;
}

static bool has_right_target(const struct site *site)
{
    ir_label target = site->insn->target;
    if (!target)
        return site->rule->jump != MUST_JUMP;
    return site->rule->jump != NEVER_JUMPS && target <= site->function->last_label &&
           site->placings[target] == 1;
}

static bool has_right_type(const struct site *site)
{
    const struct ir_insn *insn = site->insn;
    bool sized = site->rule->sized || (insn->op == IR_READ && kind_of(site, insn->dst) == IR_INT);
    return !sized || (insn->type.kind == IR_INT && is_sound(insn->type));
}

static bool has_no_overlap(const struct site *site)
{
    const struct ir_insn *insn = site->insn;
    return !(insn->op == IR_JOIN && ir_same_value(insn->dst, insn->b)) &&
           !(insn->op == IR_SLICE && ir_same_value(insn->dst, insn->a));
}

/* Each may rely on those before it. */
static const struct {
    bool (*passes)(const struct site *site);
    const char *complaint;
} CHECKS[] = {
    {has_own_locals, "it names a local that the function lacks"},
    {has_right_var, "its variable is missing or of the wrong kind"},
    {has_right_operands, "an operand is of the wrong kind"},
    {has_right_args, "its arguments are wrong in number or kind"},
    {has_right_target, "its label is missing, unwanted, or not placed exactly once"},
    {has_right_type, "its type is not that of an integer"},
    {has_no_overlap, "its result overlaps an operand"},
};

static int verify_insn(const struct site *site, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(CHECKS); i++) {
        if (CHECKS[i].passes(site))
            continue;
        struct strbuf text = {0};
        ir_list_insn(&text, site->insn);
        error_at(error, site->insn->span, NULL, "internal error: in %s, `%s`: %s",
                 site->function->name, strbuf_text(&text), CHECKS[i].complaint);
        strbuf_free(&text);
        return -1;
    }
    return 0;
}

static int verify_function(const struct ir_function *function, struct error *error)
{
    vec_each(type, &function->locals)
        if (!is_sound(*type))
            return error_set(error, "internal error: in %s, local %%%td has no valid type",
                             function->name, type - function->locals.items);
    if (!function->insns.count || !ir_op_is(vec_last(&function->insns).op, IR_ENDS))
        return error_set(error, "internal error: %s runs off its end", function->name);

    uint32_t *placings = xcalloc(function->last_label + 1, sizeof(*placings));
    vec_each(insn, &function->insns)
        if (insn->op == IR_LABEL && insn->target <= function->last_label)
            placings[insn->target]++;
    int result = 0;
    vec_each(insn, &function->insns) {
        const struct rule *rule = ir_is_arithmetic(insn->op) ? &ARITHMETIC : &RULES[insn->op];
        if (insn->op != IR_NOP && result == 0)
            result = verify_insn(&(struct site){function, insn, rule, placings}, error);
    }
    free(placings);
    return result;
}

static bool is_sound_var(const struct ir_var *var)
{
    for (uint32_t i = 0; i < var->key_count; i++)
        if (!is_sound(var->keys[i]))
            return false;
    if (var->scope == IR_FIRING && var->key_count)
        return false;
    if (var->type.kind == IR_STATS)
        return var->stats.scale != IR_SCALE_LINEAR || var->stats.step > 0;
    return is_sound(var->type);
}

int ir_verify(const struct ir_program *program, struct error *error)
{
    vec_each(var, &program->vars)
        if (!is_sound_var(*var))
            return error_at(error, (*var)->span, NULL,
                            "internal error: %s has no valid type or keys", (*var)->name);
    vec_each(function, &program->functions)
        if (verify_function(*function, error) < 0)
            return -1;
    vec_each(clause, &program->clauses)
        if (clause->function->param_count)
            return error_set(error, "internal error: the clause %s has parameters",
                             clause->function->name);
    return 0;
}
