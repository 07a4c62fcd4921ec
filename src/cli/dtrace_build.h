/* sonde dtrace -h and -G: the files with which a program is built to have USDT probes. */
#pragma once

#include "lang/d/d.h"

/* With no `path`, the file is named after the script. The request's arguments are object files. */
int cli_build_for_probes(const struct d_request *request, const mark_declarations *probes,
                         bool is_header, const char *path, struct error *error);
