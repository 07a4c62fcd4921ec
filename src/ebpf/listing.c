#include "ebpf/listing.h"

static const char *const ALU[16] = {
    "+=", "-=", "*=", "/=", "|=", "&=", "<<=", ">>=", "neg", "%=", "^=", "=", "s>>=", "order"};
static const char *const JUMPS[16] = {"",    "==", ">", ">=", "&",  "!=", "s>",
                                      "s>=", "",   "",  "<",  "<=", "s<", "s<="};

static void add_source(struct strbuf *out, const struct bpf_insn *insn, bool is_register)
{
    if (is_register)
        strbuf_printf(out, "r%d", insn->src_reg);
    else
        strbuf_printf(out, "%d", insn->imm);
}

static void add_place(struct strbuf *out, const struct bpf_insn *insn, int base)
{
    static const int BITS[] = {32, 16, 8, 64};
    strbuf_printf(out, "u%d[r%d%+d]", BITS[BPF_SIZE(insn->code) >> 3], base, insn->off);
}

static void add_jump(struct strbuf *out, const struct bpf_insn *insn, size_t position)
{
    int op = BPF_OP(insn->code);
    if (op == BPF_EXIT) {
        strbuf_puts(out, "exit");
    } else if (op == BPF_CALL && insn->src_reg == BPF_PSEUDO_CALL) {
        strbuf_printf(out, "call %zu", position + 1 + insn->imm);
    } else if (op == BPF_CALL) {
        strbuf_printf(out, "%s %d", insn->src_reg ? "kfunc" : "helper", insn->imm);
    } else {
        if (op != BPF_JA) {
            strbuf_printf(out, "if r%d %s ", insn->dst_reg, JUMPS[op >> 4]);
            add_source(out, insn, BPF_SRC(insn->code));
            strbuf_putc(out, ' ');
        }
        strbuf_printf(out, "goto %zu", position + 1 + insn->off);
    }
}

static void add_insn(struct strbuf *out, const struct bpf_insn *insn, size_t position)
{
    switch (BPF_CLASS(insn->code)) {
    case BPF_LD:
        if (insn->src_reg)
            strbuf_printf(out, "r%d = %s %d + %d", insn->dst_reg,
                          insn->src_reg == BPF_PSEUDO_FUNC ? "function" : "map", insn->imm,
                          insn[1].imm);
        else
            strbuf_printf(out, "r%d = 0x%x%08x", insn->dst_reg, insn[1].imm, insn->imm);
        break;
    case BPF_LDX:
        strbuf_printf(out, "r%d = ", insn->dst_reg);
        add_place(out, insn, insn->src_reg);
        break;
    case BPF_ST:
    case BPF_STX:
        add_place(out, insn, insn->dst_reg);
        if (BPF_MODE(insn->code) == BPF_ATOMIC)
            strbuf_printf(out, " atomic(%#x) ", insn->imm);
        else
            strbuf_puts(out, " = ");
        add_source(out, insn, BPF_CLASS(insn->code) == BPF_STX);
        break;
    case BPF_JMP:
        add_jump(out, insn, position);
        break;
    default:
        strbuf_printf(out, "r%d %s ", insn->dst_reg, ALU[BPF_OP(insn->code) >> 4]);
        add_source(out, insn, BPF_SRC(insn->code) && BPF_OP(insn->code) != BPF_END);
    }
}

void ebpf_list(struct strbuf *out, const bpf_code *code)
{
    for (size_t i = 0; i < code->count; i += code->items[i].code == BPF_LOAD_WIDE ? 2 : 1) {
        strbuf_printf(out, "%6zu  ", i);
        add_insn(out, &code->items[i], i);
        strbuf_putc(out, '\n');
    }
}
