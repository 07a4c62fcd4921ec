#include "report/locks.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/graphs.h"
#include "report/table.h"

enum field {
    NAME,
    TID,
    ACQUIRED,
    CONTENDED,
    AVG_WAIT,
    WAIT_TOTAL,
    WAIT_MAX,
    WAIT_MIN,
    WAIT_P50,
    WAIT_P90,
    WAIT_P99,
    AVG_HOLD,
    HOLD_TOTAL,
    HOLD_MAX,
    TYPE,
    ADDRESS,
    OWNER,
    OWNER_TID,
    CALLER,
    STACK,
    FIELD_COUNT
};

/* The first keys are perf's. */
static const struct column COLUMNS[FIELD_COUNT] = {
    {"name", "Name", COLUMN_TEXT},
    {"tid", "tid", COLUMN_NUMBER},
    {"acquired", "acquired", COLUMN_NUMBER},
    {"contended", "contended", COLUMN_NUMBER},
    {"avg_wait", "avg wait", COLUMN_SPAN},
    {"wait_total", "total wait", COLUMN_SPAN},
    {"wait_max", "max wait", COLUMN_SPAN},
    {"wait_min", "min wait", COLUMN_SPAN},
    {"wait_p50", "p50 wait", COLUMN_SPAN},
    {"wait_p90", "p90 wait", COLUMN_SPAN},
    {"wait_p99", "p99 wait", COLUMN_SPAN},
    {"avg_hold", "avg hold", COLUMN_SPAN},
    {"hold_total", "total hold", COLUMN_SPAN},
    {"hold_max", "max hold", COLUMN_SPAN},
    {"type", "type", COLUMN_TEXT},
    {"address", "address", COLUMN_TEXT},
    {"owner", "owner", COLUMN_TEXT},
    {"owner_tid", "owner tid", COLUMN_NUMBER},
    {"caller", "caller", COLUMN_TEXT},
    {"stack", "stack", COLUMN_TEXT},
};

struct fields {
    enum field items[FIELD_COUNT];
    size_t count;
};

static bool has_field(const struct fields *fields, enum field field)
{
    for (size_t i = 0; i < fields->count; i++)
        if (fields->items[i] == field)
            return true;
    return false;
}

static void add_field(struct fields *fields, enum field field)
{
    if (!has_field(fields, field))
        fields->items[fields->count++] = field;
}

static int parse_fields(const char *list, struct fields *fields, struct error *error)
{
    for (const char *word = list; word && *(word += strspn(word, ", "));) {
        size_t length = strcspn(word, ", ");
        int field = 0;
        while (field < FIELD_COUNT && (strlen(COLUMNS[field].key) != length ||
                                       strncmp(word, COLUMNS[field].key, length) != 0))
            field++;
        if (field == FIELD_COUNT) {
            error_set(error, "'%.*s' is not a field of the report", (int)length, word);
            return error_hint(error, "'sonde lock --help' lists them");
        }
        add_field(fields, field);
        word += length;
    }
    return 0;
}

int lock_report_check(const struct lock_report *report, struct error *error)
{
    struct fields keys = {0};
    if (parse_fields(report->fields, &(struct fields){0}, error) < 0 ||
        parse_fields(report->keys, &keys, error) < 0)
        return -1;
    for (size_t i = 0; i < keys.count; i++)
        if (COLUMNS[keys.items[i]].kind == COLUMN_TEXT)
            return error_set(error, "cannot sort by '%s', which is no number",
                             COLUMNS[keys.items[i]].key);
    return 0;
}

bool lock_report_has_stacks(const struct lock_report *report)
{
    struct fields shown = {0};
    parse_fields(report->fields, &shown, &(struct error){0});
    return report->view == LOCKS_BY_CALLER || report->view == LOCKS_BY_STACK ||
           (report->json && !report->fields) || has_field(&shown, CALLER) ||
           has_field(&shown, STACK);
}

