"""Reasons why code that is not proved may still be right. Each method gives one, or None.

The validator knows no arithmetic, and takes each input of an instruction to matter. That is fair
while the new function does the same computations as the old one, and only routes values among
them. A pass that adds, removes or regroups computations relies on what they mean, and is not
refuted.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from mirkit.analysis.places import STORAGE_SHIFT, width
from mirkit.ir import FIRST_VIRTUAL, Instruction
from mirkit.verify.validator.flow import outline
from mirkit.verify.validator.inventory import Inventory
from mirkit.verify.validator.lowering import Program, inserts_into_register
from mirkit.verify.validator.matching import Matcher
from mirkit.verify.validator.prover import Claim, Prover, claims
from mirkit.verify.validator.threads import mask_place
from mirkit.verify.validator.values import (
    DISOWNED,
    Bits,
    Blend,
    Broadcast,
    Cleared,
    Computation,
    Constant,
    Merge,
    Read,
    Result,
    Value,
)
from mirkit.verify.validator.verdict import Note, note

_ASYMMETRIC = re.compile(r"SUB|SBB|SBC|DIV|REM|SH[LR]|[AL]SH|S[LR][LA]|LS[LR]|ASR|SAR|SLT")
_MOST_NODES = 32
_Leaf = tuple[Bits, bool]
"""An input of a tree of like operations, and whether it is subtracted."""


class Doubts:
    def __init__(self, before: Program, after: Program, matcher: Matcher, prover: Prover) -> None:
        self._before, self._after = before, after
        self._matcher = matcher
        self._prover = prover

    @cached_property
    def _inventory(self) -> Inventory:
        return Inventory(self._before, self._after, self._matcher, ())

    def about_function(self) -> Note | None:
        return self._inventory.difference

    def about_rest(self, old: Computation, new: Computation) -> Note | None:
        """Another change may make up for the one from `old` to `new`."""
        return Inventory(self._before, self._after, self._matcher, (old, new)).difference

    def about_path(self, writers: Sequence[Instruction]) -> Note | None:
        """A wave runs both sides of a branch, so some paths through its blocks are no thread's."""
        for origin in writers[-1:] if mask_place(self._after) else ():
            if origin.opcode.is_phi and any(each.is_undef for each in origin.uses()):
                return note("perhaps no thread comes the way that is undefined", origin)
        return None

    def about_reader(self, instr: Instruction | None, read: Read) -> Note | None:
        """Any access is taken to rely on the stack pointer, though few do."""
        if instr is None or read.operand or instr.opcode.is_call or instr.opcode.is_terminator:
            return None
        is_register = read.place[0][0] >> STORAGE_SHIFT < FIRST_VIRTUAL
        is_access = is_register and (instr.opcode.may_load or instr.opcode.may_store)
        return note("it may not touch the stack", instr) if is_access else None

    def about_values(self, claim: Claim, depth: int) -> Note | None:
        """They may be equal in the block at `depth`, although they are made differently."""
        wanted, _, found, _, size = claim
        return (
            self._about_kinds(wanted, found)
            or self._about_origins(wanted, found)
            or self._about_extension(wanted, found, size)
            or self._about_tests(wanted, found, depth)
        )

    def _about_kinds(self, wanted: Value, found: Value) -> Note | None:
        if found is DISOWNED:
            return note("perhaps no later pass acts on those flags and live-ins")
        if isinstance(wanted, Cleared):
            return note("perhaps nothing relies on these zeros")
        if isinstance(found, Cleared) and inserts_into_register(self._before):
            return note("the machine may clear these bits for the old function too")
        if any(isinstance(value, (Blend, Broadcast)) for value in (wanted, found)):
            return note("the threads for which it differs may not exist")
        if isinstance(wanted, Merge) and isinstance(found, Merge):
            return note("no path is known on which the two differ")
        for value in wanted, found:
            if isinstance(value, Result) and _is_only_claimed(value):
                return note("this instruction may not really write it", value.computation.instr)
        return None

    def _about_origins(self, wanted: Value, found: Value) -> Note | None:
        if not isinstance(found, Result) or found.operand is None:
            return None
        new = found.computation
        old = wanted.computation if isinstance(wanted, Result) else None
        is_alike = old is not None and outline(old.form) == outline(new.form)
        if outline(new.form) in self._inventory.repeated and not is_alike:
            return note("this instruction may keep the value as it is", new.instr)
        return self.about_operands(old, new) if old and _family(old) == _family(new) else None

    def _about_extension(self, wanted: Value, found: Value, size: int) -> Note | None:
        for value in wanted, found:
            if isinstance(value, Result) and _may_extend(value.computation, size):
                source = value.computation.reads[0].bits()[0][0]
                old, new = (source, found) if value is wanted else (wanted, source)
                if self._prover.holds(self._prover.goal((old, 0, new, 0, size))):
                    return note("this instruction may keep these bits", value.computation.instr)
        return None

    def _about_tests(self, wanted: Value, found: Value, depth: int) -> Note | None:
        """A branch in an earlier block may show that a value is a certain constant."""
        if isinstance(wanted, Constant) == isinstance(found, Constant):
            return None
        value, program = (
            (found, self._after) if isinstance(wanted, Constant) else (wanted, self._before)
        )
        for step in program.computations():
            if step.region[0] < depth and (
                step.form.opcode.is_branch or step.form.opcode.is_compare
            ):
                is_read = any(each[0] is value for read in step.reads for each in read.bits())
                if is_read or value in step.results:
                    return note("this test may show that the value is that constant", step.instr)
        return None

    def about_operands(self, old: Computation, new: Computation) -> Note | None:
        """The same inputs may be combined in another order."""
        (olds, is_tree), (news, _) = _leaves(old), _leaves(new)
        if len(olds) < 2 or len(olds) != len(news) or (_is_ordered(old) and not is_tree):
            return None

        def is_same(first: _Leaf, second: _Leaf) -> bool:
            has_same_sign = first[1] == second[1] or _has_flags(old)
            return has_same_sign and self._prover.holds_all(claims(first[0], second[0]))

        if all(map(is_same, olds, news)):
            return None
        for wanted in olds:
            if (partner := next((each for each in news if is_same(wanted, each)), None)) is None:
                return None
            news.remove(partner)
        name = new.instr.opcode.name
        return note(f"no rule tells whether the inputs of {name} may be regrouped so", new.instr)


