/* flags: -x errtags -C */
#include <stdint.h>
#define N 1

BEGIN { trace(N + missing); }
