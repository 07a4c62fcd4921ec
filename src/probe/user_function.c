#include "probe/user_function.h"

#include <inttypes.h>

#include "probe/pattern.h"
#include "probe/user_move.h"
#include "probe/user_state.h"
#include "sym/code.h"
#include "sym/process.h"

#ifdef __x86_64__
#define R_IRELATIVE R_X86_64_IRELATIVE
#else
#define R_IRELATIVE R_AARCH64_IRELATIVE
#endif

enum {
    GO_STACK_CHECK_LENGTH = 6 /* instructions, at most */
};

int user_refuse(struct catalogue *catalogue, const char *format, ...)
{
    struct error *refusal = &user_state(catalogue)->refusal;
    va_list args;
    *refusal = (struct error){0};
    va_start(args, format);
    error_vat(refusal, (struct span){0}, NULL, format, args);
    va_end(args);
    return -1;
}

void user_leave_out(struct catalogue *catalogue, struct probe *probe, struct elf_file *file)
{
    const char *why = arena_strdup(catalogue->arena, user_state(catalogue)->refusal.message);
    user_add_site(catalogue, probe, (struct user_site){file, .kind = SITE_REFUSED, .flaw = why});
}

void user_explain_refusal(struct catalogue *catalogue, struct error *error)
{
    if (user_state(catalogue)->refusal.set)
        error_hint(error, "%s", user_state(catalogue)->refusal.message);
}

void user_explain_function(const module_list *modules, const char *name, struct error *error)
{
    struct near_names near = {.wanted = name};
    vec_each(module, modules) {
        const elf_symbols *symbols = elf_file_symbols(module->file);
        vec_each(symbol, symbols)
            if (symbol->type != STT_OBJECT)
                near_names_offer(&near, symbol->name);
    }
    near_names_hint(&near, error);
    vec_each(module, modules)
        if (elf_file_is_stripped(module->file))
            error_hint(error,
                       "%s is stripped, and names only the functions that it exports; "
                       "install its debug symbols (in Debian, its -dbgsym package)",
                       module->file->name);
}

static bool is_code(const struct elf_file *file, uint64_t address)
{
    vec_each(segment, &file->segments)
        if (segment->p_flags & PF_X && address - segment->p_vaddr < segment->p_filesz)
            return true;
    return false;
}

/* Where the file's own calls of an IFUNC go in its process; 0 if it makes none, or not yet. */
static uint64_t chosen_implementation(const struct user_module *module, uint64_t resolver)
{
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    for (size_t i = 0; module->is_mapped && i < COUNT_OF(tables); i++) {
        GElf_Shdr header;
        GElf_Rela entry;
        Elf_Data *data = elf_getdata(elf_file_section(module->file, tables[i], &header), NULL);
        for (int index = 0; gelf_getrela(data, index, &entry); index++) {
            uint64_t chosen, before = 0;
            if (GELF_R_TYPE(entry.r_info) != R_IRELATIVE || (uint64_t)entry.r_addend != resolver ||
                !process_read(module->pid, module->bias + entry.r_offset, &chosen, sizeof(chosen)))
                continue;
            struct bytes slot = elf_file_bytes(module->file, entry.r_offset);
            if (slot.size >= sizeof(before))
                memcpy(&before, slot.data, sizeof(before));
            if (chosen != before && is_code(module->file, chosen - module->bias))
                return chosen - module->bias;
        }
    }
    return 0;
}

/*
 * Without a process to ask, each function whose address the resolver takes is probed: only the one
 * that it picks is ever called. A resolver that searches the vDSO may pick none of them.
 */
static void find_implementations(struct catalogue *catalogue, const struct user_module *module,
                                 const struct elf_symbol *resolver, address_list *addresses)
{
    static const char *const in_vdso[] = {"time", "gettimeofday"};
    for (size_t i = 0; i < COUNT_OF(in_vdso); i++) {
        if (strcmp(resolver->name + strspn(resolver->name, "_"), in_vdso[i]) == 0) {
            user_refuse(catalogue, "%s runs in the vDSO, which takes no probes", resolver->name);
            return;
        }
    }
    uint64_t chosen = chosen_implementation(module, resolver->address);
    instruction_list code = {0};
    if (chosen)
        vec_push(catalogue->arena, addresses, chosen);
    else
        code_decode_all(module->file, resolver, &code);
    vec_each(instruction, &code)
        if (instruction->flow == FLOW_ON && is_code(module->file, instruction->target))
            vec_push(catalogue->arena, addresses, instruction->target);
    vec_free(&code);
    if (!addresses->count)
        user_refuse(catalogue, "%s is an IFUNC, and sonde cannot tell what it resolves to",
                    resolver->name);
}

struct search {
    struct catalogue *catalogue;
    const struct user_module *module;
    const char *pattern;
    function_list *found;
    struct arena scratch;
    struct dict taken; /* addresses */
};

static void add_function(struct search *s, const struct elf_symbol *symbol, struct elf_symbol body)
{
    void **taken = dict_place(&s->scratch, &s->taken, &body.address, sizeof(body.address));
    if (*taken || !is_code(s->module->file, body.address))
        return;
    *taken = s;
    const char *name = elf_demangle(s->catalogue->arena, symbol->name, false);
    vec_push(s->catalogue->arena, s->found,
             (struct user_function){*s->module, name, symbol->name, body});
}

