#include "analysis/lock_names.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/strbuf.h"

static bool matches(const char *patterns, const char *name)
{
    return name && fnmatch(patterns, name, FNM_EXTMATCH) == 0;
}

struct lock_kind kernel_lock_kind(uint32_t flags)
{
    bool reads = flags & LOCK_READ;
    if (flags & LOCK_MUTEX)
        return (struct lock_kind){"mutex", "mutex"};
    if (flags & LOCK_RT)
        return (struct lock_kind){"rt-mutex", "rt_mutex_base"};
    if (flags & LOCK_PERCPU)
        return (struct lock_kind){reads ? "pcpu-sem:R" : "pcpu-sem:W", "percpu_rw_semaphore"};
    if (!(flags & (LOCK_READ | LOCK_WRITE)))
        return flags & LOCK_SPIN ? (struct lock_kind){"spinlock", "qspinlock"}
                                 : (struct lock_kind){"semaphore", "semaphore"};
    return flags & LOCK_SPIN ? (struct lock_kind){reads ? "rwlock:R" : "rwlock:W", "qrwlock"}
                             : (struct lock_kind){reads ? "rwsem:R" : "rwsem:W", "rw_semaphore"};
}

bool is_kernel_locking_code(const char *function)
{
    return matches("*(_)@(*_lock_slowpath|raw_@(spin|read|write)_*lock|?(ww_|rt_)mutex_lock|rwsem_|"
                   "mmap_@(read|write)_lock|down_|percpu_@(down|rwsem)_|rt_@(mutex|spin|read|write)"
                   "_|atomic_dec_and_lock|"
                   "bpf_trace_|bpf_prog_|traceiter_|perf_trace_|trace_contention_)*",
                   function) ||
           matches("*(_)down", function);
}

static const char *with_offset(struct arena *arena, const char *name, uint64_t offset)
{
    return offset ? arena_printf(arena, "%s+0x%" PRIx64, name, offset) : name;
}

static const char *place_text(struct arena *arena, struct place_name name, bool with_module)
{
    const char *place = name.function ? with_offset(arena, name.function, name.offset)
                                      : arena_printf(arena, "0x%" PRIx64, name.address);
    return with_module && name.module ? arena_printf(arena, "%s`%s", name.module, place) : place;
}

static struct place_name frame_name(struct symbolizer *symbolizer, struct frames frames,
                                    uint32_t index)
{
    uint64_t place = frames.words[index * frames.stride];
    return symbolizer ? symbolizer_name(symbolizer, place) : (struct place_name){.address = place};
}

/* The caller is frame `first`. */
static void name_frames(struct arena *arena, struct symbolizer *symbolizer, struct frames frames,
                        uint32_t first, struct lock_site *site)
{
    struct strbuf stack = {0};
    for (uint32_t i = first; i < frames.count; i++) {
        const char *text = place_text(arena, frame_name(symbolizer, frames, i), site->pid);
        site->caller = i == first && symbolizer ? text : site->caller;
        strbuf_printf(&stack, "%s%s", i == first ? "" : " < ", text);
    }
    site->stack = arena_strdup(arena, strbuf_text(&stack));
    strbuf_free(&stack);
    if (!site->name)
        site->name = site->caller ? site->caller : arena_printf(arena, "0x%" PRIx64, site->address);
}

void name_kernel_lock(struct arena *arena, struct symbolizer *symbolizer, struct frames frames,
                      struct lock_site *site)
{
    if (symbolizer && !site->name) {
        struct place_name variable = symbolizer_name(symbolizer, site->address);
        if (variable.is_variable)
            site->name = place_text(arena, variable, false);
    }
    uint32_t first = 0;
    while (first < frames.count &&
           is_kernel_locking_code(frame_name(symbolizer, frames, first).function))
        first++;
    name_frames(arena, symbolizer, frames, first, site);
}

/* A lock is looked for in the files whose code is on the stack, which shows where they lie. */
static const char *user_variable(struct arena *arena, struct symbolizer *symbolizer,
                                 struct frames frames, uint64_t address)
{
    for (uint32_t i = 0; i < frames.count; i++) {
        const uint64_t *frame = &frames.words[i * frames.stride];
        struct place_name name = symbolizer_variable(symbolizer, frame[0], address - frame[1]);
        if (name.function)
            return place_text(arena, name, true);
    }
    return NULL;
}

static bool is_user_locking_code(struct place_name name)
{
    return matches("@(libc.so*|libc-*|libpthread*|libstdc++*)", name.module) ||
           matches("*(_)@(pthread_|gthread_|lll_|futex_|new_sem_|sem_|mtx_|cnd_|syscall|"
                   "?(internal_)syscall_cancel|libc_do_syscall|runtime.@(futex|lock|notes)|"
                   "std::@(*([a-z_])@(mutex|lock|condition_variable|condvar)|thread::join|sys::|"
                   "sync::))*",
                   name.function);
}

/* The name by which the program called the library tells what it waits for. */
static const char *user_type(const char *function, struct futex_wait wait)
{
    if (matches("*@(pthread_mutex_|mtx_)*lock*", function))
        return "pthread-mutex";
    if (matches("*pthread_rwlock_*", function))
        return strstr(function, "rdlock") ? "pthread-rwlock:R" : "pthread-rwlock:W";
    /* A thread that has been signalled takes the mutex again. */
    if (matches("*@(pthread_cond_|cnd_)*wait*", function))
        return wait.is_plain ? "pthread-mutex" : LOCK_TYPE_CONDITION;
    return matches("*@(pthread_barrier_|pthread_*join|sem_*wait|[cC]ondvar|park|notes|notets)*",
                   function)
               ? LOCK_TYPE_CONDITION
               : NULL;
}

void name_user_lock(struct arena *arena, struct symbolizer *symbolizer, struct frames frames,
                    struct futex_wait wait, struct lock_site *site)
{
    uint32_t first = 0;
    bool by_hand = frames.count; /* the system call is the program's own, and not the C library's */
    for (; first < frames.count; first++) {
        struct place_name name = frame_name(symbolizer, frames, first);
        if (!is_user_locking_code(name))
            break;
        const char *type = user_type(name.function, wait);
        site->type = site->type ? site->type : type;
        by_hand &= matches("@(syscall|runtime.*|std::*)", name.function);
    }
    /* A stripped glibc does not name where it joins threads and waits on semaphores. */
    if (!site->type)
        site->type = by_hand || wait.is_plain ? "futex" : LOCK_TYPE_CONDITION;
    if (strcmp(site->type, "pthread-mutex") == 0)
        site->holder = wait.owner;
    /* Its two futexes are the halves of its second word. */
    if (matches("pthread-rwlock:?", site->type) && wait.is_futex) {
        site->address = (site->address & ~UINT64_C(7)) - 8;
        site->holder = wait.writer;
    }
    site->name = user_variable(arena, symbolizer, frames, site->address);
    name_frames(arena, symbolizer, frames, first, site);
}
