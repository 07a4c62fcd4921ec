/*
 * Strings and bytes, and reading memory into them. Both are padded with zeros to a whole word: a
 * string after its NUL, bytes after their last.
 */
#include "ebpf/select/selector.h"

enum {
    INLINE_SIZE = 48
}; /* up to this, words are moved and compared with no call */

struct ir_type type_of(const struct selector *s, struct ir_value value)
{
    return ir_type_of(s->function, value);
}

static uint32_t constant(struct selector *s, const void *bytes, size_t size)
{
    return layout_constant(s->target->plan->program->arena, s->layout, bytes, size);
}

static uint32_t constant_string(struct selector *s, const char *text)
{
    size_t size = strlen(text) + 1;
    if (size > s->target->limits.string_size)
        s->target->limits.string_size = size;
    return constant(s, text, size);
}

struct address address_of(struct selector *s, struct ir_value value)
{
    if (value.form == IR_TEXT)
        return in_memory(constant_string(s, value.text));
    if (value.form == IR_CONST)
        return in_memory(s->layout->zeros);
    return at(s->frame, s->layout->buffers + s->slots->offset[value.local]);
}

struct operand offset_of(struct selector *s, struct address address)
{
    if (address.base.form == OPERAND_MEMORY)
        return imm(address.offset);
    return lir_add(s->l, lir_load(s->l, FRAME_FIELD(s->frame, offset)), address.offset);
}

struct address place_at(struct selector *s, struct operand offset, lir_label otherwise)
{
    lir_branch(s->l, offset, IR_EQ, imm(0), otherwise);
    return lir_indexed(s->l, in_memory(0), lir_bound(s->l, offset, s->layout->zeros, otherwise));
}

void copy_words(struct selector *s, struct address to, struct address from, uint32_t size)
{
    struct lir *l = s->l;
    if (size > INLINE_SIZE) {
        lir_helper(l, probe_read_kernel, lir_pointer(l, to), imm(size), lir_pointer(l, from));
        return;
    }
    for (uint32_t i = 0; i < size; i += 8)
        lir_store(l, beyond(to, i), lir_load(l, beyond(from, i)));
}

void clear_words(struct selector *s, struct address to, uint32_t size)
{
    if (size > 4 * INLINE_SIZE) {
        copy_words(s, to, in_memory(s->layout->zeros), size);
        return;
    }
    for (uint32_t i = 0; i < size; i += 8)
        lir_store(s->l, beyond(to, i), imm(0));
}

static int64_t word_of_text(const char *text, uint32_t offset)
{
    int64_t word = 0;
    memcpy(&word, text + offset, strnlen(text + offset, sizeof(word)));
    return word;
}

void copy_string(struct selector *s, struct address to, struct ir_value string)
{
    struct lir *l = s->l;
    uint32_t size = align_up(type_of(s, string).size, 8);
    if (size > INLINE_SIZE) {
        struct operand offset = offset_of(s, to);
        lir_call(l, RUNTIME_COPY, offset, offset_of(s, address_of(s, string)));
    } else if (string.form == IR_TEXT) {
        for (uint32_t i = 0; i < size; i += 8)
            lir_store(l, beyond(to, i), imm(word_of_text(string.text, i)));
    } else {
        lir_label done = lir_label_new(l);
        for (uint32_t i = 0; i < size; i += 8) {
            struct operand word = lir_load(l, beyond(address_of(s, string), i));
            lir_store(l, beyond(to, i), word);
            if (i + 8 < size)
                lir_branch(l, lir_alu(l, word, BPF_RSH, imm(56)), IR_EQ, imm(0), done);
        }
        lir_place(l, done);
    }
}

/* Bytes on their way into a string. */
struct intake {
    struct address to;
    struct operand room; /* there, with the NUL; at most `size` */
    uint32_t size;
    enum ir_space space;
    struct operand from;
    struct operand count; /* stop after this many, if it is given */
    lir_label unreadable; /* 0 if that cannot be */
};

/* Only the handlers of user probes may sleep, and so wait for a page. */
static bool may_fault_in(const struct selector *s, enum ir_space space)
{
    return space == IR_USER && hook_is_user(s->handler->hook);
}

static struct operand read_memory(struct selector *s, enum ir_space space, struct address to,
                                  struct operand size, struct operand from)
{
    struct lir *l = s->l;
    struct operand pointer = lir_pointer(l, to);
    if (may_fault_in(s, space))
        return lir_helper(l, copy_from_user, pointer, size, from);
    return space == IR_USER ? lir_helper(l, probe_read_user, pointer, size, from)
                            : lir_helper(l, probe_read_kernel, pointer, size, from);
}

