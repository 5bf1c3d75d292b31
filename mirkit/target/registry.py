"""Finding a target by its triple, among the built-in ones and then the installed ones."""

from __future__ import annotations

import importlib
import os
from collections.abc import Iterator, Mapping
from functools import cache

from mirkit.description import Description
from mirkit.description.storage import read_tables
from mirkit.errors import MirkitError, Unsupported, did_you_mean
from mirkit.files import read_text
from mirkit.target.features import find_processor, split_flags
from mirkit.target.register_info import unknown
from mirkit.target.target import Target

_PLUGINS = "mirkit.targets"
_GENERATED = ".description"
_SAMPLED = ("choices", "spill_opcodes", "jumps", "conditional_branches", "opposite_branches")


class NoTarget(MirkitError):
    """Nothing names a target."""


class Architecture:
    """A family of processors with one description; a target's package has it as `ARCHITECTURE`.

    `triples` are the first words of its triples. `marches` maps each name that `-march` takes to
    one of those. `package` has the hooks, `<name>.description` unless `description` is given, and
    optionally a module `subtarget` with a subclass of `Target` called `Subtarget`. `file` names a
    description elsewhere, generated or written by hand. `flags` maps llc's flags for this target
    to the general ones that do the same. `passes` maps the name of each pass that only this target
    has to its `module:class`, where the module may be relative to `package`. `original` is the
    one whose hooks a description from a `file` borrows.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        triples: tuple[str, ...],
        marches: Mapping[str, str] | None = None,
        package: str = "",
        description: Description | None = None,
        file: str = "",
        flags: Mapping[str, str] | None = None,
        passes: Mapping[str, str] | None = None,
        original: Architecture | None = None,
    ) -> None:
        self.name = name
        self.original = original
        self.flags = flags or {}
        self.passes = passes or {}
        self.summary = summary
        self.triples = triples
        self.marches = marches or {triple: triple for triple in triples}
        self.package = package
        self._description = description
        self._file = file
        self._targets: dict[tuple[str, str, str, str], Target] = {}

    @property
    def description(self) -> Description:
        if self._description is None:
            path = self._file or os.path.join(self._folder(), f"{self.name}{_GENERATED}")
            is_generated = path.endswith(_GENERATED)
            self._description = self._generated(path) if is_generated else _handwritten(path)
        return self._description

    def _generated(self, path: str) -> Description:
        """One from before hooks were sampled borrows those tables, which go by names."""
        tables = read_tables(path)
        if self.original is not None and "choices" not in tables:
            own = self.original.description
            tables = {name: own.table(name) for name in _SAMPLED if own.has_table(name)} | {
                **tables
            }
        return Description(tables)

    @property
    def constants(self) -> Mapping[str, int]:
        """LLVM's enum values and flag bits that the hooks need, by name."""
        found: Mapping[str, int] | None = self.description.records("facts")["constants"]
        if found is None:
            raise Unsupported(
                f"the description of {self.name} names no constants: rebuild it, "
                "or keep mirkit's own in place and pass this one with --target-file"
            )
        return found

    def processors(self) -> list[str]:
        """With their other names."""
        table = self.description.table
        return sorted([*table("processors"), *table("processor_aliases")])

    def features(self) -> list[str]:
        return list(self.description.records("facts")["features"] or ())

    def target(self, triple: str, cpu: str = "", features: str = "", abi: str = "") -> Target:
        """The one target for these words. Processors and features that it lacks have no effect."""
        key = triple, cpu, features, abi
        if key not in self._targets:
            self._targets[key] = self._target_class()(self, *key)
        return self._targets[key]

    def check_processor(self, cpu: str) -> None:
        if cpu and not find_processor(self.description, cpu) and cpu not in self.processors():
            raise unknown(f"{self.name} processor", cpu, self.processors())

    def feature_warnings(self, features: str) -> list[str]:
        """llc's warning for each feature that it would ignore, with the nearest known name."""
        flags = split_flags(features)
        known = self.features() if flags else []
        return [
            f"'{flag}' is not a recognized feature for this target (ignoring feature)"
            + did_you_mean(flag[1:], known)
            for flag in flags
            if flag[1:] not in known
        ]

    def _folder(self) -> str:
        return importlib.import_module(self.package).__path__[0]

    def _target_class(self) -> type[Target]:
        if not self.package or not os.path.exists(os.path.join(self._folder(), "subtarget.py")):
            return Target
        subclass: type[Target] = importlib.import_module(f"{self.package}.subtarget").Subtarget
        return subclass

    def __repr__(self) -> str:
        return f"<Architecture {self.name}>"


