/* The kernel's numbers that events carry, and the names that sonde gives to interrupts. */
#pragma once

enum {
    TASK_DEAD = 0x80,
    TASK_IDLE = 0x402,
    MINOR_BITS = 20, /* of a device's number */
    SECTOR_BITS = 9,
};

enum interrupt_kind {
    NO_INTERRUPT,
    AN_IRQ,
    A_TIMER,
    ANOTHER_CPU,
    FIRST_SOFTIRQ,
    INTERRUPT_KINDS = FIRST_SOFTIRQ + 10
};

extern const char *const interrupt_names[INTERRUPT_KINDS];
/* What has a vector of its own on x86 is known on arm64 by its handler's name. The rest are NULL.
 */
extern const char *const interrupt_handlers[FIRST_SOFTIRQ];

/* Of one of x86's tracepoints for a vector, by its name. */
enum interrupt_kind interrupt_of_vector(const char *tracepoint);
