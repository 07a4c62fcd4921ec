sonde-lock(1)

# NAME

sonde-lock - show who waits for which lock

# SYNOPSIS

*sonde lock* [_OPTION_...] [*-a* | *-p* _PID_] [-- _COMMAND_ [_ARG_...]]++
*sonde lock record* [_OPTION_...] [*-a* | *-p* _PID_] [-- _COMMAND_ [_ARG_...]]++
*sonde lock report* [_OPTION_...]

# DESCRIPTION

Reports waits for kernel and pthread locks: live, or from a trace of sonde's or perf's.
There is a row for each lock, unless an option says otherwise. *sonde lock --help* lists
the fields.

# OPTIONS

*-a*, *--all*
	Trace the whole system, even with a command.

*-p* _PID_, *--pid* _PID_
	Trace this process and its descendants.

*-d* _SECONDS_, *--duration* _SECONDS_
	Trace for no longer than this.

*--hold*
	Also count and time each use of a pthread lock, which is costly.

*-o* _DIR_, *--output* _DIR_
	Record to a new or empty folder. The default is sonde-locks.

*-i* _TRACE_, *--input* _TRACE_
	Report on this trace. The default is sonde-locks, or else perf.data.

*--kallsyms* _FILE_
	Take the kernel's symbols from a file, for a trace of perf's from another boot.

*-c*, *--combine-locks*
	A row for each class of locks.

*-t*, *--threads*
	A row for each thread.

*--callers*
	A row for each class and caller.

*-g*, *--stacks*
	A row for each class and stack.

*-L* _PATTERNS_, *--name* _PATTERNS_
	Only locks of these names.

*-Y* _PATTERNS_, *--type* _PATTERNS_
	Only locks of these types, such as spinlock,rwsem:W.

*-k* _FIELDS_, *--key* _FIELDS_
	Sort by these fields.

*-F* _FIELDS_, *--field* _FIELDS_
	Show these fields.

*-E* _N_, *--entries* _N_
	Print no more than _N_ rows.

*--json*
	Print JSON, with times in nanoseconds.

*--html* _FILE_
	Write a page, with a flame graph of the waits.

# EXAMPLES

```
sudo sonde lock -a -d 5 -c
```

# SEE ALSO

*sonde*(1), and docs/locks.md in share/doc/sonde.
