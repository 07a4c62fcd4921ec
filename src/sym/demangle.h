#pragma once

#include <stdbool.h>

/* The C++ or Rust name behind a mangled one, for the caller to free; NULL for any other name. */
char *demangle(const char *name, bool with_parameters);
