#!/usr/bin/env bash
# Packs the sources, and the libraries that they need, for a machine without a network. docs/installing.md has its use.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"

most_bytes=45000000
archive=$(realpath --canonicalize-missing "${1:-$root/build/headscope-kit.tar.xz}")
libraries=/usr/lib/$(uname -m)-linux-gnu
development_packages=(
    libcli11-dev libcurl4-openssl-dev libfmt-dev libpcre2-dev libpugixml-dev libsentencepiece-dev libssl-dev
    libarchive-dev libprotozero-dev libutf8proc-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev
    libgl-dev libglx-dev libopengl-dev libqcustomplot-dev qmake6 qmake6-bin qt6-base-dev qt6-base-dev-tools qt6-svg-dev
)
linked=(archive crypto curl fmt GL GLX OpenGL pcre2-8 pugixml sentencepiece sentencepiece_train ssl utf8proc yaml-cpp
    z QCustomPlotQt6 Qt6{Core,DBus,Gui,PrintSupport,Svg,Test,Widgets})
plugins=(platforms/libqoffscreen.so iconengines/libqsvgicon.so imageformats/libqsvg.so)

install_packages "${build_packages[@]}" "${development_packages[@]}" git patchelf xz-utils
install_wheels kit "pip, to fetch Transformers" pip
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/headscope-kit
mkdir -p "$kit/source" "$kit/fonts" "$(dirname "$archive")"

keep_licence() { install -D --mode=644 "/usr/share/doc/$1/copyright" "$kit/licences/$1"; }

# add_library FILE: under that name, and under the one by which programs ask for it.
add_library() {
    local real owner name
    real=$(realpath "$1")
    owner=$(owner_of "$real")
    # These come with the machine's own compiler.
    [[ ! $owner =~ ^(libc6|libgcc-s1|libstdc\+\+6)$ ]] || return 0
    install -D --target-directory="$kit$libraries" "$real"
    for name in "$(basename "$1")" "$(patchelf --print-soname "$real")"; do
        [[ $name == "$(basename "$real")" ]] || ln -sf "$(basename "$real")" "$kit$libraries/$name"
    done
    keep_licence "$owner"
}

say "Sources"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar --create --directory "$root" --null --files-from - |
    tar --extract --directory "$kit/source"
install "$root/packaging/kit-check.sh" "$kit/check.sh"

say "Headers and tools"
dpkg-query --listfiles "${development_packages[@]}" | grep -E '^/usr/(bin|include|lib|share/cmake)/' |
    grep -vE '\.(a|so|pc|prl)$|/Qt6Q[A-Za-z0-9]+Plugin[A-Za-z-]*\.cmake$' | cut -c2- |
    tar --create --directory / --no-recursion --files-from - | tar --extract --directory "$kit"
# Of Boost's 150 MB, only what is included. Another compiler takes its own part of config.
g++ -std=c++20 -M -x c++ - <<<'#include <boost/math/distributions/students_t.hpp>' | grep -o '/usr/include/boost/[^ ]*' |
    xargs cp --parents --recursive --target-directory="$kit" /usr/include/boost/config
for package in "${development_packages[@]}" libboost-dev fonts-dejavu-core; do keep_licence "$package"; done
for tool in moc rcc; do
    patchelf --force-rpath --set-rpath "\$ORIGIN/../../$(basename "$libraries")" "$kit/usr/lib/qt6/libexec/$tool"
done
cp /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf "$kit/fonts"
echo '<fontconfig><dir prefix="relative">.</dir><cachedir prefix="xdg">fontconfig</cachedir></fontconfig>' \
    >"$kit/fonts/fonts.conf"

# Its CMake package insists on this.
cp "$libraries/libpugixml.a" "$kit$libraries"

say "Libraries"
roots=()
for name in "${linked[@]}"; do roots+=("$libraries/lib$name.so"); done
while read -r library; do add_library "$library"; done < <(
    printf '%s\n' "${roots[@]}"
    libraries_of "${roots[@]}" "${plugins[@]/#/$libraries/qt6/plugins/}"
)
for plugin in "${plugins[@]}"; do install -D {,"$kit"}"$libraries/qt6/plugins/$plugin"; done

say "Transformers"
fetch() { "$deps/kit/bin/pip" install --quiet --disable-pip-version-check --no-compile --only-binary :all: "$@"; }
fetch --target "$kit/python" "$transformers_wheel"
# NumPy is too large, and the others only download, speed up YAML or make command lines.
rm -rf "$kit"/python/{bin,numpy*,hf_xet*,kernels*,pydantic*,pygments*,rich*,typer*,yaml/*.so}
# The one package that is compiled for each Python.
for version in 3.10 3.11 3.12 3.13 3.14; do
    fetch --target "$work/regex-$version" --python-version "$version" regex
    cp "$work/regex-$version"/regex/*.so "$kit/python/regex/"
done

say "Packing"
tar --create --owner=0 --group=0 --directory "$work" headscope-kit | xz --x86 --lzma2=dict=64MiB --threads=0 >"$archive"
bytes=$(stat --format=%s "$archive")
((bytes < most_bytes)) || fail "$archive has $bytes bytes, and should have fewer than $most_bytes"
say "$archive: $((bytes / 1000)) kB"
