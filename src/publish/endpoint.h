/*
 * The HTTP server of --metrics. It has no thread, and never waits: its owner polls one descriptor
 * and calls endpoint_serve, so a client that stalls holds up nothing but itself.
 */
#pragma once

#include "publish/metrics.h"

struct endpoint;

typedef void page_writer(void *owner, enum metrics_format format, struct strbuf *page);

/* `address` is [HOST:]PORT. */
struct endpoint *endpoint_open(const char *address, struct error *error);
void endpoint_close(struct endpoint *endpoint);

const char *endpoint_url(const struct endpoint *endpoint);
int endpoint_fd(const struct endpoint *endpoint);
/* Does what can be done at once. Returns in how many nanoseconds, at most, to call it again. */
uint64_t endpoint_serve(struct endpoint *endpoint, page_writer *write, void *owner);
