foreach name : ['eval', 'routines', 'store']
  test(name, executable(name, name + '.c', 'rig.c', dependencies: [core_dep, cmocka]))
endforeach
