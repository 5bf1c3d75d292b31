"""The ways in which one computation can be another, and which inputs must then be equal."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.analysis.places import Place, layout_of, locate, overlap, width
from mirkit.hooks.semantics import UNREAD, Folded, Form, Semantics
from mirkit.ir import flags, is_physical
from mirkit.target import Target
from mirkit.verify.validator import accesses
from mirkit.verify.validator.order import Obstacle, Order
from mirkit.verify.validator.values import Choice, Computation, Constant, Read

Matching = list[tuple[Read, Read]]

_MOST_REWRITINGS = 64
# Any other flag is a promise about the values, on which later passes act.
_INERT_FLAGS = (
    flags.FRAME_SETUP | flags.FRAME_DESTROY | flags.NO_MERGE | flags.UNPREDICTABLE
) | flags.LIVE_RANGE_SPLIT


class Matcher:
    def __init__(self, target: Target, order: Order) -> None:
        self._order = order
        self._semantics = target.hooks(Semantics)
        self._target = target
        self._layout = layout = layout_of(target)
        ambient = [layout.physical(target.register(n)) for n in self._semantics.ambient_registers]
        self._ambient: Place = tuple(span for place in ambient for span in place)

    def matchings(self, old: Computation, new: Computation, exact: bool) -> Iterator[Matching]:
        """With `exact`, the implicit results must be equal too. The plain matching comes first."""
        if self.obstacle(old, new):
            return
        implicit = self._implicit(old, new)
        if implicit is None:
            return
        for form in self.forms(old.form):
            if form.is_exact or not exact:
                explicit = pair_operands(form, new)
                if explicit is not None and _keeps_undefined_alike(explicit):
                    yield explicit + implicit

    def forms(self, form: Form) -> Iterator[Form]:
        """`form`, then all that rewritings lead to."""
        found = [form]
        for known in found:
            yield known
            for other in self._semantics.equivalents(known):
                other = other._replace(is_exact=other.is_exact and known.is_exact)
                if other not in found and len(found) < _MOST_REWRITINGS:
                    found.append(other)

    def obstacle(self, old: Computation, new: Computation) -> Obstacle | None:
        """What sets the two apart, other than their opcodes and operands."""
        if old.accesses or new.accesses or old.extent or new.extent:
            if reason := accesses.weakening(old, new):
                return Obstacle(reason, old.form.opcode is new.form.opcode)
            if reason := accesses.difference(old, new):
                return Obstacle(reason)
        if old.is_effect != new.is_effect or old.reads_memory != new.reads_memory:
            return Obstacle("has other effects on memory or exceptions")
        if added := new.instr.flags & ~old.instr.flags & ~_INERT_FLAGS:
            names = [name for name, bit in flags.BY_KEYWORD.items() if added & bit]
            # The flags of an instruction with a folded load are not the load's.
            if not (new.extent and new.form.opcode.is_copy):
                return Obstacle(f"has gained '{' '.join(names)}', which is not known to hold")
        if old.is_pinned and old.region[0] != new.region[0]:
            return Obstacle("is in another block")
        if old.may_trap and not old.is_effect and (moved := self._order.obstacle(old, new)):
            return moved
        if old.form.opcode is not new.form.opcode:
            return None
        if old.early_clobbers and not {*old.early_clobbers} <= {*new.early_clobbers}:
            return Obstacle("has lost an early-clobber flag")
        for result in old.results:
            if result.fixed and _has_lost(old, new, result.fixed):
                name = old.instr.function.registers.name(result.fixed)
                return Obstacle(f"no longer defines {name}")
        return None

    def _implicit(self, old: Computation, new: Computation) -> Matching | None:
        """Physical registers pair by name, and others by value. Additions are ignored."""
        pairs: Matching = []
        if not old.implicit and not old.reserved:
            return pairs
        for index, read in enumerate(old.implicit):
            if read.is_undef or self._is_ignored(old, read):
                continue
            if not read.fixed:
                partner = self._choice(read, new.implicit[index:] + new.implicit[:index])
            else:
                partner = _reader_of(read.place, new.implicit)
            if partner is not None:
                pairs.append((read, partner))
            elif not _is_redundant(old, read):
                return None
        return pairs + list(zip(old.reserved, new.reserved, strict=False))

    def _choice(self, old: Read, reads: list[Read]) -> Read | None:
        """A rewriter drops an implicit use of a part once it has added one of the whole."""
        subreg = old.operand.subreg if old.operand else 0
        candidates = []
        for read in reads:
            reg = read.operand.reg if read.operand else 0
            if width(read.place) == width(old.place):
                candidates.append(read)
            elif subreg and is_physical(reg) and (inner := self._target.subreg(reg, subreg)):
                candidates += filter(None, [read.part(self._layout.physical(inner))])
        return Choice(candidates) if candidates else None

    def _is_ignored(self, step: Computation, read: Read) -> bool:
        """The mask only says which threads get such a result, and evaluation has seen to that."""
        return step.is_lane_wise and overlap(read.place, self._ambient)


def _is_redundant(step: Computation, read: Read) -> bool:
    """Whether the machine does not read it, or another operand says so too."""
    opcode = step.form.opcode
    is_real = opcode.is_call or opcode.is_return or opcode.is_inline_asm
    if read.fixed and (is_real or read.fixed in opcode.implicit_uses):
        return False
    for other in step.reads:
        if other not in step.implicit:
            if overlap(other.place, read.place):
                return True
        elif width(other.place) > width(read.place) and locate(read.place, other.place):
            return True
    return False


def _keeps_undefined_alike(pairs: Matching) -> bool:
    """`XOR undef $eax, undef $eax` gives zero, but only while both are one register."""
    partners: dict[Place, Place] = {}
    for old, new in pairs:
        is_free = old.is_undef and old.operand is not None and is_physical(old.operand.reg)
        if is_free and partners.setdefault(old.place, new.place) != new.place:
            return False
    return True


def _has_lost(old: Computation, new: Computation, reg: int) -> bool:
    if reg not in old.form.opcode.implicit_defs:
        return _writes(old, reg) and not _writes(new, reg)
    # Frame lowering saves the return address only if a call says that it overwrites it.
    olds, news = ({each.reg for each in step.instr.defs()} for step in (old, new))
    return old.form.opcode.is_call and reg in olds - news


def _writes(step: Computation, reg: int) -> bool:
    place = layout_of(step.instr.function.target).physical(reg)
    return any(locate(place, written) is not None for written, _ in step.writes)


def _reader_of(place: Place, reads: list[Read]) -> Read | None:
    for read in reads:
        if read.place == place and not read.is_undef:
            return read
    return next(filter(None, (read.part(place) for read in reads)), None)


def pair_operands(form: Form, new: Computation) -> Matching | None:
    if form.opcode.name != new.form.opcode.name or len(form.operands) != len(new.form.operands):
        return None
    pairs: Matching = []
    for mine, theirs in zip(form.operands, new.form.operands, strict=True):
        if isinstance(mine, Read):
            if not isinstance(theirs, Read) or (mine.fixed and mine.place != theirs.place):
                return None
            pairs.append((mine, theirs))
        elif isinstance(mine, Folded):
            if not isinstance(theirs, int) or not isinstance(mine.register, Read):
                return None
            literal = Read(mine.register.place)
            literal.contents = [(((Constant(theirs, new.instr), 0, width(literal.place)),), None)]
            pairs.append((mine.register, literal))
        elif mine != theirs and not (mine == UNREAD and isinstance(theirs, Read)):
            return None
    return pairs
