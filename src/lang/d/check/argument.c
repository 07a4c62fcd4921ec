/* The arguments of the probe that fired: arg0 to arg9, raw, and args[], with their types. */
#include "lang/d/check/check.h"
#include "probe/hook.h"
#include "probe/user.h"

static bool is_function_return(const struct probe *probe)
{
    return probe->hook == HOOK_FEXIT || probe->hook == HOOK_KRETPROBE ||
           probe->hook == HOOK_URETPROBE;
}

/* A system call returns its result in arg0 and arg1. A function's arg0 would be the offset of
 * its return, which in the kernel is not known: DTrace says -1. */
struct d_expr *d_raw_argument(struct d_checker *k, struct span span, int64_t index)
{
    const struct probe *probe = k->probe;
    if (probe && (probe->hook == HOOK_SYSCALL_RETURN || is_function_return(probe))) {
        if (index > 1 || (index == 0 && is_function_return(probe)))
            return d_constant(k, span, &d_long, index || hook_is_user(probe->hook) ? 0 : -1);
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

/* NULL unless the argument's provider speaks in D's terms. */
static const struct declared_arg *declared(struct d_compiler *c, const struct probe *probe,
                                           uint64_t index)
{
    const struct probe_signature *signature = catalogue_signature(c->request->catalogue, probe);
    return signature->declared && index < signature->arg_count ? &signature->declared[index] : NULL;
}

static struct d_expr *declared_argument(struct d_checker *k, struct span span, uint64_t index)
{
    struct d_compiler *c = k->c;
    const struct declared_arg *argument = declared(c, k->probe, index);
    const struct d_node *cast =
        d_parse_library_expression(c, arena_printf(c->arena, "(%s)(%s)", argument->type,
                                                   *argument->value ? argument->value : "0"));
    if (d_failed(c))
        return d_constant(k, span, &d_int, 0);
    struct d_checker inner = *k;
    inner.scope = &c->library;
    inner.bindings = NULL;
    inner.use = span;
    struct d_expr *value =
        *argument->value ? d_check(&inner, cast->a) : d_raw_argument(k, span, (int64_t)index);
    if (value->kind == X_TRANSLATE)
        return value;
    vec_each(translator, &c->translators)
        if (cast->type->kind == D_POINTER && (*translator)->scope == &c->library &&
            d_same_type((*translator)->output, cast->type->target))
            return d_expr_new(k,
                              (struct d_expr){X_TRANSLATE, .type = &d_opaque, .span = span,
                                              .translator = *translator,
                                              .a = d_convert(k, value, (*translator)->input.type)});
    return d_convert(k, value, cast->type);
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
    if (declared(k->c, probe, index))
        return declared_argument(k, span, index);
    return d_convert(k, d_raw_argument(k, span, (int64_t)index), type);
}

static bool are_declared_alike(const struct declared_arg *a, const struct declared_arg *b)
{
    return a && b ? strcmp(a->type, b->type) == 0 && strcmp(a->value, b->value) == 0 : a == b;
}

bool d_reads_alike(struct d_checker *k, const struct probe *other)
{
    if (other->hook != k->probe->hook ||
        user_is_for_any_process(other) != user_is_for_any_process(k->probe))
        return false;
    for (uint64_t rest = k->instance->typed_arguments; rest; rest &= rest - 1) {
        uint64_t index = __builtin_ctzll(rest);
        const struct d_type *type = argument_type(k->c, other, index);
        if (!type || !d_same_type(type, argument_type(k->c, k->probe, index)) ||
            !are_declared_alike(declared(k->c, other, index), declared(k->c, k->probe, index)))
            return false;
    }
    return true;
}
