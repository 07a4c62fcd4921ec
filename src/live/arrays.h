/* Goes through the elements of the kernel's arrays, with the programs of ebpf/iterators.h. */
#pragma once

#include "live/loader.h"

struct arrays {
    struct loaded *loaded;
    struct array_state *states; /* for each variable */
};

void arrays_open(struct arrays *arrays, struct loaded *loaded);
void arrays_close(struct arrays *arrays);

/* Each element's key and value, which last until the next dump of the array; NULL on failure. */
char *arrays_dump(struct arrays *arrays, const struct ir_var *var, size_t *size,
                  struct error *error);
/* Frees the elements that threads have left behind, in arrays that may be filling up. */
int arrays_sweep(struct arrays *arrays, struct error *error);
