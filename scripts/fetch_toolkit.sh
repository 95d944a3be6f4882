#!/usr/bin/env bash
# Makes a CUDA toolkit from NVIDIA's wheels, for setup.sh and check_toolkit.sh.
#   scripts/fetch_toolkit.sh VERSION NAME   replaces the folder build/NAME
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

version=$1
folder=$root/build/${2:?}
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
python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip

mkdir -p "$root/build"
work=$(mktemp -d "$folder.XXXXXX")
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
rm -rf "$folder"
mv "$work/cuda" "$folder"
