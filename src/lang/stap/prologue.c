#include "lang/stap/prologue.h"

#include <stdio.h>

#include "base/library.h"
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"
#include "probe/recorded.h"
#include "probe/stable.h"

static uint32_t constant(struct emitter *e, const struct node *call, struct ir_value value)
{
    if (value.form != IR_CONST)
        script_fail(e->lowering->script, call->span, "%s needs a constant", call->text);
    return value.form == IR_CONST ? (uint32_t)value.constant : 1;
}

static struct ir_value fire(struct emitter *e, const struct node *call, const struct ir_value *args)
{
    ir_add(&e->b, (struct ir_insn){.op = IR_FIRE,
                                   .number = constant(e, call, args[0]),
                                   .a = args[1],
                                   .args = (struct ir_value *)args + 2,
                                   .arg_count = call->children.count - 2});
    return IR_NO_VALUE;
}

static bool is_on(const struct ir_clause *clause, uint32_t probe)
{
    for (uint32_t i = 0; i < clause->probe_count; i++)
        if (clause->probes[i] == probe)
            return true;
    return false;
}

/* The arguments that the probe's clauses read, as bits. Returns false if it has no clause. */
static bool find_demand(const struct ir_program *program, uint32_t probe, uint64_t *arguments)
{
    bool has_clause = false;
    *arguments = 0;
    vec_each(clause, &program->clauses) {
        if (!is_on(clause, probe))
            continue;
        has_clause = true;
        vec_each(insn, &clause->function->insns)
            if (insn->op == IR_CONTEXT && insn->context == IR_CTX_ARG && insn->number < 64)
                *arguments |= UINT64_C(1) << insn->number;
    }
    return has_clause;
}

static struct ir_value is_wanted(struct emitter *e, const struct node *call,
                                 const struct ir_value *args)
{
    uint64_t arguments;
    find_demand(e->b.program, constant(e, call, args[0]), &arguments);
    return ir_const((arguments & constant(e, call, args[1])) != 0);
}

const struct builtin stap_prologue_builtins[] = {
    {"is_wanted", 'l', "ll", is_wanted, 0, 0},
    {"fire", 'v', "ll", fire, 0, 0},
    {"fire", 'v', "lll", fire, 0, 0},
    {"fire", 'v', "llll", fire, 0, 0},
    {"fire", 'v', "lllll", fire, 0, 0},
    {"fire", 'v', "llllll", fire, 0, 0},
    {"fire", 'v', "lllllll", fire, 0, 0},
    {"fire", 'v', "llllllll", fire, 0, 0},
    {"fire", 'v', "llllllllllllllllllllllllll", fire, 0, 0}, /* STABLE_MAX_VARIABLES */
    {0},
};

/* The definitions share the first line, so that the others keep their numbers. */
static void write_prologue(struct strbuf *text, const struct prologue *prologue)
{
    vec_each(constant, &prologue->constants)
        strbuf_printf(text, "@define %s %%( %ld %%) ", constant->name, constant->value);
    for (size_t i = 0; i < prologue_library.count; i++)
        if (strcmp(prologue_library.files[i].name, prologue->file) == 0)
            strbuf_puts(text, prologue_library.files[i].text);
}

/* Each `provide` becomes the alias provided(N), by where it starts. Lines keep their numbers. */
static void write_aliases(struct strbuf *text, const struct stable_provider *provider)
{
    const char *file = provider->declarations.items[0].head.source->text;
    uint32_t done = 0;
    vec_each(declaration, &provider->declarations) {
        struct span head = declaration->head;
        strbuf_add(text, file + done, head.start - done);
        if (!declaration->refusal)
            strbuf_printf(text, "probe provided(%u) ", head.start);
        for (done = head.start; done < head.end; done++)
            strbuf_repeat(text, '\n', file[done] == '\n');
    }
    strbuf_puts(text, file + done);
}

