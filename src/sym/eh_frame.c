#include "sym/eh_frame.h"

#include <dwarf.h>

struct section {
    struct cursor bytes;
    uint64_t bias; /* from a pointer to the address that the file gives that byte */
};

static uint64_t take_pointer(struct cursor *c, uint8_t encoding, uint64_t bias)
{
    static const uint8_t SIZES[8] = {
        [DW_EH_PE_absptr] = 8, [DW_EH_PE_udata2] = 2, [DW_EH_PE_udata4] = 4, [DW_EH_PE_udata8] = 8};
    uint64_t origin = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)c->next + bias : 0;
    bool is_signed = encoding & DW_EH_PE_signed;
    size_t size = SIZES[encoding & 7];
    if (!size)
        return origin + cursor_leb(c, is_signed);
    uint64_t sign = (uint64_t)is_signed << (8 * size - 1);
    return origin + ((cursor_number(c, size) ^ sign) - sign);
}

static struct section section_at(const struct elf_file *file, uint64_t address)
{
    struct bytes bytes = elf_file_bytes(file, address);
    const char *start = bytes.data ? (const char *)bytes.data : "";
    return (struct section){{start, start + bytes.size, false}, address - (uintptr_t)start};
}

/* A file that has lost its section headers still has the index that points at the section. */
static struct section find_section(const struct elf_file *file)
{
    GElf_Shdr header;
    if (elf_file_section(file, ".eh_frame", &header)) {
        struct section rest = section_at(file, header.sh_addr);
        return (struct section){cursor_part(&rest.bytes, header.sh_size), rest.bias};
    }
    const GElf_Phdr *segment = elf_file_segment(file, PT_GNU_EH_FRAME);
    struct section index = section_at(file, segment ? segment->p_vaddr : UINT64_MAX);
    uint8_t encoding = cursor_number(&index.bytes, 4) >> 8;
    return section_at(file,
                      segment ? take_pointer(&index.bytes, encoding, index.bias) : UINT64_MAX);
}

/* Fills in what an entry takes from its CIE. Returns how its addresses are encoded, or -1. */
static int read_cie(struct cursor cie, struct cfi_entry *entry, bool *has_extras)
{
    int encoding = DW_EH_PE_absptr;
    if (cursor_number(&cie, 4) != 0)
        return -1;
    cursor_number(&cie, 1);
    const char *letters = cursor_string(&cie);
    entry->code_factor = cursor_leb(&cie, false);
    entry->data_factor = (int64_t)cursor_leb(&cie, true);
    *has_extras = *letters;
    if (cursor_leb(&cie, false) != DWARF_RETURN || (*has_extras && *letters != 'z'))
        return -1;
    struct cursor extras = cursor_part(&cie, *has_extras ? cursor_leb(&cie, false) : 0);
    for (const char *letter = letters; *letter; letter++) {
        if (*letter == 'R')
            encoding = (int)cursor_number(&extras, 1);
        else if (*letter == 'P')
            take_pointer(&extras, cursor_number(&extras, 1), 0);
        else if (*letter == 'L')
            cursor_number(&extras, 1);
        entry->is_signal_frame |= *letter == 'S';
    }
    entry->setup = cie;
    return cie.failed ? -1 : encoding;
}

static void read_fde(struct section section, struct cursor fde, cfi_entries *entries)
{
    size_t position = fde.next - section.bytes.next;
    uint64_t distance = cursor_number(&fde, 4);
    if (!distance || distance > position)
        return;
    struct cfi_entry entry = {0};
    bool has_extras;
    cursor_take(&section.bytes, position - distance);
    int encoding = read_cie(cursor_block(&section.bytes, 4), &entry, &has_extras);
    if (encoding < 0)
        return;
    entry.address = take_pointer(&fde, encoding, section.bias);
    entry.size = take_pointer(&fde, encoding & 0x0f, 0);
    cursor_take(&fde, has_extras ? cursor_leb(&fde, false) : 0);
    entry.program = fde;
    if (!fde.failed && entry.size && entry.size <= UINT32_MAX)
        vec_push(NULL, entries, entry);
}

static int by_address(const void *left, const void *right)
{
    const struct cfi_entry *a = left;
    const struct cfi_entry *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

void eh_frame_list(const struct elf_file *file, cfi_entries *entries)
{
    struct section section = find_section(file);
    struct cursor rest = section.bytes;
    for (uint64_t size; (size = cursor_number(&rest, 4));)
        read_fde(section, cursor_part(&rest, size), entries);
    if (entries->count)
        qsort(entries->items, entries->count, sizeof(struct cfi_entry), by_address);
}
