#!/usr/bin/env bash
# Installs what is missing, builds Headscope and runs every test, with no display.
# --with-transformers first installs Transformers, for the tests that run it. Other arguments go to ctest.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"

set_up_and_build all
if [[ ${1:-} == --with-transformers ]]; then
    shift
    install_transformers
fi
if [[ -s $deps/reference/installed ]]; then
    export HEADSCOPE_REFERENCE_PYTHON=${HEADSCOPE_REFERENCE_PYTHON:-$deps/reference/bin/python}
fi
cd "$root"
ctest --preset default "$@"
