"""Functions that hold a rule's pattern. They load its inputs and store its results."""

from __future__ import annotations

import re
from collections.abc import Sequence
from random import Random

from mirkit.execute.inputs import interesting_float, interesting_integer
from mirkit.hooks.fuzzing import Vocabulary
from mirkit.hooks.semantics import Semantics
from mirkit.ir import LowLevelType, pointer, scalar, vector
from mirkit.meaning import constant, floating
from mirkit.meaning.convention import Convention
from mirkit.meaning.ieee import FORMATS
from mirkit.rewrite.nodes import Call, Register, Shape
from mirkit.rewrite.parser import parse_type
from mirkit.target import Target

_TYPES = "s32 s32 s32 s64 s64 s16 s8 s1 v2s16 v2s32 p"
_PREDICATES = {
    "G_ICMP": ("intpred", "eq ne ult ule ugt uge slt sle sgt sge"),
    "G_FCMP": ("floatpred", "oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une"),
}
_ORDER_WORDS = ("ordered", "commutative")
_ACCESSES = {"G_LOAD": "load", "G_SEXTLOAD": "load", "G_ZEXTLOAD": "load", "G_STORE": "store"}
_ADDRESSING = re.compile("LOAD|STORE|PTR|ATOMIC|PHI|COPY$|SELECT")
_SPACING = 256
_SHARED_SPACE = 4


class NoInstance(Exception):
    """These choices give none. Others may."""


