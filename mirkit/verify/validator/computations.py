"""The meaning of an instruction that computes: what it reads and defines, and whether it must run.

Allocation adds implicit operands for the register around a part: `$eax = …, implicit-def $rax`.
Such a *wrapper* is no result of its own. If the instruction reads the wrapper too, the other bits
stay; if not, they are undefined. Either way, the machine may then clear those above the result.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from mirkit.analysis.places import STORAGE_SHIFT, Place, overlap, width
from mirkit.description import Opcode
from mirkit.hooks.semantics import DEFINITION, UNREAD, Form, Memory, Semantics, Upper
from mirkit.ir import (
    FIRST_VIRTUAL,
    BlockOperand,
    FrameOperand,
    ImmOperand,
    Instruction,
    MachineFunction,
    MaskOperand,
    MemoryOperand,
    MetadataOperand,
    Operand,
    RegOperand,
    StackObject,
    SymbolOperand,
    flags,
    inline_asm,
)
from mirkit.verify.validator import moves, pool
from mirkit.verify.validator.locations import Locations
from mirkit.verify.validator.values import (
    UNDEFINED,
    Bits,
    Cleared,
    Computation,
    Constant,
    Extent,
    Read,
    Result,
    Value,
    cut,
)

Item = Operand | tuple[Place, bool]
"""An operand, or a place that stands in for one, with whether it is written."""
_Definition = tuple[Place, RegOperand | None, bool]
"""Also whether the operand's physical register is the only one that will do."""

_MARKERS = frozenset(
    [
        "EH_LABEL",
        "GC_LABEL",
        "ANNOTATION_LABEL",
        "CFI_INSTRUCTION",
        "LOCAL_ESCAPE",
        "FAKE_USE",
        "INLINEASM_BR",
        # Each one may choose another value.
        "G_FREEZE",
    ]
)
_DIVISIONS = frozenset(f"G_{sign}{name}" for sign in "SU" for name in ("DIV", "REM", "DIVREM"))
_CONSTANT_MEMORY = ("constant-pool", "got")
_ASM_EFFECTS = inline_asm.HAS_SIDE_EFFECTS | inline_asm.MAY_STORE | inline_asm.MAY_LOAD


def plain_loads(instr: Instruction) -> list[MemoryOperand]:
    """Its accesses that only load, if they may be dropped or done on their own."""
    loads = [access for access in instr.memory_operands if access.is_load]
    is_plain = _are_unordered(loads) and not any(access.is_store for access in loads)
    return loads if is_plain else []


def _are_unordered(accesses: Sequence[MemoryOperand]) -> bool:
    return bool(accesses) and all(access.is_unordered for access in accesses)


def _never_changes(access: MemoryOperand) -> bool:
    if access.is_invariant and access.is_dereferenceable:
        return True
    base = access.base
    return base.is_immutable if isinstance(base, StackObject) else base in _CONSTANT_MEMORY