static void add_implementations(struct search *s, const struct elf_symbol *resolver)
{
    address_list addresses = {0};
    find_implementations(s->catalogue, s->module, resolver, &addresses);
    vec_each(address, &addresses) {
        const struct elf_symbol *body = elf_file_symbol_at(s->module->file, *address);
        add_function(s, resolver,
                     body && body->address == *address
                         ? *body
                         : (struct elf_symbol){resolver->name, .address = *address});
    }
}

/* "f.cold" is the rarely run part of f, which is jumped to. Any other suffix marks a clone of f. */
static bool symbol_matches(struct search *s, const char *name)
{
    if (strstr(name, ".cold"))
        return false;
    if (pattern_matches(s->pattern, name))
        return true;
    bool has_parameters = strchr(s->pattern, '(');
    const char *plain = elf_demangle(&s->scratch, name, has_parameters);
    if (plain != name)
        return pattern_matches(s->pattern, plain);
    size_t length = strlen(s->pattern);
    return strncmp(name, s->pattern, length) == 0 &&
           (pattern_matches(".isra.*", name + length) ||
            pattern_matches(".constprop.*", name + length) ||
            pattern_matches(".lto_priv.*", name + length) ||
            pattern_matches(".llvm.*", name + length));
}

void user_functions_match(struct catalogue *catalogue, const struct user_module *module,
                          const char *pattern, function_list *functions)
{
    struct search s = {catalogue, module, pattern, .found = functions};
    const elf_symbols *symbols = elf_file_symbols(module->file);
    /* First, so that the implementation of memcmp is called memcmp. */
    vec_each(symbol, symbols)
        if (symbol->type == STT_GNU_IFUNC && symbol_matches(&s, symbol->name))
            add_implementations(&s, symbol);
    vec_each(symbol, symbols)
        if (symbol->type == STT_FUNC && symbol_matches(&s, symbol->name))
            add_function(&s, symbol, *symbol);
    arena_free(&s.scratch);
}

int user_add_instruction(struct catalogue *catalogue, struct probe *probe, struct user_site site)
{
    if (!user_site_make_safe(catalogue, &site))
        return user_refuse(catalogue,
                           "the kernel cannot probe the instruction at %#" PRIx64 " of %s",
                           site.address, site.file->name);
    user_add_site(catalogue, probe, site);
    return 0;
}

/* Where the rule for unwinding last changed, at or before the address; 0 if there is none. */
static uint64_t last_frame_change(const struct elf_file *file, uint64_t address)
{
    Dwarf_CFI *frames = dwarf_getcfi_elf(file->elf);
    Dwarf_Frame *frame;
    Dwarf_Addr start = 0;
    if (dwarf_cfi_addrframe(frames, address, &frame) == 0) {
        dwarf_frame_info(frame, &start, NULL, NULL);
        free(frame);
    }
    dwarf_cfi_end(frames);
    return start;
}

bool user_starts_instruction(struct catalogue *catalogue, struct elf_file *file, uint64_t address)
{
    const struct elf_symbol *symbol = elf_file_symbol_at(file, address);
    struct instruction at = {.next = symbol ? symbol->address : last_frame_change(file, address)};
    while (at.next && at.next < address && code_decode(file, at.next, &at))
        continue;
    if (file->header.e_machine == EM_X86_64 ? at.next == address : address % 4 == 0)
        return is_code(file, address);
    user_refuse(catalogue, "no instruction is known to start at %#" PRIx64 " of %s", address,
                file->name);
    return false;
}

/* Go starts a function again after it has grown the stack, so the entry is after that check. */
static uint64_t after_stack_check(const struct user_function *function)
{
    instruction_list code = {0};
    uint64_t entry = function->body.address;
    code_decode_all(function->module.file, &function->body, &code);
    size_t last = code.count;
    while (last && code.items[last - 1].target != function->body.address)
        last--;
    /* The block that grows the stack runs straight on to the jump back, but for its one call. */
    size_t first = last && code.items[last - 1].flow == FLOW_JUMP ? last - 1 : 0;
    while (first &&
           (code.items[first - 1].flow == FLOW_ON || code.items[first - 1].flow == FLOW_CALL))
        first--;
    for (size_t i = 0; i < first && i < GO_STACK_CHECK_LENGTH; i++)
        if (code.items[i].flow == FLOW_BRANCH && code.items[i].target >= code.items[first].address)
            entry = code.items[i].next;
    for (size_t i = 0; i + 1 < code.count; i++)
        if (code.items[i].is_restartable && code.items[i].address <= entry &&
            entry <= code.items[i].next)
            entry = code.items[i + 1].next;
    vec_free(&code);
    return entry;
}

static int add_entry(struct catalogue *catalogue, struct probe *probe,
                     const struct user_function *function, const struct location *values,
                     uint32_t value_count)
{
    const struct user_module *module = &function->module;
    struct user_site site = user_entry_site(module->file, function->body.address, module->pid);
    if (user_function_is_go(catalogue, function)) {
        site.address = after_stack_check(function);
        site.kind = SITE_EXACT;
        site.values = location_of_arguments(true);
    }
    if (values) {
        site.values = values;
        site.value_count = value_count;
    }
    return user_add_instruction(catalogue, probe, site);
}

int user_add_function(struct catalogue *catalogue, struct probe *probe,
                      const struct user_function *function, const struct location *values,
                      uint32_t value_count)
{
    int status = probe->hook == HOOK_URETPROBE
                     ? user_add_returns(catalogue, probe, function)
                     : add_entry(catalogue, probe, function, values, value_count);
    if (status == 0 || probe->named)
        return status;
    user_leave_out(catalogue, probe, function->module.file);
    return 0;
}
