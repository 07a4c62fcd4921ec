#include "opt/plan.h"

#include "ir/verify.h"
#include "opt/fuse.h"

int plan_make(struct plan *plan, struct ir_program *program, struct catalogue *catalogue,
              struct error *error)
{
    *plan = (struct plan){.program = program, .catalogue = catalogue};
    if (ir_verify(program, error) < 0)
        return -1;
    fuse_clauses(plan);
    return 0;
}

bool plan_needs_kernel(const struct plan *plan)
{
    vec_each(handler, &plan->handlers)
        if (handler->in_kernel)
            return true;
    return false;
}

unsigned plan_use_of(const struct plan *plan, const struct ir_var *var)
{
    return var->id < plan->uses.count ? plan->uses.items[var->id] : 0;
}
