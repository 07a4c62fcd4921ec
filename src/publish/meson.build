sources += files('endpoint.c', 'html.c', 'json.c', 'metrics.c', 'publisher.c', 'series.c')
