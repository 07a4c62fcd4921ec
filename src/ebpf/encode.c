#include "ebpf/encode.h"

#include "ebpf/regalloc.h"

/*
 * A jump reaches 32,767 instructions, and the verifier lengthens the code between. So at this
 * spacing, each jump that is still open is led through a relay.
 */
enum {
    RELAY_SPACING = 8000
};

struct open_jump {
    size_t position;
    lir_label target;
};

struct encoder {
    bpf_code *code;
    const int *places;
    size_t *label_at; /* 1 + the position of each label that has been placed */
    VEC(struct open_jump) open;
    size_t last_relay;
    bool reachable; /* the verifier refuses code that is not */
};

static void put(struct encoder *e, int opcode, int dst, int src, int offset, int64_t immediate)
{
    struct bpf_insn insn = {opcode, dst, src, (int16_t)offset, (int32_t)immediate};
    vec_push(NULL, e->code, insn);
}

static void put_wide(struct encoder *e, int dst, int pseudo, uint32_t low, uint32_t high)
{
    put(e, BPF_LOAD_WIDE, dst, pseudo, 0, low);
    put(e, 0, 0, 0, 0, high);
}

static void put_move(struct encoder *e, int dst, int src)
{
    if (dst != src)
        put(e, BPF_ALU64 | BPF_MOV | BPF_X, dst, src, 0, 0);
}

static bool is_immediate(struct operand operand)
{
    return operand.form == OPERAND_CONSTANT && operand.value == (int32_t)operand.value;
}

/* The machine register that an operand is in, or -1. */
static int machine_register(const struct encoder *e, struct operand operand)
{
    return operand.form == OPERAND_REGISTER && e->places[operand.value] >= 0
               ? e->places[operand.value]
               : -1;
}

static void fetch_into(struct encoder *e, int reg, struct operand operand)
{
    if (machine_register(e, operand) >= 0)
        put_move(e, reg, machine_register(e, operand));
    else if (operand.form == OPERAND_REGISTER)
        put(e, BPF_LDX | BPF_MEM | BPF_DW, reg, BPF_REG_10, e->places[operand.value], 0);
    else if (is_immediate(operand))
        put(e, BPF_ALU64 | BPF_MOV | BPF_K, reg, 0, 0, operand.value);
    else
        put_wide(e, reg, 0, operand.value, (uint64_t)operand.value >> 32);
}

/* A register that holds the operand: its own, or else `spare`. */
static int fetch(struct encoder *e, struct operand operand, int spare)
{
    if (machine_register(e, operand) >= 0)
        return machine_register(e, operand);
    fetch_into(e, spare, operand);
    return spare;
}

/* Where to compute a result, before `deliver`. */
static int workplace(const struct encoder *e, struct operand dst)
{
    return machine_register(e, dst) >= 0 ? machine_register(e, dst) : BPF_REG_0;
}

static void deliver(struct encoder *e, struct operand dst, int reg)
{
    if (machine_register(e, dst) >= 0)
        put_move(e, machine_register(e, dst), reg);
    else if (dst.form == OPERAND_REGISTER)
        put(e, BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, reg, e->places[dst.value], 0);
}

static void point_at(struct encoder *e, int reg, struct operand base, int32_t offset)
{
    if (base.form == OPERAND_MEMORY) {
        put_wide(e, reg, BPF_PSEUDO_MAP_VALUE, MAP_MEMORY, offset);
        return;
    }
    if (base.form == OPERAND_STACK)
        put_move(e, reg, BPF_REG_10);
    else
        fetch_into(e, reg, base);
    if (offset)
        put(e, BPF_ALU64 | BPF_ADD, reg, 0, 0, offset);
}

struct access {
    int base, offset;
};

/* May use r1. */
static struct access access_of(struct encoder *e, const struct lir_insn *insn)
{
    if (insn->in[0].form == OPERAND_STACK)
        return (struct access){BPF_REG_10, insn->offset};
    if (insn->in[0].form == OPERAND_REGISTER && insn->offset == (int16_t)insn->offset)
        return (struct access){fetch(e, insn->in[0], BPF_REG_1), insn->offset};
    point_at(e, BPF_REG_1, insn->in[0], insn->offset);
    return (struct access){BPF_REG_1, 0};
}

static int width_of(uint32_t size)
{
    return size == 8 ? BPF_DW : size == 4 ? BPF_W : size == 2 ? BPF_H : BPF_B;
}

