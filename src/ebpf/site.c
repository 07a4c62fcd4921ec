#include "ebpf/site.h"

#include "opt/plan.h"
#include "opt/rewrite.h"
#include "sym/stack.h"

enum {
    MAX_UPDATES = 8,
    MAX_DENSE_SITE = 8 * 1024, /* bytes in a half */
    MAX_DENSE_TOTAL = 48 * 1024,
};

uint32_t site_span(const struct ir_insn *insn)
{
    if (insn->op != IR_EMIT && !(insn->var && insn->var->home == IR_HOME_DELTAS))
        return 0;
    uint32_t count = 1;
    while (count < MAX_UPDATES && deltas_share_keys(insn, insn + count))
        count++;
    return count;
}

static struct field field_for(const struct ir_function *function, struct ir_value value)
{
    struct ir_type type = ir_type_of(function, value);
    if (value.form == IR_CONST)
        return (struct field){FIELD_CONSTANT, .constant = {.number = value.constant}};
    if (value.form == IR_TEXT)
        return (struct field){FIELD_CONSTANT, .constant = {0, value.text, type.size - 1}};
    if (type.kind == IR_STRING && type.size > SHORT_STRING)
        return (struct field){FIELD_STRING, .size = type.size};
    if (type.kind == IR_STRING)
        return (struct field){FIELD_SHORT_STRING, .size = SHORT_STRING};
    if (type.meaning == IR_A_STACK)
        return (struct field){FIELD_STACK, .size = type.size};
    return type.kind == IR_BYTES ? (struct field){FIELD_BYTES, .size = type.size}
                                 : (struct field){FIELD_NUMBER, .size = 8};
}

static void place_fields(struct site *site)
{
    uint32_t variable_size = 0;
    site->fixed_size = sizeof(struct entry);
    for (struct field *field = site->fields; field < site->fields + site->field_count; field++) {
        field->offset = site->fixed_size;
        site->has_stacks |= field->form == FIELD_STACK;
        *(field_varies(field) ? &variable_size : &site->fixed_size) += align_up(field->size, 8);
    }
    site->max_size = site->fixed_size + variable_size;
}

static struct update update_for(const struct ir_function *function, const struct ir_insn *insn,
                                uint32_t *cells_size)
{
    struct update update = {insn->op, insn->var, .cell = *cells_size};
    struct ir_value amount = insn->a;
    uint32_t size = insn->op == IR_SET ? CELL_STAMP + 8 : 8;
    if (insn->op == IR_SAMPLE) {
        size = ir_cell_of(&insn->var->stats).size;
        bool weighted = insn->var->stats.scale != IR_SCALE_NONE && insn->b.form != IR_NONE;
        amount = weighted ? insn->b : ir_const(1);
    }
    if (amount.form == IR_CONST) {
        update.constant = amount.constant;
    } else if (ir_type_of(function, amount).kind == IR_INT) {
        update.amount = size;
        size += 8;
    }
    *cells_size += size;
    return update;
}

/* How many values the site's keys can take together, if that is known and they are one number. */
static uint32_t key_range(const struct sites *sites, const struct site *site,
                          const struct ir_insn **definitions, const struct ir_insn *insn)
{
    uint32_t range = 1;
    bool found = false;
    for (uint32_t i = 0; i < site->field_count; i++) {
        if (site->fields[i].form == FIELD_CONSTANT)
            continue;
        const struct ir_insn *key =
            i < insn->arg_count ? origin_of(definitions, insn->args[i]) : NULL;
        bool from_context = key && key->op == IR_CONTEXT;
        if (found || site->fields[i].form != FIELD_NUMBER)
            return 0;
        found = true;
        if (i == insn->arg_count)
            range = ir_bucket_count(&insn->var->stats);
        else if (from_context && key->context == IR_CTX_PROBE)
            range = sites->probe_count + 1;
        else if (from_context && key->context == IR_CTX_CPU)
            range = sites->cpu_count;
        else
            return 0;
    }
    return range;
}

static void describe_delta(struct site *site, const struct ir_function *function,
                           const struct ir_insn *insn)
{
    site->update_count = site_span(insn);
    for (uint32_t i = 0; i < site->update_count; i++)
        site->updates[i] = update_for(function, insn + i, &site->cells_size);
    if (insn->op == IR_SAMPLE && insn->var->stats.scale != IR_SCALE_NONE)
        site->fields[site->field_count++] = (struct field){FIELD_NUMBER, .size = 8};
    else if (insn->op == IR_SET && insn->var->type.kind != IR_INT)
        site->fields[site->field_count++] = field_for(function, insn->a);
}

