"""An instruction's operands.

A `RegOperand` belongs to one instruction and is changed in place. Every other operand is an
immutable value that instructions may share: to change one, use `Instruction.set_operand`.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from mirkit.description import RegisterMask
    from mirkit.ir.block import Block
    from mirkit.ir.frame import StackObject
    from mirkit.ir.instruction import Instruction
    from mirkit.target import Target

NO_REGISTER: Final = 0
FIRST_VIRTUAL: Final = 1 << 20
"""A register is an integer: the target's number for a physical one, this plus N for `%N`."""
FIRST_OPAQUE: Final = 1 << 19
"""This plus N is the register, sub-register index or target flags named by `opaque_names[N]`."""


def is_virtual(reg: int) -> bool:
    return reg >= FIRST_VIRTUAL


def is_physical(reg: int) -> bool:
    return 0 < reg < FIRST_VIRTUAL


class Operand:
    __slots__ = ()

    def key(self) -> Hashable:
        """What tells this operand from others of its kind."""
        raise NotImplementedError

    def same_as(self, other: Operand) -> bool:
        """Whether both say the same. Liveness flags make no difference."""
        return type(self) is type(other) and self.key() == other.key()

    def copy(self) -> Operand:
        return self

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.key()!r}>"


class RegOperand(Operand):
    """A use or a definition of a register. Change `reg` and `is_def` by their setters only."""

    __slots__ = (
        "instr",
        "is_dead",
        "is_debug",
        "is_def",
        "is_early_clobber",
        "is_implicit",
        "is_internal",
        "is_kill",
        "is_renamable",
        "is_undef",
        "reg",
        "subreg",
        "tied",
    )
    instr: Instruction
    """Set when the operand is given to an instruction."""

    def __init__(
        self,
        reg: int,
        subreg: int = 0,
        is_def: bool = False,
        is_implicit: bool = False,
        is_kill: bool = False,
        is_dead: bool = False,
        is_undef: bool = False,
        is_early_clobber: bool = False,
        is_renamable: bool = False,
        is_internal: bool = False,
        is_debug: bool = False,
    ) -> None:
        self.reg = reg
        self.subreg = subreg
        self.is_def = is_def
        self.is_implicit = is_implicit
        self.is_kill = is_kill
        self.is_dead = is_dead
        self.is_undef = is_undef
        self.is_early_clobber = is_early_clobber
        self.is_renamable = is_renamable
        self.is_internal = is_internal
        self.is_debug = is_debug
        self.tied: RegOperand | None = None

    def key(self) -> Hashable:
        return self.reg, self.subreg, self.is_def

    def copy(self) -> RegOperand:
        """The same operand, untied, for another instruction."""
        return RegOperand(
            self.reg,
            self.subreg,
            self.is_def,
            self.is_implicit,
            self.is_kill,
            self.is_dead,
            self.is_undef,
            self.is_early_clobber,
            self.is_renamable,
            self.is_internal,
            self.is_debug,
        )

    @property
    def index(self) -> int:
        return self.instr.operands.index(self)

    @property
    def reads(self) -> bool:
        """Whether it needs the register's earlier value, as a partial definition does too."""
        return not (self.is_undef or self.is_internal) and (not self.is_def or self.subreg != 0)

    def set_reg(self, reg: int) -> None:
        if reg == self.reg:
            return
        self.is_renamable = False
        instr = self.instr
        if instr.is_placed and not instr.block.function.operand_listeners:
            # The common case, without a call: it moves to the same list of another entry.
            entries = instr.block.function.registers.entries
            old, new = entries[self.reg], entries.get(reg)
            if new is not None and not old.debug_uses:
                self.reg = reg
                if self.is_def:
                    new.defs[self] = old.defs.pop(self)
                else:
                    new.uses[self] = old.uses.pop(self)
                return
        self._relink(reg, self.is_def)

    def set_is_def(self, is_def: bool) -> None:
        if is_def != self.is_def:
            self._relink(self.reg, is_def)

    def _relink(self, reg: int, is_def: bool) -> None:
        instr = self.instr
        if instr.is_placed:
            function = instr.block.function
            for listener in function.operand_listeners:
                listener.changing(instr)
            function.registers.untrack(self)
        self.reg = reg
        self.is_def = is_def
        if instr.is_placed:
            instr.block.function.registers.track(self)

    def substitute(self, reg: int, subreg: int, target: Target) -> None:
        """Name `reg.subreg` in place of the register, and keep the operand's own sub-register."""
        if subreg and self.subreg:
            subreg = target.compose_subregs(subreg, self.subreg)
        subreg = subreg or self.subreg
        if subreg and reg < FIRST_VIRTUAL:
            reg, subreg = target.subreg(reg, subreg), 0
            # A physical sub-register is defined whole.
            self.is_undef = self.is_undef and not self.is_def
        self.set_reg(reg)
        self.subreg = subreg

    def tie(self, other: RegOperand) -> None:
        self.tied = other
        other.tied = self

    def untie(self) -> None:
        if self.tied is not None:
            self.tied.tied = None
            self.tied = None

    def __repr__(self) -> str:
        role = "def" if self.is_def else "use"
        if not hasattr(self, "instr") or not self.instr.is_placed:
            return f"<RegOperand {role} of register {self.reg}>"
        return f"<RegOperand {role} of {self.instr.function.registers.name(self.reg, self.subreg)}>"


