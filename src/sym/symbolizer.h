/*
 * Names for the places and stacks of sym/stack.h. It knows files and not processes, so its memory
 * does not grow as they come and go. It reads nothing until it is asked, and owns what it returns.
 */
#pragma once

#include "sym/code_file.h"
#include "sym/kallsyms.h"
#include "sym/stack.h"

struct symbolizer;

/* The kernel's symbols are borrowed. */
struct symbolizer *symbolizer_new(struct kallsyms *kallsyms);
void symbolizer_free(struct symbolizer *symbolizer);

struct place_name {
    const char *module;    /* "vmlinux", a kernel module, a file's name; NULL if it is not known */
    const char *path;      /* of the file */
    const char *function;  /* or variable; NULL if it is not known */
    uint64_t offset, size; /* in the function, and of it */
    uint64_t address;      /* in a file, the one that it was linked for */
    bool is_variable;      /* in a file, only from symbolizer_variable */
};

enum {
    FRAME_NAME_ROOM = 300
};

/* What a flame graph calls a frame: its function, or else its module in brackets, in `room`. */
const char *flame_name(struct place_name name, char room[FRAME_NAME_ROOM]);

struct place_name symbolizer_name(struct symbolizer *symbolizer, uint64_t place);
/* The variable that lies `distance` bytes in memory from a place in a file, and is of that file. */
struct place_name symbolizer_variable(struct symbolizer *symbolizer, uint64_t place,
                                      uint64_t distance);
/* One place that stands for all those of the same function, or module. */
uint64_t symbolizer_function_of(struct symbolizer *symbolizer, uint64_t place);
uint64_t symbolizer_module_of(struct symbolizer *symbolizer, uint64_t place);

struct frames {
    const uint64_t *words; /* a place for each frame, and an address if `stride` is 2 */
    uint32_t count, stride;
    bool incomplete;
};

/* Of words that are a place and an address for each frame, and may end with a mark. */
static inline struct frames frames_of_pairs(const uint64_t *words, size_t count)
{
    bool incomplete = count && words[count - 2] == PLACE_INCOMPLETE;
    return (struct frames){words, count / 2 - incomplete, 2, incomplete};
}

#define INCOMPLETE_NAME "[incomplete]"

/* The frames of a stack, until the next call. */
struct frames symbolizer_frames(struct symbolizer *symbolizer, const void *stack, size_t size);
/*
 * Writes a stack to `room` bytes in the one form that all equal stacks share, which has no ticket.
 */
void symbolizer_settle(struct symbolizer *symbolizer, const void *stack, size_t size, void *out,
                       size_t room);

/* The most recent addresses to have been paired with places. Any other gives 0. */
void symbolizer_remember(struct symbolizer *symbolizer, uint64_t address, uint64_t place);
uint64_t symbolizer_recall(const struct symbolizer *symbolizer, uint64_t address);

/* Gives a place the name that it had on another machine. The strings are copied. */
void symbolizer_teach(struct symbolizer *symbolizer, uint64_t place, struct place_name name);

/* The rest is for whoever hears from the kernel. */

/* From now on, files are read with their tables. */
void symbolizer_keep_tables(struct symbolizer *symbolizer);
/* Two numbers may turn out to be one file. */
struct code_file *symbolizer_add_file(struct symbolizer *symbolizer, uint32_t number,
                                      struct file_identity identity, struct file_sighting sighting);
/* Looks for the file of some code in one more process, if it has not been found yet. */
void symbolizer_seek(struct symbolizer *symbolizer, pid_t pid, struct code_range range);
/* The file, read if it can be; NULL if there is none of that number. */
struct code_file *symbolizer_file(struct symbolizer *symbolizer, uint32_t number);
void symbolizer_answer(struct symbolizer *symbolizer, uint64_t ticket, const struct strbuf *frames);