static void add_word(struct strbuf *key, uint64_t word)
{
    strbuf_add(key, &word, sizeof(word));
}

/* Sites that are alike are one, so that they share their entries. */
static void **place_of(struct arena *arena, struct sites *sites, const struct site *site)
{
    struct strbuf key = {0};
    add_word(&key, (uintptr_t)site->action);
    add_word(&key, (uint64_t)site->probe << 32 | site->dense_count);
    for (const struct field *f = site->fields; f < site->fields + site->field_count; f++) {
        add_word(&key, (uint64_t)f->form << 32 | f->size);
        add_word(&key, (uintptr_t)f->via);
        add_word(&key, f->constant.bytes ? f->constant.length : f->constant.number);
        strbuf_add(&key, f->constant.bytes, f->constant.length);
    }
    for (const struct update *u = site->updates; u < site->updates + site->update_count; u++) {
        add_word(&key, (uint64_t)u->var->id << 32 | u->amount);
        add_word(&key, u->constant);
    }
    void **place = dict_place(arena, &sites->known, key.data, key.length);
    strbuf_free(&key);
    return place;
}

static uint32_t larger(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

static struct site *add_site(struct arena *arena, struct sites *sites, const struct site *model)
{
    struct site *site = arena_copy(arena, model, sizeof(*site));
    site->updates = arena_copy(arena, site->updates, site->update_count * sizeof(struct update));
    site->id = sites->list.count;
    vec_push(arena, &sites->list, site);

    uint64_t half_size = (uint64_t)site->dense_count * site->cells_size;
    if (half_size > MAX_DENSE_SITE || sites->dense_size + 2 * half_size > MAX_DENSE_TOTAL)
        site->dense_count = 0;
    if (site->dense_count) {
        site->dense_offset = sites->dense_size;
        sites->dense_size += 2 * half_size;
        return site;
    }
    *(site->action ? &sites->has_records : &sites->has_tables) = true;
    if (!site->action)
        sites->max_key_size = larger(sites->max_key_size, site->max_size);
    sites->max_entry_size = larger(sites->max_entry_size, site->max_size + site->cells_size);
    return site;
}

const struct site *site_for(struct arena *arena, struct sites *sites,
                            const struct ir_function *function, const struct ir_insn **definitions,
                            const struct ir_insn *insn, uint32_t probe)
{
    struct update updates[MAX_UPDATES];
    struct site site = {.updates = updates, .field_count = insn->arg_count};
    site.fields = arena_array(arena, struct field, insn->arg_count + 1);
    for (uint32_t i = 0; i < insn->arg_count; i++) {
        site.fields[i] = field_for(function, insn->args[i]);
        site.fields[i].via = insn->via ? insn->via[i] : NULL;
    }
    if (insn->op == IR_EMIT) {
        site.action = insn->action;
        site.probe = probe;
        if (!probe)
            site.fields[site.field_count++] = (struct field){FIELD_NUMBER, .size = 8};
    } else {
        describe_delta(&site, function, insn);
        site.dense_count = key_range(sites, &site, definitions, insn);
    }
    place_fields(&site);
    void **known = place_of(arena, sites, &site);
    if (!*known)
        *known = add_site(arena, sites, &site);
    return *known;
}

static struct datum number_field(const struct field *field, int64_t number)
{
    if (!field->via)
        return (struct datum){.number = number};
    struct datum item = {0};
    if ((uint64_t)number < field->via->count)
        item = field->via->items[number];
    return item.bytes ? item : (struct datum){item.number, "", 0};
}

void site_unpack(const struct site *site, const struct entry *entry, struct datum *fields)
{
    const char *start = (const char *)entry;
    const char *next_varying = start + site->fixed_size;
    for (uint32_t i = 0; i < site->field_count; i++) {
        const struct field *field = &site->fields[i];
        const char *bytes = field_varies(field) ? next_varying : start + field->offset;
        if (field->form == FIELD_CONSTANT)
            fields[i] = field->constant;
        else if (field->form == FIELD_NUMBER)
            fields[i] = number_field(field, *(const int64_t *)bytes);
        else if (field->form == FIELD_STACK)
            fields[i] = (struct datum){0, bytes, 8 + ((const struct stack_header *)bytes)->size};
        else
            fields[i] =
                (struct datum){0, bytes, field->form == FIELD_BYTES ? field->size : strlen(bytes)};
        if (field_varies(field))
            next_varying += align_up(fields[i].length + (field->form == FIELD_STRING), 8);
    }
}
