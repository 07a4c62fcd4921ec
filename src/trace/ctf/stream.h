/* The events of one file of a CTF trace. */
#pragma once

#include "trace/ctf/model.h"

/* One folder with a metadata file. */
struct ctf_trace {
    struct trace *trace;
    struct trace_facts *facts;
    struct ctf_metadata metadata;
    struct dict histories; /* by stream, which may go on from one file to the next */
    VEC(struct stream *) streams;
    bool halted; /* by damage, after which none of its streams goes on */
    /* LTTng keeps a full packet open while it drops events, and counts them when it closes it. */
    bool loses_at_end;
};

/* From the metadata. */
int ctf_read_facts(struct ctf_trace *ctf, struct error *error);
void ctf_add_stream(struct ctf_trace *ctf, struct input *input);
