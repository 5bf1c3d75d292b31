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

import shapes

import mirkit
from mirkit.ir.clone import clone

SMALL = 1_000
RUNS = 3
MOST_GROWTH = 13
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
    "regalloc",
]
AFTER_SELECTION = ["regalloc", "occupancy-scheduler", *OUT_OF_SSA, *ALLOCATORS]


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


def measure(names: list[str]) -> float:
    """Print a row for each shape and pass, or for those named, and return the worst growth."""
    worst = 0.0
    gc.disable()
    print(f"{'shape':<16}{'passes':<32}{'seconds':>14}{'time':>7}{'memory':>8}")
    every_shape = shapes.SELECTED + shapes.GENERIC
    chosen = set(names) - {shape.__name__ for shape in every_shape}
    for shape in [shape for shape in every_shape if shape.__name__ in names] or every_shape:
        texts = (shapes.text_of(shape, size) for size in (SMALL, 10 * SMALL))
        functions = [mirkit.loads(text, triple=shapes.TRIPLE)["f"] for text in texts]
        for passes in GLOBAL_ISEL if shape in shapes.GENERIC else AFTER_SELECTION:
            if not chosen or chosen & set(passes.split(",")):
                (short, few), (long, many) = (cost(function, passes) for function in functions)
                worst = max(worst, long / short, many / few)
                row = f"{shape.__name__:<16}{passes:<32}{short:7.3f}{long:7.3f}"
                print(f"{row}{long / short:6.1f}x{many / few:7.1f}x", flush=True)
            for function in functions if passes in OUT_OF_SSA + GLOBAL_ISEL else ():
                mirkit.run_passes(function, passes)
    gc.enable()
    return worst


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these passes, and only these shapes")
    if measure(parser.parse_args().names) > MOST_GROWTH:
        sys.exit(f"something grows by more than {MOST_GROWTH} times")
