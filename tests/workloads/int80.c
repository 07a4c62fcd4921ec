/*
 * Makes system calls as a 32-bit program does: call 20 five times, which is getpid there and writev
 * in the table of x86-64, and then getppid(7, 9).
 */
#include <elf.h>
#include <sys/mman.h>

#include "workload.h"

enum {
    GETPID_32 = 20,
    GETPPID_32 = 64
};

#ifdef __x86_64__

static void call_32(long number, long first, long second)
{
    __asm__ volatile("int $0x80"
                     : "+a"(number)
                     : "b"(first), "c"(second), "D"(-1L), "S"(-1L)
                     : "memory", "r8", "r9", "r10", "r11");
}

int main(void)
{
    for (int i = 0; i < 5; i++)
        call_32(GETPID_32, 0, 0);
    call_32(GETPPID_32, 7, 9);
    return 0;
}

#else

#define SET(reg, byte) (0xe3a00000 | (reg) << 12 | (byte))
#define CALL(number) SET(7, number), 0xef000000

/* A 64-bit ARM process cannot make such calls, so it becomes a 32-bit one. */
int main(int argc, char **argv)
{
    enum {
        ADDRESS = 0x10000,
        EXIT_32 = 1
    };
    static const struct image {
        Elf32_Ehdr header;
        Elf32_Phdr segment;
        uint32_t code[32];
    } image = {
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
         ET_EXEC,
         EM_ARM,
         EV_CURRENT,
         ADDRESS + sizeof(Elf32_Ehdr) + sizeof(Elf32_Phdr),
         sizeof(Elf32_Ehdr),
         .e_flags = EF_ARM_EABI_VER5,
         .e_phentsize = sizeof(Elf32_Phdr),
         .e_phnum = 1},
        {PT_LOAD, 0, ADDRESS, ADDRESS, sizeof(image), sizeof(image), PF_R | PF_X, ADDRESS},
        {CALL(GETPID_32), CALL(GETPID_32), CALL(GETPID_32), CALL(GETPID_32), CALL(GETPID_32),
         SET(0, 7), SET(1, 9), CALL(GETPPID_32), SET(0, 0), CALL(EXIT_32)},
    };
    int file = memfd_create("arm", MFD_CLOEXEC);
    (void)argc;
    if (write(file, &image, sizeof(image)) == sizeof(image))
        fexecve(file, argv, environ);
    err(2, "cannot run a 32-bit program");
}

#endif
