/* The names of errors and signals. They are tables, so only the number leaves the kernel. */
#include <signal.h>

#include "lang/d/builtin/builtin.h"
#include "lang/errors.h"

enum {
    NAME_SIZE = 24
};

static const char *error_name(struct arena *arena, int number)
{
    const char *name = errno_name(number);
    return name ? name : arena_printf(arena, "%d", number);
}

static const char *signal_name(struct arena *arena, int number)
{
    const char *name = sigabbrev_np(number);
    return name ? arena_printf(arena, "SIG%s", name) : arena_printf(arena, "SIG%d", number);
}

static struct ir_value lower_name(struct d_lowering *l, const struct d_expr *call,
                                  const struct ir_value *args)
{
    struct arena *arena = l->c->arena;
    uint32_t count = call->builtin->detail;
    struct datum *names = arena_array(arena, struct datum, count);
    for (uint32_t i = 0; i < count; i++) {
        names[i].bytes = (count == NSIG ? signal_name : error_name)(arena, (int)i);
        names[i].length = strlen(names[i].bytes);
    }
    struct ir_table *table = arena_new(arena, struct ir_table);
    *table = (struct ir_table){.type = IR_STRING_OF(NAME_SIZE), .count = count, .items = names};
    return ir_pick(&l->b, table, args[0]);
}

const struct d_builtin d_name_builtins[] = {
    {"__errno_name", D_CALLED, D_A_STRING, {D_NUMBER}, .detail = ERRNO_COUNT, .lower = lower_name},
    {"__signal_name", D_CALLED, D_A_STRING, {D_NUMBER}, .detail = NSIG, .lower = lower_name},
    {0},
};