class Interpreter:
    def __init__(self, function: MachineFunction, locations: Locations) -> None:
        self._function = function
        self._target = function.target
        self._semantics = function.target.hooks(Semantics)
        self._locations = locations
        self._call_frame = (
            self._target.call_frame_setup_opcode,
            self._target.call_frame_destroy_opcode,
        )

    def load(self, instr: Instruction, memory: Memory, into: Place) -> Computation:
        """The bits at an address, however many are taken. Its opcode is COPY."""
        items: list[Item] = [(into, True), *memory.address]
        step = self.computation(instr, self._target.opcode("COPY"), items, plain_loads(instr))
        step.reads_memory = step.may_trap = not all(map(_never_changes, step.accesses))
        step.extent = Extent(0, memory.size, memory.alignment, memory.is_partial)
        return step

    def literal(self, instr: Instruction, number: int, size: int, into: Place) -> Computation:
        """The load of a constant of `size` bits."""
        step = self.computation(instr, self._target.opcode("COPY"), [(into, True)], ())
        step.writes = [(into, cut(((Constant(number, instr), 0, size),), 0, width(into)))]
        return step

    def computation(
        self,
        instr: Instruction,
        opcode: Opcode,
        items: Sequence[Item],
        accesses: Sequence[MemoryOperand],
    ) -> Computation:
        step = Computation(instr)
        step.is_effect = self._is_effect(instr, opcode, accesses)
        step.reads_memory = opcode.may_load and not all(map(_never_changes, accesses))
        step.may_trap = step.reads_memory or opcode.name in _DIVISIONS
        # A COPY that is no move takes one thread's value, as a convergent instruction may.
        step.is_pinned = opcode.is_convergent or opcode.is_inline_asm or instr.opcode.is_copy
        step.accesses = accesses
        if opcode.is_call:
            items = [*items, *_unnamed_results(instr)]
        definitions, wrappers = self._read_operands(step, opcode, items)
        if definitions:
            self._add_results(step, definitions, wrappers)
        if self._semantics.ambient_registers and not (step.is_effect or step.is_pinned):
            are_per_thread = (self._locations.is_per_thread(each[0][0][0]) for each in definitions)
            step.is_lane_wise = not step.reads_memory and all(are_per_thread)
        return step

    def _is_effect(
        self, instr: Instruction, opcode: Opcode, accesses: Sequence[MemoryOperand]
    ) -> bool:
        if opcode.may_store or opcode.has_side_effects or opcode.is_call or opcode.is_terminator:
            return True
        may_raise = opcode.may_raise_fp_exception and not instr.flags & flags.NO_FP_EXCEPTION
        if may_raise and not self._semantics.never_raises(opcode):
            return True
        if opcode.is_inline_asm and inline_asm.effects(instr) & _ASM_EFFECTS:
            return True
        is_marker = opcode.name in _MARKERS or opcode in self._call_frame
        return is_marker or (opcode.may_load and not _are_unordered(accesses))

    def _read_operands(
        self, step: Computation, opcode: Opcode, items: Sequence[Item]
    ) -> tuple[list[_Definition], list[RegOperand]]:
        operands: list[Hashable] = []
        definitions: list[_Definition] = []
        wrappers: list[RegOperand] = []
        declared = 0 if opcode.is_inline_asm else len(opcode.operands)
        grouped = _end_of_groups(step.instr) if opcode.is_inline_asm else 0
        is_boundary = opcode.is_call or opcode.is_return
        place_of, zeros = self._locations.of, self._locations.layout.zeros
        may_narrow = bool(self._semantics.narrow_classes)
        for index, item in enumerate(items):
            if isinstance(item, RegOperand):
                reg = item.reg
                is_implicit = item.is_implicit and index >= grouped
                if not reg:
                    # As a tied input, `$noreg` stands for an undefined value.
                    operands += [] if is_implicit else [UNREAD if item.tied else None]
                    continue
                place = place_of(item)
                is_added = is_implicit or index >= declared
                if reg >= FIRST_VIRTUAL:
                    is_fixed = False
                elif opcode.is_return or (is_boundary and (is_implicit or item.is_def)):
                    is_fixed = is_added or item.is_def
                else:
                    is_named = is_implicit or (is_added and (is_boundary or opcode.is_inline_asm))
                    is_fixed = is_named and not item.is_renamable
                if not item.is_def:
                    if may_narrow and not is_implicit:
                        place = self.narrowed(place, opcode, index)
                    read = Read(place, item, reg if is_fixed else 0)
                    # `RET undef $lr` only keeps the verifier quiet.
                    if opcode.is_return and not is_added:
                        read.is_undef = False
                    read.is_zero = place[0][0] >> STORAGE_SHIFT in zeros
                    step.reads.append(read)
                    if is_implicit:
                        step.implicit.append(read)
                    else:
                        operands.append(read)
                elif not is_implicit:
                    operands.append(DEFINITION)
                    definitions.append((place, item, is_fixed))
                elif reg not in opcode.implicit_defs and _wrapped(place, definitions) >= 0:
                    wrappers.append(item)
                else:
                    definitions.append((place, item, is_fixed))
            elif isinstance(item, Operand):
                operands.append(self._key(item, opcode))
                if isinstance(item, MaskOperand):
                    step.mask = item.mask
            elif item[1]:
                operands.append(DEFINITION)
                definitions.append((item[0], None, False))
            else:
                step.reads.append(Read(item[0]))
                operands.append(step.reads[-1])
        if opcode.is_generic:
            registers = self._function.registers
            named = (each.reg for each in step.instr.reg_operands if each.reg >= FIRST_VIRTUAL)
            operands.append(tuple(registers[reg].type for reg in named))
        step.form = Form(opcode, tuple(operands))
        return definitions, wrappers

    def narrowed(self, place: Place, opcode: Opcode, index: int) -> Place:
        rc = self._target.operand_class(opcode, index) if self._semantics.narrow_classes else None
        if rc is None or rc.name not in self._semantics.narrow_classes:
            return place
        address, size = place[0]
        return ((address, min(size, rc.size)),)

    def _key(self, operand: Operand, opcode: Opcode) -> Hashable:
        """What must be equal in both functions. Blocks are compared along with the edges."""
        if isinstance(operand, ImmOperand) and not operand.target_flags:
            return operand.value
        key: Hashable
        if isinstance(operand, BlockOperand):
            key = operand.target_flags
        elif isinstance(operand, FrameOperand):
            key = self._locations.identity(operand.object)
        elif isinstance(operand, MaskOperand):
            key = operand.mask.preserved
        elif isinstance(operand, MetadataOperand) and opcode.is_inline_asm:
            key = None
        elif isinstance(operand, SymbolOperand) and operand.kind == "const":
            key = operand.key(), pool.entry(self._function, operand)
        else:
            key = operand.key()
        return type(operand).__name__, key

    def _add_results(
        self, step: Computation, definitions: list[_Definition], wrappers: list[RegOperand]
    ) -> None:
        instr, locations, writes = step.instr, self._locations, step.writes
        named, is_partial = [], False
        for index, (_, operand, is_fixed) in enumerate(definitions):
            fixed = operand.reg if operand is not None and is_fixed else 0
            step.results.append(Result(step, index, operand, fixed))
            if operand is not None:
                named.append(operand)
                is_partial |= operand.is_undef
        for place in moves.abandoned(instr, named, locations) if is_partial else ():
            writes.append((place, ((UNDEFINED, 0, width(place)),)))
        for wrapper in wrappers:
            if not moves.is_carried(wrapper, locations):
                place = locations.of(wrapper)
                writes.append((place, ((UNDEFINED, 0, width(place)),)))
        for result in step.results:
            operand = result.operand
            if operand and (tail := locations.tail(operand.reg, operand.subreg)):
                self._write_tail(step, result, operand, tail)
        for index, (place, operand, _) in enumerate(definitions):
            if operand is not None and _is_early_clobber(operand, step.form.opcode, index):
                self._clobber_early(step, index, place, operand)
            if operand is None or not self._is_constant(operand.reg):
                value, offset = self._first_result(step) if index == 0 else (step.results[index], 0)
                size = width(place)
                bits: Bits = ((value, offset, size),)
                if self._semantics.narrow_classes and operand and not operand.is_implicit:
                    written = width(self.narrowed(place, step.form.opcode, index))
                    bits = cut(((value, offset, written),), 0, size)
                writes.append((place, bits))
        if len(definitions) > 1:
            _spoil_shared_bits(step, definitions)

    def _write_tail(
        self, step: Computation, result: Result, operand: RegOperand, tail: Place
    ) -> None:
        if self._is_constant(operand.reg):
            return
        locations = self._locations
        model = locations.model(operand.reg, operand.subreg)
        upper = self._semantics.upper_bits(step.instr.opcode, model)
        if upper is Upper.CLEARED:
            step.writes.append((tail, ((Cleared(step.instr), 0, width(tail)),)))
        elif upper is Upper.CHANGED:
            # They are more bits of the same result, whatever they are.
            start = width(locations.layout.physical(model))
            step.writes.append((tail, ((result, start, width(tail)),)))

    def _is_constant(self, reg: int) -> bool:
        return reg < FIRST_VIRTUAL and self._target.is_constant_register(reg)

    def _first_result(self, step: Computation) -> tuple[Value, int]:
        if step.is_effect or not step.form.opcode.is_rematerializable:
            return step.results[0], 0
        number = self._semantics.constant(step.form)
        if number is not None:
            return Constant(number, step.instr), 0
        if (window := self._semantics.window(step.form)) is None:
            return step.results[0], 0
        size = self._target.operand_class(step.form.opcode, 0)
        step.form, offset = window
        step.extent = Extent(offset, size.size if size else 0)
        return step.results[0], offset

    def _clobber_early(
        self, step: Computation, index: int, place: Place, definition: RegOperand
    ) -> None:
        step.early_clobbers += (index,)
        for read in step.reads:
            is_tied = read.operand is not None and read.operand.tied is definition
            if not is_tied and overlap(read.place, place):
                read.destroyer = definition
                read.destroyed += place


