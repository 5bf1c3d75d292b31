"""Making a target's description from an LLVM's headers and libraries.

`program` builds a C++ program that asks LLVM. `packing` makes its answers small. For the targets
with hooks of their own, `variants` lists what to ask; for any other, `sampling` finds that out.
"""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from mirkit.describe import packing
from mirkit.describe.program import Program, Tables
from mirkit.describe.sampling import Sampler
from mirkit.describe.variants import FALSELY_COMMUTABLE, MODES, SAMPLINGS, WITH_EXTRAS, Sampling
from mirkit.description.storage import pack_tables
from mirkit.errors import MirkitError, did_you_mean
from mirkit.target.registry import built_in_architectures

__all__ = ["Result", "describe"]


class Result(NamedTuple):
    """The file's bytes. If hooks were sampled, they had LLVM's answers for `agreed` of `tried`."""

    data: bytes
    agreed: int = 0
    tried: int = 0


def describe(llvm_config: str, target: str, build_folder: Path) -> Result:
    """`target` is the name of one of mirkit's targets, or any triple that this LLVM takes."""
    word, _, system = target.partition("-")
    known = next((a for a in built_in_architectures() if word in (a.name, *a.triples)), None)
    name = known.name if known else word
    program = Program(llvm_config, build_folder, name in WITH_EXTRAS)
    remark = f"Generated from LLVM {program.version} by mirkit describe. Do not edit."
    if known and name in MODES and name not in SAMPLINGS:
        return Result(pack_tables(packing.with_listed_variants(program, name), remark))
    if known and name in SAMPLINGS:
        words, sampling = known.triples, SAMPLINGS[name]
    else:
        words, sampling = _words_like(word, program), Sampling(target)
    if known and name in MODES:
        tables, package = packing.with_listed_variants(program, name), known.package
    else:
        tables, package = packing.facts(program, name, (sampling.triple, "", "")), ""
        if system and system not in sampling.systems:
            sampling = sampling._replace(systems=(*sampling.systems, system))
    _add_behaviour(tables, program.ask("behaviour", sampling.triple, "", ""), name)
    sampler = Sampler(program, tables, words, sampling, package)
    sampler.learn()
    agreement = sampler.agreement()
    _add_samples(tables, sampler)
    if not package:
        cases = {sample.processor["mode"]: sample.case for sample in reversed(sampler.samples)}
        modes = {mode: cases[mode][:4] for mode in sampler.choices["mode"][1]}
        packing.add_modes(tables, program, modes)
    return Result(pack_tables(tables, remark), *agreement)


def _add_behaviour(tables: Tables, answers: Tables, target: str) -> None:
    for name in "facts", "jumps", "conditional_branches":
        tables[name] |= answers[name]
    if target not in MODES:
        is_false = re.compile(FALSELY_COMMUTABLE.get(target, "")).fullmatch
        tables["commutes"] = {n: p for n, p in answers["commutes"].items() if not is_false(n)}
    # Where only an immediate changes, or the way back is another, it is no pair of opposites.
    pairs = answers["opposite_branches"]
    tables["opposite_branches"] = {a: b for a, b in pairs.items() if a != b and pairs.get(b) == a}


def _words_like(word: str, program: Program) -> tuple[str, ...]:
    """With the other names that `-march` has for its back end."""
    back_ends = program.ask("targets")["targets"]
    try:
        program.ask("mode", word, "", "")
    except MirkitError:
        if word in back_ends:
            raise
        hint = did_you_mean(word, back_ends) or f"; it has {', '.join(sorted(back_ends))}"
        raise MirkitError(f"this LLVM has no target '{word}'{hint}") from None
    return word, *sorted(n for n in back_ends if n != word and back_ends[n] == back_ends.get(word))


def _add_samples(tables: Tables, sampler: Sampler) -> None:
    tables["choices"] = sampler.choices
    for sample in sampler.samples:
        for question, answer in sample.classes.items():
            if answer and question.startswith("copy "):
                _add_once(tables["copies"], answer[0], answer)
            elif answer and question.startswith("spill "):
                for pattern in answer["store"], answer["load"]:
                    _add_once(tables["spill_opcodes"], pattern[0], answer | {"within": ""})


def _add_once(table: dict[str, list[Any]], key: str, record: Any) -> None:
    if record not in table.setdefault(key, []):
        table[key].append(record)
