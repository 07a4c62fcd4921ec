sources += files(
  'demangle.c',
  'elf.c',
  'elf_symbols.c',
  'kallsyms.c',
  'maps.c',
)
