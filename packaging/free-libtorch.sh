# shellcheck shell=bash
# The LibTorch that packages carry: conda-forge's, which has nothing of NVIDIA's or of Intel's MKL in it. Source it after
# setup.sh.

# Debian's SentencePiece exports a protobuf of its own, which would clash with this LibTorch's.
free_packages=('libtorch=2.13.0=cpu_generic*' libsentencepiece=0.2.1)
free_libtorch=${deps:?}/free-libtorch

# Fills $free_libtorch, and in it bundle/ with the libraries to ship and their licences.
install_free_libtorch() {
    local bundle=$free_libtorch/bundle conda library name
    [[ $(cat "$bundle/installed" 2>/dev/null) != "${free_packages[*]}" ]] || return 0
    conda=$(command -v micromamba || command -v mamba || command -v conda) ||
        fail "the packages are built on conda-forge's LibTorch. Install micromamba, mamba or conda"
    say "Installing ${free_packages[*]} into $free_libtorch"
    rm -rf "$free_libtorch"
    "$conda" create --yes --quiet --prefix "$free_libtorch" --override-channels --channel conda-forge "${free_packages[@]}"
    mkdir -p "$bundle"/{lib,licences}
    local roots=("$free_libtorch"/lib/lib{torch_cpu,sentencepiece_train}.so)
    while read -r library; do
        library=$(realpath "$library")
        [[ $library != "$(realpath "$free_libtorch")"/* ]] || strip --strip-unneeded -o "$bundle/lib/${library##*/}" "$library"
    done < <(printf '%s\n' "${roots[@]}" && libraries_of "${roots[@]}")
    for library in "$free_libtorch"/lib/*.so.*; do
        name=$(basename "$(realpath "$library")")
        [[ ! -L $library || ! -f $bundle/lib/$name ]] || ln -s "$name" "$bundle/lib/${library##*/}"
    done
    python3 - "$bundle/licences" "$free_libtorch"/conda-meta/*.json <<'PYTHON'
import json, pathlib, shutil, sys
for record in (json.loads(pathlib.Path(path).read_text()) for path in sys.argv[2:]):
    target = pathlib.Path(sys.argv[1], record["name"])
    target.mkdir()
    (target / "package").write_text("{name} {version} {build} of conda-forge, under {license}\n".format(**record))
    if (texts := pathlib.Path(record["extracted_package_dir"], "info/licenses")).exists():
        shutil.copytree(texts, target, dirs_exist_ok=True)
PYTHON
    printf '%s' "${free_packages[*]}" >"$bundle/installed"
}
