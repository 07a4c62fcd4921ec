cli_sources = files(
  'doctor.c',
  'dump.c',
  'list.c',
  'lock.c',
  'reading.c',
  'record.c',
  'stats.c',
  'dtrace.c',
  'main.c',
  'run.c',
  'script.c',
  'stap.c',
)
