/* An event as one line, of text or of JSON. */
#pragma once

#include "base/strbuf.h"
#include "base/vec.h"
#include "trace/event.h"

struct dumper {
    bool json;
    struct arena arena;
    VEC(struct phrase *) phrases; /* for each class: the parts of its line that never change */
};

void dump_event(struct dumper *dumper, struct strbuf *out, const struct event *event);
void dump_value(struct strbuf *out, struct value value, bool json);
void dumper_free(struct dumper *dumper);
