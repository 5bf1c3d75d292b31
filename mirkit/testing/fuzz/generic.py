"""Random functions of generic instructions, for combiners and for selection."""

from __future__ import annotations

from random import Random

from mirkit.errors import Unsupported
from mirkit.execute.inputs import interesting_integer
from mirkit.hooks.fuzzing import Vocabulary
from mirkit.target import Target

_WIDTHS = 8, 16, 32, 32, 64, 64
_SHIFTS = "G_SHL", "G_LSHR", "G_ASHR"
_EVERYWHERE = "G_ADD", "G_SUB", "G_MUL", "G_AND", "G_OR", "G_XOR", *_SHIFTS
_OTHERS = (
    "G_SMIN G_SMAX G_UMIN G_UMAX G_UADDSAT G_USUBSAT G_SADDSAT G_SSUBSAT G_UMULH G_ROTL G_ROTR"
)
_PREDICATES = "eq ne ult ule ugt uge slt sle sgt sge"
_FLAGS = {
    **dict.fromkeys(("G_ADD", "G_SUB", "G_MUL", "G_SHL"), ("nsw", "nuw")),
    **dict.fromkeys(("G_LSHR", "G_ASHR"), ("exact",)),
    "G_OR": ("disjoint",),
}


def generate_generic(
    target: Target, seed: int, *, is_banked: bool, size: int = 30, for_legalizer: bool = False
) -> str:
    """If it `is_banked`, it is also legal, and so ready for `instruction-select`.

    One `for_legalizer` has only the operations that the target's table knows.
    """
    vocabulary = target.hooks(Vocabulary)
    if not vocabulary.integers or (is_banked and not vocabulary.bank):
        raise Unsupported(f"mirkit cannot generate such generic functions for {target.name}")
    others = [] if is_banked else _OTHERS.split()
    if for_legalizer:
        from mirkit.legalize import Legality

        others = [name for name in others if name in target.hooks(Legality).table.ladders]
    writer = _Writer(target, Random(f"{target.name} {seed}"), is_banked, others)
    for _ in range(max(size // 3, 1)):
        writer.add_statement()
    result = vocabulary.integers[0]
    ending = vocabulary.bare_return.replace("{}", result)
    lines = [
        f"liveins: {', '.join(vocabulary.integers)}",
        *writer.finish(result),
        ending,
    ]
    stage = "legalized: true\nregBankSelected: true\n" * is_banked
    body = "".join(f"    {line}\n" for line in lines)
    return f"---\nname: f\n{stage}tracksRegLiveness: true\nbody: |\n  bb.0:\n{body}...\n"


class _Writer:
    def __init__(self, target: Target, random: Random, is_banked: bool, others: list[str]) -> None:
        vocabulary = target.hooks(Vocabulary)
        self._random = random
        self._is_banked = is_banked
        self._others = others
        self._bank = vocabulary.bank if is_banked else "_"
        self._word = target.register_size(target.register(vocabulary.integers[0][1:]))
        self._truth = vocabulary.truth.format(self._word) if is_banked else "_(s1)"
        self._lines: list[str] = []
        self._values = [
            (self._new(self._word, f"COPY {r}"), self._word) for r in vocabulary.integers
        ]

    def _new(self, width: int, text: str, kind: str = "") -> str:
        name = f"%{len(self._lines)}"
        self._lines.append(f"{name}:{kind or f'{self._bank}(s{width})'} = {text}")
        return name

    def _constant(self, number: int, width: int) -> str:
        signed = number - (number >> width - 1 << width)
        return self._new(width, f"G_CONSTANT i{width} {signed}")

    def _operand(self, width: int) -> str:
        """Most often a late one, so that patterns of several instructions arise."""
        random = self._random
        if not random.randrange(4):
            return self._constant(interesting_integer(random, width), width)
        return self._resized(*random.choice(self._values[-random.choice([1, 3, 9]) :]), width)

    def _resized(self, name: str, size: int, width: int) -> str:
        cast = "G_TRUNC" if size > width else self._random.choice(["G_ZEXT", "G_SEXT"])
        return name if size == width else self._new(width, f"{cast} {name}")

    def add_statement(self) -> None:
        random = self._random
        width = self._word if self._is_banked or random.randrange(3) else random.choice(_WIDTHS)
        a, b = self._operand(width), self._operand(width)
        opcode = random.choice([*_EVERYWHERE * 3, *self._others])
        if not random.randrange(6):
            predicate = random.choice(_PREDICATES.split())
            test = self._new(1, f"G_ICMP intpred({predicate}), {a}, {b}", self._truth)
            text = f"G_SELECT {test}, {random.choice([a, self._operand(width)])}, {b}"
        else:
            if opcode in _SHIFTS and random.randrange(3):
                b = self._constant(random.randrange(width), width)
            elif opcode in _SHIFTS:
                b = self._new(width, f"G_AND {b}, {self._constant(width - 1, width)}")
            flag = random.choice([*_FLAGS.get(opcode, ()), *[""] * 9])
            text = f"{flag} {opcode} {a}, {b}".lstrip()
        self._values.append((self._new(width, text), width))

    def finish(self, result: str) -> list[str]:
        last, other = (self._resized(*each, self._word) for each in self._values[-2:])
        total = self._new(self._word, f"G_XOR {last}, {other}")
        return [*self._lines, f"{result} = COPY {total}"]
