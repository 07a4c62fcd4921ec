sources += files(
  'code.c',
  'demangle.c',
  'elf.c',
  'elf_symbols.c',
  'kallsyms.c',
  'location.c',
  'maps.c',
  'mark.c',
  'process.c',
)