/* A word matches itself too, since lockdep's names have brackets and stars. */
static bool is_listed(struct arena *arena, const char *patterns, const char *text)
{
    char *rest = patterns && text ? arena_strdup(arena, patterns) : NULL;
    for (const char *pattern; (pattern = strsep(&rest, ","));)
        if (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0)
            return true;
    return !patterns;
}

/* Sites that make one row. What they do not agree on is left out of `site`. */
struct group {
    struct lock_site site;
    struct lock_figures figures;
    struct dict holders; /* each to the time that was spent waiting for it */
    int64_t longest_ns;  /* of those: the site's holder's */
    int64_t heaviest_ns; /* the waits at the site that gave the name */
    struct cell cells[FIELD_COUNT];
    size_t serial;
};

struct grouping {
    const struct lock_report *report;
    struct locks *locks;
    struct arena arena;
    struct dict by_key;
    VEC(struct group *) groups;
};

/* "rwsem" of "rwsem:W". */
static const char *plain_type(struct locks *locks, const char *type)
{
    return locks_text(locks, type, type ? strcspn(type, ":") : 0);
}

static struct group *group_of(struct grouping *g, const struct lock_site *site)
{
    enum lock_view view = g->report->view;
    uintptr_t key[] = {(uintptr_t)site->name, (uintptr_t)plain_type(g->locks, site->type), 0, 0};
    if (view == LOCKS_BY_INSTANCE)
        key[2] = site->address, key[3] = site->pid;
    else if (view == LOCKS_BY_THREAD)
        key[0] = site->tid, key[1] = 0;
    else if (view != LOCKS_BY_CLASS)
        key[2] = (uintptr_t)(view == LOCKS_BY_CALLER ? site->caller : site->stack);
    /* A lock on the heap is one lock, from however many places it is taken. */
    if (view == LOCKS_BY_INSTANCE && site->pid && site->name == site->caller)
        key[0] = 0;
    struct group **known = (struct group **)dict_place(&g->arena, &g->by_key, key, sizeof(key));
    if (!*known) {
        *known = arena_new(&g->arena, struct group);
        **known = (struct group){*site, .serial = g->groups.count};
        vec_push(&g->arena, &g->groups, *known);
    }
    return *known;
}

static void join(struct grouping *g, const struct lock_tally *tally)
{
    const struct lock_site *site = &tally->site;
    struct group *group = group_of(g, site);
    struct lock_site *all = &group->site;
    const char *type = plain_type(g->locks, site->type);
    if (all->type != site->type)
        all->type = plain_type(g->locks, all->type) == type ? type : NULL;
    if (tally->figures.waits.sum > group->heaviest_ns) {
        group->heaviest_ns = tally->figures.waits.sum;
        all->name = site->name;
    }
    all->address = all->address == site->address ? site->address : 0;
    all->tid = all->tid == site->tid ? site->tid : -1;
    all->caller = all->caller == site->caller ? site->caller : NULL;
    all->stack = all->stack == site->stack ? site->stack : NULL;
    lock_merge(&group->figures, &tally->figures);
    if (!site->holder)
        return;
    int64_t **ns = (int64_t **)dict_place(&g->arena, &group->holders, &site->holder, 4);
    *ns = *ns ? *ns : arena_new(&g->arena, int64_t);
    if ((**ns += tally->figures.waits.sum) > group->longest_ns) {
        group->longest_ns = **ns;
        all->holder = site->holder;
    }
}

