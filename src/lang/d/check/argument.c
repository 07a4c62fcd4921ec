/* The arguments of the probe that fired: arg0 to arg9, raw, and args[], with their types. */
#include "lang/d/check/check.h"
#include "probe/hook.h"

static bool is_function_return(const struct probe *probe)
{
    return probe->hook == HOOK_FEXIT || probe->hook == HOOK_KRETPROBE ||
           probe->hook == HOOK_URETPROBE;
}

/* A system call returns its result in arg0 and arg1. A function's arg0 would be its offset. */
struct d_expr *d_raw_argument(struct d_checker *k, struct span span, int64_t index)
{
    const struct probe *probe = k->probe;
    if (probe && (probe->hook == HOOK_SYSCALL_RETURN || is_function_return(probe))) {
        if (index > 1 || (index == 0 && is_function_return(probe)))
            return d_constant(k, span, &d_long, 0);
        index = D_RESULT;
    }
    return d_expr_new(k,
                      (struct d_expr){X_ARGUMENT, .type = &d_long, .span = span, .number = index});
}

/* NULL if the probe has no such argument. */
static const struct d_type *argument_type(struct d_compiler *c, const struct probe *probe,
                                          uint64_t index)
{
    const struct probe_signature *signature = catalogue_signature(c->request->catalogue, probe);
    struct kernel_type type;
    if (probe->hook == HOOK_SYSCALL_RETURN)
        return index < 2 ? &d_long : NULL;
    if (is_function_return(probe)) {
        if (index != 1)
            return index ? NULL : &d_int;
        type = signature->result.type;
    } else if (index < signature->arg_count) {
        type = signature->args[index].type;
    } else {
        return NULL;
    }
    /* The compiler may have changed a function with no prototype; a void one has no result. */
    if (type.btf ? !type.id && is_function_return(probe) : hook_is_kprobe(probe->hook))
        return NULL;
    const struct d_type *imported = d_import_type(c, type);
    return d_is_scalar(imported) ? imported : &d_long;
}

struct d_expr *d_typed_argument(struct d_checker *k, struct span span, uint64_t index)
{
    const struct probe *probe = k->probe;
    if (!probe)
        return d_reject(k, span, "D_ARGS_NONE", "args[] has no types without a probe to give them");
    const struct d_type *type = index < 64 ? argument_type(k->c, probe, index) : NULL;
    if (!type)
        return d_reject(k, span, "D_ARGS_IDX", "%s:%s:%s:%s has no args[%ld]", probe->provider,
                        probe->module, probe->function, probe->name, (int64_t)index);
    k->instance->typed_arguments |= UINT64_C(1) << index;
    return d_convert(k, d_raw_argument(k, span, (int64_t)index), type);
}

bool d_reads_alike(struct d_checker *k, const struct probe *other)
{
    if (other->hook != k->probe->hook)
        return false;
    for (uint64_t rest = k->instance->typed_arguments; rest; rest &= rest - 1) {
        uint64_t index = __builtin_ctzll(rest);
        const struct d_type *type = argument_type(k->c, other, index);
        if (!type || !d_same_type(type, argument_type(k->c, k->probe, index)))
            return false;
    }
    return true;
}
