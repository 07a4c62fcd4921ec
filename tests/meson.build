cmocka = dependency('cmocka')

subdir('workloads')
