#!/usr/bin/env bash
# Builds the Debian package and the command line's archive into build/packages.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/setup.sh"

# Packages carry LibTorch's CPU half, and headscope-add-cuda fetches the other.
HEADSCOPE_CUDA=0 set_up_and_build headscope headscope-cli headscope-cli-portable
install_packages dpkg-dev file zstd
packages=$root/build/packages
rm -rf "$packages"

say "Making the Debian package"
cpack --config "$root/build/CPackConfig.cmake" -B "$packages"
rm -rf "$packages/_CPack_Packages"

say "Making the archive"
version=$("$root/build/headscope-cli" --version)
name=headscope-cli-${version##* }-linux-$(uname -m)
tree=$packages/$name
for component in common archive; do
    cmake --install "$root/build" --prefix "$tree" --component "$component" >/dev/null
done
mv "$tree/bin/headscope-cli-portable" "$tree/bin/headscope-cli"
# Every library of the system's that it needs, with its licence, except the C library, which belongs to the host.
while read -r library; do
    owner=$(owner_of "$library")
    [[ $owner != libc6 ]] || continue
    cp --dereference "$library" "$tree/lib/headscope/"
    install -D --mode=644 "/usr/share/doc/$owner/copyright" "$tree/share/doc/headscope/licences/$owner/copyright"
done < <(ldd "$tree/bin/headscope-cli" | sed -nE 's#.* => ((/usr)?/lib/[^ ]+) .*#\1#p')
tar --create --gzip --owner=0 --group=0 --file "$tree.tar.gz" --directory "$packages" "$name"
rm -rf "$tree"
ls -1 "$packages"/*