static void put_jump(struct encoder *e, int opcode, int dst, int src, int64_t immediate,
                     lir_label target)
{
    size_t position = e->code->count;
    int offset = e->label_at[target] ? (int)(e->label_at[target] - position - 2) : 0;
    if (!e->label_at[target])
        vec_push(NULL, &e->open, (struct open_jump){position, target});
    put(e, BPF_JMP | opcode, dst, src, offset, immediate);
}

/* Leads the open jumps to a label here. Returns whether there were any. */
static bool close_jumps(struct encoder *e, lir_label label)
{
    size_t kept = 0;
    vec_each(jump, &e->open) {
        if (jump->target == label)
            e->code->items[jump->position].off = (int16_t)(e->code->count - jump->position - 1);
        else
            e->open.items[kept++] = *jump;
    }
    bool any = kept < e->open.count;
    e->open.count = kept;
    return any;
}

static void put_relays(struct encoder *e)
{
    size_t start = e->code->count;
    if (e->reachable)
        put(e, BPF_JMP | BPF_JA, 0, 0, 0, 0);
    while (e->open.count && e->open.items[0].position < start) {
        lir_label target = e->open.items[0].target;
        close_jumps(e, target);
        put_jump(e, BPF_JA, 0, 0, 0, target);
    }
    if (e->reachable)
        e->code->items[start].off = (int16_t)(e->code->count - start - 1);
    e->last_relay = e->code->count;
}

static void encode_branch(struct encoder *e, const struct lir_insn *insn)
{
    int a = fetch(e, insn->in[0], BPF_REG_1);
    if (is_immediate(insn->in[1]))
        put_jump(e, (int)insn->code | BPF_K, a, 0, insn->in[1].value, insn->target);
    else
        put_jump(e, (int)insn->code | BPF_X, a, fetch(e, insn->in[1], BPF_REG_2), 0, insn->target);
}

static void encode_bound(struct encoder *e, const struct lir_insn *insn)
{
    int reg = workplace(e, insn->dst);
    fetch_into(e, reg, insn->in[0]);
    if (insn->target) {
        put_jump(e, BPF_JGT | BPF_K, reg, 0, insn->in[1].value, insn->target);
    } else {
        put(e, BPF_JMP | BPF_JLE | BPF_K, reg, 0, 1, insn->in[1].value);
        fetch_into(e, reg, insn->in[1]);
    }
    deliver(e, insn->dst, reg);
}

static void encode_alu(struct encoder *e, const struct lir_insn *insn)
{
    int reg = workplace(e, insn->dst);
    bool commutes = insn->code == BPF_ADD || insn->code == BPF_MUL || insn->code == BPF_AND ||
                    insn->code == BPF_OR || insn->code == BPF_XOR;
    bool swaps = commutes && machine_register(e, insn->in[1]) == reg;
    struct operand first = insn->in[swaps], second = insn->in[!swaps];
    if (is_immediate(second)) {
        fetch_into(e, reg, first);
        put(e, BPF_ALU64 | (int)insn->code | BPF_K, reg, 0, 0, second.value);
    } else {
        int b = fetch(e, second, reg == BPF_REG_2 ? BPF_REG_1 : BPF_REG_2);
        if (b == reg && machine_register(e, first) != reg)
            reg = BPF_REG_0;
        fetch_into(e, reg, first);
        put(e, BPF_ALU64 | (int)insn->code | BPF_X, reg, b, 0, 0);
    }
    deliver(e, insn->dst, reg);
}

static void encode_store(struct encoder *e, const struct lir_insn *insn)
{
    struct access to = access_of(e, insn);
    int width = width_of(insn->code);
    if (is_immediate(insn->in[1]) && to.base != BPF_REG_10)
        put(e, BPF_ST | BPF_MEM | width, to.base, 0, to.offset, insn->in[1].value);
    else
        put(e, BPF_STX | BPF_MEM | width, to.base, fetch(e, insn->in[1], BPF_REG_2), to.offset, 0);
}

static void encode_atomic(struct encoder *e, const struct lir_insn *insn)
{
    struct access to = access_of(e, insn);
    fetch_into(e, BPF_REG_2, insn->in[1]);
    if (insn->code == BPF_CMPXCHG)
        fetch_into(e, BPF_REG_0, insn->in[2]);
    put(e, BPF_STX | BPF_ATOMIC | BPF_DW, to.base, BPF_REG_2, to.offset, insn->code);
    deliver(e, insn->dst, insn->code == BPF_CMPXCHG ? BPF_REG_0 : BPF_REG_2);
}

static bool is_source(const int *sources, int reg)
{
    for (int i = 0; i < LIR_MAX_INPUTS; i++)
        if (sources[i] == reg)
            return true;
    return false;
}

