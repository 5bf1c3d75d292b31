"""AFTER may touch only memory that is known to exist, and as aligned as its opcodes demand."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirkit.meaning.terms import FALSE, TRUE, Term, any_of
from mirkit.verify.refinement.budget import Budget
from mirkit.verify.refinement.state import Path, given
from mirkit.verify.refinement.trace import Access, is_flagged

if TYPE_CHECKING:
    from mirkit.verify.refinement.proof import Proof
    from mirkit.verify.refinement.walk import Walk


def access_claims(
    proof: Proof, old: Walk, new: Walk
) -> Iterator[tuple[Term, Access, list[Term], str]]:
    """Each claim with its access, what may be assumed for it, and what its failure means."""
    by_base = defaultdict(list)
    for each in old.trace.accesses:
        by_base[each.address.base].append(each)
    for access in new.trace.accesses:
        models = by_base.get(access.address.base) or old.trace.accesses
        proof.budget.spend(len(models))
        assumed = [*_promised(models, access.path, access.events, proof.budget)]
        # Selection may find out more from the IR. A later pass has only the code to go by.
        is_checked = not old.side.is_generic and not _is_known_to_exist(new, access)
        alignment = max(access.demands, access.promises * is_checked)
        yield _is_aligned(access, alignment), access, assumed, "this may be misaligned"
        if is_checked and is_flagged(access.instr, "is_invariant"):
            is_known = any(is_flagged(each.instr, "is_invariant") for each in models)
            yield TRUE if is_known else FALSE, access, [], "this memory may change"
        if not _is_known_to_exist(new, access):
            verb = "write" if access.is_store else "read"
            failure = f"this may {verb} memory that BEFORE does not"
            yield _is_covered(proof, new, access, models), access, assumed, failure


def promises(old: Walk, path: Path, events: Term) -> Iterator[Term]:
    """What BEFORE's accesses on that path say of their addresses."""
    return _promised(old.trace.accesses, path, events, old.proof.budget)


def _promised(accesses: list[Access], path: Path, events: Term, budget: Budget) -> Iterator[Term]:
    for each in accesses:
        is_sound = _is_aligned(each, max(each.demands, each.promises))
        yield is_sound & each.address.start.ult(-each.size) | ~_happens(each, path, events, budget)


def _is_aligned(access: Access, alignment: int) -> Term:
    return access.address.start[: alignment.bit_length() - 1].eq(0) if alignment > 1 else TRUE


def _happens(model: Access, path: Path, events: Term, budget: Budget) -> Term:
    """A call between the two might free the memory, or not return."""
    return given(model.path, path, budget) & model.events.eq(events)


def _is_known_to_exist(walk: Walk, access: Access) -> bool:
    address = access.address
    if walk.addresses.is_at_frame(address):
        return not access.is_store or walk.memory.ends_with_call(address, access.size)
    if access.is_store or (named := walk.addresses.named(address)) is None:
        return False
    if named.held is None:
        return named.symbol.kind == "segment"
    return 0 <= address.offset <= named.held.size - access.size


def _is_covered(proof: Proof, walk: Walk, access: Access, models: list[Access]) -> Term:
    def when(model: Access) -> Term:
        is_always = is_flagged(model.instr, "is_dereferenceable") and not access.is_store
        return TRUE if is_always else _happens(model, access.path, access.events, proof.budget)

    fitting = [(each, when(each)) for each in models if each.is_store or not access.is_store]

    def is_touched(at: int) -> Term:
        byte, hits = access.address.moved(at), [FALSE]
        for each, happens in fitting:
            if each.address.base == byte.base:
                is_inside = TRUE if 0 <= byte.offset - each.address.offset < each.size else FALSE
            else:
                is_inside = (byte.term - each.address.term).ult(each.size)
            hits.append(is_inside & happens)
        return proof.normal(any_of(hits))

    touched = [*dict.fromkeys(map(is_touched, range(access.size)))]
    claim = ~any_of(~each for each in touched)
    if not access.is_store and access.size.bit_count() == 1:
        # An aligned load cannot reach another page.
        claim |= any_of(touched) & _is_aligned(access, access.size)
    frame, named = walk.addresses.frame, walk.addresses.indexed(access.address)
    spans = []
    if frame is not None and walk.addresses.is_in_frame(access.address):
        spans = [(frame.moved(each.start).term, len(each)) for each in walk.layout.objects]
    elif named and named.held and not access.is_store:
        spans = [(walk.addresses.of_symbol(named.symbol, named.function), named.held.size)]
    for start, size in spans:
        if size >= access.size:
            claim |= (access.address.term - start).ule(size - access.size)
    return claim
