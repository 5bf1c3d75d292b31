"""The order in which a block takes effect while its control flow is still pseudo-instructions.

Threads reach a block by different edges while the wave takes one. So a PHI with a value for each
thread works as it will once it is lowered: each predecessor's threads leave their value aside
before they part, and they take it up after the mask has been restored.
"""

from __future__ import annotations

from functools import cached_property, partial
from typing import cast

from mirkit.ir import Block, Instruction, phis
from mirkit.meaning import Step, Term
from mirkit.meaning.lifter import Lifter, name_of
from mirkit.meaning.storage import Storage
from mirkit.meaning.table import Meaning

from . import control, intrinsics
from .wave import BRANCHING_INTRINSICS, WaveStep, WaveStorages, active

_Schedule = list[tuple[Instruction, Meaning | None]]
_RESTORING = ("SI_END_CF", "llvm.amdgcn.end.cf")
_SWITCHING = ("SI_ELSE", "llvm.amdgcn.else")


class WaveLifter(Lifter):
    step_type = WaveStep
    storages_type = WaveStorages

    def active_threads(self, step: Step) -> Term:
        return active(step)

    def phis_of_edge(self, source: Block, sink: Block) -> list[Instruction]:
        own = set(self._thread_phis(sink))
        return [each for each in sink.phis() if each not in own]

    def schedule(self, block: Block) -> _Schedule:
        instrs = [each for each, _ in super().schedule(block)]
        ending = self._ending(instrs)
        body = self._with_mask_restored(block, [each for each in instrs if each not in ending])
        leaving: _Schedule = [
            (chosen[0], partial(_leave_aside, source=block, chosen=chosen))
            for chosen in map(self._thread_phis, block.successors)
            if chosen
        ]
        is_first = block is self.function.blocks[0] and self._reads_launch and instrs
        start: _Schedule = [(instrs[0], intrinsics.keep_launch)] if is_first else []
        return [*start, *body, *leaving, *((each, None) for each in ending)]

    @cached_property
    def _reads_launch(self) -> bool:
        return any(name_of(each) in intrinsics.LAUNCH for each in self.function.instructions())

    def _thread_phis(self, block: Block) -> list[Instruction]:
        storages = cast("WaveStorages", self.storages)
        return [
            each
            for each in block.phis()
            if storages.is_per_thread(each.reg(0))
            or (each.opcode.is_generic and storages.is_typed_mask(each.reg(0)))
        ]

    def _ending(self, instrs: list[Instruction]) -> list[Instruction]:
        """The terminators, and the intrinsic that will become one, with its negation."""
        ending: list[Instruction] = []
        tests: set[int] = set()
        for instr in instrs:
            if name_of(instr) in BRANCHING_INTRINSICS or any(
                each.reg in tests for each in instr.uses()
            ):
                tests.update(each.reg for each in instr.explicit_defs()[:1])
                ending.append(instr)
            elif instr.opcode.is_terminator or (ending and ending[-1].opcode.is_terminator):
                ending.append(instr)
        return ending

    def _with_mask_restored(self, block: Block, instrs: list[Instruction]) -> _Schedule:
        """A mask is restored as early as its saved value allows."""
        body: _Schedule = [(each, None) for each in instrs if name_of(each) not in _RESTORING]
        restored = 0
        for instr in block:
            if name_of(instr) in _RESTORING + _SWITCHING:
                saved = {each.reg for each in instr.uses() if not each.is_implicit}
                before = instrs[: instrs.index(instr)] if instr in instrs else instrs
                makers = [each for each in before if any(map(each.defines, saved))]
                place = max(restored, body.index((makers[-1], None)) + 1 if makers else 0)
                body.insert(
                    place, (instr, control.rejoin if name_of(instr) in _SWITCHING else None)
                )
                restored = place + 1
        if chosen := self._thread_phis(block):
            is_prologue = all(
                each.opcode.is_copy or not each.explicit_defs() or how
                for each, how in body[:restored]
            )
            body.insert(restored * is_prologue, (chosen[0], partial(_take_up, chosen=chosen)))
        return body


def _aside(step: Step, phi: Instruction) -> tuple[Storage, Storage]:
    """For its value, and for its poison."""
    value = Storage(("phi", phi.reg(0)), step.width(phi.operands[0]), True, True)
    return value, value._replace(key=("poison of phi", phi.reg(0)))


def _leave_aside(step: Step, source: Block, chosen: list[Instruction]) -> None:
    for phi in chosen:
        for operand in phis.inputs_from(phi, source):
            value, poison = control.copied(step, phi.reg_operand(0), operand)
            for storage, bits in zip(_aside(step, phi), (value, poison), strict=True):
                step.set_state(storage, bits.anyext(storage.width))


def _take_up(step: Step, chosen: list[Instruction]) -> None:
    for phi in chosen:
        step.write(phi.operands[0], *map(step.state, _aside(step, phi)))
