/* The scripts that are built into sonde, from lib/toolbox. */
#pragma once

#include "base/error.h"

/* Where a script's file is asked for, this and a tool's name stand for the tool. */
#define TOOLBOX_PREFIX "toolbox:"

/* NULL if there is none of that name. */
const struct source *toolbox_source(const char *name, struct error *error);
/* Adds a line for each tool: its name, and the first line of its comment. */
void toolbox_list(struct strbuf *out);
