#!/usr/bin/env bash
# Installs what is missing, builds Headscope and opens its window. Arguments go to the window.
# HEADSCOPE_CUDA=1 or 0 overrides the detection of an NVIDIA GPU.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"

set_up_and_build headscope headscope-cli
exec "$root/build/headscope" "$@"
