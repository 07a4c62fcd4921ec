/* flags: -x errtags */
BEGIN { pid = 1; }
