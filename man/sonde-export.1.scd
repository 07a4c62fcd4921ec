sonde-export(1)

# NAME

sonde-export - turn a trace into a page, or files for other viewers

# SYNOPSIS

*sonde export* _OPTION_... _TRACE_...

# DESCRIPTION

Writes one or more of a page, a Perfetto trace and folded stacks. A _FILE_ of - is the
standard output.

# OPTIONS

*--html* _FILE_
	Write one page that works offline, with a timeline, flame graphs and tables.

*--perfetto* _FILE_
	Write a trace for Perfetto's viewer and its trace processor.

*--folded* _FILE_
	Write folded stacks, for flamegraph.pl and speedscope.

*--begin* _SECONDS_, *--end* _SECONDS_
	Limit the timeline and the Perfetto trace to these times, as *sonde-dump*(1) prints
	them.

*--graph* _NAME_
	Choose the stacks to fold: cpu, waits, locks, syscalls, time, or an event's name.

*--kallsyms* _FILE_
	Take the kernel's symbols from a file, for a trace of perf's from another boot.

# EXAMPLES

```
sonde export --html perf.html perf.data
```

# SEE ALSO

*sonde*(1), and docs/export.md in share/doc/sonde.
