/* The events of one file of a CTF trace. */
#pragma once

#include "trace/ctf/model.h"

/* One folder with a metadata file. */
struct ctf_trace {
    struct trace *trace;
    struct trace_facts *facts;
    struct ctf_metadata metadata;
    struct dict histories; /* by stream, which may go on from one file to the next */
};

/* From the metadata. */
void ctf_read_facts(struct ctf_trace *ctf);
void ctf_add_stream(struct ctf_trace *ctf, struct input *input);
