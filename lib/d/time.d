/*
 * vtimestamp: time on a CPU. A thread's count starts, from some value above 0, when it first reads
 * it. From then on each switch away from the thread adds the time since that CPU's last switch.
 */

self uint64_t __time_on_cpu;

uint64_t __last_switch[4096];

rawtp:sched::sched_switch
{
    if (self->__time_on_cpu)
        self->__time_on_cpu += timestamp - __last_switch[cpu];
    __last_switch[cpu] = timestamp;
};

inline uint64_t vtimestamp =
    (self->__time_on_cpu ? self->__time_on_cpu : (self->__time_on_cpu = 1)) + timestamp -
    __last_switch[cpu];
