/* What the files of this folder share. */
#pragma once

#include "ebpf/select/select.h"

/* What a firing takes when it first needs it, so that one that is turned away pays for none. */
enum resource {
    HOLDS_FRAME = 1,
    HOLDS_THREAD = 2,
    HOLDS_LOCK = 4
};

struct holdings {
    bool reached;
    unsigned surely, maybe;
};

struct selector {
    struct lir *l;
    struct target_code *target;
    struct layout *layout;
    const struct kernel_facts *facts;
    const struct handler *handler;
    const struct ir_function *function;
    const struct slots *slots;

    struct operand context, probe;
    struct operand task;                  /* none, unless finding the probe took it */
    struct operand frame, thread, locked; /* 0 until they are taken */
    struct operand clock;                 /* the time that the script last read, or 0 */
    struct operand element;               /* what the last read of a map found, or 0 */
    struct holdings held;
    lir_label skipped; /* where a firing goes that cannot have what it needs */

    struct operand *registers; /* for each local */
    lir_label target_label;    /* where the present instruction jumps to, or 0 */
    /* Its size is what counts, for the verifier's sake: it claims a frame first, and calls more. */
    bool is_crowded;
};

/* resources.c */
unsigned resources_of(const struct selector *s, const struct ir_insn *insn);
void acquire(struct selector *s, unsigned resources);
/* Jumps if the thread has no variables yet. */
void acquire_thread_to_read(struct selector *s, lir_label absent);
void store_thread_key(struct selector *s, struct address key);
void release(struct selector *s, unsigned resources);
struct operand current_task(struct selector *s);

/* number.c */
struct operand number_of(struct selector *s, struct ir_value value);
void set_number(struct selector *s, struct ir_value dst, struct operand value);
struct operand arithmetic(struct lir *l, struct operand a, enum ir_op op, struct operand b);
void select_arithmetic(struct selector *s, const struct ir_insn *insn);
/* Jumps if the instruction's a `cond` b, for values of any kind. */
void select_comparison(struct selector *s, const struct ir_insn *insn, enum ir_cond cond,
                       lir_label target);

/* buffer.c: strings and bytes. */
struct ir_type type_of(const struct selector *s, struct ir_value value);
struct address address_of(struct selector *s, struct ir_value value);
/* The offset in the shared memory of a place in the frame or among the constants. */
struct operand offset_of(struct selector *s, struct address address);
/* The place at an offset that a routine has returned. Jumps if that is 0. */
struct address place_at(struct selector *s, struct operand offset, lir_label otherwise);
/* `size` is a whole number of words. */
void copy_words(struct selector *s, struct address to, struct address from, uint32_t size);
void clear_words(struct selector *s, struct address to, uint32_t size);
/* `bytes` may be of another size, or the constant 0. */
void store_bytes(struct selector *s, struct address to, uint32_t size, struct ir_value bytes);
/* `to` is in the frame. Writes no word after the one with the NUL. */
void copy_string(struct selector *s, struct address to, struct ir_value string);
/* From any kernel memory that holds a string which fits. */
void fetch_string(struct selector *s, struct ir_value dst, struct address from);
void branch_on_buffers(struct selector *s, struct ir_value a, enum ir_cond cond, struct ir_value b,
                       lir_label target);
void select_move(struct selector *s, const struct ir_insn *insn);
void select_pick(struct selector *s, const struct ir_insn *insn);
void select_length(struct selector *s, const struct ir_insn *insn);
void select_join(struct selector *s, const struct ir_insn *insn);
void select_slice(struct selector *s, const struct ir_insn *insn);
void select_access(struct selector *s, const struct ir_insn *insn);
void select_copy(struct selector *s, const struct ir_insn *insn);
void select_write(struct selector *s, const struct ir_insn *insn);
void select_signal(struct selector *s, const struct ir_insn *insn);
void select_read(struct selector *s, const struct ir_insn *insn);

/* context.c */
bool is_syscall(const struct selector *s);
bool context_is_registers(const struct selector *s);
/* Sets `probe`, or leaves the program if the event is not for any of its probes. */
void identify_probe(struct selector *s);
void select_context(struct selector *s, const struct ir_insn *insn);
struct operand task_id(struct selector *s, enum ir_context context);

/* user.c */
/* Leaves the program if the site is for another process. */
void enter_user_probe(struct selector *s);
struct operand site_value(struct selector *s, uint32_t index);
/* Has the kernel bring in the pages of that much user memory, so that a read can be tried again. */
void fault_in(struct selector *s, struct operand address, uint32_t size);

/* stack.c */
void select_kernel_stack(struct selector *s, const struct ir_insn *insn);
void select_user_stack(struct selector *s, const struct ir_insn *insn);
void select_locate(struct selector *s, const struct ir_insn *insn);
/* Writes what is in use of a stack at an offset in the shared memory, and returns its size. */
struct operand pack_stack(struct selector *s, struct operand to, struct ir_value stack);

/* syscall.c */
struct operand identify_syscall(struct selector *s);
struct operand compat_flag(struct selector *s);
struct operand syscall_argument(struct selector *s, uint32_t index);
struct operand syscall_register(struct selector *s, uint32_t word, uint32_t size);

/* variable.c */
void select_variable(struct selector *s, const struct ir_insn *insn);

/* stats.c */
struct operand bucket_of(struct selector *s, const struct ir_stats *stats, struct operand sample);
void add_sample(struct selector *s, const struct ir_stats *stats, struct address cell,
                struct operand sample);
/* In these two, `value` is a cell with its buckets. */
struct address bucket_in(struct selector *s, const struct ir_stats *stats, struct address value,
                         struct operand bucket, lir_label outside);
struct operand extract_part(struct selector *s, const struct ir_insn *insn, struct address value,
                            lir_label empty);

/* entry.c */
void select_entry(struct selector *s, const struct ir_insn *insn, const struct site *site);
