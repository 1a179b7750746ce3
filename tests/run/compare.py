"""Times `run` beside the tools that it stands in for. See docs/performance.md.

usage: compare.py MLIR_ANALYZER RUNTIME_LIBRARY

The exit status is 1 if the results differ, if `run` takes longer than the tools, or if its code takes more than 1.1 times
as long as clang's.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RING = Path(__file__).parents[2] / "examples/ring.mlir"
PROGRAMS = Path(__file__).parent / "timed_programs"
ROUNDS = 7
LIMIT = 1.1

Command = list[str | Path]


def output(command: Command) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def timed(commands: list[Command]) -> tuple[float, list[str]]:
    start = time.perf_counter()
    printed = [output(command) for command in commands][-1]
    return time.perf_counter() - start, sorted(printed.split())


def ring(program: str, runtime: str, folder: Path, library: str) -> tuple[float, float]:
    """The median times from the file to the end of four ranks."""
    ir, code, executable = folder / "ring.ll", folder / "ring.o", folder / "ring"
    launcher = ["--allow-run-as-root", "--oversubscribe"] if library == "openmpi" else []
    by_hand: list[Command] = [
        [program, "lower", "--to", "llvm-ir", "--mpi", library, RING, "-o", ir],
        ["clang-22", "-c", ir, "-o", code],
        [f"mpicc.{library}", code, runtime, "-lm", "-o", executable],
        [f"mpiexec.{library}", *launcher, "-n", "4", executable],
    ]
    ours: list[Command] = [[program, "run", "--ranks", "4", "--mpi", library, RING]]
    rounds = [(timed(ours), timed(by_hand)) for _ in range(ROUNDS)]
    if any(own[1] != other[1] for own, other in rounds):
        sys.exit("the ring's results differ")
    return statistics.median(own[0] for own, _ in rounds), statistics.median(other[0] for _, other in rounds)


def code(program: str, runtime: str, folder: Path, source: Path) -> tuple[float, float]:
    """The least times of a program that prints its result, and then the seconds that its work took."""
    ir, executable = folder / "code.ll", folder / "code"
    output([program, "lower", "--to", "llvm-ir", source, "-o", ir])
    output(["clang-22", "-O2", ir, runtime, "-lm", "-o", executable])
    sides: list[Command] = [[program, "run", "--unchecked", source], [executable]]
    rounds = [[output(side).split() for side in sides] for _ in range(ROUNDS)]
    if any(ours[0] != theirs[0] for ours, theirs in rounds):
        sys.exit(f"the results of {source.name} differ")
    return min(float(ours[1]) for ours, _ in rounds), min(float(theirs[1]) for _, theirs in rounds)


def is_within(name: str, times: tuple[float, float], limit: float) -> bool:
    ours, theirs = times
    print(f"{name:24}{ours * 1e3:10.0f}{theirs * 1e3:10.0f}{ours / theirs:11.2f}x", flush=True)
    return ours <= limit * theirs


def main() -> None:
    program, runtime = sys.argv[1:]
    print(f"\n{'run, ms':24}{'ours':>10}{'by hand':>10}{'ours/hand':>12}")
    with tempfile.TemporaryDirectory() as scratch:
        tools = program, runtime, Path(scratch)
        verdicts = [is_within(f"ring, {library}", ring(*tools, library), 1) for library in ("mpich", "openmpi")]
        verdicts += [is_within(path.stem, code(*tools, path), LIMIT) for path in sorted(PROGRAMS.iterdir())]
    if not all(verdicts):
        sys.exit("`run` is slower than it should be")


if __name__ == "__main__":
    main()
