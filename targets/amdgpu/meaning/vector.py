"""The vector unit's encodings: how operands reach an operation, and its results their registers.

An instruction is read by its operands' names, so VOP1, VOP2, VOP3, SDWA, DPP and each half of a
dual-issue pair are one case, in which a missing field does nothing.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from mirkit.description import Opcode
from mirkit.ir import ImmOperand, Operand, RegOperand, is_physical
from mirkit.meaning import (
    NoMeaning,
    Step,
    Table,
    Term,
    concat,
    constant,
    floating,
    integers,
    select,
    threads,
    undefined,
)
from mirkit.meaning.terms import any_of

from ..subtarget import generation
from . import integer, reals  # noqa: F401  They fill the table.
from .lanes import permutation
from .operations import OPERATIONS, Operation, Type
from .scalar import compare
from .wave import active, info_of, mask_register, read_truth, scalar, set_active, write_truth

TABLE = Table()

_NEGATE, _ABSOLUTE, _HIGH, _HIGH_RESULT, _EXTEND = 1, 2, 4, 8, 16
_SOURCES = ("src0", "src1", "src2", "imm")
_ENCODING = "(?:_gfx9|_gfx11|_opsel|_nosdst|_t16|_fake16|_IMM|_PSEUDO|_e32|_e64|_sdwa|_dpp)*"
# An SDWA selector's first bit and size.
_SELECTED = (0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)
_PREDICATES = {
    **{name: f"o{name.lower()}" for name in ("LT", "EQ", "LE", "GT", "GE")},
    "LG": "one",
    "O": "ord",
    "U": "uno",
    "F": "false",
    "TRU": "true",
    "T": "true",
    "NGE": "ult",
    "NLG": "ueq",
    "NGT": "ule",
    "NLE": "ugt",
    "NEQ": "une",
    "NLT": "uge",
}
# On gfx9, these leave the top of their register alone, and older 16-bit operations clear it.
_KEEPS_TOP = re.compile("V_(MA[CD]|FMA|DIV_FIXUP)")


def flushed(step: Step, value: Term, is_input: bool) -> Term:
    """As the function's mode has it. That is read from the register only if the code changes it."""
    mode, bit = info_of(step).mode, 4 + 2 * (value.width != 32) + (not is_input)
    if step.function.registers[step.target.register("mode")].defs:
        return select(step.read_register("mode")[bit], value, floating.flushed(value))
    return value if mode[bit - 2] else floating.flushed(value)


def clamped(step: Step, value: Term) -> Term:
    one, is_nan = floating.literal(1, value.width), floating.is_nan(value)
    inside = select(value.sign, 0, integers.minimum(value, one, False))
    return select(is_nan, 0 if info_of(step).mode.dx10_clamp else floating.quieted(value), inside)


def computed(
    step: Step, operation: Operation, values: Sequence[Term], clamps: int = 0
) -> list[Term]:
    def flush(value: Term, type: Type, is_input: bool) -> Term:
        if type.kind != "f":
            return value
        return (
            floating.flushed(value) if operation.always_flushes else flushed(step, value, is_input)
        )

    first, compute = operation.results[0], operation.compute
    values = [flush(*pair, True) for pair in zip(values, operation.sources, strict=True)]
    if clamps and operation.can_saturate:
        exact = compute(*(each.extend(2 * first.width + 2, first.kind == "i") for each in values))
        return [integers.saturate(exact, first.width, first.kind == "i")]
    both = compute(info_of(step).mode.ieee, *values) if operation.takes_mode else compute(*values)
    result = flush(both[: first.width], first, False)
    rest = [both[first.width] for _ in operation.results[1:]]
    if clamps and first.kind == "f":
        result = clamped(step, result)
    elif clamps and rest and first.width == 32:
        result = select(rest[0], constant(-("ADD" in step.instr.opcode.name), 32), result)
    elif clamps:
        raise NoMeaning("mirkit does not know how it clamps")
    return [result, *rest]


