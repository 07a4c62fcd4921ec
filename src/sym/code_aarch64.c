/*
 * arm64's instructions, by the encodings of the Arm Architecture Reference Manual, chapter C4.
 * Probes are not moved here, so only the flow matters, and where the kernel allows a probe.
 */
#include "sym/decoders.h"

enum {
    SIZE = 4,
    LOOK_BACK = 8,     /* instructions, for the first of a pair */
    GO_TEMPORARY = 27, /* the register for its large constants, and for the jump of a switch */
};

struct encoding {
    uint32_t mask, bits;
};

static const struct encoding ADR = {0x9f000000, 0x10000000}, ADRP = {0x9f000000, 0x90000000};
static const struct encoding ADD_IMMEDIATE = {0xffc00000, 0x91000000};
static const struct encoding ADD_REGISTER = {0xff000000, 0x8b000000};
static const struct encoding TAKES_CONSTANT = {0x1c000000, 0x10000000};
static const struct encoding LOAD_LITERAL = {0x3b000000, 0x18000000};
static const struct encoding LOAD_EXCLUSIVE = {0x3fc00000, 0x08400000};
static const struct encoding STORE_EXCLUSIVE = {0x3fc00000, 0x08000000};

static const struct {
    struct encoding encoding;
    enum flow flow;
    uint8_t first_bit, width; /* of the distance, in instructions; no width for a register */
} BRANCHES[] = {
    {{0xfc000000, 0x14000000}, FLOW_JUMP, 0, 26},   /* B */
    {{0xfc000000, 0x94000000}, FLOW_CALL, 0, 26},   /* BL */
    {{0xff000000, 0x54000000}, FLOW_BRANCH, 5, 19}, /* B.cond */
    {{0x7e000000, 0x34000000}, FLOW_BRANCH, 5, 19}, /* CBZ, CBNZ */
    {{0x7e000000, 0x36000000}, FLOW_BRANCH, 5, 14}, /* TBZ, TBNZ */
    {{0xfeff0000, 0xd61f0000}, FLOW_JUMP, 0, 0},    /* BR, and those that authenticate */
    {{0xfeff0000, 0xd63f0000}, FLOW_CALL, 0, 0},    /* BLR */
    {{0xffff0000, 0xd65f0000}, FLOW_RETURN, 0, 0},  /* RET */
};

/* See arch/arm64/kernel/probes/decode-insn.c. */
static const struct encoding REFUSED[] = {
    {0xfe000800, 0xd6000800}, /* branches that authenticate */
    {0xff000000, 0xd4000000}, /* SVC, BRK and other exceptions */
    {0xfff00000, 0xd5100000}, /* MSR from a register */
    {0xfff8f01f, 0xd500401f}, /* MSR of a constant */
    {0xffffff1f, 0xd503201f}, /* YIELD, WFE, WFI and SEV; NOP and XPACLRI are let through below */
    {0x3f800000, 0x08000000}, /* exclusive loads and stores */
    {0xff000000, 0xd8000000}, /* PRFM of a literal */
};
static const struct encoding NOP = {UINT32_MAX, 0xd503201f}, XPACLRI = {UINT32_MAX, 0xd50320ff};

static bool is(uint32_t word, struct encoding encoding)
{
    return (word & encoding.mask) == encoding.bits;
}

static uint32_t field(uint32_t word, int first_bit, int width)
{
    return word >> first_bit & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, int first_bit, int width)
{
    int64_t sign = INT64_C(1) << (width - 1);
    return (field(word, first_bit, width) ^ sign) - sign;
}

/* 0, which is no instruction, outside the file. */
static uint32_t word_at(const struct elf_file *file, uint64_t address)
{
    struct bytes code = elf_file_bytes(file, address);
    uint32_t word = 0;
    if (code.size >= SIZE)
        memcpy(&word, code.data, SIZE);
    return word;
}

static int64_t distance_of_adr(uint32_t word)
{
    return signed_field(word, 5, 19) * 4 + field(word, 29, 2);
}

/* An address is taken by ADR, or by ADRP for its page and an ADD for the rest. */
static uint64_t address_taken(const struct elf_file *file, uint64_t address, uint32_t word)
{
    if (is(word, ADR))
        return address + distance_of_adr(word);
    for (int back = 1; is(word, ADD_IMMEDIATE) && back <= LOOK_BACK; back++) {
        uint64_t there = address - (uint64_t)back * SIZE;
        uint32_t earlier = word_at(file, there);
        if (is(earlier, ADRP) && field(earlier, 0, 5) == field(word, 5, 5))
            return (there & ~UINT64_C(0xfff)) + distance_of_adr(earlier) * 0x1000 +
                   field(word, 10, 12);
    }
    return 0;
}

/* A trap between an exclusive load and its store would make the store fail for ever. */
static bool is_in_exclusive_pair(const struct elf_file *file, uint64_t address)
{
    for (int back = 1; back <= LOOK_BACK; back++) {
        uint32_t earlier = word_at(file, address - (uint64_t)back * SIZE);
        if (is(earlier, LOAD_EXCLUSIVE) || is(earlier, STORE_EXCLUSIVE))
            return is(earlier, LOAD_EXCLUSIVE);
    }
    return false;
}

static bool takes_probe(const struct elf_file *file, uint64_t address, uint32_t word)
{
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++)
        if (is(word, REFUSED[i]) && !is(word, NOP) && !is(word, XPACLRI))
            return false;
    return !is_in_exclusive_pair(file, address);
}

static void find_flow(uint32_t word, struct instruction *instruction)
{
    for (size_t i = 0; i < COUNT_OF(BRANCHES); i++) {
        if (!is(word, BRANCHES[i].encoding))
            continue;
        instruction->flow = BRANCHES[i].flow;
        if (BRANCHES[i].width)
            instruction->target =
                instruction->address +
                SIZE * signed_field(word, BRANCHES[i].first_bit, BRANCHES[i].width);
        else if (instruction->flow == FLOW_JUMP)
            instruction->is_table_step = field(word, 5, 5) == GO_TEMPORARY;
    }
}

bool decode_aarch64(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
    if (address % SIZE || elf_file_bytes(file, address).size < SIZE)
        return false;
    uint32_t word = word_at(file, address);
    *instruction = (struct instruction){
        .address = address,
        .next = address + SIZE,
        .target = address_taken(file, address, word),
        .is_table_step = is(word, ADD_REGISTER),
        .takes_probe = takes_probe(file, address, word),
        .is_restartable = (is(word, TAKES_CONSTANT) || is(word, LOAD_LITERAL)) &&
                          field(word, 0, 5) == GO_TEMPORARY,
        .source = NO_REGISTER,
    };
    find_flow(word, instruction);
    instruction->is_emulated =
        instruction->takes_probe &&
        (instruction->flow != FLOW_ON || is(word, ADR) || is(word, ADRP) || is(word, LOAD_LITERAL));
    return true;
}
