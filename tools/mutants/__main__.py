"""Hunts for false proofs: changes one field of a right AFTER, and runs whatever is still proved.

    python tools/mutants riscv64 --mutants 5000

llc makes each pair from a random function, and finishes compiling both sides; they are linked
with ld.lld and run under qemu-user. The status is 1 if a proved mutant runs differently.
"""

import argparse
import difflib
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from mutations import Mutator
from programs import MACHINES, driver, function

import mirkit

_MUTANTS_OF_A_PAIR = 25
_SECONDS = 20
# The first and the last pass between the two sides, and llc's other options.
_STAGES = [
    ("machine-cse", "machine-sink", ()),
    ("phi-node-elimination", "twoaddressinstruction", ()),
    ("register-coalescer", "register-coalescer", ()),
    ("machine-scheduler", "machine-scheduler", ()),
    ("greedy", "virtregrewriter", ()),
    ("greedy", "virtregrewriter", ("-stress-regalloc=5",)),
    ("regallocfast", "regallocfast", ("-O0",)),
    ("machine-cp", "machine-cp", ()),
    ("postrapseudos", "postrapseudos", ()),
    ("block-placement", "block-placement", ()),
]


class Campaign:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self._arguments, self._folder = arguments, folder
        self._machine = MACHINES[arguments.machine]
        self.counts: Counter[str] = Counter()
        self.mutants = 0
        compiled = self._llc(driver(self._machine), "-filetype=obj")
        if compiled is None:
            sys.exit(f"error: {arguments.llc} cannot compile the driver")
        (folder / "driver.o").write_bytes(compiled)

    def try_pair(self, seed: int) -> None:
        first, last, options = _STAGES[seed % len(_STAGES)]
        # RISC-V allocates its vector registers first, with the same passes.
        again = ",1" if self._arguments.machine == "riscv64" and "reg" in last[:8] else ""
        first, last = (each + again * (first != "register-coalescer") for each in (first, last))
        source = function(seed)
        old, new = (self._llc(source, *options, stop) for stop in _around("stop", first, last))
        if old is None or new is None:
            self.counts["pairs that llc cannot make"] += 1
            return
        before = self._read(old.decode())
        if not (verdict := mirkit.validate(before, self._read(new.decode()))[0]):
            self.counts[f"right pairs that are {verdict.outcome.name.lower()}"] += 1
            print(f"seed {seed}, {last}, unchanged: {str(verdict).splitlines()[0]}", flush=True)
            return
        from_old, from_new = (
            ("-x=mir", "-filetype=obj", *options, start) for start in _around("start", first, last)
        )
        wanted, right = (
            self._run(self._llc(old.decode(), *from_old)),
            self._llc(new.decode(), *from_new),
        )
        if wanted is None or self._run(right) != wanted:
            self.counts["right pairs that llc cannot finish"] += 1
            return
        mutator = Mutator(new.decode(), before.functions[0].target, Random(seed))
        for _ in range(_MUTANTS_OF_A_PAIR):
            kind, text = mutator.mutant()
            try:
                verdict = mirkit.validate(before, self._read(text))[0]
            except mirkit.MirkitError:
                continue
            self.mutants += 1
            if not verdict:
                self.counts[verdict.outcome.name.lower()] += 1
            elif (compiled := self._llc(text, *from_new)) is None:
                self.counts["proved, and refused by llc"] += 1
            elif compiled == right or self._run(compiled) == wanted:
                self.counts["proved, and runs alike"] += 1
            else:
                self.counts["proved, and RUNS DIFFERENTLY"] += 1
                self._report(f"seed {seed}, {last}, {kind}", old.decode(), new.decode(), text)

    def _report(self, title: str, before: str, right: str, mutant: str) -> None:
        changes = difflib.unified_diff(right.split("\n"), mutant.split("\n"), n=0, lineterm="")
        print(title, *list(changes)[2:], sep="\n", flush=True)
        if self._arguments.keep:
            self._arguments.keep.mkdir(parents=True, exist_ok=True)
            for side, text in ("before", before), ("after", mutant):
                name = f"{self._arguments.machine}-{self.mutants}.{side}.mir"
                (self._arguments.keep / name).write_text(text)

    def _read(self, text: str) -> mirkit.Module:
        machine = self._machine
        return mirkit.loads(text, triple=machine.triple, features=machine.features, verify=False)

    def _llc(self, text: str, *options: str) -> bytes | None:
        target = f"-mtriple={self._machine.triple}", f"-mattr={self._machine.features}"
        return _output([self._arguments.llc, *target, *options, "-o", "-"], text.encode())

    def _run(self, compiled: bytes | None) -> bytes | None:
        if compiled is None:
            return None
        objects, program = [self._folder / "driver.o", self._folder / "f.o"], self._folder / "run"
        objects[1].write_bytes(compiled)
        if _output([self._arguments.linker, *map(str, objects), "-o", str(program)]) is None:
            return None
        qemu = f"qemu-{self._arguments.machine}"
        return _output([qemu, "-cpu", self._machine.emulated_cpu, str(program)])


def _around(verb: str, first: str, last: str) -> tuple[str, str]:
    return f"-{verb}-before={first}", f"-{verb}-after={last}"


def _output(command: list[str], given: bytes = b"") -> bytes | None:
    """None if it fails or does not end."""
    try:
        done = subprocess.run(command, input=given, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    return None if done.returncode else done.stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.split("\n")[0])
    parser.add_argument("machine", choices=MACHINES)
    parser.add_argument("--mutants", type=int, default=500, help="count only those that parse")
    parser.add_argument("--seed", type=int, default=0, help="that of the first function")
    parser.add_argument("--keep", type=Path, help="a folder for the pairs that run differently")
    parser.add_argument("--llc", default="llc-22")
    parser.add_argument("--linker", default="ld.lld-22")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        campaign = Campaign(arguments, Path(folder))
        # Most pairs give mutants. If none does, the counts say why.
        for seed in range(arguments.seed, arguments.seed + arguments.mutants // 2 + 1):
            if campaign.mutants < arguments.mutants:
                campaign.try_pair(seed)
    print(f"{campaign.mutants} mutants")
    for what, count in campaign.counts.most_common():
        print(f"{count:7} {what}")
    is_short = campaign.mutants < arguments.mutants
    return int(is_short or "proved, and RUNS DIFFERENTLY" in campaign.counts)


if __name__ == "__main__":
    sys.exit(main())
