"""Runs unchanged programs with and without libptxrt_cublas.so, and compares their times.

    python apps/bench/cublas/compare.py build/lib/libptxrt_cublas.so [SUITE...]

It exits with status 1 if a program fails, or if a result is not a number or is far off.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent


class Row(NamedTuple):
    case: str
    our_us: float
    cublas_us: float
    our_error: float
    cublas_error: float

    @property
    def ratio(self) -> float:
        return self.cublas_us / self.our_us

    def __str__(self) -> str:
        return (
            f"  {self.case:32} {self.our_us:10.2f} us, cuBLAS {self.cublas_us:10.2f}: "
            f"{self.ratio:5.3f}x   error {self.our_error:.2e}, cuBLAS {self.cublas_error:.2e}"
        )


def run(command: list[str | Path], library: Path | None = None) -> list[list[str]]:
    """Returns the tab-separated fields of each line that the command prints."""
    environment = os.environ | {"LD_PRELOAD": str(library or "")}
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return [line.split("\t") for line in done.stdout.splitlines()]


def python_rows(library: Path, script: str, folder: Path) -> list[Row]:
    command: list[str | Path] = [sys.executable, HERE / script, folder]
    return [
        Row(ours[0], float(ours[1]), float(peer[1]), float(ours[2]), float(peer[2]))
        for peer, ours in zip(run(command), run(command, library), strict=True)
    ]


def c_rows(library: Path, folder: Path, *arguments: str) -> list[Row]:
    program = folder / "products"
    if not program.exists():
        toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
        paths = [f"-L{toolkit}/{lib} -Wl,-rpath,{toolkit}/{lib}" for lib in ("lib", "lib64")]
        flags = f"-O2 -I{toolkit}/include {' '.join(paths)} -lcublas -lcublasLt -lcudart -lm"
        run(["cc", HERE / "products.c", "-o", program, *flags.split()])
    return [Row(case, *map(float, rest)) for case, *rest in run([program, *arguments], library)]


def print_summary(rows: list[Row]) -> None:
    """Prints each type's mean ratio, and its three lowest."""
    for dtype in ("f32", "f64"):
        own = sorted((row for row in rows if row.case.startswith(dtype)), key=lambda row: row.ratio)
        mean = statistics.geometric_mean(row.ratio for row in own)
        print(f"  {dtype}: a geometric mean of {mean:.2f}x over {len(own)} shapes; the lowest:")
        print(*own[:3], sep="\n")


def main() -> int:
    suites: dict[str, Callable[[], list[Row]]] = {
        "pytorch": lambda: python_rows(library, "training.py", folder),
        "cupy": lambda: python_rows(library, "arrays.py", folder),
        "large": lambda: c_rows(library, folder, "large"),
        "tiny": lambda: c_rows(library, folder, "tiny"),
        "drawn": lambda: c_rows(library, folder, "drawn", str(options.seed), "300"),
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library", type=Path, help="the path of libptxrt_cublas.so")
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(suites)}; by default all")
    parser.add_argument("--seed", type=int, default=1, help="the seed of the drawn shapes")
    options = parser.parse_args()
    library = options.library.resolve()
    if not library.is_file():
        parser.error(f"{library} does not exist; build the target ptxrt_cublas")
    if unknown := set(options.suites) - set(suites):
        parser.error(f"there is no suite {', '.join(sorted(unknown))}")

    failed = False
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for suite in options.suites or suites:
            print(suite, flush=True)
            try:
                rows = suites[suite]()
            except subprocess.CalledProcessError as error:
                print(f"  {error}")
                failed = True
                continue
            if suite == "drawn":
                print_summary(rows)
            else:
                print(*rows, sep="\n")
            for row in rows:
                if not row.our_error <= 10 * row.cublas_error:
                    print(f"  far off:{row}")
                    failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
