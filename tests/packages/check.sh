#!/usr/bin/env bash
# Tries what packaging/package.sh has built on a bare Debian 12, and the window's archive on a bare Debian 13.
# Neither sees a checkout. Needs root.
# --cuda also adds the CUDA libraries. --wheel, --git and --conda also try the Python package: from build/packages, from a
# URL of HEAD, and from build/conda. --clone also builds a fresh clone of HEAD with the README's command.
set -euo pipefail
# shellcheck source=packaging/setup.sh
source "$(dirname "$0")/../../packaging/setup.sh"

install_packages debootstrap git
work=$(mktemp -d)
trap 'rm -rf --one-file-system "$work"' EXIT

# make_root NAME RELEASE
make_root() {
    say "Making a bare $2"
    debootstrap --variant=minbase "$2" "$work/$1" >/dev/null
    # The way to the package registries, and nothing else of this machine's.
    for file in /etc/{hosts,resolv.conf,pip.conf,apt/apt.conf.d/*{prox,registry}*} /usr/local/share/ca-certificates/*; do
        [[ ! -f $file ]] || install -D --mode=644 "$file" "$work/$1$file"
    done
    cp "$root"/build/packages/* "$root"/tests/{packages/main-job.sh,datafiles/reviews{.parquet,-mac.zip}} "$work/$1/opt/"
}
make_root bare bookworm
git clone --quiet --bare "$root" "$work/bare/opt/headscope.git"

# inside NAME COMMANDS: runs them in that copy of the bare system.
inside() {
    [[ -d $work/$1 ]] || cp -a "$work/bare" "$work/$1"
    # shellcheck disable=SC2016
    unshare --mount bash -ec 'mount -t proc proc "$1/proc"; mount --rbind /dev "$1/dev"
        exec env -i HOME=/root PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
            chroot "$1" bash -ec "set -o pipefail; cd /root; $2"' bash "$work/$1" "$2"
}
install='apt-get update -qq; apt-get install -y -qq --no-install-recommends'
# The window has opened the study once its name is in the title.
# shellcheck disable=SC2016
shows='for _ in {1..2400}; do xwininfo -root -tree | grep -F "$0" && exit; kill -0 $! || exit; sleep 1; done; exit 1'

say "The archive"
inside archive 'tar xf /opt/headscope-cli-*.tar.gz; mv headscope-cli-* "moved here"; bash /opt/main-job.sh "/root/moved here"'
if [[ " $* " == *" --cuda "* ]]; then
    say "Adding CUDA"
    inside archive "$install ca-certificates python3-venv >/dev/null; 'moved here/bin/headscope-add-cuda' | tail -1
        LD_BIND_NOW=1 'moved here/bin/headscope-cli' --version
        LD_DEBUG=files bash /opt/main-job.sh '/root/moved here' 2>loaded
        grep -m1 'calling init: .*libtorch_cuda.so' loaded; grep -m1 'calling init: .*libtorch_cuda_linalg.so' loaded"
fi
rm -rf --one-file-system "$work/archive"

say "The Debian package"
inside deb "$install /opt/*.deb >/dev/null; bash /opt/main-job.sh /usr
    $install xvfb xauth x11-utils desktop-file-utils >/dev/null
    desktop-file-validate /usr/share/applications/headscope.desktop
    xvfb-run bash -c 'headscope work.headscope & $shows' work.headscope"

rm -rf --one-file-system "$work/deb"

make_root other trixie
say "The window's archive"
inside other "tar xf /opt/headscope-[0-9]*.tar.gz; mv headscope-* 'moved here'; bash /opt/main-job.sh '/root/moved here'
    QT_QPA_PLATFORM=offscreen 'moved here/bin/headscope' --version
    $install xvfb xauth x11-utils fontconfig fonts-dejavu-core >/dev/null
    xvfb-run bash -c '\"moved here/bin/headscope\" work.headscope & $shows' work.headscope"

rm -rf --one-file-system "$work/other"

# The manual's first example, and then the main job with the command that the package brings.
awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/docs/python.md" >"$work/bare/opt/example.py"
cp "$root/resources/samples/sentiment.tsv" "$work/bare/root/dev.tsv"
# shellcheck disable=SC2016
use_python='env/bin/python /opt/example.py 2>log || { cat log; exit 1; }
    env/bin/headscope-cli report --study a.headscope --out report.html; ls env/share/man/man1/headscope-cli.1
    bash /opt/main-job.sh /root/env "$(echo /root/env/lib/python3.??/site-packages/headscope)"'
venv="$install ca-certificates python3-venv >/dev/null; python3 -m venv env"
if [[ " $* " == *" --wheel "* ]]; then
    say "The wheel"
    inside wheel "$venv; env/bin/pip install --quiet /opt/*.whl; $use_python"
    rm -rf --one-file-system "$work/wheel"
fi
if [[ " $* " == *" --git "* ]]; then
    say "The Python package from a git URL, with the system packages that the README names"
    named=$(sed -n '/^sudo apt install/,/[^\\]$/p' "$root/README.md" | tr -d '\\\n')
    inside git "$venv; $install ${named#sudo apt install} >/dev/null
        env/bin/pip install --quiet git+file:///opt/headscope.git; $use_python"
    rm -rf --one-file-system "$work/git"
fi
if [[ " $* " == *" --conda "* ]]; then
    say "The conda package"
    cp -r "$(command -v micromamba)" "$root"/build/conda/{linux-64,noarch} "$work/bare/opt/"
    inside conda "$install ca-certificates >/dev/null; export SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
        /opt/micromamba create --yes --quiet --prefix /root/env --channel /opt --channel conda-forge headscope 'pytorch=*=cpu*'
        $use_python"
fi

if [[ " $* " == *" --clone "* ]]; then
    say "A fresh clone"
    inside clone "$install git xvfb xauth x11-utils >/dev/null; git clone --quiet file:///opt/headscope.git; cd headscope
        xvfb-run bash -c 'packaging/run.sh --model tests/fixtures/bert --data tests/fixtures/bert.tsv >../log & $shows' bert
        build/headscope-cli eval --model tests/fixtures/bert --data tests/fixtures/bert.tsv --off enc.0.1"
fi
say "All packages work"
