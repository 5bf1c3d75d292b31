"""Changes one field of a function's text. The result need not be well formed."""

import re
from collections.abc import Callable
from random import Random

from mirkit.target import Target

_REGISTER = r"(?:\$\w+|%\d+(?:\.\w+)?(?::\w+)?)"
_OPERAND_FLAGS = ("killed", "dead", "undef", "renamable", "early-clobber", "internal")
_FLAGS = ("nsw", "nuw", "exact", "disjoint", "nnan", "nsz", "reassoc", "contract", "nofpexcept")
_MEMORY_FLAGS = ("volatile", "non-temporal", "invariant", "dereferenceable invariant")
_OPCODE = r"(?<![\w$%.@&-])[A-Z]\w+"
_Replacement = Callable[[re.Match[str]], str]


class Mutator:
    def __init__(self, text: str, target: Target, chance: Random) -> None:
        self._lines, self._target, self._chance = text.split("\n"), target, chance
        start = next(n for n, line in enumerate(self._lines) if line.startswith("name:"))
        body = next(n for n, line in enumerate(self._lines) if line.startswith("body:"))
        self._header = range(start + 1, body)
        self._body = range(body + 1, len(self._lines) - 2)
        self._code = "\n".join(self._lines[body:])

    def mutant(self) -> tuple[str, str]:
        """The kind of change, and the whole new text."""
        kinds: list[tuple[str, int, str, _Replacement]] = [
            ("physical register", 5, r"\$(?!noreg)(\w+)", self._physical),
            ("virtual register", 3, r"%\d+", self._another),
            ("sub-register", 1, r"(%\d+)(\.\w+)?", self._part),
            ("immediate", 2, r"(?<=[ (])-?\d+\b(?=,|$| ::)", self._number),
            ("object", 1, r"%(stack|bb|const)\.\d+", self._another),
            ("register mask", 1, r"csr_\w+", self._mask),
            ("opcode", 2, _OPCODE, self._opcode),
            ("operands' order", 2, rf"({_REGISTER}), ((?:\w+ )*)({_REGISTER})", _swapped),
            ("operand flag added", 3, _REGISTER, self._before(_OPERAND_FLAGS)),
            ("flag removed", 2, "|".join(f"{e} " for e in _OPERAND_FLAGS + _FLAGS), lambda _: ""),
            ("flag added", 1, _OPCODE, self._before(_FLAGS)),
            ("implicit operand removed", 1, rf", implicit[\w -]* {_REGISTER}", lambda _: ""),
            ("implicit operand added", 1, r"(?<=\w)(?= ::)|(?<=\w)$", self._implicit),
            ("memory flag", 1, r"(?<=\()(volatile )?(load|store)", self._memory_flag),
            ("memory size", 1, r"(?<=\(s)\d+", self._number),
            ("memory place", 1, r"(%ir\.\w+|%stack\.[\w.]+)(?=[,)])", self._place),
            ("memory alignment", 1, r"(, align \d+)?\)$", self._alignment),
            ("memory operand removed", 1, r" ::.*", lambda _: ""),
            ("header", 2, r"(?<= )(true|false|-?\d+)\b(?=,|$| })", self._setting),
            ("line removed", 1, r"^    \S.*", lambda _: ""),
            ("lines' order", 4, "", str),
        ]
        while True:
            ((kind, _, pattern, change),) = self._chance.choices(kinds, [each[1] for each in kinds])
            lines = self._lines[:]
            if not pattern:
                at = self._chance.choice(self._body)
                lines.insert(at + self._chance.choice([1, 1, 2, 4, -2]), lines.pop(at))
            elif found := self._matches(pattern, self._header if kind == "header" else self._body):
                at, match = self._chance.choice(found)
                lines[at] = lines[at][: match.start()] + change(match) + lines[at][match.end() :]
            if lines != self._lines:
                return kind, "\n".join(lines)

    def _matches(self, pattern: str, numbers: range) -> list[tuple[int, re.Match[str]]]:
        return [(n, match) for n in numbers for match in re.finditer(pattern, self._lines[n])]

    def _before(self, words: tuple[str, ...]) -> _Replacement:
        return lambda match: f"{self._chance.choice(words)} {match[0]}"

    def _another(self, match: re.Match[str]) -> str:
        """Any other in the function that differs only in its number."""
        pattern = re.sub(r"\d+", r"\\d+", re.escape(match[0]))
        return str(self._chance.choice(re.findall(pattern, self._code)))

    def _physical(self, match: re.Match[str]) -> str:
        """A part or whole of it, or one of its size: mostly one that the function names."""
        target, reg, roll = self._target, self._target.register(match[1]), self._chance.random()
        names = re.findall(r"\$(?!noreg)(\w+)", self._code) if roll < 0.7 else None
        others = map(target.register, names or target.register_names()[1:])
        alike = [each for each in others if each and self._kind(each) == self._kind(reg)]
        return "$" + target.register_name(
            self._chance.choice(target.aliases(reg) if roll < 0.1 else alike or [reg])
        )

    def _kind(self, reg: int) -> tuple[int, ...]:
        target = self._target
        return tuple(target.subreg_index_of(reg, each) for each in target.subregs(reg)[:1])

    def _part(self, match: re.Match[str]) -> str:
        return match[1] + self._chance.choice(["", *re.findall(r"\.sub\w+|\.\wsub", self._code)])

    def _number(self, match: re.Match[str]) -> str:
        number = int(match[0])
        return str(self._chance.choice([number + 1, number - 1, number * 2, number // 2, 0, 8]))

    def _setting(self, match: re.Match[str]) -> str:
        return {"true": "false", "false": "true"}.get(match[0]) or self._number(match)

    def _mask(self, _: re.Match[str]) -> str:
        return self._chance.choice(self._target.register_mask_names()).lower()

    def _opcode(self, match: re.Match[str]) -> str:
        """One that is spelt much alike, or else used in the function."""
        name = match[0]
        spelt = [
            e for e in self._target.opcode_names() if e[:2] == name[:2] and e[-2:] == name[-2:]
        ]
        return str(self._chance.choice(spelt + re.findall(_OPCODE, self._code)[: len(spelt) + 1]))

    def _implicit(self, _: re.Match[str]) -> str:
        kind = self._chance.choice(["implicit", "implicit-def", "implicit-def dead"])
        return f", {kind} " + self._chance.choice(re.findall(r"\$\w+", self._code))

    def _memory_flag(self, match: re.Match[str]) -> str:
        return match[2] if match[1] else f"{self._chance.choice(_MEMORY_FLAGS)} {match[2]}"

    def _place(self, match: re.Match[str]) -> str:
        places = re.findall(match.re, self._code)
        return str(self._chance.choice([*places, f"{match[0]} + 8"]))

    def _alignment(self, _: re.Match[str]) -> str:
        return f", align {self._chance.choice([1, 4, 16, 64])})"


def _swapped(match: re.Match[str]) -> str:
    return f"{match[3]}, {match[2]}{match[1]}"
