sources += files('source.c', 'stacks.c', 'toolbox.c', 'words.c')

embed = find_program(meson.project_source_root() / 'tools/embed')

# In the order in which `sonde run` lists them.
toolbox = []
foreach name : [
  'execs',
  'exits',
  'signals',
  'opens',
  'file-io',
  'syscalls',
  'syscall-latency',
  'threads',
  'profile',
  'off-cpu',
  'run-queue',
  'page-faults',
  'block-latency',
  'tcp',
  'perl-calls',
]
  toolbox += meson.project_source_root() / 'lib/toolbox' / name + '.d'
endforeach
sources += custom_target(
  input: toolbox,
  output: 'tools.c',
  command: [embed, '@OUTPUT@', 'toolbox_library', '@INPUT@'],
)
