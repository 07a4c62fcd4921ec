# shellcheck shell=bash
# Completion of sonde for bash. The commands and options come from its --help.

_sonde() {
    local sonde=$1 typed=$2 word command='' skip='' choices
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [ -n "$skip" ]; then
            skip=
        elif [[ $word == --user || $word == --max-cpu ]]; then
            skip=yes
        elif [[ $word != -* ]]; then
            command=$word
            break
        fi
    done
    if [[ $typed == -* ]]; then
        choices=$("$sonde" ${command:+"$command"} --help 2>&1 |
            grep -oE '(^|[ [])--?[a-zA-Z][a-z-]*' | tr -d ' [')
    elif [ -z "$command$skip" ]; then
        choices=$("$sonde" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [ "$3" = --user ]; then
        choices=$(compgen -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices:-}" -- "$typed" | sort -u)
}

complete -o default -F _sonde sonde
