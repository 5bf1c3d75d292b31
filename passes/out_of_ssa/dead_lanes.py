"""`detect-dead-lanes`: find the lanes that are never read, or never written, behind copies.

    %1 = REG_SEQUENCE %a, sub0, %b, sub1      %b becomes undef, and its definition dead
    USE %1.sub0

Used lanes flow backwards through the instructions that will become copies, and defined lanes flow
forwards. Both sets start small and grow to a fixed point. A copy between classes whose lanes do not
correspond passes nothing on: it is taken to use and define all of them.
"""

from mirkit.analysis import Dominators, Loops
from mirkit.description import ALL_LANES
from mirkit.ir import Instruction, MachineFunction, RegOperand, is_virtual
from mirkit.pipeline import Pass

_COPY_LIKE = frozenset({"COPY", "PHI", "INSERT_SUBREG", "REG_SEQUENCE", "EXTRACT_SUBREG"})


class DetectDeadLanes(Pass):
    """Mark definitions dead and uses undef where none of their lanes matters."""

    name = "detect-dead-lanes"
    preserves = (Dominators, Loops)
    takes_generic = False

    def run(self, function: MachineFunction) -> None:
        # An input of a cross-class copy that became undef may let more lanes die.
        while function.registers.tracks_subregs and LaneFlow(function).mark_operands():
            pass


def _destination_index(source: RegOperand) -> int:
    """The part of a copy-like instruction's result that this input becomes; 0 for all of it."""
    instr = source.instr
    if instr.opcode.name == "REG_SEQUENCE":
        return instr.imm(source.index + 1)
    return instr.imm(3) if instr.opcode.name == "INSERT_SUBREG" and source.index == 2 else 0


def _virtual_result(instr: Instruction) -> int:
    """The virtual register that a copy-like instruction defines; 0 for any other instruction."""
    return instr.reg(0) if instr.opcode.name in _COPY_LIKE and is_virtual(instr.reg(0)) else 0


class LaneFlow:
    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._registers = registers = function.registers
        self._target = function.target
        self._copies: dict[int, Instruction] = {}
        for reg in registers.virtuals():
            instr = self._only_definition(reg)
            if instr is not None and instr.opcode.name in _COPY_LIKE:
                self._copies[reg] = instr
        self._defined = {reg: self._defined_at_first(reg) for reg in registers.virtuals()}
        self._used = {reg: self._used_at_first(reg) for reg in registers.virtuals()}
        self._pending = dict.fromkeys(self._copies)
        while self._pending:
            self._propagate(self._pending.popitem()[0])

    def undefined_but_used(self, reg: int) -> int:
        return self._used[reg] & ~self._defined[reg]

    def mark_operands(self) -> bool:
        """True if another round may find more."""
        is_worth_repeating = False
        for instr in self._function.instructions():
            for operand in instr.reg_operands:
                if not is_virtual(operand.reg) or instr.is_inside_bundle:
                    continue
                used = self._used[operand.reg]
                operand.is_dead |= operand.is_def and not used
                if not operand.reads:
                    continue
                if not used & self._defined[operand.reg] & self._target.lane_mask(operand.subreg):
                    operand.is_undef = True
                elif not operand.is_def and (result := _virtual_result(instr)) in self._copies:
                    operand.is_undef = not self._backwards(operand, self._used[result])
                    is_worth_repeating |= operand.is_undef and self._crosses_classes(operand)
        return is_worth_repeating

    def _only_definition(self, reg: int) -> Instruction | None:
        defs = self._registers[reg].defs
        return next(iter(defs)).instr if len(defs) == 1 else None

    def _defined_at_first(self, reg: int) -> int:
        instr = self._only_definition(reg)
        if instr is None:
            return ALL_LANES
        if instr.opcode.name == "IMPLICIT_DEF" or self._registers.defs(reg)[0].is_dead:
            return 0
        if reg not in self._copies:
            return self._registers.lanes(reg)
        lanes = 0
        for source in instr.uses():
            if not source.reg or not source.reads:
                continue
            if not is_virtual(source.reg) or self._crosses_classes(source):
                lanes |= self._forwards(source, ALL_LANES)
            elif source.reg not in self._copies:
                origin = self._only_definition(source.reg)
                if origin is None or origin.opcode.name != "IMPLICIT_DEF":
                    lanes |= self._read_by(source, self._registers.lanes(source.reg))
        return lanes

    def _used_at_first(self, reg: int) -> int:
        lanes = 0
        for use in self._registers[reg].uses:
            if not use.reads or use.instr.opcode.name == "KILL":
                continue
            if _virtual_result(use.instr) in self._copies and not self._crosses_classes(use):
                continue
            if not use.subreg:
                return self._registers.lanes(reg)
            lanes |= self._target.lane_mask(use.subreg)
        return lanes

    def _propagate(self, reg: int) -> None:
        for source in self._copies[reg].uses():
            if is_virtual(source.reg) and source.reads:
                lanes = self._backwards(source, self._used[reg])
                self._grow(self._used, source.reg, self._target.compose_lanes(source.subreg, lanes))
        for use in self._registers[reg].uses:
            if use.reads and (result := _virtual_result(use.instr)) in self._copies:
                self._grow(self._defined, result, self._read_by(use, self._defined[reg]))

    def _grow(self, sets: dict[int, int], reg: int, lanes: int) -> None:
        if added := lanes & self._registers.lanes(reg) & ~sets[reg]:
            sets[reg] |= added
            if reg in self._copies:
                self._pending[reg] = None

    def _read_by(self, source: RegOperand, lanes: int) -> int:
        return self._forwards(source, self._target.reverse_compose_lanes(source.subreg, lanes))

    def _forwards(self, source: RegOperand, lanes: int) -> int:
        """The lanes of the result that these lanes of an input define."""
        instr, target = source.instr, self._target
        if index := _destination_index(source):
            lanes = target.compose_lanes(index, lanes) & target.lane_mask(index)
        elif instr.opcode.name == "INSERT_SUBREG":
            lanes &= ~target.lane_mask(instr.imm(3))
        elif instr.opcode.name == "EXTRACT_SUBREG":
            lanes = target.reverse_compose_lanes(instr.imm(2), lanes)
        return lanes & self._registers.lanes(instr.reg(0))

    def _backwards(self, source: RegOperand, lanes: int) -> int:
        """The lanes of an input that these lanes of the result need."""
        instr, target = source.instr, self._target
        if index := _destination_index(source):
            return target.reverse_compose_lanes(index, lanes)
        if instr.opcode.name == "INSERT_SUBREG":
            result = self._registers.class_of(instr.reg(0))
            if not result.is_covered_by_subregs:
                return result.lane_mask
            return lanes & ~target.lane_mask(instr.imm(3))
        if instr.opcode.name == "EXTRACT_SUBREG":
            return target.compose_lanes(instr.imm(2), lanes)
        return lanes

    def _crosses_classes(self, source: RegOperand) -> bool:
        instr, target = source.instr, self._target
        origin, result = (
            self._registers.class_of(source.reg),
            self._registers.class_of(instr.reg(0)),
        )
        if origin is result:
            return False
        read, written = source.subreg, _destination_index(source)
        if instr.opcode.name == "EXTRACT_SUBREG":
            read = target.compose_subregs(instr.imm(2), read)
        if read and written:
            return target.common_superclass(origin, read, result, written) is None
        if read:
            return target.matching_superclass(origin, result, read) is None
        if written:
            return target.matching_superclass(result, origin, written) is None
        return target.common_subclass(origin, result) is None
