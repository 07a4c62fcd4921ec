/* flags: -x errtags */
BEGIN { trace("abc); }
