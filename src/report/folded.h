/* Folded stacks, as flame graph tools read them: "outermost;...;innermost VALUE" on each line. */
#pragma once

#include "analysis/call_tree.h"
#include "base/dict.h"
#include "base/output.h"
#include "sym/symbolizer.h"

/* A zeroed one is empty. A line is built from the keys of a row, in any order. */
struct folded {
    struct arena arena;
    struct dict known;
    VEC(struct folded_line *) lines;
    struct strbuf parts[3]; /* of the next line: other keys, then user frames, then the kernel's */
    bool has_frames;
};

/* The text may have been traced. */
void folded_add_key(struct folded *folded, const char *text, size_t length);
/* A frame is the name of its function, or else of its module. */
void folded_add_frames(struct folded *folded, struct symbolizer *symbolizer, struct frames frames);
/* With `adds_up`, lines that read the same become one, with the sum of their values. */
void folded_end_line(struct folded *folded, int64_t value, bool adds_up);
/* Writes the lines in order of their text, unless `out` is NULL, and empties it. */
void folded_finish(struct folded *folded, struct strbuf *out);

/* Adds "outermost;...;innermost" to a line of one's own. */
void folded_add_stack(struct strbuf *line, struct symbolizer *symbolizer, struct frames frames);
/* A line for each node that has a weight of its own. */
void folded_write_tree(struct output *output, const struct call_tree *tree, struct error *error);
