sonde-run(1)

# NAME

sonde-run - run a built-in tool or a script

# SYNOPSIS

*sonde run* [_OPTION_...] _TOOL_++
*sonde run* [_OPTION_...] _FILE_ [--] [_ARG_...]

# DESCRIPTION

Runs a script in D or SystemTap. The file's extension, or else its #! line, chooses the
language. *sonde run --help* lists the built-in tools, which watch the whole system, or
the target and its descendants.

# OPTIONS

*-c* _COMMAND_
	Start a command, and trace until it ends.

*-p* _PID_
	Trace a running process.

*-o* _FILE_
	Write the output to a file.

*--show*
	Print the script instead of running it.

*--folded*
	Print stacks for flame graphs.

*--map* _OLD_=_NEW_
	Probe _NEW_ wherever the script names _OLD_.

*--duration* _N_
	Stop after _N_ seconds.

*--from* _TRACE_
	Run on a CTF trace, a perf.data or a trace.dat, and not on the live system.

*--kallsyms* _FILE_
	Take the kernel's symbols from a file, for a trace that has none.

*--json*
	Print JSON Lines.

*--html* _FILE_
	At the end, write the aggregations as a page.

*--metrics* _PORT_
	Serve the aggregations to Prometheus on this machine's loopback address. With
	_HOST_:_PORT_, other machines can read them.

# EXAMPLES

```
sudo sonde run -c 'ls /usr' syscalls
```

# SEE ALSO

*sonde*(1), and docs/running.md in share/doc/sonde.
