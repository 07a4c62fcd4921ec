/* Events of system calls, which the formats give by name, or by number with raw arguments. */
#pragma once

#include "probe/syscall_table.h"
#include "trace/event.h"

enum {
    CALL_NUMBER_LIMIT = 1024
};

struct call_kind {
    enum {
        NOT_A_CALL,
        CALL_ENTRY,
        CALL_RETURN
    } edge;
    const char *name; /* NULL if each event has a number, or is of an unknown call */
    bool is_compat;
};

struct call_kind call_kind_of(const struct event_class *class);
/* NULL if no call has that number. */
const struct syscall_row *call_numbered(const struct event_class *class, int64_t number);
/*
 * For a class of entries to one call: the index of each argument's field, or -1. Fields have the
 * names of the kernel's parameters. LTTng leaves out those that a call only fills in.
 */
void call_argument_fields(const struct event_class *class, const char *name,
                          int fields[SYSCALL_MAX_PARAMETERS]);
