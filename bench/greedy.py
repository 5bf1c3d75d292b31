"""The time of `greedy,virtregrewriter` beside llc's, on functions with and without spills.

Both are timed as whole commands, on 5,000 and on 50,000 instructions. A time is the least wall time
of a few runs.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

LARGE = 50_000
RUNS = 3
MOST_GROWTH = 13
MOST_RATIO = 7
OPTIONS = ["-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=greedy,virtregrewriter", "-o", os.devnull]


def arithmetic(first: int, count: int, live: deque[int], chance: Random) -> Iterator[str]:
    """Each instruction ends the oldest value in `live` and adds one."""
    for n in range(first, first + count):
        operands = f"%{live.popleft()}, %{chance.choice(live)}, implicit $exec"
        yield f"%{n}:vgpr_32 = V_ADD_U32_e32 {operands}"
        live.append(n)


def function(size: int, pressure: int, block_length: int) -> Iterator[str]:
    """`pressure` values are live throughout. Every other block is a loop."""
    chance, live = Random(1), deque(range(pressure))
    yield from ("bb.0:", "liveins: $vgpr0")
    yield from (f"%{n}:vgpr_32 = V_ADD_U32_e32 {n}, $vgpr0, implicit $exec" for n in live)
    for block, first in enumerate(range(pressure, size, block_length), 1):
        yield f"bb.{block}:"
        if block % 2:
            yield from arithmetic(first, min(block_length, size - first), live, chance)
            continue
        for value in chance.choices(live, k=block_length - 1):
            yield f"%{value} = V_XOR_B32_e32 %{chance.choice(live)}, %{value}, implicit $exec"
        yield f"S_CBRANCH_SCC1 %bb.{block}, implicit undef $scc"
    yield f"bb.{block + 1}:"
    yield from (f"S_NOP 0, implicit %{value}" for value in live)
    yield "S_ENDPGM 0"


SHAPES: dict[str, tuple[Callable[[int], Iterator[str]], list[str]]] = {
    "one block": (lambda size: function(size, 30, size), []),
    "one block, spills": (lambda size: function(size, 30, size), ["-stress-regalloc=24"]),
    "loops": (lambda size: function(size, 30, 20), []),
    "loops, spills": (lambda size: function(size, 30, 20), ["-stress-regalloc=24"]),
}


def write(path: Path, lines: Iterator[str]) -> None:
    body = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    info = "machineFunctionInfo: { stackPtrOffsetReg: $sgpr32 }"
    path.write_text(f"name: f\ntracksRegLiveness: true\n{info}\nbody: |\n{body}")


def seconds(*command: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def least_seconds(commands: list[list[str | Path]]) -> list[float]:
    """They run in turns, so that a busy moment of the machine counts against none."""
    rounds = [[seconds(*command) for command in commands] for _ in range(RUNS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llc", default="llc-22")
    llc, is_slow = parser.parse_args().llc, False
    mirkit = [sys.executable, "-m", "mirkit", "llc"]
    print(f"{'shape':<20}{'small':>9}{'large':>9}{'growth':>8}{'llc':>9}{'ratio':>7}")
    with tempfile.TemporaryDirectory() as folder:
        few, many = Path(folder, "small.mir"), Path(folder, "large.mir")
        for name, (shape, options) in SHAPES.items():
            write(few, shape(LARGE // 10))
            write(many, shape(LARGE))
            runs = [(mirkit, few), (mirkit, many), ([llc], many)]
            commands = [[*tool, *OPTIONS, *options, path] for tool, path in runs]
            small, large, reference = least_seconds(commands)
            is_slow |= large > MOST_GROWTH * small or large > MOST_RATIO * reference
            row = f"{name:<20}{small:>7.2f} s{large:>7.2f} s{large / small:>8.1f}"
            print(f"{row}{reference:>7.2f} s{large / reference:>7.1f}", flush=True)
    if is_slow:
        sys.exit(f"time grows by more than {MOST_GROWTH} times, or is {MOST_RATIO} times llc's")


if __name__ == "__main__":
    main()
