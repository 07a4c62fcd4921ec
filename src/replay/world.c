/* The world as a handler sees it in a replay. */
#include "replay/replayer.h"

#define UNKNOWN_NAME "<unknown>"

void supply_add(struct replay *r, supply_list *supplies, enum ir_context context, uint32_t number,
                struct answer answer)
{
    if (answer.get)
        vec_push(r->arena, supplies, (struct supply){context, number, answer});
}

const struct answer *supply_find(const supply_list *supplies, enum ir_context context,
                                 uint32_t number)
{
    bool is_numbered = context == IR_CTX_ARG || context == IR_CTX_REGISTER;
    vec_each(supply, supplies)
        if (supply->context == context && (supply->number == number || !is_numbered))
            return &supply->answer;
    return NULL;
}

static bool get_context(struct replay *r, const struct answer *answer, uint32_t instance,
                        struct datum *out)
{
    (void)instance;
    struct value value = r->event->context[answer->field];
    out->number = value.number;
    return value.type->kind == FIELD_INTEGER;
}

supply_list *supplies_of_class(struct replay *r, const struct event_class *class)
{
    static const enum ir_context IDS[] = {IR_CTX_PPID, IR_CTX_UID, IR_CTX_GID, IR_CTX_EUID,
                                          IR_CTX_EGID};
    supply_list *supplies = arena_new(r->arena, supply_list);
    for (size_t i = 0; i < COUNT_OF(IDS); i++) {
        int index =
            member_index(class->context, class->context_count, context_name(r->arena, IDS[i], 0));
        if (index >= 0)
            supply_add(r, supplies, IDS[i], 0, (struct answer){get_context, .field = index});
    }
    stacks_add_supplies(r, class, supplies);
    return supplies;
}

int32_t pid_of(struct replay *r, struct task *task)
{
    int32_t pid = !task                     ? UNKNOWN_ID
                  : task->pid != UNKNOWN_ID ? task->pid
                                            : tasks_pid(&r->tasks, task);
    r->unknowns |= (pid == UNKNOWN_ID) << LOST_IDS;
    return pid;
}

struct datum name_of(struct replay *r, struct task *task)
{
    if (task->is_named || tasks_know_name(&r->tasks, task))
        return (struct datum){0, task->name, task->name_length};
    r->unknowns |= 1 << LOST_NAMES;
    return (struct datum){0, UNKNOWN_NAME, strlen(UNKNOWN_NAME)};
}

static struct replay *owner_of(struct host_world *world)
{
    return (struct replay *)((char *)world - offsetof(struct replay, world));
}

static int64_t logged_number(struct replay *r, enum logged_source source, uint64_t key)
{
    int64_t number = 0;
    log_read(r, source, key, &number, sizeof(number));
    return number;
}

/* What the event gives comes before what is known of its thread. */
static bool answer_rest(struct replay *r, enum ir_context context, uint32_t number,
                        struct datum *out)
{
    const struct answer *answer = r->supplies ? supply_find(r->supplies, context, number) : NULL;
    if (answer && (context == IR_CTX_KERNEL_STACK || context == IR_CTX_USER_STACK)) {
        stack_give(r, &(struct supply){context, number, *answer}, out);
    } else if (answer) {
        return answer_get(r, answer, 0, out);
    } else if (context == IR_CTX_TASK && !r->manifest) {
        struct answer task = answer_same_instance(task_object(r));
        return answer_get(r, &task, r->task->index, out);
    } else if (context == IR_CTX_ID_OF) {
        out->number = logged_number(r, LOGGED_TID, out->number);
    } else if (context == IR_CTX_RANDOM && log_has(r, LOGGED_RANDOM)) {
        out->number = logged_number(r, LOGGED_RANDOM, 0);
    } else if (context == IR_CTX_RANDOM || (r->task == r->self && context != IR_CTX_TASK)) {
        r->here->context(r->here, context, number, out);
    } else if (context == IR_CTX_PPID && !r->manifest) {
        out->number = pid_of(r, task_parent(r->task));
    } else {
        return false;
    }
    return true;
}

static void answer_context(struct host_world *world, enum ir_context context, uint32_t number,
                           struct datum *out)
{
    struct replay *r = owner_of(world);
    switch (context) {
    case IR_CTX_THREAD:
        out->number = r->task->key;
        break;
    case IR_CTX_TID:
        out->number = r->task->tid;
        r->unknowns |= (r->task == r->nobody) << LOST_IDS;
        break;
    case IR_CTX_PID:
        out->number = pid_of(r, r->task);
        break;
    case IR_CTX_COMM:
        *out = name_of(r, r->task);
        break;
    case IR_CTX_CLOCK:
        out->number = ir_arithmetic(IR_SUB, r->time_ns, r->facts->boot_ns);
        break;
    case IR_CTX_WALL_CLOCK:
        out->number = ir_arithmetic(IR_SUB, r->time_ns, r->facts->epoch_ns);
        break;
    default:
        r->host->gives_up |= !answer_rest(r, context, number, out);
    }
}

static int read_memory(struct host_world *world, enum ir_space space, uint64_t address, void *bytes,
                       size_t length)
{
    struct replay *r = owner_of(world);
    if (r->manifest)
        return log_read(r, space == IR_USER ? LOGGED_USER : LOGGED_KERNEL, address, bytes, length);
    if (memory_read(r, &r->memory, address, bytes, length) == 0)
        return 0;
    r->host->gives_up = true;
    return -1;
}

static uint64_t locate(struct host_world *world, uint64_t address)
{
    struct replay *r = owner_of(world);
    if (r->task == r->self)
        return address;
    return r->manifest ? (uint64_t)logged_number(r, LOGGED_PLACE, address)
                       : frames_locate(&r->frames, pid_of(r, r->task), address);
}

void world_install(struct replay *r)
{
    r->world = (struct host_world){answer_context, read_memory, locate};
    r->here = r->host->world;
    r->host->world = &r->world;
}
