#include "live/loader.h"

#include <bpf/bpf.h>
#include <stdio.h>

#include "base/clock.h"
#include "live/signals.h"

/* For how long a service may keep finding its lock or its frames taken. */
#define SERVICE_PATIENCE_NS (10 * NS_PER_SECOND)

static struct program_image image_of(const struct loaded *loaded,
                                     const struct ebpf_program *program)
{
    return (struct program_image){program->code.items,      program->code.count,
                                  loaded->maps.btf_fd,      program->functions.items,
                                  program->functions.count, .verified = 0};
}

int loader_add_service(struct loaded *loaded, const struct ebpf_program *program,
                       struct strbuf *log, struct error *error)
{
    struct program_image image = image_of(loaded, program);
    return attachments_add_service(loaded->attachments, &image, log, error);
}

int loader_add_program(struct loaded *loaded, struct ebpf_program *program,
                       const struct probe *const *probe, struct strbuf *log, struct error *error)
{
    ebpf_bind(program, loaded->maps.fds);
    struct program_image image = image_of(loaded, program);
    return attachments_add(loaded->attachments, &image, probe, 1, log, error);
}

static int add_program(struct loaded *loaded, size_t index, const struct program_image *image,
                       struct strbuf *log, struct error *error)
{
    const struct handler *handler = loaded->image.programs.items[index].handler;
    /* A lone service reads the kernel's memory for END, which runs after a signal too. */
    if (signals_came() && loaded->image.programs.count > 1)
        return error_set(error, "interrupted while attaching");
    if (handler->service)
        loaded->service_fds[index] =
            attachments_add_service(loaded->attachments, image, log, error);
    else
        attachments_add(loaded->attachments, image, handler->probes.items, handler->probes.count,
                        log, error);
    if (error->set && log->length)
        error->span = handler->function->span;
    return error->set ? -1 : 0;
}

static int add_programs(struct loaded *loaded, struct strbuf *log, struct error *error)
{
    size_t count = loaded->image.programs.count;
    struct attachment *each = xcalloc(count, sizeof(*each));
    for (size_t i = 0; i < count; i++) {
        struct ebpf_program *program = &loaded->image.programs.items[i];
        const probe_list *probes = &program->handler->probes;
        ebpf_bind(program, loaded->maps.fds);
        each[i] = (struct attachment){image_of(loaded, program), probes->items, probes->count};
    }
    attachments_prepare(loaded->attachments, each, count);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = add_program(loaded, i, &each[i].image, log, error);
    free(each);
    return status;
}

static int load(struct loaded *loaded, const struct plan *plan, struct ebpf_options options,
                struct strbuf *log, struct error *error)
{
    if (ebpf_generate(&loaded->image, plan, options, error) < 0 ||
        maps_open(&loaded->maps, &loaded->image.layout, error) < 0)
        return -1;
    loaded->attachments = attachments_new(plan->catalogue);
    loaded->service_fds = xcalloc(loaded->image.programs.count, sizeof(int));
    return add_programs(loaded, log, error);
}

static bool was_too_much(struct strbuf *log)
{
    const char *text = strbuf_text(log);
    return strstr(text, "too large") || strstr(text, "too complex") || strstr(text, "Too large");
}

static void explain_refusal(struct strbuf *log, bool show, struct error *error)
{
    struct span span = error->span;
    *error = (struct error){0};
    if (was_too_much(log)) {
        error_at(error, span, NULL,
                 "the handlers of this probe are more than the kernel will verify");
        error_hint(error, "split them over several runs, or use shorter strings");
    } else if (strstr(strbuf_text(log), " bpf_probe_write_user#36\nprocessed")) {
        error_at(error, span, NULL, "this kernel does not let a handler write to a process");
        error_hint(error, "that takes CAP_SYS_ADMIN, and a kernel that is not in lockdown");
    } else {
        error_at(error, span, NULL,
                 "the kernel refused the code for this probe; that is a fault in sonde");
        error_hint(error, "please report it, with what SONDE_VERIFIER_LOG=1 prints");
    }
    if (show || getenv("SONDE_VERIFIER_LOG"))
        fputs(strbuf_text(log), stderr);
}

int loader_open(struct loaded *loaded, const struct plan *plan, struct load_options options,
                struct error *error)
{
    *loaded = (struct loaded){0};
    if (attach_check_privilege(error) < 0)
        return -1;
    struct strbuf log = {0};
    int status = load(loaded, plan, (struct ebpf_options){options.ring_size, false}, &log, error);
    if (status < 0 && was_too_much(&log)) {
        loader_close(loaded);
        *error = (struct error){0};
        log.length = 0;
        status = load(loaded, plan, (struct ebpf_options){options.ring_size, true}, &log, error);
    }
    if (status < 0 && log.length)
        explain_refusal(&log, options.show_verifier_log, error);
    strbuf_free(&log);
    return status;
}

void loader_close(struct loaded *loaded)
{
    if (loaded->attachments)
        attachments_free(loaded->attachments);
    maps_close(&loaded->maps);
    ebpf_image_free(&loaded->image);
    free(loaded->service_fds);
    *loaded = (struct loaded){0};
}

int loader_run(int service_fd, struct error *error)
{
    uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + SERVICE_PATIENCE_NS;
    for (;;) {
        LIBBPF_OPTS(bpf_test_run_opts, run);
        if (bpf_prog_test_run_opts(service_fd, &run) < 0)
            return error_errno(error, "cannot run a program in the kernel");
        if (run.retval == 0)
            return 0;
        if (clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            return error_set(error, "the kernel's handlers never let go of the global variables");
        /* The holder may be a handler that this thread has preempted. */
        nanosleep(&(struct timespec){0, 20000}, NULL);
    }
}

int loader_run_service(struct loaded *loaded, const struct ir_function *service,
                       struct error *error)
{
    size_t index = 0;
    while (loaded->image.programs.items[index].handler->service != service)
        index++;
    return loader_run(loaded->service_fds[index], error);
}

void *loader_scalar(const struct loaded *loaded, const struct ir_var *var)
{
    return loaded->maps.memory.bytes + loaded->image.layout.storage[var->id].offset;
}
