"""Compares each opcode's meaning with qemu-user, on edge and random operands, flags included.

    python tools/opcodes aarch64 [PATTERN]

It needs LLVM's llc, llvm-mc, llvm-nm and ld.lld. The status is 1 if a defined bit differs.
"""

import argparse
import re
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random

from comparison import Comparison
from machines import MACHINES

from mirkit.meaning import floating
from mirkit.meaning.terms import RULES, Op, forget

_BATCH = 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument("pattern", nargs="?", default="", help="only the opcodes that it matches")
    parser.add_argument("--sample", type=int, help="only so many opcodes")
    parser.add_argument("--forms", type=int, default=3, help="instructions for each opcode")
    parser.add_argument("--inputs", type=int, default=40, help="inputs for each instruction")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--emulator", help="a command in place of qemu's; '' for this processor")
    arguments = parser.parse_args()
    machine = MACHINES[arguments.machine]
    if arguments.emulator is not None:
        machine = replace(machine, emulator=tuple(arguments.emulator.split()), errata="$^")
    elif arguments.machine == "x86_64":
        # Of two NaNs, qemu chooses as x87 does, and not as SSE does.
        RULES[Op.WITH_NAN] = lambda op, width, args, _: forget(args[0], floating.is_nan(args[0]))
    random, wrong = Random(arguments.seed), 0
    with tempfile.TemporaryDirectory() as folder:
        comparison = Comparison(machine, Path(folder))
        known = [each for each in comparison.opcodes() if re.match(arguments.pattern, each.name)]
        chosen = [*filter(comparison.is_comparable, known)]
        chosen = random.sample(chosen, arguments.sample) if arguments.sample else chosen
        for start in range(0, len(chosen), _BATCH):
            trials = [
                trial
                for opcode in chosen[start : start + _BATCH]
                for trial in comparison.trials(opcode, random, arguments.forms, arguments.inputs)
            ]
            for difference in comparison.differences(trials):
                print(difference, flush=True)
                wrong += 1
    for reason, names in comparison.unreached.items():
        print(f"not compared, since {reason}: {' '.join(sorted(names))}")
    compared = len(chosen) - len(set().union(*comparison.unreached.values()))
    print(f"{len(known)} opcodes have a meaning, {compared} were compared, {wrong} forms differ")
    return int(wrong > 0)


sys.exit(main())
