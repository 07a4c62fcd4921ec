# outer calls inner three times. Each of those makes a Thing, allocates a megabyte and sleeps 0.1 s.
class Thing; end
def inner() Thing.new; "x" * 1_000_000; Process.ppid; sleep 0.1 end
def outer() inner; inner; inner end
TracePoint.new(:call, :return) {}.enable
outer
