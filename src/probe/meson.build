sources += files(
  'retarget.c',
)
