/* flags: -x errtags */
BEGIN { } /* no end
