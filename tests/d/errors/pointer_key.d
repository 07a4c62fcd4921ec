/* flags: -x errtags */
BEGIN { @[(char *)0] = count(); printa("%s", @); }
