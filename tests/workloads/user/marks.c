/* USDT probes. For each line of input: prints its semaphores, and passes each probe ten times. */
#define _SDT_HAS_SEMAPHORES 1 // NOLINT(bugprone-reserved-identifier)
#include <sys/sdt.h>

#include "../workload.h"

#define SEMAPHORE __attribute__((section(".probes"))) volatile unsigned short

SEMAPHORE first, second, third, sample_forms_semaphore, sample_odd_semaphore, sample_text_semaphore;
short table[10] = {0, -1, 2, -3, 4, -5, 6, -7, 8, -9};

/* One probe name, with a semaphore for each site. */
#define SITE(semaphore, base)                                                         \
    __attribute__((noipa)) static void at_##semaphore(const short *items, long index) \
    {                                                                                 \
        __asm__(".set sample_next__item_semaphore, " #semaphore);                     \
        extern unsigned short sample_next__item_semaphore;                            \
        if (semaphore)                                                                \
            DTRACE_PROBE2(sample, next__item, base, items[index]);                    \
    }

SITE(first, 100)
SITE(second, 200)
SITE(third, 300)

static void pass_written_operands(void)
{
#ifdef __x86_64__
    // clang-format off
    __asm__ volatile(STAP_PROBE_ASM(sample, forms, -1@%%al 1@%%ah -2@%%ax 4@%%eax -8@%%rax -4@$-7
                                    -2@(%%rdx,%%rcx,2) -2@-2(%%rdx,%%rcx,4) -2@6+table(%%rip)
                                    2@table+10(%%rip))
                     STAP_PROBE_ASM(sample, odd, 8@%%rcx 8f@%%xmm0)
                     : : "a"(-0x0fedL), "d"(table), "c"(3L) : "memory");
    // clang-format on
#endif
}

int main(void)
{
    /* Nothing touches this page before the probe does. */
    static const char text[4096] __attribute__((aligned(1 << 16))) = "never touched";
    printf("ready\n");
    while (fflush(stdout) == 0 && await_line()) {
        for (long i = 0; i < 10; i++) {
            at_first(table, i);
            at_second(table, i);
            at_third(table, i);
        }
        pass_written_operands();
        DTRACE_PROBE1(sample, text, &text[0]);
        printf("semaphores %d %d %d\n", first, second, third);
    }
    return 0;
}
