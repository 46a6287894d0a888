#!/bin/sh
# Finds the Debian or Ubuntu packages that a job requires and that are not installed.
#
#   packages.sh check JOB...      lists the missing packages, and fails if there are any
#   packages.sh install JOB...    installs the missing packages with apt-get
#
# The jobs: build, run (needs an OpenCL driver), check (of raw OpenCL C), plots,
# mpi, python, deb, test, fuzz, drivers, peers, lint.
# Some releases lack an optional package. The script still succeeds, and the tests that need the package are skipped.
set -eu

compiler=${CC:-cc}
missing=
optional=

require_program() { # PROGRAM PACKAGE
    command -v "$1" >/dev/null 2>&1 || missing="$missing $2"
}

recommend_program() { # PROGRAM PACKAGE
    command -v "$1" >/dev/null 2>&1 || optional="$optional $2"
}

require_library() { # HEADER LIBRARY PACKAGE
    # shellcheck disable=SC2086 # the flag variables require word splitting
    printf '#include <stdarg.h>\n#include <stddef.h>\n#include <setjmp.h>\n#include <%s>\nint main(void) { return 0; }\n' "$1" |
        $compiler ${CPPFLAGS:-} -x c - ${LDFLAGS:-} "-l$2" -o /dev/null 2>/dev/null || missing="$missing $3"
}

has_driver() {
    [ -n "${OCL_ICD_VENDORS:-}" ] || ls /etc/OpenCL/vendors/*.icd >/dev/null 2>&1
}

# Runs apt-get, and prints its output only on failure, or with V=1.
run_apt_get() { # ARGUMENT...
    set -- env DEBIAN_FRONTEND=noninteractive apt-get -q "$@"
    [ "$(id -u)" = 0 ] || set -- sudo "$@"
    if [ "${V:-}" = 1 ]; then
        "$@"
    elif ! output=$("$@" 2>&1); then
        echo "$output" >&2
        exit 1
    fi
}

has_package_lists() {
    [ -n "$(apt-get indextargets 'Created-By: Packages')" ]
}

has_apt_package() { # PACKAGE
    LC_ALL=C apt-cache policy "^$1\$" 2>/dev/null | grep -q 'Candidate: [^(]'
}

format_packages() { # PACKAGE...
    printf '%s\n' "$@" | sort -u | paste -s -d ' '
}

action=$1
shift
for job in "$@"; do
    case $job in
    build)
        require_program "${compiler%% *}" gcc
        require_program cmake cmake
        require_program ninja ninja-build
        require_program awk mawk
        require_program ar binutils
        require_library stdio.h c libc6-dev
        require_library CL/cl.h OpenCL "ocl-icd-opencl-dev opencl-headers"
        require_library jansson.h jansson libjansson-dev
        # The include directory of Mini-XML 4 is available only from pkg-config.
        pkg-config --exists mxml4 2>/dev/null || require_library mxml.h mxml "libmxml-dev pkgconf"
        require_library csv.h csv libcsv-dev
        ;;
    check)
        require_program "${CLANG:-clang}" clang
        [ -e "$("${CLANG:-clang}" -print-resource-dir 2>/dev/null)/../../../include/clang-c/Index.h" ] ||
            missing="$missing libclang-dev"
        ;;
    plots)
        require_program gnuplot gnuplot-nox
        ;;
    mpi)
        require_program pkg-config pkgconf
        require_program mpirun mpi-default-bin
        pkg-config --exists mpi-c 2>/dev/null || missing="$missing mpi-default-dev"
        ;;
    run)
        has_driver || missing="$missing pocl-opencl-icd"
        ;;
    test)
        [ -e /etc/OpenCL/vendors/pocl.icd ] || missing="$missing pocl-opencl-icd"
        require_library cmocka.h cmocka libcmocka-dev
        require_program clang clang
        require_program clang-22 clang-22
        recommend_program oclgrind oclgrind
        require_program xmllint libxml2-utils
        recommend_program chromium chromium
        require_program g++ g++
        require_program git git
        [ -d /usr/lib/python3/dist-packages/numpy ] || missing="$missing python3-numpy"
        [ -d /usr/lib/python3/dist-packages/pyopencl ] || missing="$missing python3-pyopencl"
        ;;
    python)
        "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
        [ -e "$("${PYTHON:-python3}" -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h" ] ||
            missing="$missing python3-dev"
        ;;
    fuzz)
        require_program clang-22 clang-22
        ls /usr/lib/llvm-22/lib/clang/*/lib/*/libclang_rt.fuzzer* >/dev/null 2>&1 || missing="$missing libclang-rt-22-dev"
        ;;
    deb)
        require_program dpkg-shlibdeps dpkg-dev
        require_program file file
        ;;
    drivers)
        [ -e /etc/OpenCL/vendors/rusticl.icd ] || missing="$missing mesa-opencl-icd"
        [ -e /usr/lib/clc/nvptx64--nvidiacl.bc ] || optional="$optional libclc-15"
        recommend_program ocloc intel-opencl-icd
        recommend_program clang-15 clang-15
        ;;
    peers)
        require_program g++ g++
        require_library clblast_c.h clblast libclblast-dev
        require_library cblas.h openblas libopenblas-dev
        require_library blosc.h blosc libblosc-dev
        [ -e /usr/include/boost/compute.hpp ] || missing="$missing libboost-dev"
        ;;
    lint)
        require_program clang-format-22 clang-format-22
        require_program clang-tidy-22 clang-tidy-22
        ;;
    *)
        echo "unknown job '$job'" >&2
        exit 2
        ;;
    esac
done
[ -n "$missing$optional" ] || exit 0

# shellcheck disable=SC2086
if [ "$action" = install ] && command -v apt-get >/dev/null 2>&1; then
    # Skip the update, which may prompt for a password, if the package lists exist and only optional packages are
    # missing.
    updated=false
    if [ -n "$missing" ] || ! has_package_lists; then
        run_apt_get update
        updated=true
    fi
    unavailable=
    for package in $optional; do
        if has_apt_package "$package"; then missing="$missing $package"; else unavailable="$unavailable $package"; fi
    done
    if [ -n "$missing" ]; then
        echo "Installing missing packages: $(format_packages $missing)"
        $updated || run_apt_get update
        run_apt_get install -y --no-install-recommends $missing
    fi
    [ -z "$unavailable" ] || echo "This system does not offer $(format_packages $unavailable); the dependent tests are skipped."
elif [ -n "$missing" ]; then
    echo "Missing packages: $(format_packages $missing)" >&2
    echo "On Debian or Ubuntu, 'make verify' installs them, or: sudo apt-get install $(format_packages $missing)" >&2
    exit 1
else
    echo "Not installed: $(format_packages $optional); the dependent tests are skipped."
fi
