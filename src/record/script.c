#include "record/script.h"

#include <unistd.h>

#include "base/clock.h"
#include "lang/stap/prologue.h"
#include "opt/gate.h"
#include "opt/reach.h"
#include "opt/rewrite.h"
#include "sym/stack.h"

enum {
    PIECE_SIZE = 256 /* of a read whose length is not known beforehand */
};

struct changer {
    struct script_recorder *s;
    struct ir_program *program;
    uint8_t *touches; /* of each of the script's variables */
    struct ir_var *now, *has_effect, *stops;
    struct ir_var *thread; /* NULL if the script keeps nothing for a thread */
    struct ir_function *clock;
    int64_t date_offset_ns;
    bool reads_tid;
    struct dict groups; /* the last clauses, by what they send */
    VEC(struct group *) group_list;
};

/* Probes with one last clause. */
struct group {
    bool is_recorded, is_gated, in_kernel;
    struct firing_layout layout;
    VEC(uint32_t) probes;
};

static struct ir_var *new_var(struct ir_program *program, const char *name, enum ir_scope scope)
{
    return ir_var_new(program, (struct ir_var){.name = name, .scope = scope, .type = IR_I64});
}

/* A firing has one time, as it will in the replay. */
static struct ir_function *make_clock(struct changer *c)
{
    struct ir_builder b = {c->program, ir_function_new(c->program, "clock", IR_I64, NULL, 0), {0}};
    ir_label known = ir_if(&b, ir_get(&b, c->now, NULL), IR_EQ, ir_const(0));
    ir_set(&b, c->now, NULL, ir_context(&b, IR_CTX_CLOCK, 0));
    ir_place(&b, known);
    ir_return(&b, ir_get(&b, c->now, NULL));
    return b.function;
}

static void send_read(struct changer *c, struct ir_builder *b, const struct ir_action *action,
                      struct ir_value address, struct ir_value value, struct ir_value length)
{
    struct ir_value args[] = {ir_call(b, c->clock, NULL, 0), address, value, length};
    ir_emit(b, action, args,
            value.form == IR_NONE    ? READ_VALUE
            : length.form == IR_NONE ? READ_LENGTH
                                     : COUNT_OF(args));
}

static void send_pieces(struct changer *c, struct ir_builder *b, const struct ir_insn *read,
                        enum logged_source source, struct ir_value address)
{
    struct ir_value piece = ir_local(b, IR_BYTES_OF(PIECE_SIZE)), done = ir_copy_of(b, ir_const(0));
    struct ir_value total =
        read->op == IR_READ ? ir_const(ir_type_of(b->function, read->dst).size) : read->args[1];
    struct ir_value start = read->op == IR_READ ? ir_const(0) : read->args[0];
    ir_label again = ir_label_new(b), end = ir_label_new(b);
    ir_branch(b, total, IR_UGT, ir_const(ir_type_of(b->function, read->dst).size), end);
    ir_place(b, again);
    ir_branch(b, done, IR_UGE, total, end);
    struct ir_value args[] = {ir_const(0), ir_copy_of(b, ir_op(b, total, IR_SUB, done))};
    ir_label fits = ir_if(b, args[1], IR_UGT, ir_const(PIECE_SIZE));
    ir_move(b, args[1], ir_const(PIECE_SIZE));
    ir_place(b, fits);
    ir_add(b, (struct ir_insn){IR_COPY, .dst = piece, .a = read->dst,
                               .b = ir_op(b, start, IR_ADD, done), .args = args, .arg_count = 2});
    send_read(c, b, read_action(c->s, source, READ_BYTES, 0), ir_op(b, address, IR_ADD, done),
              piece, args[1]);
    ir_update(b, done, IR_ADD, args[1]);
    ir_jump(b, again);
    ir_place(b, end);
}

static void record_read(struct changer *c, struct ir_builder *b, struct ir_insn read)
{
    enum logged_source source = read.space == IR_USER ? LOGGED_USER : LOGGED_KERNEL;
    enum ir_kind kind = ir_type_of(b->function, read.dst).kind;
    struct ir_value address = ir_copy_of(b, read.a);
    ir_label on_fault = read.target, done = ir_label_new(b);
    read.target = ir_label_new(b);
    ir_add(b, read);
    if (kind == IR_BYTES)
        send_pieces(c, b, &read, source, address);
    else
        send_read(
            c, b,
            read_action(c->s, source, kind == IR_INT ? READ_NUMBER : READ_TEXT, read.type.size),
            address, read.dst, IR_NO_VALUE);
    ir_jump(b, done);
    ir_place(b, read.target);
    send_read(c, b, read_action(c->s, source, READ_FAULT, 0), address, IR_NO_VALUE, IR_NO_VALUE);
    ir_jump(b, on_fault);
    ir_place(b, done);
}

