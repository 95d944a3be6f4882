#!/usr/bin/env bash
# Runs clang-tidy on one file of the build, unless the same input has passed before. Run from the root.
# scripts/lint.sh chooses the program and its checks, by PTXRT_TIDY and PTXRT_TIDY_CHECKS.
set -euo pipefail

file=$1
passed=${XDG_CACHE_HOME:-$HOME/.cache}/ptxrt-tidy
tidy=("${PTXRT_TIDY:-clang-tidy-16}" "--checks=${PTXRT_TIDY_CHECKS:-}")
# The sysroot shows conda's clang the distribution's headers. The warnings are as in
# cmake/Targets.cmake for clang.
for flag in --sysroot=/ -Wno-{unknown-warning-option,unused-command-line-argument,deprecated-declarations}; do
  tidy+=("--extra-arg=$flag")
done

# Everything that the result depends on: the tool, its rules, the flags, and each file that the last
# build read for this one. Only Ninja lists those; otherwise nothing is remembered.
fingerprint() {
  local command object
  command=$(grep -F -- "-c $file\"" build/compile_commands.json | head -n 1) || return
  object=$(sed -n 's/.* -o \([^ ]*\) .*/\1/p' <<<"$command")
  {
    "${tidy[@]}" --version && "${tidy[@]}" --dump-config "$file" -- &&
      echo "${command//$PWD/}" &&
      (cd build && ninja -t deps "$object" | sed -n 's/^    //p' | grep . | xargs -d '\n' cat | grep -vF "$OLDPWD")
  } | sha256sum | cut -d ' ' -f 1
}

key=$(fingerprint 2>/dev/null) || key=
[[ -z $key || ! -e $passed/$key ]] || exit 0
if ! output=$("${tidy[@]}" -p build --quiet "$file" 2>&1); then
  echo "$output"
  exit 1
fi
[[ -z $key ]] || { mkdir -p "$passed" && touch "$passed/$key"; }
