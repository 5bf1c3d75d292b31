"""Replaces a copy that cannot be joined with the cheap instruction that made its value.

    %0 = MOV 7                       %0 = MOV 7
    $r0 = COPY %0          →         $r0 = MOV 7

If the copy took only a part of the value, its result grows to hold all of it.
"""

from __future__ import annotations

from itertools import islice

from mirkit.analysis.availability import inputs_are_available
from mirkit.analysis.slot_indexes import register_slot
from mirkit.description import RegisterClass
from mirkit.hooks.remat import Remat
from mirkit.ir import Instruction, RegOperand, effects, is_physical, is_virtual

from .editor import Editor
from .pair import Pair, is_move
from .rewriting import rewrite, track_lanes


class Rematerializer:
    """A register that `many` copies still read is shrunk once at the end, not after each."""

    def __init__(self, editor: Editor, many: int) -> None:
        self._editor = editor
        self._many = many
        self._hooks = editor.target.hooks(Remat)
        self._checked: set[int] = set()

    def origin(self, copy: Instruction) -> Instruction | None:
        """The instruction that defines what a copy of a virtual register reads."""
        editor = self._editor
        value = editor.intervals[copy.reg_operands[1].reg].query(editor.indexes[copy]).value_in
        return editor.definition(value)

    def replace(self, pair: Pair) -> bool:
        editor, copy = self._editor, pair.copy
        (source, source_index), (result, result_index) = sorted(
            [(pair.gone, pair.gone_index), (pair.kept, pair.kept_index)],
            key=lambda side: (side[0] == pair.gone) == pair.is_backward,
        )
        written = copy.reg_operands[0]
        model = self.origin(copy) if is_virtual(source) else None
        if model is None or not self._is_worth_repeating(model, source):
            return False
        # With an index on both sides, the register would grow wider than either.
        if (source_index and result_index) or (written.subreg and not written.is_undef):
            return False
        if not inputs_are_available(editor.intervals, model, editor.indexes[copy]):
            return False
        if pair.joined_class is None:
            if not self._fits_physical(model, result, copy):
                return False
            twin = self._insert(copy, model, result, 0)
            self._adapt_physical(twin, written.reg, result)
        else:
            part = editor.target.compose_subregs(source_index, model.reg_operands[0].subreg)
            shape = self._shape(model, result, part, result_index, pair.joined_class)
            if shape is None:
                return False
            twin = self._insert(copy, model, result, source_index)
            self._adapt_virtual(twin, *shape)
        for operand in copy.reg_operands[2:]:
            if is_physical(operand.reg) or operand.is_def:
                twin.add_operand(operand.copy())
        self._release(source, result, twin)
        return True

    def _is_worth_repeating(self, model: Instruction, reg: int) -> bool:
        if is_move(model) or model.opcode.num_defs != 1 or model.is_bundled:
            return False
        is_whole = any(d.reg == reg and (d.is_undef or not d.subreg) for d in model.defs())
        if not (is_whole and self._hooks.is_cheap(model) and effects.is_safe_to_move(model)):
            return False
        return model.reg(0) == reg and self._hooks.is_rematerializable(model)

    def _fits_physical(self, model: Instruction, result: int, copy: Instruction) -> bool:
        """`result` may be larger than the copy's own, and then must not overwrite what is live."""
        editor, target = self._editor, self._editor.target
        extra = set(target.units(result)).difference(target.units(copy.reg(0)))
        if any(editor.intervals.units[unit].is_live_at(editor.indexes[copy]) for unit in extra):
            return False
        demanded = target.operand_class(model.opcode, 0)
        return demanded is None or target.subreg(result, model.reg_operands[0].subreg) in demanded

    def _shape(
        self, model: Instruction, result: int, part: int, index: int, joined: RegisterClass
    ) -> tuple[RegisterClass, int, int] | None:
        """The result's new class, the part that the twin defines, and the part that it was."""
        target = self._editor.target
        demanded = target.operand_class(model.opcode, 0)
        if demanded is None:
            return joined, part, index
        if index and part == index:
            # The model defines just what the copy takes, so the result need not grow.
            exact = target.common_subclass(demanded, self._editor.registers.class_of(result))
            if exact is not None:
                return exact, 0, 0
        rc = target.matching_superclass(joined, demanded, part)
        return None if rc is None else (rc, part, index)

    def _insert(self, copy: Instruction, model: Instruction, reg: int, index: int) -> Instruction:
        editor = self._editor
        twin = self._hooks.rematerialize(copy.block, copy.next, model, reg, index)
        twin.debug_location, twin.line = copy.debug_location, copy.line
        editor.replace(copy, twin)
        slot = editor.indexes[twin]
        for operand in twin.defs()[1:]:
            if is_physical(operand.reg):
                editor.intervals.units.add_dead_def(operand.reg, register_slot(slot))
        return twin

    def _adapt_physical(self, twin: Instruction, wanted: int, whole: int) -> None:
        defined = twin.reg_operands[0]
        if defined.reg != wanted:
            defined.is_dead = True
            if not any(each.is_implicit and each.reg == whole for each in twin.defs()):
                twin.add_operand(RegOperand(wanted, is_def=True, is_implicit=True))
            slot = register_slot(self._editor.indexes[twin])
            self._editor.intervals.units.add_dead_def(defined.reg, slot)

    def _adapt_virtual(self, twin: Instruction, rc: RegisterClass, part: int, index: int) -> None:
        editor, defined = self._editor, twin.reg_operands[0]
        interval = editor.intervals[defined.reg]
        if part or index or twin.opcode is editor.implicit_def:
            editor.regular.discard(defined.reg)
        if part or index or defined.subreg:
            editor.slack.forget(defined.reg)
        for subrange in interval.subranges:
            subrange.lanes = editor.target.compose_lanes(index, subrange.lanes)
        editor.registers.set_class(defined.reg, rc)
        written = defined.subreg
        if index or self._may_have_undefined_reads(defined.reg):
            rewrite(editor, defined.reg, defined.reg, index)
        for operand in twin.defs():
            if operand.reg == defined.reg:
                if operand is defined or (not index and operand.subreg == written):
                    operand.subreg = part
                operand.is_undef = operand.subreg != 0
        if part and not interval.subranges and editor.registers.tracks_lanes(defined.reg):
            track_lanes(editor, interval, index)
        if not interval.subranges:
            return
        slot = editor.intervals.builder.slot_of(defined)
        lanes = editor.intervals.builder.lanes_of(defined)
        for subrange in editor.intervals.builder.refine(interval, lanes):
            subrange.add_dead_def(slot)
        for subrange in interval.subranges:
            value = subrange.value_at(slot)
            if value is not None and not subrange.lanes & lanes:
                subrange.remove_value(value)
                self._checked.discard(defined.reg)
        interval.remove_empty_subranges()

    def _may_have_undefined_reads(self, reg: int) -> bool:
        """A large register is checked once, and again only when it has lost lanes."""
        if reg in self._checked or not self._editor.registers.tracks_lanes(reg):
            return False
        if self._editor.is_large(reg):
            self._checked.add(reg)
        return True

    def _release(self, source: int, result: int, twin: Instruction) -> None:
        """The source has lost a reader, and perhaps its last."""
        editor = self._editor
        uses = editor.registers[source].uses
        for operand in () if uses else editor.registers.debug_uses(source):
            operand.substitute(result, 0, editor.target)
            twin.block.move(twin.next, operand.instr)
        if source in editor.overlong:
            return
        copies = (use for use in uses if is_move(use.instr))
        if len(list(islice(copies, self._many))) < self._many:
            editor.tidy(source)
        else:
            editor.overlong[source] = None
