/* Says on stderr what a run has lost, each loss once. */
#pragma once

#include "eval/host.h"

/* Says what the host has counted since the last time, and zeroes those counts. */
void ledger_report(struct host *host);
