#!/usr/bin/env bash
# Runs the tests that compare with a live Transformers. Arguments go to unittest: -k test_onnx picks tests by name.
: "${HEADSCOPE_REFERENCE_PYTHON:?must name a Python with Transformers, which packaging/test.sh --all installs}"
: "${HEADSCOPE_TEST_DATA:?must name the folder of the public test sets}"
here=$(cd "$(dirname "$0")" && pwd)
export PYTHONPATH=$here/../../resources/python
exec "$HEADSCOPE_REFERENCE_PYTHON" -B -m unittest discover -v -s "$here" -p "test_*.py" "$@"
