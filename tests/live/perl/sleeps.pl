# Sleeps in nested subs; the argument is the seconds of the longest sleep. The program times each
# call from inside and from outside, so that the truth lies between, however loaded the machine is.
# For each sub it prints microseconds: "took NAME LEAST_OWN MOST_OWN LEAST_TOTAL MOST_TOTAL".
use Time::HiRes qw(clock_gettime CLOCK_MONOTONIC);

my $CLOCK = CLOCK_MONOTONIC;
my (%inside, %outside);

sub quick { 1 }

sub short {
    $inside{short} -= clock_gettime($CLOCK);
    select undef, undef, undef, 0.1;
    $inside{short} += clock_gettime($CLOCK);
}

sub long {
    $inside{long} -= clock_gettime($CLOCK);
    select undef, undef, undef, $ARGV[0];
    $outside{short} -= clock_gettime($CLOCK);
    short() for 1 .. 4;
    $outside{short} += clock_gettime($CLOCK);
    $inside{long} += clock_gettime($CLOCK);
}

# Called by name, so that sonde learns of the call only after the sleep.
sub named {
    $inside{named} -= clock_gettime($CLOCK);
    select undef, undef, undef, 0.3;
    $inside{named} += clock_gettime($CLOCK);
}

quick() for 1 .. 100;
for (['long', \&long], ['named', 'named']) {
    my ($name, $callee) = @$_;
    $outside{$name} -= clock_gettime($CLOCK);
    $callee->();
    $outside{$name} += clock_gettime($CLOCK);
}

for my $name (sort keys %inside) {
    my @total = ($inside{$name}, $outside{$name});
    my @own = $name eq 'long' ? ($total[0] - $outside{short}, $total[1] - $inside{short}) : @total;
    printf "took %s %d %d %d %d\n", $name, map { $_ * 1e6 } @own, @total;
}