static void log_answer(struct changer *c, struct ir_builder *b, const struct ir_insn *insn,
                       enum logged_source source)
{
    struct ir_value key = ir_copy_of(b, insn->a.form == IR_NONE ? ir_const(0) : insn->a);
    ir_add(b, *insn);
    send_read(c, b, read_action(c->s, source, READ_NUMBER, 8), key, insn->dst, IR_NO_VALUE);
}

static bool change_context(struct changer *c, struct ir_builder *b, const struct ir_insn *insn)
{
    if (insn->context == IR_CTX_CLOCK || insn->context == IR_CTX_WALL_CLOCK)
        ir_move(b, insn->dst,
                ir_op(b, ir_call(b, c->clock, NULL, 0), IR_ADD,
                      ir_const(insn->context == IR_CTX_CLOCK ? 0 : c->date_offset_ns)));
    else if (insn->context == IR_CTX_RANDOM || insn->context == IR_CTX_ID_OF)
        log_answer(c, b, insn, insn->context == IR_CTX_RANDOM ? LOGGED_RANDOM : LOGGED_TID);
    else
        return false;
    return true;
}

/* Of a script's effects, only those remain that may decide what it reads next. */
static bool matters(const struct changer *c, const struct ir_insn *insn)
{
    if (insn->var)
        return c->touches[insn->var->id] & TOUCH_READ;
    for (size_t i = 0; insn->op == IR_EMIT && i < insn->action->vars.count; i++)
        if (c->touches[insn->action->vars.items[i]->id] & TOUCH_READ)
            return true;
    return false;
}

/* No clause starts after a STOP, so that waits for the last. */
static bool change(struct ir_builder *b, struct ir_insn *insn, void *changer)
{
    struct changer *c = changer;
    if (insn->op == IR_CONTEXT)
        return change_context(c, b, insn);
    if (insn->op == IR_READ || insn->op == IR_READ_INTO) {
        record_read(c, b, *insn);
    } else if (insn->op == IR_LOCATE) {
        log_answer(c, b, insn, LOGGED_PLACE);
    } else if (insn_has_effect(insn)) {
        ir_set(b, c->has_effect, NULL, ir_const(1));
        if (insn->op == IR_STOP)
            ir_set(b, c->stops, NULL, ir_const(1));
        return !matters(c, insn);
    } else {
        return false;
    }
    return true;
}

static bool note_read(const struct ir_insn *insn, void *touches)
{
    if (insn->var && !insn_has_effect(insn))
        ((uint8_t *)touches)[insn->var->id] |= TOUCH_READ;
    return false;
}

static void add_to_layout(struct arena *arena, struct firing_layout *layout,
                          const struct need *need)
{
    const struct ir_insn *insn = need->insn;
    bool is_user = insn->context == IR_CTX_USER_STACK;
    if (is_user || insn->context == IR_CTX_KERNEL_STACK) {
        uint32_t *frames = is_user ? &layout->user_frames : &layout->kernel_frames;
        uint32_t limit = stack_limit_of(is_user, need->type.size, insn->number);
        *frames = *frames ? *frames : USUAL_FRAMES;
        *frames = limit > *frames ? limit : *frames;
        layout->user_flags |= is_user ? STACK_MARKS_LIMIT | insn->number : 0;
        return;
    }
    vec_each(each, &layout->contexts)
        if (each->context == insn->context && each->number == insn->number)
            return;
    if (!context_is_in_every_event(insn->context) && insn->context != IR_CTX_ID_OF)
        vec_push(arena, &layout->contexts, (struct firing_context){insn->context, insn->number});
}

