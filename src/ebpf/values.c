/* The routines that work on values: strings, keys, the buckets of samples and the ids of tasks. */
#include "ebpf/routine.h"

/* A loop that the verifier can count. Its exits are returns, so few paths are pending at once. */
struct words {
    struct operand offset;
    lir_label next;
};

static struct words each_word(struct routine *r)
{
    struct words loop = {lir_copy(r->l, imm(0)), lir_label_new(r->l)};
    lir_place(r->l, loop.next);
    return loop;
}

static void next_word(struct routine *r, struct words loop, uint32_t max_size)
{
    lir_update(r->l, loop.offset, BPF_ADD, imm(8));
    lir_branch(r->l, loop.offset, IR_ULT, imm(max_size), loop.next);
}

static struct operand word_of(struct routine *r, struct address start, struct words loop)
{
    return lir_load(r->l, lir_indexed(r->l, start, loop.offset));
}

static struct operand top_byte(struct routine *r, struct operand word)
{
    return lir_alu(r->l, word, BPF_RSH, imm(56));
}

void build_hash(struct routine *r)
{
    struct lir *l = r->l;
    struct address start = checked(r, r->params[0]);
    struct operand hash = lir_copy(l, imm(0));
    struct words loop = each_word(r);
    lir_return_if(l, loop.offset, IR_UGE, r->params[1], hash);
    lir_move(l, hash, runtime_hash_word(l, hash, word_of(r, start, loop)));
    next_word(r, loop, r->layout->sites.max_key_size);
    lir_return(l, hash);
}

void build_equal(struct routine *r)
{
    struct lir *l = r->l;
    struct address a = checked(r, r->params[0]);
    struct address b = checked(r, r->params[1]);
    struct words loop = each_word(r);
    lir_return_if(l, loop.offset, IR_UGE, r->params[2], imm(1));
    struct operand word = word_of(r, a, loop);
    lir_return_if(l, word, IR_NE, word_of(r, b, loop), imm(0));
    next_word(r, loop, r->limits.compared_size);
    lir_return(l, imm(1));
}

void build_copy(struct routine *r)
{
    struct lir *l = r->l;
    struct address to = checked(r, r->params[0]);
    struct address from = checked(r, r->params[1]);
    struct words loop = each_word(r);
    struct operand word = word_of(r, from, loop);
    lir_store(l, lir_indexed(l, to, loop.offset), word);
    lir_label more = lir_if(l, top_byte(r, word), IR_EQ, imm(0));
    lir_return(l, lir_add(l, loop.offset, 8));
    lir_place(l, more);
    next_word(r, loop, r->limits.string_size);
}

void build_length(struct routine *r)
{
    static const int64_t ONES = 0x0101010101010101;
    struct lir *l = r->l;
    struct address string = checked(r, r->params[0]);
    struct words loop = each_word(r);
    struct operand word = word_of(r, string, loop);
    lir_label more = lir_if(l, top_byte(r, word), IR_EQ, imm(0));
    /* Sets the top bit of each byte that is not 0, and adds those bits up. */
    struct operand bits = lir_add(l, lir_alu(l, word, BPF_AND, imm(0x7f * ONES)), 0x7f * ONES);
    bits = lir_alu(l, lir_alu(l, bits, BPF_OR, word), BPF_RSH, imm(7));
    bits = lir_alu(l, lir_alu(l, bits, BPF_AND, imm(ONES)), BPF_MUL, imm(ONES));
    lir_return(l, lir_alu(l, top_byte(r, bits), BPF_ADD, loop.offset));
    lir_place(l, more);
    next_word(r, loop, r->limits.string_size);
}

