/* flags: -x errtags -we */
BEGIN { panic(); }