def _is_only_claimed(result: Result) -> bool:
    """Whether it is an implicit result that neither the opcode nor a convention explains."""
    opcode, operand = result.computation.instr.opcode, result.operand
    if operand is None or not operand.is_implicit or opcode.is_call or opcode.is_inline_asm:
        return False
    return operand.reg not in opcode.implicit_defs


def _may_extend(step: Computation, size: int) -> bool:
    """Whether it makes a longer value of one of at least this size."""
    if len(step.reads) != 1:
        return False
    sizes = [bits[0][2] for _, bits in step.writes if bits and bits[0][0] in step.results[:1]]
    is_longer = size <= width(step.reads[0].place) < max(sizes, default=0)
    return is_longer or step.form.opcode.is_generic


def _is_ordered(step: Computation) -> bool:
    """Whether its inputs surely do not commute. A test of flags may not care about their order."""
    opcode = step.form.opcode
    if step.is_effect and (
        opcode.may_store or opcode.may_load or opcode.is_call or opcode.is_return
    ):
        return True
    return _ASYMMETRIC.search(opcode.name) is not None and not _has_flags(step)


def _has_flags(step: Computation) -> bool:
    return any(each.operand and not each.operand.is_dead for each in step.results[1:])


def _family(step: Computation) -> str:
    return re.sub(r"SUB(REV)?", "ADD", step.form.opcode.name)


def _leaves(root: Computation) -> tuple[list[_Leaf], bool]:
    """The inputs of the tree of like operations that ends in it, and whether it has more nodes."""
    leaves: list[_Leaf] = []
    nodes = [(root, False)]
    for step, is_negated in nodes:
        name = step.form.opcode.name
        subtracted = 0 if "SUBREV" in name else 1 if "SUB" in name else None
        for index, read in enumerate(each for each in step.reads if each not in step.implicit):
            value, sign = read.bits()[0][0], is_negated != (index == subtracted)
            inner = value.computation if isinstance(value, Result) else None
            if inner and _family(inner) == _family(root) and len(nodes) < _MOST_NODES:
                nodes.append((inner, sign))
            else:
                leaves.append((read.bits(), sign))
    return leaves, len(nodes) > 1
