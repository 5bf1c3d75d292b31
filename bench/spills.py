"""The spill bytes that programs execute after `regalloc`, beside llc's greedy, with 8 registers.

Each line of the file is a program: its `id`, llc's `args`, and under `texts` the `ir` of a function
`t(in, out)`, the `input` and the expected `output` in hex, and the number of `threads`.
llc lowers each as far as its allocator.
"""

import argparse
import json
import subprocess
import sys
import warnings
from collections import Counter

import mirkit

REGISTERS = 8
LEAST_SAVING = 0.2
MOST_LOSS = 0.25


def llc(text: str, *options: str) -> str:
    command = ["llc-22", *options, "-o", "-"]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def executed(module: mirkit.Module, texts: dict[str, str]) -> int:
    buffers = bytes.fromhex(texts["input"]), bytes(len(texts["output"]) // 2)
    execution = mirkit.run(module["t"], *buffers, threads=int(texts["threads"]))
    if execution.buffers[1].hex() != texts["output"]:
        sys.exit("the program gives the wrong bytes")
    return execution.spilled_bytes


def measure(program: dict) -> tuple[int, int]:
    """greedy's bytes, and those of `regalloc`."""
    args, texts = program["args"], program["texts"]
    before = llc(texts["ir"], *args, "-stop-before=greedy")
    greedy = ["-x=mir", "-run-pass=greedy,virtregrewriter", f"-stress-regalloc={REGISTERS}"]
    theirs, ours = mirkit.loads(llc(before, *args, *greedy)), mirkit.loads(before)
    mirkit.run_passes(ours, "regalloc", options={"stress-regalloc": REGISTERS})
    return executed(theirs, texts), executed(ours, texts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", help="a file of JSON lines")
    parser.add_argument("text", nargs="?", default="", help="only those with this in their id")
    chosen = parser.parse_args()
    warnings.simplefilter("ignore")
    totals: Counter[tuple[str, str]] = Counter()
    losses = []
    with open(chosen.programs, encoding="utf-8") as lines:
        programs = [each for each in map(json.loads, lines) if chosen.text in each["id"]]
    for program in programs:
        name = program["id"]
        try:
            theirs, ours = measure(program)
        except subprocess.CalledProcessError:
            print(f"{name}: left out, since llc cannot allocate it")
            continue
        for group in program["args"][0].removeprefix("-mtriple=").partition("-")[0], "total":
            totals.update({(group, "greedy"): theirs, (group, "regalloc"): ours})
        if ours > theirs * (1 + MOST_LOSS):
            losses.append(name)
            print(f"{name}: {ours:,} bytes against {theirs:,}", flush=True)
    for group in sorted({group for group, _ in totals}, key=lambda name: (name == "total", name)):
        theirs, ours = totals[group, "greedy"], totals[group, "regalloc"]
        print(f"{group:<10}{ours:>12,} against {theirs:>12,}: {ours / max(theirs, 1) - 1:+.0%}")
    if losses or totals["total", "regalloc"] > totals["total", "greedy"] * (1 - LEAST_SAVING):
        sys.exit(f"{len(losses)} programs are over {MOST_LOSS:.0%} worse, or the saving is small")


if __name__ == "__main__":
    main()
