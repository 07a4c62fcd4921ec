/*
 * The signals that end a run. One lets the handler under way finish, so that a report is not
 * torn in two; a handler that is still running a second later is given up.
 *
 * After one SIGINT sonde still waits for the reader of its output, which may be a pager. A second
 * one, SIGTERM or SIGHUP insists: from then on, a call that blocks fails with EINTR every second.
 */
#pragma once

#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

void signals_catch(void);
void signals_release(void);
/* Has a signal set this word to 0 the moment that it comes. NULL takes that back. */
void signals_clear(volatile uint64_t *word);

bool signals_came(void);
bool signals_insist(void);
/* Not 0 when the evaluator must give up. */
const volatile sig_atomic_t *signals_impatience(void);
/* Gives the handlers that run from now on their time again. */
void signals_forgive(void);
/* poll(2) that cannot sleep through a signal that came just before. */
void signals_poll(struct pollfd *fds, size_t count, uint64_t timeout_ns);
