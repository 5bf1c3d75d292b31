"""What a target's vocabulary leaves out, worked out from its description."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any

from mirkit.description import Opcode, RegisterClass
from mirkit.description.opcodes import IMMEDIATE_OPERAND
from mirkit.hooks.fuzzing import Kind, Vocabulary
from mirkit.hooks.patterns import Pattern
from mirkit.hooks.registers import reserved_registers
from mirkit.hooks.traits import choice_for
from mirkit.ir import MachineFunction
from mirkit.target import Target

# With fewer, some instruction may have no allocation.
_FEWEST_REGISTERS = 3


@cache
def vocabulary_of(target: Target) -> Vocabulary:
    """Its `kinds` are empty if no function can be written."""
    given = target.hooks(Vocabulary)
    if given.kinds:
        return given
    derived = {key: value for key, value in _Deriver(given).all() if not getattr(given, key)}
    whole: Vocabulary = type("Derived", (type(given),), derived)(target)
    return whole if whole.jump and whole.exit and whole.branches else given


class _Deriver:
    """A class takes part if it can be spilled: a reload makes its values, and a spill uses them."""

    def __init__(self, given: Vocabulary) -> None:
        target = self._target = given.target
        # Only a description that is written by hand has opcodes that take any number.
        self._takes_numbers = bool(target.description.records("facts")["name"])
        self._model = MachineFunction("model", target)
        self._reserved = reserved_registers(self._model)
        named = list(map(target.register_class, given.classes))
        usable = [rc for rc in named or target.register_classes() if self._is_usable(rc)]
        self._classes = named or [
            rc
            for rc in usable
            if self._takes_numbers or not any(e is not rc and e.has_subclass(rc) for e in usable)
        ]

    def all(self) -> Iterator[tuple[str, Any]]:
        target = self._target
        opcodes = [target.opcode(name) for name in target.opcode_names()]
        places = target.description.records("conditional_branches")
        yield "kinds", {rc.name: self._kind(rc) for rc in self._classes}
        yield "operations", self._templates([each for each in opcodes if self._computes(each)])
        yield "branches", self._templates([o for o in opcodes if places[o.name] is not None])
        jump = target.choice("jump")
        yield "jump", jump and self._spelled(jump, block="{block}")
        returns = (o for o in opcodes if o.is_return and o.is_barrier and not o.is_call)
        yield "exit", next(iter(self._templates(list(returns))), "")
        if self._takes_numbers and target.find_register_mask("csr"):
            calls = self._templates([each for each in opcodes if each.is_call])
            yield "calls", tuple(f"{call}{',' * (' ' in call)} csr" for call in calls)

    def _is_usable(self, rc: RegisterClass) -> bool:
        spill = self._spill(rc)
        is_whole = spill and not spill["within"] and "value" in spill["store"]
        free = [reg for reg in rc.registers if reg not in self._reserved]
        return bool(is_whole) and len(free) >= _FEWEST_REGISTERS

    def _spill(self, rc: RegisterClass) -> Any:
        return choice_for(self._model, f"spill {rc.name}")

    def _kind(self, rc: RegisterClass) -> Kind:
        target, spill, bits = self._target, self._spill(rc), 8 * rc.spill_size
        load, store = (
            self._spelled(spill[key], value=f"{{{mark}{rc.name}}}", slot="%stack.0")
            for key, mark in (("load", "="), ("store", ""))
        )
        parts = {
            index: part
            for index in range(1, target.num_subreg_indices)
            for part in self._classes
            if target.matching_superclass(rc, part, index) is rc
        }
        widest = max((part.size for part in parts.values()), default=0)
        elements = [index for index in parts if parts[index].size == widest]
        is_tiled = sum(map(target.lane_mask, elements)) == rc.lane_mask and len(elements) > 1
        return Kind(
            f"{load} :: (load (s{bits}))",
            f"{store} :: (store (s{bits}))",
            {target.subreg_name(index): part.name for index, part in parts.items()},
            tuple(map(target.subreg_name, elements)) if is_tiled else (),
        )

    def _computes(self, opcode: Opcode) -> bool:
        acts = opcode.is_terminator or opcode.is_call or opcode.has_side_effects
        # What it leaves in a reserved register is not dead, and may be read by another.
        acts = acts or any(reg in self._reserved for reg in opcode.implicit_defs)
        is_spill = self._target.description.records("spill_opcodes")[opcode.name]
        return bool(opcode.operands) and not (acts or opcode.is_pseudo or is_spill)

    def _templates(self, opcodes: list[Opcode]) -> tuple[str, ...]:
        return tuple(filter(None, map(self._template, opcodes)))

    def _template(self, opcode: Opcode) -> str:
        """Empty for an opcode with an operand that no hole stands for."""
        holes = [self._hole(opcode, index) for index in range(len(opcode.operands))]
        if not all(holes) or not all(reg in self._reserved for reg in opcode.implicit_uses):
            return ""
        return self._line(opcode, holes)

    def _hole(self, opcode: Opcode, index: int) -> str:
        info, demanded = opcode.operands[index], self._target.operand_class(opcode, index)
        if self._target.description.records("conditional_branches")[opcode.name] == index:
            return "{block}"
        if demanded is None:
            if self._takes_numbers and opcode.is_call and info.type != IMMEDIATE_OPERAND:
                return "&callee"
            return "{#}" if self._takes_numbers and info.type == IMMEDIATE_OPERAND else ""
        rc = next((each for each in self._classes if demanded.has_subclass(each)), None)
        if rc is None or info.tied_to > 0:
            return ""
        mark = "=" if index < opcode.num_defs else "~" if info.tied_to == 0 else ""
        return f"{'early-clobber ' * info.is_early_clobber}{{{mark}{rc.name}}}"

    def _spelled(self, pattern: Pattern, **roles: str) -> str:
        words = [roles.get(str(word), str(word)) for word in pattern[1:]]
        return self._line(self._target.opcode(pattern[0]), words)

    def _line(self, opcode: Opcode, operands: list[str]) -> str:
        name_of = self._target.register_name
        results, inputs = operands[: opcode.num_defs], operands[opcode.num_defs :]
        inputs += [f"implicit-def dead ${name_of(reg)}" for reg in opcode.implicit_defs]
        inputs += [f"implicit ${name_of(reg)}" for reg in opcode.implicit_uses]
        head = f"{', '.join(results)} = " if results else ""
        return f"{head}{opcode.name} {', '.join(inputs)}".rstrip()
