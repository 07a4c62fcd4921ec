#include "rig.h"

#include <inttypes.h>

#include "ir/verify.h"
#include "unit.h"

static int read_page(struct host_world *world, enum ir_space space, uint64_t address, void *bytes,
                     size_t length)
{
    (void)space;
    if (address < RIG_PAGE_ADDRESS || address + length > RIG_PAGE_ADDRESS + RIG_PAGE_SIZE)
        return -1;
    memcpy(bytes, ((struct rig *)world)->page + (address - RIG_PAGE_ADDRESS), length);
    return 0;
}

struct rig *rig_new(uint32_t string_size)
{
    struct rig *rig = xcalloc(1, sizeof(*rig));
    rig->world.read = read_page;
    rig->b.program = ir_program_new(&rig->arena, string_size);
    rig->b.function = rig->main = ir_function_new(rig->b.program, "main", IR_NO_TYPE, NULL, 0);
    return rig;
}

void rig_free(struct rig *rig)
{
    agg_store_free(rig->host.store);
    strbuf_free(&rig->host.out);
    arena_free(&rig->arena);
    free(rig);
}

static int print(const struct ir_action *action, struct host *host, const struct datum *args,
                 struct datum *result)
{
    (void)action;
    (void)result;
    if (args[0].bytes) {
        assert_int_equal(strlen(args[0].bytes), args[0].length);
        strbuf_printf(&host->out, "%s|", args[0].bytes);
    } else {
        strbuf_printf(&host->out, "%" PRId64 "|", args[0].number);
    }
    return 0;
}

void rig_print(struct rig *rig, struct ir_value value)
{
    static const struct ir_action PRINT = {.run = print, .name = "print"};
    ir_emit(&rig->b, &PRINT, &value, 1);
}

const char *rig_run(struct rig *rig, int times)
{
    struct ir_program *program = rig->b.program;
    struct host *host = &rig->host;
    rig->b.function = rig->main;
    ir_return(&rig->b, IR_NO_VALUE);
    if (ir_verify(program, &host->error) < 0)
        return host->error.message;
    host->program = program;
    host->store = agg_store_new(program);
    host->world = &rig->world;
    host->losses = arena_array(&rig->arena, uint64_t, program->losses.count);
    host->drops = arena_array(&rig->arena, uint64_t, program->vars.count);
    struct eval *eval = eval_new(host);
    while (times > 0 && eval_run(eval, rig->main, NULL) == 0)
        times--;
    eval_free(eval);
    return times ? host->error.message : strbuf_text(&host->out);
}
