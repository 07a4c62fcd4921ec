project(
  'sonde',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-fwrapv', # sums of the numbers in a damaged trace may overflow
  '-DSONDE_VERSION="@0@"'.format(meson.project_version()),
  language: 'c',
)

deps = [
  dependency('libbpf'),
  dependency('libdw'),
  dependency('libelf'),
  meson.get_compiler('c').find_library('iberty'),
  dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
  dependency('jansson'),
  dependency('libzstd'),
  dependency('zlib'),
  dependency('threads'),
  # Loaded when --metrics asks for it: with the TLS library that it brings, it would slow every start.
  dependency('libmicrohttpd').partial_dependency(compile_args: true, includes: true),
]
if host_machine.cpu_family() == 'x86_64'
  deps += meson.get_compiler('c').find_library('Zydis')
elif host_machine.cpu_family() == 'aarch64'
  add_project_arguments('-fsigned-char', language: 'c')
else
  error('sonde runs on x86-64 and arm64')
endif

# The files that are built into the binary, by the symbol of their `struct library`.
embedded = {}
foreach folder : ['d', 'prologues', 'providers', 'stap', 'toolbox']
  subdir('lib' / folder)
endforeach

subdir('src')

sonde = executable('sonde', cli_sources, dependencies: core_dep, install: true)

subdir('man')
subdir('packaging')
subdir('tests')
