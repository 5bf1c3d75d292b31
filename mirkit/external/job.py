"""One file on its way through the user's llc, which can stop at a point and resume from MIR."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count
from typing import Final

from mirkit.external.pipeline import SLOT_COLORING, Pipeline, Point, read_pipeline
from mirkit.external.program import Finished, Llc
from mirkit.files import write_text
from mirkit.hooks.llc_pipeline import LlcPipeline
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import MachineFunction, Module
from mirkit.syntax import print_module
from mirkit.syntax.dumps import TargetChoice
from mirkit.syntax.upgrade import is_from_older_llc

Reader = Callable[[str, str], Module]
"""Parses a text of a name, for the target that llc's options choose."""

_KEY: Final = re.compile(r"^ *([-\w]+):", re.M)
_HEADER: Final = re.compile(r"^---\n(?:(?!body:).*\n)*", re.M)
# A key at the top of a header or one level down, with the lines that belong to it.
_ENTRIES: Final = [re.compile(rf"^({' ' * n})([-\w]+):.*\n(?:\1 .*\n)*", re.M) for n in (0, 2)]


class Job:
    """`source` names the input, as llc's last arguments, and `text` is what it holds.

    `start` and `stop` are the user's own `-start-…` and `-stop-…`, if any. They are not among the
    options of `llc`. `choice` is the target that those name. Files go to `folder`, and `progress`
    hears what is being done. `remarks` has llc's warnings, from the runs that were `heard`.
    """

    def __init__(
        self,
        llc: Llc,
        source: Sequence[str],
        text: str,
        folder: str,
        read: Reader,
        progress: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.llc = llc
        self.source = list(source)
        self.text = text
        self.folder = folder
        self.read = read
        self.progress = progress
        self.start: list[str] = []
        self.stop: list[str] = []
        self.choice = TargetChoice()
        self.remarks: dict[str, None] = {}
        self._numbers = count(1)

    @property
    def is_mir(self) -> bool:
        return self.source[0] == "-x=mir" or self.source[0].endswith(".mir")

    @cached_property
    def pipeline(self) -> Pipeline:
        return read_pipeline(self.llc, self.text)

    def point_of(self, bound: list[str]) -> Point | None:
        """That of `start` or `stop`, if it is among the machine passes."""
        for option, _, name in (each.partition("=") for each in bound):
            if self.pipeline.places(name.partition(",")[0]):
                return Point(self.pipeline.find(name), option.endswith("after"))
        return None

    def run(self, *options: str, resuming: tuple[Point, str] | None = None) -> Finished:
        """Run llc from the start, or from a point and the path of the MIR there."""
        if resuming is None:
            return self.llc.run(*self.start, *options, "-o", "-", *self.source)
        point, path = resuming
        # This pass would find no live slots, and the indexes that it computes crash AMDGPU's next.
        following = point.place + point.is_after
        if self.pipeline.names[following : following + 1] == [SLOT_COLORING]:
            is_stop = self.pipeline.option("stop", Point(following, False)) in options
            point = point if is_stop else Point(following, True)
        return self.llc.run(self.pipeline.option("start", point), *options, "-o", "-", path)

    def heard(self, run: Finished) -> str:
        """The output of a run whose warnings the user should see."""
        self.remarks[run.errors] = None
        return run.output

    def text_at(self, point: Point) -> str:
        self.progress(f"llc runs until {self.pipeline.describe(point)}")
        return self.run(self.pipeline.option("stop", point)).output

    def module_at(self, point: Point) -> Module:
        return self.read(self.text_at(point), self.name_at(point))

    def name_at(self, point: Point) -> str:
        """What messages call the code there."""
        return f"<{self.pipeline.option('stop', point).removeprefix('-')}>"

    def save(self, module: Module, model: str) -> str:
        """Write the module so that the llc which printed `model` reads it, and return its path."""
        for function in module:
            _widen_implicit_operands(function)
            function.target.hooks(LlcPipeline).prepare_for_llc(function)
        known = set(_KEY.findall(model))
        is_older = is_from_older_llc(known)
        text = print_module(module, simplify=is_older)
        if is_older:
            text = _HEADER.sub(lambda header: _with_only(known, header[0]), text)
        path = os.path.join(self.folder, f"{next(self._numbers)}.mir")
        write_text(path, text)
        return path


def _with_only(known: set[str], header: str) -> str:
    for entry in _ENTRIES:
        header = entry.sub(lambda match: match[0] if match[2] in known else "", header)
    return header


def _widen_implicit_operands(function: MachineFunction) -> None:
    """In a wave of 32, llc prints `$vcc_lo` where its reader demands the opcode's `$vcc`."""
    narrowed = function.target.hooks(SyntaxHooks).narrowed_implicit
    for instr in function.instructions():
        for reg in (*instr.opcode.implicit_uses, *instr.opcode.implicit_defs):
            if (narrow := narrowed(reg)) != reg:
                for operand in instr.reg_operands:
                    if operand.is_implicit and operand.reg == narrow:
                        operand.set_reg(reg)
