#include "live/kernel_names.h"

#include <bpf/bpf.h>
#include <unistd.h>

enum {
    TEXT_SIZE = 640 /* a symbol's name has at most 512 bytes, and a module's 56 */
};

struct asker {
    int format, text, program;
};

/* The kernel takes a format only from a map that can no longer change. */
static int constant_format(void)
{
    static const char FORMAT[] = "%pS";
    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_RDONLY_PROG);
    int map = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_format", 4, sizeof(FORMAT), 1, &options);
    bpf_map_update_elem(map, &(uint32_t){0}, FORMAT, BPF_ANY);
    bpf_map_freeze(map);
    return map;
}

/* The program is bpf_snprintf(text, TEXT_SIZE, format, its own argument). */
static struct asker asker_open(void)
{
    int format = constant_format();
    int text = bpf_map_create(BPF_MAP_TYPE_ARRAY, "sonde_name", 4, TEXT_SIZE, 1, NULL);
    const struct bpf_insn insns[] = {
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_1, BPF_REG_1, 0, 0},
        {BPF_STX | BPF_MEM | BPF_DW, BPF_REG_10, BPF_REG_1, -8, 0},
        {BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_VALUE, 0, text},
        {0},
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, TEXT_SIZE},
        {BPF_LD | BPF_DW, BPF_REG_3, BPF_PSEUDO_MAP_VALUE, 0, format},
        {0},
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, -8},
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_5, 0, 0, 8},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_snprintf},
        {.code = BPF_JMP | BPF_EXIT},
    };
    int program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "sonde_name", "GPL", insns,
                                COUNT_OF(insns), NULL);
    return (struct asker){format, text, program};
}

/* The answer is "NAME+0xOFFSET/0xSIZE", then " [MODULE]" if it is a module's; or only a number. */
static bool ask(const struct asker *asker, struct arena *names, struct kernel_symbol *symbol)
{
    char text[TEXT_SIZE];
    LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &symbol->address, .ctx_size_in = 8);
    if (bpf_prog_test_run_opts(asker->program, &run) < 0 || (int32_t)run.retval < 0 ||
        bpf_map_lookup_elem(asker->text, &(uint32_t){0}, text) < 0)
        return false;
    char *rest = text + strcspn(text, "+");
    int length = (int)(rest - text);
    uint64_t offset = *rest ? strtoull(rest + 1, &rest, 16) : 0;
    uint64_t size = *rest ? strtoull(rest + 1, &rest, 16) : 0;
    symbol->module =
        *rest ? arena_printf(names, "%.*s", (int)strcspn(rest + 2, " ]"), rest + 2) : "vmlinux";
    /* A kernel that lacks the names of variables gives a module's the name of its last function. */
    if (offset < size) {
        symbol->name = arena_printf(names, "%.*s", length, text);
        symbol->address -= offset;
    }
    symbol->is_code |= !symbol->name; /* so that it is not taken for a variable */
    return true;
}

void kernel_names_ask(struct kallsyms *symbols)
{
    struct asker asker = asker_open();
    bool answers = true;
    vec_each(symbol, &symbols->all)
        answers = answers && ask(&asker, &symbols->names, symbol);
    if (!answers)
        symbols->all.count = 0;
    close(asker.program);
    close(asker.text);
    close(asker.format);
}
