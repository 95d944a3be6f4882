#!/usr/bin/env bash
# Checks that other compilers accept every source without a warning. It makes no code, so it misses
# the warnings of optimisers. Run scripts/test.sh first.
#   scripts/check_compilers.sh [COMPILER...]   by default the oldest and the newest g++, and clang
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
cd "$root"
install_packages jq

compilers=("$@")
if (($# == 0)); then
  if command -v micromamba >/dev/null; then
    packages=(gxx=14 clangxx=23)
    gcc=$(conda_program ptxrt-compilers g++ "${packages[@]}")
    clang=$(conda_program ptxrt-compilers clang++ "${packages[@]}")
    # conda's compilers would not see the distribution's headers otherwise.
    system="--sysroot=/ -idirafter /usr/include/$(uname -m)-linux-gnu"
    compilers=("$gcc $system" "$clang $system")
  else
    say "there is no micromamba, so these are Ubuntu 24.04's compilers"
    install_packages g++-14 clang-18
    compilers=(g++-14 clang++-18)
  fi
  # Where it is the default, as on Debian 12, the build itself has tried the oldest.
  if [[ $(c++ -dumpversion) != 12* ]]; then
    install_packages g++-12
    compilers+=(g++-12)
  fi
fi

for compiler in "${compilers[@]}"; do
  say "checking with $($compiler --version | head -n 1)"
  # What cmake/Targets.cmake would give clang in place of g++'s options.
  [[ $compiler != *clang* ]] ||
    compiler+=" -Wno-unknown-warning-option -Wno-unused-command-line-argument -Wno-deprecated-declarations"
  jq --join-output --arg compiler "$compiler" 'unique_by(.file)[] |
    (.command | sub("^[^ ]+"; $compiler) | sub(" -o [^ ]+ -c"; "")) as $command |
    "cd \(.directory | @sh) && \($command) -fsyntax-only -Werror\u0000"' \
    build/compile_commands.json | xargs -0 -n 1 -P "$(nproc)" sh -c || fail "that compiler objects"
done
say "all compilers agree"
