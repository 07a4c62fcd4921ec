# Completion of sonde for fish. The commands and options come from its --help.

function __sonde_commands
    sonde --help | string replace -rf '^  ([a-z]+) .*  (.*)' '$1\t$2'
end

function __sonde_command
    set -l names (__sonde_commands | string split -f1 \t)
    for word in (commandline -opc)[2..]
        contains -- $word $names; and echo $word; and return
    end
    return 1
end

function __sonde_options
    sonde (__sonde_command) --help 2>&1 | string match -rag '(?:^|[ [])(--?[a-zA-Z][a-z-]*)'
end

complete -c sonde -n 'not __sonde_command >/dev/null' -f -a '(__sonde_commands)'
complete -c sonde -n 'string match -q -- "-*" (commandline -ct)' -f -a '(__sonde_options)'
