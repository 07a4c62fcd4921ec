sources += files('eval.c', 'memory.c', 'plan.c', 'variables.c')
