import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOOL = Path(__file__).parents[2] / "tools/opcodes"


@pytest.mark.parametrize("machine", ["riscv32", "riscv64", "aarch64", "x86_64"])
def test_a_sample_of_opcodes(machine):
    if not all(map(shutil.which, ["llc-22", "ld.lld-22", f"qemu-{machine}"])):
        pytest.skip("needs LLVM 22, lld and qemu-user")
    command = [sys.executable, TOOL, machine, "--sample=40", "--forms=2", "--inputs=10"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert int(re.search(r"(\d+) were compared", ran.stdout)[1]) >= 15
