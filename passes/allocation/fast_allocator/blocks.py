"""The walk up a block. At each instruction: definitions, then clobbers, then uses."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.allocation.copies import after_bundle
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description import ALL_LANES
from mirkit.hooks.phi_copies import PhiCopies
from mirkit.ir import (
    Block,
    BlockOperand,
    Instruction,
    MaskOperand,
    RegOperand,
    define,
    effects,
    is_physical,
    is_virtual,
    use,
)
from mirkit.ir.liveness_flags import mark_dead, mark_killed

from .stack import Stack
from .state import FIXED, Holders


class BlockAllocator:
    def __init__(self, block: Block, orders: AllocationOrders, stack: Stack) -> None:
        self._block = block
        self._function = block.function
        self._target = block.function.target
        self._orders = orders
        self._stack = stack
        self._holders = Holders(block, orders, stack)
        self._met: dict[int, int] = {}
        """The registers that the walk has met, numbered in that order."""
        self._used_below: set[int] = set()
        self._in_bundle: dict[int, int] = {}

    def run(self) -> None:
        block, holders = self._block, self._holders
        for successor in block.successors:
            for physical, _ in successor.live_ins:
                holders.hold(physical, FIXED)
        heads = [instr for instr in reversed(block) if not instr.is_inside_bundle]
        identities = []
        for instr in heads:
            if instr.opcode.name in ("DBG_VALUE", "DBG_VALUE_LIST"):
                self._stack.debug_values.visit(instr, holders.assigned)
                continue
            self._allocate(instr)
            if instr.opcode.is_copy and len(instr.operands) == 2 and instr.reg(0) == instr.reg(1):
                identities.append(instr)
        self._reload_live_ins()
        for instr in identities:
            instr.erase()
        self._stack.debug_values.finish_block()

    def _allocate(self, instr: Instruction) -> None:
        holders = self._holders
        holders.busy, holders.read, holders.rewritten, self._in_bundle = set(), set(), [], {}
        holders.masks = [each.mask for each in instr.operands if isinstance(each, MaskOperand)]
        for operand in instr.defs():
            if self._is_tracked(operand.reg):
                operand.is_dead |= not holders.displace(instr, operand.reg)
                holders.hold(operand.reg, FIXED)
        self._allocate_definitions(instr)
        for reg in sorted(holders.assigned, key=self._met.__getitem__) if holders.masks else ():
            if reg in holders.assigned and holders.is_clobbered(holders.assigned[reg]):
                holders.displace(instr, holders.assigned[reg])
        self._allocate_uses(instr)
        for operand in reversed(instr.defs()):
            if operand.is_early_clobber and operand.reg and not self._reads(instr, operand.reg):
                holders.release(operand.reg)
        if instr.is_bundled:
            self._allocate_members(instr)

    def _is_tracked(self, reg: int) -> bool:
        return is_physical(reg) and reg not in self._orders.reserved

    def _reads(self, instr: Instruction, physical: int) -> bool:
        overlaps = self._target.overlaps
        return any(is_physical(each.reg) and overlaps(each.reg, physical) for each in instr.uses())

    # Definitions

    def _allocate_definitions(self, instr: Instruction) -> None:
        holders = self._holders
        virtuals = [each for each in instr.defs() if is_virtual(each.reg)]
        if any(map(_lives_through, virtuals)):
            for operand in instr.reg_operands:
                if operand.reads and is_physical(operand.reg):
                    holders.read.update(self._target.units(operand.reg))
            if len(virtuals) > 1:
                virtuals.sort(key=self._urgency)
        for operand in virtuals:
            self._define(instr, operand)
        for operand in reversed(instr.defs()):
            if operand.subreg:
                operand.subreg = 0
            elif self._is_tracked(operand.reg) and not _lives_through(operand):
                holders.release(operand.reg)
                holders.busy.difference_update(self._target.units(operand.reg))

    def _urgency(self, operand: RegOperand) -> tuple[bool, bool]:
        """Classes that the instruction may exhaust come first, then the harder operands."""
        class_of = self._function.registers.class_of
        rc = class_of(operand.reg)
        competing = sum(
            class_of(each.reg).has_subclass(rc)
            if is_virtual(each.reg)
            else each.reg != 0 and any(alias in rc for alias in self._target.aliases(each.reg))
            for each in operand.instr.defs()
        )
        is_whole = not operand.subreg and not operand.is_undef
        is_hard = operand.is_early_clobber or operand.tied is not None or is_whole
        return len(self._orders[rc]) >= competing, not is_hard

    def _define(self, instr: Instruction, operand: RegOperand) -> None:
        holders, reg, lives_through = self._holders, operand.reg, _lives_through(operand)
        if reg not in self._met:
            operand.is_dead = self._meet(reg, operand.is_dead)
        elif lives_through:
            self._move_aside(instr, reg)
            if operand.subreg and not operand.is_undef:
                self._used_below.add(reg)
        physical = holders.assigned.get(reg) or holders.assign(instr, reg, 0, lives_through)
        if reg in holders.reloaded or reg in holders.live_out:
            # llc stores after no IMPLICIT_DEF, and so loses the other lanes of a partial one.
            if instr.opcode.name != "IMPLICIT_DEF" or operand.reads:
                self._store(instr, reg, physical)
            holders.reloaded.discard(reg)
            holders.live_out.discard(reg)
        self._take(operand, physical)

    def _meet(self, reg: int, ends_here: bool) -> bool:
        """Note the block's last mention of `reg`, and tell whether its value ends there."""
        self._met[reg] = len(self._met)
        if ends_here or not self._stack.may_live_out(reg, self._block):
            return True
        self._holders.live_out.add(reg)
        return False

    def _move_aside(self, instr: Instruction, reg: int) -> None:
        """Define `reg` elsewhere if the instruction needs the register that it has below."""
        holders = self._holders
        below = holders.assigned.get(reg)
        if below and self._in_bundle.get(reg) != below and holders.is_taken(below, True):
            holders.release(below)
            moved = use(holders.assign(instr, reg, 0, True), kill=True)
            copy = self._function.build("COPY", define(below), moved, at=instr)
            self._block.insert(after_bundle(instr), copy)

    def _store(self, instr: Instruction, reg: int, physical: int) -> None:
        stack, before, kill = self._stack, after_bundle(instr), reg not in self._used_below
        leaves = reg in self._holders.live_out
        stack.store(self._block, before, reg, physical, kill)
        stack.debug_values.note_store(self._block, before, reg, leaves)
        for operand in instr.operands if instr.opcode.name == "INLINEASM_BR" else ():
            if isinstance(operand, BlockOperand):
                stack.store(operand.block, operand.block.first, reg, physical, kill)
                operand.block.live_ins.append((physical, ALL_LANES))
        self._used_below.discard(reg)
        reason = "may be live after the block" if leaves else "its register is needed in between"
        stack.reporter.decide(self._function, "spilled", reason, reg, at=instr)

    # Uses

    def _allocate_uses(self, instr: Instruction) -> None:
        holders = self._holders
        for operand in instr.reg_operands:
            if operand.reads and self._is_tracked(operand.reg):
                operand.is_kill |= not holders.displace(instr, operand.reg)
                holders.hold(operand.reg, FIXED)
                holders.busy.update(self._target.units(operand.reg))
        for operand in _virtual_uses(instr):
            if not operand.is_undef:
                self._use(instr, operand)
        for operand in _virtual_uses(instr):
            reg = operand.reg
            order = self._orders.of(reg) or self._function.registers.class_of(reg).registers
            operand.substitute(holders.assigned.get(reg) or order[0], 0, self._target)
            operand.is_renamable = True

    def _use(self, instr: Instruction, operand: RegOperand) -> None:
        holders, reg = self._holders, operand.reg
        self._stack.note_use(reg, self._block)
        if reg not in self._met:
            operand.is_kill = self._meet(reg, operand.is_kill)
        hint = instr.reg(0) if instr.opcode.is_copy and not instr.reg_operand(1).subreg else 0
        physical = holders.assigned.get(reg) or holders.assign(instr, reg, hint, False)
        self._used_below.add(reg)
        self._take(operand, physical)

    # Rewriting

    def _take(self, operand: RegOperand, physical: int) -> None:
        self._holders.busy.update(self._target.units(physical))
        self._holders.rewritten.append((operand, operand.reg, operand.subreg))
        self._in_bundle[operand.reg] = physical
        self._rewrite(operand, physical)

    def _rewrite(self, operand: RegOperand, physical: int) -> None:
        """A definition keeps its index for now: it tells that the rest of the register lives on."""
        instr, index = operand.instr, operand.subreg
        operand.set_reg(self._target.subreg(physical, index))
        operand.is_renamable = True
        if not operand.is_def:
            operand.subreg = 0
        if index and operand.is_kill:
            mark_killed(instr, physical, add=True)
        elif index and operand.is_def and operand.is_undef:
            if operand.is_dead:
                mark_dead(instr, physical, add=True)
            elif not any(self._covers(each.reg, physical) for each in instr.defs()):
                instr.add_operand(RegOperand(physical, is_def=True, is_implicit=True))

    def _covers(self, reg: int, physical: int) -> bool:
        return reg == physical or (is_physical(reg) and self._target.is_subreg(reg, physical))

    def _allocate_members(self, head: Instruction) -> None:
        for member in head.bundle():
            for operand in [each for each in member.reg_operands if is_virtual(each.reg)]:
                self._rewrite(operand, self._in_bundle[operand.reg])
                operand.subreg = 0

    def _reload_live_ins(self) -> None:
        block, assigned = self._block, self._holders.assigned
        if not assigned:
            return
        # llc reloads into no block's live-ins, which loses values in a landing pad.
        live_ins = () if block.predecessors else block.live_ins
        arriving = {unit for reg, _ in live_ins for unit in self._target.units(reg)}
        before, in_prologue = self._end_of_prologue()
        for reg in self._met:
            physical = assigned.get(reg)
            if physical and self._target.units(physical)[0] not in arriving:
                place = block.first if physical in in_prologue else before
                self._stack.reload(block, place, reg, physical)

    def _end_of_prologue(self) -> tuple[Instruction | None, set[int]]:
        """The first place for new code, and the registers that are named before it."""
        is_prologue = self._target.hooks(PhiCopies).is_prologue
        named: set[int] = set()
        for instr in self._block:
            if instr.opcode.name not in effects.LABELS:
                if not is_prologue(instr) and not self._stack.is_asm_goto_store(instr):
                    return instr, named
                named.update(operand.reg for operand in instr.reg_operands)
        return None, named


def _lives_through(definition: RegOperand) -> bool:
    """Whether its register is also in use while the instruction reads its operands."""
    is_tied = definition.tied is not None and not definition.tied.is_undef
    is_partial = definition.subreg != 0 and not definition.is_undef
    return definition.is_early_clobber or is_tied or is_partial


def _virtual_uses(instr: Instruction) -> Iterator[RegOperand]:
    return (operand for operand in instr.uses() if is_virtual(operand.reg))
