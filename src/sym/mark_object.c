/*
 * The header's probes are the notes of SystemTap's <sys/sdt.h>, which every tracer reads. It
 * defines their semaphores too, so the object file adds only the types, and a build may leave it
 * out.
 */
#include <ctype.h>

#include "sym/mark_notes.h"

static const char PRELUDE[] =
    "/* Made by sonde dtrace -h. */\n"
    "#pragma once\n"
    "\n"
    "#ifndef SONDE_SDT_NOTE\n"
    "#define SONDE_SDT_SEMAPHORE \\\n"
    "    __attribute__((weak, used, visibility(\"hidden\"), section(\".probes\"))) \\\n"
    "    volatile unsigned short\n"
    "#define SONDE_SDT_ENABLED(semaphore, probe) \\\n"
    "    (__builtin_expect(semaphore != 0, 0) && \\\n"
    "     __extension__({ if (semaphore == 0xffff) probe; 1; }))\n"
    "#if __SIZEOF_LONG__ == 8\n"
    "#define SONDE_SDT_LONG \"-8@\"\n"
    "#else\n"
    "#define SONDE_SDT_LONG \"-4@\"\n"
    "#endif\n"
    "#define SONDE_SDT_NOTE(provider, name, operands) \\\n"
    "    \"990: nop\\n\" \\\n"
    "    \".pushsection .note.stapsdt, \\\"?\\\", \\\"note\\\"\\n\" \\\n"
    "    \".balign 4\\n\" \\\n"
    "    \".4byte 8, 992f - 991f, 3\\n\" \\\n"
    "    \".asciz \\\"stapsdt\\\"\\n\" \\\n"
    "    \"991: .dc.a 990b, _.stapsdt.base, \" provider \"_\" name \"_semaphore\\n\" \\\n"
    "    \".asciz \\\"\" provider \"\\\", \\\"\" name \"\\\", \\\"\" operands \"\\\"\\n\" \\\n"
    "    \"992: .balign 4\\n\" \\\n"
    "    \".popsection\\n\" \\\n"
    "    \".ifndef _.stapsdt.base\\n\" \\\n"
    "    \".pushsection .stapsdt.base, \\\"aG\\\", \\\"progbits\\\", .stapsdt.base, comdat\\n\" "
    "\\\n"
    "    \".weak _.stapsdt.base\\n\" \\\n"
    "    \".hidden _.stapsdt.base\\n\" \\\n"
    "    \"_.stapsdt.base: .space 1\\n\" \\\n"
    "    \".popsection\\n\" \\\n"
    "    \".endif\\n\"\n"
    "#endif\n";

/* In capitals, and with one _ where the name has two for a dash. */
static void put_capitals(struct strbuf *out, const char *name)
{
    for (; *name; name += name[0] == '_' && name[1] == '_' ? 2 : 1)
        strbuf_putc(out, (char)toupper((unsigned char)*name));
}

static void put_macro_name(struct strbuf *out, const struct mark_declaration *probe)
{
    put_capitals(out, probe->provider);
    strbuf_putc(out, '_');
    put_capitals(out, probe->name);
}

/* A probe that is only ever asked about needs a site to be enabled by, so it has one in dead code.
 */
static void put_question(struct strbuf *out, const struct mark_declaration *probe)
{
    strbuf_puts(out, "#define ");
    put_macro_name(out, probe);
    strbuf_printf(out, "_ENABLED() SONDE_SDT_ENABLED(%s_%s_semaphore, ", probe->provider,
                  probe->name);
    put_macro_name(out, probe);
    strbuf_putc(out, '(');
    for (int i = 0; i < probe->passed_count; i++)
        strbuf_puts(out, i ? ", 0" : "0");
    strbuf_puts(out, "))\n");
}

static void put_probe(struct strbuf *out, const struct mark_declaration *probe)
{
    strbuf_puts(out, "#define ");
    put_macro_name(out, probe);
    strbuf_putc(out, '(');
    for (int i = 0; i < probe->passed_count; i++)
        strbuf_printf(out, "%sarg%d", i ? ", " : "", i);
    strbuf_printf(out, ") \\\n    __asm__ __volatile__(SONDE_SDT_NOTE(\"%s\", \"%s\", \"",
                  probe->provider, probe->name);
    for (int i = 0; i < probe->passed_count; i++)
        strbuf_printf(out, "%s\" SONDE_SDT_LONG \"%%%d", i ? " " : "", i);
    strbuf_puts(out, "\") \\\n        : :");
    for (int i = 0; i < probe->passed_count; i++)
        strbuf_printf(out, "%s \"nr\"((long)(arg%d))", i ? "," : "", i);
    /* A script may read what an argument points to. */
    strbuf_puts(out, probe->passed_count ? " : \"memory\")\n" : ")\n");
}

void mark_put_header(struct strbuf *out, const mark_declarations *probes)
{
    strbuf_puts(out, PRELUDE);
    vec_each(probe, probes) {
        strbuf_printf(out, "\nSONDE_SDT_SEMAPHORE %s_%s_semaphore = 0;\n", probe->provider,
                      probe->name);
        put_probe(out, probe);
        put_question(out, probe);
    }
}

static void put_notes(struct strbuf *out, const mark_declarations *probes)
{
    for (size_t first = 0, end = 0; first < probes->count; first = end) {
        while (end < probes->count &&
               strcmp(probes->items[end].provider, probes->items[first].provider) == 0)
            end++;
        mark_put_provider_note(out, &probes->items[first], end - first);
    }
}

/* The empty .note.GNU-stack keeps the linker from making the stack executable. */
void mark_put_object(struct strbuf *out, const mark_declarations *probes)
{
    struct {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        char names[40];
    } start = {.names = "\0.shstrtab\0.note.GNU-stack\0.note.usdt"};
    struct strbuf notes = {0};
    put_notes(&notes, probes);
    start.header = (Elf64_Ehdr){
        {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = ELF_OWN_MACHINE,
        .e_version = EV_CURRENT,
        .e_shoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = COUNT_OF(start.sections),
        .e_shstrndx = 1,
    };
    start.sections[1] = (Elf64_Shdr){1, SHT_STRTAB, .sh_offset = start.names - (char *)&start,
                                     .sh_size = sizeof(start.names), .sh_addralign = 1};
    start.sections[2] = (Elf64_Shdr){sizeof("\0.shstrtab"), SHT_PROGBITS,
                                     .sh_offset = sizeof(start), .sh_addralign = 1};
    start.sections[3] =
        (Elf64_Shdr){sizeof("\0.shstrtab\0.note.GNU-stack"), SHT_NOTE, .sh_offset = sizeof(start),
                     .sh_size = notes.length, .sh_addralign = 4};
    strbuf_add(out, (const char *)&start, sizeof(start));
    strbuf_add(out, strbuf_text(&notes), notes.length);
    strbuf_free(&notes);
}
