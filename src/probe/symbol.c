/*
 * The kernel takes tens of milliseconds to list its symbols, and a tenth of one to look a name up.
 * So the list is read only where asking gives no address, or the symbol's type is not known.
 */
#include "probe/symbol.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <errno.h>
#include <unistd.h>

#include "base/quantity.h"
#include "probe/kernel_type.h"
#include "probe/provider.h"
#include "probe/type_library.h"

enum {
    NAME_SIZE = 128,
    NAME_AT = -NAME_SIZE, /* on the program's stack */
    ADDRESS_AT = NAME_AT - 8,
};

/* It returns the helper's status, and leaves the address in its context. */
static int load_question(const char *name)
{
    static const struct bpf_insn ASK[] = {
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0},
        {BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, ADDRESS_AT, 0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_1, 0, 0, NAME_AT},
        {BPF_ALU64 | BPF_MOV, BPF_REG_2, 0, 0, NAME_SIZE},
        {BPF_ALU64 | BPF_MOV, BPF_REG_3, 0, 0, 0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, ADDRESS_AT},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_kallsyms_lookup_name},
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_10, ADDRESS_AT, 0},
        {BPF_STX | BPF_MEM | BPF_DW, BPF_REG_6, BPF_REG_1, 0, 0},
        {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
    };
    int32_t words[NAME_SIZE / 4] = {0};
    struct bpf_insn insns[COUNT_OF(words) + COUNT_OF(ASK)];
    /* The helper refuses a name that is too long, as that has no NUL. */
    memcpy(words, name, strnlen(name, NAME_SIZE));
    for (size_t i = 0; i < COUNT_OF(words); i++)
        insns[i] = (struct bpf_insn){BPF_ST | BPF_MEM | BPF_W, BPF_REG_10, 0,
                                     (int16_t)(NAME_AT + 4 * (int)i), words[i]};
    memcpy(insns + COUNT_OF(words), ASK, sizeof(ASK));
    LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = BPF_F_SLEEPABLE);
    return bpf_prog_load(BPF_PROG_TYPE_SYSCALL, "sonde_symbol", "GPL", insns, COUNT_OF(insns),
                         &options);
}

/* Returns 0, ENOENT, or another errno if the kernel does not say. */
static int ask_kernel(const char *name, uint64_t *address)
{
    int program = load_question(name);
    if (program < 0)
        return EPERM;
    *address = 0;
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = address, .ctx_size_in = sizeof(*address));
    int status = bpf_prog_test_run_opts(program, &run) < 0 ? EPERM : -(int)run.retval;
    close(program);
    return status;
}

static const struct kernel_symbol *listed(struct catalogue *catalogue, const char *name)
{
    kallsyms_read(&catalogue->symbols, &(struct error){0});
    return kallsyms_find(&catalogue->symbols, name);
}

bool symbol_exists(struct catalogue *catalogue, const char *name)
{
    int answer = ask_kernel(name, &(uint64_t){0});
    return answer == 0 || (answer != ENOENT && listed(catalogue, name));
}

/* BTF has the types of functions and of per-CPU variables. These are others that scripts read. */
static const struct {
    const char *spelling, *names;
} WELL_KNOWN[] = {
    {"unsigned long", "jiffies max_pfn total_forks totalreserve_pages"},
    {"u64", "jiffies_64"},
    {"unsigned long[3]", "avenrun"},
    {"unsigned long[8192]", "__per_cpu_offset"},
    {"unsigned int", "nr_cpu_ids cpu_khz tsc_khz"},
    {"int", "nr_threads max_threads crashing_cpu panic_timeout vm_swappiness"},
    {"char[256]", "linux_banner linux_proc_banner boot_command_line"},
    {"char *", "saved_command_line"},
    {"struct pid *", "cad_pid"},
    {"struct task_struct", "init_task"},
    {"struct mm_struct", "init_mm"},
    {"struct net", "init_net"},
    {"struct uts_namespace", "init_uts_ns"},
    {"struct pid_namespace", "init_pid_ns"},
};

static struct kernel_type spelt(struct catalogue *catalogue, const char *spelling)
{
    return type_library_parse(catalogue->types, spelling, strlen(spelling));
}

static struct kernel_type type_in(struct catalogue *catalogue, const char *module, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(WELL_KNOWN) && strcmp(module, "vmlinux") == 0; i++)
        if (is_among(name, WELL_KNOWN[i].names))
            return spelt(catalogue, WELL_KNOWN[i].spelling);
    struct kernel_type type = type_library_find(catalogue->types, module, name, BTF_KIND_VAR);
    if (!type.id)
        type = type_library_find(catalogue->types, module, name, BTF_KIND_FUNC);
    return type.id ? kernel_type_at(type.btf, btf__type_by_id(type.btf, type.id)->type) : type;
}

/* A variable that has no room for a word, or is not aligned as one, is a smaller number. */
static struct kernel_type type_by_room(struct catalogue *catalogue, uint64_t address)
{
    uint64_t room = address & -address;
    vec_each(other, &catalogue->symbols.all)
        if (other->address > address && other->address - address < room)
            room = other->address - address;
    if (!room || room >= sizeof(long))
        return (struct kernel_type){0};
    return spelt(catalogue, room >= sizeof(int) ? "int" : room >= sizeof(short) ? "u16" : "u8");
}

int symbol_find(struct catalogue *catalogue, const char *name, uint64_t *address,
                struct kernel_type *type, struct error *error)
{
    if (ask_kernel(name, address) == 0 && (*type = type_in(catalogue, "vmlinux", name)).id)
        return 0;
    if (kallsyms_read(&catalogue->symbols, error) < 0)
        return -1;
    const struct kernel_symbol *symbol = kallsyms_find(&catalogue->symbols, name);
    if (!symbol) {
        error_set(error, "this kernel has no symbol %s", name);
        return symbol_exists(catalogue, SYMBOL_OF_DATA) ? -1
                                                        : error_hint(error, SYMBOL_DATA_REMEDY);
    }
    /* A per-CPU variable may really be at 0, but code never is. */
    if (!symbol->address && !vec_last(&catalogue->symbols.all).address) {
        error_set(error, "the kernel hides the address of %s", name);
        return error_hint(
            error, "run sonde as root or with CAP_SYSLOG, and with kernel.kptr_restrict below 2");
    }
    *address = symbol->address;
    *type = type_in(catalogue, symbol->module, name);
    if (!type->id && !symbol->is_code)
        *type = type_by_room(catalogue, *address);
    return 0;
}