static void fill_cells(struct grouping *g, struct group *group)
{
    const struct lock_site *site = &group->site;
    const struct lock_figures *f = &group->figures;
    struct cell *cells = group->cells;
    cells[NAME] = text_cell(
        g->report->view == LOCKS_BY_THREAD ? locks_thread_name(g->locks, site->tid) : site->name);
    cells[TID] = number_cell_if(site->tid >= 0, site->tid);
    cells[ACQUIRED] = number_cell_if(f->acquired, (int64_t)f->acquired);
    cells[CONTENDED] = number_cell((int64_t)f->contended);
    cells[AVG_WAIT] = number_cell(f->contended ? f->waits.sum / (int64_t)f->contended : 0);
    cells[WAIT_TOTAL] = number_cell(f->waits.sum);
    cells[WAIT_MAX] = number_cell(f->waits.max);
    cells[WAIT_MIN] = number_cell(f->waits.min);
    for (int i = 0; i < 3 && f->waits.count; i++)
        cells[WAIT_P50 + i] = number_cell(lock_wait_percentile(f, (int[]){50, 90, 99}[i]));
    if (f->holds.count) {
        cells[AVG_HOLD] = number_cell(f->holds.sum / (int64_t)f->holds.count);
        cells[HOLD_TOTAL] = number_cell(f->holds.sum);
        cells[HOLD_MAX] = number_cell(f->holds.max);
    }
    cells[TYPE] = text_cell(site->type);
    if (site->address)
        cells[ADDRESS] = text_cell(arena_printf(&g->arena, "0x%" PRIx64, site->address));
    if (site->holder) {
        cells[OWNER] = text_cell(locks_thread_name(g->locks, site->holder));
        cells[OWNER_TID] = number_cell(site->holder);
    }
    cells[CALLER] = text_cell(site->caller);
    cells[STACK] = text_cell(site->stack);
}

static int larger_first(const void *left, const void *right, void *data)
{
    const struct fields *keys = data;
    const struct group *a = *(struct group *const *)left;
    const struct group *b = *(struct group *const *)right;
    for (size_t i = 0; i < keys->count; i++) {
        int64_t x = a->cells[keys->items[i]].number;
        int64_t y = b->cells[keys->items[i]].number;
        if (x != y)
            return x > y ? -1 : 1;
    }
    return a->serial < b->serial ? -1 : 1;
}

static bool any_has(const struct grouping *g, enum field field)
{
    vec_each(group, &g->groups)
        if ((*group)->cells[field].known)
            return true;
    return false;
}

/* Only lockdep gives no types. Its report is perf's, in perf's order. */
static bool is_of_lockdep(const struct grouping *g)
{
    return g->locks->tallies.count && !g->locks->tallies.items[0]->site.type &&
           any_has(g, ACQUIRED);
}

static bool is_shown_by_default(const struct grouping *g, enum field field)
{
    enum lock_view view = g->report->view;
    if (g->report->json || (field >= ACQUIRED && field <= WAIT_MIN))
        return true;
    if (field == TID || field == CALLER || field == STACK)
        return view == (field == TID      ? LOCKS_BY_THREAD
                        : field == CALLER ? LOCKS_BY_CALLER
                                          : LOCKS_BY_STACK);
    return field >= AVG_HOLD && field != ADDRESS && !is_of_lockdep(g) && any_has(g, field);
}

static struct table make_table(struct grouping *g)
{
    struct fields keys = {0};
    parse_fields(g->report->keys, &keys, &(struct error){0});
    add_field(&keys, is_of_lockdep(g) ? ACQUIRED : WAIT_TOTAL);
    add_field(&keys, ACQUIRED);
    if (g->groups.count)
        qsort_r(g->groups.items, g->groups.count, sizeof(void *), larger_first, &keys);

    struct fields shown = {{NAME}, 1};
    parse_fields(g->report->fields, &shown, &(struct error){0});
    for (int field = 0; field < FIELD_COUNT && !g->report->fields; field++)
        if (is_shown_by_default(g, field))
            add_field(&shown, field);
    struct column *columns = arena_array(&g->arena, struct column, shown.count);
    struct table table = {&g->arena, columns, .column_count = shown.count};
    for (size_t i = 0; i < shown.count; i++) {
        columns[i] = COLUMNS[shown.items[i]];
        table.sorted_by = shown.items[i] == keys.items[0] ? &columns[i] : table.sorted_by;
    }
    vec_each(group, &g->groups) {
        struct cell *row = table_add_row(&table);
        for (size_t i = 0; i < shown.count; i++)
            row[i] = (*group)->cells[shown.items[i]];
    }
    return table;
}

