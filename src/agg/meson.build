sources += files('histogram.c', 'sort.c', 'store.c', 'totals.c', 'value.c')
