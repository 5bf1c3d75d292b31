"""What is known of accesses to memory: whether two overlap, and whether one may stand for another.

Only the old function's memory operands are believed. The new one's may not claim any more.
"""

from __future__ import annotations

from mirkit.hooks.semantics import Address, Semantics
from mirkit.ir import FrameOperand, MachineFunction, MemoryOperand, Operand, RegOperand, StackObject
from mirkit.verify.validator.values import UNDEFINED, Computation, Extent


def overlap(first: Computation, second: Computation, is_near: bool) -> bool | None:
    """Of two accesses in one function; None if that is not known.

    The name of a pointer in the IR stands for the same address only in accesses that are near.
    """
    if len(first.accesses) != 1 or len(second.accesses) != 1:
        return None
    (one,), (other,) = first.accesses, second.accesses
    semantics = first.instr.function.target.hooks(Semantics)
    if one.address_space != other.address_space:
        spaces = {one.address_space, other.address_space}
        return False if spaces <= semantics.separate_spaces else None
    here, there = semantics.address(first.instr), semantics.address(second.instr)
    if here and there and _base(first, here) == _base(second, there):
        return _meet(here.offset, here.size or _size(one), there.offset, there.size or _size(other))
    if _is_private(first, here, second) or _is_private(second, there, first):
        return False
    if one.base and one.base == other.base:
        is_fixed = isinstance(one.base, StackObject) or (is_near and one.base[0] in "%@")
        is_apart = _meet(one.offset, _size(one), other.offset, _size(other)) is False
        return False if is_fixed and is_apart else None
    return False if _are_distinct(_object(one, here), _object(other, there)) else None


class PrivateObjects(set[StackObject]):
    """The local objects whose address is only ever the base of a plain load or store."""

    def __init__(self, function: MachineFunction) -> None:
        objects, semantics = function.frame.objects, function.target.hooks(Semantics)
        # Once they have places, the address of one leads to its neighbours.
        if not any(each.offset or each.local_offset is not None for each in objects):
            self.update(each for each in objects if each.size)
        for instr in function.instructions():
            named = [each for each in instr.operands if isinstance(each, FrameOperand)]
            if named and not instr.opcode.name.startswith(("DBG_", "LIFETIME_")):
                address = semantics.address(instr)
                self.difference_update(
                    each.object for each in named if not (address and address.base[0] is each)
                )


def _is_private(step: Computation, address: Address | None, other: Computation) -> bool:
    """Whether it accesses a local object that `other` has no way to reach."""
    base = address.base[0] if address else None
    if not isinstance(base, FrameOperand):
        return False
    if any(isinstance(e, FrameOperand) and e.object is base.object for e in other.instr.operands):
        return False
    return base.object in step.instr.function.analysis(PrivateObjects)


def _size(access: MemoryOperand) -> int:
    return 0 if access.type is None or access.type.is_scalable else access.size or 0


def _meet(first: int, first_size: int, second: int, second_size: int) -> bool | None:
    if not first_size or not second_size:
        return None
    return first < second + second_size and second < first + first_size


def _base(step: Computation, address: Address) -> list[object]:
    def value(operand: Operand) -> object:
        if not isinstance(operand, RegOperand) or not operand.reg:
            return operand.key()
        bits = next((read.bits() for read in step.reads if read.operand is operand), ())
        return bits if bits and all(each[0] is not UNDEFINED for each in bits) else operand

    return list(map(value, address.base))


def _object(access: MemoryOperand, address: Address | None) -> StackObject | str:
    base = address.base[0] if address else None
    return base.object if isinstance(base, FrameOperand) else access.base


def _are_distinct(one: StackObject | str, other: StackObject | str) -> bool:
    if isinstance(one, StackObject) and isinstance(other, StackObject):
        return one is not other and not (one.is_fixed and other.is_fixed)
    # No pointer of the IR's leads to a spill slot.
    slot, name = (one, other) if isinstance(one, StackObject) else (other, one)
    return isinstance(slot, StackObject) and slot.is_spill_slot and str(name)[:1] in ("%", "@")


def weakening(old: Computation, new: Computation) -> str:
    """How the new access demands less order than the old one, if it does."""
    for first, second in zip(old.accesses, new.accesses, strict=False):
        if first.is_volatile and not second.is_volatile:
            return "is no longer volatile"
        if first.is_atomic and not second.is_atomic:
            return "is no longer atomic"
    return ""


def difference(old: Computation, new: Computation) -> str:
    """What the new access does or claims that the old one does not, if anything."""
    if old.extent and new.extent and old.instr.opcode is not new.instr.opcode:
        certain = _certain_extent(old, old.extent)
        if not certain.start <= new.extent.start <= sum(certain[:2]) - new.extent.size:
            return "may read bytes that were not read"
        if new.extent.alignment > certain.alignment:
            return f"demands an alignment of {new.extent.alignment}, which is not known to hold"
    elif old.extent != new.extent:
        return "reads other bytes"
    if not new.accesses and all(not (a.is_volatile or a.is_atomic) for a in old.accesses):
        return ""
    is_resized = old.extent is not None and old.instr.opcode is not new.instr.opcode
    if len(old.accesses) != len(new.accesses):
        return "has other memory operands"
    pairs = zip(old.accesses, new.accesses, strict=True)
    return next(filter(None, (_new_claim(*pair, is_resized) for pair in pairs)), "")


def _certain_extent(step: Computation, extent: Extent) -> Extent:
    """What the load surely reads, and the alignment that its address surely has."""
    size = 0 if extent.is_partial else extent.size
    for access in step.accesses[:1]:
        size = min(size, 8 * _size(access))
        extent = extent._replace(alignment=max(extent.alignment, access.alignment))
    return extent._replace(size=size)


def _new_claim(old: MemoryOperand, new: MemoryOperand, is_resized: bool) -> str:
    if old == new:
        return ""
    if _order(old) != _order(new):
        return "has another ordering, scope or kind of access"
    is_inside = old.offset <= new.offset <= old.offset + _size(old) - _size(new)
    if (_size(old), old.offset) != (_size(new), new.offset) and not (is_resized and is_inside):
        return "has a memory operand of another size or offset"
    if new.base and name_of(old.base) != name_of(new.base):
        return "has a memory operand for another address"
    claims = {
        "a greater alignment": new.base_alignment > old.base_alignment,
        "'invariant'": new.is_invariant > old.is_invariant,
        "'dereferenceable'": new.is_dereferenceable > old.is_dereferenceable,
        "'non-temporal'": new.is_non_temporal > old.is_non_temporal,
        "target flags": not set(new.target_flags) <= set(old.target_flags),
        "metadata": not dict(new.metadata).keys() <= dict(old.metadata).keys(),
    }
    return next((f"has gained {name} in its memory operand" for name in claims if claims[name]), "")


def _order(access: MemoryOperand) -> tuple[object, ...]:
    kind = access.is_load, access.is_store, access.address_space, access.is_volatile
    return *kind, access.sync_scope, access.ordering, access.failure_ordering


def name_of(base: StackObject | str) -> object:
    if isinstance(base, str):
        return base
    return base.is_fixed, base.kind, base.name, base.offset, base.size
