/* flags: -x errtags */
BEGIN { trace((no_such_t *)0); }
