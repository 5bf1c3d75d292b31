"""`mirkit test` and `mirkit update-checks` against lit with llc-22 and FileCheck-22.

Usage: python bench/harness.py PATH...

The paths are MIR tests or their folders, such as a part of LLVM's own. Those that mirkit passes are
copied and timed, with 2 workers on each side, in turns. Prints the least wall and processor time of
several runs, and the ratios. For `update-checks`, LLVM's side is the least that its script does:
one llc and one FileCheck process for each RUN line.
"""

import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# An installed package has its bytecode, so a checkout gets it too.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

RUNS = 3
FILES_TO_UPDATE = 100
MIRKIT = [sys.executable, "-m", "mirkit"]
LIT = [sys.executable, "-c", "from lit.main import main; main()", "-j2", "-q"]
CONFIG = """import lit.formats
config.name = "bench"
config.suffixes = [".mir"]
config.test_format = lit.formats.ShTest()
config.environment["PATH"] = {tools!r} + ":" + config.environment["PATH"]
config.available_features = {{
    name + "-registered-target" for name in ("aarch64", "amdgpu", "riscv", "x86")
}}
"""


def suite_of(files: list[str], folder: Path, tools: str) -> list[str]:
    folder.mkdir()
    (folder / "lit.cfg.py").write_text(CONFIG.format(tools=tools))
    return [shutil.copy(file, f"{folder}/{number}.mir") for number, file in enumerate(files)]


def passing(paths: list[str]) -> list[str]:
    ran = subprocess.run(
        [*MIRKIT, "test", *paths], capture_output=True, text=True, errors="replace"
    )
    return re.findall(r"^PASS: (.*\.mir)$", ran.stdout, re.M)


def seconds(command: list[str]) -> tuple[float, float]:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(command, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    used = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.monotonic() - start, used


def compare(title: str, ours: list[str], theirs: list[str]) -> None:
    runs = [(*seconds(ours), *seconds(theirs)) for _ in range(RUNS)]
    wall, used, their_wall, their_used = map(min, zip(*runs, strict=True))
    print(title)
    for kind, mine, other in ("wall", wall, their_wall), ("processor", used, their_used):
        print(
            f"  {kind}: mirkit {mine:.1f} s, LLVM {other:.1f} s: {other / mine:.2f} times as fast"
        )


def measure(paths: list[str]) -> None:
    tools = os.path.dirname(os.path.realpath(shutil.which("llc-22") or sys.exit("needs llc-22")))
    with tempfile.TemporaryDirectory() as scratch:
        whole, part = Path(scratch, "whole"), Path(scratch, "part")
        files = suite_of(passing(paths), whole, tools)
        compare(
            f"test, {len(files)} files", [*MIRKIT, "test", "-j2", str(whole)], [*LIT, str(whole)]
        )
        generated = [file for file in files if b"update_mir_test" in Path(file).read_bytes()[:200]]
        spread = generated[:: max(len(generated) // FILES_TO_UPDATE, 1)][:FILES_TO_UPDATE]
        chosen = suite_of(spread, part, tools)
        update = [*MIRKIT, "update-checks", "-j2", "--check", *chosen]
        compare(f"update-checks, {len(chosen)} files", update, [*LIT, str(part)])


if __name__ == "__main__":
    measure(sys.argv[1:] or sys.exit(__doc__))
