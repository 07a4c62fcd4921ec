cli_sources = files(
  'doctor.c',
  'list.c',
  'dtrace.c',
  'main.c',
  'run.c',
  'stap.c',
)
