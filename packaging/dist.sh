#!/bin/sh
# Packs the command and the libraries that it links into a relocatable archive.
#
#   dist.sh BUILD_DIRECTORY
set -eu

build=$1
name=slm-$(sed -n 's/^#define SLM_VERSION "\(.*\)"/\1/p' include/slm/slm.h)-linux-$(uname -m)
root=$build/$name
rm -rf "$root"
mkdir -p "$root/bin" "$root/libexec" "$root/lib" "$root/licenses"
cp packaging/launcher.sh "$root/bin/slm"
cp "$build/slm" "$build/slm-layer.so" packaging/environment.sh "$root/libexec"
[ ! -e "$build/slm-rewrite" ] || cp "$build/slm-rewrite" "$root/libexec"
cp -P "$build"/libslm.so* "$build/host/libslm.a" "$root/lib"
cp -R "$build/include" docs README.md LICENSE "$root"
packaging/libraries.sh "$build/slm" "$root" 'OpenCL|jansson|mxml4?|csv'

tar -C "$build" -czf "$root.tar.gz" "$name"
echo "$root.tar.gz"
