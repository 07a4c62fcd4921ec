sonde-dtrace(1)

# NAME

sonde-dtrace - run D scripts

# SYNOPSIS

*sonde dtrace* [_FLAG_...] [_ARG_...]

# DESCRIPTION

Runs D with the flags, output and exit statuses of *dtrace*(8). Tracing ends with the
script's exit(), the end of the targets, or Ctrl-C; END runs and the aggregations are
printed in each case.

# OPTIONS

*-s* _FILE_
	Run the script in a file.

*-n* _PROGRAM_
	Run a program whose descriptions end with a probe's name.

*-P* _PROGRAM_, *-m* _PROGRAM_, *-f* _PROGRAM_
	The same, where they end with a provider, a module or a function.

*-c* _COMMAND_
	Start a command, as $target, and trace until it ends.

*-p* _PID_
	Trace until a running process, $target, ends.

*-l*, *-v*
	List the probes instead; with *-v*, also their arguments.

*-q*
	Print only what the script prints.

*-F*
	Indent by function entries and returns.

*-o* _FILE_
	Append the output to a file.

*-x* _NAME_=_VALUE_
	Set an option. A switch needs no value.

*-b* _SIZE_
	Set the size of each CPU's buffer.

*-w*
	Allow destructive actions.

*-Z*
	Allow descriptions that match no probe.

*-C*
	Run the C preprocessor.

*-D* _NAME_=_VALUE_, *-U* _NAME_, *-I* _FOLDER_, *-H*
	Hand these to the preprocessor.

*-L* _FOLDER_
	Read the D libraries in a folder.

*-h*, *-G*
	Write the C header, or the object file, for the providers that a script declares.

*-e*
	Stop after compiling.

*-S*
	Show the compiled code.

*-V*
	Show the version.

*--folded*
	Print aggregations of stacks for flame graphs. It implies *-q*.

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
sudo sonde dtrace -n 'syscall:::entry { @[execname] = count(); }'
```

# SEE ALSO

*sonde*(1), and docs/d.md in share/doc/sonde.
