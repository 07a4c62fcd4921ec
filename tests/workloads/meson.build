foreach name : [
  'calls',
  'churn',
  'files',
  'flock',
  'int80',
  'kernel_calls',
  'paced',
  'pairs',
  'paths',
  'readers',
  'rtnl',
  'spin',
  'token',
]
  # A sanitizer would add system calls of its own to the known counts.
  executable(
    name,
    name + '.c',
    dependencies: dependency('threads'),
    override_options: ['b_sanitize=none'],
  )
endforeach
