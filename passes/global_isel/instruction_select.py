"""Turns generic instructions into the target's, by the target's rules.

Blocks are taken in post-order and instructions from last to first, so an instruction's turn comes
after that of its users. A rule may fold the definitions of its operands into what it builds:

    %3 = G_ADD %0, %1          (dead by the time its turn comes, and erased)
    %4 = G_ADD %3, %2    =>    %4 = V_ADD3_U32_e64 %0, %1, %2

What a rule builds is final, and is not looked at again. At the end, copies within one register
class go, and so do the types.
"""

from __future__ import annotations

from functools import cache
from typing import ClassVar, Final

from mirkit.analysis.generic_values import HINTS
from mirkit.analysis.order import postorder
from mirkit.errors import MirkitError, Position, Unsupported
from mirkit.hooks.selection import Selection
from mirkit.ir import Instruction, MachineFunction, Property, effects, inline_asm, is_virtual
from mirkit.legalize.legality import first_illegal
from mirkit.pipeline import Context, Pass
from mirkit.rewrite.pattern import Miss
from mirkit.rewrite.rule import Rule
from mirkit.rewrite.rule_set import RuleSet
from mirkit.select import Selector
from mirkit.select.dialect import apply_dialect, find_dialect

from .failure import FAILURE_OPTIONS, FailurePolicy, describe_failure

_TRANSPARENT: Final = HINTS | {"G_CONSTANT_FOLD_BARRIER"}

_BASIC_RULES: Final = "mirkit.select.basics"
_NEAREST_RULES: Final = 3
_CHOICES: Final = {
    "code-model": ("small", "medium", "large", "tiny", "kernel"),
    "relocation-model": ("static", "pic"),
}
_ONLY_IN_LLC: Final = {
    "relocation-model": ("dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"),
}


class CannotSelect(Unsupported):
    def __init__(self, message: str, position: Position | None, notes: list[str]) -> None:
        super().__init__(message, position)
        self.notes = notes

    def __str__(self) -> str:
        return "\n".join([super().__str__(), *self.notes])


class InstructionSelect(Pass):
    """Select the target's instructions for generic ones."""

    name = "instruction-select"
    options: ClassVar = {
        "rules": "A file of selection rules, which are tried before the target's own",
        "dialect": "Select by the conventions of another LLVM, such as llvm-12-dev",
        **FAILURE_OPTIONS,
        "disable-gisel-legality-check": "Select even what the legaliser would have changed",
        "amdgpu-global-isel-new-legality": "Check against AMDGPU's newer rules for memory",
        "code-model": "How far code and data may be: tiny, small, medium or large",
        "relocation-model": "pic for position-independent code, or static",
    }
    establishes = (Property.SELECTED,)
    keeps_computations = False

    def __init__(self, context: Context | None = None, parameter: str = "") -> None:
        super().__init__(context, parameter)
        self._rule_sets: dict[str, RuleSet] = {}
        for name, choices in _CHOICES.items():
            given = self.context.option(name, choices[0])
            if given in _ONLY_IN_LLC.get(name, ()):
                raise Unsupported(f"mirkit cannot select with -{name}={given}")
            if given not in choices:
                raise MirkitError(f"the option '-{name}' takes {', '.join(choices)}; not '{given}'")
        self._policy = FailurePolicy(self, "gisel-select")

    def run(self, function: MachineFunction) -> None:
        if Property.FAILED_ISEL in function.properties:
            return
        name = self.context.option("dialect", "")
        dialect = find_dialect(function.target, name) if name else None
        given = set(function.instructions()) if dialect else ()
        selector = Selector(function, dialect, self.context)
        model = self.context.option("code-model", "small")
        if model not in selector.hooks.code_models:
            raise Unsupported(f"mirkit cannot select with -code-model={model}")
        if not self._is_legal(function):
            return
        selector.hooks.prepare(function)
        if self._select_function(selector, self._rules(selector)):
            self._finish(function)
        if dialect is not None:
            selected = [instr for instr in function.instructions() if instr not in given]
            apply_dialect(dialect, function.target, selected)

    def _rules(self, selector: Selector) -> RuleSet:
        target, paths = selector.target, self.context.options.get("rules", ())
        package = selector.hooks.package
        if not package and target.description.table("bank_classes"):
            package, own = _BASIC_RULES, target.description.records("facts")["rules"]
            paths = [*paths, own] if own else paths
        if not (package or paths):
            raise Unsupported(f"mirkit has no selection rules for the target '{target.name}'")
        if not paths:
            return _own_rules(package, self.context.option("dialect", ""))
        if target.name not in self._rule_sets:
            rules = self._rule_sets[target.name] = RuleSet(package, paths)
            rules.check(selector, users_only=True)
        return self._rule_sets[target.name]

    def _select_function(self, selector: Selector, rules: RuleSet) -> bool:
        reachable = postorder(selector.function)
        for block in reachable:
            for instr in reversed(block):
                if instr.is_placed and not self._select(selector, rules, instr):
                    return False
        # An unreachable block stays, since its address may be taken, but nothing in it is selected.
        for block in set(selector.function.blocks).difference(reachable):
            for instr in block:
                instr.erase()
        return True

    def _select(self, selector: Selector, rules: RuleSet, instr: Instruction) -> bool:
        opcode = instr.opcode
        feeds_itself = opcode.is_phi and bool(selector.registers[instr.reg(0)].uses)
        if (effects.is_dead(instr) and not feeds_itself) or opcode.name == "G_INVOKE_REGION_START":
            _erase_dead(instr)
        elif opcode.name in _TRANSPARENT:
            _dissolve(instr)
        elif opcode.is_generic or rules.knows(opcode.name):
            before = str(instr) if self.is_traced else ""
            selector.root = instr
            outcome = rules.apply(selector)
            if not isinstance(outcome, Rule):
                is_told = self._policy.aborts or self.is_traced
                notes = _nearest_rules(outcome + rules.unavailable(selector)) if is_told else []
                entries = (selector.registers[each.reg] for each in instr.reg_operands)
                if any(each.type and not (each.bank or each.reg_class) for each in entries):
                    notes = ["note: a register has no bank: run 'legalizer,regbankselect' first"]
                self._fail(instr, "cannot select", notes)
                return False
            for feature in selector.assumed:
                self._warn_of_lack(selector.function, opcode.name, feature)
            if instr.is_placed and instr.opcode.is_generic:
                instr.erase()
            if before:
                reason = f"{before}: by '{outcome.name}' ({outcome.header.place})"
                self.decide(selector.function, "selected", reason)
            if selector.root.is_placed and selector.root.opcode.is_generic:
                return self._select(selector, rules, selector.root)
        return True

    def _finish(self, function: MachineFunction) -> None:
        _remove_plain_copies(function)
        registers = function.registers
        for reg in registers.virtuals():
            entry = registers[reg]
            if entry.reg_class is None and (entry.defs or entry.uses):
                operand = next(iter(entry.defs or entry.uses))
                self._fail(operand.instr, "VReg has no regclass after selection", [])
                return
        if any(map(_needs_call_frame, function.instructions())):
            function.frame.has_calls = True
        function.target.hooks(Selection).finish(function)
        for reg in registers.virtuals():
            registers[reg].type = None

    def _warn_of_lack(self, function: MachineFunction, opcode: str, feature: str) -> None:
        cause = f"{opcode} is selected as in llc, but the processor lacks '{feature}'"
        print(f"warning: {cause} (in function: {function.name})", file=self.context.stderr)

    def _fail(self, instr: Instruction, cause: str, notes: list[str]) -> None:
        if self._policy.aborts:
            raise CannotSelect(describe_failure(instr, cause), instr.position(), notes)
        self._policy.fail(instr, cause, notes)

    def _is_legal(self, function: MachineFunction) -> bool:
        """Rules of the user's own, and an older LLVM, may select more than today's legaliser."""
        options = self.context.options
        if self.context.option("disable-gisel-legality-check", False) or "dialect" in options:
            return True
        instr = None if "rules" in options else first_illegal(function, self.context)
        if instr is not None:
            self._policy.fail(instr, "instruction is not legal")
        return instr is None


