sources += files(
  'ast.c',
  'backtrace.c',
  'bind.c',
  'builtins.c',
  'builtins_host.c',
  'builtins_kernel.c',
  'builtins_names.c',
  'builtins_stacks.c',
  'c_values.c',
  'conditionals.c',
  'context.c',
  'families.c',
  'faults.c',
  'format.c',
  'globals.c',
  'handlers.c',
  'histogram.c',
  'infer.c',
  'lexer.c',
  'listing.c',
  'lower.c',
  'lower_expression.c',
  'lower_handler.c',
  'lower_match.c',
  'lower_print.c',
  'lower_statement.c',
  'macros.c',
  'options.c',
  'parse_expression.c',
  'parse_point.c',
  'parse_statement.c',
  'parser.c',
  'points.c',
  'process.c',
  'process_context.c',
  'prologue.c',
  'regex.c',
  'regex_match.c',
  'review.c',
  'sink.c',
  'sizes.c',
  'stap.c',
  'syscalls.c',
  'tapsets.c',
)
deps += dependency('zlib')

stap_library = []
foreach name : [
  'ansi',
  'argv',
  'bio',
  'bio_origins',
  'context',
  'control',
  'devices',
  'errno',
  'ids',
  'indent',
  'ioblock',
  'kprocess',
  'macros',
  'memory',
  'process',
  'registers',
  'scheduler',
  'signal',
  'stacks',
  'statistics',
  'stopwatch',
  'strings',
  'switches',
  'syscalls',
  'target_set',
  'tasks',
  'time',
  'vfs',
]
  stap_library += meson.project_source_root() / 'lib/stap' / name + '.stp'
endforeach
sources += custom_target(
  input: stap_library,
  output: 'library.c',
  command: [embed, '@OUTPUT@', 'stap_library', '@INPUT@'],
)
sources += custom_target(
  input: [meson.project_source_root() / 'lib/prologues/perl.stp'],
  output: 'prologues.c',
  command: [embed, '@OUTPUT@', 'prologue_library', '@INPUT@'],
)

provider_library = []
foreach name : [
  'io',
  'proc',
  'sched',
]
  provider_library += meson.project_source_root() / 'lib/providers' / name + '.stp'
endforeach
sources += custom_target(
  input: provider_library,
  output: 'providers.c',
  command: [embed, '@OUTPUT@', 'provider_library', '@INPUT@'],
)
