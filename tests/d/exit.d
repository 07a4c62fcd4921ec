/* status: 4 */
END { printf("END runs\n"); }
BEGIN { exit(3); printf("the clause finishes\n"); }
BEGIN { printf("no later clause runs\n"); }
END { exit(4); }
