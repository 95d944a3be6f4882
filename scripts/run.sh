#!/usr/bin/env bash
# Sets up, builds the ptxrt command, and runs it with the given arguments in the caller's folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

ptxrt=$root/build/bin/ptxrt

# The architectures of this machine's GPUs, such as "80;90", or "none".
installed_gpus() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -E '^[0-9]+\.[0-9]$' | tr -d . | sort -u | paste -sd ';' | grep . || echo none
}

# Whether a command with these arguments may use the emulator, although there is a GPU.
may_emulate() {
  local asks=' (devices|--sanitize|--keep-going|--instruction-budget)[ =]|[ =]emulat(e |or[ :])'
  [[ " $* ${PTXRT_DEVICE:-} " =~ $asks || ${CUDA_VISIBLE_DEVICES-0} =~ ^(-1)?$ ]]
}

# One build at a time, and none that reads the input meant for the command.
mkdir -p "$root/build"
(
  flock 9
  "$root/scripts/setup.sh"
  # cmake/KernelScope.cmake: most kernel images are left to their first use.
  export PTXRT_KERNEL_SCOPE=${PTXRT_KERNEL_SCOPE:-$(installed_gpus)}
  # cmake/QuickBuild.cmake: most host code is not optimised, and the emulator waits until it is needed.
  export PTXRT_QUICK_BUILD=without-emulator
  if [[ $PTXRT_KERNEL_SCOPE == none ]] || may_emulate "$@"; then PTXRT_QUICK_BUILD=with-emulator; fi
  [[ -e $ptxrt ]] || is_first=yes
  build "$root/build" ptxrt
  # nvidia-smi also lists GPUs that CUDA cannot use, as behind a driver that is too old.
  if [[ -v is_first ]] && ! "$ptxrt" devices --device 0 &>/dev/null; then
    PTXRT_QUICK_BUILD=with-emulator build "$root/build" ptxrt
  fi
  [[ " $* " != *" emulate "* ]] || build "$root/build" ptxrt_stand_ins
) </dev/null 9>"$root/build/.lock"
exec "$ptxrt" "$@"
