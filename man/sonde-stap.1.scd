sonde-stap(1)

# NAME

sonde-stap - run SystemTap scripts

# SYNOPSIS

*sonde stap* [_OPTION_...] _FILE_ [_ARG_...]++
*sonde stap* [_OPTION_...] *-e* _SCRIPT_ [_ARG_...]

# DESCRIPTION

Runs SystemTap's language with the flags and exit statuses of *stap*(1). A _FILE_ of -
is the standard input. Embedded C is refused.

# OPTIONS

*-e* _SCRIPT_
	Run this script.

*-E* _SCRIPT_
	Run this script too.

*-l* _POINT_, *-L* _POINT_
	List the probe points that match; with *-L*, also their variables.

*-c* _COMMAND_
	Run a command, as target(), and trace until it ends.

*-x* _PID_
	Make a running process target().

*-o* _FILE_
	Write the output to a file.

*-T* _SECONDS_
	Stop after this long.

*-G* _NAME_=_VALUE_
	Set a global variable.

*-D* _NAME_=_VALUE_
	Set a limit, such as MAXSTRINGLEN or MAXMAPENTRIES. STP_NO_OVERLOAD lets handlers take
	any share of a CPU.

*-I* _FOLDER_
	Use the tapsets in a folder.

*-s* _MEGABYTES_
	Set the size of each CPU's buffer.

*-m* _NAME_
	Name the folder that holds the files of procfs probes.

*-p* _PASS_
	Stop after 1 parsing, 2 checking, 3 lowering or 4 generating code.

*-v*, *-vvv*
	Say how long each pass took; the second also lists the code.

*-w*
	Leave out warnings.

*-W*
	Refuse a script that gets a warning.

*-g*
	Allow what does more than observe.

*--folded*
	At the end, print arrays of backtraces for flame graphs.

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

*--skip-badvars*
	Take a $variable that is not there, or cannot be read, as 0.

*--compatible* _VERSION_
	Follow that version of the language.

*--suppress-handler-errors*
	Go on after errors in handlers.

*--suppress-time-limits*
	Lift the limits on a handler's statements and on its share of a CPU.

# EXAMPLES

```
sudo sonde stap -e 'probe syscall.openat { println(execname(), " ", filename) }'
```

# SEE ALSO

*sonde*(1), and docs/systemtap.md in share/doc/sonde.
