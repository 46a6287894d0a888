#!/bin/sh
# Runs a command with Oclgrind's checks enabled. Oclgrind's exit status ignores errors, so a non-empty log is a failure.
#
#   oclgrind_check.sh [--allow-identical-writes] COMMAND...
#
# Commands that run the tile kernel need --allow-identical-writes, because overlapping tiles store identical bytes.
set -u

log=$(mktemp)
trap 'rm -f "$log"' EXIT
uniform_writes=--uniform-writes
[ "$1" != --allow-identical-writes ] || { uniform_writes= && shift; }
env -u SLM_DEVICE oclgrind --check-api --data-races $uniform_writes --uninitialized --log "$log" "$@"
status=$?
if [ -s "$log" ]; then
    echo "Oclgrind reports:"
    head -n 60 "$log"
    exit 1
fi
exit $status
