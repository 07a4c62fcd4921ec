/* Listings of probes, for every command that has one. */
#pragma once

#include <stdio.h>

#include "base/strbuf.h"
#include "probe/catalogue.h"

/* DTrace's table, as `dtrace -l` prints it: the heading, and a row with or without types (-v). */
void list_dtrace_heading(FILE *out);
void list_dtrace_row(FILE *out, struct catalogue *catalogue, const struct probe *probe,
                     bool with_types);
/* Prints the text, in which a program's names cannot act on a terminal, and frees it. */
void list_write(FILE *out, struct strbuf *text);
