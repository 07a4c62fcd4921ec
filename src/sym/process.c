#include "sym/process.h"

#include <errno.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#ifdef __x86_64__
#define PC_OF(registers) (registers).rip
static const uint8_t TRAP[] = {0xcc};
enum {
    TRAP_MOVES_PC = 1
};
#else
#define PC_OF(registers) (registers).pc
static const uint8_t TRAP[] = {0x00, 0x00, 0x20, 0xd4};
enum {
    TRAP_MOVES_PC = 0
};
#endif

uint64_t process_auxiliary(pid_t pid, uint64_t type)
{
    char path[sizeof("/proc/2147483647/auxv")];
    struct strbuf entries = {0};
    uint64_t value = 0;
    snprintf(path, sizeof(path), "/proc/%d/auxv", pid);
    file_read(path, 1 << 16, &entries);
    for (size_t i = 0; i < entries.length / sizeof(Elf64_auxv_t); i++) {
        const Elf64_auxv_t *entry = (Elf64_auxv_t *)entries.data + i;
        if (entry->a_type == type)
            value = entry->a_un.a_val;
    }
    strbuf_free(&entries);
    return value;
}

bool process_read(pid_t pid, uint64_t address, void *bytes, size_t size)
{
    struct iovec here = {bytes, size}, there = {(void *)(uintptr_t)address, size};
    return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

static bool move_registers(enum __ptrace_request request, pid_t pid,
                           struct user_regs_struct *registers)
{
    return ptrace(request, pid, NT_PRSTATUS, &(struct iovec){registers, sizeof(*registers)}) == 0;
}

bool process_is_held(pid_t pid)
{
    return move_registers(PTRACE_GETREGSET, pid, &(struct user_regs_struct){0});
}

/* Returns false if it ends first. Its status is then left for whoever started it. */
static bool run_to_trap(pid_t pid, enum __ptrace_request how)
{
    for (long signal = 0; ptrace(how, pid, 0, signal) == 0;) {
        siginfo_t news;
        if (TEMP_FAILURE_RETRY(waitid(P_PID, pid, &news, WEXITED | WNOWAIT)) < 0 ||
            news.si_code != CLD_TRAPPED)
            return false;
        waitpid(pid, NULL, 0);
        if (news.si_status == SIGTRAP)
            return true;
        signal = news.si_status < NSIG ? news.si_status : 0;
    }
    return false;
}

static bool run_to(pid_t pid, uint64_t address)
{
    struct user_regs_struct registers;
    long original = ptrace(PTRACE_PEEKTEXT, pid, address, 0), patched = original;
    memcpy(&patched, TRAP, sizeof(TRAP));
    if (ptrace(PTRACE_POKETEXT, pid, address, patched) < 0 || !run_to_trap(pid, PTRACE_CONT) ||
        !move_registers(PTRACE_GETREGSET, pid, &registers))
        return false;
    PC_OF(registers) -= TRAP_MOVES_PC;
    return ptrace(PTRACE_POKETEXT, pid, address, original) == 0 &&
           move_registers(PTRACE_SETREGSET, pid, &registers);
}

const struct elf_symbol *linker_notifier(struct elf_file *linker)
{
    return elf_file_find(linker, "_dl_debug_state");
}

/* musl has no _r_debug, and calls the notifier only when it is done. */
static bool is_consistent(pid_t pid, struct elf_file *linker, uint64_t bias)
{
    const struct elf_symbol *symbol = elf_file_find(linker, "_r_debug");
    struct r_debug state;
    return !symbol || !process_read(pid, bias + symbol->address, &state, sizeof(state)) ||
           state.r_state == RT_CONSISTENT;
}

int process_load_libraries(pid_t pid, struct elf_file *linker, uint64_t bias, struct error *error)
{
    const struct elf_symbol *notifier = linker_notifier(linker);
    uint64_t stop = notifier ? bias + notifier->address : process_auxiliary(pid, AT_ENTRY);
    do {
        if (!run_to(pid, stop) || (notifier && !run_to_trap(pid, PTRACE_SINGLESTEP)))
            return error_set(error, "the command ended before its libraries were loaded");
    } while (notifier && !is_consistent(pid, linker, bias));
    return 0;
}
