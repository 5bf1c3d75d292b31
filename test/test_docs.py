"""The Python examples of the docs work. One that is marked `python fragment` is only compiled."""

import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```python( fragment)?\n(.*?)^```", re.M | re.S)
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
