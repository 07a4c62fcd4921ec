/*
 * The returns of a user function. The kernel's return probe is cheap, but it swaps the return
 * address on the stack for its own. Whatever reads that address then goes wrong: Go's runtime, the
 * unwinding of an exception, setjmp, dlsym. The kernel also keeps only 64 for a thread, which
 * recursion soon uses up. In these cases the function's RET instructions are probed instead.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>

#include "probe/hook.h"
#include "probe/pattern.h"
#include "probe/user_state.h"
#include "sym/code.h"
#include "sym/eh_frame.h"

/* Functions of the C library and the unwinder that use their return address, or return twice. */
static const char *const SELF_AWARE[] = {
    "*setjmp",      "*longjmp*",    "*vfork",        "*[gs]etcontext", "*swapcontext",
    "dlopen",       "dlmopen",      "dlsym",         "dlvsym",         "*backtrace",
    "_Unwind_*",    "__cxa_*throw", "_dl_runtime_*", "*mcount*",       "__fentry__",
    "__restore_rt", "*clone",       "*clone3",       "_start",         "*start_context",
};

/* A file that needs one of these may unwind or switch its stacks. */
static const char *const UNWINDERS[] = {"__gxx_personality_v0", "__cxa_throw",
                                        "rust_eh_personality", "_Unwind_RaiseException",
                                        "swapcontext"};

/* Of calls that are followed. Through a long enough one even malloc calls itself. */
enum {
    LONGEST_CHAIN = 3
};

struct file_habits {
    bool is_go, unwinds;
    struct dict sizes; /* by address: those of the functions that .eh_frame describes */
    bool has_sizes;
};

typedef VEC(struct user_site) site_list;

struct exits {
    const struct user_function *function;
    const struct elf_symbol *cold; /* its other part, or NULL */
    Dwarf_CFI *frames;
    site_list returns, tail_calls;
    bool calls;
    bool is_complete; /* there is no other way for it to return */
};

static bool imports(const struct elf_file *file, const char *name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *data = elf_getdata(elf_file_section(file, ".dynsym", &header), NULL);
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *found =
            symbol.st_shndx ? NULL : elf_strptr(file->elf, header.sh_link, symbol.st_name);
        if (found && strcmp(found, name) == 0)
            return true;
    }
    return false;
}

static struct file_habits *habits_of(struct catalogue *catalogue, struct elf_file *file)
{
    struct file_habits **known = (struct file_habits **)dict_place(
        catalogue->arena, &user_state(catalogue)->habits, &file, sizeof(void *));
    if (*known)
        return *known;
    struct file_habits *habits = *known = arena_new(catalogue->arena, struct file_habits);
    habits->is_go = elf_file_section(file, ".go.buildinfo", &(GElf_Shdr){0});
    habits->unwinds = elf_file_find(file, "__cxa_throw") || elf_file_find(file, "rust_panic");
    for (size_t i = 0; i < COUNT_OF(UNWINDERS); i++)
        habits->unwinds |= imports(file, UNWINDERS[i]);
    return habits;
}

/* The C functions of a Go program have no package in their names. */
bool user_function_is_go(struct catalogue *catalogue, const struct user_function *function)
{
    return strchr(function->linked, '.') && habits_of(catalogue, function->module.file)->is_go;
}

static bool is_within(const struct elf_symbol *part, uint64_t address)
{
    return part && address - part->address < part->size;
}

/* Whether the stack is as the call left it. Without call-frame data that is assumed. */
static bool frame_is_gone(const struct exits *e, uint64_t address)
{
    Dwarf_Frame *frame;
    Dwarf_Op *rule;
    size_t length;
    if (dwarf_cfi_addrframe(e->frames, address, &frame) < 0)
        return true;
    bool gone = dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1 &&
                rule->atom == DW_OP_bregx && register_of_dwarf(rule->number) == REGISTER_SP &&
                rule->number2 == PUSHED_BY_CALL;
    free(frame);
    return gone;
}

