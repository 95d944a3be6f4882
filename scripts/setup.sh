#!/usr/bin/env bash
# Installs what building ptxrt needs and is missing, on Debian 12 or Ubuntu 24.04.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

packages=(g++ libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libopenblas-dev liblapacke-dev
  libgtest-dev libgmock-dev liblz4-dev libxxhash-dev zlib1g-dev libzstd-dev)
command -v mpicxx >/dev/null || packages+=(libopenmpi-dev openmpi-bin)
command -v cmake >/dev/null || packages+=(cmake)
command -v ninja >/dev/null || command -v make >/dev/null || packages+=(ninja-build)
# The libraries may be installed in some other way, so only CMake can tell whether one is missing.
(install_packages "${packages[@]}") ||
  say "warning: going on without those packages; CMake will name any library that it cannot find"

if [[ -n $(find_toolkit) ]]; then
  install_nvidia_program nvdisasm
  exit
fi
[[ -z ${PTXRT_CUDA_HOME:-} ]] || fail "PTXRT_CUDA_HOME=$PTXRT_CUDA_HOME has no cuda.h, nvrtc.h and NVRTC"

# PTX from a toolkit newer than the driver does not load, so the wheels follow the driver.
wheel_version() {
  local driver
  driver=$(nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: \([0-9]*\.[0-9]*\).*/\1/p') || true
  case $driver in
    12.7) echo 12.6 ;; # there is no toolkit 12.7
    12.*) echo "$driver" ;;
    *) echo 13.0 ;;
  esac
}

version=${PTXRT_CUDA_VERSION:-$(wheel_version)}
say "no CUDA toolkit was found; unpacking NVIDIA's wheels for CUDA $version into build/cuda"
"$root/scripts/fetch_toolkit.sh" "$version" cuda
[[ -n $(find_toolkit) ]] || fail "the wheels did not bring cuda.h, nvrtc.h and NVRTC"
install_nvidia_program nvdisasm
