embedded += {
  'provider_library': files(
    'fsinfo.stp',
    'io.stp',
    'ip.stp',
    'lockstat.stp',
    'mib.stp',
    'proc.stp',
    'sched.stp',
    'sdt.stp',
    'sysinfo.stp',
    'tcp.stp',
    'udp.stp',
    'vminfo.stp',
  ),
}
