/* A fault in ERROR does not fire it again. */
BEGIN { zero = 0; trace(1 % zero); }
ERROR { trace(2 / zero); }
ERROR { printf("once\n"); exit(0); }
