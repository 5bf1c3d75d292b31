"""Small RISC-V functions, and a stand-in llc that plays them."""

import json
import shutil
import sys
from pathlib import Path

import pytest

IR = 'target triple = "riscv64"\ndefine void @f() { ret void }\n'
PASSES = "finalize-isel machine-scheduler greedy virtregrewriter machine-cp shrink-wrap prologepilog machine-cp"
needs_llvm = pytest.mark.skipif(not shutil.which("llc-22"), reason="needs llc-22")


def mir(*lines, name="f", live_ins="$x10, $x11"):
    body = "".join(f"    {line}\n" for line in (f"liveins: {live_ins}", *lines))
    return (
        f"---\nname: {name}\nisSSA: false\ntracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n"
    )


RETURN = "PseudoRET implicit $x10"
VIRTUAL = mir("%0:gpr = COPY $x10", "%1:gpr = SUB %0, $x11", "$x10 = COPY %1", RETURN)
ALLOCATED = mir("$x12 = SUB $x10, $x11", "$x10 = COPY $x12", RETURN)
PROPAGATED = mir("$x10 = SUB $x10, $x11", RETURN)
SWAPPED = mir("$x10 = SUB $x11, $x10", RETURN)


class StandIn:
    """`path` is the program. Unless told otherwise, it selects `VIRTUAL` and allocates it."""

    def __init__(self, folder, passes=PASSES, results=None, **play):
        self.folder = Path(folder, "llvm bin")
        self.folder.mkdir(parents=True, exist_ok=True)
        results = results or {"finalize-isel": VIRTUAL, "virtregrewriter": ALLOCATED}
        play |= {"passes": passes.split(), "results": results}
        (self.folder / "llc.json").write_text(json.dumps(play))
        self.path = self.add_tool("llc", (Path(__file__).parent / "Inputs/llc.py").read_text())

    def add_tool(self, name, source):
        path = self.folder / name
        path.write_text(f"#!{sys.executable} -IS\n{source}")
        path.chmod(0o755)
        return str(path)

    @property
    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    @property
    def bounds(self):
        """For each run, where it started and stopped."""
        chosen = ([a for a in call if a.startswith(("-start-", "-stop-"))] for call in self.calls)
        return [" ".join(each) for each in chosen if each]
