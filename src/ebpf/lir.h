/*
 * The low-level IR: eBPF with any number of registers, three operands, and constants and offsets of
 * any size. A register must be written before it is read, on every path.
 */
#pragma once

#include <linux/bpf.h>

#include "base/vec.h"
#include "ir/ops.h"
#include "probe/hook.h"

struct operand {
    enum {
        OPERAND_NONE,
        OPERAND_CONSTANT,
        OPERAND_REGISTER,
        OPERAND_STACK,  /* only as the base of an address: the top of the function's stack */
        OPERAND_MEMORY, /* the same: the start of the memory that is shared with the host */
    } form;
    int64_t value;
};

struct address {
    struct operand base;
    int32_t offset;
};

typedef uint32_t lir_label;

enum lir_op {
    LIR_LABEL,
    LIR_JUMP,
    LIR_BRANCH,   /* if in[0] `code` in[1], jump */
    LIR_BOUND,    /* dst = in[0]; jump if it is above in[1]. The verifier learns that it is not */
    LIR_MOVE,     /* dst = in[0] */
    LIR_ALU,      /* dst = in[0] `code` in[1] */
    LIR_ORDER,    /* dst = in[0] in byte order `code` */
    LIR_LOAD,     /* dst = `code` bytes at in[0] + offset */
    LIR_STORE,    /* those bytes = in[1] */
    LIR_ATOMIC,   /* operation `code` with in[1] on the word there; a compare expects in[2] */
    LIR_POINTER,  /* dst = in[0] + offset */
    LIR_MAP,      /* dst = map `code` */
    LIR_CALLBACK, /* dst = function `code` */
    LIR_PARAM,    /* dst = parameter `code`; these come first, from the last parameter down */
    LIR_HELPER,   /* dst = helper `code` on in[] */
    LIR_CALL,     /* dst = function `code` on in[] */
    LIR_KFUNC,    /* dst = the kernel's function whose id is `code`, on in[] */
    LIR_RETURN,
};

enum {
    LIR_MAX_INPUTS = 5,
    LIR_MAX_PARAMS = 4 /* a fourth must outlast a call, lest it be put where the third still is */
};

/* The stack: a word for any brief use, then what a loop's callback is handed, then spills. */
enum {
    STACK_WORD = -8,
    STACK_HANDOVER = -48,
    STACK_SPILLS = -56
};

struct lir_insn {
    enum lir_op op;
    uint32_t code;
    int32_t offset;
    lir_label target;
    struct operand dst, in[LIR_MAX_INPUTS];
};

struct lir {
    VEC(struct lir_insn) insns; /* on the heap */
    uint32_t register_count;
    lir_label last_label;
    struct kernel_cast cast; /* if it has a function, the kernel's memory is read in line */
};

#define NO_OPERAND ((struct operand){OPERAND_NONE, 0})

static inline struct operand imm(int64_t value)
{
    return (struct operand){OPERAND_CONSTANT, value};
}

static inline struct address at(struct operand pointer, int64_t offset)
{
    return (struct address){pointer, (int32_t)offset};
}

static inline struct address in_memory(int64_t offset)
{
    return at((struct operand){OPERAND_MEMORY, 0}, offset);
}

static inline struct address on_stack(int64_t offset)
{
    return at((struct operand){OPERAND_STACK, 0}, offset);
}

static inline struct address beyond(struct address address, int64_t bytes)
{
    return at(address.base, address.offset + bytes);
}

struct operand lir_register(struct lir *l);
void lir_params(struct lir *l, struct operand *params, uint32_t count);
void lir_move(struct lir *l, struct operand dst, struct operand value);
struct operand lir_copy(struct lir *l, struct operand value);

/* `code` is BPF_ADD or its like. The first two fold constants. */
struct operand lir_alu(struct lir *l, struct operand a, int code, struct operand b);
struct operand lir_add(struct lir *l, struct operand a, int64_t constant);
void lir_update(struct lir *l, struct operand dst, int code, struct operand b);
struct operand lir_extend(struct lir *l, struct operand value, uint32_t size, bool is_signed);
/* The verifier must see that the place of an atomic instruction is a whole word. */
struct operand lir_aligned(struct lir *l, struct operand offset);
struct operand lir_big_endian(struct lir *l, struct operand value);
/* The same bits, as a number that the verifier knows nothing about, even if they were a pointer. */
struct operand lir_as_number(struct lir *l, struct operand value);

lir_label lir_label_new(struct lir *l);
void lir_place(struct lir *l, lir_label label);
void lir_jump(struct lir *l, lir_label target);
void lir_branch(struct lir *l, struct operand a, enum ir_cond cond, struct operand b,
                lir_label target);
/* Skips what follows, up to where the caller places the returned label, unless a `cond` b. */
lir_label lir_if(struct lir *l, struct operand a, enum ir_cond cond, struct operand b);
void lir_return(struct lir *l, struct operand value);
void lir_return_if(struct lir *l, struct operand a, enum ir_cond cond, struct operand b,
                   struct operand value);
/*
 * The value, which the verifier now knows to be at most `limit`, unsigned. A branch would not do:
 * Linux 6.1 forgets what it learned of a register that was loaded from a spill.
 */
struct operand lir_bound(struct lir *l, struct operand value, int64_t limit, lir_label otherwise);
/* The lesser of the two, unsigned, which the verifier knows too. */
struct operand lir_at_most(struct lir *l, struct operand value, int64_t limit);

struct operand lir_pointer(struct lir *l, struct address address);
struct address lir_indexed(struct lir *l, struct address address, struct operand index);
struct operand lir_load_sized(struct lir *l, struct address address, uint32_t size);
struct operand lir_load(struct lir *l, struct address address);
void lir_store_sized(struct lir *l, struct address address, uint32_t size, struct operand value);
void lir_store(struct lir *l, struct address address, struct operand value);
/* Not atomic. */
void lir_increase(struct lir *l, struct address address, struct operand amount);
void lir_atomic_add(struct lir *l, struct address address, struct operand amount);
/* These two return what was there. */
struct operand lir_fetch_add(struct lir *l, struct address address, struct operand amount);
struct operand lir_compare_exchange(struct lir *l, struct address address, struct operand expected,
                                    struct operand value);
/* A store that no other CPU sees before the stores that precede it. */
void lir_publish(struct lir *l, struct address address, struct operand value);

/* Adds the instruction with a new register as its result. */
struct operand lir_compute(struct lir *l, struct lir_insn insn);

#define lir_helper(l, name, ...) \
    lir_compute(l, (struct lir_insn){LIR_HELPER, BPF_FUNC_##name, .in = {__VA_ARGS__}})
#define lir_call(l, function, ...) \
    lir_compute(l, (struct lir_insn){LIR_CALL, function, .in = {__VA_ARGS__}})
#define lir_map(l, index) lir_compute(l, (struct lir_insn){LIR_MAP, .code = (index)})
#define lir_callback(l, function) \
    lir_compute(l, (struct lir_insn){LIR_CALLBACK, .code = (function)})
