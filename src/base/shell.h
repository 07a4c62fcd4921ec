/* Commands that a script runs. */
#pragma once

/*
 * Runs /bin/sh with this argv, and waits for it. Unlike system(3) it does not ignore SIGINT
 * meanwhile. Returns -1, with errno set, if it cannot start.
 */
int shell_run(char *const *argv);
