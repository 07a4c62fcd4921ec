/*
 * The plan of a run: which handler runs where, and where each variable lives. Making it takes a
 * program from what a script means to what the executors need; plan.c has the order of the passes.
 */
#pragma once

#include "ir/ir.h"
#include "probe/catalogue.h"

/*
 * All the clauses of one attach point, as one function. In the kernel's handlers that function has
 * no calls, no variables of a firing, no walks or wildcards, and nothing that only the host can do.
 */
struct handler {
    enum probe_hook hook; /* HOOK_NEVER for a service */
    probe_list probes;
    struct ir_function *function;
    const struct ir_function *service; /* for a service: the function that it was made from */
    bool in_kernel;
    bool is_of_twins; /* its probes are tracepoints that it need not tell apart: see fuse.c */
    struct ir_function *flat; /* in a replay: `function`, or for a host's handler a flat copy */
    uint32_t lock; /* the lock that guards its atomic variables, from 1; 0 if it needs none */
};

/* The probe that a handler takes each firing to be of, or 0 if it has to find out. */
static inline uint32_t handler_probe_id(const struct handler *handler)
{
    return handler->probes.count == 1 || handler->is_of_twins ? handler->probes.items[0]->id : 0;
}

/* How kernel handlers use a variable, as flags. */
enum use {
    USE_READ = 1 << 0,
    USE_STORE = 1 << 1,
    USE_ADD = 1 << 2,
    USE_SAMPLE = 1 << 3,
    USE_DELETE = 1 << 4,
    USE_WRITE = USE_STORE | USE_ADD | USE_SAMPLE | USE_DELETE,
    USE_MUST_FIT = 1 << 5, /* finding it full is an error, not a drop */
    USE_ROSTER = 1 << 6,   /* it has a roster, or is a part of one */
};

enum change {
    CHANGE_NONE,
    CHANGE_SET,
    CHANGE_DELETE,
    CHANGE_TAKE, /* move the value to `old`; the service says NONE if there was no such element */
};

/* Plain shared variables, through which the host hands one of its changes to a service. */
struct mailbox {
    struct ir_var *var;
    struct ir_var **keys;
    struct ir_var *old, *new; /* the value that the host saw, and the one that it left */
    struct ir_var *change;    /* enum change */
    struct ir_function *push; /* for an array: the service that makes one change */
    struct ir_function *take; /* and the one for CHANGE_TAKE */
    bool can_take;
};

struct plan {
    struct ir_program *program;
    struct catalogue *catalogue;
    VEC(struct handler) handlers;
    bool is_replay;
    VEC(unsigned) uses;       /* enum use, for each variable */
    ir_var_list host_globals; /* that kernel handlers read, but only the host can fill */
    uint32_t lock_count;
    /* Holds all the variables of a thread that the kernel would not give storage to. */
    struct ir_var *stray_threads;

    /* For the shared variables that the host uses too. Those with no keys travel all at once. */
    VEC(struct mailbox) mailboxes;
    struct ir_function *pull_scalars, *push_scalars;
};

int plan_make(struct plan *plan, struct ir_program *program, struct catalogue *catalogue,
              struct error *error);
/*
 * For a replay, where the evaluator runs the kernel's handlers too. Only probes with the same
 * clauses share a handler, and variables are not given homes.
 */
int plan_replay(struct plan *plan, struct ir_program *program, struct catalogue *catalogue,
                struct error *error);
/* After that: arrays that are keyed by the running thread become its variables, as they do live. */
void plan_promote_arrays(struct plan *plan);
/* A copy of the handler's flat function for just one of its probes. */
struct ir_function *plan_specialise(const struct plan *plan, const struct handler *handler,
                                    const struct probe *probe);
bool plan_needs_kernel(const struct plan *plan);
unsigned plan_use_of(const struct plan *plan, const struct ir_var *var);
/* Whether a kernel handler must hold its lock to touch the variable. */
bool plan_guards(const struct plan *plan, const struct ir_var *var);

/* Whether two instructions are deltas that one lookup can serve. */
bool deltas_share_keys(const struct ir_insn *a, const struct ir_insn *b);

#define plan_each_in_kernel(handler, plan) \
    vec_each(handler, &(plan)->handlers)   \
        if ((handler)->in_kernel)

/* Whether a program on this hook learns which of its probes fired from the attach cookie. */
static inline bool hook_has_cookie(enum probe_hook hook)
{
    return hook == HOOK_KPROBE || hook == HOOK_KRETPROBE || hook_is_user(hook);
}
