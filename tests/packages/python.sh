#!/usr/bin/env bash
# Installs the Python package into new environments, from the wheel in build/packages and from a git URL of HEAD, and
# runs the manual's example in each, outside the checkout. HEADSCOPE_TEST_DATA must hold SST-2.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/../../packaging/setup.sh"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone --quiet --bare "$root" "$work/headscope.git"
sources=("$@")
(($#)) || sources=("$root"/build/packages/*.whl "git+file://$work/headscope.git")

for source in "${sources[@]}"; do
    say "$source"
    mkdir "$work/user"
    cd "$work/user"
    "${PYTHON:-python3}" -m venv env
    env/bin/pip install --quiet --disable-pip-version-check "$source"
    cp "${HEADSCOPE_TEST_DATA:?}/sst2/dev.tsv" .
    awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/docs/python.md" | env/bin/python - 2>log ||
        { cat log; exit 1; }
    env/bin/headscope-cli eval --model pruned --data dev.tsv --limit 100 | grep Accuracy
    env/bin/headscope-cli report --study a.headscope --out report.html
    ls env/share/man/man1/headscope-cli.1 env/share/bash-completion/completions/headscope-cli
    cd "$work"
    rm -rf user
done
say "The Python package works"
