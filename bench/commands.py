"""How each command's time and memory grow when its input is ten times as large.

A figure is for the whole process and its children: processor seconds, and the peak of resident
memory. With no names, each command gets a few shapes, and each shape a few commands.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import shapes

MOST_GROWTH = 13
TARGET = f"-mtriple={shapes.TRIPLE}"
RUN_LINE = f"# RUN: llc {TARGET} -run-pass=none -o - %s | FileCheck %s\n"
FAST = "phi-node-elimination,twoaddressinstruction,regallocfast"
COMMANDS = {
    "verify": "verify in.mir",
    "stats": "stats in.mir",
    "tidy": "tidy in.mir",
    "run": f"run {TARGET} in.mir --seed 1 --max-steps {{size}}",
    "update-checks": "update-checks checked.mir",
    "test": "test checked.mir",
    "lint": "lint checked.mir",
    "import": f"import {TARGET} passes.log --snapshot 1",
    "diff": f"import {TARGET} passes.log --diff",
    "validate": f"validate {TARGET} in.mir allocated.mir",
    "explain": "explain in.mir",
    "html": "explain in.mir --html page.html",
    "reduce": f"reduce in.mir --test 'grep -q {shapes.FLAGS.split()[0]}'",
}
# The files that commands read, and the commands that make them.
MAKERS = {
    "checked.mir": "mirkit update-checks checked.mir",
    "passes.log": f"llc-22 {TARGET} -run-pass={FAST} -print-after-all -o - in.mir",
    "allocated.mir": f"mirkit llc {TARGET} -run-pass={FAST} -o allocated.mir in.mir",
}
USUAL = {
    "one_long_block": ["tidy", "run", "update-checks", "test", "lint"],
    "many_blocks": ["stats", "validate", "diff"],
    "one_wide_phi": ["verify", "import"],
    "forty_live": ["html"],
    "nested_loops": ["validate", "explain"],
    "one_switch": ["reduce"],
}


def cost(words: str, folder: Path, log: str = "errors") -> tuple[float, int]:
    """Seconds and bytes."""
    with open(folder / log, "w") as errors:
        command = [sys.executable, "-m"] * words.startswith("mirkit") + shlex.split(words)
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
    _, status, usage = os.wait4(process.pid, 0)
    # The shapes loop for ever, or jump to nowhere, and `run` says so.
    if os.waitstatus_to_exitcode(status) not in (0, words.startswith("mirkit run ")):
        sys.exit(f"{words} failed:\n{(folder / log).read_text()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss << 10 * (sys.platform != "darwin")


def costs(shape: shapes.Shape, size: int, names: list[str]) -> list[tuple[float, int]]:
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), [COMMANDS[each].format(size=size) for each in names]
        for file in "in.mir", "checked.mir":
            (folder / file).write_text(f"{RUN_LINE}---\n{shapes.text_of(shape, size)}...\n")
        for file, maker in MAKERS.items():
            if any(file in line for line in lines):
                cost(maker, folder, "passes.log" if file == "passes.log" else "errors")
        return [cost(f"mirkit {line}", folder) for line in lines]


def measure(plan: dict[str, list[str]], size: int) -> float:
    """Print a row for each shape and command, and return the worst growth."""
    worst = 0.0
    print(f"{'shape':<16}{'command':<14}{'seconds':>14}{'time':>7}{'MB':>12}{'memory':>8}")
    for shape, names in plan.items():
        small, large = (costs(getattr(shapes, shape), each, names) for each in (size, 10 * size))
        for name, (short, few), (long, many) in zip(names, small, large, strict=True):
            worst = max(worst, long / short, many / few)
            time = f"{short:7.2f}{long:7.2f}{long / short:6.1f}x"
            memory = f"{few >> 20:6}{many >> 20:6}{many / few:7.1f}x"
            print(f"{shape:<16}{name:<14}{time}{memory}", flush=True)
    return worst


if __name__ == "__main__":
    every_shape = [shape.__name__ for shape in shapes.SELECTED]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join([*COMMANDS, *every_shape])}")
    parser.add_argument("--size", type=int, default=5_000, help="instructions in the smaller input")
    options = parser.parse_args()
    if unknown := set(options.names) - {*COMMANDS, *every_shape}:
        parser.error(f"no command or shape is named {min(unknown)}")
    commands = [name for name in COMMANDS if name in options.names] or list(COMMANDS)
    chosen = [name for name in every_shape if name in options.names] or every_shape
    plan = dict.fromkeys(chosen, commands) if options.names else USUAL
    if measure(plan, options.size) > MOST_GROWTH:
        sys.exit(f"something grows by more than {MOST_GROWTH} times")
