sources += files('folded.c')
