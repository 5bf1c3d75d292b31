"""The docs' examples work, and their links lead somewhere. A `python fragment` is only compiled."""

import re
import shlex
import shutil
import sys
import types
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python( fragment)?\n(.*?)^```", re.M | re.S)
SAVED = re.compile(r"Save [^`]*`(\S+)`[^\n]*:\n\n```\w+\n(.*?)^```", re.M | re.S)
COMMAND = re.compile(
    r"^(?:\$ mirkit (.*)\n((?:[^$`].*\n)*)|(?:    )?mirkit (.* examples/.*)\n)", re.M
)
LINK = re.compile(r"\]\(([^)#:]*)(?:#([\w-]+))?\)")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch):
    """A page's blocks run in order and share their names, in a folder that has `examples/`."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    module = types.ModuleType("example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text = page.read_text()
    for block in BLOCK.finditer(text):
        # With these blank lines, a failure names its line of the page.
        code = compile("\n" * text.count("\n", 0, block.start(2)) + block[2], str(page), "exec")
        if not block[1]:
            exec(code, vars(module))


def runnable_commands(text):
    """Those whose inputs are in the repository, or come from the page: with the output shown."""
    made = {name for name, _ in SAVED.findall(text)}
    for shown_command, shown, plain_command in COMMAND.findall(text):
        args = shlex.split((shown_command or plain_command).removesuffix("\\"), comments=True)
        outputs = {arg for before, arg in pairwise(args) if before == "-o"}
        inputs = {arg for arg in args if re.search(r"\.(mir|ll|log|py|yaml)$", arg)} - outputs
        if inputs and all(file in made or (ROOT / file).exists() for file in inputs):
            made |= outputs
            yield args, shown


@pytest.mark.parametrize(
    "page", [p for p in PAGES if any(runnable_commands(p.read_text()))], ids=lambda page: page.name
)
def test_commands(page, mirkit, write, tmp_path):
    for folder in "examples", "targets/amdil":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name, content in SAVED.findall(page.read_text()):
        write(name, content)
    for args, shown in runnable_commands(page.read_text()):
        ran = mirkit(*args)
        # AMDIL's one processor has too few registers, which an example is there to show.
        assert ran.status == ("caicos" in args), (args, ran.err)
        assert set(shown.splitlines()) <= set((ran.out + ran.err).splitlines())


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
