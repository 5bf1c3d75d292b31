"""A machine function: blocks, registers, a frame, and the analyses computed from them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from mirkit import spelling
from mirkit.errors import MirkitError
from mirkit.ir.block import Block
from mirkit.ir.frame import Frame
from mirkit.ir.function_info import FunctionInfo
from mirkit.ir.instruction import Instruction, build
from mirkit.ir.listener import CONTROL_FLOW, Analysis, Listener
from mirkit.ir.module import IRFunction, Module, PoolConstant, Source
from mirkit.ir.operands import Operand
from mirkit.ir.probability import CERTAIN
from mirkit.ir.registers import Registers

if TYPE_CHECKING:
    from mirkit.ir.symbols import Signature
    from mirkit.target import Target

Result = TypeVar("Result")
Info = TypeVar("Info", bound=FunctionInfo)


class Property(Enum):
    """What holds of a function. Each value is LLVM's name for the property."""

    IS_SSA = "IsSSA"
    NO_PHIS = "NoPHIs"
    TRACKS_LIVENESS = "TracksLiveness"
    NO_VREGS = "NoVRegs"
    FAILED_ISEL = "FailedISel"
    LEGALIZED = "Legalized"
    REG_BANK_SELECTED = "RegBankSelected"
    SELECTED = "Selected"
    TIED_OPS_REWRITTEN = "TiedOpsRewritten"
    FAILS_VERIFICATION = "FailsVerification"
    FAILED_REGALLOC = "FailedRegAlloc"
    TRACKS_DEBUG_USER_VALUES = "TracksDebugUserValues"

    __hash__ = object.__hash__  # `Enum`'s is written in Python, and passes ask all the time.


class Substitution(NamedTuple):
    """Debug instructions that name one operand, by its instruction's number, now mean another."""

    source: int = 0
    source_operand: int = 0
    destination: int = 0
    destination_operand: int = 0
    subreg: int = 0
    other: tuple[tuple[str, Any], ...] = ()


