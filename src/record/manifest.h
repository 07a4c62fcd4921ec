/*
 * What a recording for a script holds, beside its events: DIR/script.json, and the types in
 * DIR/types. It says what was recorded at each probe, and all that the script's compiler asked of
 * the machine, so that the script compiles to the same program anywhere.
 */
#pragma once

#include "opt/needs.h"
#include "probe/recorded.h"

/* The `source` of a sonde_read event. */
enum logged_source {
    LOGGED_KERNEL,
    LOGGED_USER,
    LOGGED_PLACE, /* of the user address */
    LOGGED_TID,   /* of the task at the address */
    LOGGED_RANDOM,
};

struct manifest_handler {
    probe_list probes; /* not filled in by manifest_read */
    uint64_t gate;     /* see opt/gate.h */
    VEC(const char *) needs;
};

struct manifest {
    struct arena *arena;
    struct catalogue *catalogue;
    uint64_t identity;
    size_t note_count; /* the catalogue's first notes are the script's */
    VEC(struct manifest_handler) handlers;
    bool reads_kernel;

    struct dict by_label;      /* once it is read: the handlers */
    struct dict labels, taken; /* by the probe's id; the other way */
    VEC(struct btf *) types;   /* those of programs, once it is read */
};

/* The name of the probe's events, which no other probe has. */
const char *manifest_label(struct manifest *manifest, const struct probe *probe);
/* Whether every event has it, or the replay itself does. */
bool context_is_in_every_event(enum ir_context context);
/* Whether a handler of the host asks for what only a recording of it would have. */
bool needs_recording(const struct needs *needs);
/* The need as a manifest lists it; NULL if it is always met. */
const char *manifest_need(struct arena *arena, const struct need *need);

int manifest_write(struct manifest *manifest, const char *folder, struct error *error);
/* Makes the catalogue that of the recorded machine. Free it even if this fails. */
int manifest_read(struct manifest *manifest, const char *folder, struct recorded_machine machine,
                  struct error *error);
void manifest_free(struct manifest *manifest);

/* For manifest_write.c and manifest_read.c. */
#define MANIFEST_FILE "script.json"
#define KERNEL_TYPES "types/kernel"
#define PROGRAM_TYPES "types/program-"
#define ADDED_TYPES "types/added-" /* on top of the kernel's */
#define HOOK_NAMES "derived fentry fexit kprobe kretprobe uprobe uretprobe"
extern const enum probe_hook manifest_hooks[7];

enum {
    USUAL_FRAMES = 127 /* a recorded stack has room for these at the least */
};
