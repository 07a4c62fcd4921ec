sources += files(
  'ledger.c',
  'session.c',
  'signals.c',
  'target.c',
  'timers.c',
  'world.c',
)
