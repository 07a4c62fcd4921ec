/* What a file's DWARF says about its source: functions, lines, variables and types. */
#pragma once

#include <elfutils/libdw.h>

#include "base/dict.h"
#include "sym/elf.h"
#include "sym/location.h"

/* A function's own code, or one copy of it that was inlined. */
struct source_function {
    Dwarf_Die die;
    const char *name, *file; /* "" if they are not known */
    int line;
    uint64_t entry;
    bool is_inlined;
};

struct source_variable {
    const char *name;
    Dwarf_Die die;
    struct location location; /* of a struct or array in memory: that of its address */
    bool is_parameter, is_address;
};

typedef VEC(struct source_variable) variable_list;

struct source_line {
    const char *file;
    int line;
    uint64_t address;
    Dwarf_Die scope; /* the innermost */
};

typedef VEC(struct source_line) line_list;

struct source_info {
    struct arena arena;
    Dwarf *dwarf;
    Dwarf_CFI *frames;
    VEC(struct source_function) functions;
    struct dict entries;        /* the function, not inlined, that starts at an address */
    struct dict globals, types; /* for each name, a list of struct source_name */

    /* dwarf_types.c */
    struct btf *btf;
    struct dict type_ids;
    VEC(struct pending_type) pending;
};

struct source_name {
    Dwarf_Die die;
    struct source_name *next;
};

/* NULL if neither the file nor its debug file has DWARF. The file must outlive it. */
struct source_info *source_open(struct elf_file *file);
void source_close(struct source_info *info);

/* The function, not inlined, that starts at the address; or NULL. */
const struct source_function *source_function_at(const struct source_info *info, uint64_t entry);
/* The function or inlined copy that a scope is in, or is. */
bool source_function_around(Dwarf_Die *scope, struct source_function *function);
/* A pattern may leave off any leading folders. */
bool source_file_matches(const char *pattern, const char *path);
/* Adds the start of each of these lines, once for each function or inlined copy that has it. */
void source_find_lines(struct source_info *info, const char *file_pattern, int first, int last,
                       line_list *lines);

/* dwarf_variables.c. Lists grow in the arena of `info`. */

/* Adds the parameters, and then the locals, that are in scope at an address. */
void source_variables(struct source_info *info, Dwarf_Die *scope, uint64_t address,
                      variable_list *variables);
/* `file_pattern` may be NULL; the unit of `scope` is then preferred. False if there is none. */
bool source_global(struct source_info *info, const char *name, const char *file_pattern,
                   Dwarf_Die *scope, Dwarf_Die *die, uint64_t *address);

/* dwarf_types.c: types as BTF, which is how the front ends know the kernel's. 0 is void. */

/* The type of a variable, or of a function's result. With `as_pointer`, what points at that. */
uint32_t source_type_of(struct source_info *info, Dwarf_Die *typed, bool as_pointer);
/* "struct " or "union " may stand before the name. The unit of `scope`, if any, is preferred. */
uint32_t source_type_named(struct source_info *info, const char *name, Dwarf_Die *scope);
/* The type of a variable or result, without typedefs and qualifiers. False for void. */
bool source_bare_type(Dwarf_Die *typed, Dwarf_Die *type);
bool source_is_aggregate(Dwarf_Die *type);
