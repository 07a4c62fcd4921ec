sources += files(
  'cfi.c',
  'eh_frame.c',
  'code.c',
  'code_aarch64.c',
  'code_file.c',
  'demangle.c',
  'dwarf.c',
  'dwarf_types.c',
  'dwarf_variables.c',
  'elf.c',
  'elf_symbols.c',
  'kallsyms.c',
  'libraries.c',
  'location.c',
  'maps.c',
  'mark.c',
  'mark_notes.c',
  'mark_object.c',
  'process.c',
  'prologue.c',
  'symbolizer.c',
  'task.c',
  'unwind.c',
  'unwind_table.c',
)
if host_machine.cpu_family() == 'x86_64'
  sources += files('code_x86_64.c')
endif
