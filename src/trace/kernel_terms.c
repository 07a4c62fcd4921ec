#include "trace/kernel_terms.h"

#include <string.h>

const char *const interrupt_names[INTERRUPT_KINDS] = {
    "",
    "irq",
    "timer",
    "another CPU",
    "HI softirq",
    "TIMER softirq",
    "NET_TX softirq",
    "NET_RX softirq",
    "BLOCK softirq",
    "IRQ_POLL softirq",
    "TASKLET softirq",
    "SCHED softirq",
    "HRTIMER softirq",
    "RCU softirq",
};

const char *const interrupt_handlers[FIRST_SOFTIRQ] = {
    [A_TIMER] = "arch_timer", [ANOTHER_CPU] = "IPI"};

enum interrupt_kind interrupt_of_vector(const char *tracepoint)
{
    return strstr(tracepoint, "timer") ? A_TIMER : ANOTHER_CPU;
}
