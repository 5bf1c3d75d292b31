"""A wave's registers: which have a value for each thread, and how masks and truth values relate.

A virtual register with no class or bank has a value for each thread, unless it carries a mask
between the control-flow intrinsics. So has a truth value of the `vcc` bank, or of class `vreg_1`.
Once an `s1` has the class of a mask it is one, and generic instructions see the thread's own bit.
"""

from __future__ import annotations

from functools import cached_property

from mirkit.ir import Instruction, RegOperand, SymbolOperand, is_virtual
from mirkit.meaning import NoMeaning, Step, Term, constant, threads
from mirkit.meaning.lifter import name_of
from mirkit.meaning.step import Where
from mirkit.meaning.storage import Storage, Storages
from mirkit.meaning.terms import forget

from ..encoding import SGPR
from ..info import AmdgpuInfo
from ..subtarget import generation, wave_size

BRANCHING_INTRINSICS = ("llvm.amdgcn.if", "llvm.amdgcn.else", "llvm.amdgcn.loop")
_CARRIERS = ("G_PHI", "PHI", "COPY", "G_XOR", "G_FREEZE")


class WaveStorages(Storages):
    def is_per_thread(self, reg: int) -> bool:
        if not is_virtual(reg):
            return super().is_per_thread(reg)
        entry = self.function.registers[reg]
        if entry.reg_class is None and entry.bank is None:
            return reg not in self._shared
        return reg not in self._shared and (self.is_truth(reg) or super().is_per_thread(reg))

    def is_truth(self, reg: int) -> bool:
        """Whether it has one bit for each thread, and will be a mask."""
        entry = self.function.registers[reg] if is_virtual(reg) else None
        kind = entry and (entry.reg_class or entry.bank)
        return kind is not None and kind.name in ("vcc", "vreg_1")

    def is_typed_mask(self, reg: int) -> bool:
        entry = self.function.registers[reg] if is_virtual(reg) else None
        if entry is None or entry.reg_class is None or entry.type is None or entry.type.size != 1:
            return False
        is_scalar = entry.reg_class.target_flags & SGPR != 0
        return is_scalar and self.whole(reg).width == wave_size(self.target)

    def whole(self, reg: int) -> Storage:
        return Storage(reg, 1, True, True) if self.is_truth(reg) else super().whole(reg)

    @cached_property
    def _shared(self) -> set[int]:
        """The results of the control-flow intrinsics, and what carries them or starts them off."""
        registers, names = self.function.registers, (*BRANCHING_INTRINSICS, "llvm.amdgcn.if.break")
        pending = [each for each in self.function.instructions() if name_of(each) in names]
        seen: set[Instruction] = set(pending)
        while pending:
            instr = pending.pop()
            users = (
                use.instr for each in instr.explicit_defs() for use in registers[each.reg].uses
            )
            found = {each for each in users if each.opcode.name in _CARRIERS} - seen
            seen |= found
            pending += found
        makers = (
            made.instr for each in seen for use in each.uses() for made in registers[use.reg].defs
        )
        constants = [
            each for each in makers if each.opcode.name in ("G_CONSTANT", "G_IMPLICIT_DEF")
        ]
        return {each.reg for instr in (*seen, *constants) for each in instr.explicit_defs()}


class WaveStep(Step):
    def read_with_poison(self, where: Where) -> tuple[Term, Term]:
        operand, storages = self.register(where), storages_of(self)
        if not storages.is_typed_mask(operand.reg) or operand.is_undef:
            return super().read_with_poison(where)
        mask = self.state(storages.whole(operand.reg))
        value = threads.own_bit(mask) if self.instr.opcode.is_generic else mask
        return value, constant(0, value.width)

    def write(self, where: Where, value: Term, poison: Term | None = None) -> None:
        operand, storages = self.register(where), storages_of(self)
        if not storages.is_typed_mask(operand.reg):
            super().write(where, value, poison)
            return
        value = forget(value, self.poison if poison is None else poison)
        mask = threads.ballot(value, active(self)) if value.width == 1 else value
        self.set_state(storages.whole(operand.reg), mask)


def storages_of(step: Step) -> WaveStorages:
    assert isinstance(step.lifter.storages, WaveStorages)
    return step.lifter.storages


def info_of(step: Step) -> AmdgpuInfo:
    return step.function.target_info(AmdgpuInfo)


def mask_register(step: Step, name: str) -> str:
    """`exec` or `vcc`, or the half of it that a narrow wave uses."""
    return name if wave_size(step.target) == 64 else f"{name}_lo"


def active(step: Step) -> Term:
    return step.read_register(mask_register(step, "exec"))


def set_active(step: Step, mask: Term) -> None:
    step.write_register(mask_register(step, "exec"), mask)


def use_all_threads(step: Step) -> None:
    step.threads = constant(-1, wave_size(step.target))


def read_mask(step: Step, where: Where) -> Term:
    if isinstance(step.operand(where), RegOperand) and (value := step.read(where)).width == 1:
        return threads.ballot(value, active(step))
    return step.read(where, wave_size(step.target))


def read_truth(step: Step, where: Where) -> Term:
    """The thread's own bit of a mask."""
    if isinstance(step.operand(where), RegOperand) and (value := step.read(where)).width == 1:
        return value
    return threads.own_bit(step.read(where, wave_size(step.target)))


def write_truth(step: Step, where: Where, bit: Term) -> None:
    """In a mask, the inactive threads get 0."""
    step.write(where, bit if step.width(where) == 1 else threads.ballot(bit, active(step)))


def scalar(step: Step, where: Where, width: int) -> Term:
    """An operand, with its relocation. The program counter counts as 0."""
    if not isinstance(step.operand(where), SymbolOperand):
        return step.read(where, width)
    kind, _, half = "".join(step.relocation(where)).removeprefix("amdgpu-").partition("32-")
    if kind not in ("", "abs", "rel", "gotprel"):
        raise NoMeaning("its relocation is not known")
    address = step.read(where, 64)
    if kind == "gotprel":
        address = step.got_entry(where) + getattr(step.operand(where), "offset", 0)
    if kind.endswith("rel") and step.instr.opcode.name != "SI_PC_ADD_REL_OFFSET":
        # The offset makes up for the distance from the instruction that read the counter.
        address -= (12 if half == "hi" else 4) + 4 * (generation(step.target) >= 12)
    return address[32:] if half == "hi" else address[:width]
