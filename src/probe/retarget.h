/*
 * --map OLD=NEW: points a script at another probe without editing it. Each side is a bare function
 * name or a whole probe point in the script's language. A return stays a return:
 *
 *   lock_kernel=rtnl_lock                         in any probe point that names the function
 *   lock_kernel=process("./a").function("lock")   the whole point goes, but for its .return
 *   fbt::lock_kernel:entry=syscall::read:entry    and fbt::lock_kernel:return likewise
 *   kernel.function("f").return=kernel.trace("t") only the return, and it is not carried
 *
 * A front end passes each probe point through retarget_apply before it resolves it.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct retarget_point {
    /* The point as it is spelt, without a final ".return", ".call", ":return" or ":entry". */
    const char *stem;
    const char *function; /* the function that it names, or NULL */
    bool is_return;
};

/* A zeroed one maps nothing. */
struct retarget {
    VEC(struct retarget_rule) rules;
};

struct retarget_rule {
    const char *option;
    struct retarget_point from, to; /* a bare name has no stem, and a whole point no function */
    bool used;
};

/* Adds the rule "OLD=NEW". It is kept in `arena`. */
int retarget_add(struct arena *arena, struct retarget *map, const char *option,
                 struct error *error);

/*
 * Returns whether a rule matched; the first one does, and its result is not mapped again. If so,
 * `point` has a new `function` and no `stem`, to be put where the old function stood (or probed in
 * the kernel, if the old point named none); or it has a new `stem`, to be parsed, and no
 * `function`. `is_return` says whether the new point is a return.
 */
bool retarget_apply(struct retarget *map, struct retarget_point *point);

/* Once the script is lowered: fails if a rule matched nothing, which is likely a misspelling. */
int retarget_check_used(const struct retarget *map, struct error *error);
