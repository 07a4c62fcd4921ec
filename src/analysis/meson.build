sources += files(
  'files.c',
  'filter.c',
  'schedule.c',
  'sockets.c',
  'syscalls.c',
  'system.c',
  'threads.c',
)
