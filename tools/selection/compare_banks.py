"""Compare mirkit's `regbankselect` with llc's, on seeded random functions.

python tools/selection/compare_banks.py amdgpu --count 3000 --seed 1 --show

The functions are those of `compare.py`. llc takes the IR to just before the pass, and legalises the
generic MIR, whose results lose their banks first. Half of the batches are run in the greedy mode.
Only functions that llc maps to code that its verifier accepts are counted.
"""

import argparse
import difflib
import random
import re
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import count, islice
from pathlib import Path

from compare import BATCH, Case, body, documents, header, run_llc

import mirkit


def without_banks(mir: str) -> str:
    """Copies keep theirs, since they stand for a function's arguments."""
    lines = [
        line if "COPY $" in line else re.sub(r"(%\w+):[a-z]+\(", r"\1:_(", line)
        for line in mir.split("\n")
        if not line.startswith(("legalized:", "regBankSelected:"))
    ]
    return "\n".join(lines)


def cases(target: str, origin: str, seed: int, llc: str) -> Iterator[Case]:
    own = import_module(f"for_{target}")
    for batch in count():
        rng = random.Random(f"banks {target} {origin} {seed} {batch}")
        processor, mode = own.random_processor(rng), rng.choice(["fast", "greedy"])
        command = [llc, *processor.options(), "-global-isel-abort=0", "-o", "-"]
        writer = own.WRITERS[origin]
        texts = {f"f{n}": writer(processor, rng).function(f"f{n}") for n in range(BATCH)}
        if origin == "ir":
            lower = ["-global-isel", "-stop-before=regbankselect", f"-O{rng.choice('0222')}"]
        else:
            lower = ["-x", "mir", "-run-pass=legalizer", "-verify-machineinstrs"]
            texts = {name: without_banks(text) for name, text in texts.items()}
        run = ["-x", "mir", "-run-pass=regbankselect", f"-regbankselect-{mode}"]
        for module in run_llc(command + lower, "", texts):
            generic, prefix = documents(module), header(module)
            for output in run_llc([*command, *run, "-verify-machineinstrs"], prefix, generic):
                for name, mapped in documents(output).items():
                    if re.search(r"^failedISel: +false", mapped, re.M):
                        yield Case(processor, mode, prefix + generic[name], name, body(mapped))


def judge(case: Case, validates: bool) -> tuple[str, str]:
    """How mirkit's text differs from llc's, and the validator's verdict on it."""
    triple, cpu, features = case.processor
    try:
        before, function = (
            mirkit.loads(case.module, triple=triple, cpu=cpu, features=features)[case.name]
            for _ in range(2)
        )
        options = {f"regbankselect-{case.origin}": "1"}
        mirkit.run_passes(function, "regbankselect", options=options, verify=True)
    except mirkit.MirkitError as error:
        return error.message, ""
    ours = body(documents(mirkit.dumps(function))[case.name])
    lines = difflib.unified_diff(case.expected.split("\n"), ours.split("\n"), "llc", "mirkit")
    verdict = mirkit.validate(before, function)[0].outcome.name.lower() if validates else ""
    return "\n".join(line.rstrip() for line in lines), verdict


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    targets = [path.stem.removeprefix("for_") for path in Path(__file__).parent.glob("for_*.py")]
    parser.add_argument("target", choices=sorted(targets))
    parser.add_argument("--count", type=int, default=3000, help="functions that llc maps")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--llc-binary", default="llc-22")
    parser.add_argument("--validate", action="store_true", help="prove mirkit's results too")
    parser.add_argument("--show", action="store_true", help="print disagreements and refutations")
    options = parser.parse_args()
    share = options.count // 2
    for origin in ("ir", "mir"):
        same, verdicts = 0, Counter[str]()
        for case in islice(cases(options.target, origin, options.seed, options.llc_binary), share):
            difference, verdict = judge(case, options.validate)
            same += not difference
            verdicts.update([verdict] if verdict else [])
            if options.show and (difference or verdict == "refuted"):
                generic = body(documents(case.module)[case.name])
                print(*case.processor.options(), case.origin, generic, "\n", difference or verdict)
        tally = "".join(f", {number} {verdict}" for verdict, number in verdicts.items())
        print(f"{origin}: {same} of {share} have llc's text{tally}")


if __name__ == "__main__":
    main()