static bool is_wanted(void *data, const struct lock_site *site)
{
    struct grouping *g = data;
    return is_listed(&g->arena, g->report->names, site->name) &&
           (is_listed(&g->arena, g->report->types, site->type) ||
            is_listed(&g->arena, g->report->types, plain_type(g->locks, site->type)));
}

/* The table dies with the grouping's arena. */
static struct table tabulate(struct grouping *g, bool of_conditions)
{
    const char *condition = locks_text(g->locks, LOCK_TYPE_CONDITION, strlen(LOCK_TYPE_CONDITION));
    vec_each(item, &g->locks->tallies) {
        const struct lock_site *site = &(*item)->site;
        if (((*item)->figures.acquired || (*item)->figures.contended) &&
            (site->type == condition) == of_conditions && is_wanted(g, site))
            join(g, *item);
    }
    vec_each(group, &g->groups) {
        fill_cells(g, *group);
        free((*group)->figures.histogram);
    }
    return make_table(g);
}

static void print_part(struct strbuf *out, const struct lock_report *report, struct locks *locks,
                       bool of_conditions)
{
    struct grouping g = {report, .locks = locks};
    struct table table = tabulate(&g, of_conditions);
    if (report->json) {
        strbuf_puts(out, of_conditions ? ",\n\"conditions\":" : "{\"locks\":");
        table_json(out, &table, report->most);
    } else if (table.rows.count) {
        strbuf_puts(out, of_conditions ? "\nWaits for conditions, which are no contention:\n" : "");
        table_print(out, &table, report->most);
    } else if (!of_conditions) {
        strbuf_printf(out, "No thread waited for %s lock.\n",
                      report->names || report->types ? "such a" : "a");
    }
    arena_free(&g.arena);
}

void lock_report_print(struct strbuf *out, const struct lock_report *report, struct locks *locks)
{
    print_part(out, report, locks, false);
    print_part(out, report, locks, true);
    if (report->json) {
        strbuf_printf(out,
                      ",\n\"lost_events\":%" PRIu64 ",\"broken_sequences\":%" PRIu64
                      ",\"broken_locks\":%" PRIu64 "}\n",
                      locks->lost_events, locks->broken_sequences, locks->broken_locks);
        return;
    }
    if (locks->broken_sequences)
        strbuf_printf(out,
                      "\nLeft out: %" PRIu64 " broken sequences of events, of %" PRIu64 " locks\n",
                      locks->broken_sequences, locks->broken_locks);
    if (locks->lost_events)
        strbuf_printf(out, "\nLost events: %" PRIu64 "\n", locks->lost_events);
}

void lock_report_tables(struct page *page, const struct lock_report *report, struct locks *locks)
{
    for (int of_conditions = 0; of_conditions <= 1; of_conditions++) {
        struct grouping g = {report, .locks = locks};
        struct table table = tabulate(&g, of_conditions);
        if (table.rows.count || !of_conditions)
            page_table(page, of_conditions ? "conditions" : "locks",
                       of_conditions ? "Conditions, which are no contention" : "Locks", &table,
                       report->most);
        arena_free(&g.arena);
    }
    if (locks->broken_sequences)
        page_warning(page,
                     "Left out: %" PRIu64 " broken sequences of events, of %" PRIu64 " locks.",
                     locks->broken_sequences, locks->broken_locks);
}

void lock_report_page(struct page *page, const struct lock_report *report, struct locks *locks)
{
    struct grouping g = {report, .locks = locks};
    struct call_tree tree;
    graph_locks(&tree, locks, is_wanted, &g);
    page_fact(page, "Waiting for locks", COLUMN_SPAN, number_cell(tree.root.total));
    page_fact(page, "Lost events", COLUMN_NUMBER, number_cell((int64_t)locks->lost_events));
    page_flames(page, &(struct call_tree *){&tree}, tree.root.total > 0, PAGE_FLAME_BYTES);
    lock_report_tables(page, report, locks);
    call_tree_free(&tree);
    arena_free(&g.arena);
}
