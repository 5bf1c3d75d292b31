"""Builds the generic instructions and copies of a rule's output.

A new register's type is written, or derived from what was matched, or else follows from the opcode:
operands with the same type index have the same type. A number in a register's place becomes a
constant of that type. Each instruction is verified as it is built, so a rule that makes ill-typed
code is blamed at its own line.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Final

from mirkit.description import Opcode
from mirkit.errors import MirkitError, did_you_mean
from mirkit.ir import (
    FloatOperand,
    Instruction,
    IntOperand,
    IntrinsicOperand,
    LowLevelType,
    Operand,
    RegOperand,
    define,
    flags,
    use,
)
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call, Register
from mirkit.rewrite.output import Output, Scope
from mirkit.rewrite.pattern import Match, check_operation
from mirkit.rewrite.types import as_type
from mirkit.target import Target
from mirkit.verify.machine.generic.rules import check_generic
from mirkit.verify.machine.problems import Findings

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext

_INHERIT: Final = "inherit"
# These say where an instruction stands. The others promise something of the root's value alone.
_PLACE_FLAGS: Final = flags.FRAME_SETUP | flags.FRAME_DESTROY
_FLOAT_FORMATS: Final = {16: "half", 32: "float", 64: "double", 80: "x86_fp80", 128: "fp128"}
_CONSTANTS: Final = ("G_CONSTANT", "G_FCONSTANT")
# Their amounts may have any type, and a number there is given that of the result.
_SHIFTS: Final = ("G_SHL", "G_LSHR", "G_ASHR", "G_ROTL", "G_ROTR", "G_FSHL", "G_FSHR")


class GenericOutput(Output):
    __slots__ = ("_opcode",)

    def __init__(self, line: Line, scope: Scope, context: RuleContext) -> None:
        super().__init__(line, scope)
        shape = self.shape
        check_operation(line, shape.opcode, context.target)
        context.check_opcode(line, shape.opcode)
        self._opcode = _opcode_for(shape.opcode, context.target)
        if shape.through_copies or shape.is_open:
            raise line.error("a generic output has no '~=' and no '...'")
        for word in shape.words:
            if word not in flags.BY_KEYWORD and word != _INHERIT:
                hint = did_you_mean(word, [*flags.BY_KEYWORD, _INHERIT])
                raise line.error(f"unknown flag '{word}'{hint}", word)
        self._check_results_count()
        if not self.calls:
            self._check_count(len(shape.results) + len(shape.operands))
        for term in shape.operands:
            if isinstance(term, Register):
                self._check_input(term, scope)
        for result in shape.results:
            self._check_result(result, scope, context)
            scope.defined.add(result.name)

    # Compiling

    def _check_count(self, written: int) -> None:
        name, declared = self._opcode.name, len(self._opcode.operands)
        fits = written == declared or (written > declared and self._opcode.is_variadic)
        if not (fits or self.shape.opcode[0] == "@"):
            raise self.line.error(f"{name} has {declared} operands, not {written}", name)

    def _check_results_count(self) -> None:
        name, written, declared = self.shape.opcode, len(self.shape.results), self._opcode.num_defs
        is_free = name[0] == "@" or (name == "G_UNMERGE_VALUES" and written > 0)
        if written != declared and not is_free:
            raise self.line.error(f"{name} has {declared} results, not {written}", name)

    def _check_input(self, term: Register, scope: Scope) -> None:
        name = term.name
        if term != Register(name) or name[0] == "$":
            raise self.line.error("a generic instruction's input is a bare %name", name)
        is_pending = name in scope.root_results and name not in scope.defined
        if name == "_" or name not in scope or is_pending:
            raise self.line.error(f"nothing above defines {name}", name)

    def _check_result(self, term: Register, scope: Scope, context: RuleContext) -> None:
        line, name = self.line, term.name
        if term.flags or term.subreg or name[0] == "$" or term.banks[1:] or term.types[1:]:
            raise line.error(
                "a generic result is a %name, with one bank and one type at most", name
            )
        if name in scope.root_results and term != Register(name):
            raise line.error(f"{name} is the root's result, and keeps its bank and type", name)
        is_new_value = name == "_" or (name in scope.root_results and name not in scope.defined)
        if name in scope and not is_new_value:
            raise line.error(f"{name} has a value already", name)
        for bank in term.banks:
            line.look_up(context.target.register_bank, bank)
        for written in term.types:
            self._type(context, written)
        model = term.derived_type
        if model and isinstance(model, str) and model not in scope:
            raise line.error(f"nothing above defines {model}", model)

    # Building

    def emit(self, context: RuleContext, match: Match, values: list[object]) -> Instruction:
        shape, results_of_calls = self.shape, iter(values)
        given = [self._given_type(context, term, match, results_of_calls) for term in shape.results]
        inputs = list(self._inputs(match, results_of_calls))
        self._check_count(len(given) + len(inputs))
        # For each type index, a register that has the type.
        models = {
            self._type_index(place): each.reg
            for place, each in enumerate(inputs, len(given))
            if isinstance(each, RegOperand)
        }
        results = [
            self._result(context, match, place, given[place], models) for place in range(len(given))
        ]
        operands: list[Operand | int] = [define(reg) for reg in results]
        for place, each in enumerate(inputs, len(given)):
            if isinstance(each, int):
                each = self._number(context, place, each, models)
            operands.append(each)
        instr = context.emit(self._opcode.name, *operands)
        self._annotate(instr, context, match)
        self._verify(instr, context)
        if instr.opcode.is_copy and context.rewriter.replace_register(
            instr.reg(0), instr.reg(1), clears_kills=False
        ):
            match.bindings[shape.results[0].name] = use(instr.reg(1))
            instr.erase()
        return instr

    def _inputs(self, match: Match, results_of_calls: Iterator[object]) -> Iterator[Operand | int]:
        if self.shape.opcode[0] == "@":
            yield IntrinsicOperand(self.shape.opcode[1:])
        for term in self.shape.operands:
            if isinstance(term, Register):
                yield from self.named(term.name, match)
            else:
                yield from self.render(next(results_of_calls) if isinstance(term, Call) else term)

    def _given_type(
        self, context: RuleContext, term: Register, match: Match, results_of_calls: Iterator[object]
    ) -> LowLevelType | None:
        if isinstance(term.derived_type, Call):
            return self._type(context, next(results_of_calls))
        if term.derived_type:
            return self._type(context, match.bindings[term.derived_type])
        return self._type(context, term.types[0]) if term.types else None

    def _type(self, context: RuleContext, value: object) -> LowLevelType:
        try:
            return as_type(context, value)
        except ValueError as error:
            raise self.line.error(str(error), "(") from None

    def _type_index(self, place: int) -> int:
        """Of the operand at `place`; -1 if it is no register, or has a type of its own."""
        opcode, declared = self._opcode, self._opcode.operands
        if opcode.is_copy:
            return 0
        if opcode.name == "G_UNMERGE_VALUES":
            return int(place >= len(self.shape.results))
        if self.shape.opcode[0] == "@" or not declared:
            return -1
        return declared[min(place, len(declared) - 1)].generic_type_index

    def _result(
        self,
        context: RuleContext,
        match: Match,
        place: int,
        given: LowLevelType | None,
        models: dict[int, int],
    ) -> int:
        term, index = self.shape.results[place], self._type_index(place)
        bound = match.bindings.get(term.name) if term.name != "_" else None
        if isinstance(bound, RegOperand):
            reg = bound.reg
        else:
            model = models.get(index, 0) if index >= 0 else 0
            value_type = given or context.type(model)
            if value_type is None:
                message = f"nothing gives {term.name} a type: write {term.name}(TYPE)"
                raise self.line.error(message, term.name)
            bank = term.banks[0] if term.banks else ""
            reg = context.new_value(value_type, bank, like=model)
            match.bindings[term.name] = use(reg)
        models.setdefault(index, reg)
        return reg

    def _number(
        self, context: RuleContext, place: int, number: int, models: dict[int, int]
    ) -> Operand | int:
        """A constant's own operand, a register that holds the constant, or an immediate."""
        name, index = self._opcode.name, self._type_index(place)
        if name in _CONSTANTS:
            return self._literal(context.size(models[0]), number)
        if index < 0:
            return number
        model = models.get(index) or (models[0] if name in _SHIFTS else 0)
        value_type = context.type(model)
        if value_type is None:
            raise self.line.error(f"nothing gives {number} a type: define it by a G_CONSTANT")
        return use(context.build_constant(value_type, number, like=model))

    def _literal(self, size: int, number: int) -> Operand:
        if self._opcode.name == "G_CONSTANT":
            return IntOperand(size, number)
        if size not in _FLOAT_FORMATS:
            raise self.line.error(f"no floating-point format has {size} bits", "G_FCONSTANT")
        return FloatOperand(_FLOAT_FORMATS[size], number % (1 << size))

    def _annotate(self, instr: Instruction, context: RuleContext, match: Match) -> None:
        inherited = context.root.flags & (-1 if _INHERIT in self.shape.words else _PLACE_FLAGS)
        written = sum(flags.BY_KEYWORD.get(word, 0) for word in set(self.shape.words))
        instr.flags = inherited | written
        instr.memory_operands = tuple(
            access
            for each in match.instructions
            for access in each.memory_operands
            if (instr.opcode.may_store if access.is_store else instr.opcode.may_load)
        )

    def _verify(self, instr: Instruction, context: RuleContext) -> None:
        if not instr.opcode.is_copy:
            found = Findings(context.function)
            check_generic(instr, found)
            if found.problems:
                raise self._ill_formed(instr, found.problems[0].title)
        elif not all(isinstance(each, RegOperand) for each in instr.operands):
            raise self._ill_formed(instr, "a copy reads a register")
        elif context.type(instr.reg(0)) is not context.type(instr.reg(1)):
            raise self._ill_formed(instr, "a copy keeps its type")

    def _ill_formed(self, instr: Instruction, cause: str) -> MirkitError:
        where = f"(in function: {instr.function.name})"
        return self.line.error(f"the rule makes '{instr}': {cause} {where}", self.shape.opcode)


def _opcode_for(operation: str, target: Target) -> Opcode:
    """An intrinsic's properties decide which opcode calls it."""
    intrinsic = target.find_intrinsic(operation[1:]) if operation[0] == "@" else None
    if intrinsic is None:
        return target.opcode(operation)
    convergent = "_CONVERGENT" if intrinsic.is_convergent else ""
    side_effects = "_W_SIDE_EFFECTS" if intrinsic.accesses_memory else ""
    return target.opcode(f"G_INTRINSIC{convergent}{side_effects}")
