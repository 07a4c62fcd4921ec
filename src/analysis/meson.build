sources += files(
  'files.c',
  'filter.c',
  'lock_events.c',
  'lock_names.c',
  'locks.c',
  'schedule.c',
  'sockets.c',
  'syscalls.c',
  'system.c',
  'threads.c',
)
