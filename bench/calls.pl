# Prints the CPU time that one call of a small sub takes, over as many calls as the argument says.
use Time::HiRes qw(clock_gettime CLOCK_THREAD_CPUTIME_ID);

sub add { $_[0] + $_[1] }

my $began = clock_gettime(CLOCK_THREAD_CPUTIME_ID);
add($_, 1) for 1 .. $ARGV[0];
printf "%.1f ns\n", (clock_gettime(CLOCK_THREAD_CPUTIME_ID) - $began) * 1e9 / $ARGV[0];
