cmocka = dependency('cmocka')

subdir('workloads')
subdir('random')
subdir('unit')
subdir('fuzz')
