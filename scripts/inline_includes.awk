# Prints an OpenCL C file with its includes inlined: each `#include "file"` is replaced by that file, once, and #line
# directives preserve the file names and line numbers.
#
#   awk -f scripts/inline_includes.awk kernels/bench/operations.cl

function print_line_directive(path, number) {
    print "#line " number " \"" path "\""
}

function inline_file(path,    directory, line, number, parts, status) {
    while (sub(/[^\/.]+\/\.\.\//, "", path))
        continue
    if (path in seen)
        return
    seen[path] = 1
    directory = path
    sub(/[^\/]*$/, "", directory)
    print_line_directive(path, 1)
    while ((status = (getline line < path)) > 0) {
        number++
        if (line ~ /^#include "/) {
            split(line, parts, "\"")
            inline_file(directory parts[2])
            print_line_directive(path, number + 1)
        } else {
            # A file with a relative path is always inlined, so __has_include is true for that file.
            print line ~ /^#if __has_include\("[a-z][^"]*"\)$/ ? "#if 1" : line
            # The compiler ignores the #line directives in a skipped branch, so print a directive after each branch.
            if (line ~ /^#(elif|else|endif)/ && line !~ /\\$/)
                print_line_directive(path, number + 1)
        }
    }
    if (status < 0) {
        print "cannot read " path > "/dev/stderr"
        exit 1
    }
    close(path)
}

BEGIN {
    inline_file(ARGV[1])
}
