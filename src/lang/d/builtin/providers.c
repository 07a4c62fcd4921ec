/* What the translators of the stable providers are built on. */
#include "lang/d/builtin/builtin.h"
#include "probe/stable.h"

static struct d_expr *check_provided(struct d_checker *k, struct d_expr *call)
{
    const struct d_expr *name = call->list.items[0];
    int index = k->probe && name->kind == X_STRING
                    ? stable_variable(k->c->request->catalogue, k->probe, name->text)
                    : -1;
    if (index < 0)
        return d_reject(k, call->span, "D_XLATE_NONE",
                        "only the args[] of a probe can be translated so");
    return d_raw_argument(k, call->span, index);
}

const struct d_builtin d_provider_builtins[] = {
    {"__provided", D_CALLED, &d_long, {D_ANY}, .check = check_provided},
    {0},
};
