/* When the timers that run on the host are due. */
#pragma once

#include "opt/plan.h"

struct timer {
    const struct handler *handler;
    uint64_t interval_ns, due_ns;
};

typedef VEC(struct timer) timer_list; /* on the heap */

void timers_start(timer_list *timers, const struct plan *plan, uint64_t now_ns);
/* The one that is due first, or NULL if there are none. */
struct timer *timers_next(const timer_list *timers);
/* Sets the next time of a timer that is about to run. Returns how many ticks it passes over. */
uint64_t timer_advance(struct timer *timer, uint64_t now_ns);
