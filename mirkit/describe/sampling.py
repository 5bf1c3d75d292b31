"""Learning a back end's hooks by asking them.

Which registers are reserved, or how a class is spilled, is C++ that may look at anything. So LLVM
is asked about many processors and functions, and a decision tree is fitted to each answer. The
first round tries every triple, processor and feature. Each later one draws more cases around the
features that the trees have come to use, which drops those that were only a coincidence.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from random import Random
from typing import Any, Final, NamedTuple

from mirkit.describe.cases import Case, random_function
from mirkit.describe.program import Program, Tables
from mirkit.describe.trees import Rows, traits_in
from mirkit.describe.variants import Sampling
from mirkit.description import Description
from mirkit.errors import MirkitError
from mirkit.target import Architecture, Target
from mirkit.target.choices import decide, processor_traits, unversioned
from mirkit.target.features import resolve_features
from mirkit.target.triple import Triple

_ROUNDS: Final = 5
_CASES_IN_A_ROUND: Final = 400
_FEW_WORDS: Final = 30
_MOST_PROCESSORS: Final = 50
_KEPT: Final = ("spill ", "jump")
_FUNCTIONS_IN_A_CASE: Final = 12
# Each tree may ask for the answers of those before it.
_OF_PROCESSORS: Final = (
    "stack_alignment",
    "data_layout",
    "mode",
    "local_area_offset",
    "function_alignment",
)
_OF_FUNCTIONS: Final = (
    *("demands_frame_pointer", "wants_realignment", "has_fixed_call_frame", "realigns"),
    *("has_frame_pointer", "keeps_frame_pointer", "can_realign"),
)


class Sample(NamedTuple):
    """`functions` has the answers for each of the case's, and `classes` more for the first."""

    case: Case
    traits: frozenset[str]
    processor: dict[str, Any]
    functions: list[dict[str, Any]]
    classes: dict[str, Any]


