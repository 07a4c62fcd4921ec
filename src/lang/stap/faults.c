/* Run-time errors: raising one, catching it, and the report of one that ends its handler. */
#include <ctype.h>
#include <stdio.h>

#include "base/escape.h"
#include "lang/stap/lower.h"
#include "publish/json.h"

static const char USER_READ_FAULT[] = "user read fault";

/* The code that raises a fault. It stands at the end of its function, out of the way. */
struct fault_stub {
    ir_label label, target;
    int64_t fault;            /* 0 to leave it as the callee set it */
    const struct node *place; /* NULL within the library */
    struct ir_value address;
};

static bool in_library(const struct function *function)
{
    return function && function->decl->unit->origin == UNIT_LIBRARY;
}

static ir_label add_stub(struct emitter *e, const struct node *at, int64_t fault,
                         struct ir_value address)
{
    struct fault_stub stub = {ir_label_new(&e->b), e->exits.on_fault, fault,
                              in_library(e->function) ? NULL : at, address};
    vec_push(e->b.program->arena, &e->stubs, stub);
    return stub.label;
}

/* Faults are numbered from 1, so that their sign can say something. */
static int64_t add_fault(struct emitter *e, struct fault fault)
{
    vec_push(e->b.program->arena, &e->lowering->faults, fault);
    int64_t number = (int64_t)e->lowering->faults.count;
    return fault.flags & FAULT_FATAL ? -number : number;
}

ir_label stap_fault(struct emitter *e, const struct node *at, const char *message, unsigned flags)
{
    if (in_library(e->function))
        flags &= ~FAULT_OF_SCRIPT;
    return add_stub(e, at, add_fault(e, (struct fault){message, flags, false}), IR_NO_VALUE);
}

ir_label stap_read_fault(struct emitter *e, const struct node *at, enum ir_space space,
                         struct ir_value address)
{
    const char *message = space == IR_USER ? USER_READ_FAULT : "kernel read fault";
    return add_stub(e, at, add_fault(e, (struct fault){message, 0, true}), address);
}

ir_label stap_call_fault(struct emitter *e, const struct node *call)
{
    if (in_library(e->function) || !in_library(call->function))
        return e->exits.on_fault;
    return add_stub(e, call, 0, IR_NO_VALUE);
}

void stap_catch(struct emitter *e, const struct node *variable)
{
    struct ir_value fault = emitter_get(e, FIRING_FAULT);
    ir_branch(&e->b, fault, IR_LT, ir_const(0), e->exits.on_fault);
    if (!variable)
        return;
    struct ir_value message = ir_pick(&e->b, &e->lowering->fault_messages, fault);
    ir_label known = ir_if(&e->b, message, IR_EQ, ir_text(""));
    ir_move(&e->b, message, emitter_get(e, FIRING_MESSAGE));
    ir_place(&e->b, known);
    stap_lower_store(e, variable, NULL, IR_SET, message);
}

void stap_finish_fault_messages(struct lowering *l)
{
    datum_list messages = {0};
    vec_push(l->program->arena, &messages, (struct datum){0});
    vec_each(fault, &l->faults)
        vec_push(l->program->arena, &messages, (struct datum){.bytes = fault->message});
    l->fault_messages = stap_string_table(l, &messages);
}

static bool has_failed(const struct script *s, const struct host *host)
{
    return host->status ||
           (!s->options->quiet_errors && s->error_count > s->options->limits.errors);
}

static void add_place(struct strbuf *line, const struct node *place)
{
    if (*place->text)
        strbuf_printf(line, " near %s '%s'",
                      ispunct((unsigned char)*place->text) && !strchr("_$@", *place->text)
                          ? "operator"
                          : "identifier",
                      place->text);
    if (place->span.source) {
        strbuf_puts(line, " at ");
        span_add_location(line, place->span);
    }
}

static bool is_at_syscall_entry(const struct lowering *l, const struct host *host)
{
    const struct probe *probe = catalogue_probe(l->script->catalogue, host->event.probe);
    return probe && probe->hook == HOOK_SYSCALL_ENTRY;
}

