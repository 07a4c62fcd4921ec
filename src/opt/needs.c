/* Each local has a set of leads, which grow until no instruction adds to any. */
#include "opt/needs.h"

#include <ctype.h>
#include <inttypes.h>

#include "opt/rewrite.h"

enum {
    MAX_LEADS = 64,
    MAX_OFFSETS = 4, /* from one need, in one local; beyond that, a loop is stepping through it */
};

typedef VEC(struct lead) lead_set;

struct finder {
    struct arena *arena, scratch;
    const struct ir_function *function;
    const struct ir_insn **definitions;
    lead_set *leads; /* for each local */
    struct dict known;
    struct needs needs;
    bool grew;
};

static const lead_set *leads_of(const struct finder *f, struct ir_value value)
{
    static const lead_set NONE;
    return value.form == IR_LOCAL ? &f->leads[value.local] : &NONE;
}

static void add_lead(struct finder *f, struct ir_value to, struct lead lead)
{
    if (to.form != IR_LOCAL || ir_type_of(f->function, to).kind != IR_INT)
        return;
    lead_set *set = &f->leads[to.local];
    size_t alike = 0;
    vec_each(other, set) {
        if (other->need != lead.need)
            continue;
        if (other->offset == lead.offset && other->is_indexed == lead.is_indexed)
            return;
        alike++;
    }
    if (alike > MAX_OFFSETS || set->count == MAX_LEADS)
        return;
    lead.is_indexed |= alike == MAX_OFFSETS;
    vec_push(&f->scratch, set, lead);
    f->grew = true;
}

static void pass_on(struct finder *f, const struct ir_insn *insn, struct ir_value from,
                    int64_t offset, bool is_indexed)
{
    for (size_t i = 0; i < leads_of(f, from)->count; i++) {
        struct lead lead = leads_of(f, from)->items[i];
        add_lead(f, insn->dst,
                 (struct lead){lead.need, ir_arithmetic(IR_ADD, lead.offset, offset),
                               lead.is_indexed || is_indexed});
    }
}

static struct ir_type type_given(const struct finder *f, const struct ir_insn *insn)
{
    if (insn->op == IR_READ_INTO)
        return IR_BYTES_OF(insn->args[1].form == IR_CONST ? insn->args[1].constant : 0);
    struct ir_type type = ir_type_of(f->function, insn->dst);
    return insn->op == IR_READ && type.kind == IR_INT ? insn->type : type;
}

/* A loop that follows a list comes to the same instruction again, and to no new need. */
static void add_need(struct finder *f, const struct ir_insn *insn, struct lead address)
{
    struct need *need = address.need;
    while (need && need->insn != insn)
        need = need->address.need;
    uintptr_t key[] = {(uintptr_t)insn, (uintptr_t)address.need, address.offset,
                       address.is_indexed};
    if (!need)
        need = dict_find(&f->known, key, sizeof(key));
    if (!need) {
        need = *dict_place(&f->scratch, &f->known, key, sizeof(key)) =
            arena_new(f->arena, struct need);
        *need = (struct need){insn, type_given(f, insn), address, 0};
        vec_push(f->arena, &f->needs.all, need);
    }
    add_lead(f, insn->dst, (struct lead){.need = need});
}

static bool is_constant(struct ir_value value)
{
    return value.form == IR_CONST;
}

/* Of an offset such as that of `items[i].member`. */
static int64_t constant_part(const struct finder *f, struct ir_value offset)
{
    if (is_constant(offset))
        return offset.constant;
    const struct ir_insn *sum = origin_of(f->definitions, offset);
    return sum && sum->op == IR_ADD ? (is_constant(sum->a)   ? sum->a.constant
                                       : is_constant(sum->b) ? sum->b.constant
                                                             : 0)
                                    : 0;
}

static bool is_read(const struct ir_insn *insn)
{
    return insn->op == IR_READ || insn->op == IR_READ_INTO;
}

