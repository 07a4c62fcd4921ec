/*
 * The one way in for script text. What editors and web pages add is taken out here: a byte-order
 * mark goes, any line ending becomes a newline, and a no-break space becomes a space.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"

enum {
    SOURCE_MAX_BYTES = 16 << 20
};

const struct source *source_from_text(struct arena *arena, const char *name, const char *text,
                                      size_t length, struct error *error);
/* "-" is standard input. */
const struct source *source_from_file(struct arena *arena, const char *path, struct error *error);

/* What to say of a character that starts no token. */
const char *source_explain_stray(const char *at);
