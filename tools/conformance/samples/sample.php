<?php
// outer() calls inner() three times. Each of those allocates a megabyte and sleeps for 0.1 s.
function inner() { $GLOBALS["kept"][] = str_repeat("x", 1000000); getmypid(); usleep(100000); }
function outer() { for ($i = 0; $i < 3; $i++) inner(); }
outer();
