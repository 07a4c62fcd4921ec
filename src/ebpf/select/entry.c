/* What leaves the kernel: records and deltas, in the shapes of ebpf/site.h. */
#include "ebpf/select/selector.h"

enum {
    MAX_SHORT_KEY = 48 /* bytes; such a key is hashed and looked for with no call */
};

/* An entry under construction. */
struct packing {
    const struct site *site;
    const struct ir_insn *insn;
    struct operand extra; /* the number that follows the instruction's arguments */
    struct address place;
    struct operand offset; /* of that place */
};

static struct ir_value value_of_field(const struct packing *p, uint32_t index)
{
    return index < p->insn->arg_count ? p->insn->args[index] : p->insn->a;
}

/* The second word means nothing if the first holds the NUL, and equal keys must look alike. */
static void pack_short_string(struct selector *s, struct address to, struct ir_value string)
{
    lir_store(s->l, beyond(to, 8), imm(0));
    copy_string(s, to, string);
}

static void pack_fixed_fields(struct selector *s, const struct packing *p)
{
    for (uint32_t i = 0; i < p->site->field_count; i++) {
        const struct field *field = &p->site->fields[i];
        struct address to = beyond(p->place, field->offset);
        if (field->form == FIELD_NUMBER)
            lir_store(s->l, to, i < p->insn->arg_count ? number_of(s, p->insn->args[i]) : p->extra);
        else if (field->form == FIELD_SHORT_STRING)
            pack_short_string(s, to, value_of_field(p, i));
        else if (field->form == FIELD_BYTES)
            store_bytes(s, to, field->size, value_of_field(p, i));
    }
}

/* Returns the entry's size. */
static struct operand pack(struct selector *s, const struct packing *p)
{
    struct lir *l = s->l;
    const struct site *site = p->site;
    struct operand size = imm(site->fixed_size);
    pack_fixed_fields(s, p);
    for (uint32_t i = 0; i < site->field_count; i++) {
        if (!field_varies(&site->fields[i]))
            continue;
        struct operand to = lir_alu(l, p->offset, BPF_ADD, size);
        struct ir_value value = value_of_field(p, i);
        struct operand taken =
            site->fields[i].form == FIELD_STACK
                ? pack_stack(s, to, value)
                : lir_call(l, RUNTIME_COPY, to, offset_of(s, address_of(s, value)));
        size = lir_alu(l, taken, BPF_ADD, size);
    }
    lir_store(l, p->place, lir_alu(l, lir_alu(l, size, BPF_LSH, imm(32)), BPF_OR, imm(site->id)));
    return size;
}

static struct operand frame_offset(struct selector *s)
{
    return offset_of(s, at(s->frame, 0));
}

static void select_record(struct selector *s, struct packing *p, lir_label dropped)
{
    struct lir *l = s->l;
    p->extra = s->probe.form ? s->probe : imm(0);
    p->offset = lir_call(l, RUNTIME_RESERVE, frame_offset(s), imm(p->site->max_size),
                         s->clock.form ? s->clock : imm(0));
    p->place = place_at(s, p->offset, dropped);
    lir_increase(l, FRAME_FIELD(s->frame, head), lir_add(l, pack(s, p), 8));
}

static struct operand hash_short_key(struct selector *s, const struct packing *p)
{
    struct operand hash = runtime_hash_word(s->l, imm(0), imm(p->site->id));
    for (uint32_t i = sizeof(struct entry); i < p->site->fixed_size; i += 8)
        hash = runtime_hash_word(s->l, hash, lir_load(s->l, beyond(p->place, i)));
    return hash;
}

/* Most keys are in the first slot that is tried. Falls through if this one is not. */
static void try_first_slot(struct selector *s, const struct packing *p, struct operand hash,
                           struct operand cells, lir_label found)
{
    struct lir *l = s->l;
    lir_label missed = lir_label_new(l);
    struct address slot = place_at(s, runtime_slot(l, runtime_table(l, s->frame), hash), missed);
    struct address entry = place_at(s, lir_load_sized(l, slot, 4), missed);
    for (uint32_t i = 0; i < p->site->fixed_size; i += 8) {
        struct operand word = lir_load(l, beyond(entry, i));
        lir_branch(l, word, IR_NE, lir_load(l, beyond(p->place, i)), missed);
    }
    lir_move(l, cells, lir_pointer(l, beyond(entry, p->site->fixed_size)));
    lir_jump(l, found);
    lir_place(l, missed);
}

