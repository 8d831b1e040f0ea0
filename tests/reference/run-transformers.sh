#!/usr/bin/env bash
# Runs the tests that compare with a live Transformers. Status 77 tells ctest that they were skipped.
# Arguments go to unittest: -k test_onnx picks tests by name.
if [[ -z ${HEADSCOPE_REFERENCE_PYTHON:-} ]]; then
    echo "Skipped: Transformers is not installed. Run packaging/test.sh --with-transformers."
    exit 77
fi
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH=$here/../../resources/python
exec "$HEADSCOPE_REFERENCE_PYTHON" -B -m unittest discover -v -s "$here" -p "test_*.py" "$@"
