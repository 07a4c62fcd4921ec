#include "lang/stap/backtrace.h"

#include <inttypes.h>

#include "base/escape.h"
#include "lang/stap/lower.h"
#include "probe/source_point.h"
#include "publish/json.h"
#include "report/text.h"

struct showing {
    struct host *host;
    struct catalogue *catalogue;
    enum symbol_style style;
    bool escapes;
    size_t start; /* in the output */
};

static struct showing begin(const struct ir_action *action, struct host *host, struct datum *result)
{
    const struct backtrace_action *own = (const struct backtrace_action *)action;
    return (struct showing){host, own->catalogue, own->style, host->escapes && !result,
                            host->out.length};
}

static int end(const struct showing *s, struct datum *result)
{
    if (result)
        stap_answer(s->host, s->start, result);
    return 0;
}

static void put_text(const struct showing *s, const char *text)
{
    if (s->escapes)
        escape_controls(&s->host->out, text, strlen(text));
    else
        strbuf_puts(&s->host->out, text);
}

static const char *module_of(const struct showing *s, struct place_name name)
{
    if (strcmp(name.module, "vmlinux") == 0)
        return "kernel";
    return s->style == STYLE_SIMPLE ? name.module : name.path;
}

static bool is_full(const struct showing *s)
{
    return s->style == STYLE_FULL || s->style == STYLE_WITH_LINE;
}

/* Adds nothing, and returns false, if no DWARF has the place. */
static bool put_line(const struct showing *s, const char *before, struct place_name name)
{
    int line;
    const char *file =
        name.path ? source_line_of(s->catalogue, name.path, name.address, &line) : NULL;
    if (!file)
        return false;
    strbuf_puts(&s->host->out, before);
    if (s->style != STYLE_LINE)
        put_text(s, file);
    if (s->style != STYLE_FILE)
        strbuf_printf(&s->host->out, s->style == STYLE_LINE ? "%d" : ":%d", line);
    return true;
}

static void put_symbol(const struct showing *s, struct place_name name, uint64_t address)
{
    struct strbuf *out = &s->host->out;
    if (is_full(s) && name.function)
        strbuf_printf(out, " 0x%" PRIx64 " : ", address);
    if (name.function)
        put_text(s, name.function);
    else
        strbuf_printf(out, is_full(s) ? " 0x%" PRIx64 : "0x%" PRIx64, address);
    if (s->style == STYLE_NAME || !name.module)
        return;
    if (name.function)
        strbuf_printf(out, "+0x%" PRIx64, name.offset);
    if (name.function && s->style <= STYLE_FULL)
        strbuf_printf(out, "/0x%" PRIx64, name.size);
    if (s->style == STYLE_BRIEF)
        return;
    if (s->style == STYLE_WITH_LINE)
        put_line(s, " at ", name);
    strbuf_puts(out, " [");
    put_text(s, module_of(s, name));
    if (!name.function)
        strbuf_printf(out, "+0x%" PRIx64, name.address);
    strbuf_putc(out, ']');
}

static void put_place(const struct showing *s, uint64_t place, uint64_t address)
{
    struct strbuf *out = &s->host->out;
    if (s->style == STYLE_ADDRESS) {
        text_hex(out, address);
        strbuf_putc(out, ' ');
        return;
    }
    struct place_name name = symbolizer_name(s->host->symbolizer, place);
    if (place == PLACE_INCOMPLETE)
        strbuf_puts(out, is_full(s) ? " " INCOMPLETE_NAME : INCOMPLETE_NAME);
    else if (s->style == STYLE_MODULE)
        put_text(s, name.module ? module_of(s, name) : "<unknown>");
    else if (s->style < STYLE_FILE || s->style > STYLE_FILE_LINE)
        put_symbol(s, name, address);
    else if (!put_line(s, "", name))
        strbuf_printf(out, "0x%" PRIx64, address);
    if (s->style >= STYLE_WITH_LINE)
        strbuf_putc(out, '\n');
}

/*
 * A backtrace may be printed when its process is gone, so the places of its addresses are
 * remembered. Where two programs differ at one address, the later goes by the whole backtrace too.
 */
