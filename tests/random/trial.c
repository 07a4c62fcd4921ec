#include "trial.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "live/session.h"

enum {
    TIME_LIMIT_SECONDS = 200
};

int prepare_process(void)
{
    void *wanted = (void *)SAMPLE_MEMORY; // NOLINT(performance-no-int-to-ptr)
    if (mmap(wanted, SAMPLE_MEMORY_SIZE, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != wanted)
        return -1;
    fill_sample_memory(wanted);
    return prctl(PR_SET_NAME, "random-programs");
}

void fire_probe(void)
{
    for (uint32_t i = 0; i < FIRINGS; i++)
        syscall(SYS_getppid, firing_arg(i, 0), firing_arg(i, 1), firing_arg(i, 2));
}

static void run_session(struct catalogue *catalogue, struct recipe recipe,
                        struct session_options options, struct error *error)
{
    struct target *target = NULL;
    if (recipe.probe != PROBE_BEGIN) {
        target = target_start((char *[]){"/proc/self/exe", "--" FIRE_OPTION, NULL}, error);
        if (!target)
            return;
        recipe.pid = target_pid(target);
        options.targets = &target;
        options.target_count = 1;
    }
    struct arena arena = {0};
    struct session_result result;
    session_run(generate(&arena, &recipe, NULL), catalogue, &options, &result, error);
    arena_free(&arena);
    if (target)
        target_free(target);
}

struct tally {
    const char *what;
    unsigned long count;
};

static int compare_tallies(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->what, ((const struct tally *)b)->what);
}

/*
 * A slow run says its losses in parts, so they are added up. Cuts are left out: the optimiser drops
 * those of strings that nothing uses. Returns whether there was nothing but losses.
 */
static bool add_complaints(struct strbuf *transcript, char *text)
{
    bool only_losses = true;
    VEC(struct tally) tallies = {0};
    for (char *rest, *line = strtok_r(text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        const char *prefix = "sonde: ";
        char *what = line;
        unsigned long count = 0;
        if (strncmp(line, prefix, strlen(prefix)) == 0)
            count = strtoul(line + strlen(prefix), &what, 10);
        only_losses &= count > 0;
        if (!count)
            strbuf_printf(transcript, "%s\n", line);
        else if (!strstr(what, "strings cut"))
            vec_push(NULL, &tallies, (struct tally){what, count});
    }
    if (tallies.count)
        qsort(tallies.items, tallies.count, sizeof(*tallies.items), compare_tallies);
    vec_each(tally, &tallies) {
        if (tally < &vec_last(&tallies) && compare_tallies(tally, tally + 1) == 0)
            tally[1].count += tally->count;
        else
            strbuf_printf(transcript, "%lu%s\n", tally->count, tally->what);
    }
    vec_free(&tallies);
    return only_losses;
}

static void take_contents(int fd, struct strbuf *out)
{
    lseek(fd, 0, SEEK_SET);
    file_read_fd(fd, SIZE_MAX, out);
    close(fd);
}

int trial_run(struct catalogue *catalogue, struct recipe recipe, bool list_code,
              struct strbuf *transcript)
{
    struct session_options options = {.output_fd = memfd_create("output", MFD_CLOEXEC),
                                      .list_code = list_code,
                                      .show_verifier_log = list_code};
    int complaints_fd = memfd_create("complaints", MFD_CLOEXEC);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        struct error error = {0};
        alarm(TIME_LIMIT_SECONDS);
        if (!list_code)
            dup2(complaints_fd, STDERR_FILENO);
        run_session(catalogue, recipe, options, &error);
        if (error.set)
            fprintf(stderr, "error: %s %s\n", error.message, error.hint);
        exit(error.set); /* not _exit, so that a sanitizer looks for leaks */
    }
    int status = -1;
    waitpid(child, &status, 0);

    struct strbuf complaints = {0};
    take_contents(options.output_fd, transcript);
    take_contents(complaints_fd, &complaints);
    bool only_losses = add_complaints(transcript, (char *)strbuf_text(&complaints));
    strbuf_free(&complaints);
    if (WIFSIGNALED(status))
        strbuf_printf(transcript, "killed: %s\n", strsignal(WTERMSIG(status)));
    return status || !only_losses ? -1 : 0;
}
