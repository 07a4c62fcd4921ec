/* flags: -x errtags */
BEGIN { trace(1 / (2 - 2)); }
