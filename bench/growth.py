"""How each pass's time and memory grow when its input is ten times as large.

Each shape of `shapes.py` goes through the passes in llc's order: a generic one through
GlobalISel's, and a selected one out of SSA form and then through each allocator. `regalloc` and the
scheduler also take the first function. A time includes the analyses that the pass asks for; memory
is the peak that it adds. A pass that needs what an earlier one leaves is measured with it.

A row that seems to grow too fast is measured again, more carefully, before that is believed:
- Noise only adds time, so each size counts with its least of a few tries. Ten small functions are
  then timed together, which takes as long as the large one and fits the caches no better.
- A hash table grows in steps, so memory is also compared with two slightly smaller functions.

The coalescer gives up on a register after a fixed number of joins, so it leaves the large function
up to 39 times the copies. To keep the passes after it at ten times the input, the small function
is coalesced for them with a tenth of that allowance.
"""

import argparse
import gc
import sys
import time
import tracemalloc
from contextlib import redirect_stderr
from io import StringIO
from typing import NamedTuple

import shapes

import mirkit
from mirkit.ir.clone import clone

MOST_GROWTH = 13
MOST_TRIES = 4
SHARES = (1, 0.8, 0.6)
"""Of the small size."""
SHORTEST_JUDGED = 0.05
"""Seconds. The ratio of shorter runs says more of the caches than of the pass."""
QUADRATIC_IN_LLC_TOO = {("forty_live", "greedy,virtregrewriter"): 25}
"""These rows have limits of their own. docs/performance.md says why."""
TENTH_OF_THE_ALLOWANCE = {"large-interval-size-threshold": 10, "large-interval-freq-threshold": 26}


class Step(NamedTuple):
    """The steps below one that `is_kept` take its result."""

    passes: str
    is_kept: bool = False


GLOBAL_ISEL = [
    Step(name, is_kept=True) for name in ("legalizer", "regbankselect", "instruction-select")
]
AFTER_SELECTION = [
    Step("regalloc"),
    Step("occupancy-scheduler"),
    Step("machineverifier"),
    Step("machine-loops"),
    Step("slotindexes"),
    Step("print<slot-indexes>"),
    Step("unreachable-mbb-elimination"),
    Step("dead-mi-elimination", is_kept=True),
    Step("detect-dead-lanes", is_kept=True),
    Step("init-undef", is_kept=True),
    Step("processimpdefs", is_kept=True),
    Step("livevars"),
    Step("liveintervals,phi-node-elimination"),
    Step("livevars,phi-node-elimination", is_kept=True),
    Step("twoaddressinstruction", is_kept=True),
    Step("liveintervals"),
    Step("print<live-intervals>"),
    Step("register-coalescer", is_kept=True),
    Step("rename-independent-subregs", is_kept=True),
    Step("regallocfast"),
    Step("regallocbasic,virtregrewriter,stack-slot-coloring"),
    Step("greedy,virtregrewriter"),
    Step("linear-scan"),
    Step("regalloc"),
]


def seconds(function: mirkit.MachineFunction, step: Step, count: int = 1) -> float:
    copies = [clone(function) for _ in range(count)]
    start = time.process_time()
    for copy in copies:
        mirkit.run_passes(copy, step.passes)
    return (time.process_time() - start) / count


def peak_bytes(function: mirkit.MachineFunction, step: Step) -> int:
    copy = clone(function)
    tracemalloc.start()
    mirkit.run_passes(copy, step.passes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def times(
    small: mirkit.MachineFunction, large: mirkit.MachineFunction, step: Step, most: float
) -> tuple[float, float]:
    seconds(small, step)  # The first run loads what the pass needs.
    short, long = seconds(small, step), seconds(large, step)
    for attempt in range(MOST_TRIES):
        if long <= most * short:
            break
        gc.collect()
        together = seconds(small, step, 10)
        short = min(short, together) if attempt else together
        long = min(long, seconds(large, step))
    return short, long


def memory_growth(
    smalls: list[mirkit.MachineFunction], large: mirkit.MachineFunction, step: Step
) -> float:
    peak, growth = peak_bytes(large, step), float("inf")
    for share, small in zip(SHARES, smalls, strict=True):
        if growth > MOST_GROWTH:
            growth = min(growth, peak * share / peak_bytes(small, step))
    return growth


def advance(function: mirkit.MachineFunction, step: Step, is_small: bool) -> None:
    options = TENTH_OF_THE_ALLOWANCE if is_small and step.passes == "register-coalescer" else {}
    mirkit.run_passes(function, step.passes, options=options)


def measure(names: list[str], size: int) -> list[str]:
    """Print a row for each shape and pass, or for those named. Returns those that are too steep."""
    too_steep = []
    print(f"{'shape':<16}{'passes':<50}{'seconds':>14}{'time':>7}{'memory':>8}")
    every_shape = shapes.SELECTED + shapes.GENERIC
    chosen = set(names) - {shape.__name__ for shape in every_shape}
    for shape in [shape for shape in every_shape if shape.__name__ in names] or every_shape:
        texts = (shapes.text_of(shape, int(share * size)) for share in (10, *SHARES))
        large, *smalls = (mirkit.loads(text, triple=shapes.TRIPLE)["f"] for text in texts)
        steps = GLOBAL_ISEL if shape in shapes.GENERIC else AFTER_SELECTION
        wanted = [n for n, s in enumerate(steps) if not chosen or chosen & {*s.passes.split(",")}]
        for number, step in enumerate(steps[: max(wanted, default=-1) + 1]):
            if number in wanted:
                most = QUADRATIC_IN_LLC_TOO.get((shape.__name__, step.passes), MOST_GROWTH)
                short, long = times(smalls[0], large, step, most)
                memory = memory_growth(smalls, large, step)
                if long > max(most * short, SHORTEST_JUDGED) or memory > most:
                    too_steep.append(f"{step.passes} on {shape.__name__}")
                row = f"{shape.__name__:<16}{step.passes:<50}{short:7.3f}{long:7.3f}"
                print(f"{row}{long / short:6.1f}x{memory:7.1f}x", flush=True)
                gc.collect()
            for function in (large, *smalls) if step.is_kept else ():
                advance(function, step, function is not large)
    return too_steep


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these passes, and only these shapes")
    parser.add_argument("--size", type=int, default=1_000, help="of the smaller function")
    arguments = parser.parse_args()
    known = {name for step in GLOBAL_ISEL + AFTER_SELECTION for name in step.passes.split(",")}
    known.update(shape.__name__ for shape in shapes.SELECTED + shapes.GENERIC)
    if unknown := sorted(set(arguments.names) - known):
        parser.error(f"no pass or shape is called {', '.join(unknown)}")
    gc.disable()
    with redirect_stderr(StringIO()):  # The printing passes write there.
        too_steep = measure(arguments.names, arguments.size)
    if too_steep:
        sys.exit(f"over the limit: {'; '.join(too_steep)}")
