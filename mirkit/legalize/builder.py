"""Builds generic instructions as llc's legaliser does: LLVM's `CSEMIRBuilder`.

An instruction whose inputs are constants is folded, and one that the block has already is reused.
A `Result` is a type, for a new register, or a register to define. An integer input is a register.
Registers are numbered as they are made, so the order of the calls shows in the text.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from mirkit.analysis import generic_values as values
from mirkit.analysis.generic_values import signed, unsigned
from mirkit.ir import (
    Block,
    FloatOperand,
    ImmOperand,
    Instruction,
    IntOperand,
    LowLevelType,
    MachineFunction,
    MemoryOperand,
    Operand,
    PredicateOperand,
    RegOperand,
    ShuffleMaskOperand,
    build,
    is_virtual,
    scalar,
)
from mirkit.ir import flags as flag_bits
from mirkit.legalize import folding
from mirkit.legalize.failures import Lacking, Unable
from mirkit.legalize.legality import Legality
from mirkit.legalize.reuse import Reuse, expression

if TYPE_CHECKING:
    from fractions import Fraction

Result: TypeAlias = int | LowLevelType
Input: TypeAlias = int | Operand
WITHIN_OBJECT = flag_bits.NO_UNSIGNED_WRAP | flag_bits.IN_BOUNDS


class GenericBuilder:
    """It inserts in `block`, before `next`. Without `reuse` it neither reuses nor folds."""

    block: Block

    def __init__(self, function: MachineFunction, reuse: Reuse | None = None) -> None:
        self.function = function
        self.registers = function.registers
        self.target = function.target
        self.legality = function.target.hooks(Legality)
        self.reuse = reuse
        self.next: Instruction | None = None
        self.location = ""
        self.line = 0
        self.is_moving = False
        """Whether what the listeners hear is only a reused instruction that moves up."""

    # Where

    def at(self, instr: Instruction) -> None:
        """Build before it, with its debug location."""
        self.block, self.next = instr.block, instr
        self.location, self.line = instr.debug_location, instr.line

    def move_to(self, block: Block, before: Instruction | None) -> None:
        self.block, self.next = block, before

    # Asking

    def type(self, value: Result) -> LowLevelType:
        ty = value if isinstance(value, LowLevelType) else self.registers[value].type
        if ty is None:
            raise Unable
        return ty

    def size(self, value: Result) -> int:
        return self.type(value).size

    def definition(self, reg: int, *opcodes: str) -> Instruction | None:
        """The newest, while a step has two. With `opcodes`, it must have one of them."""
        defs = self.registers[reg].defs
        if not (defs and is_virtual(reg)):
            return None
        instr = next(reversed(defs)).instr
        return instr if not opcodes or instr.opcode.name in opcodes else None

    def source(self, reg: int) -> int:
        """Through copies."""
        return values.source(self.registers, reg)

    def source_definition(self, reg: int, *opcodes: str) -> Instruction | None:
        return self.definition(self.source(reg), *opcodes)

    def known_constant(self, reg: int) -> int | None:
        """The signed value, through copies and casts."""
        return values.constant(self.registers, reg)

    def literal(self, reg: int) -> int | None:
        """The signed value, if a `G_CONSTANT` defines the register itself."""
        instr = self.definition(reg, "G_CONSTANT")
        number = instr.operands[1] if instr else None
        return number.value if isinstance(number, IntOperand) else None

    def float_literal(self, reg: int) -> int | None:
        """The bits, if a `G_FCONSTANT` defines the register itself."""
        instr = self.definition(reg, "G_FCONSTANT")
        number = instr.operands[1] if instr else None
        return in_order(number.bits, self.size(reg)) if isinstance(number, FloatOperand) else None

    # Any instruction

    def new(self, ty: LowLevelType) -> int:
        return self.registers.create(type=ty)

    def emit(
        self, name: str, results: Sequence[Result], inputs: Sequence[Input] = (), flags: int = 0
    ) -> Instruction:
        """Exactly this instruction, neither folded nor reused."""
        create = self.registers.create
        operands: list[Operand] = [
            RegOperand(each if isinstance(each, int) else create(type=each), 0, True)
            for each in results
        ]
        operands += [RegOperand(each) if isinstance(each, int) else each for each in inputs]
        instr = build(self.target.opcode(name), *operands)
        instr.flags, instr.line = flags, self.line
        if name not in ("G_CONSTANT", "G_FCONSTANT"):
            instr.debug_location = self.location
        return self.block.insert(self.next, instr)

    def multi(
        self, name: str, results: Sequence[Result], *inputs: Input, flags: int = 0
    ) -> list[int]:
        """An instruction with any number of results, or an equal one."""
        reuse = self.reuse
        if reuse is not None and name in reuse.opcodes:
            if len(results) > 1 and any(isinstance(each, int) for each in results):
                # Reuse would cost a copy for each result.
                reuse.forget(instr := self.emit(name, results, inputs, flags))
                return [each.reg for each in instr.reg_operands[: len(results)]]
            kinds = [reuse.kind(each) if isinstance(each, int) else each for each in results]
            equal = reuse.find(expression(self.block, name, kinds, inputs, flags))
            if equal is not None:
                self._bring_above(equal, reuse)
                if isinstance(results[0], int):
                    return [self.copy(results[0], equal.reg(0))]
                if self.location and equal.debug_location != self.location:
                    equal.debug_location = ""
                return [each.reg for each in equal.reg_operands[: len(results)]]
        instr = self.emit(name, results, inputs, flags)
        return [each.reg for each in instr.reg_operands[: len(results)]]

    def _bring_above(self, instr: Instruction, reuse: Reuse) -> None:
        if instr is self.next:
            self.next = instr.next
        elif self.next is not None and not reuse.is_above(instr, self.next):
            if instr.debug_location != self.location:
                instr.debug_location = ""
            self.is_moving = True
            self.block.move(self.next, instr)
            self.is_moving = False

    def op(self, name: str, result: Result, *inputs: Input, flags: int = 0) -> int:
        """An instruction with one result, or an equal one, or its value."""
        if self.reuse is not None and name in folding.FOLDED:
            folded = self._fold(name, result, inputs)
            if folded is not None:
                return folded
        return self.multi(name, (result,), *inputs, flags=flags)[0]

    def like(self, name: str, first: int, *rest: Input, to: int = 0, flags: int = 0) -> int:
        """`op`, where the result is `to`, or else has the type of the first input."""
        return self.op(name, to or self.type(first), first, *rest, flags=flags)

    # Folding

    def _literals(self, reg: int, floats: bool = False) -> list[int] | None:
        """The signed value of each element."""
        parts = [reg]
        if self.type(reg).is_vector:
            whole = self.source_definition(reg, "G_BUILD_VECTOR")
            if whole is None:
                return None
            parts = [each.reg for each in whole.reg_operands[1:]]
        found = []
        for part in parts:
            value = self.literal(part)
            if value is None and floats and (bits := self.float_literal(part)) is not None:
                value = signed(bits, self.size(part))
            if value is None:
                return None
            found.append(value)
        return found

    def _fold(self, name: str, result: Result, inputs: Sequence[Input]) -> int | None:
        regs = [each for each in inputs if isinstance(each, int)]
        if name in folding.FLOATING:
            return self._fold_floats(name, result, regs[0], regs[1])
        ty, is_binary = self.type(regs[0]), name in folding.BINARY
        size = ty.element.size
        xs, ys = self._literals(regs[0], is_binary), self._literals(regs[-1], is_binary)
        if xs is None or ys is None:
            return None
        if is_binary:
            if ty.address_space >= 0 and self.is_non_integral(ty.address_space):
                return None
            if name in folding.SHIFTS:
                ys = [unsigned(y, self.type(regs[1]).element.size) for y in ys]
            maybe = [folding.BINARY[name](x, y, size) for x, y in zip(xs, ys, strict=True)]
            numbers = [each for each in maybe if each is not None]
            if len(numbers) < len(maybe):
                return None
        elif name in folding.COUNTS:
            numbers = [folding.COUNTS[name](x, size) for x in xs]
        elif isinstance(predicate := inputs[0], PredicateOperand):
            true = self.legality.true_value(ty.is_vector, False) or 1
            pairs = zip(xs, ys, strict=True)
            numbers = [true * folding.compare(predicate.name, x, y, size) for x, y in pairs]
        elif ty.is_vector:
            return None
        elif isinstance(width := inputs[-1], ImmOperand):
            numbers = [signed(xs[0], width.value)]
        else:
            return self.fconstant(result, xs[0] if name == "G_SITOFP" else unsigned(xs[0], size))
        if not ty.is_vector:
            return self.constant(result, numbers[0])
        element = self.type(result).element
        return self.op("G_BUILD_VECTOR", result, *[self.constant(element, n) for n in numbers])

    def _fold_floats(self, name: str, result: Result, left: int, right: int) -> int | None:
        x, y = self.float_literal(left), self.float_literal(right)
        if x is None or y is None or self.size(left) == 80:
            return None
        bits = folding.floating(name, x, y, self.size(left), self.size(right))
        return None if bits is None else self.fconstant_bits(result, bits)

    def is_non_integral(self, address_space: int) -> bool:
        """Whether its pointers may not be made integers."""
        parts = self.target.data_layout.split("-")
        return any(p.startswith("ni:") and str(address_space) in p.split(":") for p in parts)

    # Constants

    def constant(self, result: Result, value: int) -> int:
        """In each element of a vector."""
        ty = self.type(result)
        if ty.is_vector:
            return self.splat(result, self.constant(ty.element, value))
        return self.op("G_CONSTANT", result, IntOperand(ty.size, value))

    def fconstant(self, result: Result, value: float | Fraction) -> int:
        from mirkit.legalize import floats

        size = self.type(result).element.size
        if size not in floats.FORMATS:
            raise Lacking(f"floating-point constants of {size} bits")
        return self.fconstant_bits(result, floats.encode(value, size))

    def fconstant_bits(self, result: Result, bits: int) -> int:
        ty = self.type(result)
        if ty.is_vector:
            return self.splat(result, self.fconstant_bits(ty.element, bits))
        name = {16: "half", 32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}[ty.size]
        return self.op("G_FCONSTANT", result, FloatOperand(name, in_order(bits, ty.size)))

    def vscale(self, result: Result, factor: int) -> int:
        return self.op("G_VSCALE", result, IntOperand(self.size(result), factor))

    def undef(self, result: Result) -> int:
        return self.op("G_IMPLICIT_DEF", result)

    def splat(self, result: Result, element: int) -> int:
        ty = self.type(result)
        if ty.is_scalable:
            return self.op("G_SPLAT_VECTOR", result, element)
        return self.op("G_BUILD_VECTOR", result, *[element] * ty.count)

    # Casts

    def copy(self, result: Result, x: int) -> int:
        return self.emit("COPY", (result,), (x,)).reg(0)

    def trunc(self, result: Result, x: int) -> int:
        return self.op("G_TRUNC", result, x)

    def anyext(self, result: Result, x: int) -> int:
        return self.op("G_ANYEXT", result, x)

    def zext(self, result: Result, x: int) -> int:
        return self.op("G_ZEXT", result, x)

    def sext(self, result: Result, x: int) -> int:
        return self.op("G_SEXT", result, x)

    def bitcast(self, result: Result, x: int) -> int:
        return self.op("G_BITCAST", result, x)

    def resize(self, extension: str, result: Result, x: int) -> int:
        """That extension, a truncation or a copy, as the sizes require."""
        change = self.size(result) - self.size(x)
        return self.op(extension if change > 0 else "G_TRUNC" if change else "COPY", result, x)

    def cast(self, result: Result, x: int) -> int:
        """The same bits in another type."""
        to, was = self.type(result), self.type(x)
        if to is was:
            return self.copy(result, x)
        if was.element.is_pointer != to.element.is_pointer:
            return self.op("G_INTTOPTR" if to.element.is_pointer else "G_PTRTOINT", result, x)
        return self.bitcast(result, x)

    def sext_inreg(self, x: int, bits: int, to: int = 0) -> int:
        return self.like("G_SEXT_INREG", x, ImmOperand(bits), to=to)

    def zext_inreg(self, x: int, bits: int, to: int = 0) -> int:
        return self.and_(x, self.constant(self.type(x), (1 << bits) - 1), to)

    def bool_extension(self, is_vector: bool, is_float: bool) -> str:
        return ("G_ANYEXT", "G_ZEXT", "G_SEXT")[self.legality.true_value(is_vector, is_float)]

    # Parts

    def merge(self, result: Result, parts: Sequence[int]) -> int:
        """`G_MERGE_VALUES`, `G_BUILD_VECTOR` or `G_CONCAT_VECTORS`, as the types require."""
        if not self.type(result).is_vector:
            return self.op("G_MERGE_VALUES", result, *parts)
        is_concat = self.type(parts[0]).is_vector
        return self.op("G_CONCAT_VECTORS" if is_concat else "G_BUILD_VECTOR", result, *parts)

    def unmerge(self, part: LowLevelType, x: int) -> list[int]:
        return self.multi("G_UNMERGE_VALUES", [part] * (self.size(x) // part.size), x)

    def unmerge_into(self, results: Sequence[Result], x: int) -> list[int]:
        return self.multi("G_UNMERGE_VALUES", results, x)

    def extract(self, result: Result, x: int, offset: int) -> int:
        if self.size(result) == self.size(x):
            return self.cast(result, x)
        return self.emit("G_EXTRACT", (result,), (x, ImmOperand(offset))).reg(0)

    def insert(self, result: Result, whole: int, part: int, offset: int) -> int:
        if self.size(result) == self.size(part):
            return self.cast(result, part)
        return self.op("G_INSERT", result, whole, part, ImmOperand(offset))

    def pad_vector(self, result: Result, x: int) -> int:
        """With undefined elements."""
        ty = self.type(x)
        parts = self.unmerge(ty.element, x) if ty.is_vector else [x]
        padding = [self.undef(ty.element)] * (self.type(result).count - len(parts))
        return self.merge(result, parts + padding)

    def trim_vector(self, result: Result, x: int) -> int:
        """Its first elements."""
        parts, ty = self.unmerge(self.type(x).element, x), self.type(result)
        return (
            self.merge(result, parts[: ty.count]) if ty.is_vector else self.copy(result, parts[0])
        )

    def element(self, x: int, index: int, to: int = 0) -> int:
        """`index` is a register."""
        return self.op("G_EXTRACT_VECTOR_ELT", to or self.type(x).element, x, index)

    def with_element(self, x: int, value: int, index: int, to: int = 0) -> int:
        return self.like("G_INSERT_VECTOR_ELT", x, value, index, to=to)

    def shuffle(self, result: Result, x: int, y: int, mask: Sequence[int]) -> int:
        return self.op("G_SHUFFLE_VECTOR", result, x, y, ShuffleMaskOperand(tuple(mask)))

    def shuffle_splat(self, ty: LowLevelType, element: int) -> int:
        empty = self.undef(ty)
        first = self.with_element(empty, element, self.constant(scalar(64), 0))
        return self.shuffle(ty, first, empty, [0] * ty.count)

    # Arithmetic. The result is `to`, or else has the type of the first input.

    def add(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_ADD", x, y, to=to, flags=flags)

    def sub(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_SUB", x, y, to=to, flags=flags)

    def mul(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_MUL", x, y, to=to, flags=flags)

    def and_(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_AND", x, y, to=to, flags=flags)

    def or_(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_OR", x, y, to=to, flags=flags)

    def xor(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_XOR", x, y, to=to, flags=flags)

    def shl(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_SHL", x, y, to=to, flags=flags)

    def lshr(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_LSHR", x, y, to=to, flags=flags)

    def ashr(self, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_ASHR", x, y, to=to, flags=flags)

    def not_(self, x: int, to: int = 0) -> int:
        return self.xor(x, self.constant(self.type(x), -1), to)

    def neg(self, x: int, to: int = 0) -> int:
        return self.sub(self.constant(self.type(x), 0), x, to)

    def icmp(self, predicate: str, result: Result, x: int, y: int, flags: int = 0) -> int:
        return self.op("G_ICMP", result, PredicateOperand(predicate), x, y, flags=flags)

    def fcmp(self, predicate: str, result: Result, x: int, y: int, flags: int = 0) -> int:
        return self.op("G_FCMP", result, PredicateOperand(predicate, True), x, y, flags=flags)

    def select(self, condition: int, x: int, y: int, to: int = 0, flags: int = 0) -> int:
        return self.op("G_SELECT", to or self.type(x), condition, x, y, flags=flags)

    # Memory

    def ptr_add(self, base: int, offset: int, to: int = 0, flags: int = 0) -> int:
        return self.like("G_PTR_ADD", base, offset, to=to, flags=flags)

    def offset_pointer(self, base: int, offset: int, flags: int = WITHIN_OBJECT) -> int:
        """`base` itself for 0. The sum is numbered before its constant."""
        if not offset:
            return base
        result = self.new(self.type(base))
        return self.ptr_add(base, self.constant(scalar(self.size(base)), offset), result, flags)

    def load(
        self, result: Result, address: int, memory: MemoryOperand, name: str = "G_LOAD"
    ) -> int:
        instr = self.emit(name, (result,), (address,))
        instr.memory_operands = (memory,)
        return instr.reg(0)

    def store(self, value: int, address: int, memory: MemoryOperand) -> None:
        self.emit("G_STORE", (), (value, address)).memory_operands = (memory,)


def in_order(bits: int, size: int) -> int:
    """Between a number's bits and a `FloatOperand`'s, where an fp128 has its low half first."""
    return bits >> 64 | unsigned(bits, 64) << 64 if size == 128 else bits


def memory_part(memory: MemoryOperand, offset: int, ty: LowLevelType) -> MemoryOperand:
    """An access of `ty`, `offset` bytes further on. The range of the whole value is dropped."""
    alignment = memory.base_alignment
    if not memory.base:
        alignment = (alignment | offset) & -(alignment | offset)
    part = without_range(memory)
    return part._replace(type=ty, offset=memory.offset + offset, base_alignment=alignment)


def without_range(memory: MemoryOperand) -> MemoryOperand:
    return memory._replace(metadata=tuple(each for each in memory.metadata if each[0] != "range"))


def memory_as(memory: MemoryOperand, ty: LowLevelType) -> MemoryOperand:
    """An access of another type at the same address, of which nothing more is known."""
    return memory._replace(type=ty, metadata=())


def loading(memory: MemoryOperand, ty: LowLevelType) -> MemoryOperand:
    return memory._replace(type=ty, is_load=True, is_store=False)


def storing(memory: MemoryOperand, ty: LowLevelType) -> MemoryOperand:
    return memory._replace(type=ty, is_load=False, is_store=True)
