"""An instruction that has its banks, and the means to rewrite it for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Final, TypeAlias

from mirkit.hooks.banks import BankMapping, Banks, StandIns, opcodes
from mirkit.ir import Instruction, LowLevelType
from mirkit.legalize import Editor
from mirkit.legalize.types import S1, S32, divided

Rewrite: TypeAlias = Callable[["Site"], "str | None"]
"""It says what it did, or gives None to leave the instruction as it is."""
REWRITES: Final[dict[str, Rewrite]] = {}
_EXTENSIONS: Final = opcodes("SEXT ZEXT ANYEXT")


def rewrites(names: str, *intrinsics: str) -> Callable[[Rewrite], Rewrite]:
    def register(rewrite: Rewrite) -> Rewrite:
        REWRITES.update(dict.fromkeys([*opcodes(names), *intrinsics], rewrite))
        return rewrite

    return register


class Site(Editor):
    """It builds before `instr`. A new register that is not put `on` a bank goes to `default`."""

    def __init__(
        self, banks: Banks, instr: Instruction, mapping: BankMapping, stand_ins: StandIns
    ) -> None:
        super().__init__(instr.function)
        self.instr = instr
        self.chosen: Sequence[str] = mapping.banks
        self.default = next(iter(mapping.banks), "")
        self._banks = banks
        self._stand_ins = stand_ins
        self._first_new = self.registers.virtuals().stop
        self.at(instr)

    def has(self, feature: str) -> bool:
        return self.target.has_feature(feature)

    def bank(self, reg: int) -> str:
        return self._banks.bank_in(self.registers, reg)

    def on(self, bank: str, reg: int) -> int:
        entry = self.registers[reg]
        entry.reg_class, entry.bank = None, self.target.register_bank(bank)
        return reg

    def in_class(self, name: str, reg: int) -> int:
        self.registers.set_class(reg, self.target.register_class(name))
        return reg

    def copy_to(self, bank: str, reg: int) -> int:
        return self.on(bank, self.copy(self.type(reg), reg))

    def below(self) -> None:
        """Build after the instruction from now on."""
        self.move_to(self.instr.block, self.instr.next)

    def remove(self) -> None:
        self.erase(self.instr)

    # Stand-ins

    def parts(self, index: int) -> list[int]:
        """The operand's stand-ins, or else its own register."""
        operand = self.instr.reg_operand(index)
        return list(self._stand_ins.get(operand, [operand.reg]))

    def halves(self, index: int) -> list[int]:
        """Its two stand-ins, or else the halves of a new split on its own bank."""
        parts = self.parts(index)
        if len(parts) == 2:
            return parts
        half: LowLevelType = divided(self.type(parts[0]), 2)
        return [self.on(self.bank(parts[0]), each) for each in self.unmerge(half, parts[0])]

    def use_stand_ins(self) -> None:
        """Those that are one register."""
        for operand, regs in self._stand_ins.items():
            if len(regs) == 1:
                operand.set_reg(regs[0])
        self._stand_ins = {key: regs for key, regs in self._stand_ins.items() if len(regs) > 1}

    # Finishing

    def finish(self) -> None:
        """Put the new registers on their banks. A mask cannot be extended, so it is selected."""
        for reg in range(self._first_new, self.registers.virtuals().stop):
            extension = self.definition(reg, *_EXTENSIONS)
            if extension is not None and self.bank(extension.reg(1)) == "vcc":
                self.at(extension)
                true = self.constant(S32, -1 if extension.opcode.name == "G_SEXT" else 1)
                self.select(extension.reg(1), true, self.constant(S32, 0), reg)
                self.erase(extension)
        for reg in range(self._first_new, self.registers.virtuals().stop):
            entry = self.registers[reg]
            if entry.bank is None and entry.reg_class is None and entry.defs:
                self.on("vcc" if entry.type is S1 and self.default == "vgpr" else self.default, reg)
