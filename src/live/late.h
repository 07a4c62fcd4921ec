/* Attaching to files that are mapped while the script runs. See probe/user_late.h. */
#pragma once

#include "live/loader.h"

struct late;

/* Returns NULL, with no error, if the script awaits nothing. The others accept that NULL. */
struct late *late_open(struct loaded *loaded, struct error *error);
void late_close(struct late *late);

/* Readable when any process has mapped code; or -1. Awaited processes ring the pump's bell. */
int late_fd(const struct late *late);
void late_collect(struct late *late, struct error *error);
/* After a CPU has come online. */
void late_watch_again(struct late *late, struct error *error);
/* From now on no process waits for sonde. */
void late_finish(struct late *late);
