sources += files(
  'alloc.c',
  'arena.c',
  'dict.c',
  'error.c',
  'escape.c',
  'file.c',
  'span.c',
  'strbuf.c',
  'vec.c',
)
