/* A variable hides the library's name in the clauses before its first assignment too. */
BEGIN { printf("[%s]\n", root); }
BEGIN { root = "mine"; printf("[%s]\n", root); exit(0); }
