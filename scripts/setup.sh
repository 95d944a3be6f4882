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
[[ $version =~ ^1[23]\.[0-9]+$ && $version != 12.7 ]] ||
  fail "there is no CUDA toolkit '$version' to fetch; PTXRT_CUDA_VERSION is a release of 12 or 13, such as 12.4"
case $version in
  12.*) wheels=(nvidia-{cuda-nvrtc,cuda-runtime,cuda-nvcc,nvjitlink,nvtx}-cu12) ;;
  *) wheels=(nvidia-{cuda-nvrtc,cuda-runtime,cuda-crt,cuda-nvcc,nvvm,nvjitlink,nvtx}) ;;
esac
case $version in
  # The CCCL wheels before 12.3 lack libcu++'s public headers, such as <cuda/std/cstdint>.
  12.[012]) cccl='nvidia-cuda-cccl-cu12==12.3.*' ;;
  12.*) cccl="nvidia-cuda-cccl-cu12==$version.*" ;;
  # CCCL's version numbers no longer follow CUDA's; NVIDIA's metapackage names the matching one.
  *) cccl="cuda-toolkit[cccl]==$version.*" ;;
esac
say "no CUDA toolkit was found; unpacking NVIDIA's wheels for CUDA $version into build/cuda"
python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip

mkdir -p "$root/build"
work=$(mktemp -d "$root/build/cuda.XXXXXX")
trap 'rm -rf "$work"' EXIT
download() {
  python3 -m pip download --quiet --only-binary=:all: --dest "$work" "$@" >&2 ||
    fail "could not download the wheels of CUDA $version: $*"
}
download --no-deps "${wheels[@]/%/==$version.*}"
download "$cccl"
for wheel in "$work"/*.whl; do python3 -m zipfile -e "$wheel" "$work/unpacked"; done

# CUDA 12's wheels have a folder each; merge them into one toolkit.
mkdir "$work/cuda"
for part in "$work"/unpacked/nvidia/*/{include,lib}; do
  [[ ! -d $part ]] || cp -rlf "$part" "$work/cuda/"
done
# CUDA 13's wheels have all of nvcc, and CUDA 12's only ptxas.
for part in "$work"/unpacked/nvidia/*/{bin,nvvm}; do
  [[ ! -d $part ]] || cp -rlf "$part" "$work/cuda/"
done
find "$work/cuda" -type f -path "$work/cuda/*bin/*" -exec chmod +x {} +
[[ -f $work/cuda/include/cuda/std/cstdint || -f $work/cuda/include/cccl/cuda/std/cstdint ]] ||
  fail "$cccl did not bring libcu++'s headers"
rm -rf "$root/build/cuda"
mv "$work/cuda" "$root/build/cuda"
[[ -n $(find_toolkit) ]] || fail "the wheels did not bring cuda.h, nvrtc.h and NVRTC"
install_nvidia_program nvdisasm
