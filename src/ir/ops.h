/*
 * The instruction set, stated once. In the comments `dst`, `a`, `b`, `args`, `target` and the rest
 * are the fields of struct ir_insn.
 *
 * Every instruction is total: nothing traps. One that can fail jumps to `target` and leaves `dst`
 * undefined, so faults are ordinary control flow, and what a fault means is the front end's affair.
 * A string that does not fit where it is put is cut, and counted as IR_LOSS_CUT.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum ir_op_flag {
    IR_PURE = 1 << 0,    /* may be dropped if `dst` is not used */
    IR_ENDS = 1 << 1,    /* the next instruction does not follow it */
    IR_UPDATES = 1 << 2, /* changes only a part of `dst` */
    IR_READS_VAR = 1 << 3,
    IR_WRITES_VAR = 1 << 4,
};

// clang-format off
#define IR_OPS(X)                                                                                  \
    X(NOP, 0)                                                                                      \
    X(LABEL, 0)            /* `target` is here */                                                  \
    X(JUMP, IR_ENDS)                                                                               \
    X(BRANCH, 0)           /* if a `cond` b, jump; two integers, or two strings by their bytes */  \
    X(CALL, 0)             /* dst = `function`(args), by value; jumps if the function FAILs */     \
    X(RETURN, IR_ENDS)     /* a, if the function has a result */                                   \
    X(FAIL, IR_ENDS)       /* leaves the function; in a clause it is the same as RETURN */         \
    X(FIRE, 0)             /* in a prologue: runs the clauses of probe `number` on args, for an    \
                              event of a nanoseconds ago: their clocks read that much earlier */   \
    X(STOP, 0)             /* ends tracing with status a; the running clause goes on */            \
                                                                                                   \
    X(MOVE, IR_PURE)       /* dst = a, of any one kind; the constant 0 also clears bytes */        \
    X(TEST, IR_PURE)       /* dst = a `cond` b, as 0 or 1 */                                       \
    X(EXTEND, IR_PURE)     /* dst = a, narrowed to `type` and extended again */                    \
    X(ADD, IR_PURE) X(SUB, IR_PURE) X(MUL, IR_PURE)                     /* these wrap */           \
    X(SDIV, IR_PURE) X(UDIV, IR_PURE)  /* toward zero; x / 0 is 0; INT64_MIN / -1 wraps */         \
    X(SMOD, IR_PURE) X(UMOD, IR_PURE)  /* x % 0 is x */                                            \
    X(AND, IR_PURE) X(OR, IR_PURE) X(XOR, IR_PURE)                                                 \
    X(SHL, IR_PURE) X(SHR, IR_PURE) X(SAR, IR_PURE)                     /* by b & 63 */            \
    X(PICK, IR_PURE)       /* dst = `table`[a]; 0 or "" beyond its end */                          \
                                                                                                   \
    X(LENGTH, IR_PURE)     /* dst = the length of string a */                                      \
    X(JOIN, IR_PURE)       /* dst = string a, then string b; dst may be a, but not b */            \
    X(SLICE, IR_PURE)      /* dst = at most args[0] bytes (unsigned) of a, a string or bytes, from \
                              offset b to a NUL or the end; b is at most a string's length.        \
                              dst is not a */                                                      \
    /* In the next four, an access that is not wholly inside its bytes reads 0 or does nothing. */ \
    X(LOAD, IR_PURE | IR_READS_VAR)                                                                \
                           /* dst = the `type` at offset b of a (bytes; or a string, up to its     \
                              NUL), or of `var` (a global of bytes with no keys) if a is none */   \
    X(STORE, IR_PURE | IR_UPDATES | IR_WRITES_VAR)                                                 \
                           /* the `type` at offset b of dst (bytes), or of `var`, = integer a */   \
    X(COPY, IR_PURE | IR_UPDATES)                                                                  \
                           /* args[1] bytes at offset args[0] of dst = those at offset b of a      \
                              (bytes, or a string up to its NUL); they do not overlap */           \
    X(READ_INTO, IR_UPDATES)                                                                       \
                           /* args[1] bytes at offset args[0] of dst = those at address a of       \
                              `space`; jumps if they cannot be read */                             \
    X(READ, 0)             /* dst = what is at address a of `space`: an integer of `type`, bytes   \
                              to fill dst, or a string (of at most b bytes, unsigned, if b is      \
                              given; stopping there is not a cut); jumps if it cannot be read */   \
    X(WRITE, 0)            /* what is at user address a = the first args[0] of bytes b; jumps if   \
                              that cannot be written, as always on the host */                     \
    X(SIGNAL, 0)           /* sends signal a to the current process before it runs on; dst =       \
                              whether that could be done, which on the host it cannot */           \
    X(OVERRIDE, 0)         /* the kernel function of a probe that `overrides` returns a, unrun */  \
    X(CONTEXT, IR_PURE)    /* dst = `context`, with `number` where it takes one */                 \
    X(LOCATE, IR_PURE)     /* dst = the place (sym/stack.h) of user address a; on the host, a */   \
                                                                                                   \
    /* In these, `args` are the keys of `var`. Where none is a wildcard, it says so. */            \
    X(GET, IR_PURE | IR_READS_VAR)  /* dst = the element; 0, "" or zeros if it is absent */        \
    X(HAS, IR_PURE | IR_READS_VAR)  /* dst = whether an element matches; wildcards */              \
    X(SET, IR_WRITES_VAR)      /* the element = a; if `var` is full, jumps, or with no target      \
                                  counts a drop. INCREASE and SAMPLE do the same */                \
    X(INCREASE, IR_WRITES_VAR) /* the element += a, with no update lost between CPUs */            \
    X(SAMPLE, IR_WRITES_VAR)   /* adds sample a to statistics, with weight b in the histogram */   \
    X(DELETE, IR_WRITES_VAR)   /* removes the elements that match; wildcards. No keys: zeroes */   \
    X(EXTRACT, IR_PURE | IR_READS_VAR)                                                             \
                               /* dst = `part` (for a bucket, number a) of statistics; 0 if none */\
    X(WALK, IR_READS_VAR)      /* dst = a cursor before the matching elements, in `order`;         \
                                  wildcards. `var` must not gain or lose keys while it is used */  \
    X(NEXT, IR_READS_VAR)      /* moves cursor a of `var` on, or jumps at the end */               \
    X(KEY, IR_PURE | IR_READS_VAR)  /* dst = key `number` under cursor a of `var` */               \
                                                                                                   \
    X(EMIT, 0)             /* has the host run `action` on args, in event order */                 \
    X(ASK, IR_PURE)        /* dst = `action` on args, which only the host can compute; jumps if    \
                              it fails and there is a target */                                    \
    X(LOSE, 0)             /* counts one loss of kind `number` */
