/* A fault drops its clause's output and fires ERROR; later clauses still run. */
int array[2];
self string unset;

BEGIN { zero = 0; printf("dropped\n"); trace(1 / zero); }
BEGIN { trace(array[zero + 2]); }
BEGIN { trace(self->unset); }
BEGIN { ((char *)alloca(8))[8] = 1; }
BEGIN { bcopy("text", alloca(8), zero + 9); }
BEGIN { alloca(zero + 5000); }
BEGIN { commit(7); }
BEGIN { printf("still running\n"); exit(0); }
ERROR { printf("%s in clause %d of probe %d: kind %d\n", probename, arg2, arg1, arg4); }
