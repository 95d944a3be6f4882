#!/usr/bin/env bash
# Sets up, builds the ptxrt command, and runs it with the given arguments in the caller's folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# One build at a time, and none that reads the input meant for the command.
mkdir -p "$root/build"
(
  flock 9
  "$root/scripts/setup.sh"
  build "$root/build" ptxrt
  [[ " $* " != *" emulate "* ]] || build "$root/build" ptxrt_stand_ins
) </dev/null 9>"$root/build/.lock"
exec "$root/build/bin/ptxrt" "$@"