// clang-format on

enum ir_op {
#define X(name, flags) IR_##name,
    IR_OPS(X)
#undef X
};

enum ir_cond {
    IR_EQ,
    IR_NE,
    IR_LT,
    IR_GE,
    IR_GT,
    IR_LE,
    IR_ULT,
    IR_UGE,
    IR_UGT,
    IR_ULE
};

enum ir_space {
    IR_KERNEL,
    IR_USER
};

enum ir_context_flag {
    IR_STEADY = 1 << 0,   /* the same throughout a firing */
    IR_OF_EVENT = 1 << 1, /* about what was running: a timer that reads it has to interrupt */
};

// clang-format off
#define IR_CONTEXTS(X)                                                                             \
    X(PROBE, IR_STEADY)                  /* the id of the probe that fired */                      \
    X(ARG, IR_STEADY | IR_OF_EVENT)      /* its argument `number`, raw; 0 if it has none such.     \
                                            Only a clause's own function may read it */            \
    X(RESULT, IR_STEADY | IR_OF_EVENT)   /* what the function or system call returns, raw */       \
    X(REGISTER, IR_STEADY | IR_OF_EVENT) /* word `number` of the probe's struct pt_regs, or 0 */   \
    X(COMPAT, IR_STEADY | IR_OF_EVENT)   /* 1 in a system call made through the 32-bit ABI */      \
    X(SYSCALL, IR_STEADY | IR_OF_EVENT)  /* the number of the one that the thread is in, or -1 */  \
    X(SYSCALL_ARG, IR_STEADY | IR_OF_EVENT) /* its argument `number`; both only in the kernel */   \
    X(TASK, IR_STEADY | IR_OF_EVENT)     /* the address of the thread's task_struct */             \
    X(PID, IR_STEADY | IR_OF_EVENT)      /* these three as sonde's pid namespace sees them */      \
    X(TID, IR_STEADY | IR_OF_EVENT)                                                                \
    X(PPID, IR_STEADY | IR_OF_EVENT)                                                               \
    X(UID, IR_STEADY | IR_OF_EVENT)                                                                \
    X(GID, IR_STEADY | IR_OF_EVENT)                                                                \
    X(EUID, IR_STEADY | IR_OF_EVENT)                                                               \
    X(EGID, IR_STEADY | IR_OF_EVENT)                                                               \
    X(COMM, IR_STEADY | IR_OF_EVENT)     /* a string of IR_COMM_SIZE */                            \
    X(KERNEL_STACK, IR_OF_EVENT)         /* bytes, as in sym/stack.h; their size sets the limit */ \
    X(USER_STACK, IR_OF_EVENT)           /* the same; `number` is its flags */                     \
    X(ID_OF, IR_OF_EVENT)                /* the TID of the task at address a; only in the kernel */\
    X(THREAD, IR_STEADY | IR_OF_EVENT)   /* a number that no other thread has; only in a replay */ \
    X(CPU, IR_STEADY)                                                                              \
    X(CLOCK, 0)                          /* CLOCK_MONOTONIC, in nanoseconds */                     \
    X(WALL_CLOCK, 0)                     /* CLOCK_REALTIME, in nanoseconds */                      \
    X(RANDOM, 0)                         /* 32 bits */                                             \
    X(STOPPED, 0)                        /* 1 once tracing has been told to end */
// clang-format on

enum ir_context {
#define X(name, flags) IR_CTX_##name,
    IR_CONTEXTS(X)
#undef X
};

const char *ir_op_name(enum ir_op op);
bool ir_op_is(enum ir_op op, enum ir_op_flag flag);
const char *ir_context_name(enum ir_context context);
bool ir_context_is(enum ir_context context, enum ir_context_flag flag);

static inline bool ir_is_arithmetic(enum ir_op op)
{
    return op >= IR_ADD && op <= IR_SAR;
}

/* True where `cond` is false. */
static inline enum ir_cond ir_cond_negate(enum ir_cond cond)
{
    return cond ^ 1;
}

/* What the instructions mean on integers, for the evaluator and for folding. */
int64_t ir_arithmetic(enum ir_op op, int64_t a, int64_t b);
bool ir_holds(enum ir_cond cond, int64_t a, int64_t b);
/* For strings: `difference` is what strcmp returns. */
bool ir_holds_for_strings(enum ir_cond cond, int difference);
int64_t ir_extended(int64_t value, uint32_t size, bool is_signed);
