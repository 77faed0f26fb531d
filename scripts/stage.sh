#!/usr/bin/env bash
# Installs a build with all that its tools load, but for the C library and the driver:
# stage.sh BUILD VULKAN_PREFIX PREFIX
set -euo pipefail

build=$1 vulkan=$2 prefix=$3

cmake --install "$build" --prefix "$prefix" --strip >/dev/null
{
  echo "libvulkan.so.1 $vulkan/lib/libvulkan.so.1"
  ldd "$build/bin/kiln-run" | awk '$2 == "=>" { print $1, $3 }'
} | while read -r name path; do
  if [[ ! -e $prefix/lib/$name && ! $name =~ ^lib(c|m|dl|rt|pthread)\.so ]]; then
    /usr/lib/llvm-22/bin/llvm-strip "$(realpath "$path")" -o "$prefix/lib/$name"
  fi
done