/* Returns whether the instruction does nothing with its operands but hand them on. */
static bool follow(struct finder *f, const struct ir_insn *insn)
{
    if (insn->op == IR_MOVE || insn->op == IR_EXTEND) {
        pass_on(f, insn, insn->a, 0, false);
    } else if (insn->op == IR_ADD) {
        pass_on(f, insn, insn->a, constant_part(f, insn->b), !is_constant(insn->b));
        pass_on(f, insn, insn->b, constant_part(f, insn->a), !is_constant(insn->a));
    } else if (insn->op == IR_SUB && is_constant(insn->b)) {
        pass_on(f, insn, insn->a, ir_arithmetic(IR_SUB, 0, insn->b.constant), false);
    } else if ((insn->op == IR_SDIV || insn->op == IR_UDIV) && is_constant(insn->b)) {
        pass_on(f, insn, insn->a, 0, true);
    } else if (is_read(insn)) {
        if (is_constant(insn->a))
            add_need(f, insn, (struct lead){.offset = insn->a.constant});
        for (size_t i = 0; i < leads_of(f, insn->a)->count; i++)
            add_need(f, insn, leads_of(f, insn->a)->items[i]);
    } else {
        if (insn->op == IR_CONTEXT || insn->op == IR_LOCATE ||
            (insn->op == IR_GET && insn->var->type.kind == IR_INT))
            add_need(f, insn, (struct lead){0});
        return insn->op == IR_CONTEXT;
    }
    return true;
}

static unsigned use_by(const struct ir_insn *insn, const struct ir_value *operand)
{
    if (insn->op == IR_BRANCH || insn->op == IR_TEST)
        return ir_same_value(insn->b, ir_const(0)) || ir_same_value(insn->a, ir_const(0))
                   ? 0
                   : NEED_KEPT;
    if (insn->op == IR_SUB || insn->op == IR_SET)
        return NEED_KEPT;
    bool is_key = insn->var && operand != &insn->a && operand != &insn->b;
    return is_key && insn->var->type.kind != IR_STATS ? NEED_KEPT : NEED_SHOWN;
}

static void note_uses(struct finder *f, const struct ir_insn *insn)
{
    if (is_read(insn) && !is_constant(insn->a) && !leads_of(f, insn->a)->count)
        add_need(f, insn, (struct lead){.is_indexed = true});
    if (follow(f, insn))
        return;
    const struct ir_value *operand;
    ir_each_use(operand, insn)
        vec_each(lead, leads_of(f, *operand))
            lead->need->uses |= use_by(insn, operand);
    if (insn->op == IR_SET)
        vec_each(lead, leads_of(f, insn->a))
            vec_push(f->arena, &f->needs.stores, (struct need_store){insn->var, *lead});
}

struct needs needs_of(struct arena *arena, const struct ir_function *function)
{
    struct finder f = {arena, .function = function, sole_definitions(function), .grew = true};
    f.leads = arena_array(&f.scratch, lead_set, function->locals.count);
    while (f.grew) {
        f.grew = false;
        vec_each(insn, &function->insns)
            follow(&f, insn);
    }
    vec_each(insn, &function->insns)
        note_uses(&f, insn);
    free(f.definitions);
    arena_free(&f.scratch);
    return f.needs;
}

const char *context_name(struct arena *arena, enum ir_context context, uint32_t number)
{
    bool is_numbered = context == IR_CTX_ARG || context == IR_CTX_REGISTER;
    char *name = is_numbered ? arena_printf(arena, "%s%u", ir_context_name(context), number)
                             : arena_strdup(arena, ir_context_name(context));
    for (char *c = name; *c; c++)
        *c = (char)tolower(*c);
    return name;
}

static const char *address_name(struct arena *arena, struct lead address)
{
    if (!address.need)
        return address.is_indexed ? "a computed address"
                                  : arena_printf(arena, "%#" PRIx64, address.offset);
    const char *base = need_name(arena, address.need);
    return arena_printf(arena, need_is_read(address.need) ? "(%s)%s%s" : "%s%s%s", base,
                        address.offset ? arena_printf(arena, "%+" PRId64, address.offset) : "",
                        address.is_indexed ? "+i" : "");
}

const char *need_name(struct arena *arena, const struct need *need)
{
    const struct ir_insn *insn = need->insn;
    if (insn->op == IR_GET)
        return insn->var->name;
    if (insn->op == IR_LOCATE)
        return "place";
    if (insn->op == IR_CONTEXT)
        return context_name(arena, insn->context, insn->number);
    return arena_printf(arena, "%s %s[%u] at %s", insn->space == IR_USER ? "user" : "kernel",
                        need->type.kind == IR_STRING ? "text" : "bytes", need->type.size,
                        address_name(arena, need->address));
}
