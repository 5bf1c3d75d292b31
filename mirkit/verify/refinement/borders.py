"""Where a function meets the code around it: its entry, its calls, and its return."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from mirkit.analysis.unit_ranges import reserved_registers
from mirkit.errors import Unsupported
from mirkit.ir import Instruction, MaskOperand, is_physical, is_virtual
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning.convention import ADDRESS_BITS
from mirkit.meaning.passing import Extension, Piece
from mirkit.meaning.step import Exit, Step
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import FALSE, Op, Term, concat, constant, make, undefined
from mirkit.verify.refinement.frames import FAR
from mirkit.verify.refinement.memory import CELL
from mirkit.verify.refinement.state import Bits, variable
from mirkit.verify.refinement.trace import Seen
from mirkit.verify.validator.verdict import note, undecided

if TYPE_CHECKING:
    from mirkit.verify.refinement.walk import Walk

END = "return"
_UNKNOWN_SIGNATURE = Signature("", Parameter(IRType("void", 0, 0, 1, 1), {}), ())
_RETURN_ADDRESS = "the return address"


def enter(walk: Walk) -> dict[str, Bits]:
    """Set up the state as a caller would. Returns what must be as it was at the end."""
    convention, function = walk.convention, walk.side.function
    has_freedom, walk.has_freedom = walk.has_freedom, False
    walk.observe(convention.assume)
    top = walk.observe(
        lambda step: {"": convention.stack_address(step, 0)} if _has_stack(walk) else {}
    )
    walk.addresses.frame = walk.addresses.of(top[""].value) if top else None
    if (signature := walk.proof.signature) is not None:
        walk.observe(lambda step: _pass_arguments(walk, step, signature))
    address = variable("return address", function.target.pointer_size())
    if convention.has_caller(function):
        walk.observe(lambda step: convention.link(step, address))
    base = top[""].value if top else constant(0, 64)
    for item, offset in walk.layout.offsets.items():
        at = walk.addresses.of(base).moved(offset).term
        walk.state.values[walk.side.lifter.storages.address_of(item)] = Bits.exactly(at)
    if not walk.layout.is_lowered:
        walk.observe(convention.open_frame)
    walk.has_freedom = has_freedom
    return _preserved(walk) | {_RETURN_ADDRESS: Bits.exactly(address)}


def _has_stack(walk: Walk) -> bool:
    return bool(walk.convention.stack_pointer or walk.convention.wave_size())


def _pass_arguments(walk: Walk, step: Step, signature: Signature) -> None:
    passing = walk.convention.locate(signature)
    values = [
        variable(("argument", n), each.type.bits, _varies(walk, step, pieces))
        for n, (each, pieces) in enumerate(
            zip(signature.parameters, passing.parameters, strict=True)
        )
    ]
    for n, each in enumerate(signature.parameters):
        if each.type.kind == "pointer" and each.type.address_space in walk.convention.short_spaces:
            values[n] = values[n][:ADDRESS_BITS].zext(values[n].width)
    walk.proof.arguments = values
    walk.convention.pass_arguments(step, signature, values)


def _varies(walk: Walk, step: Step, pieces: list[Piece]) -> bool:
    is_stacked = walk.convention.wave_size() > 0 and walk.convention.has_caller(step.function)
    return any(
        step.read_register(each.register).is_varying if each.register else is_stacked
        for each in pieces
    )


def _registers(walk: Walk, regs: Iterable[int]) -> dict[str, Bits]:
    names = [*map(walk.side.function.target.register_name, regs)]
    return walk.observe(lambda step: {f"${name}": step.read_register(name) for name in names})


def _preserved(walk: Walk) -> dict[str, Bits]:
    """Of the callee-saved registers, only one that the function names can have changed."""
    side, target = walk.side, walk.side.function.target
    regs = walk.convention.preserved_registers(side.function) if walk.layout.is_lowered else ()
    pointer = walk.convention.stack_pointer
    kept = [reg for reg in regs if side.has_calls or not side.written.isdisjoint(target.units(reg))]
    return _registers(walk, kept + ([target.register(pointer)] if pointer else []))


def restored(walk: Walk, destination: Term | None) -> dict[str, Seen]:
    """Whether each thing that the caller relies on is as it was."""
    function = walk.side.function
    if destination is None or not walk.convention.has_caller(function):
        return {}
    now = _preserved(walk)
    if walk.layout.is_lowered:
        now[_RETURN_ADDRESS] = Bits.exactly(destination)
    kept = {
        f"whether {label} is restored": Seen(Bits.exactly(value.eq(walk.promised[label].value)))
        for label, (value, _) in now.items()
    }
    settings = _registers(walk, walk.proof.settings)
    return kept | {label: Seen(bits) for label, bits in settings.items()}


def leave(walk: Walk, instr: Instruction, values: dict[str, Seen]) -> None:
    signature, pieces = walk.proof.signature, []
    if signature is not None and signature.result.type.kind != "void":
        pieces = walk.convention.locate(signature).result
        values |= _passed(walk, "the result", signature.result, pieces, 0)
    if not instr.opcode.is_call:
        values |= _other_uses(walk, instr, pieces)
    walk.meet(END, values | _names(walk, instr, pieces, instr.opcode.is_call), instr, True)


def _names(
    walk: Walk, instr: Instruction, pieces: list[Piece], is_implied: bool = False
) -> dict[str, Seen]:
    """Later passes drop a value unless the call or return that passes it names its register."""
    target, found = walk.side.function.target, {}
    uses = [each.reg for each in instr.uses() if is_physical(each.reg) and not each.is_undef]
    for piece in (each for each in pieces if each.register):
        reg = target.register(piece.register)
        is_named = constant(is_implied or any(target.overlaps(reg, each) for each in uses), 1)
        (bits,) = _registers(walk, [reg]).values()
        is_unneeded = ~is_named | (~bits.free[: piece.size]).eq(0) if walk.has_freedom else FALSE
        found[f"whether ${piece.register} is named"] = Seen(Bits(is_named, is_unneeded))
    return found


def _passed(
    walk: Walk, label: str, parameter: Parameter, pieces: list[Piece], pushed: int
) -> dict[str, Seen]:
    def fetch(step: Step) -> dict[str, Term]:
        wholes = [walk.convention.fetch(step, each, pushed) for each in pieces]
        pairs = list(zip(pieces, wholes, strict=True))
        promised = (Extension.SIGN, Extension.ZERO)
        tops = [x[p.size :] for p, x in pairs if p.extension in promised and p.size < x.width]
        extension = {f"the extension of {label}": concat(*tops)} if tops else {}
        return {label: concat(*(whole[: piece.size] for piece, whole in pairs))} | extension

    type = parameter.type
    element = type.members[0] if type.kind == "vector" else type
    real = element.bits if element.kind in ("half", "float", "double") else 0
    found = walk.observe(fetch) if pieces else {}
    if len(found) > 1:
        # Where the value may be anything, so may its extension.
        value, top = found.values()
        found[f"the extension of {label}"] = Bits(
            top.value, top.free | value.free.sign.sext(top.free.width)
        )
    return {name: Seen(bits, real * (name == label)) for name, bits in found.items()}


def _other_uses(walk: Walk, instr: Instruction, pieces: Iterable[Piece]) -> dict[str, Seen]:
    """The registers that it names, and that neither the signature nor the frame accounts for."""
    function, convention = walk.side.function, walk.convention
    target = function.target
    reserved = [reserved_registers(side.function) for side in (walk.proof.before, walk.proof.after)]
    names = [each.register for each in pieces] + [convention.link_register]
    covered = [
        *map(target.register, filter(None, names)),
        *convention.preserved_registers(function),
    ]
    units = {unit for reg in covered for unit in target.units(reg)}
    regs = [
        each.reg
        for each in instr.uses()
        if is_physical(each.reg) and not each.is_undef
        if not any(each.reg in regs for regs in reserved)
        if (each.is_implicit or not instr.opcode.is_call)
        and units.isdisjoint(target.units(each.reg))
    ]
    virtuals = [each for each in instr.uses() if each.is_implicit and is_virtual(each.reg)]
    found = _registers(walk, regs) | walk.observe(
        lambda step: {f"implicit operand {n}": step.read(each) for n, each in enumerate(virtuals)}
    )
    return {label: Seen(bits) for label, bits in found.items()}


def call(walk: Walk, step: Step, destination: Term) -> None:
    instr, convention = step.instr, walk.convention
    signature, is_tail = _signature(walk, instr, destination), step.exit is Exit.TAIL_CALL
    passing, pushed = convention.locate(signature), convention.pushed_size * is_tail
    if passing.references:
        raise undecided(note("this call passes a value by reference", instr))
    values = {"the address that is called": Seen(Bits.exactly(destination))}
    for n, pair in enumerate(zip(signature.parameters, passing.parameters, strict=True)):
        values |= _passed(walk, f"argument {n}", *pair, pushed)
    pieces = [piece for each in passing.parameters for piece in each]
    values |= _other_uses(walk, instr, pieces) | _names(walk, instr, pieces)
    ending = {}
    if is_tail:
        back = walk.observe(lambda step: {"": convention.return_address(step)})[""].value
        ending = restored(walk, back)
    masks = [each.mask.name for each in instr.operands if isinstance(each, MaskOperand)]
    number = walk.happen(("call", *masks), values, instr)
    stacked = max((p.offset + p.width // 8 for p in pieces if not p.register), default=0)
    clobber(walk, instr, None if is_tail else stacked)
    walk.observe(lambda step: _take_result(walk, step, instr, passing.result, number))
    if is_tail:
        leave(walk, instr, ending)


def _signature(walk: Walk, instr: Instruction, destination: Term) -> Signature:
    """Without one, a call passes the registers that it names."""
    named = walk.addresses.named(address := walk.addresses.of(destination.zext(64)))
    module = walk.proof.before.function.module
    found = module.globals.get(named.symbol.name) if named and not address.offset else None
    with suppress(Unsupported):
        # A module that was rebuilt from a dump declares every function without parameters.
        if found is not None and found.kind == "function" and found.signature.parameters:
            walk.convention.locate(found.signature)
            return found.signature
    if walk.side.passes_on_stack:
        raise undecided(note("the IR does not say what this call passes on the stack", instr))
    return _UNKNOWN_SIGNATURE


def _take_result(
    walk: Walk, step: Step, instr: Instruction, pieces: list[Piece], number: Term
) -> None:
    """A register that the call defines gets a value even if the signature does not name it."""
    target, reserved = step.target, reserved_registers(step.function)
    varies = walk.convention.wave_size() > 0
    for each in instr.defs():
        if is_physical(each.reg) and each.reg not in reserved:
            name = target.register_name(each.reg)
            model = step.read_register(name)
            step.write_register(name, _result(name, model.width, number, model.is_varying))
    if link := walk.convention.link_register:
        step.write_register(link, undefined(1))
    if width := sum(each.size for each in pieces):
        walk.convention.put(step, pieces, _result("", width, number, varies))


def _result(name: str, width: int, number: Term, is_varying: bool) -> Term:
    return make(Op.OPAQUE, width, (number,), ("result", name), is_varying)


def clobber(walk: Walk, instr: Instruction, stacked: int | None) -> None:
    """Lose what the mask does not keep, and the stack up to the `stacked` bytes of arguments."""
    lost_cells = range(0)
    if stacked is not None and _has_stack(walk):
        top = walk.observe(lambda step: {"": walk.convention.stack_address(step, 0)})[""].value
        if not walk.addresses.is_at_frame(address := walk.addresses.of(top)):
            raise undecided(note("the stack pointer is not known at this call", instr))
        is_up = walk.layout.direction > 0
        lost_cells = range(address.offset, FAR) if is_up else range(-FAR, address.offset + stacked)
        if any(each and each.start in lost_cells for each in walk.layout.objects):
            raise undecided(note("this call may overwrite a stack object", instr))
    occasion = walk.undefined.fresh("call", 1, False).detail

    def change(storage: Storage, bits: Bits | None) -> Bits:
        assert bits is not None
        key, lost = storage.key, 0
        if isinstance(key, int) and key > 0 and not storage.is_local:
            lost = walk.side.lifter.lost_bits(instr, key)
        elif isinstance(key, tuple) and key[0] == "cell":
            lost = sum(0xFF << 8 * n for n in range(CELL) if key[1] + n in lost_cells)
        name = "clobbered", occasion, key
        other = variable(name, storage.width, storage.is_per_thread)
        return Bits(bits.value & ~lost | other & lost, bits.free | lost * walk.has_freedom)

    walk.state = walk.state.then(change=change)
