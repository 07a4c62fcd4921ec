/*
 * Unwinding user stacks. A file's table says for each of its instructions how to get from the
 * registers to the caller's. ebpf/unwinder.c follows it in the kernel, and unwind.c in a copy of a
 * stack; they must give the same frames.
 *
 * The CFA is the stack pointer as the caller has it. On x86-64 the return address is the word
 * below. On arm64 it is in the link register, or wherever that is saved; and as a frame pointer
 * there says nothing of the CFA, the frames after a guess are guesses too, up to one that has saved
 * its own.
 */
#pragma once

#include "base/strbuf.h"
#include "sym/elf.h"
#include "sym/location.h"
#include "sym/stack.h"

/* The first two are followed from frame to frame. The last is known in the innermost only. */
enum unwind_register {
    UNWIND_BP,
    UNWIND_BX, /* the dynamic linker keeps its frame here */
    UNWIND_SP,
    UNWIND_DI,
    UNWIND_REGISTERS,
    UNWIND_FOLLOWED = UNWIND_SP,
    UNWIND_LINK = UNWIND_BX, /* on arm64 */
};

enum {
    UNWINDS_BY_LINK = PUSHED_BY_CALL == 0
};

enum unwind_rule {
    RULE_UNKNOWN,
    RULE_OUTERMOST,
    RULE_PLAIN,     /* the CFA is base + offset, and saved registers are counted from it */
    RULE_GUESS,     /* the same, in the hope that code with no table has a frame pointer */
    RULE_VFORK,     /* the same, but the return address is in DI */
    RULE_LARGE,     /* the same, but saved registers are far from the CFA, and count from base */
    RULE_REALIGNED, /* the CFA is stored at base + offset, and saved registers count from base */
    RULE_SIGNAL,    /* the same, and the next word is the instruction that was interrupted */
    RULE_NODE,      /* in the kernel's tree of rows: look in node number `offset` */
};

enum {
    SAVED_NOT = INT8_MAX, /* the register still has the caller's value */
    SAVED_LOST = INT8_MIN
};

/* It holds from its start, an offset in the file, to the next row's. */
struct unwind_row {
    uint32_t start;
    int32_t offset;
    uint8_t rule, base;
    int8_t saved[UNWIND_FOLLOWED]; /* where, in words */
};

/* A frame pointer points at the caller's, and the return address follows; on arm64 too. */
#define UNWIND_GUESS \
    ((struct unwind_row){0, 16, RULE_GUESS, UNWIND_BP, {-2, UNWINDS_BY_LINK ? -1 : SAVED_NOT}})

typedef VEC(struct unwind_row) unwind_table; /* on the heap; the first row starts at 0 */

/* unwind_table.c. `file` is NULL for one that cannot be read. */
void unwind_table_build(unwind_table *table, struct elf_file *file);

/* How far unwinding has come. */
struct unwind_position {
    uint64_t pc;
    uint64_t after_call; /* 1 if `pc` is a return address */
    uint64_t guessed;    /* 1 if the last step took the frame pointer on trust */
    uint64_t registers[UNWIND_REGISTERS];
    uint64_t saved_at[UNWIND_FOLLOWED]; /* unless 0, the value is there: it is seldom needed */
    uint64_t room;                      /* for how many more frames */
    uint64_t flags;                     /* enum stack_flag */
};

/* Addresses from `start` up to `end`, and the place of the first; 0 if they have no file. */
struct code_range {
    uint64_t start, end, place;
};

/* A word of the stack that a return probe has overwritten. */
struct displaced_return {
    uint64_t slot, address;
};

/* What is left of a stack to unwind, taken from its process. The vectors are on the heap. */
struct stack_copy {
    VEC(struct code_range) code;
    VEC(struct displaced_return) returns;
    uint64_t start;
    struct strbuf bytes;
    const unwind_table *(*table_of)(void *owner, uint32_t file); /* NULL if there is none */
    void *owner;
};

/* Adds the remaining frames to `frames`, as the words of a stack. */
void unwind_copy(const struct stack_copy *copy, struct unwind_position position,
                 struct strbuf *frames);
