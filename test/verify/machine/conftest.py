"""A case is a function whose bad lines end in `; ! TITLE`, with ` ! ` between several titles."""

import os
import re
import shutil
import subprocess
import textwrap

import pytest

import mirkit
from mirkit.verify.machine import verify


def _llc_titles(text, triple, cpu, features):
    options = [f"-mtriple={triple}", f"-mcpu={cpu}", f"-mattr={features}", "-run-pass=none"]
    run = subprocess.run(
        ["llc-22", *options, "-x", "mir", "-o", os.devnull],
        input=text,
        capture_output=True,
        text=True,
        env={**os.environ, "LLVM_DISABLE_SYMBOLIZATION": "1"},
        check=False,
    )
    titles = re.findall(r"Bad machine code: (.*) \*\*\*", run.stderr)
    assert titles or run.returncode == 0, run.stderr
    return titles


@pytest.fixture
def expect():
    """Assert that just the marked problems are found, and that llc, if it is there, agrees."""

    def check(body, triple="riscv64", cpu="", features="", header="tracksRegLiveness: true"):
        text = f"name: f\n{header}\nbody: |\n{textwrap.indent(textwrap.dedent(body), '  ')}"
        marked = [
            (number, title)
            for number, line in enumerate(text.splitlines(), 1)
            for title in line.split(" ! ")[1:]
        ]
        module = mirkit.loads(text, triple=triple, cpu=cpu, features=features, verify=False)
        problems = verify(module["f"])
        found = [(p.position.line if p.block else 2, p.title) for p in problems]
        assert sorted(found) == sorted(marked)
        if shutil.which("llc-22"):
            assert [p.title for p in problems] == _llc_titles(text, triple, cpu, features)

    return check
