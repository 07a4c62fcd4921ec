sources += files('source.c', 'stacks.c', 'words.c')

embed = find_program(meson.project_source_root() / 'tools/embed')
