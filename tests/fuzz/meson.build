# tools/fuzz links each target with libFuzzer. Other builds make a test of what it has found.
fuzzes = '-fsanitize=fuzzer-no-link' in get_option('c_args')
shared = static_library('fuzz', 'scripts.c', 'traces.c', dependencies: core_dep)
foreach name : ['ctf', 'd', 'stap', 'trace_file', 'usdt']
  target = executable(
    'fuzz-' + name,
    name + '.c',
    fuzzes ? [] : 'again.c',
    link_with: shared,
    link_args: fuzzes ? '-fsanitize=fuzzer' : [],
    dependencies: core_dep,
  )
  findings = meson.current_source_dir() / 'findings' / name
  if import('fs').is_dir(findings)
    test('fuzz_' + name, target, args: findings / '*')
  endif
endforeach
