/*
 * What a handler knows of the site of a user probe that fired. The attach cookie has the probe's id
 * in its low half, and in its high half the offset of this row in the shared memory.
 */
#pragma once

#include "ebpf/layout.h"
#include "ebpf/lir.h"
#include "probe/user.h"

struct site_row {
    uint32_t pid; /* 0 for any */
    uint32_t count;
    struct location values[];
};

static inline void site_row_write(const struct user_site *site, struct strbuf *out)
{
    strbuf_add(out, &(struct site_row){site->pid, site->value_count}, sizeof(struct site_row));
    strbuf_add(out, site->values, site->value_count * sizeof(struct location));
}

static inline uint64_t site_cookie(const struct probe *probe, const struct user_site *site)
{
    return (uint64_t)site->row << 32 | probe->id;
}

/* The bodies of RUNTIME_SITE_PID and RUNTIME_SITE_VALUE, which run on into `fail`. */
void site_row_build_pid(struct lir *l, const struct layout *layout, const struct operand *params,
                        lir_label fail);
void site_row_build_value(struct lir *l, const struct layout *layout, const struct operand *params,
                          lir_label fail);
