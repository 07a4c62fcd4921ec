sources += files('address_text.c', 'build.c', 'ir.c', 'ops.c', 'stats.c')
sources += files('cell.c')
sources += files('listing.c', 'routines.c', 'verify.c')