class _Fields:
    """An instruction's operands, or those of one half of a pair, by name."""

    def __init__(self, step: Step, opcode: Opcode, operands: Sequence[Operand]) -> None:
        self.step = step
        self.opcode = opcode
        self.named = {
            info.name or f"src{n - 1}": each
            for n, (info, each) in enumerate(zip(opcode.operands, operands, strict=False))
        }
        self.sources = [name for name in self.named if name in _SOURCES]

    @staticmethod
    def of(step: Step) -> _Fields:
        return _Fields(step, step.instr.opcode, step.instr.operands)

    def number(self, name: str, default: int = 0) -> int:
        return self.step.imm(self.named[name]) if name in self.named else default

    def is_half(self, name: str) -> bool:
        operand = self.named[name]
        return isinstance(operand, RegOperand) and self.step.width(operand) == 16

    def inputs(self, types: Sequence[Type]) -> list[Term]:
        """A mask that no operand names is VCC."""
        values = [self._input(*pair) for pair in zip(self.sources, types, strict=False)]
        vcc = threads.own_bit(self.step.read_register(mask_register(self.step, "vcc")))
        return values + [vcc] * (len(types) - len(values))

    def _input(self, name: str, type: Type) -> Term:
        if type.kind == "m":
            return read_truth(self.step, self.named[name])
        modifiers = self.number(f"{name}_modifiers")
        value = scalar(self.step, self.named[name], max(type.width, 32))
        if name == "src0" and "dpp_ctrl" in self.named:
            lane, is_valid = permutation(self.step, self.number("dpp_ctrl"))
            value = select(is_valid, threads.read_lane(value, lane), 0)
        if f"{name}_sel" in self.named:
            low, size = _SELECTED[self.number(f"{name}_sel")]
            value = value[low : low + size].extend(32, bool(modifiers & _EXTEND))
        elif modifiers & _HIGH and not self.is_half(name):
            if type.width > 16:
                raise NoMeaning("it chooses a half of a source that has none")
            value = value[16:]
        return modified(value[: type.width], modifiers)

    def write(self, value: Term) -> None:
        step, result = self.step, next(iter(self.named.values()))
        if "dst_sel" in self.named:
            value = self._placed(value)
        elif value.width < step.width(result):
            is_old = generation(step.target) <= 9 and "op_sel" not in self.named
            if self.number("src0_modifiers") & _HIGH_RESULT:
                value = concat(undefined(16), value)
            elif is_old and not _KEEPS_TOP.match(self.opcode.name):
                value = value.zext(32)
        if "dpp_ctrl" in self.named:
            old = step.read(self.named.get("old") or self.named["src2"], value.width)
            value = select(self._is_written(), value, old)
        step.write(result, value)

    def _placed(self, value: Term) -> Term:
        (low, size), unused = _SELECTED[self.number("dst_sel")], self.number("dst_unused")
        part = value.zext(size)
        if unused < 2:
            return part.extend(32, unused == 1) << low
        kept = [
            each for each in self.step.instr.uses() if each.is_implicit and not _is_ambient(each)
        ]
        if not kept:
            raise NoMeaning("no operand has the bits that it preserves")
        return self.step.read(kept[-1], 32).replaced(low, part)

    def _is_written(self) -> Term:
        rows, banks = (constant(self.number(each), 4) for each in ("row_mask", "bank_mask"))
        is_valid = permutation(self.step, self.number("dpp_ctrl"))[1] | self.number("bound_ctrl")
        return (rows >> threads.LANE[4:6])[0] & (banks >> threads.LANE[2:4])[0] & is_valid

    def write_mask(self, bit: Term) -> None:
        if "sdst" in self.named:
            write_truth(self.step, self.named["sdst"], bit)
        elif "nosdst" not in self.opcode.name:
            mask = threads.ballot(bit, active(self.step))
            self.step.write_register(mask_register(self.step, "vcc"), mask)

    def perform(self, operation: Operation) -> None:
        if len(operation.results) > 1 and "dpp_ctrl" in self.named:
            raise NoMeaning("mirkit does not know the carries of the threads that it skips")
        scale, clamps = self.number("omod"), self.number("clamp")
        result, *bits = computed(
            self.step, operation, self.inputs(operation.sources), clamps * (not scale)
        )
        if scale:
            result = self._scaled(result, operation.results[0], scale)
            result = clamped(self.step, result) if clamps else result
        self.write(result)
        for bit in bits:
            self.write_mask(bit)

    def _scaled(self, value: Term, type: Type, code: int) -> Term:
        mode = info_of(self.step).mode
        if type.kind != "f" or mode.ieee or mode[3 if type.width == 32 else 5]:
            raise NoMeaning("its output modifier does not work in this mode")
        product = floating.flushed(floating.scale(value, constant((1, 2, -1)[code - 1], 32)))
        return select(floating.is_zero(product), 0, floating.propagating(product, value))


def _is_ambient(operand: RegOperand) -> bool:
    name = (
        operand.instr.function.target.register_name(operand.reg) if is_physical(operand.reg) else ""
    )
    return name.startswith(("exec", "mode", "vcc"))


