#!/usr/bin/env bash
# Runs libFuzzer on one reader, under ASan and UBSan: scripts/fuzz.sh READER [SECONDS].
# For ptx, log, binary, container and emulator, run scripts/test.sh first.
# Inputs gather in build-fuzz/corpus/READER; add files of your own there.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
reader=${1:?usage: scripts/fuzz.sh ptx|log|binary|container|emulator|raw|csv|mtx|npy [SECONDS]}
install_packages clang-16 libclang-rt-16-dev

folder=$root/build-fuzz
build "$folder" "fuzz_$reader" -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_FLAGS="-O1 -g1 -D_GLIBCXX_ASSERTIONS" -DPTXRT_SANITIZE=address,undefined,fuzzer-no-link

corpus=$folder/corpus/$reader
mkdir -p "$corpus"
seed=("$root/build/bin/ptxrt" compile "$root/tests/package/scale.cu" -D OFFSET=unused)
case $reader in
  ptx) "${seed[@]/unused/1}" --jit line_info -o "$corpus/seed.ptx" >&2 ;;
  binary) "${seed[@]/unused/1}" -o "$corpus/seed.cubin" >&2 ;;
  container)
    for mode in none speed size; do
      nvcc -dc -Xfatbin=-compress-all --compress-mode=$mode "${seed[2]}" -DOFFSET=1 -o "$corpus/$mode.o"
      objcopy -O binary -j __nv_relfatbin "$corpus/$mode.o" "$corpus/$mode.fatbin"
    done
    ar rc "$corpus/seed.a" "$corpus/size.o"
    ;;
  emulator) for source in "$root"/tests/differential/kernels/sources/*.cu; do
    "${seed[@]:0:2}" "$source" --arch sm_80 -o "$corpus/$(basename "$source" .cu).ptx" >&2
  done ;;
  log) for offset in 1 unused; do
    "${seed[@]/unused/$offset}" --json 2>/dev/null | sed -n 's/^  "log": "//p' | sed 's/\\n/\n/g' >"$corpus/seed-$offset" || true
  done ;;
  raw) printf 'A title\n# comment\n2 2\n1 "2.5"\r\n-3 4D2\n' >"$corpus/seed" ;;
  csv)
    printf 'A title,,\n# comment\n,a,b\n0,1,"2.5",\r\n,,\n1,-3,4e2\n' >"$corpus/seed-commas"
    printf 'sep=;\n1,5;2\n3;4,125\n' >"$corpus/seed-semicolons"
    ;;
  mtx) for body in 'array real skew-symmetric\n2 2\n1.5' 'coordinate pattern general\n1 2 1\n1 2' \
    'coordinate integer symmetric\n% comment\n2 2 2\n1 1 5\n2 1 -3'; do
    printf '%%%%MatrixMarket matrix %b\n' "$body" >"$corpus/seed-${body%%\\*}"
  done ;;
  npy) cp "$root"/tests/files/numpy/*.npy "$corpus" ;;
esac
cd "$folder"
exec "bin/fuzz_$reader" -max_total_time="${2:-60}" -max_len=16384 -timeout=5 "$corpus"
