sources = []
foreach folder : [
  'base',
  'ir',
  'opt',
  'sym',
  'probe',
  'lang',
  'lang/d',
  'lang/stap',
  'agg',
  'report',
  'eval',
  'publish',
  'ebpf',
  'live',
  'trace',
  'analysis',
  'record',
  'replay',
]
  subdir(folder)
endforeach

embed = find_program('../tools/embed')
foreach symbol, inputs : embedded
  sources += custom_target(
    input: inputs,
    output: symbol + '.c',
    command: [embed, '@OUTPUT@', symbol, '@INPUT@'],
  )
endforeach

includes = include_directories('.')
core = static_library('core', sources, include_directories: includes, dependencies: deps)
core_dep = declare_dependency(link_with: core, include_directories: includes, dependencies: deps)

subdir('cli')
