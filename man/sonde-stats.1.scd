sonde-stats(1)

# NAME

sonde-stats - show where a trace's time and bytes went

# SYNOPSIS

*sonde stats* [_OPTION_...] _TRACE_...++
*sonde stats* [_OPTION_...] -- _COMMAND_ [_ARG_...]

# DESCRIPTION

Accounts for the time and the bytes in a trace, or in a command that it records. With no
option it prints an overview.

# OPTIONS

*--events*, *--cpus*, *--processes*, *--threads*, *--syscalls*, *--waits*, *--files*, *--sockets*
	Print that table in full, in place of the overview.

*--all*
	Print every table.

*-n* _N_, *--top* _N_
	Print no more than _N_ rows of each.

*--json*
	Print JSON: every table, unless some are named.

*--html* _FILE_
	Write a page, with the same tables as JSON.

# EXAMPLES

```
sudo sonde stats -- make
```

# SEE ALSO

*sonde*(1), and docs/traces.md in share/doc/sonde.
