sources += files(
  'ledger.c',
  'session.c',
  'signals.c',
  'timers.c',
  'world.c',
)
