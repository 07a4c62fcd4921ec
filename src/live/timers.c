#include "live/timers.h"

#include "base/clock.h"
#include "live/triggers.h"

/*
 * A busy machine often keeps sonde waiting for longer than a fast timer's interval. Up to this far
 * behind, every tick still runs, so that a script that counts ticks keeps time.
 */
#define CATCH_UP_NS (500 * NS_PER_MS)

void timers_start(timer_list *timers, const struct plan *plan, uint64_t now_ns)
{
    vec_each(handler, &plan->handlers) {
        if (handler->hook == HOOK_TICK && !handler->in_kernel && !trigger_of(handler)) {
            uint64_t interval_ns = handler->probes.items[0]->interval_ns;
            vec_push(NULL, timers, (struct timer){handler, interval_ns, now_ns + interval_ns});
        }
    }
}

struct timer *timers_next(const timer_list *timers)
{
    struct timer *first = NULL;
    vec_each(timer, timers)
        if (!first || timer->due_ns < first->due_ns)
            first = timer;
    return first;
}

uint64_t timer_advance(struct timer *timer, uint64_t now_ns)
{
    uint64_t late_ns = now_ns - timer->due_ns;
    uint64_t passed_over = late_ns > CATCH_UP_NS ? late_ns / timer->interval_ns : 0;
    timer->due_ns += (passed_over + 1) * timer->interval_ns;
    return passed_over;
}
