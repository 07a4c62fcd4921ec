# A recording knows its tool by its text. To change one, see former_identity in src/cli/venue.c.
# In the order in which `sonde run` lists them.
embedded += {
  'toolbox_library': files(
    'execs.d',
    'exits.d',
    'signals.d',
    'opens.d',
    'file-io.d',
    'syscalls.d',
    'syscall-latency.d',
    'threads.d',
    'profile.d',
    'off-cpu.d',
    'run-queue.d',
    'page-faults.d',
    'block-latency.d',
    'tcp.d',
    'perl-calls.d',
  ),
}
