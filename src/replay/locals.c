/* The variables of threads. The evaluator knows no threads, so each gets the thread as a first key.
 */
#include "opt/rewrite.h"
#include "replay/replayer.h"

enum {
    FEWEST_DEATHS_TO_SWEEP = 1024
};

struct keying {
    struct ir_value thread;
    bool is_fetched;
};

static bool add_key(struct ir_builder *b, struct ir_insn *insn, void *data)
{
    struct keying *keying = data;
    if (!keying->is_fetched)
        ir_add(b, (struct ir_insn){IR_CONTEXT, .dst = keying->thread, .context = IR_CTX_THREAD});
    keying->is_fetched = true;
    if (!insn->var || insn->var->scope != IR_THREAD || insn->op == IR_NEXT)
        return false;
    if (insn->op == IR_KEY) {
        insn->number++;
        return false;
    }
    struct ir_value *keys = arena_array(b->program->arena, struct ir_value, insn->arg_count + 1);
    keys[0] = keying->thread;
    for (uint32_t i = 0; i < insn->arg_count; i++)
        keys[i + 1] = insn->args[i];
    insn->args = keys;
    insn->arg_count++;
    if (insn->op == IR_WALK)
        insn->order.key++;
    return false;
}

static void add_keys(struct ir_program *program, struct ir_function *function)
{
    bool has_any = false;
    vec_each(insn, &function->insns)
        has_any |= insn->var && insn->var->scope == IR_THREAD;
    if (!has_any)
        return;
    struct ir_value thread = ir_local(&(struct ir_builder){program, function, {0}}, IR_I64);
    rewrite_function(program, function, add_key, &(struct keying){.thread = thread});
}

void locals_key_by_thread(struct replay *r)
{
    struct ir_program *program = r->plan.program;
    vec_each(function, &program->functions)
        add_keys(program, *function);
    vec_each(each, &program->vars) {
        struct ir_var *var = *each;
        if (var->scope != IR_THREAD)
            continue;
        struct ir_type *keys = arena_array(program->arena, struct ir_type, var->key_count + 1);
        keys[0] = IR_I64;
        for (uint32_t i = 0; i < var->key_count; i++)
            keys[i + 1] = var->keys[i];
        /* A thread keeps its row of a plain variable, which is then set with no allocation. */
        var->zero_deletes &= var->key_count > 0;
        var->keys = keys;
        var->key_count++;
        var->limit = 0;
        vec_push(program->arena, &r->thread_vars, var);
    }
}

void locals_clear(struct replay *r)
{
    vec_each(var, &r->thread_vars)
        agg_remove_all(agg_table_of(r->host->store, *var));
}

void locals_sweep(struct replay *r)
{
    size_t rows = 0;
    vec_each(var, &r->thread_vars)
        rows += agg_count(agg_table_of(r->host->store, *var));
    if (r->tasks.deaths - r->swept_deaths < FEWEST_DEATHS_TO_SWEEP + rows / 4)
        return;
    r->swept_deaths = r->tasks.deaths;
    vec_each(var, &r->thread_vars) {
        struct agg_table *table = agg_table_of(r->host->store, *var);
        for (struct agg_row *row = agg_first(table), *next; row; row = next) {
            int64_t key = agg_key(table, row, 0).number;
            const struct task *task = r->tasks.all.items[(uint32_t)key];
            next = agg_next(table, row);
            if (task->key != key || task->is_dead)
                agg_remove(table, row);
        }
    }
}
