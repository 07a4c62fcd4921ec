/*
 * The routines that handlers call. Each is a global function of eBPF, which the verifier checks
 * once for a program, however often it is called. They take offsets into the shared memory, not
 * pointers, and check them again.
 *
 * A string in that memory is followed by zeros to the end of its last word, so it can be copied,
 * compared and hashed by words: the last is the first whose top byte is 0.
 */
#pragma once

#include "ebpf/kernel_facts.h"
#include "ebpf/layout.h"
#include "ebpf/lir.h"

/* The functions of a program. */
enum function {
    FUNCTION_MAIN,
    FUNCTION_LOOP, /* the callback that holds a handler's loops */

    RUNTIME_CLAIM,          /* (): one of the CPU's frames after its first, or 0 */
    RUNTIME_METER,          /* (1 as a firing begins, 0 as it ends) */
    RUNTIME_LOCK,           /* (lock): whether it was taken */
    RUNTIME_LOCK_ATTEMPT,   /* its callback */
    RUNTIME_RESERVE,        /* (frame, size, time or 0): room for a record, or 0 */
    RUNTIME_FIND,           /* (frame, hash, size of cells): the cells for the frame's key, or 0 */
    RUNTIME_HASH,           /* (words, size) */
    RUNTIME_EQUAL,          /* (words, words, size) */
    RUNTIME_COPY,           /* (to, string): the bytes written */
    RUNTIME_LENGTH,         /* (string) */
    RUNTIME_JOIN,           /* (to, a string that fits there, another, the size of `to`) */
    RUNTIME_COMPARE,        /* (string, string): 0, 1 or 2 for less, equal or greater */
    RUNTIME_BOUNDED_BUCKET, /* (bounds, their count, sample) */
    RUNTIME_TASK_ID,        /* (task): its id in sonde's pid namespace, or 0 */
    RUNTIME_SITE_PID,       /* (struct site_row) */
    RUNTIME_SITE_VALUE,     /* (the address of the registers, struct site_row, index) */

    /* Those that are not callbacks take the frame's unwinder first (see unwinder.h). */
    RUNTIME_LOCATE,        /* (address): its place, or 0 */
    RUNTIME_FIND_MAPPING,  /* (address, whether it must be code): whether there is one */
    RUNTIME_FIND_SLOT,     /* (): whether the tree goes deeper */
    RUNTIME_ANNOUNCE_FILE, /* () */
    RUNTIME_ADD_NAME,      /* its callback */
    RUNTIME_UNWIND,        /* (stack): the size of its frames */
    RUNTIME_UNWIND_STEP,   /* its callback */
    RUNTIME_FIND_ROW,      /* (place) */
    RUNTIME_FIND_RETURN,   /* these four are callbacks too */
    RUNTIME_SEND_CODE,
    RUNTIME_SEND_RETURN,
    RUNTIME_SEND_PAGE,
    FUNCTION_COUNT,
};

/* The verifier goes round each loop of a routine as often as it may run, so these keep it short. */
struct runtime_limits {
    uint32_t string_size, compared_size, joined_size;
};

void runtime_build(struct lir *l, enum function function, const struct layout *layout,
                   const struct kernel_facts *facts, struct runtime_limits limits);
/* How many parameters a routine has; -1 for a function that is not global. */
int runtime_param_count(enum function function);

/* Pieces that handlers use inline too. */
struct operand runtime_hash_word(struct lir *l, struct operand hash, struct operand word);
/* 0 if the kernel's memory cannot be read there. */
struct operand runtime_read(struct lir *l, struct operand address, int64_t offset, uint32_t size);
struct operand runtime_first_frame(struct lir *l, const struct layout *layout, lir_label otherwise);
void runtime_try_frame(struct lir *l, struct operand frame, lir_label claimed);
/* The table of the half that a frame is held for. */
struct address runtime_table(struct lir *l, struct operand frame);
/* The offset of the slot of that table's index at which a search for a hash starts. */
struct operand runtime_slot(struct lir *l, struct address table, struct operand hash);
void runtime_ring_bell(struct lir *l);
void runtime_count_loss(struct lir *l, const struct layout *layout, uint32_t kind);

#define FRAME_FIELD(pointer, field) at(pointer, offsetof(struct frame, field))
#define CONTROL_FIELD(field) in_memory(offsetof(struct control, field))
