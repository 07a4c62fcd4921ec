/* Folded stacks, as flame graph tools read them: "outermost;...;innermost VALUE" on each line. */
#pragma once

#include "base/dict.h"
#include "sym/symbolizer.h"

/* A zeroed one is empty. Lines are built part by part. */
struct folded {
    struct arena arena;
    struct dict known;
    VEC(struct folded_line *) lines;
    struct strbuf line;
};

/* The text may have been traced. */
void folded_add_text(struct folded *folded, const char *text, size_t length);
/* Adds the name of the function, or else of the module. */
void folded_add_place(struct folded *folded, struct symbolizer *symbolizer, uint64_t place);
void folded_add_frames(struct folded *folded, struct symbolizer *symbolizer, struct frames frames);
/* With `adds_up`, lines that read the same become one, with the sum of their values. */
void folded_end_line(struct folded *folded, int64_t value, bool adds_up);
/* Writes the lines in order of their text, and empties it. */
void folded_finish(struct folded *folded, struct strbuf *out);
