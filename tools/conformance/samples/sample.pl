# outer() calls inner() three times. Each of those allocates a megabyte and sleeps for 0.1 s.
my @kept = ("x" x 1_000_000);
sub inner { push @kept, $kept[0]; chop $kept[-1]; getppid; select undef, undef, undef, 0.1 }
sub outer { inner() for 1 .. 3 }
outer();
