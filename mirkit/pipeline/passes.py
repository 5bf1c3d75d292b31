"""What a pass is, and what it is given."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple, TextIO, TypeVar

from mirkit.errors import MirkitError
from mirkit.ir import Instruction, MachineFunction, Property

Setting = TypeVar("Setting", bool, int, str)
_TRUTH = {"": True, "1": True, "true": True, "0": False, "false": False}


class Decision(NamedTuple):
    """One thing that a pass decided, and why. `-debug` prints these; `explain` draws on them.

    `kind` is a word such as `joined`, `kept` or `spilled`. `registers` are those it is about, the
    subject first.
    """

    pass_name: str
    function: MachineFunction
    kind: str
    reason: str
    registers: tuple[int, ...]
    instr: Instruction | None


class Context:
    """What the passes of one run share: options, standard error, and who hears their decisions.

    `options` maps llc's option names, without dashes, to the values given, in order.
    `is_llc_text` says that only the text of one pass is wanted, as `mirkit llc` prints it.
    """

    __slots__ = ("is_llc_text", "listeners", "options", "stderr")

    def __init__(
        self, options: Mapping[str, Sequence[str]] | None = None, stderr: TextIO | None = None
    ) -> None:
        self.options = options or {}
        self.is_llc_text = False
        self.stderr: TextIO = stderr or sys.stderr
        self.listeners: list[Callable[[Decision], None]] = []

    def option(self, name: str, default: Setting) -> Setting:
        """The last value given for `name`, as the type of `default`."""
        if name not in self.options:
            return default
        text = self.options[name][-1]
        try:
            return _TRUTH[text.lower()] if isinstance(default, bool) else type(default)(text)
        except (KeyError, ValueError):
            wanted = "true or false" if isinstance(default, bool) else "a number"
            raise MirkitError(f"the option '-{name}' takes {wanted}, not '{text}'") from None


class Pass:
    """A machine pass. Subclass it, give it a `name` and a docstring, and write `run`.

    One instance serves all the functions of a run.
    """

    name: ClassVar[str] = ""
    options: ClassVar[Mapping[str, str]] = {}
    """The llc options that it reads by `self.context.option`, each with a line of help."""
    parameters: ClassVar[tuple[str, ...]] = ()
    """What may stand in angle brackets after its name, as in `greedy<sgpr>`."""
    requires: ClassVar[tuple[Property, ...]] = ()
    establishes: ClassVar[tuple[Property, ...]] = ()
    clears: ClassVar[tuple[Property, ...]] = ()
    preserves: ClassVar[tuple[object, ...]] = ()
    """The analyses that it keeps up to date. The others are forgotten after it."""
    changes_nothing: ClassVar[bool] = False
    """True for a pass that only looks, and so preserves every analysis."""
    keeps_computations: ClassVar[bool] = True
    """False for a pass that changes what is computed, and not only where: `--validate` skips it."""
    targets: ClassVar[tuple[str, ...]] = ()
    """The names of the only targets that it can run on, if it is not for all."""
    takes_generic: ClassVar[bool] = True
    """False for a pass that cannot work on instructions that are still to be selected."""

    def __init__(self, context: Context | None = None, parameter: str = "") -> None:
        self.context = context or Context()
        self.parameter = parameter

    def run(self, function: MachineFunction) -> None:
        raise NotImplementedError

    @property
    def is_partial(self) -> bool:
        """Whether it allocates only some registers, as `greedy<sgpr>` does, and leaves the rest."""
        return False

    @property
    def is_traced(self) -> bool:
        """Whether anyone hears `decide`. Ask before building a costly message."""
        return bool(self.context.listeners)

    def decide(
        self,
        function: MachineFunction,
        kind: str,
        reason: str,
        *registers: int,
        at: Instruction | None = None,
    ) -> None:
        for listener in self.context.listeners:
            listener(Decision(self.name, function, kind, reason, registers, at))
