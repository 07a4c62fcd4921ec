/* The clauses of a recording: whom they follow, and the actions that write their events. */
#include <unistd.h>

#include "record/recorder.h"

struct plain_action {
    struct ir_action action;
    struct recorder *r;
    struct written_class class;
    bool with_stacks;
};

struct clause clause_begin(struct recorder *r, const char *name)
{
    struct clause c = {r,
                       {r->program, ir_function_new(r->program, name, IR_NO_TYPE, NULL, 0), {0}},
                       .arg_count = ARG_FIRST_OWN};
    c.done = ir_label_new(&c.b);
    return c;
}

void clause_end(struct clause *c, const struct probe *const *probes, size_t count)
{
    ir_place(&c->b, c->done);
    ir_return(&c->b, IR_NO_VALUE);
    uint32_t *ids = arena_array(c->r->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = probes[i]->id;
    ir_clause_add(c->r->program, c->b.function, ids, count);
}

void clause_if_followed(struct clause *c, struct ir_value pid, ir_label target)
{
    const struct record_options *options = c->r->options;
    if (options->whole_system) {
        ir_jump(&c->b, target);
        return;
    }
    ir_branch(&c->b, pid, IR_EQ, ir_const(target_pid(options->target)), target);
    ir_branch(&c->b, ir_get(&c->b, c->r->followed, &pid), IR_NE, ir_const(0), target);
}

/* What sonde does to write the trace would itself fill the trace. */
void clause_require_followed(struct clause *c)
{
    ir_label followed = ir_label_new(&c->b);
    struct ir_value pid = ir_context(&c->b, IR_CTX_PID, 0);
    ir_branch(&c->b, pid, IR_EQ, ir_const(getpid()), c->done);
    clause_if_followed(c, pid, followed);
    ir_jump(&c->b, c->done);
    ir_place(&c->b, followed);
}

void clause_add(struct clause *c, struct ir_value value)
{
    c->args[c->arg_count++] = value;
}

void clause_emit(struct clause *c, const struct ir_action *action, bool with_stacks)
{
    c->args[ARG_TIME] = ir_context(&c->b, IR_CTX_CLOCK, 0);
    c->args[ARG_PID] = ir_context(&c->b, IR_CTX_PID, 0);
    c->args[ARG_TID] = ir_context(&c->b, IR_CTX_TID, 0);
    if (with_stacks)
        stacks_take(c);
    ir_emit(&c->b, action, c->args, c->arg_count);
    c->arg_count = ARG_FIRST_OWN;
}

int recorder_status(const struct recorder *r, struct host *host)
{
    if (r->error->set)
        host->error = *r->error;
    return r->error->set ? -1 : 0;
}

int write_record(struct recorder *r, struct host *host, struct written_class *class,
                 const struct datum *args, struct written_value *values, const struct datum *stacks)
{
    struct written_event event = {class,
                                  host->event.cpu,
                                  args[ARG_TIME].number,
                                  (int32_t)args[ARG_PID].number,
                                  (int32_t)args[ARG_TID].number,
                                  values};
    if (stacks)
        stacks_to_values(r, host, &event, stacks, values + class->field_count - 2);
    ctf_write_event(r->writer, &event);
    return recorder_status(r, host);
}

static int write_plain(const struct ir_action *action, struct host *host, const struct datum *args,
                       struct datum *result)
{
    struct plain_action *plain = (struct plain_action *)action;
    struct written_value values[MAX_FIELDS + 2];
    const struct datum *own = args + ARG_FIRST_OWN;
    uint32_t count = plain->class.field_count - (plain->with_stacks ? 2 : 0);
    (void)result;
    for (uint32_t i = 0; i < count; i++)
        values[i] = (struct written_value){own[i].number, own[i].bytes, own[i].length};
    return write_record(plain->r, host, &plain->class, args, values,
                        plain->with_stacks ? own + count : NULL);
}

const struct ir_action *plain_action(struct recorder *r, const char *name, field_list fields,
                                     bool with_stacks)
{
    struct plain_action *plain = arena_new(r->arena, struct plain_action);
    if (with_stacks)
        stacks_add_fields(r, &fields);
    *plain = (struct plain_action){
        {write_plain, .name = name}, r, {name, fields.items, fields.count, 0}, with_stacks};
    return &plain->action;
}

void add_host_clause(struct recorder *r, const struct probe *probe, const struct ir_action *action)
{
    struct clause c = clause_begin(r, probe->name);
    ir_emit(&c.b, action, NULL, 0);
    clause_end(&c, &probe, 1);
}

bool recorder_is_new(struct recorder *r, const void *key, size_t size)
{
    void **known = dict_place(r->arena, &r->described, key, size);
    bool was_known = *known;
    *known = r;
    return !was_known;
}