def architectures() -> list[Architecture]:
    """The built-in ones, then those that other packages install."""
    return list(_each_architecture())


@cache
def find_target(
    triple: str = "", march: str = "", cpu: str = "", features: str = "", abi: str = ""
) -> Target:
    """The target that llc's `-mtriple`, `-march`, `-mcpu`, `-mattr` and `-target-abi` choose."""
    if march:
        architecture = _architecture_of_march(march)
        _, dash, rest = triple.partition("-") if triple else ("", "-", "unknown-linux-gnu")
        triple = architecture.marches[march] + dash + rest
    elif triple:
        architecture = _architecture_of_triple(triple)
    else:
        raise NoTarget("no target is given: name one with a triple, as in -mtriple=TRIPLE")
    architecture.check_processor(cpu)
    return architecture.target(triple, cpu, features, abi)


def find_target_in_file(
    path: str, triple: str = "", cpu: str = "", features: str = "", abi: str = ""
) -> Target:
    """The target of `--target-file`. A generated one has the hooks of the triple's target."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise MirkitError(f"cannot read '{path}': {error.strerror}") from None
    architecture = _architecture_of_file(
        path, triple.partition("-")[0], status[:7], status.st_mtime
    )
    architecture.check_processor(cpu)
    return architecture.target(triple or architecture.triples[0], cpu, features, abi)


@cache
def _architecture_of_file(path: str, word: str, *_revision: object) -> Architecture:
    if path.endswith(_GENERATED):
        if not word:
            raise MirkitError(f"'{path}' needs a triple, as in -mtriple=TRIPLE")
        known = next((each for each in _each_architecture(word) if word in each.triples), None)
        package, name = (known.package, known.name) if known else ("", word)
        found = Architecture(name, path, (word,), package=package, file=path, original=known)
        _check_constants(found, path)
        words = [each for each in found.description.table("triples") if " " not in each]
        if words and word not in words:
            raise MirkitError(f"'{path}' describes '{words[0]}', but the triple asks for '{word}'")
        return found
    description = _handwritten(path)
    name = description.records("facts")["name"]
    if word not in ("", name):
        raise MirkitError(f"'{path}' describes '{name}', but the triple asks for '{word}'")
    return Architecture(name, path, (name,), description=description)


def _check_constants(architecture: Architecture, path: str) -> None:
    """A package's hooks take their constants from its own description, once."""
    given = architecture.description.records("facts")["constants"] or {}
    expected = architecture.original.constants if given and architecture.original else {}
    for name, value in given.items():
        if expected.get(name, value) != value:
            raise Unsupported(
                f"in '{path}' LLVM's {name} is {value}, but the hooks for {architecture.name} "
                f"take it to be {expected[name]}: put the file in place of mirkit's own "
                f"{architecture.name}{_GENERATED}"
            )


def _handwritten(path: str) -> Description:
    from mirkit.description.handwritten import read_description

    return read_description(
        read_text(path), path, lambda: next(built_in_architectures()).description
    )


def opaque_target(triple: str, cpu: str = "", features: str = "") -> Target:
    """One that knows no name at all, for reading the files of a target that is not described."""
    architecture = Architecture("opaque", "not described", (), description=Description({}))
    return architecture.target(triple, cpu, features)


def _architecture_of_march(march: str) -> Architecture:
    for architecture in _each_architecture(march):
        if march in architecture.marches:
            return architecture
    raise _unsupported(march, [name for each in architectures() for name in each.marches])


def _architecture_of_triple(triple: str) -> Architecture:
    word = triple.partition("-")[0]
    for architecture in _each_architecture(word):
        if word in architecture.triples:
            return architecture
    raise _unsupported(word, [name for each in architectures() for name in each.triples])


def _unsupported(name: str, known: list[str]) -> Unsupported:
    hint = did_you_mean(name, known) or "; `mirkit targets` lists the known ones"
    return Unsupported(f"unknown target '{name}'{hint}")


def built_in_architectures(word: str = "") -> Iterator[Architecture]:
    """With a triple or a flag, only those that it may belong to: the others are not imported."""
    for name, prefixes in importlib.import_module(_PLUGINS).TARGETS.items():
        if not word or word.startswith(prefixes):
            yield importlib.import_module(f"{_PLUGINS}.{name}").ARCHITECTURE


def _each_architecture(word: str = "") -> Iterator[Architecture]:
    yield from built_in_architectures(word)
    # Scanning the installed packages is slow, so it waits until no built-in one has fitted.
    from importlib.metadata import entry_points

    for entry in entry_points(group=_PLUGINS):
        yield entry.load()
