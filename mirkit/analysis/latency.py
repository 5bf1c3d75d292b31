"""How many cycles an instruction's results take: LLVM's `TargetSchedModel`.

The processor's model gives a latency for each definition, and says how late each input is read.
Where it is silent, what a copy or a PHI defines is free, a load takes the model's load latency,
and anything else takes one cycle. A bundle takes what its slowest member does.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mirkit.ir import Instruction, MachineFunction, RegOperand, effects, is_virtual

if TYPE_CHECKING:
    from mirkit.analysis.dependences import Dependence
    from mirkit.description.schedule import Schedule

_COPY_LIKE: Final = ("COPY", "INSERT_SUBREG", "SUBREG_TO_REG", "REG_SEQUENCE", "PHI", "G_PHI")


class Latencies:
    """`model` is that of the processor that the function is tuned for."""

    def __init__(self, function: MachineFunction) -> None:
        self._registers = function.registers
        self._target = function.target
        self.model = function.target.schedule_model(function.ir.attributes.get("tune-cpu", ""))

    def schedule(self, instr: Instruction) -> Schedule | None:
        """Its micro-operations and the resources that it uses, if the model has them."""
        copied = None
        if instr.opcode.is_copy and (reg := instr.reg(0)):
            is_physical = not is_virtual(reg)
            copied = (
                self._target.minimal_class(reg) if is_physical else self._registers[reg].reg_class
            )
            copied = copied and (self._target.allocatable_class(copied) or copied)
        return self.model.schedule(instr.opcode.name, copied.name if copied else "")

    def of(self, instr: Instruction) -> int:
        """Until its last result is ready."""
        if instr.opcode.name == "BUNDLE":
            return max((self.of(each) for each in instr.bundle() if each is not instr), default=0)
        schedule = self.schedule(instr)
        return self._default(instr) if schedule is None else schedule.latency

    def between(self, definition: RegOperand, use: RegOperand | None = None) -> int:
        """From the issue of the instruction that defines a value to that of one that uses it."""
        instr, writer = definition.instr, self.schedule(definition.instr)
        place = sum(each.is_def for each in instr.reg_operands if each.index < definition.index)
        if writer is None or place >= len(writer.writes):
            return self._default(instr)
        reader = None if use is None else self.schedule(use.instr)
        if use is None or reader is None:
            return writer.writes[place]
        earlier = (each for each in use.instr.reg_operands if each.index < use.index)
        inputs = sum(not (each.is_def or each.is_undef or each.is_internal) for each in earlier)
        return max(writer.writes[place] - reader.read_advance(inputs, writer, place), 0)

    def of_dependence(self, edge: Dependence) -> int:
        """The cycles that the later instruction must be issued after the earlier one."""
        if edge.kind == "data":
            definitions = [each for each in self._mentions(edge.earlier, edge.reg) if each.is_def]
            uses = [each for each in self._mentions(edge.later, edge.reg) if not each.is_def]
            return max((self.between(d, u) for d in definitions for u in uses), default=0)
        if edge.kind == "output":
            return int(self.model.buffer_size <= 1)
        is_forwarded = effects.may_store(edge.earlier) and effects.may_load(edge.later)
        return int(edge.kind == "order" and is_forwarded)

    def _mentions(self, head: Instruction, reg: int) -> list[RegOperand]:
        members = [each for each in head.bundle() if each.opcode.name != "BUNDLE"]
        operands = (operand for member in members for operand in member.reg_operands)
        if is_virtual(reg):
            return [each for each in operands if each.reg == reg]
        physical = (each for each in operands if each.reg and not is_virtual(each.reg))
        return [each for each in physical if self._target.overlaps(each.reg, reg)]

    def _default(self, instr: Instruction) -> int:
        opcode = instr.opcode
        if opcode.is_meta or opcode.name in _COPY_LIKE:
            return 0
        if effects.may_load(instr):
            return self.model.load_latency
        return self.model.high_latency if self.model.is_high_latency(opcode.name) else 1
