sources += files('histogram.c', 'sort.c', 'store.c', 'value.c')
