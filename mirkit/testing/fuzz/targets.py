"""The targets that functions are generated for."""

from __future__ import annotations

from mirkit.hooks.fuzzing import Vocabulary
from mirkit.target import Target, architectures, find_target
from mirkit.target.hooks import find_override
from mirkit.target.registry import find_target_in_file


def fuzz_targets(
    triple: str = "", cpu: str = "", features: str = "", for_llc: bool = False, file: str = ""
) -> list[Target]:
    """The one that is named, with what its vocabulary needs; or else all that have a vocabulary."""
    named = find_target_in_file(file, triple) if file else find_target(triple) if triple else None
    targets = []
    for architecture in [named.architecture] if named else architectures():
        vocabulary = find_override(architecture.package, Vocabulary)
        if named or (vocabulary.triple and (vocabulary.is_in_llvm or not for_llc)):
            flags = ",".join(filter(None, (vocabulary.features, features)))
            architecture.check_processor(cpu)
            chosen = named.triple if named else vocabulary.triple
            targets.append(architecture.target(chosen, cpu or vocabulary.cpu, flags))
    return targets
