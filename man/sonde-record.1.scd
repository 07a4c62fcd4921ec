sonde-record(1)

# NAME

sonde-record - record a kernel trace

# SYNOPSIS

*sonde record* [_OPTION_...] [*-p* _PID_ | *-a*] [-- _COMMAND_ [_ARG_...]]

# DESCRIPTION

Records system calls, scheduling, processes, page faults, interrupts and block I/O as a
CTF trace, until the command or process ends, or Ctrl-C. Only its owner can read the
trace.

# OPTIONS

*-o* _DIR_, *--output* _DIR_
	Write to a new or empty folder. The default is named by the date and time.

*-p* _PID_, *--pid* _PID_
	Record this process and its descendants.

*-a*, *--all*
	Record the whole system, even with a command.

*-e* _PATTERN_, *--event* _PATTERN_
	Record these probes too, as *sonde-list*(1) names them.

*--no-defaults*
	Record only those, and the births and ends of processes.

*--for* _SCRIPT_
	Record just what a script or a built-in tool needs, to run it later with the option
	*--from* of *sonde-run*(1).

*--map* _OLD_=_NEW_
	With *--for*, probe _NEW_ wherever the script names _OLD_.

*-g*, *--stacks*
	Record kernel and user stacks, with their names and build ids.

*-b* _SIZE_, *--buffer* _SIZE_
	Set the size of each CPU's buffer. The default is 16m.

*--ring* _SIZE_
	Keep only the latest _SIZE_ in memory, and write it on SIGUSR1 and at the end.

# EXAMPLES

```
sudo sonde record -o trace -- make
```

# SEE ALSO

*sonde*(1), and docs/recording.md in share/doc/sonde.
