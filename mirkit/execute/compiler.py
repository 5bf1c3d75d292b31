"""Compiles a step into a Python function, which is what makes the interpreter quick.

The function takes the machine's registers, the call's own, and the wave's memory. Each maps a
storage's key to a value and the mask of its undefined bits, or to a list of such pairs, one for
each thread. Every term becomes two variables. What all threads share is computed first and once;
the rest is computed in a loop over the threads. Registers are written last.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate, count
from typing import Any, cast

from mirkit.errors import Unsupported
from mirkit.execute.faults import Fault
from mirkit.execute.memory import Memory
from mirkit.ir import Instruction
from mirkit.meaning.numbers import NAMES, formulas
from mirkit.meaning.step import Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.symbols import Symbol
from mirkit.meaning.terms import TRUE, Op, Term, postorder

Bits = tuple[int, int]
"""A value, and the mask of its undefined bits."""
Registers = dict[Hashable, Any]
Code = Callable[[Registers, Registers, Memory], Any]
"""It returns the block to branch to, the bits of an exit's destination, its outputs, or None."""

_Names = tuple[str, str]
_TOP_LEVEL = 2


def compile_step(
    step: Step, address_of: Callable[[Symbol], int], outputs: Sequence[Term] = ()
) -> Code:
    """For each of `outputs` the code returns a list of bits: a single entry, or each thread's."""
    writer = _Writer(address_of)
    results = writer.write_effects(step, outputs)
    writer.write_back()
    writer.write_exit(results)
    return writer.finish()


def compile_stretch(steps: Sequence[Step], address_of: Callable[[Symbol], int]) -> Code:
    """Steps that neither branch nor call, as one function: values pass in its variables."""
    writer = _Writer(address_of)
    for step in steps:
        with writer.blaming(step.instr):
            writer.write_effects(step, ())
    writer.write_back()
    return writer.finish()


@lru_cache(maxsize=4096)
def _factory(source: str) -> Callable[..., Code]:
    """Instructions that differ only in their registers have the same source."""
    names = {**NAMES, "Fault": Fault, "lanes": lanes}
    exec(source, names)
    return cast("Callable[..., Code]", names["make"])


@lru_cache(maxsize=1024)
def lanes(mask: int) -> list[int]:
    return [lane for lane in range(mask.bit_length()) if mask >> lane & 1]


def blank(storage: Storage, wave_size: int) -> Bits | list[Bits]:
    """What a storage holds before it is written."""
    bits = 0, (1 << storage.width) - 1
    return [bits] * wave_size if storage.is_per_thread else bits


