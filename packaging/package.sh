#!/usr/bin/env bash
# Builds the Debian package and two archives into build/packages. "wheel" builds the Python package there instead, for
# the Python that PYTHON names and its PyTorch.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"
# shellcheck source=packaging/free-libtorch.sh
source "$root/packaging/free-libtorch.sh"

packages=$root/build/packages
build=$root/build-packages
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
qt_plugins=(platforms/libq{xcb,offscreen}.so iconengines/libqsvgicon.so imageformats/libqsvg.so
    platforminputcontexts/lib{compose,ibus}platforminputcontextplugin.so)

# debian_libraries_of FILE...: all but the C library, which belongs to the host.
debian_libraries_of() {
    libraries_of "$@" | grep -E '^(/usr)?/lib/' | while read -r library; do
        [[ $(owner_of "$library") == libc6 ]] || echo "$library"
    done
}

# keep_licence PACKAGE FOLDER
keep_licence() { install -D --mode=644 "/usr/share/doc/$1/copyright" "$2/$1/copyright"; }

build_programs() {
    install_free_libtorch
    install_wheels torch "Apache Arrow (190 MB on disk)" --no-deps "$arrow_wheel"
    local arrow=("$deps"/torch/lib/python3*/site-packages/pyarrow)
    say "Building"
    cmake -S "$root" -B "$build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DHEADSCOPE_CUDA=OFF \
        -DTORCH_ROOT="$free_libtorch" -DARROW_ROOT="${arrow[0]}" -DHEADSCOPE_BUNDLE="$free_libtorch/bundle" \
        -DSentencePiece{,Trainer}_INCLUDE_DIR="$free_libtorch/include" -DZLIB_LIBRARY="$free_libtorch/lib/libz.so.1" \
        -DSentencePiece_LIBRARY="$free_libtorch/lib/libsentencepiece.so" \
        -DSentencePieceTrainer_LIBRARY="$free_libtorch/lib/libsentencepiece_train.so" >/dev/null
    cmake --build "$build" --parallel "$(nproc)" --target headscope headscope-cli headscope-cli-portable
}

# make_archive PROGRAM: headscope-cli alone, or headscope with it.
make_archive() {
    local version name tree plugin library
    version=$("$build/headscope-cli" --version)
    name=$1-${version##* }-linux-$(uname -m)
    tree=$work/$name
    say "Making $name.tar.gz"
    for component in common archive $([[ $1 != headscope ]] || echo window); do
        cmake --install "$build" --prefix "$tree" --component "$component" >/dev/null
    done
    mv "$tree/bin/headscope-cli-portable" "$tree/bin/headscope-cli"
    local programs=("$tree/bin/headscope-cli") plugins=()
    if [[ $1 == headscope ]]; then
        programs+=("$tree/bin/headscope")
        for plugin in "${qt_plugins[@]}"; do
            plugins+=("$tree/lib/headscope/qt/$plugin")
            install -D "/usr/lib/$(uname -m)-linux-gnu/qt6/plugins/$plugin" "${plugins[-1]}"
        done
        printf '[Paths]\nPlugins = ../lib/headscope/qt\n' >"$tree/bin/qt.conf"
    fi
    # The old kind of search path serves the libraries' own dependencies too.
    # shellcheck disable=SC2016
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/headscope' "${programs[@]}"
    while read -r library; do
        [[ -e $tree/lib/headscope/${library##*/} ]] || cp --dereference "$library" "$tree/lib/headscope/"
        keep_licence "$(owner_of "$library")" "$tree/share/doc/headscope/licences"
    done < <(debian_libraries_of "${programs[@]}" "${plugins[@]}")
    tar --create --use-compress-program=pigz --owner=0 --group=0 --file "$packages/$name.tar.gz" --directory "$work" "$name"
    rm -rf "$tree"
}

# It gets copies of the system's libraries, under names that clash with no other wheel's.
make_wheel() {
    install_wheels wheel auditwheel 'auditwheel==6.*' patchelf wheel
    # Under the same name each time, so that ccache knows it.
    rm -rf "$root/build-wheel"
    "${PYTHON:-python3}" -m pip wheel --no-deps --config-settings build-dir="$root/build-wheel" --wheel-dir "$work/plain" "$root"
    "$deps/wheel/bin/wheel" unpack --dest "$work/unpacked" "$work"/plain/*.whl
    local tree=("$work"/unpacked/*) package
    local licences=("${tree[0]}"/*.dist-info/licenses)
    while read -r library; do
        keep_licence "$(owner_of "$library")" "${licences[0]}"
    done < <(debian_libraries_of "${tree[0]}"/headscope/_engine*.so)
    for package in libboost-dev libcli11-dev libfmt-dev libprotozero-dev nlohmann-json3-dev pybind11-dev; do
        keep_licence "$package" "${licences[0]}"
    done
    "$deps/wheel/bin/wheel" pack --dest-dir "$work" "${tree[0]}"
    PATH=$deps/wheel/bin:$PATH auditwheel repair --wheel-dir "$packages" "$work"/*.whl \
        --exclude='lib'{torch_cpu,c10,gomp,arrow,parquet}'.so*' 2>"$work/log" || { cat "$work/log" >&2; exit 1; }
}

install_packages "${build_packages[@]}" dpkg-dev file patchelf pigz zstd
mkdir -p "$packages"
if [[ $* == wheel ]]; then
    make_wheel
elif (($# == 0)); then
    build_programs
    rm -f "$packages"/*.{deb,tar.gz}
    say "Making the Debian package"
    cpack --config "$build/CPackConfig.cmake" -B "$work/deb"
    mv "$work"/deb/*.deb "$packages"
    make_archive headscope-cli
    make_archive headscope
else
    fail "usage: package.sh [wheel]"
fi
ls -1sh "$packages"/*
