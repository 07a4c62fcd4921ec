/* flags: -x errtags */
BEGIN { speculate(speculation()); exit(0); }
