/* The system calls that link a program to sites in user programs. They fail as those of hook.h do.
 */
#pragma once

#include "probe/user.h"

enum {
    ATTACH_UPROBE_BATCH = 48 /* BPF_TRACE_UPROBE_MULTI, which Linux 6.1's headers lack */
};

struct user_hook {
    const struct probe *probe;
    struct user_site site;
    uint64_t cookie;
};

/* The program for a SITE_QUESTION. */
int hook_load_answer(const struct user_hook *hook, bool batched);
int hook_link_user(int program, const struct user_hook *hook);
/* Sites of one file and pid, either all on return or none: it links them all, or none. */
int hook_link_user_batch(int program, const struct user_hook *hooks, size_t count);
/* Found by trying. SONDE_WITHOUT=batch rules it out. */
bool hook_has_user_batch(void);
