sonde(1)

# NAME

sonde - trace Linux with DTrace and SystemTap scripts

# SYNOPSIS

*sonde* [_OPTION_...] _COMMAND_ [_ARG_...]

# DESCRIPTION

sonde runs D and SystemTap scripts on its own eBPF code generator, with no compiler,
kernel module or debug package. It also reports lock contention, records kernel traces,
and reads those of perf, trace-cmd and LTTng. What it cannot keep, it counts and says on
the standard error.

Tracing needs Linux 6.1 or later with BTF, and root or CAP_BPF and CAP_PERFMON. A link
to sonde named *dtrace* or *stap* runs that command.

# OPTIONS

*--user* _USER_
	Run the command that is traced as this user, given by name or number.

*--as-caller*
	Run it as the user who called *sudo*(8).

*--max-cpu* _PERCENT_
	Stop tracing if handlers take more than this share of a CPU for 5 seconds. The default
	is 90, and 100 never stops it.

# COMMANDS

*sonde-run*(1)
	Run a built-in tool or a script.

*sonde-dtrace*(1)
	Run D scripts.

*sonde-stap*(1)
	Run SystemTap scripts.

*sonde-record*(1)
	Record a kernel trace.

*sonde-dump*(1)
	Print the events of a trace.

*sonde-stats*(1)
	Show where a trace's time and bytes went.

*sonde-export*(1)
	Turn a trace into a page, or files for other viewers.

*sonde-lock*(1)
	Show who waits for which lock.

*sonde-list*(1)
	List probes.

*sonde-doctor*(1)
	Show what this kernel and these privileges allow.

# ENVIRONMENT

*SONDE_USER*, *SONDE_MAX_CPU*
	The same as *--user* and *--max-cpu*, also for the links.

*SONDE_WITHOUT*
	A list of mechanisms to do without, from *fentry*, *batch*, *uretprobe*, *move* and *cast*.

*SONDE_VERIFIER_LOG*
	If it is set, a refusal by the kernel comes with the verifier's log.

# EXIT STATUS

0 for success, 1 for an error and 2 for a command line that is not understood.
A D script may choose its own.

# EXAMPLES

```
sudo sonde run opens
sudo sonde --as-caller stats -- make
```

# SEE ALSO

The manual, from README.md in share/doc/sonde.
