"""Compare mirkit's legaliser with llc's, on seeded random functions of odd widths and vectors.

python tools/legalizer/compare.py aarch64 --count 3000 --seed 1 --show 5

Only the functions that llc legalises into valid code are counted. With --validate, llc is not
run, and the validator judges what mirkit makes.
"""

from __future__ import annotations

import argparse
import difflib
import os
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator

from functions import MACHINES, Machine, Writer

import mirkit

BATCH = 40
BUDGET = 20_000  # Wrong code shows on the first inputs. Proving products takes far longer.
os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # Or each crash takes seconds.


def load(machine: Machine, text: str) -> mirkit.Module:
    return mirkit.loads(text, triple=machine.triple, cpu=machine.cpu, features=machine.features)


def body(document: str) -> str:
    return document.partition("\nbody:")[2].partition("\n...")[0].rstrip()


def by_llc(llc: str, machine: Machine, texts: list[str]) -> list[str]:
    """A document for each, or nothing where llc fails, crashes or never ends."""
    options = [f"-mtriple={machine.triple}", f"-mcpu={machine.cpu}", f"-mattr={machine.features}"]
    command = [llc, *options, "-x", "mir", "-run-pass=legalizer", "-global-isel-abort=0"]
    limited = ["sh", "-c", 'ulimit -t 1; ulimit -c 0; exec "$@"', "-", *command]
    done = subprocess.run(limited, input="".join(texts), capture_output=True, text=True)
    if done.returncode == 0:
        documents = re.findall(r"^---\nname:.*?^\.\.\.\n", done.stdout, re.M | re.S)
        return [each * ("failedISel:      false" in each) for each in documents]
    if len(texts) == 1:
        return [""]
    step = -(-len(texts) // 6)
    parts = (texts[start : start + step] for start in range(0, len(texts), step))
    return [each for part in parts for each in by_llc(llc, machine, part)]


def by_mirkit(machine: Machine, text: str) -> mirkit.Module | str:
    module = load(machine, text)
    try:
        mirkit.run_passes(module, ["legalizer"], verify=True)
    except mirkit.MirkitError as error:
        return error.message
    return module


def batches(target: str, seed: int, only: str) -> Iterator[tuple[Machine, list[str]]]:
    rng, number = random.Random(seed), 0
    while True:
        machine = rng.choice(MACHINES[target])
        yield machine, [Writer(rng, machine, only).function(f"f{number + n}") for n in range(BATCH)]
        number += BATCH


def renumbered(text: str) -> list[str]:
    numbers: dict[str, int] = {}
    text = re.sub(r"%(\d+)", lambda found: f"%{numbers.setdefault(found[1], len(numbers))}", text)
    return text.splitlines()


def _number(line: str) -> int:
    defined = re.match(r" *%(\d+)", line)
    return int(defined[1]) if defined else sys.maxsize


def compared(machine: Machine, text: str, expected: str) -> tuple[str, str]:
    """The outcome, and what shows it. There is none if llc's code is not valid."""
    result = by_mirkit(machine, text)
    got = result if isinstance(result, str) else body(mirkit.dumps(result))
    if got == body(expected):
        return "same", ""
    try:
        load(machine, expected)
    except mirkit.MirkitError:
        return "", ""
    if isinstance(result, str):
        return "refused", result
    if "G_ROT" in text and got.replace("disjoint ", "") == body(expected).replace("disjoint ", ""):
        return "rotation without llc's wrong flag", ""
    sides = [renumbered(body(expected)), renumbered(got)]
    outcome = "other numbers" if sides[0] == sides[1] else "other code"
    if sides[0] == sides[1]:
        sides = [sorted(each.splitlines(), key=_number) for each in (body(expected), got)]
    return outcome, "\n".join([*difflib.unified_diff(*sides, n=1, lineterm="")][3:15])


def validated(machine: Machine, text: str) -> tuple[str, str]:
    result = by_mirkit(machine, text)
    if isinstance(result, str):
        return ("", "") if result.startswith("unable to legalize") else ("refused", result)
    [verdict] = mirkit.validate(load(machine, text), result, budget=BUDGET)
    return verdict.outcome.name.lower(), str(verdict)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=MACHINES)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, default=0, help="so many of the shortest failures")
    parser.add_argument("-k", default="", help="a regular expression for the operations")
    parser.add_argument("--skip-circles", action="store_true", help="on which llc never ends")
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--llc-binary", default="llc-22")
    args = parser.parse_args()
    tally: Counter[str] = Counter()
    failures = []
    for machine, texts in batches(args.target, args.seed, args.k):
        if args.skip_circles:
            texts = [text for text in texts if "in circles" not in str(by_mirkit(machine, text))]
        expected = texts if args.validate else by_llc(args.llc_binary, machine, texts)
        for text, want in zip(texts, expected, strict=True):
            if want and tally.total() < args.count:
                found = validated(machine, text) if args.validate else compared(machine, text, want)
                tally.update(filter(None, found[:1]))
                if found[1] and found[0] not in ("proved", "undecided"):
                    where = f"{machine.triple} {machine.cpu} {machine.features}"
                    failures.append(
                        (len(text) + len(want), f"{found[0]}: {where}\n{text}{found[1]}")
                    )
        if tally.total() >= args.count:
            break
    for _, failure in sorted(failures)[: args.show]:
        print(failure, end="\n\n")
    print(", ".join(f"{n} {outcome} ({n / args.count:.1%})" for outcome, n in tally.most_common()))
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
