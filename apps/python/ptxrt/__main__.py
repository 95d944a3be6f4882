"""The `ptxrt` command, which is a program inside the package."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from ptxrt._wheels import toolkit_roots


def replace_process(command: list[str]) -> NoReturn:
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"ptxrt: cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        sys.exit(127 if isinstance(error, FileNotFoundError) else 126)


def main() -> NoReturn:
    roots = [os.environ.get("PTXRT_CUDA_ROOTS", ""), *toolkit_roots()]
    if any(roots):
        os.environ["PTXRT_CUDA_ROOTS"] = ":".join(filter(None, roots))
    replace_process([str(Path(__file__).with_name("bin") / "ptxrt"), *sys.argv[1:]])


if __name__ == "__main__":
    main()
