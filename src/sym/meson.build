sources += files(
  'demangle.c',
  'elf.c',
  'elf_symbols.c',
  'maps.c',
)
