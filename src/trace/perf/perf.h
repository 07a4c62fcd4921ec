/* What the files of the perf.data reader share. The format is in perf's perf.data-file-format.txt.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/dict.h"
#include "trace/ftrace/formats.h"

/* The records that perf itself writes. */
enum {
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

/* Where a record has some of its words, as offsets; 0 for one that it lacks. */
struct places {
    uint32_t ip, tid, time, address, id, cpu, period;
    uint32_t end;
};

/* One of the events that perf was asked to record. */
struct perf_source {
    struct perf_event_attr attr;
    const char *name;
    struct places sample;  /* from the start of a sample */
    struct places trailer; /* in what ends any other record */
    const struct event_class *class;
};

struct perf_file {
    struct trace *trace;
    struct input *input;
    struct trace_facts *facts;
    struct formats formats;
    VEC(struct perf_source *) sources;
    struct dict by_id;
    /* The last source found for each of some ids, which are mostly consecutive. */
    struct {
        uint64_t id;
        struct perf_source *source;
    } recent[1024];
    struct cursor data;
    bool cut; /* the data does not end where the header says */
};

/* header.c */
int perf_read_header(struct perf_file *file, struct error *error);
/* In pipe mode the header comes as records. `rest` is what follows the record. */
void perf_read_header_record(struct perf_file *file, struct cursor record, uint32_t type,
                             struct cursor *rest);

/* record.c */
struct perf_decoder {
    struct value context[3], fields[7];
    const struct event_class *name_class, *fork_class, *map_class;
    struct loss_mark loss;
};

static inline uint32_t record_type(const char *record)
{
    return integer_at(record, 4, false);
}

static inline uint32_t record_misc(const char *record)
{
    return integer_at(record + 4, 2, false);
}

static inline uint32_t record_size(const char *record)
{
    return integer_at(record + 6, 2, false);
}

/* NULL if the record is too short, or its id is unknown. */
struct perf_source *perf_source_of(struct perf_file *file, const char *record);
const struct event_class *perf_class_of(struct perf_file *file, struct perf_source *source);
/* Whether records of this type become events. */
bool perf_is_event(uint32_t type);
int64_t perf_time_of(const struct perf_source *source, const char *record);
/* False if the record makes no sense. */
bool perf_decode(struct perf_file *file, struct perf_decoder *decoder, struct perf_source *source,
                 const char *record, struct event *event);
