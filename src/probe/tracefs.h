/* Reading tracefs, which need not be mounted. */
#pragma once

#include "base/strbuf.h"

/* Adds the file, whose name is relative to tracefs. Returns -1 with errno set. */
int tracefs_read(const char *name, struct strbuf *out);
