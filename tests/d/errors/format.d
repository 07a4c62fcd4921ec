/* flags: -x errtags */
BEGIN { printf("%s", 1); }
