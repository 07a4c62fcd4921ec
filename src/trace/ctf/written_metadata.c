#include "trace/ctf/written_metadata.h"

#include <stdio.h>
#include <sys/utsname.h>

#include "base/clock.h"

static const char TYPES[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 16; align = 8; signed = false; } := uint16_t;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := uint32_t;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := int32_t;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := uint64_t;\n"
    "trace {\n\tmajor = 1;\n\tminor = 8;\n\tbyte_order = le;\n"
    "\tpacket.header := struct { uint32_t magic; uint32_t stream_id; uint64_t stream_instance_id; "
    "};\n"
    "};\n";

static const char STREAM[] = "typealias integer { size = 64; align = 8; signed = false; map = "
                             "clock.monotonic.value; } := time_t;\n"
                             "stream {\n\tid = 0;\n"
                             "\tpacket.context := struct {\n"
                             "\t\ttime_t timestamp_begin; time_t timestamp_end;\n"
                             "\t\tuint64_t content_size; uint64_t packet_size;\n"
                             "\t\tuint64_t packet_seq_num; uint64_t events_discarded;\n"
                             "\t\tuint32_t cpu_id;\n\t};\n"
                             "\tevent.header := struct { uint32_t id; time_t timestamp; };\n"
                             "\tevent.context := struct { int32_t _pid; int32_t _tid; };\n"
                             "};\n";

static void add_setting(struct strbuf *out, const char *name, const char *text)
{
    strbuf_printf(out, "\t%s = \"", name);
    for (; *text; text++) {
        strbuf_repeat(out, '\\', *text == '"' || *text == '\\');
        strbuf_putc(out, (char)(*text < ' ' ? '?' : *text));
    }
    strbuf_puts(out, "\";\n");
}

void metadata_add_start(struct strbuf *out, struct written_scope scope)
{
    struct utsname host;
    char target[16];
    uname(&host);
    snprintf(target, sizeof(target), "%d", scope.target);
    strbuf_printf(out, "%senv {\n", TYPES);
    add_setting(out, "hostname", host.nodename);
    add_setting(out, "domain", "kernel");
    add_setting(out, "sysname", host.sysname);
    add_setting(out, "kernel_release", host.release);
    add_setting(out, "kernel_version", host.version);
    add_setting(out, "machine", host.machine);
    /* Viewers go by these three to know what the events and fields are called. */
    add_setting(out, "tracer_name", "lttng-modules");
    strbuf_puts(out, "\ttracer_major = 2;\n\ttracer_minor = 11;\n\ttracer_patchlevel = 0;\n");
    add_setting(out, "sonde_version", SONDE_VERSION);
    add_setting(out, "sonde_scope", (const char *[]){"system", "threads", "script"}[scope.kind]);
    add_setting(out, "sonde_target", target);
    strbuf_printf(out, "\tsonde_format = %d;\n};\n",
                  scope.kind == SCOPE_SCRIPT ? FORMAT_OF_SCRIPTS : FORMAT_OF_EVENTS);

    uint64_t offset_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
    strbuf_printf(out,
                  "clock {\n\tname = \"monotonic\";\n\tfreq = 1000000000;\n\tabsolute = true;\n"
                  "\toffset_s = %llu;\n\toffset = %llu;\n};\n%s",
                  (unsigned long long)(offset_ns / NS_PER_SECOND),
                  (unsigned long long)(offset_ns % NS_PER_SECOND), STREAM);
}

void metadata_add_class(struct strbuf *out, const struct written_class *class)
{
    strbuf_puts(out, "event {\n");
    add_setting(out, "name", class->name);
    strbuf_printf(out, "\tid = %u;\n\tstream_id = 0;\n\tfields := struct {\n", class->id);
    for (const struct written_field *f = class->fields; f < class->fields + class->field_count;
         f++) {
        if (f->form == WRITTEN_SEQUENCE)
            strbuf_printf(out, "\t\tuint16_t __%s_length;\n", f->name);
        if (f->form == WRITTEN_TEXT)
            strbuf_printf(out, "\t\tstring _%s", f->name);
        else
            strbuf_printf(out, "\t\tinteger { size = %d; align = 8; signed = %d; base = %d; } _%s",
                          8 * f->size, f->is_signed, f->is_hex ? 16 : 10, f->name);
        if (f->form == WRITTEN_SEQUENCE)
            strbuf_printf(out, "[__%s_length]", f->name);
        strbuf_puts(out, ";\n");
    }
    strbuf_puts(out, "\t};\n};\n");
}
