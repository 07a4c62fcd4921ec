#include "live/triggers.h"

struct probe_trigger *trigger_of(const struct handler *handler)
{
    return handler->hook == HOOK_TICK ? handler->probes.items[0]->trigger : NULL;
}

int triggers_open(const struct plan *plan, struct error *error)
{
    vec_each(handler, &plan->handlers)
        if (trigger_of(handler) && trigger_of(handler)->open(trigger_of(handler), error) < 0)
            return -1;
    return 0;
}

void triggers_close(const struct plan *plan)
{
    vec_each(handler, &plan->handlers)
        if (trigger_of(handler))
            trigger_of(handler)->close(trigger_of(handler));
}

void triggers_watch(const struct plan *plan, wait_list *waits)
{
    vec_each(handler, &plan->handlers)
        if (trigger_of(handler))
            vec_push(NULL, waits, (struct pollfd){trigger_of(handler)->fd, POLLIN, 0});
}

const struct handler *triggers_take(const struct plan *plan, const struct pollfd *polled,
                                    struct error *error)
{
    vec_each(handler, &plan->handlers) {
        struct probe_trigger *trigger = trigger_of(handler);
        if (trigger && (polled++)->revents && trigger->take(trigger, error))
            return handler;
    }
    return NULL;
}
