#!/usr/bin/env bash
# The offline kit's check.sh: builds Headscope there, checks a device, and times it against Transformers.
set -euo pipefail

device=cuda
if [[ $* =~ ^--device[\ =](cpu|cuda)$ ]]; then
    device=${BASH_REMATCH[1]}
elif (($#)); then
    echo "Usage: check.sh [--device cuda|cpu]. PYTHON names the Python that has PyTorch, and OUT the results' folder." >&2
    exit 2
fi
kit=$(cd "$(dirname "$0")" && pwd)
python=${PYTHON:-python3}
out=${OUT:-$kit/results}
architecture=$(uname -m)-linux-gnu
libraries=$kit/usr/lib/$architecture
build=$kit/build
mkdir -p "$out"
say() { printf '==> %3d s  %s\n' "$SECONDS" "$*"; }
trap 'jobs -p | xargs -r kill 2>/dev/null || true' EXIT

torch_root=$("$python" -c 'import numpy, torch; print(torch.__path__[0])')
"$python" -c 'import importlib.metadata as m; assert int(m.version("transformers").split(".")[0]) >= 5' 2>/dev/null ||
    export PYTHONPATH=$kit/python
export HF_HUB_OFFLINE=1 USE_HUB_KERNELS=NO PYTHONDONTWRITEBYTECODE=1
"$python" "$kit/source/tests/bench/randommodels.py" "$kit/models" --device "$device" &>"$out/models.txt" &
models=$!

say "Building"
targets=(headscope headscope-cli headscope-clicker headscope-window-check)
selftest=("$build/headscope-cli" selftest --device "$device")
if [[ $device == cpu ]]; then
    # The self-test compares a GPU with the CPU, so it gets a simulated one.
    targets+=(headscope-simulated-gpu)
    selftest=(env LD_PRELOAD="$build/libheadscope-simulated-gpu.so" "$build/headscope-cli" selftest --device simulated)
fi
# The old kind of search path serves the libraries' own dependencies too, and leaves the machine's programs alone.
{
    cmake -S "$kit/source" -B "$build" -G Ninja --compile-no-warning-as-error -DCMAKE_BUILD_TYPE=Release \
        -DBUILD_TESTING=OFF -DHEADSCOPE_ARROW=OFF -DHEADSCOPE_MPI=OFF -DTORCH_ROOT="$torch_root" \
        -DCMAKE_PREFIX_PATH="$kit/usr" -DCMAKE_LIBRARY_ARCHITECTURE="$architecture" \
        -DCMAKE_CXX_FLAGS="-isystem '$kit/usr/include' -isystem '$kit/usr/include/$architecture'" \
        -DCMAKE_EXE_LINKER_FLAGS="'-Wl,--disable-new-dtags,-rpath,$libraries'" &&
        cmake --build "$build" --parallel "$(nproc)" --target "${targets[@]}"
} &>"$out/build.txt" || { tail -40 "$out/build.txt"; exit 1; }

failed=()
say "Self-tests"
declare -A selftests
for precision in fp32 bf16 fp16; do
    OMP_NUM_THREADS=1 "${selftest[@]}" --precision "$precision" &>"$out/selftest-$precision.txt" &
    selftests[$precision]=$!
done
for precision in fp32 bf16 fp16; do
    wait "${selftests[$precision]}" || failed+=("selftest-$precision")
    grep -vE '^(ok|FAILED) ' "$out/selftest-$precision.txt" || true
done
wait "$models" || { cat "$out/models.txt"; exit 1; }

say "The window"
QT_QPA_PLATFORM=offscreen QT_PLUGIN_PATH=$libraries/qt6/plugins FONTCONFIG_FILE=$kit/fonts/fonts.conf \
    HOME=$build XDG_RUNTIME_DIR=$(mktemp -d) \
    timeout 300 "$build/headscope-window-check" "$kit/models/bert" "$kit/models/pairs.tsv" "$device" "$out/window.png" 2>&1 |
    grep -v propagateSizeHints ||
    failed+=(window)

say "Benchmarks"
"$python" "$kit/source/tests/bench/gpu.py" "$kit/models" --build "$build" --device "$device" |
    tee "$out/benchmarks.txt" || failed+=(benchmarks)

((${#failed[@]} == 0)) || { say "Failed: ${failed[*]}. See $out."; exit 1; }
say "All passed. The results are in $out."
