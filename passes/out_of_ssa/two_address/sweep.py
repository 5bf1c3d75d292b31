"""One walk down a block, which avoids or adds the copy for each tie."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.hooks.two_address import TwoAddress
from mirkit.ir import Block, Instruction, RegOperand, Rewriter, is_virtual
from mirkit.ir.function import Substitution
from mirkit.pipeline import Pass

from . import lowering
from .affinity import Affinity
from .commuting import InputChooser, dies_here
from .reordering import Reordering


class Sweep:
    """`_next` is the instruction to visit next, which a rewrite may change."""

    def __init__(self, block: Block, step: Pass, debug_numbers: Iterator[int]) -> None:
        function = self._function = block.function
        self._step = step
        self._debug_numbers = debug_numbers
        self._hooks = function.target.hooks(TwoAddress)
        self._next = block.first
        self._places: dict[Instruction, int] = {}
        self._count = 0
        self._affinity = Affinity(block, self._places)
        self._chooser = InputChooser(self._affinity, self._places)
        self._reordering = Reordering(self._places)
        self._optimizes = (
            step.context.option("O", "2") != "0" and "optnone" not in function.ir.attributes
        )
        knows_liveness = lowering.knows_liveness(function)
        self._may_reorder = knows_liveness and step.context.option("twoaddr-reschedule", True)

    def run(self) -> None:
        while (instr := self._next) is not None:
            self._next = instr.next
            if instr.opcode.is_debug or instr.is_inside_bundle:
                continue
            if instr.opcode.name == "REG_SEQUENCE":
                instr = lowering.lower_sequence(instr)
            self._number(instr)
            self._affinity.note_copy(instr)
            self._affinity.note_clobbers(self._meet_ties(instr))

    def _number(self, instr: Instruction) -> None:
        self._places[instr] = self._count = self._count + 1

    def _meet_ties(self, instr: Instruction) -> Instruction:
        """Returns the instruction, or what has replaced it."""
        ties = lowering.unmet_ties(instr)
        inputs = [operand for operands in ties.values() for operand in operands]
        if len(inputs) == 1 and self._optimizes and not instr.is_bundled:
            if (settled := self._avoid_copy(instr, inputs[0])) is not None:
                return settled
            ties = lowering.unmet_ties(instr)
        for source, operands in ties.items():
            is_statepoint = instr.opcode.name == "STATEPOINT"
            if is_statepoint and lowering.reuse_relocated(instr, operands):
                continue
            copies, takes_over = lowering.copy_into_results(instr, operands)
            self._count -= 1
            for each in *copies, instr:
                self._number(each)
            if takes_over:
                self._affinity.sources[copies[-1].reg(0)] = source
        if instr.opcode.name == "INSERT_SUBREG":
            lowering.lower_insertion(instr)
        return instr

    def _avoid_copy(self, instr: Instruction, tied: RegOperand) -> Instruction | None:
        """None if the copy is still needed. A moved instruction is visited again."""
        has_commuted = self._commute(instr, tied)
        if (
            not has_commuted
            and self._may_reorder
            and (first := self._reordering.sink(instr, tied.reg))
        ):
            return self._resume_at(first, instr, "moved", "it is now its input's last use")
        is_dying = dies_here(instr, tied.reg, trusts_physical=True)
        is_convertible = instr.opcode.is_convertible_to_three_address
        is_worthwhile = is_convertible and (not is_dying or self._changes_register(tied))
        if is_worthwhile and (code := self._hooks.untied(instr, self._orphan)):
            return self._replace(instr, tied, code)
        if has_commuted:
            return None
        if self._may_reorder and (kill := self._reordering.hoist_kill(instr, tied.reg)):
            return self._resume_at(kill, instr, "moved", "its input's last use is now above it")
        if instr.opcode.may_load and not is_dying and (operation := self._unfold(instr, tied)):
            return self._meet_ties(operation)
        return None

    def _commute(self, instr: Instruction, tied: RegOperand) -> bool:
        assert tied.tied is not None
        is_dying = dies_here(instr, tied.reg, trusts_physical=True)
        if is_virtual(tied.tied.reg):
            self._affinity.look_ahead(tied.tied.reg)
        if not (instr.opcode.is_commutable and self._chooser.improve(instr, tied.index, is_dying)):
            return False
        self._step.decide(
            self._function, "commuted", "this input is the better one to overwrite", at=instr
        )
        return True

    def _resume_at(
        self, first: Instruction, instr: Instruction, kind: str, reason: str
    ) -> Instruction:
        self._step.decide(self._function, kind, reason, at=instr)
        self._next = first
        del self._places[instr]
        return instr

    def _changes_register(self, tied: RegOperand) -> bool:
        """Whether the input comes from one physical register and the result goes to another."""
        assert tied.tied is not None
        origin, goal = self._affinity.origin(tied.reg), self._affinity.goal(tied.tied.reg)
        return bool(origin and goal) and not self._affinity.are_alike(origin, goal)

    def _replace(
        self, instr: Instruction, tied: RegOperand, code: list[Instruction]
    ) -> Instruction:
        place = self._places.pop(instr)
        for offset, new in enumerate(code):
            instr.insert_before(new)
            self._places[new] = place + offset
        self._count = max(self._count, place)
        instr.erase()
        self._affinity.sources.pop(instr.reg(0), None)
        self._affinity.destinations.pop(tied.reg, None)
        if instr.debug_number:
            self._redirect_debug_references(instr, code[-1])
        self._step.decide(self._function, "converted", "this form needs no copy", at=code[-1])
        return code[-1]

    def _redirect_debug_references(self, old: Instruction, new: Instruction) -> None:
        new.debug_number = next(self._debug_numbers)
        substitution = Substitution(old.debug_number, 0, new.debug_number)
        self._function.debug_value_substitutions.append(substitution)

    def _orphan(self, constant: Instruction) -> None:
        """It is not erased, since the sweep may still refer to it."""
        Rewriter(self._function).morph(constant, "IMPLICIT_DEF", keep=1)
        constant.reg_operand(0).is_dead = True

    def _unfold(self, instr: Instruction, tied: RegOperand) -> Instruction | None:
        """Load into a register first, if the operation can then overwrite that one."""
        code = self._hooks.unfolded(instr)
        if code is None:
            return None
        load, operation = code
        for new in code:
            self._places[instr.insert_before(new)] = self._places[instr]
        self._count += 1
        self._places[operation] = self._count
        new_tied = operation.reg_operand(tied.index)
        self._commute(operation, new_tied)
        is_gain = new_tied.is_kill
        for each in (instr,) if is_gain else code:
            del self._places[each]
            each.erase()
        if not is_gain:
            self._count -= 1
            return None
        for use in load.uses():
            use.is_kill &= not operation.reads(use.reg)
        self._step.decide(
            self._function, "unfolded", "the loaded value can be overwritten", at=operation
        )
        return operation
