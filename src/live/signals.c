#include "live/signals.h"

#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"

static const int CAUGHT[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM, SIGPIPE, SIGXFSZ};

static struct sigaction previous[COUNT_OF(CAUGHT)];
static volatile sig_atomic_t came, insists, warned, impatient;
static volatile uint64_t *volatile word_to_clear;

static void on_alarm(int number)
{
    (void)number;
    impatient |= warned;
    if (insists)
        alarm(1);
}

static void on_signal(int number)
{
    if (number == SIGPIPE || number == SIGXFSZ) /* the write fails too, and says more */
        return;
    if (word_to_clear)
        *word_to_clear = 0;
    insists |= came || number != SIGINT;
    came = warned = 1;
    sigaction(SIGALRM,
              &(struct sigaction){.sa_handler = on_alarm, .sa_flags = insists ? 0 : SA_RESTART},
              NULL);
    alarm(1);
}

void signals_catch(void)
{
    came = insists = warned = impatient = 0;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
        sigaction(CAUGHT[i], NULL, &previous[i]);
        bool under_nohup = CAUGHT[i] == SIGHUP && previous[i].sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(CAUGHT[i], &action, NULL);
    }
}

void signals_release(void)
{
    insists = 0;
    alarm(0);
    for (size_t i = 0; i < COUNT_OF(CAUGHT); i++)
        sigaction(CAUGHT[i], &previous[i], NULL);
}

void signals_clear(volatile uint64_t *word)
{
    word_to_clear = word;
}

bool signals_came(void)
{
    return came;
}

bool signals_insist(void)
{
    return insists;
}

const volatile sig_atomic_t *signals_impatience(void)
{
    return &impatient;
}

void signals_forgive(void)
{
    warned = 0;
    impatient = 0;
}

void signals_poll(struct pollfd *fds, size_t count, uint64_t timeout_ns)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &usual);
    struct timespec timeout = timespec_of(timeout_ns);
    if (!came)
        ppoll(fds, count, &timeout, &usual);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
}
