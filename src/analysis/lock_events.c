#include "analysis/lock_events.h"

#include "analysis/hooks.h"
#include "analysis/lock_names.h"
#include "sym/stack.h"

enum {
    MAX_FRAMES = 32,
    LOCKDEP_READ = 2,
};

/* One thread's dealings with one lock. */
struct attempt {
    enum {
        UNSEEN,
        WANTING,
        BLOCKED,
        HOLDING,
        READING,
        RELEASED
    } state;
    uint32_t depth; /* of reading */
    int64_t since_ns;
    const char *name;
    struct lock_figures *figures;
};

struct nameless_site {
    struct lock_tally *tally;
    struct frames frames;
};

struct sighting {
    struct lock_reader *reader;
    const struct event *event;
    const struct lock_binding *binding;
};

struct lock_binding {
    bool is_bound;
    void (*run)(const struct sighting *s);
    int fields[MAX_BOUND_FIELDS];
    int chain; /* the index of perf's call chain in the context, or -1 */
};

static inline struct value field(const struct sighting *s, int which, enum field_kind kind)
{
    struct value value = s->binding->fields[which] == NO_FIELD
                             ? NO_VALUE
                             : event_field(s->event, s->binding->fields[which]);
    return value.type->kind == kind ? value : NO_VALUE;
}

static int64_t number(const struct sighting *s, int which)
{
    return field(s, which, FIELD_INTEGER).number;
}

static const char *text(const struct sighting *s, int which)
{
    struct value value = field(s, which, FIELD_TEXT);
    return locks_text(s->reader->locks, value.bytes, value.count);
}

static void **place_of(const struct sighting *s, struct dict *dict, const void *key, size_t size)
{
    return dict_place(&s->reader->locks->arena, dict, key, size);
}

enum {
    ADDRESS,
    FLAGS,
    NAME
};

/* Every CPU's idle task has the id 0. */
static struct attempt *attempt_of(const struct sighting *s)
{
    int64_t key[] = {number(s, ADDRESS), s->event->tid ? s->event->tid : -2 - s->event->cpu};
    void **known = place_of(s, &s->reader->attempts, key, sizeof(key));
    if (!*known)
        *known = arena_new(&s->reader->locks->arena, struct attempt);
    return *known;
}

/* A thread that was at work on the lock when the trace began is no broken sequence. */
static bool goes_on(const struct sighting *s, struct attempt *attempt, bool is_possible)
{
    if (is_possible || attempt->state == UNSEEN)
        return is_possible;
    int64_t address = number(s, ADDRESS);
    *place_of(s, &s->reader->broken, &address, sizeof(address)) = attempt;
    s->reader->locks->broken_locks = s->reader->broken.count;
    s->reader->locks->broken_sequences++;
    attempt->state = UNSEEN;
    return false;
}

/* As perf has it, a read lock or a trylock is taken at once. */
static void on_acquire(const struct sighting *s)
{
    struct attempt *attempt = attempt_of(s);
    int64_t flags = number(s, FLAGS);
    if (attempt->state == READING && flags & LOCKDEP_READ) {
        attempt->depth++;
        attempt->figures->acquired++;
        return;
    }
    if (!goes_on(s, attempt, attempt->state == UNSEEN || attempt->state == RELEASED))
        return;
    /* Memory that held one lock may come to hold another. */
    const char *name = text(s, NAME);
    if (!attempt->figures || name != attempt->name)
        attempt->figures =
            locks_add(s->reader->locks,
                      (struct lock_site){number(s, ADDRESS), .tid = s->event->tid, .name = name});
    *attempt =
        (struct attempt){flags ? READING : WANTING, 1, s->event->time_ns, name, attempt->figures};
    attempt->figures->acquired += flags != 0;
}

static void on_contended(const struct sighting *s)
{
    struct attempt *attempt = attempt_of(s);
    if (!goes_on(s, attempt, attempt->state == WANTING))
        return;
    attempt->state = BLOCKED;
    attempt->since_ns = s->event->time_ns;
    attempt->figures->contended++;
}

static int64_t elapsed(const struct sighting *s, const struct attempt *attempt)
{
    return (int64_t)((uint64_t)s->event->time_ns - (uint64_t)attempt->since_ns);
}

