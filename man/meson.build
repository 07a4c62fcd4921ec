scdoc = find_program('scdoc', native: true)
pages = []
foreach page : [
  'sonde',
  'sonde-doctor',
  'sonde-dtrace',
  'sonde-dump',
  'sonde-export',
  'sonde-list',
  'sonde-lock',
  'sonde-record',
  'sonde-run',
  'sonde-stap',
  'sonde-stats',
]
  pages += custom_target(
    input: page + '.1.scd',
    output: page + '.1',
    command: scdoc,
    feed: true,
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endforeach
alias_target('pages', pages)
