"""The docs' examples work, and their links lead somewhere.

A `python fragment` is only compiled. The lines under `$ mirkit …` are all that the command prints,
on both streams, with `…` for what is left out. A command that fails says `# exits with 1`.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import types
from itertools import pairwise
from pathlib import Path

import pytest

from mirkit.cli import dispatch
from mirkit.invocation import Invocation, run_tool

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python( fragment)?\n(.*?)^```", re.M | re.S)
SAVED = re.compile(r"Save [^`]*`(\S+)`[^\n]*:\n\n```\w+\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(r"^(?:\$ mirkit (.*)\n((?:(?!\$ |```).*\n)*)|(?:    )?mirkit (.*)\n)", re.M)
FILE = re.compile(r"\.(mir|ll|log|py|yaml|rules|check|description)$|/$")
LINK = re.compile(r"\]\(([^)#:]*)(?:#([\w-]+))?\)")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, write, tmp_path, monkeypatch):
    """A page's blocks run in order and share their names, in a folder that has `examples/`."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text = page.read_text()
    for name, content in SAVED.findall(text):
        write(name, content)
    for block in BLOCK.finditer(text):
        # With these blank lines, a failure names its line of the page.
        code = compile("\n" * text.count("\n", 0, block.start(2)) + block[2], str(page), "exec")
        if not block[1]:
            exec(code, vars(module))


def runnable_commands(text):
    """Those that show their output, or need only files of the repository or of the page."""
    made = {name for name, _ in SAVED.findall(text)}
    for shown_command, shown, plain_command in COMMAND.findall(text.replace("\\\n", "")):
        command, _, status = (shown_command or plain_command).partition("# exits with")
        args = (
            shlex.split(command, comments=True) if shown_command or "examples/" in command else []
        )
        outputs = {arg for before, arg in pairwise(args) if before == "-o"}
        inputs = set(filter(FILE.search, args)) - outputs
        has_inputs = inputs and all(file in made or (ROOT / file).exists() for file in inputs)
        if shown or (has_inputs and "--llc-binary" not in args):
            made |= outputs
            yield args, shown, int(status or 0)


def output_pattern(shown):
    lines = (re.escape(line).replace("…", ".*") + "\n" for line in shown.splitlines())
    return "".join(r"(?:.*\n)*" if line == ".*\n" else line for line in lines)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(runnable_commands(p.read_text()))], ids=lambda page: page.name
)
def test_commands(page, write, tmp_path, monkeypatch):
    for folder in "examples", "targets/amdil":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    for name, content in SAVED.findall(page.read_text()):
        write(name, content)
    for args, shown, status in runnable_commands(page.read_text()):
        terminal = io.StringIO()
        invocation = Invocation(args, io.StringIO(), terminal, terminal, os.environ)
        assert run_tool(dispatch, invocation) == status, (args, terminal.getvalue())
        printed = re.sub(r" +$", "", terminal.getvalue(), flags=re.M)
        assert not shown or re.fullmatch(output_pattern(shown), printed), printed


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_demo_fails_unless_the_wrong_file_is_refuted(tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    installed = f"BIN={Path(sys.executable).parent}"
    make = ["make", "-f", ROOT / "Makefile", "demo", "READY=", installed]
    ran = subprocess.run(make, cwd=tmp_path, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "average-right.mir: 1 proved" in ran.stdout
    assert "mirkit run examples/average.mir examples/average-wrong.mir" in ran.stderr

    shutil.copy(examples / "average-right.mir", examples / "average-wrong.mir")
    assert subprocess.run(make, cwd=tmp_path, capture_output=True).returncode != 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in LINK.findall(
        re.sub(r"```.*?```|`[^`]*`", "", page.read_text(), flags=re.S)
    ):
        destination = page.parent / path if path else page
        assert destination.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", destination.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    table = PAGES[0].read_text().partition("## Manual")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []
