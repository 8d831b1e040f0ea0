# shellcheck shell=bash
# Set-up steps shared by run.sh, test.sh and CI. Source it; each step skips what is already done.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=${HEADSCOPE_DEPS:-${XDG_CACHE_HOME:-$HOME/.cache}/headscope}
# shellcheck source=packaging/cuda-checks.sh
source "$root/packaging/cuda-checks.sh"

torch_wheel=torch==2.16.0
arrow_wheel=pyarrow==27.0.0
transformers_wheel='transformers==5.27.*'
# The only CUDA libraries that the wheel's libtorch_cpu.so cannot start without.
torch_cpu_companions=(nvidia-cuda-runtime==13.2.86 nvidia-cuda-cupti==13.2.86)

build_packages=(
    ca-certificates ccache cmake g++ ninja-build python3 python3-venv
    libcli11-dev libcurl4-openssl-dev libfmt-dev libpcre2-dev libsentencepiece-dev libssl-dev libutf8proc-dev
    libarchive-dev libboost-dev libopenmpi-dev libprotozero-dev libpugixml-dev libyaml-cpp-dev nlohmann-json3-dev
    openmpi-bin pybind11-dev python3-dev zlib1g-dev
    fonts-dejavu-core fonts-wqy-microhei libgl-dev libqcustomplot-dev qt6-base-dev qt6-qpa-plugins qt6-svg-dev
)

say() { printf '==> %s\n' "$*" >&2; }
fail() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

install_packages() {
    command -v dpkg-query >/dev/null ||
        fail "this script needs Debian or a derivative; docs/building.md lists the dependencies for other systems"
    local package missing=() as_root=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null | sort -u) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing Debian packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "sudo is missing; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# owner_of LIBRARY: its Debian package. Other architectures' have files of the same name.
owner_of() {
    dpkg-query --search "*/$(uname -m)-linux-gnu/$(basename "$(realpath "$1")")" | awk -F: 'NR == 1 { print $1 }'
}

# libraries_of FILE...: the paths of all that they load.
libraries_of() {
    ldd "$@" | sed -nE 's/.* => (\/.*) \(0x.*/\1/p' | sort -u
}

# install_wheels NAME DESCRIPTION PIP_ARGUMENT...: fills the virtual environment $deps/NAME.
install_wheels() {
    local folder=$deps/$1 description=$2 obstacle
    shift 2
    grep -qxF -- "$*" "$folder/installed" 2>/dev/null && return 0
    obstacle=$(python_obstacle /usr/bin/python3)
    [[ -z $obstacle ]] || fail "$obstacle"
    say "Installing $description into $folder: $*"
    [[ -x $folder/bin/pip ]] || /usr/bin/python3 -m venv "$folder"
    "$folder/bin/pip" install --quiet --disable-pip-version-check "$@"
    printf '%s\n' "$*" >>"$folder/installed"
}

# Prints ON or OFF.
choose_cuda() {
    local wish=${HEADSCOPE_CUDA:-auto} obstacle
    [[ $wish =~ ^(1|0|auto|force)$ ]] || fail "HEADSCOPE_CUDA must be 1, 0, auto or force"
    if [[ $wish == 0 ]] || { [[ $wish == auto && ! -e /proc/driver/nvidia/version ]] && ! nvidia-smi -L &>/dev/null; }; then
        echo OFF
        return
    fi
    obstacle=$(cuda_obstacle)
    [[ -z $obstacle || $wish == auto ]] || fail "$obstacle"
    [[ -z $obstacle ]] || say "Building for the CPU. $obstacle"
    if [[ -z $obstacle ]]; then echo ON; else echo OFF; fi
}

# install_libtorch ON|OFF, for CUDA.
install_libtorch() {
    if [[ $1 == ON ]]; then
        install_wheels torch "LibTorch with CUDA (about 5 GB on disk)" "$torch_wheel"
    else
        install_wheels torch "LibTorch for the CPU (about 1.3 GB on disk)" \
            --no-deps "$torch_wheel" "${torch_cpu_companions[@]}"
    fi
}

# What the Python package's tests need.
install_pytorch() {
    install_wheels reference "Transformers and all of PyTorch (about 5 GB on disk)" \
        "$torch_wheel" "$transformers_wheel" "$arrow_wheel" datasets pandas peft protobuf sentencepiece
}

install_transformers() {
    install_pytorch
    install_wheels reference "sacreBLEU, ONNX Runtime and the other references" \
        "$torch_wheel" "$transformers_wheel" 'sacrebleu==2.6.*' scikit-learn ipykernel nbclient \
        'onnx==1.24.*' 'onnxruntime==1.32.*' 'onnxscript==0.7.*' lm-eval==0.4.13 'sentence-transformers==6.3.*' \
        accelerate gguf setuptools-scm wheel
    install_wheels reference CTranslate2 'ctranslate2==4.9.*'
    # Its own way of fetching setuptools-scm no longer works.
    install_wheels reference seqeval --no-build-isolation seqeval==1.2.2
}

# set_up_and_build TARGET...
set_up_and_build() {
    local cuda
    cuda=$(choose_cuda) || exit
    install_packages "${build_packages[@]}"
    install_libtorch "$cuda"
    install_wheels torch "Apache Arrow (190 MB on disk)" --no-deps "$arrow_wheel"
    local torch_root=("$deps"/torch/lib/python3*/site-packages/torch)
    local options=(-DTORCH_ROOT="${torch_root[0]}" -DHEADSCOPE_CUDA="$cuda" -DHEADSCOPE_PYTHON=ON
        -DPython_EXECUTABLE=/usr/bin/python3) stamp=$root/build/configured-with
    if [[ $(cat "$stamp" 2>/dev/null) != "${options[*]}" ]]; then
        say "Configuring"
        (cd "$root" && cmake --preset default "${options[@]}")
        printf '%s' "${options[*]}" >"$stamp"
    fi
    say "Building"
    cmake --build "$root/build" --parallel "$(nproc)" --target "$@"
}

# run_tests PRESET CTEST_ARGUMENT...
run_tests() {
    (cd "$root" && ctest --preset "$1" --parallel "$(nproc)" "${@:2}")
}

# run_clang_tidy --all | CHANGED_FILE...
run_clang_tidy() {
    install_packages clang-tidy-22
    say "clang-tidy"
    python3 "$root/.ci/tidy.py" "$root/build" "$deps/tidy-passed" "$@"
}
