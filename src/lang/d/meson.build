d_library = []
foreach name : ['types']
  d_library += meson.project_source_root() / 'lib/d' / name + '.d'
endforeach
sources += custom_target(
  input: d_library,
  output: 'library.c',
  command: [embed, '@OUTPUT@', 'd_library', '@INPUT@'],
)