static struct user_site site_at(const struct user_function *function, uint64_t address,
                                enum user_site_kind kind)
{
    static const struct location result = {0, LOCATION_VALUE, REGISTER_RESULT, NO_REGISTER,
                                           .size = sizeof(uint64_t)};
    return (struct user_site){function->module.file, address,         function->module.pid, kind,
                              .values = &result,     .value_count = 1};
}

static void note_jump(struct exits *e, const struct instruction *jump, bool after_table_step)
{
    uint64_t target = jump->target;
    if (is_within(&e->function->body, target) || is_within(e->cold, target) ||
        (!target && (jump->is_table_step || after_table_step)))
        return;
    const struct elf_symbol *there = elf_file_symbol_at(e->function->module.file, target);
    if (there && !e->cold && strstr(there->name, ".cold"))
        e->cold = there;
    else if (!frame_is_gone(e, jump->address))
        return;
    else if (jump->flow == FLOW_JUMP)
        vec_push(NULL, &e->tail_calls, site_at(e->function, jump->address, SITE_ON_RETURN));
    else if (there && there->address == target)
        e->is_complete = false;
}

static void scan_part(struct exits *e, const struct elf_symbol *part)
{
    instruction_list code = {0};
    e->is_complete &= code_decode_all(e->function->module.file, part, &code);
    vec_each(at, &code) {
        if (at->flow == FLOW_RETURN)
            vec_push(NULL, &e->returns, site_at(e->function, at->address, SITE_EXACT));
        else if (at->flow == FLOW_JUMP || at->flow == FLOW_BRANCH)
            note_jump(e, at, at > code.items && at[-1].is_table_step);
        e->calls |= at->flow == FLOW_CALL;
    }
    vec_free(&code);
}

/* In a stripped file, most functions are known only from .eh_frame. Its size is 0 if it is not. */
static struct elf_symbol function_at(struct catalogue *catalogue, struct elf_file *file,
                                     uint64_t address)
{
    const struct elf_symbol *symbol = elf_file_symbol_at(file, address);
    if (symbol)
        return *symbol;
    struct file_habits *habits = habits_of(catalogue, file);
    cfi_entries entries = {0};
    if (!habits->has_sizes)
        eh_frame_list(file, &entries);
    habits->has_sizes = true;
    vec_each(entry, &entries)
        *dict_place(catalogue->arena, &habits->sizes, &entry->address, sizeof(address)) =
            arena_copy(catalogue->arena, &entry->size, sizeof(entry->size));
    vec_free(&entries);
    const uint64_t *size = dict_find(&habits->sizes, &address, sizeof(address));
    return (struct elf_symbol){.address = address, .size = size ? *size : 0};
}

/* A computed call goes to 0, and a tail call counts as a call. */
static const address_list *callees_of(struct catalogue *catalogue, struct elf_file *file,
                                      uint64_t address)
{
    uint64_t key[] = {(uintptr_t)file, address};
    address_list **callees = (address_list **)dict_place(
        catalogue->arena, &user_state(catalogue)->callees, key, sizeof(key));
    if (*callees)
        return *callees;
    struct elf_symbol function = function_at(catalogue, file, address);
    instruction_list code = {0};
    *callees = arena_new(catalogue->arena, address_list);
    code_decode_all(file, &function, &code);
    vec_each(at, &code) {
        size_t known = 0;
        while (known < (*callees)->count && (*callees)->items[known] != at->target)
            known++;
        bool leaves = at->flow == FLOW_JUMP && at->target && !is_within(&function, at->target);
        if ((at->flow == FLOW_CALL || leaves) && known == (*callees)->count)
            vec_push(catalogue->arena, *callees, at->target);
    }
    vec_free(&code);
    return *callees;
}

