/* Closing links, for each of which the kernel waits out grace periods. */
#pragma once

#include "live/attach_user.h"

/*
 * Closes many side by side. Some kernels still remove kprobes and uprobes one at a time, and take
 * minutes for thousands. sonde waits for that, unless a signal has asked it to end: what is left
 * after a second then passes to a process in the background, and stderr says so.
 */
void detach_links(const fd_list *links);
