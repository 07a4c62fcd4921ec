/* Whole files. */
#pragma once

#include "base/strbuf.h"

/* Adds what is left of `fd` to `out`. Returns -1 with errno set: EFBIG beyond `limit` bytes. */
int file_read_fd(int fd, size_t limit, struct strbuf *out);
int file_read(const char *path, size_t limit, struct strbuf *out);
/* Writes all of it, waiting if it must. Returns -1 with errno set. */
int file_write_fd(int fd, const char *bytes, size_t length);
/* The same, but a signal ends the wait. Returns how much it wrote; if not all, errno says why. */
size_t file_write_until_signal(int fd, const char *bytes, size_t length);
/*
 * Puts a file that only its owner can read in place of any other, so that a reader sees one or the
 * other whole. It is drafted as FOLDER/.draft, and not flushed to the disk. Returns -1 with errno
 * set.
 */
int file_replace(const char *folder, const char *name, const char *bytes, size_t length);
