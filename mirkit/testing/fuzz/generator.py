"""A random, well-formed function as MIR text.

Blocks are written after their dominators, whose values they may use. Where paths join, new values
merge: by PHIs in SSA form, and otherwise by a copy at the end of each predecessor. Each exit stores
a share of the values at hand, and that share sets the register pressure.
"""

from __future__ import annotations

from random import Random

from mirkit.errors import Unsupported
from mirkit.target import Target
from mirkit.testing.fuzz.derived import vocabulary_of
from mirkit.testing.fuzz.graph import Graph
from mirkit.testing.fuzz.webs import separate_webs
from mirkit.testing.fuzz.writer import BlockWriter, Style, Variable

_STATEMENTS_IN_A_BLOCK = 5


def generate(target: Target, seed: int, *, ssa: bool, size: int = 30) -> str:
    """The function `fuzz_SEED`, of about `size` statements. Equal arguments give equal text."""
    vocabulary = vocabulary_of(target)
    if not vocabulary.kinds:
        raise Unsupported(
            f"mirkit cannot generate functions for {target.name}: that takes a class that can be "
            "spilled, a jump, a return, and a branch on registers"
        )
    style = Style(vocabulary, Random(seed), ssa, [])
    body = _Function(style, size).text()
    registers = "".join(f"  - {{ id: {n}, class: {rc} }}\n" for n, rc in enumerate(style.classes))
    return (
        f"---\nname: fuzz_{seed}\ntracksRegLiveness: true\n"
        + ("" if ssa else "isSSA: false\n")
        + f"registers:\n{registers}"
        + "frameInfo:\n  adjustsStack: true\n  hasCalls: true\n"
        + "stack:\n  - { id: 0, size: 256, alignment: 16 }\n"
        + f"{vocabulary.header}body: |\n{body}...\n"
    )


class _Function:
    def __init__(self, style: Style, size: int) -> None:
        self._style = style
        self._chance = chance = style.chance
        most = max(size // _STATEMENTS_IN_A_BLOCK, 1)
        count = chance.randint(most // 2 + 1, most + 1) if chance.random() < 0.9 else 1
        self._graph = Graph(chance, count)
        self._pressure = chance.choice((0.1, 0.3, 0.6, 1.0))
        self._writers: list[BlockWriter] = []
        self._merged: list[list[Variable]] = []
        for block in range(count):
            self._write_statements(block, chance.randint(0, 2 * size // count))
        self._phis = [self._write_merges(block) for block in range(count)]
        for block in range(count):
            self._write_exit(block)
        if not style.is_ssa:
            lines = [writer.lines for writer in self._writers]
            separate_webs(lines, self._graph.successors, style.classes)

    def text(self) -> str:
        blocks = []
        for block, writer in enumerate(self._writers):
            successors = ", ".join(f"%bb.{each}" for each in self._graph.successors[block])
            head = [f"successors: {successors}"] if successors else []
            if not block and self._style.vocabulary.arguments:
                head.append(f"liveins: {', '.join(self._style.vocabulary.arguments)}")
            lines = "".join(f"    {line}\n" for line in head + self._phis[block] + writer.lines)
            blocks.append(f"  bb.{block}:\n{lines}")
        return "\n".join(blocks)

    def _write_statements(self, block: int, count: int) -> None:
        vocabulary, graph = self._style.vocabulary, self._graph
        inherited = self._writers[graph.dominators[block]].values if block else []
        writer = BlockWriter(self._style, inherited)
        self._writers.append(writer)
        for register, kind in vocabulary.arguments.items() if not block else ():
            writer.fill(f"{{={kind}}} = COPY {register}", is_new=True)
        merges = self._chance.randint(0, 3) if len(graph.predecessors[block]) > 1 else 0
        kinds = self._chance.choices(list(vocabulary.kinds), k=merges)
        self._merged.append([writer.fresh(kind) for kind in kinds])
        writer.values += self._merged[block]
        for _ in range(count):
            writer.statement()

    def _write_merges(self, block: int) -> list[str]:
        phis = []
        for merged in self._merged[block]:
            incoming = []
            for predecessor in self._graph.predecessors[block]:
                writer = self._writers[predecessor]
                value = writer.pick(merged.kind, whole=self._style.is_ssa)
                incoming.append(f"{value}, %bb.{predecessor}")
                if not self._style.is_ssa:
                    writer.write(f"{merged} = COPY {value}")
            if self._style.is_ssa:
                phis.append(f"{merged} = PHI {', '.join(incoming)}")
        return phis

    def _write_exit(self, block: int) -> None:
        vocabulary, writer = self._style.vocabulary, self._writers[block]
        *taken, otherwise = self._graph.successors[block] or [0]
        if not otherwise:
            for value in [each for each in writer.values if self._chance.random() < self._pressure]:
                writer.consume(value)
            writer.fill(vocabulary.exit)
            return
        for successor in taken:
            writer.fill(self._chance.choice(vocabulary.branches), successor)
        if otherwise != block + 1 or self._chance.random() < 0.5:
            writer.fill(vocabulary.jump, otherwise)
