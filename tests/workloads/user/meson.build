# Programs for probes in user space. Tests depend on how each is compiled, so the flags are fixed.
plain = ['b_sanitize=none', 'optimization=2', 'debug=true']
threads = dependency('threads')

variants = {
  'functions': [['-fPIE'], ['-pie']],
  'functions-unoptimised': [['-O0'], []],
  'functions-fixed': [['-fno-PIE'], ['-no-pie']],
  'functions-static': [['-DSTATIC'], ['-static']],
  'functions-stripped': [[], ['-rdynamic', '-s']],
}
foreach name, flags : variants
  executable(
    name,
    'functions.c',
    c_args: flags[0],
    link_args: flags[1],
    dependencies: threads,
    override_options: plain,
  )
endforeach

shared_module('plugin', 'plugin.c', override_options: plain)
executable('dtrace_notes', 'dtrace_notes.c', override_options: plain)
executable('fickle', 'fickle.c', override_options: plain)
executable('marks', 'marks.c', override_options: plain)
executable('stages', 'stages.c', override_options: plain)
executable('stages-static-stripped', 'stages.c', link_args: ['-static', '-s'], override_options: plain)
executable('many', 'many.c', c_args: '-O0', override_options: plain)
if host_machine.cpu_family() == 'x86_64'
  executable('starts', 'starts.c', 'starts.S', override_options: plain)
endif

# These compilers are looked for only when the tests are built.
custom_target(
  'classes',
  input: 'classes.cc',
  output: 'classes',
  command: ['env', meson.get_external_property('cxx', 'g++'), '-O2', '-g', '-o', '@OUTPUT@', '@INPUT@'],
  build_by_default: true,
)
custom_target(
  'grow',
  input: 'grow.go',
  output: 'grow',
  command: ['env', 'go', 'build', '-o', '@OUTPUT@', '@INPUT@'],
  env: {
    'GOCACHE': meson.current_build_dir() / 'go',
    'GOARCH': host_machine.cpu_family() == 'aarch64' ? 'arm64' : 'amd64',
  },
  build_by_default: true,
)
