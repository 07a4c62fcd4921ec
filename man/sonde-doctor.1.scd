sonde-doctor(1)

# NAME

sonde-doctor - show what this kernel and these privileges allow

# SYNOPSIS

*sonde doctor*

# DESCRIPTION

Tries each thing that sonde uses, and gives the remedy for what is missing. The status
is 1 if something essential is.

# EXAMPLES

```
sudo sonde doctor
```

# SEE ALSO

*sonde*(1), and docs/probes.md in share/doc/sonde.
