#!/bin/sh
# Installs the drivers and tools that Debian lacks from conda-forge, each in a subdirectory of $SLM_TOOLS.
set -eu

tools=${SLM_TOOLS:-$HOME/.cache/slm}

install_package() { # DIRECTORY PACKAGE
    [ ! -d "$tools/$1/conda-meta" ] || return 0
    installer=$(command -v micromamba || command -v mamba || command -v conda) || {
        echo "Installing $2 from conda-forge needs micromamba, mamba or conda on the PATH." >&2
        exit 1
    }
    echo "Installing $2 from conda-forge into $tools/$1"
    "$installer" create -q -y -p "$tools/$1" -c conda-forge "$2" >/dev/null
}

install_package pocl-7.1 pocl-cpu=7.1
install_package intel-cpu intel-opencl-rt
command -v ptxas >/dev/null || install_package ptxas cuda-nvcc-tools