/* Reading nothing cannot fail, though the kernel refuses a bad address even then. */
static void read_or_jump(struct selector *s, enum ir_space space, struct address to,
                         struct operand size, struct operand from, lir_label unreadable)
{
    struct lir *l = s->l;
    lir_label nothing = lir_if(l, size, IR_NE, imm(0));
    lir_branch(l, read_memory(s, space, to, size, from), IR_NE, imm(0), unreadable);
    lir_place(l, nothing);
}

/* Asks for one byte more than fits, to tell a string that just fits from one that is cut. */
static void take_string(struct selector *s, struct intake in)
{
    struct lir *l = s->l;
    struct operand wanted = in.count.form ? lir_at_most(l, in.count, in.size) : in.room;
    struct operand pointer = lir_pointer(l, in.to);
    struct operand size = lir_add(l, wanted, 1);
    struct operand got = in.space == IR_USER
                             ? lir_helper(l, probe_read_user_str, pointer, size, in.from)
                             : lir_helper(l, probe_read_kernel_str, pointer, size, in.from);
    if (may_fault_in(s, in.space)) {
        lir_label resident = lir_if(l, got, IR_LT, imm(0));
        fault_in(s, in.from, in.size + 1);
        lir_move(l, got, lir_helper(l, probe_read_user_str, pointer, size, in.from));
        lir_place(l, resident);
    }
    struct operand length = lir_alu(l, got, BPF_SUB, imm(1));
    if (in.unreadable) {
        lir_label readable = lir_if(l, got, IR_LE, imm(0));
        /* Linux 6.1 and 6.12 give 0, not 1, for a user string that is empty. */
        lir_move(l, length, imm(0));
        lir_branch(l, got, IR_EQ, imm(0), readable);
        /* It may have been only the byte after those that were asked for. */
        read_or_jump(s, in.space, in.to, wanted, in.from, in.unreadable);
        lir_move(l, length, wanted);
        lir_place(l, readable);
    }
    lir_label whole = lir_if(l, length, IR_EQ, in.room);
    runtime_count_loss(l, s->layout, IR_LOSS_CUT);
    lir_update(l, length, BPF_SUB, imm(1));
    lir_place(l, whole);
    lir_store(l, lir_indexed(l, in.to, lir_at_most(l, length, in.size)), imm(0));
}

static struct intake intake_for(struct selector *s, struct ir_value dst, struct operand from)
{
    uint32_t size = type_of(s, dst).size;
    return (struct intake){address_of(s, dst), imm(size), size, IR_KERNEL, .from = from};
}

void fetch_string(struct selector *s, struct ir_value dst, struct address from)
{
    take_string(s, intake_for(s, dst, lir_pointer(s->l, from)));
}

static void move_string(struct selector *s, struct ir_value dst, struct ir_value from)
{
    if (type_of(s, from).size > type_of(s, dst).size)
        fetch_string(s, dst, address_of(s, from));
    else if (!ir_same_value(dst, from))
        copy_string(s, address_of(s, dst), from);
}

void select_move(struct selector *s, const struct ir_insn *insn)
{
    struct ir_type type = type_of(s, insn->dst);
    if (type.kind == IR_INT) {
        set_number(s, insn->dst, number_of(s, insn->a));
    } else if (type.kind == IR_STRING) {
        move_string(s, insn->dst, insn->a.form == IR_CONST ? ir_text("") : insn->a);
    } else {
        store_bytes(s, address_of(s, insn->dst), type.size, insn->a);
    }
}

void store_bytes(struct selector *s, struct address to, uint32_t size, struct ir_value bytes)
{
    uint32_t given = bytes.form == IR_CONST ? 0 : type_of(s, bytes).size;
    if (given != size)
        clear_words(s, to, align_up(size, 8));
    if (given > size)
        read_memory(s, IR_KERNEL, to, imm(size), lir_pointer(s->l, address_of(s, bytes)));
    else
        copy_words(s, to, address_of(s, bytes), align_up(given, 8));
}

static void branch_on_text(struct selector *s, struct ir_value string, const char *text, bool equal,
                           lir_label target)
{
    struct lir *l = s->l;
    lir_label differs = equal ? lir_label_new(l) : target;
    for (uint32_t i = 0; i <= strlen(text); i += 8)
        lir_branch(l, lir_load(l, beyond(address_of(s, string), i)), IR_NE,
                   imm(word_of_text(text, i)), differs);
    if (equal) {
        lir_jump(l, target);
        lir_place(l, differs);
    }
}

