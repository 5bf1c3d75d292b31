"""How each pass's time and memory grow when its input is ten times as large.

Four shapes of SSA function go through the passes in llc's order, and the result through each
allocator. `regalloc` leaves SSA form itself, so it takes the first function, as the scheduler
does. Two shapes of generic function go through GlobalISel's passes. A time includes the analyses
that the pass asks for; memory is the peak that it adds.
"""

import argparse
import gc
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator

import mirkit
from mirkit.ir.clone import clone

SMALL = 1_000
RUNS = 3
MOST_GROWTH = 15
OUT_OF_SSA = [
    "dead-mi-elimination",
    "detect-dead-lanes",
    "processimpdefs",
    "livevars",
    "livevars,phi-node-elimination",
    "twoaddressinstruction",
    "register-coalescer",
    "rename-independent-subregs",
]
GLOBAL_ISEL = ["legalizer", "regbankselect", "instruction-select"]
ALLOCATORS = [
    "regallocfast",
    "regallocbasic,virtregrewriter",
    "greedy,virtregrewriter",
    "linear-scan,virtregrewriter",
]
ENTRY = [
    "bb.0:",
    "liveins: $rdi",
    "%p:gr64 = COPY $rdi",
    "%v0:gr64 = MOV64rm %p, 1, $noreg, 0, $noreg",
]
GENERIC_ENTRY = [*ENTRY[:2], "%p:_(p0) = COPY $rdi", "%v0:_(s64) = G_LOAD %p :: (load (s64))"]
FLAGS = "implicit-def dead $eflags"


def store(reg: str) -> str:
    return f"MOV64mr %p, 1, $noreg, 0, $noreg, {reg}"


def one_long_block(size: int) -> Iterator[str]:
    for n in range(size // 3):
        yield f"%c{n}:gr64 = COPY %v{n}"
        yield f"%v{n + 1}:gr64 = XOR64ri32 %c{n}, {n}, {FLAGS}"
        yield store(f"%v{n + n % 2}")


def many_blocks(size: int) -> Iterator[str]:
    for n in range(size // 5):
        yield from (
            f"CMP64ri32 %v{n}, 7, implicit-def $eflags",
            f"JCC_1 %bb.{2 * n + 2}, 4, implicit $eflags",
        )
        yield from (
            f"bb.{2 * n + 1}:",
            f"%t{n}:gr64 = XOR64ri32 %v{n}, {n}, {FLAGS}",
            f"bb.{2 * n + 2}:",
        )
        yield f"%v{n + 1}:gr64 = PHI %v{n}, %bb.{2 * n}, %t{n}, %bb.{2 * n + 1}"
        yield store(f"%v{n + 1}")


def many_copies(size: int) -> Iterator[str]:
    for n in range(size // 2):
        yield from (f"%c{n}:gr64 = COPY %v0", store(f"%c{n}"))


def one_wide_phi(size: int) -> Iterator[str]:
    last = size // 3
    for n in range(last):
        yield f"%v{n + 1}:gr64 = MOV64rm %p, 1, $noreg, {8 * n}, $noreg"
        if n + 1 < last:
            yield from (
                f"CMP64ri32 %v{n + 1}, 7, implicit-def $eflags",
                f"JCC_1 %bb.{last}, 4, implicit $eflags",
            )
        yield f"bb.{n + 1}:"
    yield "%all:gr64 = PHI " + ", ".join(f"%v{n + 1}, %bb.{n}" for n in range(last))
    yield store("%all")


def odd_widths(size: int) -> Iterator[str]:
    """Each product is widened."""
    for n in range(size // 4):
        yield from (f"%t{n}:_(s24) = G_TRUNC %v{n}", f"%m{n}:_(s24) = G_MUL %t{n}, %t{n}")
        yield from (f"%w{n}:_(s64) = G_ZEXT %m{n}", f"%v{n + 1}:_(s64) = G_XOR %w{n}, %v{n}")
    yield f"G_STORE %v{size // 4}, %p :: (store (s64))"


def generic_blocks(size: int) -> Iterator[str]:
    for n in range(size // 4):
        yield from (f"%c{n}:_(s1) = G_TRUNC %v{n}", f"G_BRCOND %c{n}, %bb.{2 * n + 2}")
        yield from (f"bb.{2 * n + 1}:", f"%t{n}:_(s64) = G_XOR %v{n}, %v0", f"bb.{2 * n + 2}:")
        yield f"%v{n + 1}:_(s64) = G_PHI %v{n}, %bb.{2 * n}, %t{n}, %bb.{2 * n + 1}"
    yield f"G_STORE %v{size // 4}, %p :: (store (s64))"


Shape = Callable[[int], Iterator[str]]
SHAPES: list[Shape] = [one_long_block, many_blocks, many_copies, one_wide_phi]
GENERIC_SHAPES: list[Shape] = [odd_widths, generic_blocks]


def function_of(shape: Shape, size: int) -> mirkit.MachineFunction:
    lines = [*(GENERIC_ENTRY if shape in GENERIC_SHAPES else ENTRY), *shape(size), "RET 0"]
    body = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    return mirkit.loads(f"name: f\ntracksRegLiveness: true\nbody: |\n{body}", triple="x86_64")["f"]


def cost(function: mirkit.MachineFunction, passes: str) -> tuple[float, int]:
    """Processor seconds, the least of several runs, and bytes."""
    times = []
    for _ in range(RUNS):
        copy = clone(function)
        gc.collect()
        start = time.process_time()
        mirkit.run_passes(copy, passes)
        times.append(time.process_time() - start)
    copy = clone(function)
    tracemalloc.start()
    mirkit.run_passes(copy, passes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(times), peak


def measure(chosen: list[str]) -> float:
    """Print a row for each shape and pass, and return the worst growth."""
    worst = 0.0
    gc.disable()
    print(f"{'shape':<16}{'passes':<32}{'seconds':>14}{'time':>7}{'memory':>8}")
    for shape in SHAPES + GENERIC_SHAPES:
        functions = [function_of(shape, size) for size in (SMALL, 10 * SMALL)]
        selected = "regalloc", "occupancy-scheduler", *OUT_OF_SSA, *ALLOCATORS
        for passes in GLOBAL_ISEL if shape in GENERIC_SHAPES else selected:
            if not chosen or set(chosen) & set(passes.split(",")):
                (short, few), (long, many) = (cost(function, passes) for function in functions)
                worst = max(worst, long / short, many / few)
                row = f"{shape.__name__.replace('_', ' '):<16}{passes:<32}{short:7.3f}{long:7.3f}"
                print(f"{row}{long / short:6.1f}x{many / few:7.1f}x", flush=True)
            for function in functions if passes in OUT_OF_SSA + GLOBAL_ISEL else ():
                mirkit.run_passes(function, passes)
    gc.enable()
    return worst


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passes", nargs="*", help="only these")
    if measure(parser.parse_args().passes) > MOST_GROWTH:
        sys.exit(f"something grows by more than {MOST_GROWTH} times")
