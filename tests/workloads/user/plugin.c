/* A library for the functions workload to load. Its constructor calls plugin_step once. */
#include <sys/sdt.h>

__attribute__((noipa)) long plugin_step(long number)
{
    return number + 1;
}

long plugin_work(long number)
{
    DTRACE_PROBE2(plugin, work, number, "loaded late");
    return plugin_step(number) * 2;
}

__attribute__((constructor)) static void start(void)
{
    plugin_step(100);
}
