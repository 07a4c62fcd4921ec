/* The actions through which a random program shows its values, a line at a time. */
#include <inttypes.h>

#include "agg/sort.h"
#include "eval/host.h"
#include "generator.h"

struct show_action {
    struct ir_action action;
    size_t count;
    enum ir_kind kinds[];
};

static void print(struct strbuf *out, enum ir_kind kind, struct datum value)
{
    if (kind == IR_INT) {
        strbuf_printf(out, " %" PRId64, value.number);
        return;
    }
    strbuf_puts(out, " \"");
    for (uint32_t i = 0; i < value.length; i++) {
        unsigned char byte = value.bytes[i];
        strbuf_printf(out,
                      kind == IR_BYTES           ? "%02x"
                      : byte < ' ' || byte > '~' ? "\\%o"
                                                 : "%c",
                      byte);
    }
    strbuf_putc(out, '"');
}

static int run_show(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    (void)result;
    const struct show_action *shown = (const struct show_action *)action;
    strbuf_puts(&host->out, action->name);
    for (size_t i = 0; i < shown->count; i++)
        print(&host->out, shown->kinds[i], args[i]);
    strbuf_putc(&host->out, '\n');
    return 0;
}

/* Its name leads from a line of output to the instruction in a listing. */
void show(struct generator *g, const struct ir_value *values, size_t count)
{
    struct arena *arena = g->b.program->arena;
    struct show_action *shown = arena_alloc(arena, sizeof(*shown) + count * sizeof(*shown->kinds));
    shown->action.run = run_show;
    shown->action.name = arena_printf(arena, "show%u", below(g, 100000));
    shown->count = count;
    for (size_t i = 0; i < count; i++)
        shown->kinds[i] = ir_type_of(g->b.function, values[i]).kind;
    ir_emit(&g->b, &shown->action, values, count);
}

void show_one(struct generator *g, struct ir_value value)
{
    show(g, &value, 1);
}

static int run_parity(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    (void)action;
    (void)host;
    result->bytes = args[0].number & 1 ? "odd" : "even";
    result->length = strlen(result->bytes);
    return 0;
}

struct ir_value ask_about(struct generator *g, struct ir_value number)
{
    static const struct ir_action PARITY = {.run = run_parity, .name = "parity"};
    struct ir_insn ask = {.op = IR_ASK, .action = &PARITY, .args = &number, .arg_count = 1};
    return ir_compute(&g->b, IR_STRING_OF(sizeof("even")), ask);
}

static void print_stats(struct strbuf *out, const struct agg_table *table,
                        const struct agg_row *row)
{
    struct agg_summary summary = agg_summary(table, row);
    strbuf_printf(out,
                  " count %" PRIu64 " sum %" PRId64 " min %" PRId64 " max %" PRId64
                  " squares %" PRIx64 ":%" PRIx64,
                  summary.count, summary.sum, summary.min, summary.max,
                  (uint64_t)(summary.squares >> 64), (uint64_t)summary.squares);
    for (uint32_t i = 0; i < ir_bucket_count(&agg_var(table)->stats); i++) {
        int64_t weight = agg_extract(table, row, IR_PART_BUCKET, i);
        if (weight)
            strbuf_printf(out, " [%u] %" PRId64, i, weight);
    }
}

static void print_row(struct strbuf *out, const struct agg_table *table, const struct agg_row *row)
{
    const struct ir_var *var = agg_var(table);
    strbuf_puts(out, var->name);
    for (uint32_t i = 0; i < var->key_count; i++)
        print(out, var->keys[i].kind, agg_key(table, row, i));
    strbuf_putc(out, ':');
    if (var->type.kind == IR_STATS)
        print_stats(out, table, row);
    else
        print(out, var->type.kind, agg_value(table, row));
    strbuf_putc(out, '\n');
}

/* By keys, as the order in which rows come from the kernel is not defined. */
static int run_dump(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    (void)args;
    (void)result;
    const struct ir_var *var = action->vars.items[0];
    struct agg_table *table = agg_table_of(host->store, var);
    VEC(struct agg_row *) rows = {0};
    for (struct agg_row *row = agg_first(table); row; row = agg_next(table, row))
        vec_push(NULL, &rows, row);
    for (uint32_t key = var->key_count; key--;)
        agg_sort(table, rows.items, rows.count, (struct ir_order){.by = IR_BY_KEY, .key = key});
    vec_each(row, &rows)
        print_row(&host->out, table, *row);
    vec_free(&rows);
    return 0;
}

void show_table(struct generator *g, struct ir_var *var)
{
    struct arena *arena = g->b.program->arena;
    struct ir_action *dump = arena_new(arena, struct ir_action);
    *dump = (struct ir_action){.run = run_dump, .name = arena_printf(arena, "dump_%s", var->name)};
    vec_push(arena, &dump->vars, var);
    ir_emit(&g->b, dump, NULL, 0);
}
