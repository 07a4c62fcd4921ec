sources += files('fuse.c', 'plan.c', 'reach.c', 'rewrite.c')
