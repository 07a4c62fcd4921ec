/*
 * The rows of a result as time series. Rows whose labels read the same, such as two stacks that
 * differ only in their offsets, are one series: a scraper would keep just one of them.
 */
#pragma once

#include "report/view.h"

struct series {
    const char *labels; /* name="value",... */
    int64_t number;     /* if the variable is not of statistics */
    struct agg_summary summary;
    int64_t *weights; /* one for each bucket; NULL if there are none */
};

/* A zeroed one is empty. */
struct series_set {
    struct arena arena;
    struct dict by_labels;
    VEC(struct series *) list;
};

/* Adds the view's `most` greatest rows. `labels`, unless NULL, stands for the keys of them all. */
void series_add(struct series_set *set, struct view *view, size_t most, const char *labels);
void series_free(struct series_set *set);

/* Adds name="text" to a list of labels. */
void series_add_label(struct strbuf *labels, const char *name, const char *text, size_t length);
