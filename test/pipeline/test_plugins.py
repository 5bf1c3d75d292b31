import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs" / "writing-a-pass.md"
FUNCTION = "---\nname: f\nbody: |\n  bb.0:\n    PseudoRET\n"
LLC = ("llc", "-mtriple=riscv64", "t.mir")


def plugin(body):
    return f"import mirkit\n\nclass P(mirkit.Pass):\n    name = 'p'\n{body}\n"


@pytest.mark.parametrize(
    ("body", "place", "cause"),
    [
        ("    def run(self, f):\n        x = f.blocks[9]", "p.py:6:13", "IndexError in 'p' on 'f'"),
        (
            "    def run(self, f):\n        f.blocks[0].append(3)",
            "p.py:6:9",
            "Error in 'p'",
        ),
        ("    def __init__(self, *_):\n        1 / 0", "p.py:6:9", "while 'p' was set up"),
        ("import no_such_module", "p.py:5:1", "ModuleNotFoundError while the plug-in was loaded"),
        ("def (", "p.py:5:5", "invalid syntax"),
        ("", "p.py", "NotImplementedError in 'p' on 'f'"),
    ],
)
def test_a_plugins_exception_is_located(mirkit, write, body, place, cause):
    write("t.mir", FUNCTION)
    write("p.py", plugin(body))
    ran = mirkit(*LLC, "--plugin=p.py", "-run-pass=p")
    assert ran.status == 1
    assert f"{place}:" in ran.err
    assert cause in ran.err


def test_entry_point(mirkit, write, tmp_path, monkeypatch):
    write("t.mir", FUNCTION)
    write(
        "their_passes.py",
        plugin("    def run(self, f):\n        print('saw', f.name, file=self.context.stderr)"),
    )
    write("theirs-1.dist-info/METADATA", "Name: theirs\nVersion: 1\n")
    write(
        "theirs-1.dist-info/entry_points.txt", "[mirkit.passes]\np = their_passes:P\nq = gone:Q\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert mirkit(*LLC, "-run-pass=p").err == "saw f\n"
    assert "ModuleNotFoundError while 'q' was loaded" in mirkit(*LLC, "-run-pass=q").err


def test_the_tutorials_first_pass(mirkit, write):
    page = PAGE.read_text()
    write("count_loops.py", re.search(r"```python\n(.*?)```", page, re.S)[1])
    write("loop.mir", re.search(r"```yaml\n(.*?)```", page, re.S)[1])
    assert mirkit("test", "loop.mir").out.startswith("PASS")


def test_the_tutorial_quotes_the_example():
    example = (PAGE.parents[1] / "examples" / "match_common_kernel_patterns.py").read_text()
    quotes = re.findall(r"```python fragment\n(.*?)```", PAGE.read_text(), re.S)
    assert quotes
    assert [quote for quote in quotes if quote not in example] == []