static void on_acquired(const struct sighting *s)
{
    struct attempt *attempt = attempt_of(s);
    if (!goes_on(s, attempt, attempt->state == WANTING || attempt->state == BLOCKED))
        return;
    if (attempt->state == BLOCKED)
        lock_add_wait(attempt->figures, elapsed(s, attempt));
    attempt->state = HOLDING;
    attempt->since_ns = s->event->time_ns;
    attempt->figures->acquired++;
}

static void on_release(const struct sighting *s)
{
    struct attempt *attempt = attempt_of(s);
    if (!goes_on(s, attempt, attempt->state == HOLDING || attempt->state == READING) ||
        (attempt->state == READING && --attempt->depth))
        return;
    lock_add_hold(attempt->figures, elapsed(s, attempt));
    attempt->state = RELEASED;
}

/* The kernel's part of perf's call chain, which has small negative numbers between its parts. */
static uint32_t kernel_frames(const struct sighting *s, uint64_t *frames)
{
    struct value chain = s->binding->chain < 0 ? NO_VALUE : s->event->context[s->binding->chain];
    uint32_t count = 0;
    for (uint64_t i = 0; chain.type->kind == FIELD_ARRAY && i < chain.count; i++) {
        int64_t address = value_item(chain, i).number;
        if (place_file(address) == PLACE_KERNEL && address < -4095 && count < MAX_FRAMES)
            frames[count++] = address;
    }
    return count;
}

static void on_contention_begin(const struct sighting *s)
{
    struct lock_reader *reader = s->reader;
    struct attempt *attempt = attempt_of(s);
    /* A mutex's waiter begins again each time that it goes from spinning to sleeping. */
    if (attempt->state == BLOCKED && number(s, FLAGS) & LOCK_MUTEX)
        return;
    uint64_t key[3 + MAX_FRAMES] = {number(s, ADDRESS), number(s, FLAGS), s->event->tid};
    struct frames frames = {key + 3, kernel_frames(s, key + 3), 1, false};
    void **known = place_of(s, &reader->sites, key, (3 + frames.count) * sizeof(*key));
    if (!*known) {
        struct locks *locks = reader->locks;
        *known = locks_add(locks, (struct lock_site){key[0], .tid = s->event->tid,
                                                     .type = kernel_lock_kind(key[1]).type});
        frames.words = arena_copy(&locks->arena, frames.words, frames.count * sizeof(*key));
        vec_push(&locks->arena, &reader->nameless,
                 (struct nameless_site){vec_last(&locks->tallies), frames});
    }
    *attempt = (struct attempt){BLOCKED, .since_ns = s->event->time_ns, .figures = *known};
}

static void on_contention_end(const struct sighting *s)
{
    struct attempt *attempt = attempt_of(s);
    if (attempt->state != BLOCKED)
        return;
    attempt->figures->contended++;
    lock_add_wait(attempt->figures, elapsed(s, attempt));
    attempt->state = UNSEEN;
}

static void on_site(const struct sighting *s)
{
    enum {
        ID,
        LOCK,
        IS_USER,
        CLASS,
        TYPE,
        CALLER,
        STACK,
        THREAD,
        HOLDER,
        HOLDER_NAME
    };
    struct locks *locks = s->reader->locks;
    int64_t id = number(s, ID);
    struct lock_site site = {number(s, LOCK), number(s, IS_USER) ? s->event->pid : 0,
                             s->event->tid,   (int32_t)number(s, HOLDER),
                             text(s, CLASS),  text(s, TYPE),
                             text(s, CALLER), text(s, STACK)};
    locks_name_thread(locks, site.tid, text(s, THREAD));
    locks_name_thread(locks, site.holder, text(s, HOLDER_NAME));
    void **known = place_of(s, &s->reader->sites, &id, sizeof(id));
    *known = *known ? *known : locks_add(locks, site);
}

/* Its site may be among the events that were lost. */
static struct lock_figures *figures_of(const struct sighting *s)
{
    int64_t id = number(s, 0);
    void **known = place_of(s, &s->reader->sites, &id, sizeof(id));
    if (!*known)
        *known = locks_add(s->reader->locks,
                           (struct lock_site){.tid = s->event->tid, .name = LOCK_NAME_LOST});
    return *known;
}

static void on_wait(const struct sighting *s)
{
    struct lock_figures *figures = figures_of(s);
    figures->contended++;
    lock_add_wait(figures, number(s, 1));
}

static void on_hold(const struct sighting *s)
{
    struct lock_figures *figures = figures_of(s);
    figures->acquired++;
    lock_add_hold(figures, number(s, 1));
}