class _Writer:
    """No text of the user's reaches the source: it is passed in among the objects."""

    def __init__(self, address_of: Callable[[Symbol], int]) -> None:
        self._lines: list[str] = []
        self._objects: list[object] = []
        self._address_of = address_of
        self._lists: dict[Storage, str] = {}
        self._scalars: dict[Storage, _Names] = {}
        self._written: dict[Storage, None] = {}
        self._own: dict[Term, _Names] = {}
        self._lane = "None"
        self._depth = _TOP_LEVEL
        self._numbers = count()

    def finish(self) -> Code:
        parameters = ", ".join(f"k{number}" for number in range(len(self._objects)))
        source = "\n".join([f"def make({parameters}):", " def run(P, R, M):", *self._lines])
        return _factory(f"{source}\n  pass\n return run")(*self._objects)

    @contextmanager
    def blaming(self, instr: Instruction) -> Iterator[None]:
        with self._nested("try:"):
            yield
        self._line(f"except Fault as fault: fault.instr = {self._object(instr)}; raise")

    def write_effects(self, step: Step, outputs: Sequence[Term]) -> str:
        """Returns the expressions for the outputs."""
        self._step = step
        self._wave_size = 0 if step.threads is None else step.threads.width
        self._shared: dict[Term, _Names] = {}
        self._seen: set[Term] = set()
        exits = [each for each, _ in step.branches] + [step.destination] * (step.exit is not None)
        effects = [
            *(each for each, _ in step.requirements),
            *step.loads,
            *step.writes.values(),
            *(term for each in step.stores for term in (each.address, each.value, each.when)),
            *(term for each in step.fills for term in each),
        ]
        for condition, complaint in step.requirements:
            if not condition.is_varying:
                self._prepare([condition])
                self._require(condition, complaint)
        self._prepare([each for each in (*effects, *exits, *outputs) if each is not None])
        results = ", ".join(map(self._output, outputs))
        self._lists |= self._write_in_threads(effects)
        for storage, value in step.writes.items():
            self._written[storage] = None
            if not storage.is_per_thread:
                self._scalars[storage] = self._shared[value]
        return results

    def write_back(self) -> None:
        for storage in self._written:
            bits = self._lists.get(storage) or ", ".join(self._scalars[storage])
            self._line(f"{_holder(storage)}[{self._object(storage.key)}] = {bits}")

    def _write_in_threads(self, effects: list[Term]) -> dict[Storage, str]:
        """The effects on memory, and the new lists of the storages that each thread has."""
        step = self._step
        lists = {each: self._fresh("d") for each in step.writes if each.is_per_thread}
        if step.threads is None:
            self._write_memory()
        elif lists or step.stores or step.fills or any(each.is_varying for each in effects):
            self._prepare([step.threads])
            for storage, name in lists.items():
                self._line(f"{name} = {self._list_of(storage)}.copy()")
            with self._for_each_thread(step.threads):
                for condition, complaint in step.requirements:
                    if condition.is_varying:
                        self._require(condition, complaint)
                for each in effects:
                    self._value(each)
                self._write_memory()
                for storage, name in lists.items():
                    self._line(
                        f"{name}[{self._lane}] = {', '.join(self._value(step.writes[storage]))}"
                    )
        return lists

    def _write_memory(self) -> None:
        for store in self._step.stores:
            place = self._place(store.address, store.when, store.value.width, store.alignment)
            call = f"M.store({place}, {', '.join(self._value(store.value))})"
            self._line(f"if {self._is_possible(store.when)}: {call}")
        for fill in self._step.fills:
            (address, source, length), masks = zip(*map(self._value, fill), strict=True)
            is_copy, is_wild = fill.source.width > 8, " | ".join(masks)
            self._line(f"M.fill({address}, {source}, {is_copy}, {length}, {is_wild}, {self._lane})")

    def write_exit(self, results: str) -> None:
        step = self._step
        for condition, block in step.branches:
            value, unknown = self._shared[condition]
            self._fail_if(unknown, "the branch depends on an undefined or poison value")
            self._line(f"if {value}: return {self._object(block)}")
        if step.exit is not None:
            bits = ("0", "0") if step.destination is None else self._shared[step.destination]
            self._line(f"return {', '.join(bits)}")
        elif results:
            self._line(f"return [{results}]")

    def _require(self, condition: Term, complaint: str) -> None:
        self._fail_if(f"not {' | '.join(self._value(condition))}", complaint)

    def _output(self, term: Term) -> str:
        if not term.is_varying:
            return f"[({', '.join(self._shared[term])})]"
        name = self._fresh("o")
        self._line(f"{name} = []")
        with self._in_threads(f"range({self._wave_size})"):
            self._line(f"{name}.append(({', '.join(self._value(term))}))")
        return name

    # Terms

    def _prepare(self, roots: list[Term]) -> None:
        """Compute all that the threads share of these."""
        for term in postorder(roots, self._seen.__contains__):
            self._seen.add(term)
            if not term.is_varying:
                self._shared[term] = self._compute(term)
            elif term.op is Op.STATE:
                self._list_of(cast("Storage", term.detail))

    def _value(self, root: Term) -> _Names:
        """For the current thread. What it shares has been prepared."""
        for term in postorder([root], lambda each: not each.is_varying or each in self._own):
            self._own[term] = self._compute(term)
        return self._own[root] if root.is_varying else self._shared[root]

    def _compute(self, term: Term) -> _Names:
        op, args = term.op, term.args
        if op is Op.CONSTANT:
            return hex(cast("int", term.detail)), "0"
        if op is Op.SYMBOL:
            address = self._address_of(cast("Symbol", term.detail))
            return self._object(address & (1 << term.width) - 1), "0"
        if op is Op.LANE:
            return self._lane, "0"
        if op is Op.OPAQUE:
            raise Unsupported(f"no standard says what '{term.detail}' gives")
        if op is Op.STATE:
            storage = cast("Storage", term.detail)
            if term.is_varying:
                return self._pair(f"{self._lists[storage]}[{self._lane}]")
            if storage not in self._scalars:
                self._scalars[storage] = self._pair(self._fetch(storage))
            return self._scalars[storage]
        if op is Op.LOAD:
            place = self._place(args[0], args[1], term.width, cast("int", term.detail))
            skipped = f"(0, {hex((1 << term.width) - 1)})"
            return self._pair(f"M.load({place}) if {self._is_possible(args[1])} else {skipped}")
        if op in (Op.BALLOT, Op.AGREED, Op.READ_LANE):
            return self._across_threads(term)
        values, masks = zip(*map(self._value, args), strict=True)
        if op is Op.CONCAT:
            starts = list(accumulate((each.width for each in args), initial=0))
            value, unknown = (_joined(names, starts) for names in (values, masks))
        elif op is Op.OWN_BIT:
            value, unknown = (f"{each[0]} >> {self._lane} & 1" for each in (values, masks))
        else:
            value, unknown = formulas(op, term.width, args[0].width, term.detail, values, masks)
        doubtful = [each for each in masks if each != "0"]
        if op is not Op.FORGET:
            unknown = f"({' | '.join(doubtful)}) and ({unknown})" if doubtful else "0"
        return self._named("v", value), self._named("u", unknown)

    def _across_threads(self, term: Term) -> _Names:
        source, selector = term.args
        if term.op is Op.READ_LANE:
            lane, is_wild = self._value(selector)
            with self._in_threads(f"[{lane} % {self._wave_size}]"):
                value, unknown = self._value(source)
            return value, self._named(
                "u", f"{hex((1 << term.width) - 1)} if {is_wild} else {unknown}"
            )
        value, unknown = names = self._pair("0, 0")
        if term.op is Op.BALLOT:
            with self._for_each_thread(selector):
                for total, bit in zip(names, self._value(source), strict=True):
                    self._line(f"{total} |= {bit} << {self._lane}")
            return names
        with self._for_each_thread(selector):
            mine, mask = self._value(source)
            is_later = f"{self._shared[selector][0]} & (1 << {self._lane}) - 1"
            complaint = "the threads disagree, and the control flow is not structurised"
            self._fail_if(f"{is_later} and {value} != {mine} and not {unknown} | {mask}", complaint)
            self._line(f"{value} = {mine}; {unknown} |= {mask}")
        return names

    @contextmanager
    def _for_each_thread(self, mask: Term) -> Iterator[None]:
        value, unknown = self._shared[mask]
        self._fail_if(unknown, "the mask of the active threads is undefined")
        with self._in_threads(f"lanes({value})"):
            yield

    @contextmanager
    def _in_threads(self, numbers: str) -> Iterator[None]:
        outer = self._lane, self._own
        self._lane, self._own = self._fresh("lane"), {}
        with self._nested(f"for {self._lane} in {numbers}:"):
            yield
        self._lane, self._own = outer

    def _place(self, address: Term, when: Term, width: int, alignment: int) -> str:
        """The first arguments of a load or a store."""
        value, unknown = self._value(address)
        is_wild = unknown if when is TRUE else f"{unknown} | {self._value(when)[1]}"
        return f"{value}, {is_wild}, {width // 8}, {alignment}, {self._lane}"

    def _is_possible(self, condition: Term) -> str:
        return " | ".join(self._value(condition))

    def _list_of(self, storage: Storage) -> str:
        if storage not in self._lists:
            self._lists[storage] = self._named("s", self._fetch(storage))
        return self._lists[storage]

    def _fetch(self, storage: Storage) -> str:
        key, default = self._object(storage.key), self._object(blank(storage, self._wave_size))
        return f"{_holder(storage)}.get({key}, {default})"

    # Lines

    def _line(self, text: str) -> None:
        self._lines.append(" " * self._depth + text)

    @contextmanager
    def _nested(self, header: str) -> Iterator[None]:
        self._line(header)
        self._depth += 1
        self._line("pass")
        yield
        self._depth -= 1

    def _fail_if(self, condition: str, complaint: str) -> None:
        if condition != "0":
            self._line(f"if {condition}: raise Fault({self._object(complaint)}, {self._lane})")

    def _fresh(self, letter: str) -> str:
        return f"{letter}{next(self._numbers)}"

    def _named(self, letter: str, expression: str) -> str:
        if expression.isalnum():
            return expression
        self._line(f"{(name := self._fresh(letter))} = {expression}")
        return name

    def _pair(self, expression: str) -> _Names:
        names = self._fresh("v"), self._fresh("u")
        self._line(f"{', '.join(names)} = {expression}")
        return names

    def _object(self, value: object) -> str:
        self._objects.append(value)
        return f"k{len(self._objects) - 1}"


def _holder(storage: Storage) -> str:
    return "R" if storage.is_local else "P"


def _joined(names: Iterable[str], starts: list[int]) -> str:
    parts = zip(names, starts, strict=False)
    return (
        " | ".join(f"{name} << {start}" for name, start in parts if name not in ("0", "0x0")) or "0"
    )