class Sampler:
    """`words` are the first words of the target's triples. `tables` must have its processors.

    `package` is that of a target whose own code says what a triple implies.
    """

    def __init__(
        self,
        program: Program,
        tables: Tables,
        words: tuple[str, ...],
        sampling: Sampling,
        package: str = "",
    ) -> None:
        self._program = program
        self._tables = tables
        self._sampling = sampling
        self._chance = Random(0)
        is_narrow = sampling.features is not None
        self._processors = [] if is_narrow else sorted(tables["processors"])
        self._features = sorted(sampling.features or tables["facts"]["features"])
        self._count = _CASES_IN_A_ROUND // (4 if is_narrow else 1)
        self._words = list(words) if package else self._find_defaults(words)
        self._architecture = Architecture("", "", (), None, package, Description(tables))
        self.samples: list[Sample] = []
        self.choices: dict[str, Any] = {}

    def learn(self) -> None:
        self.samples = self._ask(list(self._first_cases()))
        if not self.samples:
            raise MirkitError(f"this LLVM makes no machine function for '{self._sampling.triple}'")
        for _ in range(_ROUNDS):
            self._fit()
            self.samples += self._ask(self._random_cases(self._count))
        self._fit()

    def agreement(self) -> tuple[int, int]:
        """On how many fresh functions every answer is LLVM's, and how many were tried."""
        results = []
        for sample in self._ask(self._random_cases(self._count)):
            for number, traits in enumerate(sample.case.functions):
                expected = _answers(sample, number)
                ours = {q: decide(self.choices, q, sample.traits, traits) for q in self.choices}
                reserved = [n for q in ours if q.startswith("reserved") for n in ours[q] or ()]
                ours["reserved"] = sorted(reserved)
                results.append(all(ours.get(q) == answer for q, answer in expected.items()))
        return sum(results), len(results)

    # What a triple implies

    def _find_defaults(self, words: tuple[str, ...]) -> list[str]:
        """Fills the table `triples`, and returns the words that LLVM takes.

        It has all the features for no processor and for `generic`, and those that any other gains.
        """
        are_few = len(words) <= _FEW_WORDS
        usual = words if are_few else self._sampling.words
        triples = [*words, *(_joined(w, s) for w in usual for s in self._sampling.systems if s)]
        records = self._tables["processors"]
        by_size = sorted(records, key=lambda cpu: (len(records[cpu]["features"]), cpu))
        named = [cpu for cpu in by_size if cpu != "generic"]
        named = named if are_few else [*named[:2], named[len(named) // 2], named[-1]]
        unnamed = ["", "generic"] if "generic" in records else [""]
        cases = [Case(triple, cpu) for triple in triples for cpu in unnamed]
        cases += [Case(word, cpu) for word in words for cpu in named[:_MOST_PROCESSORS]]
        found = {cases[n][:2]: answer for n, answer in self._run(cases)["processors"].items()}
        bare = Description(self._tables)
        implied = {cpu: resolve_features(bare, cpu, cpu, []) for cpu in named}
        table = self._tables["triples"]
        for triple in (each for each in triples if (each, "") in found):
            word, alone = triple.partition("-")[0], found[triple, ""]
            whole = {c: found[triple, c]["features"] for c in unnamed if (triple, c) in found}
            own = {"cpu": alone["cpu"], "features": whole}
            if triple == word:
                fitting = [cpu for cpu in named if (word, cpu) in found]
                shared = set(alone["features"]).intersection(
                    *(found[word, cpu]["features"] for cpu in fitting)
                )
                # What each of those has by itself is not the triple's doing.
                always = sorted(f for f in shared if any(f not in implied[c] for c in fitting))
                table[word] = own | {"traits": alone["traits"], "always": always}
            elif word in table and whole != table[word]["features"]:
                table[f"{word} {unversioned(Triple(triple).system)}"] = table[word] | own
        return [word for word in words if word in table]

    # Cases

    def _first_cases(self) -> Iterator[Case]:
        for word in self._words:
            yield self._case([])._replace(triple=word, cpu="", abi="", asks_copies=True)
        for cpu in self._processors:
            yield self._case([])._replace(cpu=cpu, asks_copies=True)
            yield from (self._case([])._replace(cpu=cpu) for _ in range(3))
        for feature in self._features:
            yield self._case([f"+{feature}"])._replace(asks_copies=True)
        yield from self._random_cases(self._count)

    def _random_cases(self, count: int) -> list[Case]:
        chance = self._chance
        used = {t[1:] for tree, _ in self.choices.values() for t in traits_in(tree) if t[0] == "+"}
        pools = [pool for pool in (self._features, *[sorted(used)] * 3) if pool]
        return [
            self._case([chance.choice("++-") + chance.choice(chance.choice(pools)) for _ in flags])
            for flags in (range(chance.randrange(4) if pools else 0) for _ in range(count))
        ]

    def _case(self, flags: list[str]) -> Case:
        chance, sampling = self._chance, self._sampling
        word = chance.choice(chance.choice([self._words, sampling.words or self._words]))
        return Case(
            _joined(word, chance.choice(sampling.systems)),
            chance.choice(chance.choice([[""], self._processors or [""]])),
            ",".join(flags),
            chance.choice(("", "", *sampling.abis)) if chance.random() < 0.5 else "",
            tuple(random_function(chance, sampling.traits) for _ in range(_FUNCTIONS_IN_A_CASE)),
        )

    def _run(self, cases: list[Case]) -> Tables:
        return self._program.ask("sample", text="\n".join(case.line() for case in cases))

    def _ask(self, cases: list[Case]) -> list[Sample]:
        """A case that LLVM refuses, such as a 32-bit processor with a 64-bit ABI, is left out."""
        tables = self._run(cases)
        if self._architecture.package:
            _drop_registers(tables)
        return [
            Sample(
                cases[number],
                processor_traits(Target(self._architecture, *cases[number][:4])),
                tables["processors"][number],
                functions,
                tables[f"answers.{number}"],
            )
            for number, functions in tables["functions"].items()
        ]

    # Trees

    def _fit(self) -> None:
        samples, self.choices = self.samples, {}
        by_processor = Rows(sample.traits for sample in samples)
        by_class = Rows(sample.traits | sample.case.functions[0] for sample in samples)
        by_function = Rows(s.traits | traits for s in samples for traits in s.case.functions)
        functions = [answers for sample in samples for answers in sample.functions]
        for question in _OF_PROCESSORS:
            answers = [sample.processor[question] for sample in samples]
            self.choices[question] = by_processor.choice(answers)
            for rows in by_processor, by_class:
                rows.build_on(question, answers)
            by_function.build_on(
                question, [a for a in answers for _ in range(_FUNCTIONS_IN_A_CASE)]
            )
        self.choices["jump"] = by_processor.choice([s.classes.get("jump") for s in samples])
        self.choices["callee_saved"] = by_function.choice([f["callee_saved"] for f in functions])
        of_functions = {q: [each[q] for each in functions] for q in _OF_FUNCTIONS}
        for number, answers in enumerate(_reserved_together(functions)):
            of_functions[f"reserved {number}"] = answers
        for question, answers in of_functions.items():
            self.choices[question] = by_function.choice(answers)
            by_function.build_on(question, answers)
        by_class.build_on("can_realign", [s.functions[0]["can_realign"] for s in samples])
        for question in sorted({q for sample in samples for q in sample.classes}):
            answers = [sample.classes.get(question) for sample in samples]
            if question.startswith(("spill ", "superclass ")) and any(answers):
                self.choices[question] = by_class.choice(answers)


def _drop_registers(tables: Tables) -> None:
    """For a target whose own hooks say which registers are reserved, saved and widened to."""
    for number, functions in tables["functions"].items():
        for answers in functions:
            answers["reserved"], answers["callee_saved"] = [], None
        classes = tables[f"answers.{number}"]
        tables[f"answers.{number}"] = {q: a for q, a in classes.items() if q.startswith(_KEPT)}


def _reserved_together(functions: list[dict[str, Any]]) -> Iterator[list[list[str] | None]]:
    """For each group of registers that share their fate, the group in the rows that reserve it.

    The rarer groups come first, since a pair is reserved when either of its halves is.
    """
    rows_of_list: dict[tuple[str, ...], int] = defaultdict(int)
    for row, answers in enumerate(functions):
        rows_of_list[tuple(answers["reserved"])] |= 1 << row
    rows_of_name: dict[str, int] = defaultdict(int)
    for names, rows in rows_of_list.items():
        for name in names:
            rows_of_name[name] |= rows
    groups = defaultdict(list)
    for name in sorted(rows_of_name):
        groups[rows_of_name[name]].append(name)
    for rows in sorted(groups, key=int.bit_count):
        yield [groups[rows] if bit == "1" else None for bit in f"{rows:0{len(functions)}b}"[::-1]]


def _answers(sample: Sample, function: int) -> dict[str, Any]:
    answers = {question: sample.processor[question] for question in _OF_PROCESSORS}
    answers |= sample.functions[function]
    answers["reserved"] = sorted(answers["reserved"])
    classes = sample.classes.items() if function == 0 else ()
    return answers | {q: answer for q, answer in classes if not q.startswith("copy ")}


def _joined(word: str, system: str) -> str:
    return f"{word}-{system}" if system else word
