sources += files(
  'catalogue.c',
  'dtrace.c',
  'kallsyms.c',
  'kernel_type.c',
  'pattern.c',
  'profile.c',
  'retarget.c',
  'syscall.c',
  'syscall_table.c',
  'tracefs.c',
  'tracepoint.c',
  'type_library.c',
)
