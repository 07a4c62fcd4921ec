/* Machine instructions, as far as placing a probe has to understand them. */
#pragma once

#include "sym/elf.h"
#include "sym/location.h"

enum flow {
    FLOW_ON,
    FLOW_BRANCH,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
};

struct instruction {
    uint64_t address, next;
    enum flow flow;
    /* Where a direct branch, jump or call goes, or what it takes the address of; else 0. */
    uint64_t target;
    bool is_push;
    bool is_table_step; /* it indexes a table of jumps, or adds an entry of one to its start */

    bool takes_probe; /* the kernel can put a probe on it without harm */
    bool is_emulated; /* and needs no second trap to get past it */

    bool is_harmless; /* it cannot fault, and changes only flags and registers */
    bool is_locked;
    bool is_restartable; /* Go comes back to it if it preempts a thread at the next one */
    uint64_t writes;     /* a bit for each word of pt_regs that it changes */
    /* If `source` is a register, all that it writes is that, whole, plus `addend`. */
    uint8_t source;
    int64_t addend;
};

typedef VEC(struct instruction) instruction_list;

/* Returns false if there is no instruction there that it knows. */
bool code_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction);
/* Adds those of a function to a list on the heap. Returns false if it did not reach the end. */
bool code_decode_all(const struct elf_file *file, const struct elf_symbol *function,
                     instruction_list *instructions);
