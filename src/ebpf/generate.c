#include "ebpf/generate.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "ebpf/hold.h"
#include "ebpf/iterators.h"
#include "opt/rewrite.h"
#include "probe/user_late.h"

/* After those of generate.h: a word, then a prototype and a function for each count of parameters.
 */
enum {
    TYPE_WORD = EBPF_TYPE_THREAD + 1,
    TYPE_FIRST_PROTOTYPE
};

/* -1 parameters stands for a function that is not global, whose type the verifier does not use. */
static uint32_t function_type(int param_count)
{
    return TYPE_FIRST_PROTOTYPE + 2 * (param_count + 1) + 1;
}

struct btf *ebpf_types(const struct layout *layout)
{
    struct btf *btf = btf__new_empty();
    btf__add_int(btf, "int", sizeof(int), BTF_INT_SIGNED);
    btf__add_array(btf, EBPF_TYPE_INT, EBPF_TYPE_INT, layout->thread_size / sizeof(int));
    btf__add_int(btf, "long", sizeof(long), BTF_INT_SIGNED);
    for (int count = -1; count <= LIR_MAX_PARAMS; count++) {
        int prototype = btf__add_func_proto(btf, TYPE_WORD);
        for (int i = 0; i < count; i++)
            btf__add_func_param(btf, (char[]){(char)('a' + i), '\0'}, TYPE_WORD);
        btf__add_func(btf, count < 0 ? "sonde_handler" : "sonde_routine",
                      count < 0 ? BTF_FUNC_STATIC : BTF_FUNC_GLOBAL, prototype);
    }
    return btf;
}

static void encode_and_free(bpf_code *code, struct lir *lir)
{
    encode_function(code, lir);
    vec_free(&lir->insns);
}

static bool names_function(const struct bpf_insn *insn)
{
    return (insn->code == (BPF_JMP | BPF_CALL) && insn->src_reg == BPF_PSEUDO_CALL) ||
           (insn->code == BPF_LOAD_WIDE && insn->src_reg == BPF_PSEUDO_FUNC);
}

/* Appends each function that the main one leads to, and points the references at them. */
static void link_program(struct ebpf_program *program, const struct ebpf_image *image,
                         bpf_code *functions)
{
    uint32_t starts[FUNCTION_COUNT] = {0};
    vec_push(NULL, &program->functions, (struct bpf_func_info){0, function_type(-1)});
    for (size_t i = 0; i < program->code.count; i++) {
        if (!names_function(&program->code.items[i]))
            continue;
        enum function function = program->code.items[i].imm;
        if (!functions[function].count) {
            struct lir lir = {.cast = image->target.facts.cast};
            runtime_build(&lir, function, &image->layout, &image->target.facts,
                          image->target.limits);
            encode_and_free(&functions[function], &lir);
        }
        if (!starts[function]) {
            starts[function] = program->code.count;
            vec_push(NULL, &program->functions,
                     (struct bpf_func_info){starts[function],
                                            function_type(runtime_param_count(function))});
            vec_each(insn, &functions[function])
                vec_push(NULL, &program->code, *insn);
        }
        program->code.items[i].imm = (int32_t)(starts[function] - i - 1);
    }
}

static struct handler_layout lay_out_handler(struct arena *arena, struct layout *layout,
                                             const struct handler *handler, bool opaque)
{
    const struct ir_function *function = handler->function;
    struct handler_layout result = {
        handler, .sites = arena_alloc(arena, function->insns.count * sizeof(void *))};
    slots_assign(arena, &result.slots, function, opaque);
    const struct ir_insn **definitions = sole_definitions(function);
    uint32_t probe = handler_probe_id(handler);
    layout->reads_kernel |= handler->hook == HOOK_TRACE_EVENT;
    for (size_t i = 0; i < function->insns.count;) {
        const struct ir_insn *insn = &function->insns.items[i];
        uint32_t span = site_span(insn);
        layout->unwinds |= takes_user_stack(insn);
        layout->locates |= insn->op == IR_LOCATE;
        layout->reads_kernel |= insn->op == IR_READ && insn->space == IR_KERNEL;
        if (span)
            result.sites[i] = site_for(arena, &layout->sites, function, definitions, insn, probe);
        i += span ? span : 1;
    }
    free(definitions);
    return result;
}

typedef VEC(struct handler_layout) layout_list;

static void leave_room_for_late_probes(struct layout *layout, struct catalogue *catalogue)
{
    enum {
        ROOM = 256 * 1024 /* for their rows and names */
    };
    if (user_linker_probe(catalogue) || user_awaits_any_process(catalogue))
        layout->late_end = layout_reserve(layout, 0) + ROOM;
}

