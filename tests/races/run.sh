#!/usr/bin/env bash
# Runs the program, after checking that ThreadSanitizer reports the race that --planted commits.
set -euo pipefail
# GCC 12's runtime cannot start on kernels that randomise 32 bits of an address.
program=("$1")
if setarch --addr-no-randomize true 2>/dev/null; then program=(setarch --addr-no-randomize "$1"); fi

report=$("${program[@]}" --planted 2>&1 || true)
if [[ $report != *"data race"* ]]; then
    echo "ThreadSanitizer did not find a planted race: $report"
    exit 1
fi
TSAN_OPTIONS=halt_on_error=1 "${program[@]}"
