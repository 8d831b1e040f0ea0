#!/usr/bin/env bash
# Installs Transformers and CTranslate2, builds Headscope, and times the three in turns. Arguments go to speed.py.
# "run.sh generation" times a language model against Transformers and llama.cpp; what follows goes to generation.py.
# "run.sh shrinking FOLDER" prunes real models for speed; what follows goes to shrinking.py.
# "run.sh patching" times patching sweeps against TransformerLens; what follows goes to patching.py.
# "run.sh overhead" times Python or other builds against the checkout's command; what follows goes to overhead.py.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/../../packaging/setup.sh"

set_up_and_build headscope-cli headscope-clicker headscope-python
install_transformers
if [[ ${1-} == patching ]]; then
    # Without the rest of what it lists, which would bring an older Transformers.
    install_wheels reference TransformerLens --no-deps 'transformer-lens==4.5.*' beartype einops fancy-einsum jaxtyping \
        typeguard wadler-lindig
    export TQDM_DISABLE=1
fi
if [[ ${1-} =~ ^(patching|generation|shrinking|overhead)$ ]]; then
    [[ ! -d $deps/llama-cpp ]] || export HEADSCOPE_LLAMA_CPP=${HEADSCOPE_LLAMA_CPP:-$deps/llama-cpp}
    exec "$deps/reference/bin/python" -B "$root/tests/bench/$1.py" "${@:2}"
fi
exec "$deps/reference/bin/python" -B "$root/tests/bench/speed.py" "$@"