static void remember(struct symbolizer *symbolizer, struct frames frames, uint64_t hash)
{
    for (size_t i = 0; i < frames.count; i++) {
        uint64_t place = frames.words[2 * i];
        uint64_t address = frames.words[2 * i + 1];
        uint64_t known = symbolizer_recall(symbolizer, address);
        symbolizer_remember(symbolizer, known && known != place ? address ^ hash : address, place);
    }
}

static uint64_t recall(const struct symbolizer *symbolizer, uint64_t address, uint64_t hash)
{
    uint64_t place = symbolizer_recall(symbolizer, address ^ hash);
    place = place ? place : symbolizer_recall(symbolizer, address);
    return place ? place : address;
}

int stap_show_place(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    struct showing s = begin(action, host, result);
    uint64_t place = args[0].number;
    put_place(&s, place_file(place) ? place : recall(host->symbolizer, place, 0), args[1].number);
    return end(&s, result);
}

int stap_show_stack(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    struct showing s = begin(action, host, result);
    if (host->json && !result)
        json_add_value(host, IR_STACK_OF(args[0].length), false, args[0]);
    struct frames frames = symbolizer_frames(host->symbolizer, args[0].bytes, args[0].length);
    for (size_t i = 0; i < frames.count + frames.incomplete; i++)
        put_place(&s, frames.words[i * frames.stride], frames.words[(i + 1) * frames.stride - 1]);
    if (s.style == STYLE_ADDRESS && frames.count)
        remember(host->symbolizer, frames,
                 hash_bytes(host->out.data + s.start, host->out.length - s.start));
    return end(&s, result);
}

/* Returns false unless all of the text is addresses. */
static bool parse(struct symbolizer *symbolizer, struct datum text, ir_words *words)
{
    uint64_t hash = hash_bytes(text.bytes, text.length);
    const char *next = text.bytes;
    for (char *after; *(next += strspn(next, " ")); next = after) {
        uint64_t address = strtoull(next, &after, 16);
        if (after == next)
            return false;
        vec_push(NULL, words, address ? recall(symbolizer, address, hash) : PLACE_INCOMPLETE);
        vec_push(NULL, words, address);
    }
    return true;
}

bool stap_parse_backtrace(struct symbolizer *symbolizer, struct datum text, ir_words *words)
{
    return strncmp(text.bytes, "0x", 2) == 0 && text.bytes[text.length - 1] == ' ' &&
           parse(symbolizer, text, words);
}

int stap_show_backtrace(const struct ir_action *action, struct host *host, const struct datum *args,
                        struct datum *result)
{
    struct showing s = begin(action, host, result);
    ir_words words = {0};
    parse(host->symbolizer, args[0], &words);
    for (size_t i = 0; i < words.count; i += 2)
        put_place(&s, words.items[i], words.items[i + 1]);
    vec_free(&words);
    return end(&s, result);
}

static struct folded *folded_of(const struct ir_action *action)
{
    return ((const struct backtrace_action *)action)->folded;
}

int stap_fold_key(const struct ir_action *action, struct host *host, const struct datum *args,
                  struct datum *result)
{
    ir_words words = {0};
    (void)result;
    if (stap_parse_backtrace(host->symbolizer, args[0], &words))
        folded_add_frames(folded_of(action), host->symbolizer,
                          frames_of_pairs(words.items, words.count));
    else if (args[0].length)
        folded_add_key(folded_of(action), args[0].bytes, args[0].length);
    vec_free(&words);
    return 0;
}

int stap_fold_value(const struct ir_action *action, struct host *host, const struct datum *args,
                    struct datum *result)
{
    (void)host, (void)result;
    folded_end_line(folded_of(action), args[0].number, true);
    return 0;
}

int stap_print_folded(const struct ir_action *action, struct host *host, const struct datum *args,
                      struct datum *result)
{
    (void)args, (void)result;
    /* Which arrays have backtraces for keys is known only now. */
    folded_finish(folded_of(action), folded_of(action)->has_frames ? &host->out : NULL);
    return 0;
}