/* An argument that nothing reads is not named, so the aliases do not compute it. */
static void write_handler(struct strbuf *text, const struct script *s,
                          const struct stable_declaration *declaration)
{
    const struct probe *probe = declaration->probe;
    uint64_t arguments;
    if (!probe || !find_demand(s->joins, probe->id, &arguments))
        return;
    catalogue_signature(s->catalogue, probe);
    strbuf_printf(text, "probe provided(%u)? { fire(%u, 0", declaration->head.start, probe->id);
    for (size_t i = 0; i < STABLE_MAX_VARIABLES; i++) {
        const char *variable = stable_variable_at(stable_provider_of(s->prologue), declaration, i);
        strbuf_printf(text, ", %s", variable && arguments >> i & 1 ? variable : "0");
    }
    strbuf_puts(text, ") }\n");
}

static const struct source *source_of(const struct script *s)
{
    const struct stable_provider *provider = stable_provider_of(s->prologue);
    struct strbuf text = {0};
    if (provider) {
        write_aliases(&text, provider);
        vec_each(declaration, &provider->declarations)
            write_handler(&text, s, declaration);
    } else {
        write_prologue(&text, s->prologue);
    }
    struct source *source = arena_new(s->arena, struct source);
    *source = (struct source){s->prologue->file, arena_strdup(s->arena, strbuf_text(&text)),
                              text.length, .is_generated = true};
    strbuf_free(&text);
    return source;
}

/* A probe that this kernel cannot give is an error, unless only a wildcard has asked for it. */
static int check_handler(struct script *s, const struct probe_decl *handler, bool is_lenient)
{
    const struct component *alias = handler->points.items[0].components.items;
    match_list matches = {0};
    if (strcmp(alias->name, "provided") != 0)
        return 0;
    if (stap_match_points(s, handler, &matches) || matches.count)
        return matches.count ? 0 : -1;
    const struct probe *probe =
        catalogue_probe(s->catalogue, child_of(child_of(handler->body, 0), 0)->number);
    const char *text = arena_printf(
        s->arena, "%s:::%s needs %s, which %s does not have", probe->provider, probe->name,
        s->missing, catalogue_is_recorded(s->catalogue) ? "the trace" : "this kernel");
    if (probe->named && !is_lenient) {
        error_set(s->error, "%s", text);
        return recorded_advise(s->catalogue, s->error);
    }
    fprintf(stderr, "sonde: warning: %s, so it is left out\n", text);
    return 0;
}

static int check_handlers(struct script *s, bool is_lenient)
{
    vec_each(handler, &s->main->handlers)
        if (check_handler(s, *handler, is_lenient))
            return -1;
    return 0;
}

static int add_prologue(struct script model, bool is_lenient)
{
    struct stap_options *options = arena_new(model.arena, struct stap_options);
    *options = stap_default_options();
    struct script *s = arena_copy(model.arena, &model, sizeof(model));
    s->options = options;
    s->generated.origin = UNIT_LIBRARY;
    struct strbuf warnings = {0};
    bool failed = stap_load(s, source_of(s)) || check_handlers(s, is_lenient) ||
                  stap_check(s, &warnings) || !stap_lower(s);
    strbuf_free(&warnings);
    return failed ? -1 : 0;
}

/* A prologue's own clauses may be on derived probes, and are reached as the list grows. */
int stap_add_prologues(struct ir_program *program, struct catalogue *catalogue, bool is_lenient,
                       struct error *error)
{
    struct script model = {
        .arena = program->arena, .catalogue = catalogue, .error = error, .joins = program};
    struct dict added = {0};
    for (size_t i = 0; i < program->clauses.count; i++) {
        for (uint32_t k = 0; k < program->clauses.items[i].probe_count; k++) {
            const struct probe *probe =
                catalogue_probe(catalogue, program->clauses.items[i].probes[k]);
            model.prologue = probe->prologue;
            if (!model.prologue || probe->is_recorded)
                continue;
            uintptr_t key = (uintptr_t)model.prologue;
            void **is_added = dict_place(program->arena, &added, &key, sizeof(key));
            if (*is_added)
                continue;
            *is_added = program;
            if (!model.error_loss)
                model.error_loss = ir_loss_new(
                    program,
                    (struct ir_loss){"derived_firings",
                                     "firings lost, as what they are derived from was unreadable",
                                     NULL});
            if (add_prologue(model, is_lenient))
                return -1;
        }
    }
    return 0;
}