static void show(const struct lowering *l, struct host *host, const struct fault *fault,
                 const struct datum *args)
{
    struct strbuf line = {0};
    const char *message = fault->message ? fault->message : args[3].bytes;
    size_t length = strlen(message);
    escape_controls(&line, message, length - (length && message[length - 1] == '\n'));
    if (fault->has_address)
        strbuf_printf(&line, " at 0x%lx", args[2].number);
    if (!(fault->flags & FAULT_OF_SCRIPT))
        add_place(&line, l->places.items[args[1].number]);
    if (host->json)
        json_put_message(host, "error", strbuf_text(&line), line.length);
    host->flush(host);
    fprintf(stderr, "ERROR: %s\n", strbuf_text(&line));
    if (fault->message == USER_READ_FAULT && args[2].number && is_at_syscall_entry(l, host))
        fputs("hint: its page may not be in memory yet: read it in the call's .return probe\n",
              stderr);
    strbuf_free(&line);
}

/* Takes the fault, its place, its address and its message. */
static int report(const struct ir_action *action, struct host *host, const struct datum *args,
                  struct datum *result)
{
    (void)result;
    const struct lowering *l = ((const struct stap_action *)action)->lowering;
    struct script *s = l->script;
    s->error_count++;
    if (!s->options->quiet_errors)
        show(l, host, &l->faults.items[llabs(args[0].number) - 1], args);
    if (has_failed(s, host)) {
        host->stopped = true;
        host->status = EXIT_FAILURE;
    }
    return 0;
}

static int tell_failure(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *result)
{
    (void)args;
    result->number = has_failed(((const struct stap_action *)action)->lowering->script, host);
    return 0;
}

static const struct ir_action *action_of(struct emitter *e, struct ir_action action)
{
    return &stap_action_new(e->lowering, sizeof(struct stap_action), action)->action;
}

struct ir_value stap_has_failed(struct emitter *e)
{
    return emitter_ask(e, IR_I64,
                       action_of(e, (struct ir_action){.run = tell_failure, .name = "failed"}),
                       NULL, 0);
}

/* Where the first error is the last, a kernel handler does not wait for the host to stop the run.
 */
static void end_handler(struct emitter *e)
{
    const struct script *s = e->lowering->script;
    if (s->prologue) {
        ir_add(&e->b, (struct ir_insn){.op = IR_LOSE, .number = s->error_loss});
        ir_return(&e->b, IR_NO_VALUE);
        return;
    }
    const struct stap_options *options = s->options;
    struct ir_value fault = emitter_get(e, FIRING_FAULT);
    ir_label aborted = ir_if(&e->b, fault, IR_NE, ir_const(FAULT_ABORT));
    struct ir_value args[] = {fault, emitter_get(e, FIRING_PLACE), emitter_get(e, FIRING_ADDRESS),
                              emitter_get(e, FIRING_MESSAGE)};
    ir_emit(&e->b,
            action_of(e, (struct ir_action){.run = report, .name = "error", .is_fault = true}),
            args, COUNT_OF(args));
    if (!options->limits.errors && !options->quiet_errors)
        ir_add(&e->b, (struct ir_insn){.op = IR_STOP, .a = ir_const(EXIT_FAILURE)});
    ir_place(&e->b, aborted);
    ir_return(&e->b, IR_NO_VALUE);
}

void stap_finish_faults(struct emitter *e)
{
    struct lowering *l = e->lowering;
    vec_each(stub, &e->stubs) {
        ir_place(&e->b, stub->label);
        if (stub->fault)
            emitter_set(e, FIRING_FAULT, ir_const(stub->fault));
        if (stub->address.form != IR_NONE)
            emitter_set(e, FIRING_ADDRESS, stub->address);
        if (stub->place) {
            emitter_set(e, FIRING_PLACE, ir_const((int64_t)l->places.count));
            vec_push(l->program->arena, &l->places, stub->place);
        }
        ir_jump(&e->b, stub->target);
    }
    ir_place(&e->b, e->exits.on_fault);
    if (e->function)
        ir_add(&e->b, (struct ir_insn){.op = IR_FAIL});
    else
        end_handler(e);
}
