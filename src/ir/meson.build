sources += files('build.c', 'ir.c', 'ops.c', 'stats.c')
sources += files('cell.c')
