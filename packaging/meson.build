data = get_option('datadir')
foreach shell, place : {
  'bash': 'bash-completion/completions/sonde',
  'fish': 'fish/vendor_completions.d/sonde.fish',
  'zsh': 'zsh/site-functions/_sonde',
}
  install_data('completions/sonde.' + shell, rename: place, install_dir: data)
endforeach

# Off the PATH, since Debian's packages have programs with these names.
foreach name : ['dtrace', 'stap']
  install_symlink(name, pointing_to: '../../bin/sonde', install_dir: 'libexec/sonde')
endforeach

# Two of the examples are links into the source tree.
linked = {'perl_subs.d': 'perl-calls.d', 'threads.d': 'threads.d'}
install_subdir('../examples', exclude_files: linked.keys(), install_dir: data / 'doc/sonde')
foreach name, tool : linked
  install_data('../lib/toolbox' / tool, rename: name, install_dir: data / 'doc/sonde/examples')
endforeach
install_subdir('../docs', install_dir: data / 'doc/sonde')
install_data('../README.md', install_dir: data / 'doc/sonde')
