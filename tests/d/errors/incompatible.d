/* flags: -x errtags */
BEGIN { x = 1; x = "one"; }
