/*
 * A file of its own because libiberty declares an xrealloc that is not that of src/base. For the
 * same reason it cannot call cplus_demangle, which would link libiberty's allocator in.
 */
#include "sym/demangle.h"

#include <libiberty/demangle.h>

char *demangle(const char *name, bool with_parameters)
{
    int options = DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0);
    if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
        return NULL;
    /* Rust's older names are also valid as C++, where they keep a hash at the end. */
    char *plain = rust_demangle(name, options);
    return plain ? plain : cplus_demangle_v3(name, options);
}
