/* flags: -x errtags */
BEGIN { strlen(1); }
