#!/usr/bin/env bash
# Runs console.exe, which lies beside this file, and exits with the code that it reports in a file.
# Wine's own exit code is now and then 0 for a program that failed, when its threads race to end.
# Usage: console.sh <wine> <program> <argument>…
report=$(mktemp)
trap 'rm -f "$report"' EXIT
"$1" "$(dirname "$0")/console.exe" "Z:$report" "${@:2}"
code=$(< "$report")
exit "${code:-255}"