/* Asks for one byte more than fits, to tell a string that just fits from one that is cut. */
void build_join(struct routine *r)
{
    struct lir *l = r->l;
    int64_t most = r->limits.joined_size;
    lir_call(l, RUNTIME_COPY, r->params[0], r->params[1]);
    struct operand length = lir_call(l, RUNTIME_LENGTH, r->params[0]);
    struct address end = checked(r, lir_alu(l, r->params[0], BPF_ADD, length));
    struct operand room = lir_bound(l, lir_alu(l, r->params[3], BPF_SUB, length), most, r->fail);
    struct operand from = lir_pointer(l, checked(r, r->params[2]));
    struct operand got =
        lir_helper(l, probe_read_kernel_str, lir_pointer(l, end), lir_add(l, room, 1), from);
    struct operand added = lir_add(l, got, -1);
    lir_label whole = lir_if(l, added, IR_EQ, room);
    runtime_count_loss(l, r->layout, IR_LOSS_CUT);
    lir_update(l, added, BPF_SUB, imm(1));
    lir_place(l, whole);
    lir_store(l, lir_indexed(l, end, lir_at_most(l, added, most)), imm(0));
}

void build_compare(struct routine *r)
{
    struct lir *l = r->l;
    struct address a = checked(r, r->params[0]);
    struct address b = checked(r, r->params[1]);
    struct words loop = each_word(r);
    struct operand x = word_of(r, a, loop);
    struct operand y = word_of(r, b, loop);
    lir_label same = lir_if(l, x, IR_NE, y);
    struct operand x_in_order = lir_big_endian(l, x);
    lir_return_if(l, x_in_order, IR_ULT, lir_big_endian(l, y), imm(0));
    lir_return(l, imm(2));
    lir_place(l, same);
    lir_return_if(l, top_byte(r, x), IR_EQ, imm(0), imm(1));
    next_word(r, loop, r->limits.string_size);
}

/* A binary search with no branch on the data, which would double the verifier's paths each round.
 */
void build_bounded_bucket(struct routine *r)
{
    struct lir *l = r->l;
    struct operand count = r->params[1];
    struct operand sample = r->params[2];
    struct operand low = lir_copy(l, imm(0));
    struct words loop = each_word(r);
    lir_return_if(l, count, IR_EQ, imm(0), low);
    struct operand half = lir_alu(l, count, BPF_RSH, imm(1));
    struct operand middle = lir_alu(l, lir_alu(l, low, BPF_ADD, half), BPF_LSH, imm(3));
    struct operand bound = lir_load(l, checked(r, lir_alu(l, middle, BPF_ADD, r->params[0])));
    struct operand difference = lir_alu(l, sample, BPF_SUB, bound);
    struct operand overflowed = lir_alu(l, sample, BPF_XOR, bound);
    lir_update(l, overflowed, BPF_AND, lir_alu(l, difference, BPF_XOR, sample));
    struct operand below =
        lir_alu(l, lir_alu(l, difference, BPF_XOR, overflowed), BPF_RSH, imm(63));
    struct operand passed = lir_alu(l, count, BPF_SUB, half);
    lir_update(l, low, BPF_ADD, lir_alu(l, passed, BPF_MUL, lir_alu(l, below, BPF_XOR, imm(1))));
    lir_move(l, count, half);
    next_word(r, loop, 8 * 33);
}

/* struct pid has a struct upid { int nr; struct pid_namespace *ns; } for each level of namespace.
 */
void build_task_id(struct routine *r)
{
    enum {
        MAX_LEVEL = 32,
        UPID_SIZE = 16,
        UPID_NAMESPACE = 8
    };
    struct lir *l = r->l;
    const struct kernel_facts *facts = r->facts;
    struct operand upid = runtime_read(l, r->params[0], facts->task_thread_pid, 8);
    struct operand deepest =
        lir_alu(l, runtime_read(l, upid, facts->pid_level, 4), BPF_LSH, imm(3));
    struct words loop = each_word(r);
    lir_return_if(l, loop.offset, IR_UGE, deepest, imm(0));
    lir_update(l, upid, BPF_ADD, imm(UPID_SIZE));
    struct operand namespace = runtime_read(l, upid, facts->pid_numbers + UPID_NAMESPACE, 8);
    struct operand inode = runtime_read(l, namespace, facts->namespace_inode, 4);
    lir_label other = lir_if(l, inode, IR_EQ, imm(facts->pid_namespace));
    lir_return(l, runtime_read(l, upid, facts->pid_numbers, 4));
    lir_place(l, other);
    next_word(r, loop, 8 * MAX_LEVEL);
}
