"""Compare mirkit's instruction selection with llc's, on seeded random functions.

python tools/selection/compare.py amdgpu --count 3000 --seed 1 --show

Half of the functions are IR that llc has taken to just before selection. The others are generic
MIR that no legaliser has seen, with any types and banks. Only those that llc selects are counted.

A target is a module `for_NAME.py` with `random_processor(rng)` and `WRITERS`, which maps "ir" and
"mir" to a class. A subclass of a writer may name its own template `file` and `section`.
"""

import argparse
import contextlib
import difflib
import io
import os
import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from importlib import import_module
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

from functions import Processor

import mirkit

BATCH = 25
os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # Or each crash takes seconds.
SELECT = ["-x", "mir", "-run-pass=instruction-select", "-verify-machineinstrs"]


class Case(NamedTuple):
    """A generic function in its module, and the body that llc gives it."""

    processor: Processor
    origin: str
    module: str
    name: str
    expected: str


def documents(mir: str) -> dict[str, str]:
    found = re.findall(r"^(---\nname: +(\S+)\n.*?^\.\.\.\n)", mir, re.M | re.S)
    return {name: text for text, name in found}


def header(mir: str) -> str:
    return mir[: mir.index("\n...\n") + 5] if mir.startswith("--- |") else ""


def body(document: str) -> str:
    return re.sub(r"!\d+", "!N", document.partition("\nbody:")[2].rstrip())


def run_llc(command: list[str], prefix: str, functions: dict[str, str]) -> Iterator[str]:
    """llc's outputs, for all the functions but those that it crashes on or rejects."""
    pending = [list(functions)]
    while pending:
        if not (names := pending.pop()):
            continue
        text = prefix + "".join(functions[name] for name in names)
        try:
            done = subprocess.run(command, input=text, capture_output=True, text=True, timeout=10)
        except subprocess.TimeoutExpired:
            continue  # llc's legaliser loops on some input.
        if done.returncode == 0:
            yield done.stdout
            continue
        if not prefix and re.search(r"<stdin>:[1-9]\d*:\d+: (error|[a-z])", done.stderr):
            raise SystemExit(f"a template is wrong:\n{done.stderr}")
        blamed = set(re.findall(r"function:? +'?@?(f\d+)", done.stderr)).intersection(names)
        if blamed:
            pending.append([name for name in names if name not in blamed])
        elif len(names) > 1:
            pending += [names[: len(names) // 2], names[len(names) // 2 :]]


def cases(target: str, origin: str, seed: int, llc: str) -> Iterator[Case]:
    own = import_module(f"for_{target}")
    for batch in count():
        rng = random.Random(f"{target} {origin} {seed} {batch}")
        processor = own.random_processor(rng)
        command = [llc, *processor.options(), "-global-isel-abort=0", "-o", "-"]
        writer = own.WRITERS[origin]
        texts = {f"f{n}": writer(processor, rng).function(f"f{n}") for n in range(BATCH)}
        if origin == "ir":
            lower = ["-global-isel", "-stop-before=instruction-select", f"-O{rng.choice('0222')}"]
            modules = list(run_llc(command + lower, "", texts))
        else:
            modules = ["".join(texts.values())]
        for module in modules:
            generic = documents(module)
            for output in run_llc(command + SELECT, header(module), generic):
                for name, selected in documents(output).items():
                    if re.search(r"^selected: +true\n^failedISel: +false", selected, re.M):
                        text = header(module) + generic[name]
                        yield Case(processor, origin, text, name, body(selected))


def disagreement(case: Case) -> str:
    """How mirkit's result differs from llc's, or nothing."""
    triple, cpu, features = case.processor
    try:
        function = mirkit.loads(case.module, triple=triple, cpu=cpu, features=features)[case.name]
        with contextlib.redirect_stderr(io.StringIO()):
            mirkit.run_passes(function, "instruction-select")
    except mirkit.MirkitError as error:
        return error.message
    ours = body(documents(mirkit.dumps(function))[case.name])
    lines = difflib.unified_diff(case.expected.split("\n"), ours.split("\n"), "llc", "mirkit")
    return "\n".join(line.rstrip() for line in lines)


def spread(sample: list[Case]) -> dict[str, set[object]]:
    """The different things of each kind that the counted functions have."""
    generic = "".join(body(documents(case.module)[case.name]) for case in sample)
    selected = "".join(case.expected for case in sample)
    return {
        "generic opcodes": set(re.findall(r"\bG_\w+", generic)),
        "intrinsics": set(re.findall(r"@llvm\.[\w.]+", generic)),
        "pairs of bank and type": set(re.findall(r":((?:[a-z]+)\(.*?\)) =", generic)),
        "processors with their features": {case.processor for case in sample},
        "opcodes in llc's output": set(
            re.findall(r"^ +(?:.*= )?(?:[a-z]+ )*([A-Z]\w+)", selected, re.M)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    targets = [path.stem.removeprefix("for_") for path in Path(__file__).parent.glob("for_*.py")]
    parser.add_argument("target", choices=sorted(targets))
    parser.add_argument("--count", type=int, default=3000, help="functions that llc selects")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--llc-binary", default="llc-22")
    parser.add_argument("--show", action="store_true", help="print each disagreement")
    options = parser.parse_args()
    same: Counter[str] = Counter()
    share = options.count // 2
    sample: list[Case] = []
    for origin in ("ir", "mir"):
        for case in islice(cases(options.target, origin, options.seed, options.llc_binary), share):
            sample.append(case)
            difference = disagreement(case)
            same[origin] += not difference
            if difference and options.show:
                generic = body(documents(case.module)[case.name])
                print(" ".join(case.processor.options()), generic, difference, "", sep="\n")
        print(f"{origin}: {same[origin]} of {share} have llc's text")
    print(", ".join(f"{len(found)} {kind}" for kind, found in spread(sample).items()))
    print(f"{options.target}: {same.total() / (2 * share):.1%}")


if __name__ == "__main__":
    main()
