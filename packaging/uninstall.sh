#!/bin/sh
# Removes the files that `make install` creates, without a build directory or an install manifest.
#
#   uninstall.sh ROOT LIBDIR
set -eu

abi=$(sed -n 's/^set(SLM_ABI \(.*\))/\1/p' CMakeLists.txt)
for path in bin/slm bin/slm-rewrite lib/slm/slm-layer.so "$2/libslm.a" "$2/libslm.so" "$2/libslm.so.$abi" \
    "$2/pkgconfig/slm.pc" share/man/man1/slm.1 share/bash-completion/completions/slm \
    $(find include -name '*.h') include/slm/device/hide_names.h include/slm/device/restore_names.h \
    $(printf 'share/doc/slm/%s ' README.md CHANGELOG.md LICENSE docs/*); do
    rm -f "$1/$path"
done
rm -f "$1/$2"/cmake/slm/slm*.cmake
find "$1/include/slm" "$1/lib/slm" "$1/$2/cmake/slm" "$1/share/doc/slm" -type d -empty -delete 2>/dev/null || true
