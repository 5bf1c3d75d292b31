"""A sample of the campaign that runs the mutants which are still proved."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CAMPAIGN = Path(__file__).parents[3] / "tools" / "mutants"


@pytest.mark.parametrize(("machine", "seed"), [("riscv64", 5), ("aarch64", 2), ("x86_64", 4)])
def test_no_proved_mutant_runs_differently(machine, seed):
    for tool in "llc-22", "ld.lld-22", f"qemu-{machine}":
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    command = [sys.executable, CAMPAIGN, machine, "--mutants=60", f"--seed={seed}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"\d+ proved, and runs alike", done.stdout)
    assert re.search(r"\d+ refuted", done.stdout)
