#!/bin/sh
# Gives an installed Headscope a LibTorch with CUDA, from PyTorch's wheel. It needs no root.
set -eu

# @cuda_checks@

version=@torch_version@
home=${HEADSCOPE_CUDA_HOME:-${XDG_DATA_HOME:-$HOME/.local/share}/headscope}
folder=$home/cuda-$version

if [ $# -gt 0 ]; then
    echo "Usage: headscope-add-cuda"
    echo "Installs PyTorch $version with its CUDA libraries (about 5 GB) into $folder."
    echo "It needs Python 3.11, NVIDIA's driver 580 and a GPU of compute capability 7.5, or later ones."
    echo "HEADSCOPE_CUDA_HOME names another place, here and for Headscope. Delete the folder to undo it."
    [ "$1" = --help ] && exit 0
    exit 2
fi

for obstacle in "$(python_obstacle python3)" "$(cuda_obstacle)"; do
    [ -n "$obstacle" ] || continue
    echo "error: $obstacle" >&2
    exit 1
done

echo "Installing PyTorch $version with its CUDA libraries (about 5 GB) into $folder"
python3 -m venv "$folder" || {
    echo "error: This needs Python 3 with venv; on Debian, the package python3-venv." >&2
    exit 1
}
"$folder/bin/pip" install --disable-pip-version-check --no-cache-dir "torch==$version"
# Last, so that Headscope never finds half an installation.
cd "$folder"
ln -sfn lib/python3*/site-packages/torch torch
echo "Done. Check the GPU with: headscope-cli selftest --device cuda"
