"""A function's registers: what is known of the virtual ones, and where each register is used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirkit.description import ALL_LANES
from mirkit.errors import MirkitError
from mirkit.ir.operands import FIRST_OPAQUE, FIRST_VIRTUAL, RegOperand

if TYPE_CHECKING:
    from mirkit.description import RegisterBank, RegisterClass
    from mirkit.ir.instruction import Instruction
    from mirkit.ir.types import LowLevelType
    from mirkit.target import Target


class RegisterEntry:
    """One register's facts and use lists. The lists are dictionaries used as ordered sets.

    A virtual register has a class, or a bank, or neither. `name` is that of a named register, and
    `spelling` is how the file that was read wrote it (`%52`), before registers were renumbered.
    """

    __slots__ = (
        "bank",
        "debug_uses",
        "defs",
        "flags",
        "hints",
        "name",
        "reg_class",
        "spelling",
        "type",
        "uses",
    )

    def __init__(self) -> None:
        self.reg_class: RegisterClass | None = None
        self.bank: RegisterBank | None = None
        self.type: LowLevelType | None = None
        self.name = ""
        self.spelling = ""
        self.hints: tuple[int, ...] = ()
        self.flags: tuple[str, ...] = ()
        self.defs: dict[RegOperand, None] = {}
        self.uses: dict[RegOperand, None] = {}
        self.debug_uses: dict[RegOperand, None] = {}


class Registers:
    """`function.registers`. `live_ins` pairs a physical register with a virtual one, or with 0.

    The methods return lists, so a loop over one may change the operands. Their order is LLVM's,
    which passes' results depend on: definitions newest first, uses oldest first.
    """

    __slots__ = (
        "always_defined",
        "callee_saved",
        "entries",
        "live_ins",
        "mentioned_physicals",
        "opaque_names",
        "target",
        "tracks_subregs",
        "virtual_count",
    )

    def __init__(self, target: Target) -> None:
        self.target = target
        self.tracks_subregs = target.tracks_subregister_liveness
        self.entries: dict[int, RegisterEntry] = {}
        self.virtual_count = 0
        self.opaque_names: list[str] = []
        self.live_ins: list[tuple[int, int]] = []
        self.callee_saved: tuple[int, ...] | None = None
        """What the file lists in place of the calling convention's."""
        self.always_defined: tuple[int, ...] = ()
        """Registers that were still reserved while the file was read, and so need no definition."""
        self.mentioned_physicals: list[int] = []
        """The physical registers that have an entry, oldest first."""

    def __getitem__(self, reg: int) -> RegisterEntry:
        entry = self.entries.get(reg)
        if entry is None:
            if reg >= FIRST_VIRTUAL:
                raise MirkitError(f"the function has no register %{reg - FIRST_VIRTUAL}")
            entry = self.entries[reg] = RegisterEntry()
            if reg:
                self.mentioned_physicals.append(reg)
        return entry

    def virtuals(self) -> range:
        return range(FIRST_VIRTUAL, FIRST_VIRTUAL + self.virtual_count)

    def physicals(self) -> list[int]:
        """The physical registers that an operand names."""
        return [reg for reg in self.mentioned_physicals if not self.is_unreferenced(reg)]

    def create(
        self,
        reg_class: RegisterClass | None = None,
        *,
        type: LowLevelType | None = None,
        bank: RegisterBank | None = None,
    ) -> int:
        reg = FIRST_VIRTUAL + self.virtual_count
        self.virtual_count += 1
        entry = self.entries[reg] = RegisterEntry()
        entry.reg_class, entry.type, entry.bank = reg_class, type, bank
        return reg

    def create_like(self, reg: int) -> int:
        model = self.entries.get(reg) or self[reg]
        twin = self.create(model.reg_class, type=model.type, bank=model.bank)
        self.entries[twin].flags = model.flags
        return twin

    def clear_virtuals(self) -> None:
        """Forget every virtual register, once no operand names one."""
        for reg in self.virtuals():
            del self.entries[reg]
        self.virtual_count = 0
        self.live_ins = [(physical, 0) for physical, _ in self.live_ins]

    def name(self, reg: int, subreg: int = 0) -> str:
        """MIR's spelling: `%3`, `%sum.sub0`, `$vgpr0`."""
        if reg >= FIRST_VIRTUAL:
            text = f"%{self[reg].name or reg - FIRST_VIRTUAL}"
        elif reg >= FIRST_OPAQUE:
            text = self.opaque_names[reg - FIRST_OPAQUE]
        else:
            text = f"${self.target.register_name(reg)}" if reg else "$noreg"
        return f"{text}.{self.subreg_name(subreg)}" if subreg else text

    def subreg_name(self, index: int) -> str:
        if index >= FIRST_OPAQUE:
            return self.opaque_names[index - FIRST_OPAQUE]
        return self.target.subreg_name(index)

    # Classes

    def class_of(self, reg: int) -> RegisterClass:
        """The class of a virtual register that must have one."""
        reg_class = (self.entries.get(reg) or self[reg]).reg_class
        if reg_class is None:
            raise MirkitError(f"{self.name(reg)} has no register class")
        return reg_class

    def set_class(self, reg: int, reg_class: RegisterClass) -> None:
        entry = self[reg]
        entry.reg_class, entry.bank = reg_class, None

    def constrain(self, reg: int, to: RegisterClass, at_least: int = 0) -> RegisterClass | None:
        """Narrow the class to one within `to` of `at_least` registers. None if there is none."""
        current = self.class_of(reg)
        common = current if current is to else self.target.common_subclass(current, to)
        if common is not None and common is not current:
            if len(common.registers) < at_least:
                return None
            self.set_class(reg, common)
        return common

    def lanes(self, reg: int) -> int:
        """All the lanes of a virtual register."""
        reg_class = self[reg].reg_class
        return ALL_LANES if reg_class is None else reg_class.lane_mask

    def tracks_lanes(self, reg: int) -> bool:
        """Whether the liveness of this virtual register is followed lane by lane."""
        reg_class = self[reg].reg_class
        return reg_class is not None and reg_class.has_disjoint_subregs and self.tracks_subregs

    # Use lists

    def track(self, operand: RegOperand) -> None:
        entry = self.entries.get(operand.reg) or self[operand.reg]
        if operand.is_def:
            entry.defs[operand] = None
        elif operand.is_debug or operand.instr.opcode.is_debug:
            entry.debug_uses[operand] = None
        else:
            entry.uses[operand] = None

    def untrack(self, operand: RegOperand) -> None:
        entry = self.entries[operand.reg]
        if operand.is_def:
            del entry.defs[operand]
        elif operand in entry.uses:
            del entry.uses[operand]
        else:
            del entry.debug_uses[operand]

    def defs(self, reg: int) -> list[RegOperand]:
        return list(reversed(self[reg].defs))

    def uses(self, reg: int) -> list[RegOperand]:
        """Without the uses by debug instructions."""
        return list(self[reg].uses)

    def debug_uses(self, reg: int) -> list[RegOperand]:
        return list(self[reg].debug_uses)

    def operands(self, reg: int) -> list[RegOperand]:
        """The definitions, then the uses. Without the uses by debug instructions."""
        entry = self.entries.get(reg) or self[reg]
        return [*reversed(entry.defs), *entry.uses]

    def instructions(self, reg: int) -> list[Instruction]:
        """The instructions of `operands`, each once."""
        return list({operand.instr: None for operand in self.operands(reg)})

    def definition(self, reg: int) -> Instruction | None:
        """The one instruction that defines the register, if there is just one."""
        found = None
        for operand in self[reg].defs:
            if found is not None and found is not operand.instr:
                return None
            found = operand.instr
        return found

    def has_one_use(self, reg: int) -> bool:
        return len(self[reg].uses) == 1

    def is_unreferenced(self, reg: int) -> bool:
        """Whether only debug instructions name it, if any do."""
        entry = self.entries.get(reg) or self[reg]
        return not (entry.defs or entry.uses)

    def replace(self, old: int, new: int) -> None:
        """Make every operand that names `old` name `new`."""
        for operand in self.operands(old) + self.debug_uses(old):
            operand.substitute(new, 0, self.target)

    def clear_kill_flags(self, reg: int) -> None:
        for operand in self[reg].uses:
            operand.is_kill = False
