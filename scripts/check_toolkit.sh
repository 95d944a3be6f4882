#!/usr/bin/env bash
# Checks that the libraries, their kernels and the apps build with another CUDA toolkit.
#   scripts/check_toolkit.sh [VERSION]   by default the oldest that ptxrt supports
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

version=${1:-12.0}
toolkit=$root/build/cuda-$version
[[ -d $toolkit ]] || "$root/scripts/fetch_toolkit.sh" "$version" "cuda-$version"
# Unoptimised host code builds several times as fast. The kernels are optimised regardless.
build "$root/build-cuda-$version" all "-DPTXRT_CUDA_HOME=$toolkit" -DPTXRT_BUILD_TESTS=OFF \
  -DPTXRT_WERROR=ON -DCMAKE_BUILD_TYPE=None
say "ptxrt builds with CUDA $version"
