"""Compare mirkit's instruction selection with llc's, on seeded random functions.

python tools/selection/compare.py amdgpu --count 3000 --seed 1 --show

Half of the functions are IR that llc has taken to just before selection. The others are generic
MIR that no legaliser has seen, with any types and banks. Only those that llc selects are counted.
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
from itertools import count, islice
from typing import NamedTuple

from functions import IRWriter, MIRWriter, Processor

import mirkit

BATCH = 25
GPUS = "tahiti bonaire hawaii fiji gfx810 gfx900 gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010"
GPUS += " gfx1030 gfx1100 gfx1100 gfx1150 gfx1200 gfx1201 gfx1250 gfx803 gfx1012 generic"
CORES = "sifive-e31 sifive-e76 sifive-u74 sifive-x280 sifive-p670 spacemit-x60 veyron-v1"
GPU_FEATURES = {
    "+wavefrontsize64": "gfx1",
    "+real-true16": "gfx11|gfx12",
    "-real-true16": "gfx11|gfx12",
    "+enable-flat-scratch": "gfx9|gfx1",
    "-flat-for-global": "bonaire|hawaii|fiji",
    "+unaligned-access-mode": "gfx9|gfx1",
}
# Each with the chance that a processor has it.
EXTENSIONS = {
    **dict.fromkeys(["m", "a", "d"], 0.7),
    **dict.fromkeys(["f", "v", "zfh", "c"], 0.4),
    **dict.fromkeys(["zba", "zbb", "zbs", "zbkb", "zfa", "zvfh"], 0.3),
    **dict.fromkeys(["zicond", "zfhmin", "zbc", "zbkx", "zabha", "zacas", "zvbb", "zicbop"], 0.15),
    **dict.fromkeys(["ztso", "zalasr", "zknh", "zksh", "zmmul", "zve32x"], 0.05),
    **dict.fromkeys(["zvfhmin", "zfbfmin", "zkne", "xtheadba", "xtheadbb", "xtheadbs"], 0.03),
}
os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # Or each crash takes seconds.
SELECT = ["-x", "mir", "-run-pass=instruction-select", "-verify-machineinstrs"]


class Case(NamedTuple):
    """A generic function in its module, and the body that llc gives it."""

    processor: Processor
    origin: str
    module: str
    name: str
    expected: str


def random_processor(target: str, rng: random.Random) -> Processor:
    if target == "riscv" and rng.random() < 0.1:
        core = rng.choice(CORES.split())
        return Processor("riscv32" if "-e" in core else "riscv64", core, "")
    if target == "riscv":
        chosen = [f"+{name}" for name, chance in EXTENSIONS.items() if rng.random() < chance]
        return Processor(rng.choice(["riscv32", "riscv64"]), "", ",".join(chosen))
    cpu = rng.choice(GPUS.split())
    chosen = [name for name, of in GPU_FEATURES.items() if re.match(of, cpu) and rng.random() < 0.3]
    return Processor(
        rng.choice(["amdgcn", "amdgcn-amd-amdpal", "amdgcn-amd-amdhsa"]), cpu, ",".join(chosen)
    )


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
    for batch in count():
        rng = random.Random(f"{target} {origin} {seed} {batch}")
        processor = random_processor(target, rng)
        command = [llc, *processor.options(), "-global-isel-abort=0", "-o", "-"]
        writer = IRWriter if origin == "ir" else MIRWriter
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
        "pairs of bank and type": set(re.findall(r":((?:[sva]gpr|vcc|\w+rb)\(.*?\)) =", generic)),
        "processors with their features": {case.processor for case in sample},
        "opcodes in llc's output": set(
            re.findall(r"^ +(?:.*= )?(?:[a-z]+ )*([A-Z]\w+)", selected, re.M)
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=["amdgpu", "riscv"])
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
