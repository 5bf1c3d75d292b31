"""What the legaliser asks of a target."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from mirkit.ir import Instruction, LowLevelType, MachineFunction, RegOperand, scalar
from mirkit.legalize.failures import Unable
from mirkit.legalize.table import Action, Query, Step, Table
from mirkit.target import Hooks, Target

if TYPE_CHECKING:
    from mirkit.legalize.calls import Caller
    from mirkit.legalize.editor import Editor
    from mirkit.pipeline import Context

INTRINSIC_CALLS: Final = frozenset(
    f"G_INTRINSIC{convergent}{effects}"
    for convergent in ("", "_CONVERGENT")
    for effects in ("", "_W_SIDE_EFFECTS")
)


class Legality(Hooks):
    """A target overrides `describe`, in its module or package `legality`."""

    module = "legality"
    stack_pointer = ""
    falls_back_unoptimized = False
    """Whether `-global-isel-abort` is 0 by default at -O0."""

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._steps: dict[object, Step] = {}
        self._table: Table | None = None

    def describe(self, table: Table) -> None:
        """Fill in the table for this processor. The default is what a YAML file lists."""
        if declared := self.target.description.table("legal_types"):
            from mirkit.legalize.declared import describe_declared

            describe_declared(self.target, table, declared)

    def under(self, context: Context) -> Legality:
        """The one to ask in a run, if an option can change the table."""
        return self

    def intrinsic(self, editor: Editor, instr: Instruction) -> bool | None:
        """The lowering of every call of an intrinsic."""
        return True

    def true_value(self, is_vector: bool, is_float: bool) -> int:
        """What a comparison gives in a wide register: 1, -1, or 0 if only its low bit counts."""
        return -1 if is_vector else 1

    def prefers_sign_extension(self, narrow: LowLevelType, wide: LowLevelType) -> bool:
        """For the operands of an unsigned comparison, where either extension is right."""
        return False

    def constant_extension(self, ty: LowLevelType) -> str:
        """How a constant is widened."""
        return "G_ZEXT" if ty.size % 8 else "G_SEXT"

    def allows_misaligned(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        """Whether one access can move this type at an alignment, in bytes, below its own."""
        return False

    def is_misaligned_fast(self, ty: LowLevelType, address_space: int, alignment: int) -> bool:
        return self.allows_misaligned(ty, address_space, alignment)

    def copy_unit(
        self, function: MachineFunction, size: int, alignment: int
    ) -> LowLevelType | None:
        """The scalar type in which to start copying `size` bytes, if the target has a choice."""
        return None

    def caller(self, editor: Editor) -> Caller:
        """What builds one call of a library function."""
        raise Unable

    def prefers_selects(self, ty: LowLevelType) -> bool:
        """To arithmetic on the results of comparisons of this type."""
        return False

    def index_type(self) -> LowLevelType:
        """That of an index into a vector."""
        return scalar(self.target.pointer_size())

    def register_named(self, name: str, ty: LowLevelType) -> int:
        """The register that `llvm.read_register` means, or 0."""
        return 0

    # Asking

    @property
    def table(self) -> Table:
        if self._table is None:
            self._table = Table()
            self.describe(self._table)
        return self._table

    def step(self, opcode: str, *types: LowLevelType) -> Step:
        return self._step((opcode, types, None, 0, ""))

    def step_for(self, instr: Instruction) -> Step:
        name, types = instr.opcode.name, types_by_index(instr)
        if not instr.memory_operands:
            return self._step((name, types, None, 0, ""))
        memory = instr.memory_operands[0]
        return self._step((name, types, memory.type, memory.alignment * 8, memory.ordering))

    def _step(
        self, key: tuple[str, tuple[LowLevelType, ...], LowLevelType | None, int, str]
    ) -> Step:
        step = self._steps.get(key)
        if step is None:
            ladder = self.table.ladders.get(key[0])
            step = ladder.step(Query(*key)) if ladder else Step(Action.UNSUPPORTED)
            self._steps[key] = step
        return step

    def is_legal(self, opcode: str, *types: LowLevelType) -> bool:
        return self.step(opcode, *types).action is Action.LEGAL

    def is_legal_or_custom(self, opcode: str, *types: LowLevelType) -> bool:
        return self.step(opcode, *types).action in (Action.LEGAL, Action.CUSTOM)

    def is_unsupported(self, opcode: str, *types: LowLevelType) -> bool:
        return self.step(opcode, *types).action is Action.UNSUPPORTED


def types_by_index(instr: Instruction) -> tuple[LowLevelType, ...]:
    entries = instr.block.function.registers.entries
    found: dict[int, LowLevelType] = {}
    operands = instr.operands
    if instr.opcode.name == "G_UNMERGE_VALUES":
        operands = [operands[0], operands[-1]]
    for info, operand in zip(instr.opcode.operands, operands, strict=False):
        if info.generic_type_index >= 0 and isinstance(operand, RegOperand):
            ty = entries[operand.reg].type
            if ty is not None:
                found.setdefault(info.generic_type_index, ty)
    return tuple(found.values())


def shared_opcodes(target: Target) -> range:
    """The numbers of the opcodes that need legalising: neither hints nor a target's own."""
    return range(target.opcode("G_ADD").number, target.opcode("G_UBFX").number + 1)


def first_illegal(function: MachineFunction, context: Context) -> Instruction | None:
    """What the legaliser would change or refuse. A target without a table has nothing illegal."""
    legality, shared = (
        function.target.hooks(Legality).under(context),
        shared_opcodes(function.target),
    )
    for instr in function.instructions():
        if instr.opcode.number in shared and instr.opcode.name not in INTRINSIC_CALLS:
            action = legality.step_for(instr).action
            if (
                action is not Action.LEGAL
                and action is not Action.CUSTOM
                and legality.table.ladders
            ):
                return instr
    return None
