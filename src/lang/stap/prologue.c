#include "lang/stap/prologue.h"

#include "lang/library.h"
#include "lang/stap/builtins.h"
#include "lang/stap/lower.h"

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

static bool reads_any(const struct ir_function *clause, uint64_t arguments)
{
    vec_each(insn, &clause->insns)
        if (insn->op == IR_CONTEXT && insn->context == IR_CTX_ARG && insn->number < 64 &&
            arguments >> insn->number & 1)
            return true;
    return false;
}

static struct ir_value is_wanted(struct emitter *e, const struct node *call,
                                 const struct ir_value *args)
{
    uint32_t probe = constant(e, call, args[0]);
    uint64_t mask = constant(e, call, args[1]);
    vec_each(clause, &e->b.program->clauses)
        if (is_on(clause, probe) && reads_any(clause->function, mask))
            return ir_const(1);
    return ir_const(0);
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
    {0},
};

/* The definitions share the first line, so that the others keep their numbers. */
static const struct source *source_of(struct arena *arena, const struct prologue *prologue)
{
    struct strbuf text = {0};
    vec_each(constant, &prologue->constants)
        strbuf_printf(&text, "@define %s %%( %ld %%) ", constant->name, constant->value);
    for (size_t i = 0; i < prologue_library.count; i++)
        if (strcmp(prologue_library.files[i].name, prologue->file) == 0)
            strbuf_puts(&text, prologue_library.files[i].text);
    struct source *source = arena_new(arena, struct source);
    *source = (struct source){prologue->file, arena_strdup(arena, strbuf_text(&text)), text.length};
    strbuf_free(&text);
    return source;
}

static int add_prologue(struct script model)
{
    struct stap_options *options = arena_new(model.arena, struct stap_options);
    *options = stap_default_options();
    struct script *s = arena_copy(model.arena, &model, sizeof(model));
    s->options = options;
    s->generated.origin = UNIT_LIBRARY;
    struct strbuf warnings = {0};
    bool failed = stap_load(s, source_of(s->arena, s->prologue)) || stap_check(s, &warnings) ||
                  !stap_lower(s);
    strbuf_free(&warnings);
    return failed ? -1 : 0;
}

/* A prologue's own clauses may be on derived probes, and are reached as the list grows. */
int stap_add_prologues(struct ir_program *program, struct catalogue *catalogue, struct error *error)
{
    struct script model = {
        .arena = program->arena, .catalogue = catalogue, .error = error, .joins = program};
    struct dict added = {0};
    for (size_t i = 0; i < program->clauses.count; i++) {
        for (uint32_t k = 0; k < program->clauses.items[i].probe_count; k++) {
            model.prologue =
                catalogue_probe(catalogue, program->clauses.items[i].probes[k])->prologue;
            if (!model.prologue)
                continue;
            uintptr_t key = (uintptr_t)model.prologue;
            void **is_added = dict_place(program->arena, &added, &key, sizeof(key));
            if (*is_added)
                continue;
            *is_added = program;
            if (!model.error_loss)
                model.error_loss = ir_loss_new(
                    program, "firings lost, as what they are derived from was unreadable", NULL);
            if (add_prologue(model))
                return -1;
        }
    }
    return 0;
}