class MachineFunction:
    """One YAML document of a MIR file.

    `ir` is what the IR module says of the function. `constants` are the `%const.N`, and
    `jump_tables` lists the blocks of each `%jump-table.N`. `call_sites`, `called_globals`,
    `entry_values` and `other`, the keys of other versions of LLVM, are only carried along.
    """

    __slots__ = (
        "_analyses",
        "_blocks",
        "_first",
        "_info",
        "_last",
        "alignment",
        "block_limit",
        "call_sites",
        "called_globals",
        "calls_eh_return",
        "calls_unwind_init",
        "constants",
        "debug_instr_ref",
        "debug_value_substitutions",
        "entry_values",
        "exposes_returns_twice",
        "frame",
        "has_eh_cont_target",
        "has_eh_funclets",
        "has_eh_scopes",
        "has_fake_uses",
        "has_win_cfi",
        "ir",
        "is_outlined",
        "jump_table_kind",
        "jump_tables",
        "line",
        "listeners",
        "machine_metadata_nodes",
        "module",
        "name",
        "operand_listeners",
        "other",
        "properties",
        "registers",
        "source",
        "target",
    )

    def __init__(self, name: str, target: Target, module: Module | None = None) -> None:
        self.name = name
        self.target = target
        self.module = module or Module()
        self.ir = IRFunction()
        self.source: Source | None = None
        self.line = 0
        self.properties: set[Property] = set()
        self.registers = Registers(target)
        self.frame = Frame(self)
        self.alignment = 1
        self.exposes_returns_twice = False
        self.has_win_cfi = False
        self.has_fake_uses = False
        self.calls_eh_return = False
        self.calls_unwind_init = False
        self.has_eh_cont_target = False
        self.has_eh_scopes = False
        self.has_eh_funclets = False
        self.is_outlined = False
        self.debug_instr_ref = False
        self.debug_value_substitutions: list[Substitution] = []
        self.machine_metadata_nodes: list[str] = []
        self.call_sites: dict[Instruction, dict[str, Any]] = {}
        self.called_globals: dict[Instruction, dict[str, Any]] = {}
        self.entry_values: list[dict[str, Any]] = []
        self.other: dict[str, Any] = {}
        self.constants: list[PoolConstant] = []
        self.jump_table_kind: str | None = None
        self.jump_tables: list[list[Block]] = []
        self.block_limit = 0
        """Above every block's number."""
        self.listeners: tuple[Listener, ...] = ()
        self.operand_listeners: tuple[Listener, ...] = ()
        self._info: FunctionInfo | None = None
        self._first: Block | None = None
        self._last: Block | None = None
        self._blocks: tuple[Block, ...] | None = None
        self._analyses: dict[object, Any] = {}

    @property
    def opaque_names(self) -> list[str]:
        """The unknown opcodes, registers or target that a lenient reading let through."""
        return self.registers.opaque_names

    @property
    def signature(self) -> Signature:
        """Without IR it is `void ()`, as in llc."""
        if self.name not in self.module.globals:
            raise MirkitError(f"the IR does not declare the function '{self.name}'")
        return self.module.globals[self.name].signature

    def target_info(self, kind: type[Info]) -> Info:
        """What the target keeps about it, by the target's class: LLVM's `getInfo`."""
        if self._info is None:
            self._info = kind(self.target)
        if not isinstance(self._info, kind):
            raise MirkitError(f"a function for {self.target.name} has no {kind.__name__}")
        return self._info

    @property
    def info(self) -> dict[str, Any]:
        """A view of `target_info` by MIR's keys."""
        return spelling.view(self, "machineFunctionInfo")

    @info.setter
    def info(self, values: Mapping[str, Any]) -> None:
        spelling.assign(self.info, values)

    @property
    def header(self) -> dict[str, Any]:
        """A view of the fields from `alignment` to `jump_table_kind` by MIR's keys."""
        return spelling.view(self, "header")

    @header.setter
    def header(self, values: Mapping[str, Any]) -> None:
        spelling.assign(self.header, values)

    # Blocks

    @property
    def blocks(self) -> tuple[Block, ...]:
        """In layout order; the first is the entry."""
        if self._blocks is None:
            found = []
            block = self._first
            while block is not None:
                found.append(block)
                block = block.next
            self._blocks = tuple(found)
        return self._blocks

    def create_block(self, name: str = "", after: Block | None = None) -> Block:
        """A new empty block with the next number, placed after `after` or else at the end."""
        return self._add_block(name, after or self._last, None)

    def split_block(self, first: Instruction) -> Block:
        """Make `first` the start of a new block, which takes over the edges and the PHIs' inputs.

        The old block falls through to it. Its live-in physical registers are the caller's to add:
        `mirkit.analysis.split_block` does that too.
        """
        head = first.block
        if first.opcode.is_phi or first.is_inside_bundle or _follows_terminator(first):
            message = "a block cannot be split among its PHIs or terminators, or inside a bundle"
            raise MirkitError(message, first.position())
        tail = self._add_block("", head, first)
        for successor, chance in zip(head.successors[:], head.probabilities[:], strict=True):
            head.remove_successor(successor)
            tail.add_successor(successor, chance)
            for phi in successor.phis():
                phi.replace_block(head, tail)
        head.add_successor(tail, CERTAIN)
        return tail

    def _add_block(self, name: str, previous: Block | None, first: Instruction | None) -> Block:
        block = Block(self, self.block_limit, name)
        self.block_limit += 1
        self._join(block, previous and previous.next)
        self._join(previous, block)
        if first is not None:
            first.block.give_tail(first, block)
        for listener in self.listeners:
            listener.block_inserted(block)
        return block

    def erase_block(self, block: Block) -> None:
        """Remove it with its instructions and edges. Branches and PHIs are the caller's."""
        for instr in block:
            instr.erase()
        for successor in block.successors[:]:
            block.remove_successor(successor)
        for predecessor in block.predecessors[:]:
            predecessor.remove_successor(block)
        for table in self.jump_tables:
            table[:] = [entry for entry in table if entry is not block]
        self._join(block.prev, block.next)

    def _join(self, first: Block | None, second: Block | None) -> None:
        if first is None:
            self._first = second
        else:
            first.next = second
        if second is None:
            self._last = first
        else:
            second.prev = first
        self._blocks = None
        self.discard_analysis(CONTROL_FLOW)

    def renumber_blocks(self) -> None:
        for number, block in enumerate(self.blocks):
            block.number = number
        self.block_limit = len(self.blocks)

    # Instructions

    def instructions(self) -> Iterator[Instruction]:
        """Every instruction in layout order. The loop may erase or move any of them."""
        for block in self.blocks:
            yield from block

    def build(
        self, opcode: str, *operands: Operand | int, at: Instruction | None = None
    ) -> Instruction:
        """A new instruction, as `mirkit.ir.build` makes it, by its opcode's name."""
        return build(self.target.opcode(opcode), *operands, at=at)

    # Listeners

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self._set_listeners([*self.listeners, listener])
        try:
            yield
        finally:
            self._set_listeners([each for each in self.listeners if each is not listener])

    def _set_listeners(self, listeners: list[Listener]) -> None:
        self.listeners = tuple(listeners)
        self.operand_listeners = tuple(each for each in listeners if each.hears_operands)

    # Analyses

    def analysis(self, compute: Callable[[MachineFunction], Result]) -> Result:
        """`compute(self)`, kept until it is invalidated: `function.analysis(LiveIntervals)`."""
        if compute not in self._analyses:
            self.keep_analysis(compute, compute(self))
        result: Result = self._analyses[compute]
        return result

    def keep_analysis(self, compute: Callable[[MachineFunction], Result], result: Result) -> None:
        """Give back a result that an edit has dropped, and that the caller has mended."""
        self._analyses[compute] = result
        if isinstance(result, Listener) and result not in self.listeners:
            self._set_listeners([*self.listeners, result])

    def cached_analysis(self, compute: Callable[[MachineFunction], Result]) -> Result | None:
        result: Result | None = self._analyses.get(compute)
        return result

    def discard_analysis(self, *analyses: object) -> None:
        """Forget these, and those that depend on them."""
        gone = list(analyses) if self._analyses else []
        for compute in gone:
            result = self._analyses.pop(compute, None)
            if isinstance(result, Listener):
                self._set_listeners([each for each in self.listeners if each is not result])
            gone += [key for key, each in self._analyses.items() if compute in _dependencies(each)]

    def invalidate(self, keep: Container[object] = ()) -> None:
        """Forget the analyses, but for those in `keep` and what they depend on.

        The pass manager does so after a pass.
        """
        kept = [key for key in self._analyses if key in keep]
        for key in kept:
            kept += _dependencies(self._analyses.get(key))
        self.discard_analysis(*(key for key in self._analyses if key not in kept))

    def __str__(self) -> str:
        return spelling.printer(self)

    def __repr__(self) -> str:
        return f"<MachineFunction {self.name}: {len(self.blocks)} blocks, {self.target.triple}>"


def _dependencies(result: object) -> tuple[object, ...]:
    return result.depends_on if isinstance(result, Analysis) else ()


def _follows_terminator(instr: Instruction) -> bool:
    return instr.prev is not None and instr.prev.opcode.is_terminator
