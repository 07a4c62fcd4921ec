/*
 * Since Linux 6.7 a kprobe's link tells its misses. Older kernels keep the same counts but show
 * them nowhere, so there a small program follows the pointers from the link's descriptor to them.
 */
#include "live/attach_missed.h"

#include <bpf/bpf.h>
#include <unistd.h>

#include "probe/hook.h"
#include "probe/kernel_type.h"

/* struct bpf_link_info of Linux 6.7, as words: older headers lack these members. */
enum {
    INFO_BATCH_MISSED = 4,
    INFO_KPROBE_MISSED = 6,
    INFO_WORDS,
};

/* Reads `member` of the struct whose `from` the pointer points at; with no `from`, of its start. */
struct step {
    const char *type, *from, *member;
};

static const struct step to_descriptors[] = {
    {"task_struct", NULL, "files"},
    {"files_struct", NULL, "fdt"},
    {"fdtable", NULL, "fd"},
    {0},
};

static const struct step to_batch_count[] = {
    {"file", NULL, "private_data"},
    {"bpf_kprobe_multi_link", NULL, "fp.nmissed"},
    {0},
};

static const struct step to_kretprobe_count[] = {
    {"file", NULL, "private_data"},
    {"bpf_perf_link", NULL, "perf_file"},
    {"file", NULL, "private_data"},
    {"perf_event", NULL, "tp_event"},
    {"trace_probe_event", "call", "probes.next"},
    {"trace_kprobe", "tp.list", "rp.nmissed"},
    {0},
};

typedef VEC(struct bpf_insn) insn_list;

uint64_t missed_by_program(int program)
{
    struct bpf_prog_info info = {0};
    bpf_obj_get_info_by_fd(program, &info, &(uint32_t){sizeof(info)});
    return info.recursion_misses;
}

/* r0 = the word at r0 + offset, or 0 if it cannot be read. */
static void add_read(insn_list *code, int32_t offset)
{
    const struct bpf_insn insns[] = {
        {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_10, 0, 0},
        {BPF_ALU64 | BPF_ADD, BPF_REG_1, 0, 0, -(int32_t)sizeof(uint64_t)},
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_2, 0, 0, sizeof(uint64_t)},
        {BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, 0, 0, offset},
        {BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_3, BPF_REG_0, 0, 0},
        {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_probe_read_kernel},
        {BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_0, BPF_REG_10, -(int16_t)sizeof(uint64_t), 0},
    };
    for (size_t i = 0; i < COUNT_OF(insns); i++)
        vec_push(NULL, code, insns[i]);
}

static bool add_steps(insn_list *code, const struct btf *btf, const struct step *step)
{
    for (; step->type; step++) {
        int64_t from = step->from ? kernel_offset_of(btf, step->type, step->from) : 0;
        int64_t member = kernel_offset_of(btf, step->type, step->member);
        if (from < 0 || member < 0)
            return false;
        add_read(code, (int32_t)(member - from));
    }
    return true;
}

/* The program's argument is the offset of the link in the table of descriptors. */
static int load_reader(struct catalogue *catalogue, const struct step *to_count)
{
    const struct btf *btf = catalogue_btf(catalogue, &(struct error){0});
    insn_list code = {0};
    vec_push(NULL, &code,
             (struct bpf_insn){BPF_LDX | BPF_MEM | BPF_DW, BPF_REG_6, BPF_REG_1, 0, 0});
    vec_push(NULL, &code,
             (struct bpf_insn){BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_current_task});
    bool known = btf && add_steps(&code, btf, to_descriptors);
    vec_push(NULL, &code,
             (struct bpf_insn){BPF_ALU64 | BPF_ADD | BPF_X, BPF_REG_0, BPF_REG_6, 0, 0});
    add_read(&code, 0);
    known = known && add_steps(&code, btf, to_count);
    vec_push(NULL, &code, (struct bpf_insn){.code = BPF_JMP | BPF_EXIT});

    struct program_image image = {.insns = code.items, .insn_count = code.count};
    struct probe on_request = {.hook = HOOK_TRACEPOINT};
    int reader = known ? hook_load(catalogue, &on_request, false, &image, NULL) : -1;
    vec_free(&code);
    return reader;
}

static uint64_t read_from_memory(struct catalogue *catalogue, const int *links, size_t count,
                                 bool batched)
{
    int reader = load_reader(catalogue, batched ? to_batch_count : to_kretprobe_count);
    if (reader < 0)
        return 0;
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = links[i] * sizeof(void *);
        LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &offset, .ctx_size_in = sizeof(offset));
        if (bpf_prog_test_run_opts(reader, &run) == 0)
            total += run.retval;
    }
    close(reader);
    return total;
}

uint64_t missed_by_kprobes(struct catalogue *catalogue, const int *links, size_t count,
                           bool batched)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t info[INFO_WORDS] = {0};
        uint32_t size = sizeof(info);
        if (bpf_obj_get_info_by_fd(links[i], info, &size) < 0 || size < sizeof(info))
            return read_from_memory(catalogue, links, count, batched);
        total += info[batched ? INFO_BATCH_MISSED : INFO_KPROBE_MISSED];
    }
    return total;
}
