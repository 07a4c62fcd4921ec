#pragma D option nspec=2

BEGIN { kept = speculation(); dropped = speculation(); printf("%d %d %d\n", kept, dropped, speculation()); }
BEGIN { speculate(kept); printf("kept\n"); }
BEGIN { speculate(dropped); printf("dropped\n"); }
BEGIN { printf("before\n"); discard(dropped); }
BEGIN { commit(kept); }
BEGIN { printf("free again: %d\n", speculation()); exit(0); }
