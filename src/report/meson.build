sources += files(
  'dump.c',
  'folded.c',
  'locks.c',
  'stats.c',
  'stats_counts.c',
  'stats_time.c',
  'table.c',
  'text.c',
  'view.c',
)
