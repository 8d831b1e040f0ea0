#!/usr/bin/env bash
# Installs what is missing, builds Headscope and runs the tests, with no display. Other arguments go to ctest.
# --all adds the slow ones, which need Transformers, real models and the test sets in HEADSCOPE_TEST_DATA, and then
# runs clang-tidy on every source.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"

if [[ ${1:-} != --all ]]; then
    set_up_and_build all
    run_tests default "$@"
    say "Not run: the second tier's suites, and these cases"
    sed -nE 's/^SKIP +: headscope::test::([^(]*)\(.*\) (.*)/\1: \2/p' "$root/build/Testing/Temporary/LastTest.log" | sort -u
    exit
fi
shift
[[ -d ${HEADSCOPE_TEST_DATA:-} ]] ||
    fail "HEADSCOPE_TEST_DATA must name the folder of the public test sets; docs/building.md lists them"
HEADSCOPE_TEST_DATA=$(realpath "$HEADSCOPE_TEST_DATA")
# Nothing if the tree differs from its commit.
clean_commit() { [[ -n $(git -C "$root" status --porcelain) ]] || git -C "$root" rev-parse HEAD; }
checked=$(clean_commit)
set_up_and_build all second-tier
install_transformers
export HEADSCOPE_REFERENCE_PYTHON=${HEADSCOPE_REFERENCE_PYTHON:-$deps/reference/bin/python}
[[ ! -d $deps/llama-cpp ]] || export HEADSCOPE_LLAMA_CPP=${HEADSCOPE_LLAMA_CPP:-$deps/llama-cpp}
run_tests all "$@"
run_clang_tidy --all
if (($# == 0)) && [[ -n $checked && $(clean_commit) == "$checked" ]]; then
    echo "$checked" >"$root/.ci/fully-checked"
    say "Commit .ci/fully-checked, so that CI lints only what changes from here on"
fi
