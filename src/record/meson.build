sources += files(
  'clause.c',
  'fields.c',
  'lock_classes.c',
  'lock_kernel.c',
  'lock_sites.c',
  'lock_user.c',
  'named.c',
  'record.c',
  'stacks.c',
  'statedump.c',
  'syscalls.c',
  'tracepoints.c',
)
