/* Stacks and symbols, as DTrace shows them. */
#pragma once

#include "lang/d/output/aggregation.h"

/* These are the `show` of their types. A symbol's meaning says how much of its name is shown. */
void d_add_stack(struct d_console *console, struct datum value, size_t indent, struct strbuf *out);
void d_show_stack(struct d_console *console, const struct d_type *type, struct datum value,
                  struct strbuf *out);
void d_show_symbol(struct d_console *console, const struct d_type *type, struct datum value,
                   struct strbuf *out);
/* module`function+0xoffset */
void d_add_place(struct d_console *console, uint64_t place, struct strbuf *out);

/* Whether the report is to be printed by d_put_folded. */
bool d_folds(const struct d_console *console, const struct d_report *report);
void d_put_folded(struct d_console *console, struct d_rows *rows);