/* Fills r1 to r5, some of which hold each other's values. A cycle among them is broken through r0.
 */
static void pass_arguments(struct encoder *e, const struct lir_insn *insn)
{
    int sources[LIR_MAX_INPUTS]; /* the moves that are still to be made, or -1 */
    for (int i = 0; i < LIR_MAX_INPUTS; i++) {
        int source = machine_register(e, insn->in[i]);
        sources[i] = source == BPF_REG_1 + i ? -1 : source;
    }
    for (;;) {
        int ready = -1;
        int blocked = -1;
        for (int i = 0; i < LIR_MAX_INPUTS; i++)
            if (sources[i] >= 0)
                *(is_source(sources, BPF_REG_1 + i) ? &blocked : &ready) = i;
        if (ready >= 0) {
            put_move(e, BPF_REG_1 + ready, sources[ready]);
            sources[ready] = -1;
        } else if (blocked >= 0) {
            put_move(e, BPF_REG_0, sources[blocked]);
            sources[blocked] = BPF_REG_0;
        } else {
            break;
        }
    }
    for (int i = 0; i < LIR_MAX_INPUTS; i++)
        if (insn->in[i].form != OPERAND_NONE && machine_register(e, insn->in[i]) < 0)
            fetch_into(e, BPF_REG_1 + i, insn->in[i]);
}

static void encode_call(struct encoder *e, const struct lir_insn *insn)
{
    int kind = insn->op == LIR_CALL    ? BPF_PSEUDO_CALL
               : insn->op == LIR_KFUNC ? BPF_PSEUDO_KFUNC_CALL
                                       : 0;
    pass_arguments(e, insn);
    put(e, BPF_JMP | BPF_CALL, 0, kind, 0, insn->code);
    deliver(e, insn->dst, BPF_REG_0);
}

/* The instructions that leave their result in one register. */
static void encode_value(struct encoder *e, const struct lir_insn *insn)
{
    int reg = workplace(e, insn->dst);
    if (insn->op == LIR_MOVE) {
        reg = fetch(e, insn->in[0], reg);
    } else if (insn->op == LIR_PARAM) {
        reg = BPF_REG_1 + (int)insn->code;
    } else if (insn->op == LIR_LOAD) {
        struct access from = access_of(e, insn);
        put(e, BPF_LDX | BPF_MEM | width_of(insn->code), reg, from.base, from.offset, 0);
    } else if (insn->op == LIR_POINTER) {
        point_at(e, reg, insn->in[0], insn->offset);
    } else if (insn->op == LIR_ORDER) {
        fetch_into(e, reg, insn->in[0]);
        put(e, BPF_ALU | BPF_END | (int)insn->code, reg, 0, 0, 64);
    } else {
        put_wide(e, reg, insn->op == LIR_MAP ? BPF_PSEUDO_MAP_FD : BPF_PSEUDO_FUNC, insn->code, 0);
    }
    deliver(e, insn->dst, reg);
}

static void encode(struct encoder *e, const struct lir_insn *insn)
{
    switch (insn->op) {
    case LIR_JUMP:
        put_jump(e, BPF_JA, 0, 0, 0, insn->target);
        e->reachable = false;
        break;
    case LIR_RETURN:
        fetch_into(e, BPF_REG_0, insn->in[0]);
        put(e, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
        e->reachable = false;
        break;
    case LIR_BRANCH:
        encode_branch(e, insn);
        break;
    case LIR_BOUND:
        encode_bound(e, insn);
        break;
    case LIR_ALU:
        encode_alu(e, insn);
        break;
    case LIR_STORE:
        encode_store(e, insn);
        break;
    case LIR_ATOMIC:
        encode_atomic(e, insn);
        break;
    case LIR_HELPER:
    case LIR_CALL:
    case LIR_KFUNC:
        encode_call(e, insn);
        break;
    default:
        encode_value(e, insn);
    }
}

void encode_function(bpf_code *code, struct lir *lir)
{
    fold_moves(lir);
    int *places = allocate_registers(lir);
    struct encoder e = {code, places, xcalloc(lir->last_label + 1, sizeof(size_t)),
                        .last_relay = code->count, .reachable = true};
    vec_each(insn, &lir->insns) {
        if (code->count - e.last_relay > RELAY_SPACING)
            put_relays(&e);
        if (insn->op == LIR_LABEL) {
            e.reachable |= close_jumps(&e, insn->target);
            e.label_at[insn->target] = code->count + 1;
        } else if (e.reachable) {
            encode(&e, insn);
        }
    }
    vec_free(&e.open);
    free(e.label_at);
    free(places);
}
