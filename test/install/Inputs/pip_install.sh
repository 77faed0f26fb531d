#!/usr/bin/env bash
# Installs the project into a clean environment outside the checkout, and uses it there:
# pip_install.sh wheel|git SOURCE_ROOT
set -euo pipefail

route=$1 root=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH
export PIP_NO_INDEX=1 PIP_FIND_LINKS=$root/.deps/wheels PIP_NO_CACHE_DIR=1
pip=("$root/.deps/venv/bin/python" -m pip --quiet)

if [[ $route == wheel ]]; then
  "${pip[@]}" wheel --no-deps --no-build-isolation "$root"
  package=$(echo "$scratch"/kiln_mlir-*.whl)
else
  # A repository of the working tree, so that what isn't committed yet is tested too.
  git init --quiet --bare source.git
  snapshot=(git --git-dir="$scratch/source.git" --work-tree="$root" -C "$root")
  "${snapshot[@]}" add --all
  "${snapshot[@]}" -c user.name=test -c user.email=test@example.invalid commit --quiet -m snapshot
  package=git+file://$scratch/source.git
fi
/usr/bin/python3 -m venv --without-pip venv
"${pip[@]}" --python venv/bin/python install --no-compile "$package"

cp "$root/test/install/Inputs/suite/squares.mlir" .
venv/bin/kiln-matmul --M=20 --N=20 --K=20 --correctness
venv/bin/kiln-run squares.mlir --input="3xf16=1 2 3"
venv/bin/kiln-tune --M=8 --N=8 --K=8 --budget=2 --db=tuning.db
venv/bin/python -c '
import sys, numpy, kiln, kiln_lit
kiln.compile(kiln.Matmul(20, 20, 20)).check()
print(kiln.compile("squares.mlir")(numpy.float16([4, 5, 6])))
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "/libkiln" in line}
assert loaded and all(path.startswith(sys.prefix) for path in [*loaded, kiln.__file__]), loaded
assert str(kiln_lit._find_tools()) == sys.prefix + "/bin"
'
