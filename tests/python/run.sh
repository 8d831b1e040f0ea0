#!/usr/bin/env bash
# Tests the Python package in build/python. Arguments go to unittest: -k test_models picks tests by name.
: "${HEADSCOPE_REFERENCE_PYTHON:?must name a Python with Transformers, which packaging/test.sh --all installs}"
here=$(cd "$(dirname "$0")" && pwd)
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
export XDG_STATE_HOME=$state HF_MODULES_CACHE=$state HF_HUB_DISABLE_PROGRESS_BARS=1 HF_DATASETS_DISABLE_PROGRESS_BARS=1
PYTHONPATH=$(dirname "${HEADSCOPE_CLI:-$here/../../build/headscope-cli}")/python \
    "$HEADSCOPE_REFERENCE_PYTHON" -B -m unittest discover -s "$here" "$@"
