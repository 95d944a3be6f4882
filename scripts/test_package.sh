#!/usr/bin/env bash
# Uses ptxrt as a customer would, outside the checkout: from the CPack archive by find_package and by
# pkg-config, and from the sources by FetchContent. Run scripts/test.sh first.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
install_packages git pkg-config

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/tests/package" "host app"
export PTXRT_DEVICE=emulator PTXRT_CACHE_DIR=$work/cache CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1
! command -v ccache >/dev/null || export CMAKE_CXX_COMPILER_LAUNCHER=ccache

quietly() { "$@" >log 2>&1 || { cat log >&2 && fail "failed: $*"; }; }

# Runs a command where no compiler can be found, and compares what it prints.
expect() {
  local wanted=$1 got
  shift
  got=$(PTXRT_CUDA_HOME=/nonexistent "$@" 2>log) || { cat log >&2 && fail "failed: $*"; }
  [[ $got == *"$wanted"* ]] || fail "$* printed '$got', not '$wanted'"
}

say "the archive, unpacked in another place"
quietly cpack --config "$root/build/CPackConfig.cmake" -B archive
mkdir prefix
tar -xzf archive/*.tar.gz -C prefix --strip-components=1
expect "correct" prefix/bin/ptxrt matmul
! grep -rE '#include <(cuda|nvrtc|spdlog|fmt)' prefix/include || fail "a public header needs those"
! compgen -G 'prefix/lib*/libcud*' || fail "a stand-in is where the loader could find it"

say "find_package"
quietly cmake -S "host app" -B installed -DCMAKE_PREFIX_PATH="$work/prefix"
quietly cmake --build installed --parallel "$(nproc)"
expect "ptx 32" installed/host
expect "49" installed/plugin_host installed/libplugin.so
grep -q '\[ptxrt\] debug' log || fail "the plugin did not log"
! ldd installed/host installed/libplugin.so | grep -E 'cuda|nvrtc|spdlog|fmt|zstd|lz4' || fail "those are linked"

say "an edited header rebuilds the kernel, and a broken one fails the build"
sed -i 's/factor = 2/factor = 3/' "host app/factor.cuh"
quietly cmake --build installed --parallel "$(nproc)" --target host
expect "ptx 47" installed/host
for breakage in 's/factor = 3/factor = nope/ factor.cuh:3' 's/red.global/frob.global/ increment.ptx:9'; do
  place=${breakage##* }
  sed -i "${breakage% *}" "host app/${place%:*}"
  ! cmake --build installed --target host >log 2>&1 || fail "a broken ${place%:*} built"
  grep -q "$place.*error" log || { cat log >&2 && fail "the diagnostic for $place is missing"; }
  cp "$root/tests/package/${place%:*}" "host app/"
done

if [[ -e prefix/include/ptxrt/mpi.hpp ]]; then
  say "the component mpi"
  quietly cmake -S "host app/ranks" -B ranks -DCMAKE_PREFIX_PATH="$work/prefix"
  quietly cmake --build ranks
  expect $'300\n300' "$root/tests/kernels/distributed/mpirun.sh" -n 2 ranks/ranks
fi

nvcc=$(find_toolkit)/bin/nvcc
if [[ -x $nvcc ]]; then
  say "a CUDA target, sources that need nvcc or share a name, and the CTest gates"
  quietly cmake -S "host app/embedding" -B embedding -DCMAKE_PREFIX_PATH="$work/prefix" -DCMAKE_CUDA_COMPILER="$nvcc"
  quietly cmake --build embedding --parallel "$(nproc)"
  quietly ctest --test-dir embedding --output-on-failure --no-tests=error
fi

# NVIDIA's wheels have no libcudart.so to link with.
if [[ -x $nvcc ]] && compgen -G "$(find_toolkit)/lib*/libcudart.so" >/dev/null; then
  say "a CUDA project's tests, with ptxrt emulate as their launcher"
  quietly cmake -S "host app/emulated" -B emulated -DCMAKE_CUDA_COMPILER="$nvcc" -DCMAKE_CUDA_ARCHITECTURES=90 \
    -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared \
    -DCMAKE_{TEST_LAUNCHER,CROSSCOMPILING_EMULATOR}="$work/prefix/bin/ptxrt;emulate;--sanitize;--"
  quietly cmake --build emulated
  quietly ctest --test-dir emulated --output-on-failure --no-tests=error
fi

say "pkg-config"
read -ra flags <<<"$(PKG_CONFIG_PATH=$(echo "$work"/prefix/lib*/pkgconfig) pkg-config --cflags --libs ptxrt)"
quietly c++ -std=c++20 "$root/apps/examples/first_program.cpp" "${flags[@]}" -o first_program
cp "$root/apps/examples/saxpy.ptx" .
expect $'\n5' ./first_program

say "the precompiled headers of a first build"
quietly cmake -S "$root" -B first -DCMAKE_CXX_COMPILER=g++ -DCMAKE_CXX_FLAGS=-H -DPTXRT_CUDA_HOME="$(find_toolkit)" \
  -DPTXRT_{BUILD_APPS,BUILD_TESTS,MPI}=OFF
quietly cmake --build first --target ptxrt_driver_cold_objects
grep -q '^! .*standard_library.hpp.gch' log || fail "g++ did not use the precompiled header"

say "FetchContent from a git URL, where the apps' and the tests' libraries cannot be found"
# A repository of the files as they are now, committed or not.
git init --quiet --bare --initial-branch=main ptxrt.git
snapshot=(git -C "$root" --git-dir="$work/ptxrt.git" --work-tree=. -c user.name=test -c user.email=)
git -C "$root" ls-files -z --cached --others --exclude-standard |
  quietly "${snapshot[@]}" update-index --add --remove -z --stdin
quietly "${snapshot[@]}" commit --no-gpg-sign --message=snapshot
quietly cmake -S "host app" -B fetched -DPTXRT_GIT_URL="file://$work/ptxrt.git" \
  -DPTXRT_CUDA_HOME="$(find_toolkit)" \
  -DCMAKE_DISABLE_FIND_PACKAGE_{CLI11,GTest,nlohmann_json}=ON
PTXRT_CACHE_DIR=$root/build/kernel-cache quietly cmake --build fetched --parallel "$(nproc)" --target host
expect "ptx 32" fetched/host
say "the package works"
