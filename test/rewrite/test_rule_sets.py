"""The built-in rules' lines, as Lark reads them; and rules with a package of their own."""

import sys
from pathlib import Path

import lark
import pytest

import mirkit
from mirkit.rewrite import RuleContext, RuleDriver, RuleSet
from mirkit.rewrite.rule_file import Template, read_rule_file
from mirkit.syntax.lalr import Parser

ROOT = Path(__file__).parents[2]
GRAMMAR = ROOT / "mirkit" / "rewrite" / "rules.lark"


def entries_of(target):
    tables = {}
    paths = sorted((ROOT / "targets" / target / "selection").glob("*.rules"))
    return [entry for path in paths for entry in read_rule_file(str(path), tables)], tables


@pytest.mark.parametrize("target", ["amdgpu", "riscv"])
def test_the_search_for_an_opcodes_rules_misses_none(target):
    entries, tables = entries_of(target)
    for entry in entries:
        text, stems = entry.clues(tables)
        for opcode in entry.root_opcodes(tables):
            assert opcode in text or opcode.startswith(stems), entry.header


def shape(tree):
    if isinstance(tree, lark.Token):
        return tree.type, tree.value, []
    if isinstance(tree, lark.Tree):
        return tree.data, "", list(map(shape, tree.children))
    return tree.kind, tree.text, list(map(shape, tree.children))


def test_the_tables_parse_as_lark_does():
    entries, tables = entries_of("riscv")
    lines = {("rules.frame", "header", entry.header.text) for entry in entries}
    lines |= {("rules.frame", "row", row.text) for rows in tables.values() for row in rows}
    lines |= {("rules.type", "type", name) for name in ["p", "b8", "nxv2s1", "v4p3", "<2 x s8>"]}
    for each in entries:
        if isinstance(each, Template):
            cells = next(each.instances(next(iter(each.root_opcodes(tables))), tables))
            lines |= {("rules.frame", "loop", line.text) for line in each.loops}
            lines |= {("rules", "check", line.filled(cells).text) for line in each.conditions}
            shapes = each.pattern + each.outputs
            lines |= {("rules", "instruction", line.filled(cells).text) for line in shapes}
    starts = sorted({start for _, start, _ in lines})
    real = lark.Lark(GRAMMAR.read_text(), parser="lalr", start=starts, maybe_placeholders=False)
    quick = {
        name: Parser(str(GRAMMAR.with_name(f"{name}.tables"))) for name in {e[0] for e in lines}
    }
    assert len(lines) > 500
    for name, start, text in lines:
        assert shape(quick[name].parse(text, start)) == shape(real.parse(text, start)), text


def test_a_package_of_rules_and_functions_with_a_driver_that_chooses(write, tmp_path, monkeypatch):
    write("lowering/__init__.py", "")
    write(
        "lowering/signs.rules",
        "version 1\nrewrite G_SMAX by unsigned_twin\n"
        "rule abs\n  %d = G_ABS %x\n=>\n  %minus = G_SUB 0, %x\n  %d = G_SMAX %x, %minus\n",
    )
    write(
        "lowering/signs.py", "def unsigned_twin(context, instr):\n return context.mutate('G_UMAX')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    body = ["%0:_(s64) = COPY $x10", "%1:_(s64) = G_ABS %0", "%2:_(s8) = G_TRUNC %1"]
    body += ["%3:_(s8) = G_ABS %2", "PseudoRET implicit %3"]
    text = "name: f\nbody: |\n  bb.0:\n" + "".join(f"    {line}\n" for line in body)
    function = mirkit.loads(text, triple="riscv64")["f"]

    class OnlyWide(RuleDriver):
        def rewrite(self, instr):
            return super().rewrite(instr) if self.context.size(instr.reg(0)) == 64 else None

    OnlyWide(RuleContext(function), RuleSet("lowering")).run()
    del sys.modules["lowering"], sys.modules["lowering.signs"]
    names = " ".join(instr.opcode.name for instr in function.instructions())
    assert names == "COPY G_CONSTANT G_SUB G_UMAX G_TRUNC G_ABS PseudoRET"
