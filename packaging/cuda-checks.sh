# shellcheck shell=sh
# What the PyTorch wheel needs of a machine. Each function prints the obstacle, or nothing.

# python_obstacle PROGRAM
python_obstacle() {
    "$1" --version 2>/dev/null | awk -F '[ .]' -v program="$1" '$2 * 100 + $3 < 311 {
        print "PyTorch needs Python 3.11 or later, and " program " is " $2 "." $3 "."
    }'
}

# Without a driver there is none, since a login node may install for other machines.
cuda_obstacle() {
    [ "${HEADSCOPE_CUDA:-}" != force ] || return 0
    cards=$(nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null) ||
        cards=$(nvidia-smi --query-gpu=driver_version --format=csv,noheader 2>/dev/null) || return 0
    printf '%s\n' "$cards" | awk -F ', *' '
        $1 + 0 > 0 { driver = $1; if ($2 + 0 > best) best = $2 + 0 }
        END {
            if (best > 0 && best < 7.5)
                printf "This PyTorch needs a GPU of compute capability 7.5 or more, and the best here has %.1f.", best
            else if (driver != "" && driver + 0 < 580)
                printf "CUDA 13 needs NVIDIA driver 580 or later, and this one is %s. Install one from NVIDIA.", driver
            else
                exit
            print " HEADSCOPE_CUDA=force installs the libraries all the same."
        }'
}
