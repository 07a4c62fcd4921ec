embedded += {
  'd_library': files(
    'base.d',
    'constants.d',
    'files.d',
    'io.d',
    'ip.d',
    'locks.d',
    'net.d',
    'process.d',
    'registers_' + host_machine.cpu_family() + '.d',
    'signals.d',
    'solaris.d',
    'tcp.d',
    'time.d',
    'types.d',
  ),
}
