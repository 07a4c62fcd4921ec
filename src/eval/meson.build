sources += files('eval.c', 'ledger.c', 'memory.c', 'plan.c', 'variables.c')
