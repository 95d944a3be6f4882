#!/usr/bin/env bash
# Installs what building ptxrt needs and is missing, on Debian 12 or Ubuntu 24.04.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

packages=(g++ libspdlog-dev libfmt-dev libcli11-dev nlohmann-json3-dev libopenblas-dev liblapacke-dev
  libgtest-dev libgmock-dev libxxhash-dev)
command -v mpicxx >/dev/null || packages+=(libopenmpi-dev openmpi-bin)
command -v cmake >/dev/null || packages+=(cmake)
command -v ninja >/dev/null || command -v make >/dev/null || packages+=(ninja-build)
install_packages "${packages[@]}"

find_toolkit() { cmake -P "$root/cmake/Toolkit.cmake" 2>&1; }
[[ -z $(find_toolkit) ]] || exit 0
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
case $version in
  12.*) wheels=(nvidia-{cuda-nvrtc,cuda-runtime,cuda-cccl,cuda-nvcc,nvjitlink,nvtx}-cu12) ;;
  *) wheels=(nvidia-{cuda-nvrtc,cuda-runtime,cuda-cccl,cuda-crt,cuda-nvcc,nvjitlink,nvtx}) ;;
esac
say "no CUDA toolkit was found; unpacking NVIDIA's wheels for CUDA $version into build/cuda"
python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip

mkdir -p "$root/build"
work=$(mktemp -d "$root/build/cuda.XXXXXX")
trap 'rm -rf "$work"' EXIT
python3 -m pip download --quiet --no-deps --only-binary=:all: --dest "$work" \
  "${wheels[@]/%/==$version.*}" >&2 || fail "could not download: ${wheels[*]}"
for wheel in "$work"/*.whl; do python3 -m zipfile -e "$wheel" "$work/unpacked"; done

# CUDA 12's wheels have a folder each; merge them into one toolkit.
mkdir "$work/cuda"
for part in "$work"/unpacked/nvidia/*/{include,lib}; do
  [[ ! -d $part ]] || cp -rlf "$part" "$work/cuda/"
done
install -D -m 755 "$work"/unpacked/nvidia/*/bin/ptxas "$work/cuda/bin/ptxas"
rm -rf "$root/build/cuda"
mv "$work/cuda" "$root/build/cuda"
[[ -n $(find_toolkit) ]] || fail "the wheels did not bring cuda.h, nvrtc.h and NVRTC"
