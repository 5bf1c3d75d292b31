"""Says why allocation is impossible: what one instruction needs at once, and what there is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Final, NamedTuple

from mirkit.allocation.assignment import Assignment
from mirkit.allocation.matrix import Interference
from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.errors import MirkitError
from mirkit.hooks.registers import RegisterHooks
from mirkit.ir import Instruction, MachineFunction, RegOperand, is_virtual

if TYPE_CHECKING:
    from mirkit.allocation.state import AllocationState
    from mirkit.analysis import LiveInterval
    from mirkit.description import RegisterClass

_LISTED: Final = 8


class OutOfRegisters(MirkitError):
    """An allocator found no register for one that cannot be spilled."""

    def __str__(self) -> str:
        headline, _, notes = self.message.partition("\n")
        return f"{MirkitError(headline, self.position)}\n{notes}"


class _Demand(NamedTuple):
    """Registers that compete at one moment, counted in registers of the narrowest class."""

    regs: list[int]
    needed: int
    available: int

    @property
    def excess(self) -> int:
        return self.needed - self.available


def out_of_registers(
    orders: AllocationOrders,
    reg: int,
    instr: Instruction | None = None,
    obstacle: Callable[[int], str] = lambda physical: "",
) -> OutOfRegisters:
    """The error for an allocator that has no register for `reg`.

    `instr` is where it needs one; by default its most crowded instruction. `obstacle` says why a
    physical register is not to be had, such as "holds %3", or gives an empty text.
    """
    function = orders.function
    places = [instr] if instr else function.registers.instructions(reg)
    demands = {place: _demand(orders, place, reg) for place in places}
    # A reload is in nobody's file, so among equals the instruction that it serves is named.
    instr = max(places, key=lambda place: (demands[place].excess, place.line))
    headline = (
        f"ran out of registers during register allocation in function '{function.name}':"
        f" {instr.opcode.name} {_describe(function, demands[instr])}"
    )
    notes = _account(orders, function.registers.class_of(reg), obstacle)
    return OutOfRegisters("\nnote: ".join([headline, *notes]), instr.position())


def _describe(function: MachineFunction, demand: _Demand) -> str:
    class_of = function.registers.class_of
    operands = ", ".join(f"{_name(function, reg)}:{class_of(reg).name}" for reg in demand.regs)
    needed = _count(demand.needed, "register" if demand.needed == len(demand.regs) else "lane")
    supply = f"{demand.available} {'exists' if demand.available == 1 else 'exist'}"
    caveat = "" if demand.excess > 0 else ", but too few are free"
    return f"needs {needed} at once ({operands}), and {supply}{caveat}"


def _account(
    orders: AllocationOrders, rc: RegisterClass, obstacle: Callable[[int], str]
) -> list[str]:
    """What has become of the class's registers."""
    function = orders.function
    usable = orders[rc]
    offered = function.target.hooks(RegisterHooks).raw_allocation_order(function, rc)
    reasons: dict[str, list[int]] = {}
    for physical in rc.registers:
        if physical in usable:
            reason = obstacle(physical)
        elif physical in orders.reserved or physical not in offered:
            reason = "reserved"
        else:
            reason = f"left out by -stress-regalloc={orders.limit}"
        if reason:
            reasons.setdefault(reason, []).append(physical)
    name = function.registers.name
    notes = [f"{why}: {_listed(map(name, regs))}" for why, regs in reasons.items()]
    return [f"class {rc.name} has {_count(len(rc.registers), 'register')}", *notes[: 2 * _LISTED]]


def _name(function: MachineFunction, reg: int) -> str:
    """That of the register in the input, not of a part that spilling has made of it."""
    assignment = function.cached_analysis(Assignment)
    return function.registers.name(reg if assignment is None else assignment.original(reg))


def interval_failure(state: AllocationState, interval: LiveInterval) -> OutOfRegisters:
    def obstacle(physical: int) -> str:
        kind = state.matrix.interference(interval, physical)
        if kind is Interference.VIRTUAL:
            interfering = state.matrix.interfering(interval, physical)
            return f"taken by {_listed(_name(state.function, other.reg) for other in interfering)}"
        if kind is Interference.CALL:
            return "clobbered by a call"
        return "in use as a physical register" if kind is Interference.FIXED else ""

    return out_of_registers(state.orders, interval.reg, obstacle=obstacle)


def _demand(orders: AllocationOrders, instr: Instruction, reg: int) -> _Demand:
    """The larger of the two crowds that `reg` may be in: before the instruction, or after it."""
    operands = [op for member in instr.bundle_head().bundle() for op in member.reg_operands]
    before = [op for op in operands if op.reads or op.is_early_clobber]
    after = [op for op in operands if op.is_def]
    crowds = [crowd for crowd in (before, after) if any(op.reg == reg for op in crowd)]
    demands = [_competition(orders, crowd, reg) for crowd in crowds or [operands]]
    return max(demands, key=lambda demand: demand.excess)


def _competition(orders: AllocationOrders, crowd: list[RegOperand], reg: int) -> _Demand:
    function = orders.function
    units, class_of = function.target.units, function.registers.class_of
    mine = {unit for physical in class_of(reg).registers for unit in units(physical)}
    regs = [
        other
        for other in dict.fromkeys(op.reg for op in crowd if is_virtual(op.reg))
        if any(not mine.isdisjoint(units(physical)) for physical in class_of(other).registers)
    ] or [reg]
    widths = [max((len(units(p)) for p in class_of(r).registers[:1]), default=1) for r in regs]
    supply = {unit for other in regs for physical in orders.of(other) for unit in units(physical)}
    lane = min(widths)
    needed = sum(width // lane for width in widths)
    return _Demand(regs, needed, len(supply) // lane)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _listed(names: Iterable[str]) -> str:
    listed = list(names)
    more = f" and {len(listed) - _LISTED} more" if len(listed) > _LISTED else ""
    return ", ".join(listed[:_LISTED]) + more
