# Prints the identifiers in OpenCL C source that a user's macro could replace: identifiers that have no slm prefix and
# are not keywords or built-ins. slm's functions and macros are prefixed, so any other identifier that is called,
# defined or tested in a directive is a built-in. Add a built-in that is only passed as a macro argument to RESERVED.

BEGIN {
    NAME = "[A-Za-z_][A-Za-z0-9_]*"
    RESERVED = "^(_[_A-Z].*|(slm|simd|SLM|SIMD|CLK|cl|atom|atomic|memory_order|memory_scope)_.*|[A-Z]+_(MIN|MAX)|" \
               "NULL|fmin|fmax|" \
               "break|case|const|continue|default|do|else|enum|extern|for|goto|if|inline|restrict|return|signed|" \
               "sizeof|static|struct|switch|typedef|union|unsigned|void|volatile|while|" \
               "constant|global|kernel|local|private|bool|true|false|size_t|ptrdiff_t|u?intptr_t|event_t|" \
               "(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?)$"
}

# Adds the identifiers in `text` to the set `found`, and the names of called functions also to the set `called`.
function collect_identifiers(text, found, called,    word) {
    while (match(text, /[A-Za-z0-9_]+/)) {
        word = substr(text, RSTART, RLENGTH)
        text = substr(text, RSTART + RLENGTH)
        if (word !~ /^[0-9]/ && !(word in parameters)) {
            found[word] = 1
            if (text ~ /^\(/)
                called[word] = 1
        }
    }
}

/\\$/ {
    line = line substr($0, 1, length($0) - 1)
    next
}

{
    line = line $0
    split("", parameters)
    sub(/\/\/.*/, "", line)

    if (match(line, "^#define " NAME "(\\([^)]*\\))?")) {
        macro_signature = substr(line, 9, RLENGTH - 8)
        line = substr(line, RLENGTH + 1)
        count = split(macro_signature, words, /[^A-Za-z0-9_]+/)
        builtins[words[1]] = 1
        for (i = 2; i <= count; i++)
            parameters[words[i]] = 1
    } else if (line ~ /^#(if|elif|undef)/) {
        sub(/^#[a-z]*/, "", line)
        gsub(/"[^"]*"/, "", line)
        collect_identifiers(line, builtins, builtins)
        line = ""
    } else if (line ~ /^#(include|error|else|endif)/) {
        line = ""
    }

    # In a pragma or an attribute, an identifier before a parenthesis is not a call.
    while (match(line, /^#pragma.*|_Pragma\("[^"]*"\)|__attribute__\(\(([^()]|\([^()]*\))*/)) {
        annotation = substr(line, RSTART, RLENGTH)
        line = substr(line, 1, RSTART - 1) " " substr(line, RSTART + RLENGTH)
        collect_identifiers(annotation, names, ignored)
    }
    gsub(/"([^"\\]|\\.)*"/, " ", line)
    collect_identifiers(line, names, builtins)
    line = ""
}

END {
    for (name in names)
        if (!(name in builtins) && name !~ RESERVED)
            print name
}
