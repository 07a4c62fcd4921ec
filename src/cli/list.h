/* Listings of probes, for every command that has one. */
#pragma once

#include <stdio.h>

#include "probe/catalogue.h"

/* DTrace's table, as `dtrace -l` prints it: the heading, and a row with or without types (-v). */
void list_dtrace_heading(FILE *out);
void list_dtrace_row(FILE *out, struct catalogue *catalogue, const struct probe *probe,
                     bool with_types);
