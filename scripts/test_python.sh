#!/usr/bin/env bash
# Builds the Python package and runs its tests. Then builds its wheel, and uses that as a customer
# would, outside the checkout. Arguments go to pytest, and leave out the wheel.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"

scripts/setup.sh
build_python
PYTHONPATH=$root/build/python build-venv/bin/python -m pytest --quiet "$@"
(($# == 0)) || exit 0

say "the wheel, in a fresh environment"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# With the options of build/ and a folder beside it, ccache has every object already.
options=(-Cbuild-dir=build-wheel)
for name in PTXRT_WERROR PTXRT_MPI CMAKE_CXX_COMPILER CMAKE_CXX_COMPILER_LAUNCHER; do
  options+=("-Ccmake.define.$name=$(sed -n "s/^$name:[A-Z]*=//p" build/CMakeCache.txt)")
done
export PIP_DISABLE_PIP_VERSION_CHECK=1
CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1 PTXRT_CACHE_DIR=$root/build/kernel-cache \
  build-venv/bin/pip wheel --quiet --no-deps --no-build-isolation --wheel-dir "$work" "${options[@]}" .

cd "$work"
python3 -m venv env
env/bin/pip install --quiet ptxrt-*.whl
export PTXRT_DEVICE=emulator PTXRT_CACHE_DIR=$work/cache
env/bin/python -c 'import numpy, ptxrt; assert ptxrt.matmul(numpy.ones(3), numpy.ones(3)) == 3'
env/bin/ptxrt matmul | grep correct
env/bin/ptxrt emulate -- true
env/bin/python -m ptxrt.cublas grep --quiet libptxrt_cublas.so /proc/self/maps
for file in py.typed _core.pyi; do
  compgen -G "env/lib/*/site-packages/ptxrt/$file" >/dev/null || fail "the wheel lacks $file"
done
say "the Python package works"