static bool calls_within(struct catalogue *catalogue, struct elf_file *file, uint64_t caller,
                         uint64_t wanted, int steps)
{
    const address_list *callees = callees_of(catalogue, file, caller);
    vec_each(callee, callees)
        if (*callee == wanted ||
            (*callee && steps > 1 && calls_within(catalogue, file, *callee, wanted, steps - 1)))
            return true;
    return false;
}

/* Any process might. */
static bool process_unwinds(struct catalogue *catalogue, pid_t pid)
{
    bool **known =
        (bool **)dict_place(catalogue->arena, &user_state(catalogue)->unwinding, &pid, sizeof(pid));
    module_list modules = {0};
    if (*known)
        return **known;
    bool unwinds = !pid || user_modules_of(catalogue, pid, false, &modules, &(struct error){0}) < 0;
    vec_each(module, &modules)
        unwinds |=
            user_module_matches(module, "libgcc_s") || user_module_matches(module, "libunwind");
    *known = arena_copy(catalogue->arena, &unwinds, sizeof(unwinds));
    return unwinds;
}

/* As qsort and pthread_once do, whose callback may throw. */
static bool calls_back_from_library(struct catalogue *catalogue,
                                    const struct user_function *function)
{
    const struct user_module *module = &function->module;
    return strstr(module->file->name, ".so") && process_unwinds(catalogue, module->pid) &&
           calls_within(catalogue, module->file, function->body.address, 0, LONGEST_CHAIN);
}

static bool needs_own_return_address(struct catalogue *catalogue, const struct exits *e)
{
    const struct user_function *function = e->function;
    for (size_t i = 0; i < COUNT_OF(SELF_AWARE); i++)
        if (pattern_matches(SELF_AWARE[i], function->linked))
            return true;
    bool is_leaf = e->is_complete && !e->calls && !e->tail_calls.count;
    bool is_mangled = function->name != function->linked;
    return function->body.address == function->module.file->header.e_entry ||
           !frame_is_gone(e, function->body.address) ||
           habits_of(catalogue, function->module.file)->is_go ||
           (!is_leaf && (is_mangled || habits_of(catalogue, function->module.file)->unwinds ||
                         calls_back_from_library(catalogue, function)));
}

static int add_exits(struct catalogue *catalogue, struct probe *probe, struct exits *e)
{
    const struct user_function *function = e->function;
    bool must = needs_own_return_address(catalogue, e);
    uint64_t address = function->body.address;
    if (!must && !(e->is_complete && (hook_is_ruled_out("uretprobe") ||
                                      calls_within(catalogue, function->module.file, address,
                                                   address, LONGEST_CHAIN))))
        return user_add_instruction(catalogue, probe, site_at(function, address, SITE_ON_RETURN));
    if (!e->is_complete)
        return user_refuse(catalogue,
                           "a return probe could crash %s, and sonde cannot find all "
                           "the instructions by which it returns",
                           function->name);
    if (!e->returns.count && !e->tail_calls.count)
        user_refuse(catalogue, "%s never returns", function->name);

    vec_each(site, &e->tail_calls) {
        /* Then it fires as the function is left, when there is no result yet. */
        if (must) {
            site->kind = SITE_EXACT;
            site->values = arena_new(catalogue->arena, struct location);
        }
        vec_push(NULL, &e->returns, *site);
    }
    vec_each(site, &e->returns) {
        if (user_add_instruction(catalogue, probe, *site) < 0) {
            probe->sites->list.count = 0;
            return -1;
        }
    }
    return 0;
}

int user_add_returns(struct catalogue *catalogue, struct probe *probe,
                     const struct user_function *function)
{
    struct exits e = {function, .frames = dwarf_getcfi_elf(function->module.file->elf),
                      .is_complete = true};
    scan_part(&e, &function->body);
    if (e.cold)
        scan_part(&e, e.cold);
    int status = add_exits(catalogue, probe, &e);
    dwarf_cfi_end(e.frames);
    vec_free(&e.returns);
    vec_free(&e.tail_calls);
    return status;
}
