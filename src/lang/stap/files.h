/*
 * A script's own files, which fire its procfs probes. Only a kernel module can add to /proc, so
 * they are FIFOs in /var/tmp/systemtap-USER/MODULE, as with SystemTap's BPF runtime.
 */
#pragma once

#include <termios.h>

#include "base/strbuf.h"
#include "probe/probe.h"

struct script_file;

/* What a script's files share. */
struct script_files {
    const char *module;
    size_t most_written; /* bytes in one firing */
    VEC(struct script_file *) list;
    struct script_file *firing; /* NULL outside their handlers */
};

enum file_kind {
    FILE_READ,
    FILE_WRITTEN,
    FILE_INPUT, /* standard input, a byte at a time */
};

struct script_file {
    struct probe_trigger trigger; /* first, to be cast from */
    struct script_files *files;
    enum file_kind kind;
    const char *name;
    mode_t mode;
    struct strbuf value; /* $value */

    int folder_fd;
    int pipe_fd, answer_fd; /* of a file that is read: for the next reader, and for this one */

    struct strbuf line; /* of input, so far */
    bool wants_keys, has_changed_terminal;
    struct termios terminal;
};

/* The one of that kind and name, which is made if it is new. Nothing is opened yet. */
struct script_file *script_file(struct arena *arena, struct script_files *files,
                                enum file_kind kind, const char *name);
