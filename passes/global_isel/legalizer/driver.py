"""The legaliser's two work lists. Both are stacks, so a function is taken from the bottom up."""

from __future__ import annotations

from typing import Final

from mirkit.analysis.order import reverse_postorder
from mirkit.errors import Unsupported
from mirkit.ir import Instruction, Listener
from mirkit.legalize import Action, Editor, Step, Unable
from mirkit.legalize.failures import Lacking
from mirkit.legalize.legality import INTRINSIC_CALLS, shared_opcodes, types_by_index
from mirkit.pipeline import Pass

from .artifacts import ARTIFACTS, Artifacts, is_dead
from .casts import CAST_COMBINES
from .merges import MERGE_COMBINES

_COMBINES: Final = {**CAST_COMBINES, **MERGE_COMBINES}
MAX_GENERATIONS: Final = 500
"""An instruction this many steps from one of the input is going in circles. llc never ends."""
_REASONS: Final = {
    Action.WIDEN: "widen type {index} to {type}",
    Action.NARROW: "narrow type {index} to {type}",
    Action.FEWER: "split type {index} into {type}",
    Action.MORE: "pad type {index} to {type}",
    Action.BITCAST: "bit-cast type {index} to {type}",
    Action.LOWER: "lower it to other operations",
    Action.LIBCALL: "call a library function",
    Action.CUSTOM: "lower it the target's own way",
}


class Driver(Listener):
    hears_operands = False

    def __init__(self, editor: Editor, step: Pass, inserts_are_artifacts: bool) -> None:
        self._editor = editor
        self._pass = step
        self._artifact_opcodes = ARTIFACTS | {"G_INSERT"} if inserts_are_artifacts else ARTIFACTS
        self._shared_opcodes = shared_opcodes(editor.target)
        self.artifacts = Artifacts(editor)
        self._to_legalize: dict[Instruction, None] = {}
        self._to_combine: dict[Instruction, None] = {}
        self._generations: dict[Instruction, int] = {}
        self._generation = 0
        self.is_circling = False
        editor.revisit = self._revisit

    def inserted(self, instr: Instruction) -> None:
        if not self._editor.is_moving:
            self._revisit(instr)

    def removing(self, instr: Instruction) -> None:
        if not self._editor.is_moving:
            self._to_legalize.pop(instr, None)
            self._to_combine.pop(instr, None)
            self._generations.pop(instr, None)

    def _revisit(self, instr: Instruction) -> None:
        opcode = instr.opcode
        if opcode.number in self._shared_opcodes:
            is_artifact = opcode.name in self._artifact_opcodes
            (self._to_combine if is_artifact else self._to_legalize)[instr] = None
            self._generations.setdefault(instr, self._generation)

    def run(self) -> Instruction | None:
        """The instruction that cannot be legalised, if there is one."""
        for block in reverse_postorder(self._editor.function):
            for instr in block:
                self._revisit(instr)
        while True:
            waiting = []
            while self._to_legalize:
                instr, _ = self._to_legalize.popitem()
                if not self._erase_if_dead(instr) and not self._legalize(instr):
                    if instr.opcode.name not in self._artifact_opcodes:
                        return instr
                    waiting.append(instr)
            # An artifact with no step may yet cancel against one that this round has made.
            waiting = [instr for instr in waiting if instr.is_placed]
            if waiting and not self._to_combine:
                return waiting[0]
            self._to_combine.update(dict.fromkeys(reversed(waiting)))
            while self._to_combine:
                instr, _ = self._to_combine.popitem()
                if not self._erase_if_dead(instr) and not self._combine(instr):
                    self._to_legalize[instr] = None
            if not self._to_legalize:
                return None

    def _erase_if_dead(self, instr: Instruction) -> bool:
        if not is_dead(instr):
            return False
        self.artifacts.erase(instr)
        return True

    def _legalize(self, instr: Instruction) -> bool:
        editor = self._editor
        if instr.opcode.name in INTRINSIC_CALLS:
            step = Step(Action.CUSTOM, lowering=editor.legality.intrinsic)
        else:
            step = editor.legality.step_for(instr)
        if step.action is Action.LEGAL or step.action is Action.UNSUPPORTED:
            return step.action is Action.LEGAL
        self._generation = self._generations[instr] = self._generations.get(instr, 0) + 1
        if self._generation > MAX_GENERATIONS:
            self.is_circling = True
            return False
        before = str(instr) if self._pass.is_traced else ""
        try:
            editor.take(step, instr)
        except Unable:
            return False
        except Lacking as lack:
            message = f"mirkit cannot legalise {_signature(instr)}: it lacks {lack}"
            raise Unsupported(message, instr.position()) from None
        if before and (not instr.is_placed or str(instr) != before):
            reason = _REASONS[step.action].format(index=step.type_index, type=step.type)
            self._pass.decide(editor.function, "legalized", f"{before}: {reason}", at=instr)
        return True

    def _combine(self, instr: Instruction) -> bool:
        combine = _COMBINES.get(instr.opcode.name)
        if combine is None:
            return False
        self._generation = self._generations.get(instr, 0)
        before = str(instr) if self._pass.is_traced else ""
        is_combined = self.artifacts.attempt(combine, instr)
        if before and is_combined:
            reason = f"{before}: it cancels against what defines its input"
            self._pass.decide(self._editor.function, "combined", reason, at=instr)
        return is_combined


def _signature(instr: Instruction) -> str:
    types = ", ".join(map(str, types_by_index(instr)))
    return f"{instr.opcode.name} on {types}" if types else instr.opcode.name
