#include "report/html/page.h"

#include <fnmatch.h>

#include "base/library.h"
#include "report/text.h"

extern const struct library page_library;

enum {
    MAX_TEXT = 8192
};

#define MAX_SAFE_INTEGER ((INT64_C(1) << 53) - 1)

/* The text of the page's files whose names match. Their imports go, as they become one module. */
static void add_files(struct strbuf *out, const char *pattern)
{
    for (size_t i = 0; i < page_library.count; i++) {
        if (fnmatch(pattern, page_library.files[i].name, 0) != 0)
            continue;
        for (const char *line = page_library.files[i].text, *end; (end = strchr(line, '\n'));
             line = end + 1)
            if (strncmp(line, "import ", strlen("import ")) != 0)
                strbuf_add(out, line, end + 1 - line);
    }
}

void page_text(struct strbuf *out, const char *text)
{
    if (!text) {
        strbuf_puts(out, "null");
        return;
    }
    struct strbuf shown = {0};
    size_t length = strnlen(text, MAX_TEXT);
    text_escaped(&shown, text, length);
    strbuf_puts(&shown, text[length] ? "\u2026" : "");
    strbuf_putc(out, '"');
    for (const char *c = strbuf_text(&shown); *c; c++) {
        bool is_escape = *c == '\\';
        if (*c == '<')
            strbuf_puts(out, "\\u003c");
        else if (is_escape && *++c == '"') /* that backslash is JSON's; the others are to be seen */
            strbuf_puts(out, "\\\"");
        else if (is_escape)
            strbuf_printf(out, *c == '\\' ? "\\\\\\%c" : "\\\\%c", *c);
        else
            strbuf_putc(out, *c);
    }
    strbuf_putc(out, '"');
    strbuf_free(&shown);
}

static void add_number(struct strbuf *out, int64_t number)
{
    bool is_safe = number >= -MAX_SAFE_INTEGER && number <= MAX_SAFE_INTEGER;
    strbuf_repeat(out, '"', !is_safe);
    text_signed(out, number);
    strbuf_repeat(out, '"', !is_safe);
}

struct page_list page_list_open(struct strbuf *out, size_t bytes)
{
    strbuf_putc(out, '[');
    return (struct page_list){out, out->length + bytes, out->length, 0};
}

bool page_list_keep(struct page_list *list)
{
    bool fits = list->out->length < list->limit;
    if (fits) {
        strbuf_putc(list->out, ',');
        list->kept_length = list->out->length;
        list->count++;
    }
    list->out->length = list->kept_length;
    return fits;
}

void page_list_close(struct page_list *list)
{
    list->out->length -= list->count > 0;
    strbuf_putc(list->out, ']');
}

void page_begin(struct page *page, const char *command, char *const *subjects, size_t count)
{
    struct strbuf *out = page->out;
    add_files(out, "*.html");
    strbuf_puts(out, "<style>\n");
    add_files(out, "*.css");
    strbuf_printf(out,
                  "</style>\n<script id=\"parts\" type=\"application/json\">\n"
                  "[{\"part\":\"heading\",\"version\":\"" SONDE_VERSION "\",\"command\":\"%s\","
                  "\"subjects\":",
                  command);
    struct page_list list = page_list_open(out, 2 * MAX_TEXT);
    for (size_t i = 0; i < count; i++) {
        page_text(out, subjects[i]);
        page_list_keep(&list);
    }
    page_list_close(&list);
    strbuf_putc(out, '}');
}

void page_end(struct page *page)
{
    strbuf_puts(page->out, "]\n</script>\n<script type=\"module\">\n");
    add_files(page->out, "*.js");
    strbuf_puts(page->out, "</script>\n");
}

void page_part(struct page *page, const char *part)
{
    strbuf_printf(page->out, ",\n{\"part\":\"%s\"", part);
}

void page_cell(struct strbuf *out, enum column_kind kind, struct cell cell)
{
    if (!cell.known)
        strbuf_puts(out, "null");
    else if (kind == COLUMN_TEXT)
        page_text(out, cell.text);
    else
        add_number(out, cell.number);
}

static const char *const KIND_NAMES[] = {[COLUMN_TEXT] = "text",
                                         [COLUMN_NUMBER] = "number",
                                         [COLUMN_DURATION] = "duration",
                                         [COLUMN_SPAN] = "duration",
                                         [COLUMN_TIME] = "time"};

void page_fact(struct page *page, const char *label, enum column_kind kind, struct cell value)
{
    page_part(page, "fact");
    strbuf_printf(page->out, ",\"label\":\"%s\",\"kind\":\"%s\",\"value\":", label,
                  KIND_NAMES[kind]);
    page_cell(page->out, kind, value);
    strbuf_putc(page->out, '}');
}

void page_warning(struct page *page, const char *format, ...)
{
    struct strbuf text = {0};
    va_list args;
    va_start(args, format);
    strbuf_vprintf(&text, format, args);
    va_end(args);
    page_part(page, "warning");
    strbuf_puts(page->out, ",\"text\":");
    page_text(page->out, strbuf_text(&text));
    strbuf_putc(page->out, '}');
    strbuf_free(&text);
}

static void add_columns(struct strbuf *out, const struct table *table)
{
    struct page_list list = page_list_open(out, PAGE_TABLE_BYTES);
    for (const struct column *c = table->columns; c < table->columns + table->column_count; c++) {
        if (!c->title)
            continue;
        strbuf_printf(out, "{\"kind\":\"%s\",\"isSorted\":%s,\"key\":", KIND_NAMES[c->kind],
                      c == table->sorted_by ? "true" : "false");
        page_text(out, c->key);
        strbuf_puts(out, ",\"title\":");
        page_text(out, c->title);
        strbuf_putc(out, '}');
        page_list_keep(&list);
    }
    page_list_close(&list);
}

static void add_row(struct strbuf *out, const struct table *table, const struct cell *row)
{
    struct page_list list = page_list_open(out, INT32_MAX);
    for (size_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].title) {
            page_cell(out, table->columns[i].kind, row[i]);
            page_list_keep(&list);
        }
    }
    page_list_close(&list);
}

void page_table(struct page *page, const char *key, const char *title, const struct table *table,
                size_t most)
{
    struct strbuf *out = page->out;
    page_part(page, "table");
    strbuf_printf(out, ",\"key\":\"%s\",\"title\":", key);
    page_text(out, title);
    strbuf_puts(out, ",\"columns\":");
    add_columns(out, table);
    strbuf_puts(out, ",\"rows\":");
    struct page_list list = page_list_open(out, page->table_bytes);
    for (bool fits = true; fits && list.count < table->rows.count && list.count < most;) {
        add_row(out, table, table->rows.items[list.count]);
        fits = page_list_keep(&list);
    }
    page_list_close(&list);
    strbuf_printf(out, ",\"omitted\":%zu}", table->rows.count + table->unlisted - list.count);
}
