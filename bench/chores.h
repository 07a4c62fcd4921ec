/* The work of the benchmark `wide`. Each chore makes the kernel fire one kind of event. */
#pragma once

/* Does one unit of a chore. `turn` counts from 0. */
typedef void chore(long turn);

/* NULL if there is none of that name. */
chore *chore_named(const char *name);
