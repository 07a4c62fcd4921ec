/* flags: -x errtags */
BEGIN { system("true"); }