def modified(value: Term, modifiers: int) -> Term:
    value = floating.absolute(value) if modifiers & _ABSOLUTE else value
    return floating.negate(value) if modifiers & _NEGATE else value


@TABLE.meaning(f"A?V_({'|'.join(OPERATIONS)}){_ENCODING}")
def _plain(step: Step, name: str) -> None:
    fields = _Fields.of(step)
    modifiers = {fields.number(f"{each}_modifiers", _HIGH_RESULT) for each in fields.sources[:2]}
    if "DOT" in name and modifiers - {_HIGH_RESULT, *[0] * ("DOT2_" not in name)}:
        raise NoMeaning("mirkit does not know what its modifiers do to packed sources")
    fields.perform(OPERATIONS[name])


@TABLE.meaning(r"V_DUAL_(\w+)_X_(\w+)_gfx11")
def _dual(step: Step, *names: str) -> None:
    sources = step.inputs
    for result, name in enumerate(names):
        opcode, operation = (
            step.target.opcode(f"V_{name}"),
            OPERATIONS.get(name.removesuffix("_e32")),
        )
        if operation is None:
            raise NoMeaning(f"V_{name} has none")
        count = len(opcode.operands) - 1
        _Fields(step, opcode, [step.operand(result), *sources[:count]]).perform(operation)
        sources = sources[count:]


def classify(value: Term, mask: Term) -> Term:
    return any_of(test & mask[bit] for bit, test in enumerate(floating.classes(value)))


@TABLE.meaning(f"V_CMP(X?)_({'|'.join(_PREDICATES)}|NE|CLASS)_([FIU])(16|32|64){_ENCODING}")
def _compare(step: Step, narrows: str, name: str, kind: str, size: str) -> None:
    fields, type = _Fields.of(step), Type(kind.lower(), int(size))
    if "dpp_ctrl" in fields.named:
        raise NoMeaning("mirkit does not know the bits of the threads that it skips")
    a, b = fields.inputs([type, Type("b", 16) if name == "CLASS" else type])
    if name == "CLASS":
        bit = classify(a, b)
    elif kind == "F":
        bit = floating.compare(_PREDICATES[name], flushed(step, a, True), flushed(step, b, True))
    else:
        bit = constant(name == "T", 1) if name in "FT" else compare(name, a, b, kind == "I")
    fields.write_mask(bit)
    if narrows:
        set_active(step, threads.ballot(bit, active(step)))


def _halves(fields: _Fields, name: str, size: int) -> list[Term]:
    """Each has a bit that chooses it, and one that negates it."""
    operand, modifiers = fields.named[name], fields.number(f"{name}_modifiers", _HIGH_RESULT)
    whole = fields.step.read(operand, 2 * size)
    whole = whole[:32].anyext(64) if size == 32 and isinstance(operand, ImmOperand) else whole
    return [
        modified(whole.split(size)[bool(modifiers & _HIGH << n)], modifiers >> n & _NEGATE)
        for n in (0, 1)
    ]


@TABLE.meaning(
    f"V_PK_({'|'.join(name for name in OPERATIONS if name[-2:] in ('16', '32'))})(?:_e32)?"
)
def _packed(step: Step, name: str) -> None:
    fields, operation = _Fields.of(step), OPERATIONS[name]
    columns = [_halves(fields, each, operation.results[0].width) for each in fields.sources]
    if name == "MOV_B32":
        step.write(0, concat(columns[0][0], columns[1][0]))
        return
    halves = (
        computed(step, operation, each, fields.number("clamp"))
        for each in zip(*columns, strict=True)
    )
    step.write(0, concat(*(each[0] for each in halves)))


@TABLE.meaning("V_(FMA|MAD)_MIX(LO|HI)?_F(?:16|32)")
def _mixed(step: Step, name: str, half: str) -> None:
    """A source is a float or, with the bit for high results, one of two halves."""
    fields, widen, narrow = _Fields.of(step), OPERATIONS["CVT_F32_F16"], OPERATIONS["CVT_F16_F32"]

    def source(name: str) -> Term:
        value, modifiers = step.read(fields.named[name], 32), fields.number(f"{name}_modifiers")
        if modifiers & _HIGH_RESULT:
            (value,) = computed(step, widen, [value.split(16)[bool(modifiers & _HIGH)]])
        return modified(value, modifiers)

    clamps = fields.number("clamp")
    (result,) = computed(step, OPERATIONS[f"{name}_F32"], [*map(source, fields.sources)], clamps)
    if half:
        result = step.read("vdst_in", 32).replaced(
            16 * (half == "HI"), *computed(step, narrow, [result])
        )
    step.write(0, result)
