#!/usr/bin/env bash
# Sets up, builds everything and runs the tests. Arguments go to ctest: -L gpu, -R Matmul.
#   PTXRT_BUILD_DIR      where to build; build/ by default
#   PTXRT_CMAKE_OPTIONS  more options for cmake
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

folder=${PTXRT_BUILD_DIR:-$root/build}
read -ra options <<<"${PTXRT_CMAKE_OPTIONS:-}"
"$root/scripts/setup.sh"
install_nvidia_program cuobjdump # the peer of the reader of fatbins
build "$folder" all "${options[@]}"
export PATH=$PATH:$root/build/bin # for NVIDIA's programs, if this is another build folder
# The tests take turns on one GPU, so with many more at once they would exceed their time limits.
jobs=$(($(nproc) < 16 ? $(nproc) : 16))
exec ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error "$@"
