sonde-list(1)

# NAME

sonde-list - list probes

# SYNOPSIS

*sonde list* [_PATTERN_...]

# DESCRIPTION

Lists probes, with their typed arguments. A pattern is provider:module:function:name, or
one word for any of these parts. Parts may be empty or hold wildcards.

# EXAMPLES

```
sudo sonde list syscall::openat:
```

# SEE ALSO

*sonde*(1), and docs/probes.md in share/doc/sonde.
