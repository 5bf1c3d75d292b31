"""The parts of MIR's text that a target defines."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mirkit.target import Hooks

if TYPE_CHECKING:
    from mirkit.ir import Instruction, MachineFunction
    from mirkit.syntax.header.forms import Keys


class InfoError(NamedTuple):
    """The keys and indices that lead to a wrong value, why, and an offset in its text."""

    path: tuple[str | int, ...]
    message: str
    within: int | None = None


class SyntaxHooks(Hooks):
    module: ClassVar[str] = "syntax"

    info_schema: ClassVar[Mapping[str, Any]] = {}
    """The keys of `machineFunctionInfo`, as `mirkit.syntax.schema` describes them."""
    info_keys: ClassVar[Keys | None] = None
    """Ties those to the fields of a `FunctionInfo`. Without it, `function.info` has them."""
    register_flags: ClassVar[tuple[str, ...]] = ()
    """The words that `flags:` may give a virtual register."""
    stack_ids: ClassVar[tuple[str, ...]] = ()
    """The words that `stack-id:` may be, beside `default` and `noalloc`."""
    custom_memory: ClassVar[tuple[str, ...]] = ()
    """The names that may follow `custom` in a memory operand."""
    optional_implicits: ClassVar[tuple[str, ...]] = ()
    """Registers that llc's own output may leave out, though an opcode declares them."""
    former_flags: ClassVar[Mapping[str, str]] = {}
    """The names that older versions of LLVM gave to operand flags, with today's."""
    attribute_features: ClassVar[Mapping[str, str]] = {}
    """The attributes of a function that stand for a feature, with its flag."""
    annotated_opcodes: ClassVar[tuple[str, ...]] = ()
    """How the names start of the opcodes that `format_immediate` is asked about."""

    def info_errors(self, function: MachineFunction) -> Iterator[InfoError]:
        """What is wrong with the function's `machineFunctionInfo`."""
        return iter(())

    def loaded(self, function: MachineFunction) -> None:
        """Work out what the file need not say, once the function has been read."""

    def function_alignment(self) -> int:
        """That of a function for which the file has no document."""
        return self.target.choice("function_alignment") or 1

    def object_alignment(self, asked: int) -> int:
        """A stack that is never realigned gives an object no more than its own."""
        realigning = self.target.description.records("choices")["can_realign"]
        is_capped = realigning is not None and not any(realigning[1])
        return min(asked, int(self.target.choice("stack_alignment"))) if is_capped else asked

    def narrowed_implicit(self, reg: int) -> int:
        """The register that stands, on this processor, for one that an opcode declares."""
        return reg

    def address_space_of(self, pseudo_value: str) -> int:
        """That of `stack`, `constant-pool`, `got`, `jump-table`, `call-entry` or `custom`."""
        return 0

    def format_immediate(self, instr: Instruction, index: int, value: int) -> str | None:
        """The operand's text, if it is more than its number."""
        return None

    def parse_mnemonic(self, opcode: str, text: str) -> int | None:
        """The value of an immediate that is written as `.text`."""
        return None
