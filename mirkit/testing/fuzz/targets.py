"""The targets that functions are generated for."""

from __future__ import annotations

from mirkit.hooks.fuzzing import Vocabulary
from mirkit.target import Target, architectures, find_target
from mirkit.target.hooks import find_override


def fuzz_targets(
    triple: str = "", cpu: str = "", features: str = "", for_llc: bool = False
) -> list[Target]:
    """The one that the triple names, with what its vocabulary needs; or else all that have one."""
    chosen = [find_target(triple).architecture] if triple else architectures()
    targets = []
    for architecture in chosen:
        vocabulary = find_override(architecture.package, Vocabulary)
        if triple or (vocabulary.kinds and (vocabulary.is_in_llvm or not for_llc)):
            flags = ",".join(filter(None, (vocabulary.features, features)))
            targets.append(
                find_target(triple or vocabulary.triple, "", cpu or vocabulary.cpu, flags)
            )
    return targets
