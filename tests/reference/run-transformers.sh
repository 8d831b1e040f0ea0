#!/usr/bin/env bash
# Runs the tests that compare with a live Transformers. Status 77 tells ctest that they were skipped.
if [[ -z ${HEADSCOPE_REFERENCE_PYTHON:-} ]]; then
    echo "Skipped: Transformers is not installed. Run packaging/test.sh --with-transformers."
    exit 77
fi
exec "$HEADSCOPE_REFERENCE_PYTHON" -B -m unittest discover -v -s "$(dirname "$0")" -p "test_*.py"
