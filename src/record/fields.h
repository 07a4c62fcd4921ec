/* From a probe's typed arguments to the fields of an event. */
#pragma once

#include "record/recorder.h"

/* A value of one of the kernel's types. */
struct typed {
    struct ir_value value;
    struct kernel_type type;
    bool in_memory; /* `value` is its address */
};

/* As kernel_offset_of. */
int64_t member_offset(struct recorder *r, const char *struct_name, const char *path);
/* Follows a path such as "1.q.disk.major": an argument by its number, then members. */
struct typed typed_at(struct clause *c, const struct probe *probe, const char *path);
/* These give 0 or "" for what cannot be read. */
struct ir_value typed_number(struct clause *c, struct typed typed);
/* Adds it to the clause's record, as a text if it is of characters, and returns its field. */
struct written_field typed_field(struct clause *c, struct typed typed, const char *name,
                                 enum ir_space space);
