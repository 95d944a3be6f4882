#!/usr/bin/env bash
# Checks formatting, shell scripts, Python and clang-tidy's rules, after scripts/test.sh has built.
# With --fix, it formats the sources instead.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"

# Versions format differently, and this one is in both distributions.
install_packages clang-format-16 clang-tidy-16 shellcheck

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --fix ]]; then
  sources '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-16 -i
  install_python_tools
  build-venv/bin/ruff format --quiet
  exit
fi
sources '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-16 --dry-run --Werror
sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources

build_python # mypy needs the stub of the compiled module
build-venv/bin/ruff format --quiet --check
build-venv/bin/ruff check --quiet
build-venv/bin/mypy --no-error-summary
build-venv/bin/mypy --no-error-summary apps/bench/cublas

# An include path keeps each layer from the headers of others, but a relative path would get past it.
if git grep -nE '^\s*#\s*include\s*["<](/|.*\.\./)' -- ptx runtime; then
  fail "include a header by its path within a layer; see cmake/Layers.cmake"
fi

# clang-tidy 22 skips system headers, which makes it over twice as fast as version 16. Either one
# runs just the checks that version 16 knows, so that the rules are the same on every machine.
export PTXRT_TIDY=clang-tidy-16 PTXRT_TIDY_CHECKS
PTXRT_TIDY_CHECKS="-*$(clang-tidy-16 --list-checks | sed -n 's/^    /,/p' | tr -d '\n')"
if command -v micromamba >/dev/null; then
  PTXRT_TIDY=$(conda_program ptxrt-clang-tidy clang-tidy clang-tools=22 clangxx=22)
fi
# What the build compiles, but for embedded kernels: single sources, or a unity build's batches.
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -vE '_kernels(\.cpp|_cxx\.cxx)$' |
  sort -u | xargs -d '\n' -n 1 -P "$(nproc)" scripts/tidy_file.sh
say "lint passed"
