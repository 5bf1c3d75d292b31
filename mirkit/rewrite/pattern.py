"""Matches a rule's pattern: a tree of instructions whose root is the one being rewritten.

The root is matched first, and each other instruction is found as the definition of a register
that is already bound. Every commutative instruction doubles the orders that are tried, the written
order first. An inner instruction may have other users: it stays for them, or is found dead when
its turn comes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.analysis.generic_values import signed
from mirkit.errors import did_you_mean
from mirkit.ir import (
    ImmOperand,
    Instruction,
    IntOperand,
    IntrinsicOperand,
    LowLevelType,
    Operand,
    PredicateOperand,
    RegOperand,
    effects,
    flags,
)
from mirkit.rewrite.lines import Line
from mirkit.rewrite.nodes import Call, Register, Shape, Term
from mirkit.rewrite.parser import parse_shape, parse_type

if TYPE_CHECKING:
    from mirkit.rewrite.context import RuleContext
    from mirkit.target import Target

PREDICATES: Final = {
    "intpred": ("eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"),
    "floatpred": (
        *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
        *("uno", "ueq", "ugt", "uge", "ult", "ule", "une", "true"),
    ),
}
_MOST_COMMUTED: Final = 10
_ORDER_WORDS: Final = ("commutative", "ordered")
_LOAD_FOLD_DISTANCE: Final = 19  # The most instructions between a load and its user.


class Miss(NamedTuple):
    """Why a rule did not apply. `progress` counts what did hold, to tell the nearest rules."""

    progress: int
    line: Line
    cause: str


class Match:
    """The operands that a rule's names stand for, and the instructions that its pattern covers."""

    __slots__ = ("bindings", "instructions", "progress", "through_copies")

    def __init__(self) -> None:
        self.bindings: dict[str, object] = {}
        self.instructions: list[Instruction] = []
        self.progress = 0
        self.through_copies = False


class _Step(NamedTuple):
    """One instruction of the pattern, found through the register named `via`."""

    line: Line
    shape: Shape
    via: str
    flags: int


class Pattern:
    """An order has a bit for each step whose operands are swapped."""

    __slots__ = ("_orders", "_steps", "_symmetric", "variables")

    def __init__(self, lines: list[Line], target: Target) -> None:
        shapes = [(line, _checked(line, parse_shape(line), target)) for line in lines]
        self._steps = _from_root(shapes)
        mentions = Counter(name for _, shape in shapes for name in _names(shape))
        self.variables = frozenset(mentions)
        constants = {
            name for _, s in shapes if s.opcode.endswith("CONSTANT") for name in _names(s)[:1]
        }
        self._orders = [0]
        self._symmetric = 0
        for index, step in reversed(list(enumerate(self._steps))):
            if not _commutes(step.shape, target, constants):
                continue
            if len(self._orders) >> _MOST_COMMUTED:
                cause = f"a pattern may commute {_MOST_COMMUTED} instructions: mark some 'ordered'"
                raise step.line.error(cause)
            self._orders += [order | 1 << index for order in self._orders]
            self._symmetric |= _is_symmetric(step.shape, mentions) << index

    def attempts(self, context: RuleContext) -> Iterator[Match | Miss]:
        """The result for each order of the commutative instructions' operands."""
        missed: set[int] = set()
        for order in self._orders:
            # Swapping operands that look alike matters only to the conditions.
            if order & ~self._symmetric not in missed:
                attempt = self._match(context, order)
                if isinstance(attempt, Miss):
                    missed.add(order)
                yield attempt

    def _match(self, context: RuleContext, order: int) -> Match | Miss:
        match = Match()
        for index, step in enumerate(self._steps):
            instr = _inner(context, step, match) if index else context.root
            if isinstance(instr, str):
                return Miss(match.progress, step.line, instr)
            match.through_copies = step.shape.through_copies
            cause = _match_instruction(context, step, instr, bool(order >> index & 1), match)
            if cause:
                return Miss(match.progress, step.line, cause)
            if not index and _drops_used_result(context, step.shape):
                return Miss(match.progress, step.line, "the result written as _ is in use")
            match.instructions.append(instr)
        return match


# Matching


def key_of(instr: Instruction) -> str:
    """`@llvm.trap` for a call of that intrinsic; for anything else, the opcode's name."""
    name = instr.opcode.name
    if name.startswith("G_INTRINSIC"):
        for operand in instr.operands:
            if isinstance(operand, IntrinsicOperand):
                return f"@{operand.name}"
    return name


def _drops_used_result(context: RuleContext, root: Shape) -> bool:
    return any(
        result.name == "_" and context.registers[context.root.reg(index)].uses
        for index, result in enumerate(root.results)
    )