def _nearest_rules(misses: list[tuple[Rule, Miss]]) -> list[str]:
    if not misses:
        return ["note: no rule has this operation at its root"]
    # Of the rules that one table makes, only the nearest is worth telling.
    notes: dict[str, str] = {}
    for rule, miss in sorted(misses, key=lambda each: -each[1].progress):
        note = f"{miss.line.place}: note: '{rule.name}' does not apply: {miss.cause}"
        notes.setdefault(rule.header.place, f"{note}\n{miss.line.text}")
    return list(notes.values())[:_NEAREST_RULES]


def _erase_dead(instr: Instruction) -> None:
    """Debug values follow a copy to its source. Others lose their place."""
    for result in instr.defs():
        for watcher in instr.function.registers.debug_uses(result.reg):
            if instr.opcode.is_copy:
                watcher.set_reg(instr.reg(1))
                watcher.subreg = instr.reg_operand(1).subreg
    instr.erase()


def _dissolve(hint: Instruction) -> None:
    registers = hint.function.registers
    result, source = hint.reg(0), hint.reg(1)
    rc = registers[result].reg_class
    if rc is not None:
        registers.set_class(source, rc)
    hint.erase()
    registers.replace(result, source)


def _remove_plain_copies(function: MachineFunction) -> None:
    for block in function.blocks:
        for instr in reversed(block):
            if instr.opcode.is_copy and _is_within_class(instr):
                instr.erase()
                function.registers.replace(instr.reg(0), instr.reg(1))


def _is_within_class(copy: Instruction) -> bool:
    result, source = copy.reg_operand(0), copy.reg_operand(1)
    if result.subreg or source.subreg or not (is_virtual(result.reg) and is_virtual(source.reg)):
        return False
    registers = copy.function.registers
    return registers[result.reg].reg_class is registers[source.reg].reg_class


def _needs_call_frame(instr: Instruction) -> bool:
    is_call = instr.opcode.is_call and not instr.opcode.is_return
    return is_call or bool(inline_asm.effects(instr) & inline_asm.ALIGNS_STACK)


@cache
def _own_rules(package: str, dialect: str) -> RuleSet:
    """Shared by all the RUN lines of a worker. A set remembers which rules a dialect lacks."""
    return RuleSet(package)
