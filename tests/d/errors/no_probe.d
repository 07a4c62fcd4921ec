/* flags: -x errtags */
dtrace:::BEGUN { }
