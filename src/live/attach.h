/* Loading programs into the kernel and hooking them to their probes. */
#pragma once

#include "probe/hook.h"

/* Owns every descriptor that keeps a program loaded or attached. */
struct attachments;

/* Returns -1, with the remedy in one line, if this process may not trace. */
int attach_check_privilege(struct error *error);

/* What to do about an errno from attaching to this hook. NULL if one probe alone is at fault. */
const char *attach_remedy(enum probe_hook hook, int failure);

/* Attaches an empty program to the probe, and detaches it again. */
int attach_try(struct catalogue *catalogue, const struct probe *probe, struct error *error);

struct attachments *attachments_new(struct catalogue *catalogue);

/* A program, and the probes that it is to be added for: none if it is a service. */
struct attachment {
    struct program_image image;
    const struct probe *const *probes;
    size_t probe_count;
};

/* Saves time if it is called before they are added, with these images. */
void attachments_prepare(struct attachments *attachments, struct attachment *each, size_t count);
/*
 * Loads the program, and attaches it to probes that share one hook. If the verifier refuses it,
 * `log` gets what the verifier said, and is otherwise left empty. A probe that only a wildcard
 * asked for, and that the kernel will not have, is left out with a warning on stderr.
 */
int attachments_add(struct attachments *attachments, const struct program_image *image,
                    const struct probe *const *probes, size_t probe_count, struct strbuf *log,
                    struct error *error);
/* Attaches the sites that user probes have gained since they were added. */
int attachments_add_sites(struct attachments *attachments, struct error *error);
/* Loads a raw tracepoint program that is only run on request. Returns its descriptor, or -1. */
int attachments_add_service(struct attachments *attachments, const struct program_image *image,
                            struct strbuf *log, struct error *error);

/* Whether any belong to one CPU, and end when that goes offline. */
bool attachments_are_on_cpus(const struct attachments *attachments);
/* Replaces those of a CPU that has gone offline or come online. */
int attachments_renew_on(struct attachments *attachments, uint32_t cpu, struct error *error);

/* The firings that the kernel knows it did not run a handler for. */
uint64_t attachments_missed(struct attachments *attachments);
/* Detaches, without making the caller wait for each probe in turn. */
void attachments_free(struct attachments *attachments);
