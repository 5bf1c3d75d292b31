"""The ways in which one computation can be another, and which inputs must then be equal."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.hooks.semantics import UNREAD, Folded, Form, Semantics
from mirkit.ir import is_physical
from mirkit.target import Target
from mirkit.verify.validator.places import Place, layout_of, locate, overlap, width
from mirkit.verify.validator.values import Choice, Computation, Constant, Read

Matching = list[tuple[Read, Read]]

_MOST_REWRITINGS = 64


class Matcher:
    def __init__(self, target: Target) -> None:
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
                explicit = _pair_operands(form, new)
                if explicit is not None:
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

    def obstacle(self, old: Computation, new: Computation) -> str:
        """What sets the two apart, other than their opcodes and operands."""
        if old.is_effect != new.is_effect or old.reads_memory != new.reads_memory:
            return "has other effects on memory or exceptions"
        if old.is_pinned and old.region[0] != new.region[0]:
            return "is in another block"
        if old.reads_memory and (old.moment, old.region) != (new.moment, new.region):
            return "reads memory at another time"
        if old.form.opcode is not new.form.opcode:
            return ""
        if any(index not in new.early_clobbers for index in old.early_clobbers):
            return "has lost an early-clobber flag"
        for result in old.results:
            is_added = result.fixed and result.fixed not in old.form.opcode.implicit_defs
            if is_added and _writes(old, result.fixed) and not _writes(new, result.fixed):
                return f"no longer defines {old.instr.function.registers.name(result.fixed)}"
        return ""

    def _implicit(self, old: Computation, new: Computation) -> Matching | None:
        """Physical registers pair by name, and others by value. Additions are ignored."""
        pairs: Matching = []
        for index, read in enumerate(old.implicit):
            if read.is_undef or self._is_ignored(old, read):
                continue
            if not read.fixed:
                partner = self._choice(read, new.implicit[index:] + new.implicit[:index])
            else:
                partner = _reader_of(read.place, new.implicit)
            if partner is not None:
                pairs.append((read, partner))
            elif not any(
                other is not read and locate(read.place, other.place) for other in old.reads
            ) and not _is_wrapper(old, read):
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
        is_movable = step.form.opcode.is_rematerializable and not (step.is_effect or step.is_pinned)
        return is_movable and overlap(read.place, self._ambient)


def _is_wrapper(step: Computation, read: Read) -> bool:
    """Whether it only keeps alive the register around an explicit input."""
    explicit = (other for other in step.reads if other not in step.implicit)
    return any(overlap(other.place, read.place) for other in explicit)


def _writes(step: Computation, reg: int) -> bool:
    place = layout_of(step.instr.function.target).physical(reg)
    return any(locate(place, written) is not None for written, _ in step.writes)


def _reader_of(place: Place, reads: list[Read]) -> Read | None:
    for read in reads:
        if read.place == place and not read.is_undef:
            return read
    return next(filter(None, (read.part(place) for read in reads)), None)


def _pair_operands(form: Form, new: Computation) -> Matching | None:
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
