"""Writes the instructions of one block, from a target's templates and the values at hand."""

from __future__ import annotations

import re
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

from mirkit.hooks.fuzzing import Vocabulary

_HOLE = re.compile(r"\{([=~]?)([\w#]+)\}")
_SELF_COPY = re.compile(r"(\S+) = COPY \1")
# More would only slow the choice down.
_MOST_VALUES = 64


class Variable(NamedTuple):
    """A virtual register, or with `part` one of its sub-registers, and the class of that."""

    number: int
    kind: str
    part: str = ""

    def __str__(self) -> str:
        return f"%{self.number}.{self.part}" if self.part else f"%{self.number}"


class Style(NamedTuple):
    """What all blocks of a function share. `classes` has the class of each register so far."""

    vocabulary: Vocabulary
    chance: Random
    is_ssa: bool
    classes: list[str]


class BlockWriter:
    """`values` are the variables that are defined on every path to the next line."""

    def __init__(self, style: Style, values: list[Variable]) -> None:
        self._style = style
        self._chance = style.chance
        self._kinds = style.vocabulary.kinds
        self.values = values[-_MOST_VALUES:]
        self.lines: list[str] = []

    def fresh(self, kind: str) -> Variable:
        self._style.classes.append(kind)
        return Variable(len(self._style.classes) - 1, kind)

    def pick(self, kind: str, whole: bool = False) -> Variable:
        """A value of that class, more likely a recent one. If there is none, one is made."""
        found = list(self._candidates(kind, whole or self._chance.random() < 0.5))
        if not found:
            self.fill(self._kinds[kind].source, is_new=True)
            return self.values[-1]
        return self._chance.choice(found[-4:] if self._chance.random() < 0.5 else found)

    def _candidates(self, kind: str, whole: bool) -> Iterator[Variable]:
        for value in self.values:
            if value.kind == kind and not (whole and value.part):
                yield value
            if not whole and not value.part:
                parts = self._kinds[value.kind].parts
                yield from (Variable(value.number, kind, p) for p in parts if parts[p] == kind)

    def _destination(self, kind: str) -> Variable:
        """Outside SSA form, sometimes a register or a part that has a value already."""
        if not self._style.is_ssa and self._chance.random() < 0.35:
            found = list(self._candidates(kind, self._chance.random() < 0.4))
            if found:
                return self._chance.choice(found)
        return self.fresh(kind)

    def _define(self, variable: Variable) -> None:
        if not variable.part and variable not in self.values:
            self.values.append(variable)

    # Statements

    def statement(self) -> None:
        vocabulary, chance = self._style.vocabulary, self._chance
        kind = chance.choice(list(self._kinds))
        roll = chance.random()
        if roll < 0.42:
            self.fill(chance.choice(vocabulary.operations))
        elif roll < 0.67:
            self.fill(f"{{={kind}}} = COPY {{{kind}}}")
        elif roll < 0.8 and self._kinds[kind].parts:
            self._compose(kind)
        elif roll < 0.87:
            self.fill(self._kinds[kind].source)
        elif roll < 0.89:
            self.fill(f"{{={kind}}} = IMPLICIT_DEF")
        elif roll < 0.93 and vocabulary.calls:
            self.fill(chance.choice(vocabulary.calls))
        else:
            self.fill(self._kinds[kind].sink)

    def consume(self, value: Variable) -> None:
        self.fill(self._kinds[value.kind].sink.replace(f"{{{value.kind}}}", str(value), 1))

    def fill(self, template: str, block: int = 0, is_new: bool = False) -> None:
        """Write a template's lines, with registers and numbers in its holes."""
        holes = _HOLE.findall(template)
        texts = [self._input(mark, name, block) for mark, name in holes]
        results = [index for index, (mark, _) in enumerate(holes) if mark == "="]
        # Such results may not share a register with an input, or with each other.
        is_new = is_new or "early-clobber" in template or len(results) > 1
        defined = [(self.fresh if is_new else self._destination)(holes[i][1]) for i in results]
        for index, (mark, _) in enumerate(holes):
            if mark == "~" and not self._style.is_ssa:
                if not self._exists(defined[0]) or self._chance.random() < 0.3:
                    self.write(f"{defined[0]} = COPY {texts[index]}")
                texts[index] = str(defined[0])
        for index, variable in zip(results, defined, strict=True):
            texts[index] = str(variable)
            self._define(variable)
        filling = iter(texts)
        self.write(*_HOLE.sub(lambda _: next(filling), template).split("\n"))

    def write(self, *lines: str) -> None:
        """No earlier pass leaves a copy of a register to itself, so none is written."""
        self.lines += [line for line in lines if not _SELF_COPY.fullmatch(line)]

    def _exists(self, variable: Variable) -> bool:
        return any(value.number == variable.number for value in self.values)

    def _input(self, mark: str, name: str, block: int) -> str:
        if name == "#":
            return str(self._chance.randint(1, 7))
        if name == "block":
            return f"%bb.{block}"
        return "" if mark == "=" else str(self.pick(name, whole=mark == "~" and self._style.is_ssa))

    def _compose(self, name: str) -> None:
        """Make a register from parts. One of them may be left undefined."""
        kind, chance = self._kinds[name], self._chance
        if kind.elements and chance.random() < 0.7:
            parts = chance.sample(kind.elements, len(kind.elements) - (chance.random() < 0.2))
        else:
            parts = [chance.choice(list(kind.parts))]
        inputs = {part: self.pick(kind.parts[part]) for part in parts}
        base = self.pick(name, whole=True) if len(parts) == 1 and chance.random() < 0.6 else None
        result = self.fresh(name)
        if self._style.is_ssa:
            self.lines.append(f"{result} = {self._composition(name, base, inputs)}")
            self.values.append(result)
            return
        if base is not None:
            self.lines.append(f"{result} = COPY {base}")
        for count, (part, value) in enumerate(inputs.items()):
            flag = "" if count or base else "undef "
            self.lines.append(f"{flag}{result}.{part} = COPY {value}")
        if base is not None or len(parts) == len(kind.elements):
            self.values.append(result)
        else:
            # Reading a part that was never defined would need an `undef` flag.
            self.values += [Variable(result.number, kind.parts[part], part) for part in parts]
            self.consume(result)

    def _composition(self, name: str, base: Variable | None, inputs: dict[str, Variable]) -> str:
        kind = self._kinds[name]
        (part, value), *others = inputs.items()
        if others:
            return "REG_SEQUENCE " + ", ".join(f"{v}, %subreg.{p}" for p, v in inputs.items())
        if base is None and part == kind.extends and not value.part:
            return f"SUBREG_TO_REG 0, {value}, %subreg.{part}"
        if base is None:
            base = self.fresh(name)
            self.lines.append(f"{base} = IMPLICIT_DEF")
        return f"INSERT_SUBREG {base}, {value}, %subreg.{part}"
