/* x86-64's instructions, as Zydis decodes them. */
#include <Zydis/Zydis.h>

#include "sym/decoders.h"

enum {
    OPCODE_NOP = 0x90,
    OPCODE_PUSH = 0x50, /* plus the register */
    OPCODE_LOOP = 0xe0, /* to 0xe3, which is JRCXZ */
};

struct decoded {
    ZydisDecodedInstruction is;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static uint8_t word_of(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    const char *name = ZydisRegisterGetString(whole);
    struct location location;
    return location_of_register(name, strlen(name), &location) ? location.base : NO_REGISTER;
}

static bool is_whole_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_GPR64;
}

static enum flow flow_of(const struct decoded *d)
{
    switch (d->is.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_ON;
    }
}

static uint64_t target_of(const struct decoded *d, uint64_t next)
{
    if (d->is.raw.imm[0].is_relative)
        return next + d->is.raw.imm[0].value.s;
    if (d->is.mnemonic == ZYDIS_MNEMONIC_LEA && d->operands[1].mem.base == ZYDIS_REGISTER_RIP)
        return next + d->operands[1].mem.disp.value;
    return 0;
}

static bool is_table_step(const struct decoded *d)
{
    const ZydisDecodedOperand *first = &d->operands[0];
    if (d->is.mnemonic == ZYDIS_MNEMONIC_JMP)
        return first->type == ZYDIS_OPERAND_TYPE_MEMORY && first->mem.index && !first->mem.base;
    return d->is.mnemonic == ZYDIS_MNEMONIC_ADD && is_whole_register(first) &&
           is_whole_register(&d->operands[1]);
}

static bool has_prefix(const struct decoded *d, const char *prefixes)
{
    for (int i = 0; i < d->is.raw.prefix_count; i++)
        if (strchr(prefixes, d->is.raw.prefixes[i].value))
            return true;
    return false;
}

/*
 * See arch/x86/kernel/uprobes.c. It refuses LOCK and most segment prefixes. Worse, it looks at only
 * the opcode of a vector instruction, and so runs VPBROADCASTB or VZEROUPPER as a conditional jump.
 */
static bool takes_probe(const struct decoded *d, enum flow flow)
{
    bool is_branch_like = flow != FLOW_ON || d->is.opcode == OPCODE_NOP;
    return d->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY &&
           !has_prefix(d, is_branch_like ? "\xf0\x26\x2e\x36\x3e\x66" : "\xf0\x26\x2e\x36\x3e") &&
           d->is.meta.category != ZYDIS_CATEGORY_INTERRUPT && d->is.mnemonic != ZYDIS_MNEMONIC_HLT;
}

static bool is_emulated(const struct decoded *d, const struct instruction *instruction)
{
    bool is_plain = d->is.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT;
    if (instruction->flow != FLOW_ON)
        return instruction->target && !(is_plain && (d->is.opcode & ~3) == OPCODE_LOOP);
    return instruction->is_push || (is_plain && d->is.opcode == OPCODE_NOP && d->is.length == 1);
}

static bool computes_quietly(const ZydisDecodedInstruction *is)
{
    switch (is->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return is->mnemonic != ZYDIS_MNEMONIC_DIV && is->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_DATAXFER:
        return !(is->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED);
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
    case ZYDIS_CATEGORY_BITBYTE:
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
    case ZYDIS_CATEGORY_BROADCAST:
    case ZYDIS_CATEGORY_NOP:
        return true;
    default:
        return is->mnemonic == ZYDIS_MNEMONIC_LEA || is->mnemonic == ZYDIS_MNEMONIC_CDQE ||
               is->mnemonic == ZYDIS_MNEMONIC_VZEROUPPER;
    }
}

static void find_effects(const struct decoded *d, struct instruction *instruction)
{
    if (d->is.mnemonic == ZYDIS_MNEMONIC_ENDBR64 || d->is.mnemonic == ZYDIS_MNEMONIC_NOP) {
        instruction->is_harmless = true;
        return;
    }
    instruction->is_harmless = computes_quietly(&d->is);
    for (int i = 0; i < d->is.operand_count; i++) {
        const ZydisDecodedOperand *operand = &d->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            instruction->is_harmless &= operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        instruction->is_harmless &=
            ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_SEGMENT;
        uint8_t word = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE
                           ? word_of(operand->reg.value)
                           : NO_REGISTER;
        if (word <= REGISTER_SP)
            instruction->writes |= UINT64_C(1) << word;
    }
}

static void find_source(const struct decoded *d, struct instruction *instruction)
{
    const ZydisDecodedOperand *to = &d->operands[0], *from = &d->operands[1];
    ZydisMnemonic mnemonic = d->is.mnemonic;
    if (!instruction->writes || !is_whole_register(to))
        return;
    if (mnemonic == ZYDIS_MNEMONIC_MOV && is_whole_register(from)) {
        instruction->source = word_of(from->reg.value);
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA && !from->mem.index &&
               ZydisRegisterGetClass(from->mem.base) == ZYDIS_REGCLASS_GPR64) {
        instruction->source = word_of(from->mem.base);
        instruction->addend = from->mem.disp.value;
    } else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
               from->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        instruction->source = word_of(to->reg.value);
        instruction->addend = from->imm.value.s * (mnemonic == ZYDIS_MNEMONIC_SUB ? -1 : 1);
    }
}

bool decode_x86_64(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
    struct bytes code = elf_file_bytes(file, address);
    ZydisDecoder decoder;
    struct decoded d;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, code.data, code.size, &d.is, d.operands)))
        return false;

    *instruction = (struct instruction){
        .address = address,
        .next = address + d.is.length,
        .flow = flow_of(&d),
        .target = target_of(&d, address + d.is.length),
        .is_push = d.is.mnemonic == ZYDIS_MNEMONIC_PUSH && (d.is.opcode & ~7) == OPCODE_PUSH &&
                   (d.is.length == 1 || (d.is.length == 2 && code.data[0] == 0x41)),
        .is_table_step = is_table_step(&d),
        .takes_probe = takes_probe(&d, flow_of(&d)),
        .is_locked = d.is.attributes & ZYDIS_ATTRIB_HAS_LOCK,
        .source = NO_REGISTER,
    };
    instruction->is_emulated = instruction->takes_probe && is_emulated(&d, instruction);
    find_effects(&d, instruction);
    find_source(&d, instruction);
    return true;
}
