#include "analysis/graphs.h"

#include <fnmatch.h>

enum {
    RECENT_STACKS = 1 << 16
};

struct graph_binding {
    bool is_bound;
    struct call_tree *tree; /* NULL if its events count for none */
    bool names_call;
};

/* Most stacks come again and again, and are then known by their hash. */
struct recent_stack {
    uint64_t hash;
    struct call_node *node;
};

enum graph_kind {
    GRAPH_CPU,
    GRAPH_WAITS,
    GRAPH_LOCKS,
    GRAPH_SYSCALLS,
    GRAPH_OF_EVENT,
    GRAPH_TIME,
    GRAPH_KINDS,
};

/* The most telling first. */
static const struct {
    const char *name, *title, *unit;
    const char *events; /* a pattern */
} KINDS[GRAPH_KINDS] = {
    {"cpu", "On a CPU", "samples", "@(*.profile-*|perf.@(cpu-clock|task-clock|?(*/)cycles)*)"},
    {"waits", "Waiting", "ns", "*.sched_switch"},
    {"locks", "Waiting for locks", "ns", ""},
    {"syscalls", "System calls", "calls", "*.@(?(compat_)syscall_entry_*|sys_enter?(_*))"},
    {NULL, NULL, "events", "!(*.@(?(compat_)syscall_exit_*|sys_exit?(_*)))"},
    {"time", "Time by process", "ns", ""},
};

/* `event` names the graph if its kind does not. */
static struct call_tree *tree_of(struct graphs *graphs, enum graph_kind kind, const char *event)
{
    const char *name = KINDS[kind].name ? KINDS[kind].name : event;
    vec_each(tree, &graphs->trees)
        if (strcmp((*tree)->name, name) == 0)
            return *tree;
    struct call_tree *tree = arena_new(&graphs->arena, struct call_tree);
    *tree = (struct call_tree){name, KINDS[kind].title ? KINDS[kind].title : name,
                               .unit = KINDS[kind].unit};
    vec_push(&graphs->arena, &graphs->trees, tree);
    return tree;
}

static struct graph_binding bind(struct graphs *graphs, const struct event *event)
{
    const char *name =
        arena_printf(&graphs->arena, "%s.%s", event->class->facility, event->class->name);
    for (int kind = 0; kind < GRAPH_KINDS; kind++)
        if (fnmatch(KINDS[kind].events, name, FNM_EXTMATCH) == 0)
            return (struct graph_binding){true, tree_of(graphs, kind, name),
                                          kind == GRAPH_SYSCALLS};
    return (struct graph_binding){.is_bound = true};
}

static struct call_node *thread_node(struct call_tree *tree, const struct thread *thread)
{
    return call_tree_child(tree, &tree->root, thread && *thread->name ? thread->name : "[unknown]",
                           FRAME_KEY);
}

/* Frames with no name that follow one another are one, since nothing tells them apart. */
static struct call_node *add_frames(struct call_tree *tree, struct call_node *node,
                                    const named_frames *frames, bool with_kernel)
{
    for (size_t i = frames->count; i-- > 0;) {
        const struct named_frame *frame = &frames->items[i];
        char room[FRAME_NAME_ROOM];
        const char *name = flame_name(frame->name, room);
        if ((with_kernel || !frame->in_kernel) && (name != room || strcmp(name, node->name) != 0))
            node = call_tree_child(tree, node, name, frame->in_kernel ? FRAME_KERNEL : FRAME_USER);
    }
    return node;
}

static struct call_node *stack_node(struct graphs *graphs, const struct graph_binding *binding,
                                    const struct thread *thread, uint64_t stack_hash)
{
    struct {
        uint64_t stack_hash;
        const void *tree, *call;
        char name[COMM_SIZE];
    } key = {stack_hash, .tree = binding->tree};
    const struct syscall_totals *call = thread && binding->names_call ? thread->call.totals : NULL;
    key.call = call;
    if (thread)
        memcpy(key.name, thread->name, COMM_SIZE);
    uint64_t hash = hash_bytes(&key, sizeof(key));
    struct recent_stack *recent = &graphs->recent[hash % RECENT_STACKS];
    if (recent->node && recent->hash == hash)
        return recent->node;
    /* At a call's entry, the kernel's frames are the same for every call. */
    struct call_node *node = add_frames(binding->tree, thread_node(binding->tree, thread),
                                        frames_named(&graphs->frames), !call);
    if (call)
        node = call_tree_child(binding->tree, node, call->name, FRAME_KERNEL);
    *recent = (struct recent_stack){hash, node};
    return node;
}

static struct call_node **sleep_of(struct graphs *graphs, const struct thread *thread)
{
    while (graphs->sleeps.count <= thread->serial)
        vec_push(&graphs->arena, &graphs->sleeps, NULL);
    return &graphs->sleeps.items[thread->serial];
}

void graphs_add(struct graphs *graphs, const struct event *event)
{
    uint64_t stack_hash;
    if (!frames_take(&graphs->frames, event, &stack_hash))
        return;
    while (graphs->bindings.count <= event->class->index)
        vec_push(&graphs->arena, &graphs->bindings, (struct graph_binding){0});
    struct graph_binding *binding = &graphs->bindings.items[event->class->index];
    if (!binding->is_bound)
        *binding = bind(graphs, event);
    const struct thread *thread = graphs->system->last_thread;
    if (binding->tree == graphs->waits) {
        graphs->waits_have_stacks = true;
        if (thread && thread->process && thread->state == WAITING)
            *sleep_of(graphs, thread) = stack_node(graphs, binding, thread, stack_hash);
    } else if (binding->tree) {
        stack_node(graphs, binding, thread, stack_hash)->self++;
    }
}

