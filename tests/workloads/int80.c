/*
 * Makes system calls as a 32-bit x86 program does: call 20 five times, which is getpid there and
 * writev in the 64-bit table, and then getppid(7, 9).
 */
#include "workload.h"

enum {
    I386_GETPID = 20,
    I386_GETPPID = 64
};

static void call_32(long number, long first, long second)
{
#ifdef __x86_64__
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "D"(-1L), "S"(-1L)
                     : "memory", "r8", "r9", "r10", "r11");
#else
    errx(2, "cannot make call %ld(%ld, %ld): this is not x86-64", number, first, second);
#endif
}

int main(void)
{
    for (int i = 0; i < 5; i++)
        call_32(I386_GETPID, 0, 0);
    call_32(I386_GETPPID, 7, 9);
    return 0;
}
