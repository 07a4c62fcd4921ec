/* A plan's programs in the kernel: generated, loaded and attached, but not armed. */
#pragma once

#include "ebpf/generate.h"
#include "live/attach.h"
#include "live/maps.h"

struct load_options {
    size_t ring_size; /* 0 for the default */
    bool show_verifier_log;
};

struct loaded {
    struct ebpf_image image;
    struct maps maps;
    struct attachments *attachments;
    int *service_fds; /* for each program of the image */
};

/* Call loader_close even if it fails. */
int loader_open(struct loaded *loaded, const struct plan *plan, struct load_options options,
                struct error *error);
void loader_close(struct loaded *loaded);

int loader_run_service(struct loaded *loaded, const struct ir_function *service,
                       struct error *error);
/* For a service that is not of the plan: returns the descriptor to run it by, or -1. */
int loader_add_service(struct loaded *loaded, const struct ebpf_program *program,
                       struct strbuf *log, struct error *error);
/* For a program that is not of the plan. `*probe` must last. */
int loader_add_program(struct loaded *loaded, struct ebpf_program *program,
                       const struct probe *const *probe, struct strbuf *log, struct error *error);
int loader_run(int service_fd, struct error *error);
/* Where a shared variable with no keys is. */
void *loader_scalar(const struct loaded *loaded, const struct ir_var *var);

static inline struct control *loader_control(const struct loaded *loaded)
{
    return (struct control *)loaded->maps.memory.bytes;
}
