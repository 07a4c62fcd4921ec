sources += files(
  'alloc.c',
  'arena.c',
  'dict.c',
  'error.c',
  'escape.c',
  'file.c',
  'heap.c',
  'quantity.c',
  'span.c',
  'strbuf.c',
  'thread.c',
  'vec.c',
)
