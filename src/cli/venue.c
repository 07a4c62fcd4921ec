#include "cli/venue.h"

#include <stdio.h>

#include "base/output.h"
#include "base/quantity.h"
#include "cli/commands.h"
#include "lang/source.h"
#include "lang/stap/prologue.h"
#include "lang/words.h"
#include "probe/recorded.h"
#include "replay/replay.h"

enum {
    LONGEST_SPELLING = 400 /* that a hint has room for */
};

/* The command line, less what is about this trace and this output. */
static const char *spell_command(struct arena *arena, char **argv)
{
    const char *process_flag = strcmp(basename(argv[0]), "stap") == 0 ? "-x" : "-p";
    words kept = {0};
    vec_push(arena, &kept, basename(argv[0]));
    for (char **word = argv + 1; *word; word++) {
        const char *name = arena_strndup(arena, *word, strcspn(*word, "="));
        if (is_among(name, "--from --kallsyms --html") || strcmp(name, "-o") == 0 ||
            strcmp(name, process_flag) == 0)
            word += word[1] && !strchr(*word, '=');
        else if (!is_among(*word, "-- --json"))
            vec_push(arena, &kept, *word);
    }
    return words_quote(arena, &kept);
}

void venue_identify(struct venue *venue, const char *text)
{
    venue->identity = hash_bytes((uint64_t[]){venue->identity, hash_bytes(text, strlen(text))},
                                 2 * sizeof(uint64_t));
}

/* 0 is that of no script. */
static uint64_t identity_of(const struct venue *venue)
{
    return venue->has_unseen_text ? 0 : venue->identity;
}

/*
 * A tool whose text has changed since a release, but that needs no more of a recording than it did,
 * still takes the recordings that were made for it then. Returns their identity, or the script's.
 */
static uint64_t former_identity(uint64_t identity)
{
    static const struct {
        uint64_t now, before;
    } CHANGES[] = {{0xa306a0b5015b74e7, 0xbe5de6c44921a30f},  /* block-latency */
                   {0xf11728c5f372085b, 0x1a9bc30dfe7dbcb8}}; /* syscall-latency */
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++)
        if (CHANGES[i].now == identity)
            return CHANGES[i].before;
    return identity;
}

int venue_allow_command(const struct venue *venue, struct error *error)
{
    if (!venue->from)
        return 0;
    error_set(error, "-c cannot be used with --from: a trace holds what has already run");
    return error_hint(error, "name one of its processes by its id instead");
}

static int open_replay(struct venue *venue, struct catalogue *catalogue, char **argv, pid_t *target,
                       struct error *error)
{
    const char *spelling =
        venue->caller.spelling ? venue->caller.spelling : spell_command(venue->arena, argv);
    const char *advice = arena_printf(
        venue->arena, "to capture what the script needs: sudo sonde record --for %s -- COMMAND",
        strlen(spelling) < LONGEST_SPELLING ? spelling : "SCRIPT");
    venue->replay = replay_open(
        venue->arena, catalogue,
        (struct replay_options){venue->from, venue->kallsyms, advice, identity_of(venue),
                                former_identity(identity_of(venue)), *target},
        error);
    if (venue->replay)
        *target = replay_target(venue->replay);
    return venue->replay ? 0 : -1;
}

int venue_open(struct venue *venue, struct catalogue *catalogue, char **argv, pid_t *target,
               struct error *error)
{
    const struct record_options *recording = venue->caller.recording;
    if (recording && (venue->from || *target))
        return error_set(error, "with --for, the command or process is given to sonde record "
                                "itself, and there is no --from");
    if (venue->kallsyms && !venue->from)
        return error_set(error, "--kallsyms is for the trace of --from");
    if (venue->from)
        return open_replay(venue, catalogue, argv, target, error);
    if (recording)
        catalogue_keep_notes(catalogue);
    if (recording && recording->target)
        *target = target_pid(recording->target);
    return 0;
}

int venue_complete(struct venue *venue, struct ir_program *program, struct catalogue *catalogue,
                   struct error *error)
{
    if (venue->replay)
        replay_claim_probes(venue->replay, program);
    return venue->caller.recording
               ? 0
               : stap_add_prologues(program, catalogue, venue->is_lenient, error);
}

int venue_run(struct venue *venue, struct ir_program *program, struct catalogue *catalogue,
              struct session_options *session, struct session_result *result, struct error *error)
{
    session->feed = venue->replay ? replay_feed(venue->replay) : NULL;
    if (!venue->caller.recording || session->compile_only)
        return session_run(program, catalogue, session, result, error);
    struct record_options options = *venue->caller.recording;
    options.script =
        &(struct record_script){program, catalogue, identity_of(venue), venue->is_lenient};
    options.time_limit_ns = session->time_limit_ns;
    *result = (struct session_result){0};
    return cli_write_trace(&options, error);
}

void venue_close(struct venue *venue)
{
    replay_close(venue->replay);
}
