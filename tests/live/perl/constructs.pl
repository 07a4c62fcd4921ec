# Ways to enter and leave a sub. The comment after each case has the calls that it makes.
use feature qw(defer signatures);
no warnings;
use List::Util qw(first sum);

sub leaf { 1 }
sub empty {}
sub signed($x) { $x }
sub fact { my $n = shift; $n < 2 ? 1 : $n * fact($n - 1) }
sub early { for my $i (1, 2) { if ($i) { my $x = leaf(); return $x } } }
sub store :lvalue { $stored }
sub thrower { die "thrown\n" }
sub middle { for (1) { thrower() } }
sub outer { middle(); leaf() }
sub hop { goto &leaf }
sub hop_twice { for (1) { goto &hop } }
sub hop_to_c { @_ = (1); goto &sum }
sub hop_to_nothing { goto &Lazy::absent }
sub breaker { last LOOP }
sub by_number { leaf(); $a <=> $b }
sub guarded { my $guard = bless [], 'Guard'; 1 }
sub guarded_thrower { my $guard = bless [], 'Guard'; thrower() }
sub deferring { defer { thrower() } 1 }
sub deferring_twice { defer { leaf(); thrower() } middle() }
sub handler { leaf() }
sub Shape::new { bless {}, shift }
sub Shape::area { leaf() }
@Square::ISA = 'Shape';
sub Guard::DESTROY { leaf() }
sub Lazy::AUTOLOAD { leaf() }
sub Tied::TIESCALAR { bless [$_[1]], 'Tied' }
sub Tied::FETCH { $_[0][0]->() }
sub choose { \&early }
package Callable { use overload '&{}' => \&main::choose }

sub case_plain { leaf(); empty(); signed(1); &leaf }      # leaf empty signed leaf
sub case_recursion { fact(3) }                            # fact(fact(fact))
sub case_return { early() }                               # early(leaf)
sub case_lvalue { store() = 1; 1 }                        # store
sub case_anonymous { my $n; sub { $n++; leaf() }->() }    # __ANON__(leaf)
sub case_lexical { my sub mine { leaf() } mine() }        # mine(leaf)
sub case_alias { *alias = \&leaf; alias() }               # leaf
sub case_methods { Square->new->area for 1, 2 }           # new area(leaf) new area(leaf)
sub case_written_in_c { sum(1, 2); &{'sum'}(1); leaf() }  # leaf
sub case_die { eval { outer() }; leaf() }                 # outer(middle(thrower)) leaf
sub case_die_in_string { eval 'middle()'; leaf() }        # middle(thrower) leaf
sub case_undefined { eval { absent() }; leaf() }          # leaf
sub case_goto { hop_twice(); empty() }                    # hop_twice hop leaf empty
sub case_goto_c { hop_to_c(); leaf() }                    # hop_to_c leaf
sub case_goto_autoload { hop_to_nothing() }               # hop_to_nothing AUTOLOAD(leaf)
sub case_goto_label { goto HERE; empty(); HERE: leaf() }  # leaf
sub case_last { LOOP: for (1, 2) { breaker() } leaf() }   # breaker leaf
sub case_by_name { &{'fact'}(2); &{'empty'}() }           # fact(fact) empty
sub case_by_name_dies { eval { &{'thrower'}() } }         # thrower
sub case_autoload { Lazy::absent(); Lazy->method }        # AUTOLOAD(leaf) AUTOLOAD(leaf)
sub case_overloaded { bless([], 'Callable')->() }         # choose early(leaf)
sub case_blessed { bless(sub { leaf() }, 'Shape')->() }   # __ANON__(leaf)
sub case_tie { tie my $x, 'Tied', \&leaf; my $y = $x }    # TIESCALAR FETCH(leaf)
sub case_tie_dies {                                       # TIESCALAR FETCH(middle(thrower))
    tie my $x, 'Tied', \&middle;
    eval { my $y = $x };
}
sub case_tied_code {                                      # TIESCALAR FETCH(choose) early(leaf)
    tie my $x, 'Tied', \&choose;
    $x->();
}
sub case_destroy { guarded(); empty() }                   # guarded DESTROY(leaf) empty
sub case_destroy_in_die { eval { guarded_thrower() } }    # guarded_thrower(thrower) DESTROY(leaf)
sub case_defer_dies { eval { deferring() }; leaf() }      # deferring thrower leaf
sub case_defer_dies_in_die { eval { deferring_twice() } } # deferring_twice(middle(thrower)) leaf thrower
sub case_signal { local $SIG{USR1} = \&handler; kill USR1 => $$; empty() } # handler(leaf) empty
sub case_sort { my @sorted = sort by_number 2, 1 }        # leaf
sub case_multicall { first { !leaf() } 1, 2 }             # leaf leaf
sub case_multicall_dies { eval { first { thrower() } 1 } } # thrower

sub quit { exit }
sub case_zz_exit { quit() }                               # quit

(\&$_)->() for sort grep { /^case_/ } keys %main::;
