"""`mirkit run` beside `lli -force-interpreter`, on a loop that takes a million instructions.

Prints the processor time of each whole process, the least of several runs, and mirkit's peak memory
on that run and on one five times as long. It needs llc-22 and lli-22.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

# An installed package has its bytecode, so a checkout gets it too.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

RUNS = 5
ROUNDS = 100_000
MOST_RATIO = 15
PROGRAM = f"""
@cells = global [256 x i32] zeroinitializer
define i32 @mix(i32 %rounds) {{
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %state = phi i32 [1, %entry], [%mixed, %loop]
  %scaled = mul i32 %state, 1103515245
  %moved = add i32 %scaled, 12345
  %high = lshr i32 %moved, 24
  %cell = getelementptr i32, ptr @cells, i32 %high
  %old = load i32, ptr %cell
  %mixed = xor i32 %old, %moved
  %new = add i32 %mixed, %i
  store i32 %new, ptr %cell
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  %low = and i32 %mixed, 127
  ret i32 %low
}}
define i32 @main() {{
  %result = call i32 @mix(i32 {ROUNDS})
  ret i32 %result
}}
"""
STAGES = {
    "generic": "-mtriple=aarch64 -global-isel -stop-after=irtranslator",
    "riscv64": "-mtriple=riscv64 -mattr=+m -stop-before=stack-frame-layout",
    "x86_64": "-mtriple=x86_64 -stop-before=stack-frame-layout",
}


def measured(command: list[str]) -> tuple[float, int, int, str]:
    """Its seconds, peak kilobytes, status and output."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    return seconds, usage.ru_maxrss, os.waitstatus_to_exitcode(status), output


def main(folder: Path) -> bool:
    source, code = str(folder / "mix.ll"), str(folder / "mix.mir")
    Path(source).write_text(PROGRAM)
    worst = 0.0
    for name, options in STAGES.items():
        subprocess.run(["llc-22", *options.split(), source, "-o", code], check=True)
        ours = [sys.executable, "-m", "mirkit", "run", code, "--function=mix", "--arg"]
        theirs = ["lli-22", "-force-interpreter", source]
        runs = [(measured([*ours, str(ROUNDS)]), measured(theirs)) for _ in range(RUNS)]
        (seconds, memory, _, output), (their_seconds, _, result, _) = map(
            min, zip(*runs, strict=True)
        )
        returned, executed = output.splitlines()
        assert int(returned.split()[1], 0) == result
        longer = measured([*ours, str(5 * ROUNDS)])[1]
        worst = max(worst, seconds / their_seconds)
        print(
            f"{name}: {executed.split()[1]} instructions in {seconds / their_seconds:.1f} times"
            f" lli's time; five times as many take {longer / memory:.2f} times the memory"
        )
    return worst <= MOST_RATIO


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not main(Path(scratch)))
