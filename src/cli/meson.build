cli_sources = files(
  'list.c',
  'main.c',
)
