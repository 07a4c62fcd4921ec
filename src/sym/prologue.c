#include "sym/prologue.h"

#include "sym/cfi.h"

#ifdef __x86_64__

enum {
    MAX_PROLOGUE = 24 /* Go checks its stack before it sets up the frame */
};

void prologue_add_rows(struct bytes function, uint64_t offset, unwind_table *table)
{
    static const uint8_t LANDING_PAD[] = {0xf3, 0x0f, 0x1e, 0xfa};
    static const uint8_t SET_UP[] = {0x55, 0x48, 0x89, 0xe5}; /* push %rbp; mov %rsp, %rbp */
    size_t size = function.size < MAX_PROLOGUE ? function.size : MAX_PROLOGUE;
    const uint8_t *push = memmem(function.data, size, SET_UP, sizeof(SET_UP));
    unwind_table_add(table, offset,
                     (struct unwind_row){0, 8, RULE_PLAIN, UNWIND_SP, {SAVED_NOT, SAVED_NOT}});
    if (push) {
        offset += push - function.data;
        unwind_table_add(table, offset + 1,
                         (struct unwind_row){0, 16, RULE_PLAIN, UNWIND_SP, {-2, SAVED_NOT}});
        unwind_table_add(table, offset + sizeof(SET_UP), UNWIND_GUESS);
    } else {
        bool padded = size >= sizeof(LANDING_PAD) &&
                      memcmp(function.data, LANDING_PAD, sizeof(LANDING_PAD)) == 0;
        unwind_table_add(table, offset + (padded ? sizeof(LANDING_PAD) : 0) + 1, UNWIND_GUESS);
    }
}

#else

/* Either adds a constant to sp, or takes one from it, and leaves that in x29. */
static bool sets_frame_pointer(const uint8_t *code)
{
    uint32_t word;
    memcpy(&word, code, sizeof(word));
    return (word & 0xbf8003ff) == 0x910003fd;
}

/* A function that never sets the frame pointer calls no other, and keeps its link register. */
void prologue_add_rows(struct bytes function, uint64_t offset, unwind_table *table)
{
    size_t end = 0;
    for (bool is_set = false; !is_set && end + 4 <= function.size; end += 4)
        is_set = sets_frame_pointer(function.data + end);
    unwind_table_add(table, offset,
                     (struct unwind_row){0, 0, RULE_GUESS, UNWIND_SP, {SAVED_NOT, SAVED_NOT}});
    unwind_table_add(table, offset + end, UNWIND_GUESS);
}

#endif
