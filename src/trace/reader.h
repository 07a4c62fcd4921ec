/* What a reader of a format gives, and what it is given. */
#pragma once

#include "base/dict.h"
#include "base/heap.h"
#include "trace/input.h"
#include "trace/trace.h"

/* Events in order of time. A reader embeds this in a struct of its own. */
struct stream {
    /* Reads the next event; false at the end. An event with no class only holds a place in time. */
    bool (*advance)(struct stream *stream);
    void (*close)(struct stream *stream); /* may be NULL */
    struct event event;
    void (*declare)(struct stream *stream); /* adds the classes that it has not met yet */
};

struct trace {
    struct arena arena; /* for all that lasts as long as the trace */
    VEC(struct input *) inputs;
    VEC(struct stream *) streams;
    time_heap heap;
    bool started, has_given;    /* an event */
    struct dict folders, rings; /* that the search for CTF traces has met */
    class_list classes;
    struct error damage;
};

struct input *trace_add_input(struct trace *trace, const char *path, struct error *error);
void trace_add_stream(struct trace *trace, struct stream *stream);
struct trace_facts *trace_new_facts(struct trace *trace, const char *path, const char *format);
/* Copies the class, and gives it its index. */
struct event_class *trace_add_class(struct trace *trace, struct event_class model);

/* A mark for lost events. A count of 0 means that it is not known. */
struct loss_mark {
    const struct event_class *class;
    struct value fields[LOSS_FIELDS];
};

void trace_mark_loss(struct trace *trace, const struct trace_facts *facts, struct loss_mark *mark,
                     struct event *event, uint64_t events, uint64_t packets, int64_t since_ns);

/* The readers. Each adds streams to the trace. */
int ctf_open(struct trace *trace, const char *folder, struct error *error);
int perf_open(struct trace *trace, struct input *input, struct error *error);
int tracedat_open(struct trace *trace, struct input *input, struct error *error);