static void on_stretch(struct observer *self, const struct stretch *stretch)
{
    struct graphs *graphs = (struct graphs *)self;
    if (stretch->activity != WAITING)
        return;
    struct call_node **sleep = sleep_of(graphs, stretch->thread);
    call_node_add(*sleep
                      ? *sleep
                      : call_tree_child(graphs->waits, thread_node(graphs->waits, stretch->thread),
                                        "[no stack]", FRAME_KEY),
                  stretch->ns);
    *sleep = NULL;
}

void graphs_start(struct graphs *graphs, struct system *system, struct kallsyms *kallsyms)
{
    *graphs = (struct graphs){{.stretch = on_stretch}, system, .frames.kallsyms = kallsyms};
    graphs->recent = arena_array(&graphs->arena, struct recent_stack, RECENT_STACKS);
    graphs->waits = tree_of(graphs, GRAPH_WAITS, "");
    system_observe(system, &graphs->observer);
}

static struct call_node *activity_node(struct call_tree *tree, const struct system *system,
                                       const struct thread *thread, enum activity activity)
{
    const struct thread *leader = thread->process->leader;
    return call_tree_child(tree, thread_node(tree, leader ? leader : thread),
                           activity_name(system_knows(system, activity) ? activity : UNKNOWN),
                           FRAME_ACTIVITY);
}

/* Process, activity, and for a wait its reason and its object. */
static void graph_time(struct call_tree *tree, const struct system *system)
{
    vec_each(thread, &system->threads)
        for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            if ((*thread)->time_ns[activity] && activity != WAITING &&
                system_shows(system, *thread))
                call_node_add(activity_node(tree, system, *thread, activity),
                              (*thread)->time_ns[activity]);
    vec_each(wait, &system->waits) {
        const struct wait_key *key = &(*wait)->key;
        struct call_node *node = activity_node(tree, system, key->thread, WAITING);
        node = call_tree_child(tree, node, key->reason, FRAME_KEY);
        call_node_add(key->object ? call_tree_child(tree, node, key->object, FRAME_KEY) : node,
                      (*wait)->time_ns);
    }
}

/* A site's stack reads "module`function+0x1f < caller < ...". */
static struct call_node *site_node(struct call_tree *tree, const struct lock_site *site)
{
    struct strbuf text = {0};
    strbuf_printf(&text, " < %s", site->stack ? site->stack : "");
    struct call_node *node =
        call_tree_child(tree, &tree->root, site->name ? site->name : "[unknown]", FRAME_KEY);
    for (size_t at = site->stack ? text.length : 0, depth = 0;
         at-- > 0 && depth < MAX_STACK_DEPTH;) {
        char *frame = text.data + at;
        if (strncmp(frame, " < ", 3) != 0)
            continue;
        char *offset = strstr(frame, "+0x");
        if (offset)
            *offset = '\0';
        node = call_tree_child(tree, node, frame + 3, site->pid ? FRAME_USER : FRAME_KERNEL);
        *frame = '\0';
        depth++;
    }
    strbuf_free(&text);
    return node;
}

void graph_locks(struct call_tree *tree, const struct locks *locks,
                 bool (*wanted)(void *data, const struct lock_site *site), void *data)
{
    *tree = (struct call_tree){KINDS[GRAPH_LOCKS].name, KINDS[GRAPH_LOCKS].title,
                               .unit = KINDS[GRAPH_LOCKS].unit};
    vec_each(tally, &locks->tallies) {
        const struct lock_site *site = &(*tally)->site;
        bool is_contention = !site->type || strcmp(site->type, LOCK_TYPE_CONDITION) != 0;
        if ((*tally)->figures.waits.sum && is_contention && (!wanted || wanted(data, site)))
            call_node_add(site_node(tree, site), (*tally)->figures.waits.sum);
    }
    call_tree_sum(tree);
}

static int rank_of(const struct call_tree *tree)
{
    for (int kind = 0; kind < GRAPH_KINDS; kind++)
        if (tree->name == KINDS[kind].name)
            return kind;
    return GRAPH_OF_EVENT;
}

static int best_first(const void *left, const void *right)
{
    const struct call_tree *a = *(struct call_tree *const *)left;
    const struct call_tree *b = *(struct call_tree *const *)right;
    return rank_of(a) != rank_of(b) ? rank_of(a) - rank_of(b) : strcmp(a->name, b->name);
}

void graphs_finish(struct graphs *graphs, const struct locks *locks)
{
    graph_time(tree_of(graphs, GRAPH_TIME, ""), graphs->system);
    graph_locks(tree_of(graphs, GRAPH_LOCKS, ""), locks, NULL, NULL);
    bool has_waits = graphs->waits_have_stacks && system_knows(graphs->system, WAITING);
    size_t kept = 0;
    vec_each(tree, &graphs->trees) {
        call_tree_sum(*tree);
        if ((*tree)->root.total && (*tree != graphs->waits || has_waits))
            graphs->trees.items[kept++] = *tree;
        else
            call_tree_free(*tree);
    }
    graphs->trees.count = kept;
    qsort(graphs->trees.items, kept, sizeof(void *), best_first);
}

void graphs_free(struct graphs *graphs)
{
    vec_each(tree, &graphs->trees)
        call_tree_free(*tree);
    frames_free(&graphs->frames);
    arena_free(&graphs->arena);
}
