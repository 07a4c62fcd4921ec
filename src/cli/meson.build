cli_sources = files(
  'doctor.c',
  'list.c',
  'main.c',
)
