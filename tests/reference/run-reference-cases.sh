#!/usr/bin/env bash
# Runs the stored cases on real models and public test sets. Status 77 tells ctest that they were skipped.
if [[ ! -f ../shared/check-reference || ! -d ../shared/data ]]; then
    echo "Skipped: the reference cases and their data are not in ../shared."
    exit 77
fi
exec python3 ../shared/check-reference classifier translator beam scores families