class Instance:
    """One random choice of types, banks and constants. The pattern's root is the line `root`."""

    def __init__(
        self, shapes: Sequence[Shape], target: Target, random: Random, banks: Sequence[str]
    ):
        self._target, self._random = target, random
        self._lines: list[str] = []
        self._kinds: dict[str, tuple[str, LowLevelType]] = {}
        self._banks = banks
        self._bank = random.choice(banks)
        shapes = [self._named(each, n) for n, each in enumerate(shapes)]
        self._has_address = any(_ADDRESSING.search(each.opcode) for each in shapes)
        self._choose_types(shapes)
        self._defined: set[str] = set()
        for number, shape in enumerate(shapes):
            self._add(shape, number)
        self.root = len(self._lines) - 1
        for each in shapes[-1].results:
            if not each.name.startswith("%unnamed"):
                self._transfer(f"G_STORE {each.name}, ", "store", *self._kinds[each.name])

    def text(self) -> str:
        ending = self._target.hooks(Vocabulary).bare_return.partition("{}")[0]
        ending = ending.removesuffix("implicit ").rstrip(", ")
        body = "".join(f"    {line}\n" for line in [*self._lines, ending])
        stage = "legalized: true\nregBankSelected: true\n" * (self._bank != "_")
        return f"name: instance\n{stage}body: |\n  bb.0:\n{body}"

    def _named(self, shape: Shape, number: int) -> Shape:
        """With a name for each `_`, and a register for each that `...` stands for."""

        def named(each: Register, place: int) -> Register:
            return each._replace(name=f"%unnamed{number}_{place}") if each.name == "_" else each

        count, operands = len(shape.results), [*shape.operands]
        if shape.is_open:
            opcode = self._target.find_opcode(shape.opcode)
            missing = len(opcode.operands) - count - len(operands) if opcode else 1
            operands += [Register("_")] * self._random.choice([missing, missing, missing + 1])
        return shape._replace(
            results=tuple(named(each, n) for n, each in enumerate(shape.results)),
            operands=tuple(
                named(each, count + n) if isinstance(each, Register) else each
                for n, each in enumerate(operands)
            ),
        )

    def _type_indices(self, shape: Shape) -> list[int]:
        """For each result and operand; -1 if it is no register."""
        parts = [*shape.results, *shape.operands]
        if shape.opcode.startswith("@") or shape.opcode == "COPY":
            # One that the rule gives no type is of the result's, in most intrinsics.
            return [
                -1 if isinstance(each, int) else self._random.choice([0, 0, n * _is_typed(each)])
                for n, each in enumerate(parts)
            ]
        if (opcode := self._target.find_opcode(shape.opcode)) is None or not opcode.operands:
            raise NoInstance
        known = [each.generic_type_index for each in opcode.operands]
        extra = [known[0]] * max(len(shape.results) - opcode.num_defs, 0)
        return (extra + known + [known[-1]] * len(parts))[: len(parts)]

    def _choose_types(self, shapes: list[Shape]) -> None:
        """Registers that an opcode gives one type form a group."""
        self._indices = [self._type_indices(each) for each in shapes]
        groups: list[set[str]] = []
        mentions: list[Register] = []
        for number, (shape, indices) in enumerate(zip(shapes, self._indices, strict=True)):
            by_index: dict[int, set[str]] = {}
            for place, each in enumerate([*shape.results, *shape.operands]):
                if indices[place] >= 0:
                    found = each if isinstance(each, Register) else Register(f"%k{number}_{place}")
                    by_index.setdefault(indices[place], set()).add(found.name)
                    mentions.append(found)
            for names in by_index.values():
                joined = names.union(*(each for each in groups if each & names))
                groups = [each for each in groups if not each & names] + [joined]
        for names in groups:
            stated = [each.types for each in mentions if each.name in names and each.types]
            type = self._type(
                self._random.choice(self._random.choice(stated or [self._unstated()]))
            )
            for name in sorted(names):
                banks = [bank for each in mentions if each.name == name for bank in each.banks]
                self._kinds[name] = self._bank_for(type, banks), type

    def _unstated(self) -> list[str]:
        """Selection relies on the legaliser, so it gets only types that are always legal."""
        if self._bank == "_":
            return _TYPES.split()
        register = self._target.register(self._target.hooks(Vocabulary).integers[0][1:])
        word = self._target.register_size(register)
        return [f"s{word}"] * 3 + ["p"] * (self._has_address or word == self._target.pointer_size())

    def _bank_for(self, type: LowLevelType, stated: list[str]) -> str:
        if stated:
            self._bank = self._random.choice(stated) if self._bank != "_" else "_"
            return self._bank
        truth = self._target.hooks(Vocabulary).truth.partition("(")[0]
        if self._bank != "_" and type.size == 1:
            return truth
        return self._bank if self._random.randrange(6) else self._random.choice(self._banks)

    def _type(self, text: str) -> LowLevelType:
        name = parse_type(text)
        if name is None or name.is_scalable:
            raise NoInstance
        if name.kind == "p":
            space = self._random.choice([0, 1]) if name.number is None else name.number
            part = pointer(space, self._target.pointer_size(space))
        else:
            part = scalar(name.number or 32)
        return vector(name.lanes, part) if name.lanes else part

    def _add(self, shape: Shape, number: int) -> None:
        count, indices = len(shape.results), self._indices[number]
        texts = [
            self._operand(shape, each, f"%k{number}_{count + n}", indices[count + n] >= 0)
            for n, each in enumerate(shape.operands)
        ]
        opcode = shape.opcode
        if opcode.startswith("@"):
            opcode, texts = self._caller_of(opcode[1:]), [f"intrinsic({opcode})", *texts]
        results = ", ".join(self._definition(each.name) for each in shape.results)
        flags = [each for each in shape.words if each not in _ORDER_WORDS]
        line = " ".join([*[results, "="] * bool(results), *flags, opcode, ", ".join(texts)])
        if opcode in _ACCESSES:
            value, address = (
                self._kinds[each] for each in [*(r.name for r in shape.results), *texts][:2]
            )
            type = self._random.choice([value[1], value[1], scalar(8), scalar(16), scalar(32)])
            type = type if value[1].is_scalar else value[1]
            line += f" :: ({_ACCESSES[opcode]} ({type}), addrspace {address[1].address_space})"
        self._lines.append(line)

    def _caller_of(self, name: str) -> str:
        if (intrinsic := self._target.find_intrinsic(name)) is None:
            raise NoInstance
        effects = "_W_SIDE_EFFECTS" * intrinsic.accesses_memory
        return f"G_INTRINSIC{'_CONVERGENT' * intrinsic.is_convergent}{effects}"

    def _definition(self, name: str) -> str:
        if name not in self._kinds:
            raise NoInstance
        self._defined.add(name)
        return "{}:{}({})".format(name, *self._kinds[name])

    def _operand(
        self, shape: Shape, each: Register | Call | int, spare: str, is_register: bool
    ) -> str:
        random = self._random
        if isinstance(each, Call):
            return f"{each.function}({random.choice(each.arguments)})"
        if is_register:
            name = each.name if isinstance(each, Register) else spare
            if name not in self._defined:
                self._define(name, each if isinstance(each, int) else None)
            return name
        if shape.opcode in _PREDICATES:
            kind, names = _PREDICATES[shape.opcode]
            return f"{kind}({random.choice(names.split())})"
        if shape.opcode in ("G_CONSTANT", "G_FCONSTANT"):
            size = self._kinds[shape.results[0].name][1].size
            return self._literal(shape.opcode, size, each if isinstance(each, int) else None)
        return str(each if isinstance(each, int) else random.choice([0, 1, 8, 16, 32]))

    def _literal(self, opcode: str, size: int, number: int | None) -> str:
        random = self._random
        if opcode == "G_CONSTANT":
            number = interesting_integer(random, size) if number is None else number % (1 << size)
            return f"i{size} {number - (number >> size - 1 << size)}"
        if size not in FORMATS:
            raise NoInstance
        return _float_literal(interesting_float(random, size) if number is None else number, size)

    def _define(self, name: str, number: int | None) -> None:
        """An input is a constant, or has bits that are known, or may be poison, or is anything."""
        bank, type = self._kinds[name]
        form = (
            "G_CONSTANT"
            if number is not None
            else self._random.choice(["G_CONSTANT", "G_AND", "nuw G_ADD", "", "", ""])
        )
        if form == "G_CONSTANT" and type.is_vector:
            self._kinds[f"{name}_each"] = bank, type.element
            self._define(f"{name}_each", number)
            text = "G_BUILD_VECTOR " + ", ".join([f"{name}_each"] * type.count)
        elif form == "G_CONSTANT":
            text = f"G_CONSTANT {self._literal(form, type.size, number)}"
        elif form and type.is_scalar:
            self._kinds |= dict.fromkeys([f"{name}_a", f"{name}_b"], (bank, type))
            self._transfer(f"{self._definition(f'{name}_a')} = G_LOAD ", "load", bank, type)
            self._define(f"{name}_b", interesting_integer(self._random, type.size))
            text = f"{form} {name}_a, {name}_b"
        else:
            self._transfer(f"{self._definition(name)} = G_LOAD ", "load", bank, type)
            return
        self._lines.append(f"{self._definition(name)} = {text}")

    def _transfer(self, start: str, verb: str, bank: str, type: LowLevelType) -> None:
        """Each has an address of its own. Threads share what a bank holds only once."""
        has_threads = self._target.hooks(Convention).wave_size() > 0
        is_own = self._target.hooks(Semantics).is_per_thread(None, bank) or type.size == 1
        space = (
            _SHARED_SPACE if has_threads and verb == "load" and not (is_own or bank == "_") else 0
        )
        name, size = f"%at{len(self._lines)}", self._target.pointer_size(space)
        address = _SPACING * (len(self._lines) + 16)
        self._lines.append(f"{name}:{self._banks[0]}(p{space}) = G_CONSTANT i{size} {address}")
        self._lines.append(f"{start}{name} :: ({verb} ({type}), align 1, addrspace {space})")


def _is_typed(operand: Register | Call) -> bool:
    return isinstance(operand, Register) and bool(operand.types)


def _float_literal(bits: int, size: int) -> str:
    """As the IR spells it: a `float` has the bits of a `double`."""
    if size == 16:
        return f"half 0xH{bits:04X}"
    wide = floating.convert(constant(bits, size), 64).number if size == 32 else bits
    return f"{'float' if size == 32 else 'double'} 0x{wide:016X}"
