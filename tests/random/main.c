/*
 * Runs random programs on the evaluator and as eBPF, and compares what they print.
 *
 *   random-programs [--seed FIRST] [--count N] [--explain] [--host-only]
 *
 * --explain shrinks each program that fails, and lists it and its code. --host-only needs no
 * privilege, and checks only that the evaluator runs each program to its end.
 */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>

#include "ir/listing.h"
#include "trial.h"

struct test {
    uint64_t seed, count;
    bool explain, host_only;
    struct catalogue *catalogue;
    uint32_t kernel_probe;
    size_t lines; /* that were compared */
};

enum verdict {
    AGREED,
    DIFFERED,
    HOST_FAILED,
    KERNEL_FAILED
};

static void describe_difference(struct strbuf *out, const char *host, const char *kernel)
{
    size_t start = 0;
    size_t line = 1;
    for (size_t i = 0; host[i] && host[i] == kernel[i]; i++) {
        start = host[i] == '\n' ? i + 1 : start;
        line += host[i] == '\n';
    }
    strbuf_printf(out, "line %zu differs\n  evaluator: %.*s\n  kernel:    %.*s\n", line,
                  (int)strcspn(host + start, "\n"), host + start,
                  (int)strcspn(kernel + start, "\n"), kernel + start);
}

static const char *last_line(struct strbuf *text)
{
    const char *all = strbuf_text(text);
    const char *error = strstr(all, "error: ");
    const char *newline = text->length ? memrchr(all, '\n', text->length - 1) : NULL;
    return error ? error : newline ? newline + 1 : all;
}

static enum verdict judge(struct test *test, struct recipe recipe, struct strbuf *reason)
{
    struct strbuf host = {0};
    struct strbuf kernel = {0};
    enum verdict verdict = AGREED;
    reason->length = 0;
    recipe.probe = PROBE_BEGIN;
    if (trial_run(test->catalogue, recipe, false, &host) < 0) {
        verdict = HOST_FAILED;
        strbuf_printf(reason, "on the evaluator: %s", last_line(&host));
    }
    recipe.probe = test->kernel_probe;
    if (verdict == AGREED && !test->host_only) {
        if (trial_run(test->catalogue, recipe, false, &kernel) < 0) {
            verdict = KERNEL_FAILED;
            strbuf_printf(reason, "in the kernel: %s", last_line(&kernel));
        } else if (strcmp(strbuf_text(&host), strbuf_text(&kernel)) != 0) {
            verdict = DIFFERED;
            describe_difference(reason, host.data, kernel.data);
        }
    }
    for (size_t i = 0; i < host.length; i++)
        test->lines += host.data[i] == '\n';
    strbuf_free(&host);
    strbuf_free(&kernel);
    return verdict;
}

static bool find_statement(const struct recipe *recipe, size_t index, uint64_t *statement)
{
    struct arena arena = {0};
    statement_list statements = {0};
    generate(&arena, recipe, &statements);
    bool found = index < statements.count;
    if (found)
        *statement = statements.items[index];
    vec_free(&statements);
    arena_free(&arena);
    return found;
}

/* Omits each statement that the verdict does not depend on, until none is left to omit. */
static void shrink(struct test *test, struct recipe *recipe, enum verdict verdict)
{
    struct strbuf reason = {0};
    for (size_t before = SIZE_MAX; before != recipe->omitted.count;) {
        before = recipe->omitted.count;
        uint64_t statement;
        for (size_t i = 0; find_statement(recipe, i, &statement);) {
            vec_push(NULL, &recipe->omitted, statement);
            if (judge(test, *recipe, &reason) != verdict) {
                recipe->omitted.count--;
                i++;
            }
        }
    }
    strbuf_free(&reason);
}

static void explain(struct test *test, struct recipe recipe, enum verdict verdict)
{
    struct arena arena = {0};
    struct strbuf text = {0};
    shrink(test, &recipe, verdict);
    judge(test, recipe, &text);
    printf("shrunk: %s\n", strbuf_text(&text));
    text.length = 0;
    ir_list_program(&text, generate(&arena, &recipe, NULL));
    puts(strbuf_text(&text));
    trial_run(test->catalogue, recipe, true, &text);
    vec_free(&recipe.omitted);
    strbuf_free(&text);
    arena_free(&arena);
}

static uint64_t count_failures(struct test *test)
{
    struct strbuf reason = {0};
    uint64_t failures = 0;
    for (uint64_t seed = test->seed; seed < test->seed + test->count; seed++) {
        struct recipe recipe = {.seed = seed, .probe = test->kernel_probe};
        enum verdict verdict = judge(test, recipe, &reason);
        if (verdict == AGREED)
            continue;
        failures++;
        printf("seed %" PRIu64 ": %s", seed, strbuf_text(&reason));
        if (test->explain)
            explain(test, recipe, verdict);
    }
    strbuf_free(&reason);
    return failures;
}

/* Also reads the kernel's types, so that each trial's process need not. */
static int find_probe(struct test *test, struct error *error)
{
    probe_list found = {0};
    struct probe_pattern pattern = {"syscall", NULL, "getppid", "entry"};
    test->kernel_probe = PROBE_BEGIN;
    if (test->host_only)
        return 0;
    if (catalogue_match(test->catalogue, pattern, &found, error) < 0 || !found.count)
        return error_set(error, "there is no probe for getppid");
    test->kernel_probe = found.items[0]->id;
    return catalogue_btf(test->catalogue, error) ? 0 : -1;
}

static int run(struct test *test)
{
    struct arena arena = {0};
    struct error error = {0};
    uint64_t failures = 0;
    test->catalogue = catalogue_new(&arena);
    if (find_probe(test, &error) < 0) {
        fprintf(stderr, "%s\n", error.message);
    } else {
        failures = count_failures(test);
        printf("%" PRIu64 " programs, %zu lines, %" PRIu64 " failed\n", test->count, test->lines,
               failures);
    }
    catalogue_free(test->catalogue);
    arena_free(&arena);
    return failures || error.set;
}

int main(int argc, char **argv)
{
    static const struct option OPTIONS[] = {
        {"seed", required_argument, NULL, 's'}, {"count", required_argument, NULL, 'c'},
        {"explain", no_argument, NULL, 'e'},    {"host-only", no_argument, NULL, 'h'},
        {FIRE_OPTION, no_argument, NULL, 'f'},  {0},
    };
    struct test test = {.seed = 1, .count = 1};
    setlinebuf(stdout);
    if (prepare_process() < 0) {
        perror("random-programs");
        return 1;
    }
    for (int option; (option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1;) {
        if (option == 's' || option == 'c') {
            *(option == 's' ? &test.seed : &test.count) = strtoull(optarg, NULL, 10);
        } else if (option == 'e' || option == 'h') {
            *(option == 'e' ? &test.explain : &test.host_only) = true;
        } else if (option == 'f') {
            fire_probe();
            return 0;
        } else {
            return 2;
        }
    }
    return run(&test);
}
