sources += files(
  'dump.c',
  'folded.c',
  'locks.c',
  'perfetto.c',
  'stats.c',
  'stats_counts.c',
  'stats_time.c',
  'table.c',
  'text.c',
  'view.c',
  'html/flames.c',
  'html/page.c',
  'html/results.c',
  'html/timeline.c',
)

subdir('page')
