/* Keeps text that sonde did not write from acting on a terminal. */
#pragma once

#include "base/strbuf.h"

/* Adds the bytes, with control characters other than tab and newline written as \xNN. */
void escape_controls(struct strbuf *out, const char *text, size_t length);
