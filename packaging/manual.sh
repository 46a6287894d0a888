#!/bin/sh
# Generates the man page from the command's --help output.
#
#   manual.sh SLM
set -eu

slm=$1

print_verbatim() {
    echo .nf
    sed 's/\\/\\e/g; s/-/\\-/g; s/^/\\\&/'
    echo .fi
}

cat <<END
.TH SLM 1 "" "$("$slm" --version)"
.SH NAME
slm \\- shared local memory operations on any OpenCL device
.SH SYNOPSIS
END
"$slm" --help | print_verbatim
echo .SH COMMANDS
for command in $("$slm" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    echo ".SS slm $command"
    "$slm" "$command" --help | print_verbatim
done
cat <<END
.SH ENVIRONMENT
.TP
.B SLM_DEVICE
The default device: an index, or part of a name.
.TP
.B SLM_CHECK
With 1, every kernel runs in checked mode.
.TP
.B SLM_CLANG, SLM_REWRITER
The clang and the slm\\-rewrite with which checked mode instruments raw OpenCL C.
.SH SEE ALSO
The manual in share/doc/slm, under the prefix of the installation.
END
