/*
 * The D front end. Scripts pass through four stages, a folder each:
 *
 *   parse/    text to syntax; declarations take effect as they are read, as C's grammar demands
 *   check/    syntax to typed trees, once for each group of a clause's probes
 *   lower/    typed trees to the IR
 *   output/   what the host does with the records of the running program
 *
 * builtin/ gives each built-in variable, subroutine and action its part in those stages.
 */
#pragma once

#include <sys/types.h>

#include "ir/ir.h"
#include "lang/d/options.h"
#include "probe/catalogue.h"
#include "probe/retarget.h"
#include "sym/mark.h"

enum d_field {
    D_PROVIDER,
    D_MODULE,
    D_FUNCTION,
    D_NAME,
    D_FIELDS
};

struct d_script {
    const struct source *source;
    bool is_inline;          /* from the command line, so its last clause needs no braces */
    enum d_field last_field; /* what the last part of its probe descriptions names */
    uint32_t matches;        /* set by d_compile: how many probes it enables */
};

/* The caller owns all of this, and keeps it for as long as the compiler. */
struct d_request {
    struct arena *arena;
    struct catalogue *catalogue;
    struct retarget *map;
    struct d_options *options; /* pragmas and setopt() change them */
    VEC(struct d_script) scripts;
    VEC(const char *) arguments; /* $0, $1, ... */
    pid_t target;                /* $target, or 0 */
    int output_fd;
    words notes; /* set by d_compile: what the user should know of how the script was read */
};

struct d_compiler;

struct d_compiler *d_compiler_new(struct d_request *request, struct error *error);
/* The program's actions use the compiler, so free it after the run. */
void d_compiler_free(struct d_compiler *c);

/* Only reads the `provider` blocks of the scripts, and adds the probes that they declare. */
int d_read_providers(struct d_compiler *c, mark_declarations *probes);

/* Reads the scripts, with their pragmas. The three that follow come after it. */
int d_parse(struct d_compiler *c);
/* Whether a description may be of probes in a process, whose program must then be there. */
bool d_looks_into_processes(const struct d_compiler *c);
/* Only adds the probes that the scripts name to `probes`. */
int d_list_probes(struct d_compiler *c, probe_list *probes);
struct ir_program *d_compile(struct d_compiler *c);
