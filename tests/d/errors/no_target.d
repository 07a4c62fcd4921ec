/* flags: -x errtags */
BEGIN /pid == $target/ { }
