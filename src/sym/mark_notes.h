/* What a program needs to be built with USDT probes, from their declarations. */
#pragma once

#include "base/strbuf.h"
#include "sym/mark.h"

#define MARK_PROVIDER_OWNER "prov"
#define MARK_WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* The probes are those of one provider. `out` must be aligned to four bytes, and stays so. */
void mark_put_provider_note(struct strbuf *out, const struct mark_declaration *probes,
                            uint32_t count);

/* A C header with a macro that fires each probe, and one that asks whether it is enabled. */
void mark_put_header(struct strbuf *out, const mark_declarations *probes);
/* An object file with no code, whose notes have the probes' types. */
void mark_put_object(struct strbuf *out, const mark_declarations *probes);
