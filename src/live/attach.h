/* Loading programs into the kernel and hooking them to their probes. */
#pragma once

#include <linux/bpf.h>

#include "probe/catalogue.h"

/* A program for the kernel. Its BTF and function table describe its subprograms. */
struct program_image {
    const struct bpf_insn *insns;
    uint32_t insn_count;
    int btf_fd;
    const struct bpf_func_info *functions;
    uint32_t function_count;
};

/* Owns every descriptor that keeps a program loaded or attached. */
struct attachments;

/* Returns -1, with the remedy in one line, if this process may not trace. */
int attach_check_privilege(struct error *error);

struct attachments *attachments_new(struct catalogue *catalogue);

/*
 * Loads the program, and attaches it to probes that share one hook. If the verifier refuses it,
 * `log` gets what the verifier said, and is otherwise left empty.
 */
int attachments_add(struct attachments *attachments, const struct program_image *image,
                    const struct probe *const *probes, size_t probe_count, struct strbuf *log,
                    struct error *error);
/* Loads a raw tracepoint program that is only run on request. Returns its descriptor, or -1. */
int attachments_add_service(struct attachments *attachments, const struct program_image *image,
                            struct strbuf *log, struct error *error);

/* The firings that the kernel knows it did not run a handler for. */
uint64_t attachments_missed(struct attachments *attachments);
/* Detaches, without making the caller wait for each probe in turn. */
void attachments_free(struct attachments *attachments);