static void join_group(struct changer *c, const struct handler *handler, struct group model)
{
    struct arena *arena = c->program->arena;
    const struct firing_layout *layout = &model.layout;
    struct strbuf key = {0};
    strbuf_printf(&key, "%d %d %d %d %u %u %u ", handler->hook, model.is_recorded, model.is_gated,
                  model.in_kernel, layout->kernel_frames, layout->user_frames, layout->user_flags);
    strbuf_add(&key, layout->contexts.items,
               layout->contexts.count * sizeof(*layout->contexts.items));
    struct group **group = (struct group **)dict_place(arena, &c->groups, key.data, key.length);
    strbuf_free(&key);
    if (!*group)
        vec_push(arena, &c->group_list, *group = arena_copy(arena, &model, sizeof(model)));
    vec_each(probe, &handler->probes)
        vec_push(arena, &(*group)->probes, (*probe)->id);
}

/* Returns whether its firings are to be recorded. */
static bool study_handler(struct changer *c, const struct handler *handler, uint64_t gate)
{
    struct arena *arena = c->program->arena;
    struct needs needs = needs_of(arena, handler->flat);
    struct manifest_handler listed = {handler->probes, .gate = gate};
    struct group group = {handler->in_kernel || needs_recording(&needs), gate != 0,
                          handler->in_kernel, .layout.is_derived = handler->hook == HOOK_DERIVED};
    struct dict known = {0};
    vec_each(each, &needs.all) {
        const struct need *need = *each;
        const char *name = manifest_need(arena, need);
        if (name && !dict_get(&known, name)) {
            dict_set(arena, &known, name, (void *)name);
            vec_push(arena, &listed.needs, name);
        }
        if (need->insn->op == IR_CONTEXT && group.is_recorded &&
            (handler->in_kernel || need->insn->context == IR_CTX_TASK))
            add_to_layout(arena, &group.layout, need);
        c->reads_tid |= need_is_context(need, IR_CTX_TID);
        c->s->manifest.reads_kernel |= need_is_read(need) && need->insn->space == IR_KERNEL;
    }
    if (group.is_recorded)
        vec_push(arena, &c->s->manifest.handlers, listed);
    if (group.is_recorded || handler->hook != HOOK_END)
        join_group(c, handler, group);
    return group.is_recorded;
}

static void drop_end(struct ir_program *program)
{
    size_t kept = 0;
    vec_each(clause, &program->clauses) {
        uint32_t *probes = arena_array(program->arena, uint32_t, clause->probe_count), count = 0;
        for (uint32_t i = 0; i < clause->probe_count; i++)
            if (clause->probes[i] != PROBE_END)
                probes[count++] = clause->probes[i];
        if (count)
            program->clauses.items[kept++] = (struct ir_clause){clause->function, probes, count};
    }
    program->clauses.count = kept;
}

/* A live run would have needed the storage of threads too. */
static bool keeps_for_threads(const struct changer *c)
{
    vec_each(var, &c->program->vars)
        if ((*var)->scope == IR_THREAD ||
            (c->reads_tid && (*var)->key_count == 1 && (*var)->type.kind != IR_STATS))
            return true;
    return false;
}

/* The plan is that of a replay. It is only looked at, and its functions are then forgotten. */
static int study(struct changer *c, struct error *error)
{
    struct ir_program *program = c->program;
    size_t function_count = program->functions.count;
    struct plan plan;
    vec_each(clause, &program->clauses)
        for (uint32_t i = 0; i < clause->probe_count; i++)
            catalogue_mark_recorded(c->s->r->catalogue, clause->probes[i], true);
    if (plan_replay(&plan, program, c->s->r->catalogue, error) < 0)
        return -1;
    const uint64_t *gates = gates_of(&plan);
    vec_each(handler, &plan.handlers) {
        vec_each(probe, &handler->probes)
            catalogue_mark_recorded(plan.catalogue, (*probe)->id, false);
        if (!study_handler(c, handler, gates[handler - plan.handlers.items]) &&
            handler->hook == HOOK_END)
            drop_end(program);
    }
    program->functions.count = function_count;
    return 0;
}

/* Ids are used again, and those outside sonde's pid namespace are all 0. */
static struct ir_value thread_number(struct changer *c, struct ir_builder *b, struct ir_value now)
{
    ir_label known = ir_if(b, ir_get(b, c->thread, NULL), IR_EQ, ir_const(0));
    ir_set(b, c->thread, NULL,
           ir_op(b, ir_op(b, now, IR_SHL, ir_const(8)), IR_XOR, ir_context(b, IR_CTX_CPU, 0)));
    ir_place(b, known);
    return ir_get(b, c->thread, NULL);
}

