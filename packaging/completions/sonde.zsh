#compdef sonde
# Completion of sonde for zsh. The commands and options come from its --help.

local -a before choices
before=(${${words[2,CURRENT-1]}:#-*})
choices=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')"})
local command=${${before:*choices}[1]}

if [[ $PREFIX == -* ]]; then
    compadd -- ${(uf)"$($words[1] $command --help 2>&1 |
        grep -oE '(^|[ [])--?[a-zA-Z][a-z-]*' | tr -d ' [')"}
elif [[ $words[CURRENT-1] == --user && -z $command ]]; then
    _users
elif [[ -z $command ]]; then
    compadd -a choices
else
    _files
fi
