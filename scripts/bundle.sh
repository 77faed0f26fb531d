#!/usr/bin/env bash
# Makes build/kiln.tar.xz, which unpacks to kiln/ and runs wherever there is a Vulkan driver.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
stage=$build/bundle
large=$build/libMLIR-C.tar.xz
limit=$((35 << 20))

pack() { tar -C "$stage" --owner=0 --group=0 --blocking-factor=1 -c "$@"; }

rm -rf "$stage"
"$root/scripts/stage.sh" "$build" "$stage/kiln"
cp "$root"/{README.md,LICENSE} "$stage/kiln"
cp -r "$root/docs" "$stage/kiln"

# xz streams can be joined, and so can tar archives once the two empty blocks that end the first are
# cut off. So the slow compression of the large library is done only when that changes.
if [[ ! $large -nt $build/lib/libMLIR-C.so ]]; then
  echo "dev: compressing libMLIR-C.so, which takes a few minutes once" >&2
  pack kiln/lib/libMLIR-C.so | head -c -1024 | xz -T2 --block-size=88MiB --x86 --lzma2=preset=9 >"$large.part"
  mv "$large.part" "$large"
fi
{
  cat "$large"
  pack --exclude=libMLIR-C.so kiln | xz --x86 --lzma2=preset=6
} >"$build/kiln.tar.xz"

size=$(stat -c %s "$build/kiln.tar.xz")
if ((size > limit)); then
  echo "dev: the bundle has $size bytes, past its limit of $limit" >&2
  exit 1
fi
echo "$build/kiln.tar.xz"
