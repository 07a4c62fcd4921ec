random_programs = executable(
  'random-programs',
  'choices.c',
  'expressions.c',
  'generate.c',
  'main.c',
  'output.c',
  'statements.c',
  'trial.c',
  'variables.c',
  dependencies: core_dep,
)
test('random_programs', random_programs, args: ['--host-only', '--count', '300'])
