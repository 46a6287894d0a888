#!/bin/sh
# Starts slm from an unpacked archive, with the bundled libraries.
root=$(dirname "$(dirname "$(readlink -f "$0")")")
. "$root/libexec/environment.sh"
exec "$root/libexec/slm" "$@"