void branch_on_buffers(struct selector *s, struct ir_value a, enum ir_cond cond, struct ir_value b,
                       lir_label target)
{
    struct lir *l = s->l;
    struct ir_value text = a.form == IR_TEXT ? a : b;
    if (cond <= IR_NE && text.form == IR_TEXT && type_of(s, text).size <= INLINE_SIZE) {
        branch_on_text(s, a.form == IR_TEXT ? b : a, text.text, cond == IR_EQ, target);
        return;
    }
    struct operand first = offset_of(s, address_of(s, a));
    struct operand second = offset_of(s, address_of(s, b));
    if (type_of(s, a).kind == IR_STRING) {
        lir_branch(l, lir_call(l, RUNTIME_COMPARE, first, second), cond, imm(1), target);
        return;
    }
    uint32_t size = align_up(type_of(s, a).size, 8);
    if (size > s->target->limits.compared_size)
        s->target->limits.compared_size = size;
    lir_branch(l, lir_call(l, RUNTIME_EQUAL, first, second, imm(size)), cond, imm(1), target);
}

/* A word for each item, and one more for any index beyond. A string's is its offset. */
static uint32_t constant_table(struct selector *s, const struct ir_table *table)
{
    struct arena *arena = s->target->plan->program->arena;
    uint32_t **known = (uint32_t **)dict_place(arena, &s->target->tables, &table, sizeof(void *));
    if (*known)
        return **known;
    int64_t *words = xcalloc(table->count + 2, sizeof(int64_t));
    words[table->count + 1] = table->name_part; /* tables of names may come to differ */
    for (uint32_t i = 0; i <= table->count; i++) {
        struct datum item = i < table->count ? table->items[i] : (struct datum){0};
        words[i] = table->type.kind == IR_INT ? item.number
                                              : constant_string(s, item.bytes ? item.bytes : "");
    }
    *known = arena_new(arena, uint32_t);
    **known = constant(s, words, (table->count + 2) * sizeof(int64_t));
    free(words);
    return **known;
}

void select_pick(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct operand index = lir_at_most(l, number_of(s, insn->a), insn->table->count);
    struct operand word = lir_load(l, lir_indexed(l, in_memory(constant_table(s, insn->table)),
                                                  lir_alu(l, index, BPF_LSH, imm(3))));
    if (insn->table->type.kind == IR_INT)
        set_number(s, insn->dst, word);
    else
        lir_call(l, RUNTIME_COPY, offset_of(s, address_of(s, insn->dst)), word);
}

static struct operand length_of(struct selector *s, struct ir_value string)
{
    if (string.form == IR_TEXT)
        return imm((int64_t)strlen(string.text));
    return lir_call(s->l, RUNTIME_LENGTH, offset_of(s, address_of(s, string)));
}

void select_length(struct selector *s, const struct ir_insn *insn)
{
    set_number(s, insn->dst, length_of(s, insn->a));
}

void select_join(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    uint32_t size = type_of(s, insn->dst).size;
    if (type_of(s, insn->a).size <= size) {
        if (size > s->target->limits.joined_size)
            s->target->limits.joined_size = size;
        struct operand to = offset_of(s, address_of(s, insn->dst));
        struct operand first = offset_of(s, address_of(s, insn->a));
        lir_call(l, RUNTIME_JOIN, to, first, offset_of(s, address_of(s, insn->b)), imm(size));
        return;
    }
    move_string(s, insn->dst, insn->a);
    struct operand whole_length = length_of(s, insn->a);
    lir_label full = lir_label_new(l);
    struct operand length = lir_bound(l, whole_length, size - 1, full);
    struct intake in = intake_for(s, insn->dst, lir_pointer(l, address_of(s, insn->b)));
    in.to = lir_indexed(l, in.to, length);
    in.room = lir_alu(l, imm(size), BPF_SUB, length);
    take_string(s, in);
    lir_place(l, full);
}

void select_slice(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    uint32_t size = type_of(s, insn->a).size;
    struct operand start = lir_at_most(l, number_of(s, insn->b), size);
    struct operand count = lir_copy(l, number_of(s, insn->args[0]));
    struct operand left = lir_alu(l, imm(size), BPF_SUB, start);
    lir_label inside = lir_if(l, count, IR_UGT, left);
    lir_move(l, count, left);
    lir_place(l, inside);
    struct intake in =
        intake_for(s, insn->dst, lir_pointer(l, lir_indexed(l, address_of(s, insn->a), start)));
    in.count = count;
    take_string(s, in);
}

