sources += files('source.c')

embed = find_program(meson.project_source_root() / 'tools/embed')
