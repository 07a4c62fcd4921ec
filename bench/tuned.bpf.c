/*
 * What an expert would write in C for the per-event benchmarks: the floor for a tracer's cost.
 * Each program's name starts with its benchmark's. They test the call's number first, read the
 * process id straight from the task, and add to a per-CPU array.
 */
#include <asm/unistd.h>
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct task_struct {
    int tgid;
};

struct pt_regs {
#ifdef TARGET_aarch64
    int syscallno;
#define CALL_NUMBER(registers) ((registers)->syscallno)
#else
    unsigned long orig_ax;
#define CALL_NUMBER(registers) ((registers)->orig_ax)
#endif
};
#pragma clang attribute pop

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 64);
    __type(key, __u32);
    __type(value, __u64);
} buckets SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u64);
} starts SEC(".maps");

const volatile int target = -1;
char terms[] SEC("license") = "GPL"; /* the kernel keeps the task helpers from other programs */

static __always_inline struct task_struct *traced_task(long number)
{
    if (number != __NR_getppid)
        return NULL;
    struct task_struct *task = bpf_get_current_task_btf();
    return task->tgid == target ? task : NULL;
}

static __always_inline void add_to(__u32 bucket)
{
    __u64 *count = bpf_map_lookup_elem(&buckets, &bucket);
    if (count)
        ++*count;
}

static __always_inline __u32 log2_of(__u64 value)
{
    __u32 result = 0;
#pragma unroll
    for (int shift = 32; shift; shift /= 2) {
        if (value >> shift) {
            value >>= shift;
            result += shift;
        }
    }
    return result;
}

SEC("tp_btf/sys_enter")
int empty_enter(void)
{
    return 0;
}

SEC("tp_btf/sys_enter")
int count_enter(const __u64 *arguments)
{
    if (traced_task(arguments[1]))
        add_to(0);
    return 0;
}

SEC("tp_btf/sys_enter")
int latency_enter(const __u64 *arguments)
{
    struct task_struct *task = traced_task(arguments[1]);
    __u64 *start =
        task ? bpf_task_storage_get(&starts, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE) : 0;
    if (start)
        *start = bpf_ktime_get_ns();
    return 0;
}

SEC("tp_btf/sys_exit")
int latency_exit(const __u64 *arguments)
{
    struct task_struct *task = traced_task(CALL_NUMBER((struct pt_regs *)arguments[0]));
    __u64 *start = task ? bpf_task_storage_get(&starts, task, 0, 0) : 0;
    if (start && *start) {
        add_to(log2_of(bpf_ktime_get_ns() - *start));
        *start = 0;
    }
    return 0;
}
