#!/usr/bin/env bash
# Checks formatting, shell scripts and clang-tidy's rules, after scripts/test.sh has built.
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
  exit
fi
sources '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs -0 clang-format-16 --dry-run --Werror
sources '*.sh' .ci/run | xargs -0 shellcheck --external-sources
# What the build compiles, but for embedded kernels: single sources, or a unity build's batches.
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/compile_commands.json | grep -vE '_kernels(\.cpp|_cxx\.cxx)$' |
  sort -u | xargs -d '\n' -n 1 -P "$(nproc)" scripts/tidy_file.sh
say "lint passed"
