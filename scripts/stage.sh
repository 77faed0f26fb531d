#!/usr/bin/env bash
# Installs a build with all that its tools load, but for the C library and the driver:
# stage.sh BUILD PREFIX
set -euo pipefail

build=$1 prefix=$2
strip=/usr/lib/llvm-22/bin/llvm-strip

cmake --install "$build" --prefix "$prefix" --strip >/dev/null
"$strip" "$prefix"/lib/kiln/*
mv "$prefix"/lib/kiln/* "$prefix/lib"
rmdir "$prefix/lib/kiln"
ldd "$build/bin/kiln-run" | awk '$2 == "=>" { print $1, $3 }' | while read -r name path; do
  if [[ ! -e $prefix/lib/$name && ! $name =~ ^lib(c|m|dl|rt|pthread)\.so ]]; then
    "$strip" "$(realpath "$path")" -o "$prefix/lib/$name"
  fi
done
