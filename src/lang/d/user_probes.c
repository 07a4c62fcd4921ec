/*
 * shop*:::sold and shop123:::sold are two probes to the catalogue, and would fire apart. To a
 * script they are one in process 123: its clauses run in order and share this-> variables. So where
 * a script has both, the clauses of the second go on the first, and ask for the pid.
 */
#include "lang/d/compiler.h"
#include "probe/user_late.h"

static bool is_usdt(const struct probe *probe)
{
    return probe->sites && probe->sites->mark && !user_is_spare(probe);
}

static const char *key_of(struct d_compiler *c, const struct probe *probe)
{
    return arena_printf(c->arena, "%s:%s:%s:%s", probe->sites->mark->provider, probe->module,
                        probe->function, probe->name);
}

static bool covers(const struct probe *general, const struct probe *own)
{
    vec_each(site, &general->sites->list)
        if (site->file == own->sites->list.items[0].file)
            return true;
    return false;
}

static void join_in(struct d_compiler *c, struct d_clause *clause, const struct dict *generals)
{
    enum {
        WHOLE = 1,
        NARROWED
    };
    uint8_t *kept = xcalloc(catalogue_count(c->request->catalogue) + 1, 1);
    probe_list joined = {0};
    vec_each(probe, &clause->probes)
        kept[(*probe)->id] = WHOLE;
    vec_each(each, &clause->probes) {
        const struct probe *probe = *each;
        const struct probe *general = is_usdt(probe) ? dict_get(generals, key_of(c, probe)) : NULL;
        if (!general || general == probe || !covers(general, probe)) {
            vec_push(c->arena, &joined, probe);
        } else if (kept[general->id] != WHOLE) {
            if (!kept[general->id])
                vec_push(c->arena, &joined, general);
            kept[general->id] = NARROWED;
            vec_push(c->arena, &clause->narrowed,
                     (struct d_process_probe){general, probe->sites->list.items[0].pid});
        }
    }
    clause->probes = joined;
    free(kept);
}

void d_join_user_probes(struct d_compiler *c)
{
    struct dict generals = {0};
    vec_each(clause, &c->clauses)
        vec_each(probe, &(*clause)->probes)
            if (is_usdt(*probe) && user_is_for_any_process(*probe))
                dict_set(c->arena, &generals, key_of(c, *probe), (void *)*probe);
    for (size_t i = 0; generals.count && i < c->clauses.count; i++)
        join_in(c, c->clauses.items[i], &generals);
}
