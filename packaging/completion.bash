# Completes slm's subcommands and options from its --help output, and any other argument as a file name.
_slm() {
    local word=${COMP_WORDS[COMP_CWORD]} words=
    if [ "$COMP_CWORD" = 1 ]; then
        words="$("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $word = -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^ \{2,6\}\(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p')
    elif [ "$3" = --target ] || [ "$3" = --profile ]; then
        words=$("$1" occupancy --target '' 2>&1 | sed 's/.* are //; s/,//g')
    elif [ "$3" = --op ]; then
        words="add min max"
    elif [ "$3" = --negative ]; then
        words=from-end
    elif [[ ${COMP_WORDS[1]} = bench || ${COMP_WORDS[1]} = report ]] && [[ $3 != -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p')
    elif [ "${COMP_WORDS[1]}" = reshuffle ] && [ "$COMP_CWORD" = 2 ]; then
        words="gather scatter"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}
complete -o default -F _slm slm
