"""A stand-in for llc, which plays what `llc.json` beside it says, and logs its calls in `calls`.

`passes` is the pipeline, and `results` has the MIR that a pass leaves, under a name such as
`machine-cp,1`. A pass may make `edits` by regex instead, and `dumps` may misreport it. Unless
`assembly` has a text for the triple, that is the last MIR's body, and `forgotten` if not resumed.
It aborts if it is given an option in `crashes`, sleeps at one in `hangs`, and refuses the `unknown`.
"""

import json
import os
import re
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
PLAY = json.loads((HERE / "llc.json").read_text())
ARGS = sys.argv[1:]
NAMES = PLAY["passes"]
SPELT = [f"{n},{k}" if (k := NAMES[:i].count(n)) else n for i, n in enumerate(NAMES)]


def option(name):
    return next((arg.partition("=")[2] for arg in ARGS if arg.startswith(f"-{name}=")), "")


def bound(end, default):
    before, after = option(f"{end}-before"), option(f"{end}-after")
    return SPELT.index(before or after) + bool(after) if before or after else default


def bodies(mir):
    return re.findall(r"^name: +(\w+)\n(?:.*\n)*?body:.*\n((?: .*\n)*)", mir, re.M)


def dump(when, name, mir):
    for function, body in bodies(PLAY.get("dumps", {}).get(name, mir)):
        sys.stderr.write(
            f"*** IR Dump {when} Some Pass ({name.partition(',')[0]}) on {function} ***\n"
            f"# Machine code for function {function}: NoPHIs, TracksLiveness"
            f"{'' if '%' in body else ', NoVRegs'}\n\n"
            f"{body}\n# End machine code for function {function}.\n\n"
        )


def main():
    with open(HERE / "calls", "a") as calls:
        print(json.dumps(ARGS), file=calls)
    if "--version" in ARGS:
        return "  Default target: riscv64-unknown-elf\n\n  Registered Targets:\n    sparc - Sparc\n"
    if "--help-list-hidden" in ARGS:
        return "  --stress-regalloc=<N> - Limit\n"
    if "-debug-pass=Arguments" in ARGS:
        listed = " ".join(f"-an-analysis -{name} -machineverifier" for name in NAMES)
        print(f"Pass Arguments:  -verify {listed}", file=sys.stderr)
        return ""
    if set(ARGS) & set(PLAY.get("crashes", ())):
        print("LLVM ERROR: out of luck", file=sys.stderr, flush=True)
        os.abort()
    if set(ARGS) & set(PLAY.get("unknown", ())):
        sys.exit("llc: run-pass is not registered.")
    if set(ARGS) & set(PLAY.get("hangs", ())):
        time.sleep(60)
    path = next((arg for arg in ARGS if os.path.isfile(arg)), None)
    mir = Path(path).read_text() if path else sys.stdin.read()
    start, stop, chosen = bound("start", 0), bound("stop", None), option("run-pass")
    for name in chosen.split(",") if chosen else SPELT[start:stop]:
        if name == option("print-before"):
            dump("Before", name, mir)
        old, mir = mir, PLAY["results"].get(name, mir)
        for text, replacement in PLAY.get("edits", {}).get(name, {}).items():
            mir = re.sub(text, replacement, mir)
        if mir != old and "-print-changed=quiet" in ARGS:
            dump("After", name, mir)
    if chosen or stop is not None:
        return mir
    if "assembly" in PLAY:
        return PLAY["assembly"][option("mtriple")]
    code = "".join(body for _, body in bodies(mir))
    return f"# {option('filetype')}\n{code}{'' if start else PLAY.get('forgotten', '')}"


sys.stdout.write(main())
