"""`mirkit filecheck` on 10,000 check lines like update-checks', against its peers.

Prints the processor time of each whole process, the least of several runs, and the ratios.
"""

import random
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

FUNCTIONS = 200
LINES_PER_FUNCTION = 50
RUNS = 5
OPCODES = ["V_ADD_U32_e64", "V_AND_B32_e64", "V_MUL_LO_U32_e64", "V_XOR_B32_e64", "V_MAX_I32_e64"]


def function(name: str, rng: random.Random) -> tuple[list[str], list[str]]:
    """A function's check lines, and the lines that they match."""
    checks = [
        f"CHECK-LABEL: name: {name}",
        "CHECK: liveins: $vgpr0",
        "CHECK-NEXT: {{  $}}",
        "CHECK-NEXT: [[COPY:%[0-9]+]]:vgpr_32 = COPY $vgpr0",
    ]
    lines = [f"name:  {name}", "body: |", "  bb.0:", "    liveins: $vgpr0", "  "]
    lines.append("    %0:vgpr_32 = COPY $vgpr0")
    variables = ["COPY"]
    while len(checks) < LINES_PER_FUNCTION:
        result, opcode = len(variables), rng.choice(OPCODES)
        left, right = rng.randrange(result), rng.randrange(result)
        variables.append(f"{opcode}_{result}")
        operands = f"[[{variables[left]}]], [[{variables[right]}]], implicit $exec"
        checks.append(f"CHECK-NEXT: [[{variables[-1]}:%[0-9]+]]:vgpr_32 = {opcode} {operands}")
        lines.append(f"    %{result}:vgpr_32 = {opcode} %{left}, %{right}, implicit $exec")
    return checks, lines


def processor_time(command: list[str], text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, input=text, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    rng = random.Random(0)
    functions = [function(f"f{number}_test", rng) for number in range(FUNCTIONS)]
    text = "".join(f"{line}\n" for _, lines in functions for line in lines)
    peers = {"FileCheck-22": ["FileCheck-22"]} if shutil.which("FileCheck-22") else {}
    peers["the filecheck package"] = [sys.executable, "-m", "filecheck"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "checks.mir"
        path.write_text("".join(f"    ; {line}\n" for checks, _ in functions for line in checks))

        def best(command: list[str]) -> float:
            return min(processor_time([*command, str(path)], text) for _ in range(RUNS))

        ours = best([sys.executable, "-m", "mirkit", "filecheck"])
        print(f"mirkit filecheck: {ours:.2f} s for {FUNCTIONS * LINES_PER_FUNCTION} check lines")
        for name, command in peers.items():
            theirs = best(command)
            print(f"{name}: {theirs:.2f} s; mirkit takes {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