static void on_name(const struct sighting *s)
{
    locks_name_thread(s->reader->locks, (int32_t)number(s, 0), text(s, 1));
}

static void on_fork(const struct sighting *s)
{
    struct locks *locks = s->reader->locks;
    locks_name_thread(locks, (int32_t)number(s, 0),
                      locks_thread_name(locks, (int32_t)number(s, 1)));
}

static void on_loss(const struct sighting *s)
{
    /* A gap of unknown size held at least one. */
    int64_t count = event_loss_field(s->event, LOSS_EVENTS, 0);
    s->reader->locks->lost_events += count ? count : 1;
}

static void on_recorder_loss(const struct sighting *s)
{
    s->reader->locks->lost_events += event_skipped_count(s->event);
}

static const struct {
    const char *name;
    void (*run)(const struct sighting *s);
    const char *fields[MAX_BOUND_FIELDS];
} HOOKS[] = {
    {"comm", on_name, {"tid", "comm"}},
    {"fork", on_fork, {"tid", "ptid"}},
    {"lock_acquire", on_acquire, {"lockdep_addr", "flags", "name"}},
    {"lock_contended", on_contended, {"lockdep_addr"}},
    {"lock_acquired", on_acquired, {"lockdep_addr"}},
    {"lock_release", on_release, {"lockdep_addr"}},
    {"contention_begin", on_contention_begin, {"lock_addr", "flags"}},
    {"contention_end", on_contention_end, {"lock_addr"}},
    {"sonde_lock_site",
     on_site,
     {"site", "address", "is_user", "class", "type", "caller", "stack", "thread", "holder_tid",
      "holder"}},
    {"sonde_loss", on_recorder_loss, {NULL}},
    {"sonde_lock_wait", on_wait, {"site", "ns"}},
    {"sonde_lock_hold", on_hold, {"site", "ns"}},
};

static void bind(struct lock_reader *reader, struct lock_binding *binding,
                 const struct event_class *class)
{
    *binding = (struct lock_binding){true, .run = class->role == EVENT_LOSS ? on_loss : NULL};
    binding->chain = member_index(class->context, class->context_count, "callchain");
    for (size_t i = 0; i < COUNT_OF(HOOKS); i++) {
        if (strcmp(class->name, HOOKS[i].name) != 0)
            continue;
        binding->run = HOOKS[i].run;
        reader->has_lock_events |= strstr(class->name, "lock") || strstr(class->name, "contention");
        for (int j = 0; HOOKS[i].fields[j]; j++)
            binding->fields[j] = field_by_names(class, HOOKS[i].fields[j]);
    }
}

void lock_reader_add(struct lock_reader *reader, const struct event *event)
{
    while (reader->bindings.count <= event->class->index)
        vec_push(&reader->locks->arena, &reader->bindings, (struct lock_binding){0});
    struct lock_binding *binding = &reader->bindings.items[event->class->index];
    if (!binding->is_bound)
        bind(reader, binding, event->class);
    if (binding->run)
        binding->run(&(struct sighting){reader, event, binding});
}

bool lock_reader_list_addresses(const struct lock_reader *reader, kernel_symbols *symbols)
{
    struct arena scratch = {0};
    struct dict listed = {0};
    vec_each(item, &reader->nameless) {
        for (uint32_t i = 0; i <= item->frames.count; i++) {
            bool is_code = i < item->frames.count;
            uint64_t address = is_code ? item->frames.words[i] : item->tally->site.address;
            void **known = dict_place(&scratch, &listed, &address, sizeof(address));
            if (!*known)
                vec_push(NULL, symbols, (struct kernel_symbol){address, .is_code = is_code});
            *known = symbols;
        }
    }
    arena_free(&scratch);
    return symbols->count;
}

/* Symbols fit if they put the tracepoint in locking code. Wrong ones would give wrong names. */
bool lock_reader_finish(struct lock_reader *reader, struct symbolizer *symbolizer)
{
    if (!reader->nameless.count)
        return true;
    struct frames first = reader->nameless.items[0].frames;
    bool fits =
        first.count && is_kernel_locking_code(symbolizer_name(symbolizer, first.words[0]).function);
    vec_each(item, &reader->nameless) {
        struct arena scratch = {0};
        struct lock_site site = item->tally->site;
        name_kernel_lock(&scratch, fits ? symbolizer : NULL, item->frames, &site);
        locks_set_site(reader->locks, item->tally, site);
        arena_free(&scratch);
    }
    return fits;
}
