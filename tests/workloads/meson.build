foreach name : [
  'calls',
  'chores',
  'churn',
  'files',
  'family',
  'flock',
  'ported',
  'int80',
  'kernel_calls',
  'kernel_work',
  'lives',
  'locks',
  'messages',
  'network',
  'paced',
  'pairs',
  'paths',
  'pause_at',
  'readers',
  'rtnl',
  'server',
  'settled',
  'spin',
  'token',
  'tour',
  'transfers',
]
  # A sanitizer would add system calls of its own to the known counts.
  executable(
    name,
    name + '.c',
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none'],
  )
endforeach

executable(
  'locks-static',
  'locks.c',
  link_args: '-static',
  dependencies: dependency('threads'),
  override_options: ['b_sanitize=none'],
)

# Every call stays on the stack, and nothing but .eh_frame says how to find it there.
whole_chains = ['-O2', '-fno-optimize-sibling-calls']
foreach name, flags : {
  'chains': ['-fomit-frame-pointer'],
  'chains_framed': ['-fno-omit-frame-pointer', '-fno-asynchronous-unwind-tables'],
}
  executable(
    name,
    'chains.c',
    c_args: whole_chains + flags,
    pie: name == 'chains',
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none'],
  )
endforeach
shared_module(
  'chains',
  'chains_library.c',
  c_args: whole_chains + ['-fomit-frame-pointer'],
  override_options: ['b_sanitize=none'],
)

subdir('user')
