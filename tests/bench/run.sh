#!/usr/bin/env bash
# Installs Transformers and CTranslate2, builds Headscope, and times the three in turns. Arguments go to speed.py.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/../../packaging/setup.sh"

set_up_and_build headscope-cli headscope-clicker
install_transformers
install_wheels reference CTranslate2 'ctranslate2==4.9.*'
exec "$deps/reference/bin/python" -B "$root/tests/bench/speed.py" "$@"
