/* What the files that build the routines of runtime.h share. */
#pragma once

#include "ebpf/runtime.h"
#include "ebpf/unwinder.h"

struct routine {
    struct lir *l;
    const struct layout *layout;
    const struct kernel_facts *facts;
    struct runtime_limits limits;
    struct operand params[LIR_MAX_PARAMS];
    lir_label fail;          /* returns 0 */
    struct operand unwinder; /* in those that work on one: a pointer to it */
};

/* The place at an offset in the shared memory. The routine fails if there is none. */
struct address checked(struct routine *r, struct operand offset);

#define STATE(r, field) at((r)->unwinder, offsetof(struct unwinder, field))
#define GET(r, field) lir_load_sized((r)->l, STATE(r, field), sizeof(((struct unwinder *)0)->field))
#define SET(r, field, value) \
    lir_store_sized((r)->l, STATE(r, field), sizeof(((struct unwinder *)0)->field), value)

/* values.c */
void build_hash(struct routine *r);
void build_equal(struct routine *r);
void build_copy(struct routine *r);
void build_length(struct routine *r);
void build_join(struct routine *r);
void build_compare(struct routine *r);
void build_bounded_bucket(struct routine *r);
void build_task_id(struct routine *r);

/* mappings.c */
void enter_with_unwinder(struct routine *r);
/* Runs a callback until it returns 1, or `times` times. It starts with enter_repeated. */
void repeat(struct routine *r, enum function callback, int64_t times);
void enter_repeated(struct routine *r);
/* Sends the unwinder's news with this much of its union. The result is 0 unless there is no room.
 */
struct operand send_news(struct routine *r, int kind, struct operand size);
/* Starts on the current process; the routine fails if it has no memory. */
void begin_in_process(struct routine *r);
struct operand process_id(struct routine *r);
void build_locate(struct routine *r);
void build_find_slot(struct routine *r);
void build_find_mapping(struct routine *r);
void build_announce_file(struct routine *r);
void build_add_name(struct routine *r);

/* unwinder.c */
/* The innermost of the thread's calls that have a return probe, or 0. */
struct operand first_probed_return(struct routine *r);
void build_unwind(struct routine *r);
void build_unwind_step(struct routine *r);
void build_find_row(struct routine *r);
void build_find_return(struct routine *r);

/* stack_copy.c */
/* Sends all that the host needs to go on, under the ticket in the news. */
void send_copy(struct routine *r);
void build_send_code(struct routine *r);
void build_send_return(struct routine *r);
void build_send_page(struct routine *r);
