"""`python -m ptxrt.cublas PROGRAM...` runs a program with ptxrt answering its cuBLAS GEMM calls."""

import os
import sys
from pathlib import Path
from typing import NoReturn

from ptxrt.__main__ import replace_process

LIBRARY = Path(__file__).with_name("libptxrt_cublas.so")
"""The library to name in LD_PRELOAD."""

_USAGE = """\
usage: python -m ptxrt.cublas PROGRAM [ARG...]
       python -m ptxrt.cublas --library

Runs PROGRAM with ptxrt answering its cuBLAS GEMM calls. A PROGRAM that ends in .py runs in this
Python. --library prints the path to put in LD_PRELOAD instead."""


def _fail(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)


def main(command: list[str]) -> None:
    if command[:1] in (["-h"], ["--help"]):
        print(_USAGE)
        return
    if not LIBRARY.exists():
        _fail(f"ptxrt: this package was built without {LIBRARY.name}", 3)
    if command == ["--library"]:
        print(LIBRARY)
        return
    if command[:1] == ["--"]:
        command = command[1:]
    if not command or command[0].startswith("-"):
        _fail(_USAGE, 2)
    if any(separator in str(LIBRARY) for separator in " :"):
        _fail(f"ptxrt: LD_PRELOAD cannot name {LIBRARY}, which has a space or a ':'", 3)

    # After what is preloaded already, since a sanitizer's runtime must come first.
    os.environ["LD_PRELOAD"] = f"{os.environ.get('LD_PRELOAD', '')}:{LIBRARY}".lstrip(":")
    replace_process([sys.executable, *command] if command[0].endswith(".py") else command)


if __name__ == "__main__":
    main(sys.argv[1:])