def _inner(context: RuleContext, step: _Step, match: Match) -> Instruction | str:
    bound = match.bindings[step.via]
    if not isinstance(bound, RegOperand):
        return f"{step.via} is not a register"
    reg = context.source(bound.reg) if step.shape.through_copies else bound.reg
    instr = context.definition(reg)
    if instr is None or step.shape.opcode not in (instr.opcode.name, key_of(instr)):
        return f"{step.via} is not defined by {step.shape.opcode}"
    if not context.may_fold(instr):
        return f"it is not safe to move {step.shape.opcode} to its user"
    match.bindings[step.via] = instr.reg_operand(0) if len(step.shape.results) == 1 else bound
    return instr


def _match_instruction(
    context: RuleContext, step: _Step, instr: Instruction, is_swapped: bool, match: Match
) -> str:
    """The cause of the mismatch, or nothing."""
    shape = step.shape
    operands = instr.explicit_operands()
    first = len(shape.results)
    if shape.opcode[0] == "@":
        if first >= len(operands) or not isinstance(operands[first], IntrinsicOperand):
            return "the number of results differs"
        del operands[first]
    terms = shape.results + shape.operands
    if len(operands) < len(terms) or (len(operands) > len(terms) and not shape.is_open):
        return f"it has {len(operands)} operands, not {len(terms)}"
    if is_swapped:
        operands[first], operands[first + 1] = operands[first + 1], operands[first]
    for term, operand in zip(terms, operands, strict=False):
        cause = _match_operand(context, term, operand, match)
        if cause:
            return cause
    return "" if instr.flags & step.flags == step.flags else "a flag is missing"


def _match_operand(context: RuleContext, term: Term, operand: Operand, match: Match) -> str:
    if isinstance(term, int):
        if not _equals(context, operand, term):
            return f"an operand is not the constant {term}"
    elif isinstance(term, Call):
        if not (isinstance(operand, PredicateOperand) and operand.name in term.arguments):
            return f"the predicate is not {' or '.join(map(str, term.arguments))}"
    elif term.name[0] == "$":
        physical = context.target.register(term.name[1:])
        if not (isinstance(operand, RegOperand) and operand.reg == physical):
            return f"an operand is not {term.name}"
    else:
        if term.types or term.banks:
            cause = _match_annotations(context, term, operand, match)
            if cause:
                return cause
        earlier = match.bindings.setdefault(term.name, operand) if term.name != "_" else operand
        if not _is_same_value(context, earlier, operand, match.through_copies):
            return f"the operands named {term.name} differ"
    match.progress += 1
    return ""


def _match_annotations(context: RuleContext, term: Register, operand: Operand, match: Match) -> str:
    if not isinstance(operand, RegOperand):
        return f"{term.name} is not a register"
    if term.types:
        actual = context.registers[operand.reg].type
        if actual is None or _spellings(actual).isdisjoint(term.types):
            return f"{term.name} has the type {actual or 'of no value'}, not {'|'.join(term.types)}"
        match.progress += 1
    if term.banks and (bank := context.bank(operand.reg)) not in term.banks:
        return f"{term.name} is on the bank {bank or '_'}, not {'|'.join(term.banks)}"
    return ""


@cache
def _spellings(value_type: LowLevelType) -> frozenset[str]:
    return frozenset([value_type.text, f"b{value_type.size}", "p" * value_type.is_pointer])


def _is_same_value(
    context: RuleContext, first: object, second: Operand, through_copies: bool
) -> bool:
    if isinstance(first, RegOperand) and isinstance(second, RegOperand):
        if through_copies and not (first.subreg or second.subreg):
            return context.source(first.reg) == context.source(second.reg)
        return first.reg == second.reg and first.subreg == second.subreg
    return isinstance(first, Operand) and first.same_as(second)


def _equals(context: RuleContext, operand: Operand, value: int) -> bool:
    if isinstance(operand, RegOperand):
        found = context.constant(operand.reg)
        return found is not None and _is_spelling_of(value, found, context.size(operand.reg))
    if isinstance(operand, IntOperand):
        return _is_spelling_of(value, operand.value, operand.size)
    return isinstance(operand, ImmOperand) and operand.value == value


def _is_spelling_of(written: int, value: int, size: int) -> bool:
    """A constant may be written signed or unsigned."""
    return written == value or (written >> size == 0 and signed(written, size) == value)


def is_safe_to_fold(instr: Instruction, user: Instruction) -> bool:
    """Whether `instr` would give the same result at the place of `user`."""
    if instr.next is user:
        return True
    if (instr.opcode.is_convergent and instr.block is not user.block) or _bars_loads(instr):
        return False
    if effects.may_load(instr):
        return not effects.has_ordered_access(instr) and _load_reaches(instr, user)
    has_implicit_operands = any(operand.is_implicit for operand in instr.reg_operands)
    return not (has_implicit_operands or effects.may_raise_fp_exception(instr))


