"""Seeded properties of the reader and the printer."""

import runpy
from pathlib import Path

import pytest
from syntax.mutation import mutants, try_mutant

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_a_mutant_gives_a_fixed_point_or_a_located_error():
    read = [try_mutant(*each) for each in mutants(300, "suite")]
    assert 40 < sum(read) < 260


@pytest.mark.parametrize("grammar", sorted(ROOT.glob("mirkit/**/*.lark")), ids=lambda p: p.name)
def test_the_tables_are_those_of_the_grammar(grammar):
    table_files = runpy.run_path(ROOT / "tools" / "compile_grammars.py")["table_files"]
    is_current = all(file.read_text() == text for file, text in table_files(grammar).items())
    assert is_current, "run tools/compile_grammars.py"