static struct ir_value take_stack(struct ir_builder *b, enum ir_context context, uint32_t size,
                                  uint32_t flags)
{
    return ir_compute(b, IR_STACK_OF(size),
                      (struct ir_insn){IR_CONTEXT, .context = context, .number = flags});
}

/* A timer that asked who is running would move into the kernel. */
static void send_firing(struct changer *c, struct ir_builder *b, struct group *group)
{
    struct firing_layout *layout = &group->layout;
    struct ir_value *args = arena_array(c->program->arena, struct ir_value,
                                        ARG_FIRST_OWN + 5 + layout->contexts.count),
                    *arg = args;
    *arg++ = ir_call(b, c->clock, NULL, 0);
    *arg++ = group->in_kernel ? ir_context(b, IR_CTX_PID, 0) : ir_const(getpid());
    *arg++ = group->in_kernel ? ir_context(b, IR_CTX_TID, 0) : ir_const(getpid());
    *arg++ = ir_context(b, IR_CTX_PROBE, 0);
    *arg++ = group->in_kernel ? ir_context(b, IR_CTX_COMM, 0) : ir_text("sonde");
    layout->has_thread = c->thread && group->in_kernel;
    if (layout->has_thread)
        *arg++ = thread_number(c, b, args[ARG_TIME]);
    vec_each(each, &layout->contexts)
        *arg++ = ir_context(b, each->context, each->number);
    if (layout->kernel_frames)
        *arg++ = take_stack(b, IR_CTX_KERNEL_STACK, kernel_stack_size(layout->kernel_frames), 0);
    if (layout->user_frames)
        *arg++ = take_stack(b, IR_CTX_USER_STACK,
                            user_stack_size(layout->user_frames, layout->user_flags),
                            layout->user_flags);
    ir_emit(b, firing_action(c->s, *layout), args, arg - args);
}

/* One firing of a real probe may be many of a derived one. */
static void add_last_clause(struct changer *c, struct group *group)
{
    struct ir_builder b = {
        c->program, ir_function_new(c->program, "record", IR_NO_TYPE, NULL, 0), {0}};
    ir_label sent = ir_label_new(&b);
    if (group->is_gated)
        ir_branch(&b, ir_get(&b, c->has_effect, NULL), IR_EQ, ir_const(0), sent);
    if (group->is_recorded)
        send_firing(c, &b, group);
    ir_place(&b, sent);
    ir_set(&b, c->now, NULL, ir_const(0));
    ir_set(&b, c->has_effect, NULL, ir_const(0));
    ir_label goes_on = ir_if(&b, ir_get(&b, c->stops, NULL), IR_NE, ir_const(0));
    ir_add(&b, (struct ir_insn){IR_STOP, .a = ir_const(0)});
    ir_place(&b, goes_on);
    ir_return(&b, IR_NO_VALUE);
    ir_clause_add(c->program, b.function, group->probes.items, group->probes.count);
}

struct script_recorder *script_prepare(struct recorder *r)
{
    struct ir_program *program = r->program;
    struct script_recorder *s = arena_new(r->arena, struct script_recorder);
    *s = (struct script_recorder){r,
                                  .manifest = {r->arena, r->catalogue, r->options->script->identity,
                                               .note_count = catalogue_notes(r->catalogue)->count}};
    s->classes = arena_array(r->arena, struct written_class *, catalogue_count(r->catalogue) + 1);
    struct changer c = {s, program, arena_array(r->arena, uint8_t, program->vars.count),
                        .date_offset_ns =
                            (int64_t)(clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC))};
    if (study(&c, r->error) < 0)
        return s;
    vec_each(clause, &program->clauses)
        reach_any(program, clause->function, note_read, c.touches);
    c.thread = keeps_for_threads(&c) ? new_var(program, "the thread's number", IR_THREAD) : NULL;
    c.now = new_var(program, "now", IR_FIRING);
    c.has_effect = new_var(program, "has_effect", IR_FIRING);
    c.stops = new_var(program, "stops", IR_FIRING);
    c.clock = make_clock(&c);
    for (size_t i = 0; i < c.clock->id; i++)
        rewrite_function(program, program->functions.items[i], change, &c);
    vec_each(group, &c.group_list)
        add_last_clause(&c, *group);
    stap_add_prologues(program, r->catalogue, r->options->script->is_lenient, r->error);
    return s;
}
