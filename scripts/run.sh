#!/usr/bin/env bash
# Sets up, builds the ptxrt command, and runs it with the given arguments in the caller's folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# The architectures of this machine's GPUs, such as "80;90", or "none".
installed_gpus() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
    grep -E '^[0-9]+\.[0-9]$' | tr -d . | sort -u | paste -sd ';' | grep . || echo none
}

# One build at a time, and none that reads the input meant for the command.
mkdir -p "$root/build"
(
  flock 9
  "$root/scripts/setup.sh"
  # cmake/KernelScope.cmake: most kernel images are left to their first use.
  export PTXRT_KERNEL_SCOPE=${PTXRT_KERNEL_SCOPE:-$(installed_gpus)}
  build "$root/build" ptxrt
  [[ " $* " != *" emulate "* ]] || build "$root/build" ptxrt_stand_ins
) </dev/null 9>"$root/build/.lock"
exec "$root/build/bin/ptxrt" "$@"
