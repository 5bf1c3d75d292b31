"""Reading, coalescing, `greedy` and a small test: mirkit beside LLVM 22, in turns, in one run.

The large input is LLVM IR of our own, lowered by llc for AMDGPU. A figure is the least of several
runs of the whole process. With a folder of MIR tests, the harness is measured on it too.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random
from time import perf_counter

import harness

INSTRUCTIONS = 50_000
RUNS = 5
TARGET = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900"]
SMALL_TEST = Path(__file__).parents[1] / "test/passes/allocation/coalescer/lanes.mir"
OPERATIONS = ["add", "sub", "mul", "xor", "and", "or"]


def kernel(number: int) -> str:
    """Loops that load, compute on 64-bit values and store: some 1,000 machine instructions."""
    chance = Random(number)
    lines = [f"define amdgpu_kernel void @k{number}(ptr addrspace(1) %p, i32 %n) {{", "b0:"]
    lines += [
        "%id = call i32 @llvm.amdgcn.workitem.id.x()",
        "%s0 = zext i32 %id to i64",
        "br label %b1",
    ]
    for b in range(1, 9):
        lines += [f"b{b}:", f"%i{b} = phi i32 [%id, %b{b - 1}], [%j{b}, %b{b}]"]
        lines += [f"%v{b}.0 = phi i64 [%s{b - 1}, %b{b - 1}], [%s{b}, %b{b}]"]
        lines += [f"%q{b} = getelementptr i64, ptr addrspace(1) %p, i32 %i{b}"]
        for n in range(1, 20):
            left, right = f"%v{b}.{n - 1}", f"%v{b}.{chance.randrange(n)}"
            if n % 3 == 1:
                right = f"%l{b}.{n}"
                lines += [f"%a{b}.{n} = getelementptr i64, ptr addrspace(1) %q{b}, i32 {n}"]
                lines += [f"{right} = load volatile i64, ptr addrspace(1) %a{b}.{n}"]
            lines += [f"%v{b}.{n} = {chance.choice(OPERATIONS)} i64 {left}, {right}"]
        lines += [f"%s{b} = add i64 %v{b}.19, {b}", f"store i64 %s{b}, ptr addrspace(1) %q{b}"]
        lines += [f"%j{b} = add i32 %i{b}, 64", f"%c{b} = icmp ult i32 %j{b}, %n"]
        lines += [f"br i1 %c{b}, label %b{b}, label %b{b + 1}"]
    return "\n".join([*lines, "b9:", "ret void", "}", ""])


def lowered(folder: Path, stop: str) -> Path:
    """A file of about INSTRUCTIONS instructions, as they stand before that pass."""
    path = folder / f"{stop}.mir"

    def lower(kernels: int) -> int:
        text = "".join(map(kernel, range(kernels)))
        command = ["llc-22", *TARGET, f"-stop-before={stop}", "-o", path]
        subprocess.run(command, input=text, text=True, check=True)
        bodies = "".join(re.findall(r"^body:.*?^\.\.\.", path.read_text(), re.M | re.S))
        return len(re.findall(r"^    (?!successors|liveins)\S", bodies, re.M))

    print(f"{lower(round(4 * INSTRUCTIONS / lower(4))):,} instructions before {stop}")
    return path


def usage(command: list[str]) -> tuple[float, int, float]:
    """Processor seconds, peak memory in KiB, and seconds of the clock."""
    start, process = perf_counter(), subprocess.Popen(command)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit(f"failed: {' '.join(command)}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss, perf_counter() - start


def compare(title: str, passes: str, path: Path, runs: int = RUNS) -> None:
    args = [*TARGET, f"-run-pass={passes}", "-o", os.devnull, str(path)]
    ours, theirs = [*harness.MIRKIT, "llc", *args], ["llc-22", *args]
    rounds = [(*usage([*ours, "-j1"])[:2], *usage(theirs), usage(ours)[2]) for _ in range(runs)]
    time, memory, their_time, their_memory, their_wall, wall = map(min, zip(*rounds, strict=True))
    row = f"{title:<26}{time:6.2f} s against {their_time:5.2f} s: {time / their_time:4.1f}x"
    row += f"; {memory >> 10} MiB: {memory / their_memory:.1f}x"
    print(f"{row}; wall time on all cores: {wall / their_wall:.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="*", help="MIR tests, or their folders")
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with_copies, coalesced = (
            lowered(Path(folder), stop) for stop in ("register-coalescer", "greedy")
        )
        compare("read, verify and print", "none", with_copies)
        compare("register-coalescer", "register-coalescer", with_copies)
        compare("greedy,virtregrewriter", "greedy,virtregrewriter", coalesced)
    compare("one small test", "register-coalescer", SMALL_TEST, 4 * RUNS)
    if chosen.suite:
        harness.measure(chosen.suite)


if __name__ == "__main__":
    main()