void select_access(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    bool loads = insn->op == IR_LOAD;
    struct ir_value holder = loads ? insn->a : insn->dst;
    int64_t size = insn->var ? insn->var->type.size : type_of(s, holder).size;
    struct operand value = loads ? lir_copy(l, imm(0)) : number_of(s, insn->a);
    lir_label outside = lir_label_new(l);
    struct operand offset = lir_bound(l, number_of(s, insn->b), size - insn->type.size, outside);
    struct address place = lir_indexed(
        l, insn->var ? in_memory(s->layout->storage[insn->var->id].offset) : address_of(s, holder),
        offset);
    if (loads)
        lir_move(l, value, lir_load_sized(l, place, insn->type.size));
    else
        lir_store_sized(l, place, insn->type.size, value);
    lir_place(l, outside);
    if (loads)
        set_number(s, insn->dst,
                   insn->type.is_signed ? lir_extend(l, value, insn->type.size, true) : value);
}

/* The place of `length` bytes at an offset in a buffer. */
static struct address part_of(struct selector *s, struct ir_value buffer, struct ir_value start,
                              struct operand length, lir_label outside)
{
    struct lir *l = s->l;
    uint32_t size = type_of(s, buffer).size;
    struct operand offset = lir_bound(l, number_of(s, start), size, outside);
    /* Not offset + length: Linux 6.12 ties that sum to the offset, and spoils the offset's bounds.
     */
    lir_branch(l, offset, IR_GT, lir_alu(l, imm(size), BPF_SUB, length), outside);
    return lir_indexed(l, address_of(s, buffer), offset);
}

void select_copy(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    lir_label outside = lir_label_new(l);
    struct operand length =
        lir_bound(l, number_of(s, insn->args[1]), type_of(s, insn->dst).size, outside);
    struct address to = part_of(s, insn->dst, insn->args[0], length, outside);
    if (insn->op == IR_COPY)
        read_memory(s, IR_KERNEL, to, length,
                    lir_pointer(l, part_of(s, insn->a, insn->b, length, outside)));
    else
        read_or_jump(s, insn->space, to, length, number_of(s, insn->a), s->target_label);
    lir_place(l, outside);
}

static struct operand read_number(struct selector *s, enum ir_space space, struct operand from,
                                  uint32_t size)
{
    struct lir *l = s->l;
    struct operand value = lir_register(l);
    lir_label known = lir_label_new(l);
    /* A load in line gives 0 if it faults, so only then is the slower helper asked. */
    if (space == IR_KERNEL && l->cast.function) {
        lir_move(l, value, runtime_read(l, from, 0, size));
        lir_branch(l, value, IR_NE, imm(0), known);
    }
    read_or_jump(s, space, on_stack(STACK_WORD), imm(size), from, s->target_label);
    lir_move(l, value, lir_load_sized(l, on_stack(STACK_WORD), size));
    lir_place(l, known);
    return value;
}

void select_read(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct ir_type type = type_of(s, insn->dst);
    struct operand from = number_of(s, insn->a);
    if (type.kind == IR_STRING) {
        struct intake in = intake_for(s, insn->dst, from);
        in.space = insn->space;
        in.count = insn->b.form == IR_NONE ? NO_OPERAND : number_of(s, insn->b);
        in.unreadable = s->target_label;
        take_string(s, in);
        return;
    }
    if (type.kind == IR_INT) {
        type = insn->type;
        struct operand value = read_number(s, insn->space, from, type.size);
        set_number(s, insn->dst, type.is_signed ? lir_extend(l, value, type.size, true) : value);
        return;
    }
    struct address to = address_of(s, insn->dst);
    if (type.size % 8)
        lir_store(l, beyond(to, type.size / 8 * 8L), imm(0));
    read_or_jump(s, insn->space, to, imm(type.size), from, s->target_label);
}

void select_write(struct selector *s, const struct ir_insn *insn)
{
    struct lir *l = s->l;
    struct operand length =
        lir_bound(l, number_of(s, insn->args[0]), type_of(s, insn->b).size, s->target_label);
    lir_label nothing = lir_if(l, length, IR_UGT, imm(0));
    struct operand status = lir_helper(l, probe_write_user, number_of(s, insn->a),
                                       lir_pointer(l, address_of(s, insn->b)), length);
    lir_branch(l, status, IR_NE, imm(0), s->target_label);
    lir_place(l, nothing);
}

void select_signal(struct selector *s, const struct ir_insn *insn)
{
    struct operand status = lir_helper(s->l, send_signal, number_of(s, insn->a));
    /* It is 0 or negative. */
    set_number(s, insn->dst, lir_add(s->l, lir_alu(s->l, status, BPF_ARSH, imm(63)), 1));
}
