/*
 * One self-contained HTML page: the files of report/page/, and a list of parts in JSON, which those
 * files show. report/page/data.js describes the parts. Each list in them has a budget of bytes, and
 * says how much it left out, so a page stays below 20 MB.
 */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/timeline.h"
#include "base/error.h"
#include "report/table.h"

enum {
    PAGE_TIMELINE_BYTES = 7000 * 1000, /* for timeline_start; base64 makes it a third more */
    PAGE_FLAME_BYTES = 2000 * 1000,
    PAGE_TABLE_BYTES = 400 * 1000,        /* of each table, beside a timeline */
    PAGE_LARGE_TABLE_BYTES = 1500 * 1000, /* of each of at most ten, with no timeline */
};

struct page {
    struct strbuf *out;
    size_t table_bytes;
};

/* `command` is as "sonde stats", and `subjects` are what it was run on. */
void page_begin(struct page *page, const char *command, char *const *subjects, size_t count);
void page_end(struct page *page);

/* A figure at the top. */
void page_fact(struct page *page, const char *label, enum column_kind kind, struct cell value);
/* Something that the reader must know to trust the rest. */
void page_warning(struct page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* At most `most` of its rows. `key` says which of sonde's tables it is. */
void page_table(struct page *page, const char *key, const char *title, const struct table *table,
                size_t most);
/* flames.c. They have been summed. */
void page_flames(struct page *page, struct call_tree *const *trees, size_t count, size_t bytes);
/* timeline.c */
void page_timeline(struct page *page, const struct timeline *timeline);

/* For the parts' writers. */

/* Starts a part with one member; the caller adds `,"name":value` for the others, and the brace. */
void page_part(struct page *page, const char *part);
/* A JSON string that cannot end the script that it is in, and that reads as a text report would. */
void page_text(struct strbuf *out, const char *text);
/* A number is written as a string of digits if JavaScript's numbers cannot hold it. */
void page_cell(struct strbuf *out, enum column_kind kind, struct cell cell);

/* An array that takes items until it is full. */
struct page_list {
    struct strbuf *out;
    size_t limit, kept_length; /* of `out` */
    size_t count;
};

struct page_list page_list_open(struct strbuf *out, size_t bytes);
/* Keeps what has been written since the last item, or takes it back and returns false. */
bool page_list_keep(struct page_list *list);
void page_list_close(struct page_list *list);
