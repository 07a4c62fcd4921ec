/* Numbers and traced text, written quickly and so that they stay what they are. */
#pragma once

#include <stdint.h>

#include "base/strbuf.h"

void text_unsigned(struct strbuf *out, uint64_t number);
void text_signed(struct strbuf *out, int64_t number);
void text_hex(struct strbuf *out, uint64_t number);
/* Two digits for each byte. */
void text_hex_bytes(struct strbuf *out, const char *bytes, size_t length);
/* As SECONDS.NANOSECONDS. */
void text_seconds(struct strbuf *out, int64_t ns);

/* On one line: control characters, backslashes, quotes and bytes that are not UTF-8 are escaped. */
void text_escaped(struct strbuf *out, const char *bytes, size_t length);
/* As a JSON string. A byte that is not UTF-8 becomes the character of its number. */
void text_json(struct strbuf *out, const char *bytes, size_t length);
/* As the value of a metric's label. What the format cannot hold becomes the text \xNN. */
void text_label(struct strbuf *out, const char *bytes, size_t length);
