# It is loaded when --metrics asks for it: with the TLS library that it brings, it would slow every start.
deps += dependency('libmicrohttpd').partial_dependency(compile_args: true, includes: true)

sources += files('endpoint.c', 'html.c', 'json.c', 'metrics.c', 'publisher.c', 'series.c')