static struct address hashed_cells(struct selector *s, struct packing *p, lir_label dropped)
{
    struct lir *l = s->l;
    p->place = at(s->frame, s->layout->key);
    bool is_short = !s->is_crowded && p->site->max_size == p->site->fixed_size &&
                    p->site->max_size <= MAX_SHORT_KEY;
    p->offset = is_short ? NO_OPERAND : offset_of(s, p->place);
    struct operand size = pack(s, p);
    struct operand hash =
        is_short ? hash_short_key(s, p) : lir_call(l, RUNTIME_HASH, p->offset, size);
    struct operand cells = lir_register(l);
    lir_label found = lir_label_new(l);
    if (is_short)
        try_first_slot(s, p, hash, cells, found);
    struct operand offset =
        lir_call(l, RUNTIME_FIND, frame_offset(s), hash, imm(p->site->cells_size));
    lir_move(l, cells, lir_pointer(l, place_at(s, offset, dropped)));
    lir_place(l, found);
    return at(cells, 0);
}

static struct address dense_cells(struct selector *s, const struct packing *p)
{
    struct lir *l = s->l;
    const struct site *site = p->site;
    struct operand index = imm(0);
    for (uint32_t i = 0; i < site->field_count; i++)
        if (site->fields[i].form == FIELD_NUMBER)
            index = i < p->insn->arg_count ? number_of(s, p->insn->args[i]) : p->extra;
    index = lir_at_most(l, index, site->dense_count - 1);
    struct operand half = lir_alu(l, lir_load(l, FRAME_FIELD(s->frame, holder)), BPF_AND, imm(1));
    struct operand start =
        lir_alu(l, half, BPF_MUL, imm((int64_t)site->dense_count * site->cells_size));
    struct address cells =
        lir_indexed(l, at(s->frame, s->layout->dense + site->dense_offset), start);
    return lir_indexed(l, cells, lir_alu(l, index, BPF_MUL, imm(site->cells_size)));
}

static void update_cell(struct selector *s, const struct ir_insn *insn, const struct update *update,
                        struct address cell)
{
    struct lir *l = s->l;
    if (insn->op == IR_SAMPLE)
        add_sample(s, &insn->var->stats, cell, number_of(s, insn->a));
    else
        lir_increase(l, cell, imm(1));
    if (insn->op == IR_SET)
        lir_store(l, beyond(cell, CELL_STAMP), lir_helper(l, ktime_get_ns, NO_OPERAND));
    if (!update->amount)
        return;
    struct operand amount = number_of(s, insn->op == IR_SAMPLE ? insn->b : insn->a);
    (insn->op == IR_SET ? lir_store : lir_increase)(l, beyond(cell, update->amount), amount);
}

static void select_delta(struct selector *s, struct packing *p, lir_label dropped)
{
    const struct ir_insn *insn = p->insn;
    if (insn->op == IR_SAMPLE && insn->var->stats.scale != IR_SCALE_NONE)
        p->extra = bucket_of(s, &insn->var->stats, number_of(s, insn->a));
    struct address cells = p->site->dense_count ? dense_cells(s, p) : hashed_cells(s, p, dropped);
    for (uint32_t i = 0; i < p->site->update_count; i++)
        update_cell(s, insn + i, &p->site->updates[i], beyond(cells, p->site->updates[i].cell));
}

void select_entry(struct selector *s, const struct ir_insn *insn, const struct site *site)
{
    lir_label dropped = lir_label_new(s->l);
    struct packing p = {site, .insn = insn};
    (site->action ? select_record : select_delta)(s, &p, dropped);
    lir_place(s->l, dropped);
}
