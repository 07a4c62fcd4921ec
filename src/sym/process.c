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
#include "sym/maps.h"

#ifdef __x86_64__
#define PC_OF(registers) (registers).rip
#define SP_OF(registers) (registers).rsp
#define ARG0_OF(registers) (registers).rdi
#define ARG2_OF(registers) (registers).rdx
static const uint8_t TRAP[] = {0xcc};
enum {
    TRAP_MOVES_PC = 1
};
#else
#define PC_OF(registers) (registers).pc
#define SP_OF(registers) (registers).sp
#define ARG0_OF(registers) (registers).regs[0]
#define ARG2_OF(registers) (registers).regs[2]
static const uint8_t TRAP[] = {0x00, 0x00, 0x20, 0xd4};
enum {
    TRAP_MOVES_PC = 0
};
#endif

enum {
    MAX_INSTRUCTION_SIZE = 15,
    MAX_STARTING_STEPS = 48,
};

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

/* The word of code that a trap has been written into. */
struct breakpoint {
    uint64_t address;
    long original;
};

static bool lift(pid_t pid, const struct breakpoint *breakpoint)
{
    return ptrace(PTRACE_POKETEXT, pid, breakpoint->address, breakpoint->original) == 0;
}

/* A child has a copy of the breakpoint, of which it would die. */
static void set_child_free(pid_t parent, const struct breakpoint *breakpoint)
{
    unsigned long child;
    if (ptrace(PTRACE_GETEVENTMSG, parent, 0, &child) < 0)
        return;
    TEMP_FAILURE_RETRY(waitpid((pid_t)child, NULL, __WALL));
    if (breakpoint)
        lift((pid_t)child, breakpoint);
    ptrace(PTRACE_DETACH, child, 0, 0);
}

/*
 * Returns false if it first executes another program, or ends. Its status is then left for whoever
 * started it. Without a breakpoint, it runs one instruction.
 */
static bool run_to_trap(pid_t pid, const struct breakpoint *breakpoint)
{
    enum __ptrace_request how = breakpoint ? PTRACE_CONT : PTRACE_SINGLESTEP;
    for (long signal = 0; ptrace(how, pid, 0, signal) == 0;) {
        siginfo_t news;
        if (TEMP_FAILURE_RETRY(waitid(P_PID, pid, &news, WEXITED | WNOWAIT)) < 0 ||
            news.si_code != CLD_TRAPPED)
            return false;
        waitpid(pid, NULL, 0);
        if (news.si_status == SIGTRAP || news.si_status >> 8 == PTRACE_EVENT_EXEC)
            return news.si_status == SIGTRAP;
        if (news.si_status >> 8 == PTRACE_EVENT_FORK)
            set_child_free(pid, breakpoint);
        signal = news.si_status < NSIG ? news.si_status : 0;
    }
    return false;
}

static bool run_to(pid_t pid, uint64_t address)
{
    struct user_regs_struct registers;
    struct breakpoint breakpoint = {address, ptrace(PTRACE_PEEKTEXT, pid, address, 0)};
    long patched = breakpoint.original;
    memcpy(&patched, TRAP, sizeof(TRAP));
    if (ptrace(PTRACE_POKETEXT, pid, address, patched) < 0 || !run_to_trap(pid, &breakpoint) ||
        !move_registers(PTRACE_GETREGSET, pid, &registers))
        return false;
    PC_OF(registers) -= TRAP_MOVES_PC;
    return lift(pid, &breakpoint) && move_registers(PTRACE_SETREGSET, pid, &registers);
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
        if (!run_to(pid, stop) || (notifier && !run_to_trap(pid, NULL)))
            return error_set(error, "the command ended before its libraries were loaded");
    } while (notifier && !is_consistent(pid, linker, bias));
    return 0;
}

static bool is_code(pid_t pid, uint64_t address)
{
    struct arena scratch = {0};
    mapping_list mappings = {0};
    bool found = false;
    mappings_read(&scratch, pid, &mappings, &(struct error){0});
    vec_each(mapping, &mappings)
        found |= mapping->executable && mapping->start <= address && address < mapping->end;
    arena_free(&scratch);
    return found;
}

/*
 * Programs are often stripped, so main is not looked up. The code at the entry point calls the C
 * library with main, argc and argv, and is watched until it does. Returns 0 if it does not.
 */
static uint64_t find_main(pid_t pid)
{
    struct user_regs_struct now;
    if (!move_registers(PTRACE_GETREGSET, pid, &now))
        return 0;
    uint64_t argv = SP_OF(now) + sizeof(long);
    for (int i = 0; i < MAX_STARTING_STEPS; i++) {
        uint64_t before = PC_OF(now);
        if (!run_to_trap(pid, NULL) || !move_registers(PTRACE_GETREGSET, pid, &now))
            break;
        if (PC_OF(now) - before > MAX_INSTRUCTION_SIZE && ARG2_OF(now) == argv &&
            is_code(pid, ARG0_OF(now)))
            return ARG0_OF(now);
    }
    return 0;
}

void process_run_to_main(pid_t pid)
{
    uint64_t main_function = run_to(pid, process_auxiliary(pid, AT_ENTRY)) ? find_main(pid) : 0;
    if (main_function)
        run_to(pid, main_function);
}
