#!/bin/sh
# Creates BUILD_DIRECTORY/venv with the latest releases of the Python tools, and installs the package into it with pip.
# With ARCHIVE, the package links that libslm.a instead of compiling the library again.
#
#   venv.sh BUILD_DIRECTORY [ARCHIVE]
set -eu

venv=$1/venv
if [ ! "$venv/tools.stamp" -nt pyproject.toml ]; then
    "${PYTHON:-python3}" -m venv --clear "$venv"
    "$venv/bin/python" -m pip --quiet install --no-compile --upgrade pip
    "$venv/bin/python" -m pip --quiet install --no-compile --group test --group lint scikit-build-core
    touch "$venv/tools.stamp"
fi
# With --no-build-isolation, a rebuild is incremental and needs no network access.
MAKEFLAGS='' "$venv/bin/python" -m pip --quiet install --no-build-isolation --config-settings "build-dir=$1/wheel" \
    --config-settings "cmake.define.SLM_PYTHON_LIBRARY=${2:-slm_static}" .
