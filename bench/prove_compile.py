"""The time to validate every pass of a compile, as a ratio to llc's time for that compile.

Usage: python bench/prove_compile.py FILE.ll... [llc's options]

Each figure is the processor time of a whole process with its children. Without a file, it takes
the functions of `PROGRAMS` on the four targets.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# An installed package has its bytecode, so a checkout gets it too.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

MOST_MEDIAN = 50
TARGETS = (
    "-mtriple=amdgcn -mcpu=gfx1031",
    "-mtriple=riscv64 -mattr=+m,+d",
    "-mtriple=aarch64",
    "-mtriple=x86_64",
)
PROGRAMS = {
    "blend": """define i32 @f(i32 %a, i32 %b, i32 %t) {
      %d = sub i32 %b, %a
      %p = mul i32 %d, %t
      %q = udiv i32 %p, 255
      %s = add i32 %a, %q
      %r = call i32 @llvm.umin.i32(i32 %s, i32 255)
      ret i32 %r
    }""",
    "distance": """define float @f(ptr %p, float %x) {
      %a = load float, ptr %p
      %d = fsub float %a, %x
      %r = fmul float %d, %d
      store float %r, ptr %p
      ret float %d
    }""",
    "checksum": """define i32 @f(ptr %p, i32 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %sum = phi i32 [0, %entry], [%mixed, %loop]
      %at = getelementptr i32, ptr %p, i32 %i
      %word = load i32, ptr %at
      %turned = call i32 @llvm.fshl.i32(i32 %sum, i32 %sum, i32 5)
      %mixed = xor i32 %turned, %word
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, %n
      br i1 %again, label %loop, label %done
    done:
      ret i32 %mixed
    }""",
}


def timed(command: list[str]) -> tuple[float, str]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, capture_output=True, text=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, output


def ratio(file: str, options: list[str]) -> float | None:
    llc, title = ["llc-22", file, *options, "-o", os.devnull], " ".join([Path(file).stem, *options])
    if subprocess.run(llc, capture_output=True).returncode:
        print(f"{title}: left out, since llc cannot compile it")
        return None
    theirs = min(timed(llc)[0] for _ in range(3))
    mirkit = [sys.executable, "-m", "mirkit", "validate", file, "--llc-binary=llc-22"]
    ours, output = timed([*mirkit, *options])
    counts = output.strip().rpartition("\n")[2].partition(": ")[2]
    print(f"{title}: {ours / theirs:.0f} times; {counts}")
    return ours / theirs


def main(folder: Path) -> bool:
    files = [each for each in sys.argv[1:] if each.endswith(".ll")]
    jobs = [(file, [each for each in sys.argv[1:] if each not in files]) for file in files]
    for name, text in {} if files else PROGRAMS.items():
        (path := folder / f"{name}.ll").write_text(text)
        jobs += [(str(path), f"{t} {s}".split()) for t in TARGETS for s in ("", "-global-isel")]
    median = statistics.median(filter(None, (ratio(*job) for job in jobs)))
    print(f"the median is {median:.0f} times llc's time")
    return median <= MOST_MEDIAN


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
