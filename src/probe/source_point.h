/*
 * Places in user programs as their source names them, with the variables that are in scope there.
 * These are SystemTap's process probes. Without DWARF there are still functions, by their symbols.
 */
#pragma once

#include "probe/user.h"
#include "sym/dwarf.h"

enum point_kind {
    POINT_CALL = 1 << 0,
    POINT_INLINED = 1 << 1,
    POINT_RETURN = 1 << 2,
    POINT_STATEMENT = 1 << 3,
    POINT_ONLY_EXPORTED = 1 << 4,
};

struct source_point {
    struct source_info *info;  /* NULL if the file has no DWARF */
    Dwarf_Die scope;           /* its `addr` is NULL if that says nothing of this place */
    const char *text;          /* FUNCTION@FILE:LINE, as far as that is known */
    variable_list variables;   /* the site's values after its C arguments */
    const struct probe *entry; /* of a return */
};

/*
 * `pattern` is FUNCTION[@FILE[:LINES]], and LINES is N, FIRST-LAST or *; or +N in place of ":N",
 * from the function's own line. With `everywhere` the sites are for any process.
 */
int source_points_match(struct catalogue *catalogue, const struct user_module *module,
                        bool everywhere, const char *pattern, unsigned kinds, probe_list *found,
                        struct error *error);
void source_point_at(struct catalogue *catalogue, const struct user_module *module, bool everywhere,
                     uint64_t address, probe_list *found);

/*
 * Finds NAME or NAME@FILE, and gives the probe's sites its address as one more value. Returns false
 * if there is no such variable. The probe must not be a return.
 */
bool source_point_global(struct catalogue *catalogue, const struct probe *probe, const char *name,
                         struct probe_arg *address);
/* The id is 0 if the file has no such type. The source file of `probe`, if any, is preferred. */
struct kernel_type source_type_in(struct catalogue *catalogue, struct elf_file *file,
                                  const char *name, const struct probe *probe);
/* The source file, and the line in it, of an address that a file was linked for; or NULL. */
const char *source_line_of(struct catalogue *catalogue, const char *path, uint64_t address,
                           int *line);