def _unnamed_results(instr: Instruction) -> list[RegOperand]:
    """What a call's opcode overwrites, such as the return address. The verifier does not ask."""
    declared = instr.opcode.implicit_defs
    missing = [RegOperand(reg, 0, True, True) for reg in declared if not instr.defines(reg)]
    for operand in missing:
        operand.instr = instr
    return missing


def _is_early_clobber(operand: RegOperand, opcode: Opcode, index: int) -> bool:
    is_declared = index < opcode.num_defs and opcode.operands[index].is_early_clobber
    return operand.is_early_clobber or is_declared


def _end_of_groups(instr: Instruction) -> int:
    return max((group.start + group.size + 1 for group in inline_asm.groups(instr)), default=0)


def _wrapped(place: Place, definitions: list[_Definition]) -> int:
    """The index of the first definition that overlaps `place`, or -1."""
    return next((i for i, each in enumerate(definitions) if overlap(place, each[0])), -1)


def _spoil_shared_bits(step: Computation, definitions: list[_Definition]) -> None:
    """Where two results were given the same register, neither can be relied on."""
    for index, (place, _, is_fixed) in enumerate(definitions):
        for earlier, _, is_earlier_fixed in definitions[:index]:
            if not (is_fixed and is_earlier_fixed) and overlap(place, earlier):
                step.writes.append((place, ((UNDEFINED, 0, width(place)),)))
