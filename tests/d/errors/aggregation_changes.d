/* flags: -x errtags */
BEGIN { @ = count(); @ = sum(1); }
