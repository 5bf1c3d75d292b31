"""A package's rules and a user's, indexed by the opcode or intrinsic at their root."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from copy import copy
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from itertools import tee
from types import ModuleType

from mirkit.errors import MirkitError, did_you_mean
from mirkit.rewrite import predicates, types
from mirkit.rewrite.calls import Function
from mirkit.rewrite.context import RuleContext
from mirkit.rewrite.pattern import Miss, check_operation, key_of
from mirkit.rewrite.rule import PatternRule, PythonRule, Rule
from mirkit.rewrite.rule_file import Entry, Tables, Template, read_rule_file
from mirkit.target import Target


class RuleSet:
    """The `*.rules` files of the Python package `package`, if any, after those at `user_paths`."""

    def __init__(self, package: str, user_paths: Sequence[str] = ()) -> None:
        self._package = package
        self._user_paths = user_paths
        self._tables: Tables = {}
        self._by_root: dict[str, list[Entry]] = {}
        self._available: dict[tuple[Target, str, str], tuple[list[Rule], Iterator[Rule]]] = {}
        self._made: dict[tuple[Target, str], Iterator[Rule]] = {}
        paths = [*user_paths, *_rule_files(package)]
        entries = [entry for path in paths for entry in read_rule_file(path, self._tables)]
        self._entries = [(entry, *entry.clues(self._tables)) for entry in entries]

    def apply(self, context: RuleContext) -> Rule | list[tuple[Rule, Miss]]:
        """Rewrite `context.root`. The rule that did, or else why each that was tried did not."""
        misses = []
        for key in _keys(context):
            for rule in self._available_rules(context, key):
                context.assumed.clear()
                miss = rule.apply(context)
                if miss is None:
                    return rule
                misses.append((rule, miss))
        return misses

    def select(self, selector: RuleContext) -> Rule | list[tuple[Rule, Miss]]:
        """An older name of `apply`."""
        return self.apply(selector)

    def knows(self, opcode: str) -> bool:
        return bool(self._rooted_at(opcode))

    def unavailable(self, context: RuleContext) -> list[tuple[Rule, Miss]]:
        """How near the rules for other processors and types come to `context.root`."""
        result = _result_type(context)
        rules = [rule for key in _keys(context) for rule in self._rules(key)]
        others = [
            rule for rule in rules if not (rule.is_available(context) and rule.may_give(result))
        ]
        tried = [(rule, rule.apply(context)) for rule in others]
        return [(rule, miss) for rule, miss in tried if miss is not None]

    def check(self, context: RuleContext, users_only: bool = False) -> int:
        """Compile the rules against the target's description, and count them."""
        count = 0
        for entry, _, _ in self._entries:
            if users_only and entry.header.file not in self._user_paths:
                continue
            line = entry.pattern[-1] if isinstance(entry, Template) else entry.header
            for key in entry.root_opcodes(self._tables):
                for rule in self._instances(entry, key):
                    rule.check(context)
                    count += 1
                check_operation(line, key, context.target)
                context.check_opcode(line, key)
        return count

    def every(self, users_only: bool = False) -> Iterator[Rule]:
        """In the order of the files."""
        for entry, _, _ in self._entries:
            if not users_only or entry.header.file in self._user_paths:
                for key in sorted(entry.root_opcodes(self._tables)):
                    yield from self._instances(entry, key)

    def _available_rules(self, context: RuleContext, key: str) -> Iterator[Rule]:
        """In order. A rule is not even made until all those before it have missed once."""
        target, result = context.target, _result_type(context)
        if (target, key, result) not in self._available:
            if (target, key) not in self._made:
                self._made[target, key] = tee(self._rules(key), 1)[0]
            self._available[target, key, result] = [], copy(self._made[target, key])
        known, unseen = self._available[target, key, result]
        yield from known
        for rule in unseen:
            if rule.may_give(result) and rule.is_available(context):
                known.append(rule)
                yield rule

    def _rooted_at(self, key: str) -> list[Entry]:
        if key not in self._by_root:
            self._by_root[key] = [
                entry
                for entry, text, stems in self._entries
                if key in text or (stems and key.startswith(stems))
                if key in entry.root_opcodes(self._tables)
            ]
        return self._by_root[key]

    def _rules(self, key: str) -> Iterator[Rule]:
        for entry in sorted(self._rooted_at(key), key=self._rank):
            yield from self._instances(entry, key)

    def _rank(self, entry: Entry) -> tuple[bool, int, int]:
        """Where it is equal, the order of the files and in them decides."""
        size = len(entry.pattern) if isinstance(entry, Template) else 1
        return entry.header.file not in self._user_paths, -entry.priority, -size

    def _instances(self, entry: Entry, key: str) -> list[Rule]:
        path = entry.header.file
        own_module = "" if path in self._user_paths else os.path.basename(path).partition(".")[0]
        resolve = partial(_find_function, self._package, own_module)
        if not isinstance(entry, Template):
            return [PythonRule(entry, resolve)]
        return [PatternRule(entry, cells, resolve) for cells in entry.instances(key, self._tables)]


def _keys(context: RuleContext) -> list[str]:
    """The rules for an intrinsic come before those for the opcode that calls it."""
    return list(dict.fromkeys([key_of(context.root), context.root.opcode.name]))


def _result_type(context: RuleContext) -> str:
    """That of the root's first result, as a word such as s32 or v2s16; or nothing."""
    operands = context.root.reg_operands
    found = context.type(operands[0].reg) if operands and operands[0].is_def else None
    if found is None or found.is_scalable:
        return ""
    return f"v{found.count}{found.element.text}" if found.is_vector else found.text


def _rule_files(package: str) -> list[str]:
    if not package:
        return []
    folder = import_module(package).__path__[0]
    return [
        os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".rules")
    ]


@cache
def _find_function(package: str, own_module: str, name: str) -> Function:
    """`module.function`; or a function of the module named like the rule file, or a built-in."""
    module, _, function = name.rpartition(".")
    places = [_module(package, module or own_module)]
    if not module:
        places += [predicates, types]
    elif places == [None]:
        raise MirkitError(f"the rules have no module '{module}' to call")
    for place in places:
        if function in _functions(place):
            return _functions(place)[function]
    hint = did_you_mean(function, [each for place in places for each in _functions(place)])
    raise MirkitError(f"there is no function '{name}'{hint}")


@cache
def _functions(module: ModuleType | None) -> dict[str, Function]:
    """The public ones that it defines itself."""
    if module is None:
        return {}
    return {
        name: value
        for name, value in vars(module).items()
        if callable(value) and name[0] != "_"
        if getattr(value, "__module__", "") == module.__name__
    }


@cache
def _module(package: str, name: str) -> ModuleType | None:
    exists = package and name and find_spec(f"{package}.{name}")
    return import_module(f"{package}.{name}") if exists else None