def _bars_loads(instr: Instruction) -> bool:
    return effects.may_store(instr) or effects.is_call(instr) or effects.has_side_effects(instr)


def _load_reaches(load: Instruction, user: Instruction) -> bool:
    instr, distance = load.next, 0
    while instr is not None and instr is not user and distance < _LOAD_FOLD_DISTANCE:
        if _bars_loads(instr):
            return False
        distance += not instr.opcode.is_debug
        instr = instr.next
    return instr is user


# Compiling


def _names(shape: Shape) -> list[str]:
    terms = shape.results + shape.operands
    return [term.name for term in terms if isinstance(term, Register) and term.name[0] == "%"]


def _from_root(shapes: list[tuple[Line, Shape]]) -> list[_Step]:
    """The instructions in an order in which each is reached from one before it."""
    steps: list[_Step] = []
    bound: set[str] = set()
    for line, shape in reversed(shapes):
        via = next((result.name for result in shape.results if result.name in bound), "")
        if steps and not via:
            raise line.error("no later line of the pattern uses this instruction's result")
        required = sum(flags.BY_KEYWORD.get(word, 0) for word in set(shape.words))
        steps.append(_Step(line, shape, via, required))
        bound.update(_names(shape))
    return steps


def _commutes(shape: Shape, target: Target, constants: set[str]) -> bool:
    if "commutative" in shape.words:
        return True
    if "ordered" in shape.words or shape.opcode[0] == "@" or len(shape.operands) < 2:
        return False
    # As in LLVM, a constant is looked for on the right only: that is where earlier passes put it.
    right = shape.operands[1]
    is_constant = not isinstance(right, Register) or right.name in constants
    return not is_constant and target.opcode(shape.opcode).is_commutable


def _is_symmetric(shape: Shape, mentions: Counter[str]) -> bool:
    """Whether the pattern asks the same of the first two operands."""
    left, right = shape.operands[:2]
    if not (isinstance(left, Register) and isinstance(right, Register)):
        return False
    are_free = all(each.name[0] != "$" and mentions[each.name] <= 1 for each in (left, right))
    return are_free and left[1:] == right[1:]


def check_operation(line: Line, name: str, target: Target) -> None:
    """Raise unless the target has this opcode or `@intrinsic`."""
    if not name.startswith("@"):
        line.look_up(target.opcode, name)
    elif target.find_intrinsic(name[1:]) is None:
        hint = did_you_mean(name[1:], target.intrinsic_names())
        raise line.error(f"unknown intrinsic '{name[1:]}'{hint}", name)


def _checked(line: Line, shape: Shape, target: Target) -> Shape:
    check_operation(line, shape.opcode, target)
    if shape.opcode[0] != "@":
        opcode = target.opcode(shape.opcode)
        written = len(shape.results) + len(shape.operands)
        if not (opcode.is_variadic or shape.is_open) and written != len(opcode.operands):
            message = f"{shape.opcode} has {len(opcode.operands)} operands, not {written}"
            raise line.error(message, shape.opcode)
    for word in shape.words:
        if word not in flags.BY_KEYWORD and word not in _ORDER_WORDS:
            hint = did_you_mean(word, [*flags.BY_KEYWORD, *_ORDER_WORDS])
            raise line.error(f"unknown flag '{word}'{hint}", word)
    if "commutative" in shape.words and len(shape.operands) < 2:
        raise line.error("it takes two operands to commute", "commutative")
    for term in shape.results + shape.operands:
        if isinstance(term, Register):
            _check_register(line, term, target)
        elif isinstance(term, Call):
            _check_predicates(line, term)
    return shape


def _check_predicates(line: Line, term: Call) -> None:
    if term.function not in PREDICATES:
        raise line.error("a pattern holds no calls: use an 'if' or a 'let' line", term.function)
    known = PREDICATES[term.function]
    for name in term.arguments:
        if name not in known:
            raise line.error(f"{term.function} takes {', '.join(known)}", term.function)


def _check_register(line: Line, term: Register, target: Target) -> None:
    if term.flags or term.subreg:
        raise line.error("a pattern's register takes only banks and types", term.name)
    if term.derived_type:
        raise line.error("a pattern's types are written out: compare two by same_type", term.name)
    if term.name[0] == "$":
        line.look_up(target.register, term.name[1:])
    for bank in term.banks:
        line.look_up(target.register_bank, bank)
    for name in term.types:
        if parse_type(name) is None:
            raise line.error(f"'{name}' is not a type such as s32, p1, v2s16, b64 or p", name)
