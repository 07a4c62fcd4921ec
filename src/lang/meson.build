sources += files('source.c', 'stacks.c', 'toolbox.c', 'words.c')
