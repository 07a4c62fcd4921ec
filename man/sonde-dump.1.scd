sonde-dump(1)

# NAME

sonde-dump - print the events of a trace

# SYNOPSIS

*sonde dump* [_OPTION_...] _TRACE_...

# DESCRIPTION

Prints the events of CTF folders, perf.data and trace.dat files, merged by time. The
format is told from the content.

# OPTIONS

*-e* _PATTERN_, *--event* _PATTERN_
	Only events with such a name.

*-p* _IDS_, *--pid* _IDS_
	Only those of these processes or threads, divided by commas.

*-C* _CPUS_, *--cpu* _CPUS_
	Only those on these CPUs.

*--begin* _SECONDS_, *--end* _SECONDS_
	Only those from, or up to, this time as the dump prints it.

*--json*
	Print a line of JSON for each event.

*-f* _FILE_, *--dump-file* _FILE_
	Write to a file.

*-s*, *--syscall-stats*
	Print counts of events and of system calls instead.

*-d*, *--ascii-dump*
	With *-s*, print the events too.

# EXAMPLES

```
sonde dump -e sched_switch perf.data
```

# SEE ALSO

*sonde*(1), and docs/traces.md in share/doc/sonde.