class ImmOperand(Operand):
    __slots__ = ("target_flags", "value")

    def __init__(self, value: int, target_flags: int = 0) -> None:
        self.value = value
        self.target_flags = target_flags

    def key(self) -> Hashable:
        return (self.value, self.target_flags) if self.target_flags else self.value


class IntOperand(Operand):
    """A typed integer, such as `i32 -1`. `value` is signed, so `i1 true` is -1."""

    __slots__ = ("size", "value")

    def __init__(self, size: int, value: int) -> None:
        self.size = size
        value &= (1 << size) - 1
        self.value = value - (1 << size) if value >> (size - 1) else value

    def key(self) -> Hashable:
        return self.size, self.value


class FloatOperand(Operand):
    """A constant such as `half 0xH3C00`: its IR type's name, and its bits in that type."""

    __slots__ = ("bits", "type")

    def __init__(self, type: str, bits: int) -> None:
        self.type = type
        self.bits = bits

    def key(self) -> Hashable:
        return self.type, self.bits


class BlockOperand(Operand):
    __slots__ = ("block", "target_flags")

    def __init__(self, block: Block, target_flags: int = 0) -> None:
        self.block = block
        self.target_flags = target_flags

    def key(self) -> Hashable:
        return self.block, self.target_flags


class FrameOperand(Operand):
    """`%stack.0` or `%fixed-stack.0`."""

    __slots__ = ("object",)

    def __init__(self, object: StackObject) -> None:
        self.object = object

    def key(self) -> Hashable:
        return self.object


class SymbolOperand(Operand):
    """An address that is settled later.

    `kind` is `global`, `external`, `mcsymbol`, `blockaddress`, `const`, `jump-table` or
    `target-index`. `symbol` is MIR's spelling, such as `@table`, `&memcpy` or `%const.0`.
    """

    __slots__ = ("kind", "offset", "symbol", "target_flags")

    def __init__(self, kind: str, symbol: str, offset: int = 0, target_flags: int = 0) -> None:
        self.kind = kind
        self.symbol = symbol
        self.offset = offset
        self.target_flags = target_flags

    def key(self) -> Hashable:
        return self.symbol, self.offset, self.target_flags


class MaskOperand(Operand):
    """The registers that a call preserves."""

    __slots__ = ("mask",)

    def __init__(self, mask: RegisterMask) -> None:
        self.mask = mask

    def key(self) -> Hashable:
        return self.mask


class IntrinsicOperand(Operand):
    """`intrinsic(@llvm.trap)`; `name` is `llvm.trap`."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def key(self) -> Hashable:
        return self.name


class PredicateOperand(Operand):
    """`intpred(ult)` or `floatpred(ult)`; `name` is `ult`."""

    __slots__ = ("is_float", "name")

    def __init__(self, name: str, is_float: bool = False) -> None:
        self.name = name
        self.is_float = is_float

    def key(self) -> Hashable:
        return self.name, self.is_float


class ShuffleMaskOperand(Operand):
    """`shufflemask(0, undef)`; an undefined element is -1."""

    __slots__ = ("elements",)

    def __init__(self, elements: tuple[int, ...]) -> None:
        self.elements = elements

    def key(self) -> Hashable:
        return self.elements


class MetadataOperand(Operand):
    """A reference such as `!12`, or a node in place such as `!DIExpression()`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def key(self) -> Hashable:
        return self.text


class CFIOperand(Operand):
    """A call-frame directive: `offset $rbp, -16` has one register and one number."""

    __slots__ = ("directive", "numbers", "registers")

    def __init__(
        self, directive: str, registers: tuple[int, ...] = (), numbers: tuple[int, ...] = ()
    ) -> None:
        self.directive = directive
        self.registers = registers
        self.numbers = numbers

    def key(self) -> Hashable:
        return self.directive, self.registers, self.numbers


class InstrRefOperand(Operand):
    """`dbg-instr-ref(1, 0)`: an instruction's debug number, and one of its operands."""

    __slots__ = ("instruction", "operand")

    def __init__(self, instruction: int, operand: int) -> None:
        self.instruction = instruction
        self.operand = operand

    def key(self) -> Hashable:
        return self.instruction, self.operand


class LiveOutOperand(Operand):
    """`liveout($rax, $rbx)`."""

    __slots__ = ("registers",)

    def __init__(self, registers: tuple[int, ...]) -> None:
        self.registers = registers

    def key(self) -> Hashable:
        return self.registers


class LaneMaskOperand(Operand):
    """`lanemask(0x3)`."""

    __slots__ = ("lanes",)

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes

    def key(self) -> Hashable:
        return self.lanes


def define(reg: int, subreg: int = 0, *, undef: bool = False, dead: bool = False) -> RegOperand:
    return RegOperand(reg, subreg, True, is_dead=dead, is_undef=undef)


def use(reg: int, subreg: int = 0, *, undef: bool = False, kill: bool = False) -> RegOperand:
    return RegOperand(reg, subreg, is_kill=kill, is_undef=undef)
