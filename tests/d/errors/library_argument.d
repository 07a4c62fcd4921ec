/* flags: -x errtags */
BEGIN { htons("a"); }
