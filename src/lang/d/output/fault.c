/* What is said on stderr when a clause faults. */
#include "lang/d/output/console.h"

static void describe(struct strbuf *out, int64_t fault, int64_t value)
{
    switch (fault) {
    case D_FAULT_ADDRESS:
        strbuf_printf(out, "invalid address (0x%lx)", value);
        break;
    case D_FAULT_SIZE:
        strbuf_printf(out, "invalid size (0x%lx)", value);
        break;
    case D_FAULT_INDEX:
        strbuf_printf(out, "index out of bounds (%ld)", value);
        break;
    case D_FAULT_DIVISION:
        strbuf_puts(out, "divide-by-zero");
        break;
    case D_FAULT_SCRATCH:
        strbuf_puts(out, "out of scratch space");
        break;
    default:
        strbuf_puts(out, "illegal operation");
    }
}

static int report(const struct ir_action *action, struct host *host, const struct datum *args,
                  struct datum *result)
{
    const struct d_fault_report *faults = (const struct d_fault_report *)action;
    struct d_console *console = faults->console;
    const struct probe *probe = catalogue_probe(console->catalogue, args[0].number);
    struct d_fault_site *site = &faults->sites.items[args[2].number];
    struct strbuf *text = &console->spare;
    (void)result;
    console->host = host;
    const char *hint = site->location ? NULL : site->hint;
    if (!site->location) {
        text->length = 0;
        span_add_location(text, site->span);
        site->location = arena_strdup(console->arena, strbuf_text(text));
    }
    text->length = 0;
    describe(text, args[3].number, args[4].number);
    d_say(console, "error", "error in dt_clause_%ld for probe ID %u (%s:%s:%s:%s): %s at %s%s%s",
          args[1].number, probe->id, probe->provider, probe->module, probe->function, probe->name,
          strbuf_text(text), site->location, hint ? "; " : "", hint ? hint : "");
    return 0;
}

struct d_fault_report *d_fault_report_new(struct d_console *console)
{
    struct d_fault_report *faults = arena_new(console->arena, struct d_fault_report);
    faults->action = (struct ir_action){.run = report, .name = "fault", .is_fault = true};
    faults->console = console;
    return faults;
}