/* The routines come last, as they are made to the measure of all the handlers. */
static void generate_programs(struct ebpf_image *image, const layout_list *handlers)
{
    bpf_code *loops = xcalloc(handlers->count, sizeof(bpf_code));
    for (size_t i = 0; i < handlers->count; i++) {
        struct ebpf_program program = {.handler = handlers->items[i].handler};
        struct lir main = {.cast = image->target.facts.cast};
        struct lir loop = main;
        select_handler(&image->target, &handlers->items[i], &main, &loop);
        encode_and_free(&program.code, &main);
        encode_and_free(&loops[i], &loop);
        vec_push(NULL, &image->programs, program);
    }
    leave_room_for_late_probes(&image->layout, image->target.plan->catalogue);
    /* The longest string may be a constant, which has no buffer. */
    layout_reach_at_least(&image->layout, image->target.limits.string_size);
    bpf_code functions[FUNCTION_COUNT] = {0};
    for (size_t i = 0; i < handlers->count; i++) {
        functions[FUNCTION_LOOP] = loops[i];
        link_program(&image->programs.items[i], image, functions);
        vec_free(&functions[FUNCTION_LOOP]);
    }
    for (size_t i = 0; i < FUNCTION_COUNT; i++)
        vec_free(&functions[i]);
    free(loops);
}

int ebpf_generate(struct ebpf_image *image, const struct plan *plan, struct ebpf_options options,
                  struct error *error)
{
    struct arena *arena = plan->program->arena;
    struct layout *layout = &image->layout;
    *image = (struct ebpf_image){.target = {plan, layout}};
    const struct btf *btf = catalogue_btf(plan->catalogue, error);
    if (!btf || kernel_facts_find(&image->target.facts, plan->catalogue, error) < 0)
        return -1;
    int cpu_count = libbpf_num_possible_cpus();
    if (cpu_count <= 0)
        return error_set(error, "cannot count the CPUs: is /sys mounted?");
    layout->cpu_count = layout->sites.cpu_count = cpu_count;
    layout->sites.probe_count = catalogue_count(plan->catalogue);

    layout_list handlers = {0};
    uint32_t buffers_size = 0;
    plan_each_in_kernel(handler, plan) {
        vec_push(arena, &handlers, lay_out_handler(arena, layout, handler, options.opaque));
        if (vec_last(&handlers).slots.size > buffers_size)
            buffers_size = vec_last(&handlers).slots.size;
    }
    if (layout_place(layout, plan, buffers_size, options.ring_size, error) < 0)
        return -1;
    if (layout->unwinder &&
        memory_facts_find(&image->target.facts.memory, plan->catalogue, error) < 0)
        return -1;
    /* Finding the cast takes a millisecond, which the simplest scripts are spared. */
    if (layout->unwinder || layout->reads_kernel)
        image->target.facts.cast = hook_find_cast(plan->catalogue);
    image->target.limits.compared_size = layout->sites.max_key_size;
    generate_programs(image, &handlers);
    return 0;
}

struct ebpf_program ebpf_iterator(const struct ebpf_image *image, const struct ir_var *var,
                                  uint32_t dump_size)
{
    const struct storage *storage = &image->layout.storage[var->id];
    struct ebpf_program program = {0};
    bpf_code functions[FUNCTION_COUNT] = {0};
    struct lir main = {0};
    struct lir visit = {0};
    iterator_main(&main, storage);
    if (dump_size)
        iterator_dump(&visit, storage, dump_size);
    else
        iterator_sweep(&visit, storage, &image->target.facts);
    encode_and_free(&program.code, &main);
    encode_and_free(&functions[FUNCTION_LOOP], &visit);
    link_program(&program, image, functions);
    vec_free(&functions[FUNCTION_LOOP]);
    return program;
}

struct ebpf_program ebpf_hold(const struct ebpf_image *image)
{
    struct ebpf_program program = {0};
    struct lir main = {0};
    struct lir loop = {0};
    bpf_code functions[FUNCTION_COUNT] = {0};
    hold_build(&main, &loop, &image->layout);
    encode_and_free(&program.code, &main);
    encode_and_free(&functions[FUNCTION_LOOP], &loop);
    link_program(&program, image, functions);
    vec_free(&functions[FUNCTION_LOOP]);
    return program;
}

void ebpf_bind(struct ebpf_program *program, const int *map_fds)
{
    vec_each(insn, &program->code)
        if (insn->code == BPF_LOAD_WIDE &&
            (insn->src_reg == BPF_PSEUDO_MAP_FD || insn->src_reg == BPF_PSEUDO_MAP_VALUE))
            insn->imm = map_fds[insn->imm];
}

void ebpf_program_free(struct ebpf_program *program)
{
    vec_free(&program->code);
    vec_free(&program->functions);
}

void ebpf_image_free(struct ebpf_image *image)
{
    vec_each(program, &image->programs)
        ebpf_program_free(program);
    vec_free(&image->programs);
    strbuf_free(&image->layout.constant_bytes);
}
