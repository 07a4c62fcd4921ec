sources += files('errors.c', 'source.c', 'stacks.c', 'toolbox.c', 'words.c')
