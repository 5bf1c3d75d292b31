"""How the validator's time grows: each shape of function at one size, and at ten times that.

The result to be proved is that of `regallocfast`, which spills whatever outlives a block. Prints
the processor time of `mirkit.validate`, the least of several runs, and fails if it grows too fast.
"""

import gc
import sys
import time
from collections.abc import Callable

import mirkit
from mirkit.ir.clone import clone

SMALL = 2_000
RUNS = 3
MOST_GROWTH = 13
ENTRY = ["bb.0:", "liveins: $x10", "%a:gpr = COPY $x10", "%b:gpr = ADDI %a, 1"]
EXIT = ["$x10 = COPY %a", "PseudoRET implicit $x10"]


def one_block(size: int) -> list[str]:
    return ["%a = ADD %a, %b", "%b = XOR %b, %a"] * (size // 2)


def high_pressure(size: int) -> list[str]:
    values = range(size // 2)
    loads = [f"%{n}:gpr = LD %b, 0 :: (volatile load (s64))" for n in values]
    return loads + [f"%a = ADD %a, %{n}" for n in values]


def diamonds(size: int) -> list[str]:
    lines = []
    for n in range(1, size // 2, 2):
        lines += [f"%{n}:gpr = SUB %a, %b", f"BLT %a, %b, %bb.{n + 1}"]
        lines += [f"bb.{n}:", f"%{n} = ADD %{n}, %b", f"bb.{n + 1}:", f"%a = XOR %a, %{n}"]
    return lines


def loops(size: int) -> list[str]:
    lines = []
    for n in range(1, size // 3):
        lines += [f"bb.{n}:", "%a = ADD %a, %b", "%b = ADDI %b, -1", f"BNE %b, $x0, %bb.{n}"]
    return [*lines, f"bb.{size // 3}:"]


def one_join(size: int) -> list[str]:
    last, lines = size // 2, []
    for n in range(1, last):
        lines += [f"bb.{n}:", "%a = ADD %a, %b", f"BLT %a, %b, %bb.{last}"]
    return [*lines, f"bb.{last}:"]


def nested_loops(size: int) -> list[str]:
    """Each has a counter, which is live in all the loops inside it."""
    depth, lines = size // 4, []
    for n in range(1, depth + 1):
        lines += [f"%{n}:gpr = ADDI %b, 0", f"bb.{n}:", "%a = ADD %a, %b"]
    for n in range(depth, 0, -1):
        lines += [f"%{n} = ADDI %{n}, -1", f"BNE %{n}, $x0, %bb.{n}", f"bb.{2 * depth - n + 1}:"]
    return lines


def ladder(size: int) -> list[str]:
    """Each test leaves for its own label, and each label falls into the next."""
    rungs, lines = size // 3, []
    for n in range(1, rungs + 1):
        lines += ["%a = ADD %a, %b", f"BLT %a, %b, %bb.{2 * rungs - n + 1}", f"bb.{n}:"]
    for n in range(rungs + 1, 2 * rungs + 1):
        lines += [f"bb.{n}:", "%b = XOR %b, %a"]
    return lines


def seconds(shape: Callable[[int], list[str]], size: int) -> float:
    lines = [*ENTRY, *shape(size), *EXIT]
    body = "".join(f"  {line}\n" if line.startswith("bb.") else f"    {line}\n" for line in lines)
    text = f"name: f\ntracksRegLiveness: true\nbody: |\n{body}"
    before = mirkit.loads(text, triple="riscv64").functions[0]
    after = clone(before)
    mirkit.run_passes(after, "regallocfast")
    times = []
    for _ in range(RUNS):
        gc.collect()
        start = time.process_time()
        (verdict,) = mirkit.validate(before, after)
        times.append(time.process_time() - start)
        if not verdict:
            sys.exit(str(verdict))
    return min(times)


def main() -> None:
    # As in `mirkit validate`.
    gc.disable()
    worst = 0.0
    print(f"{'shape':<14}{SMALL:>9,}{10 * SMALL:>9,} instructions")
    for shape in (one_block, high_pressure, diamonds, loops, one_join, nested_loops, ladder):
        small, large = seconds(shape, SMALL), seconds(shape, 10 * SMALL)
        worst = max(worst, large / small)
        name = shape.__name__.replace("_", " ")
        print(f"{name:<14}{small:>7.2f} s{large:>7.2f} s {large / small:.1f} times", flush=True)
    if worst > MOST_GROWTH:
        sys.exit(f"time grows by more than {MOST_GROWTH} times")


if __name__ == "__main__":
    main()
