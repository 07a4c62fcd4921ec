sources += files(
  'clause.c',
  'fields.c',
  'named.c',
  'record.c',
  'stacks.c',
  'statedump.c',
  'syscalls.c',
  'tracepoints.c',
)
