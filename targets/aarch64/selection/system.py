"""What reaches outside the function's values: its frame, thread storage and signed pointers."""

from __future__ import annotations

from mirkit.description import ALL_LANES
from mirkit.ir import Instruction, MaskOperand, RegOperand, SymbolOperand, define, use
from mirkit.rewrite.pattern import key_of
from mirkit.select import Selector

from . import symbols
from .building import make, put

_DEEPEST_FRAME = 1 << 10


def _copy(selector: Selector, result: int | str, source: int | str) -> None:
    to, origin = (selector.physical(r) if isinstance(r, str) else r for r in (result, source))
    selector.emit("COPY", define(to), use(origin))


def _frame(selector: Selector, depth: int) -> int:
    selector.function.frame.is_frame_address_taken = True
    frame = selector.physical("fp")
    for _ in range(depth):
        frame = make(selector, "gpr64sp", "LDRXui", use(frame), 0)
    return frame


def frame_address(selector: Selector, instr: Instruction) -> bool:
    if not 0 <= instr.imm(2) <= _DEEPEST_FRAME:
        return False
    _copy(selector, instr.reg(0), _frame(selector, instr.imm(2)))
    return selector.constrain(instr.reg(0), "gpr64")


def _link_on_entry(selector: Selector) -> int:
    """A register that holds the link register as it was at the function's start."""
    link, entry = selector.physical("lr"), selector.function.blocks[0]
    pairs = selector.registers.live_ins
    saved = next((virtual for physical, virtual in pairs if physical == link), 0)
    if not saved:
        saved = selector.new("gpr64")
        pairs.append((link, saved))
    if not selector.registers.defs(saved):
        entry.insert(entry.first, selector.function.build("COPY", define(saved), use(link)))
    if all(physical != link for physical, _ in entry.live_ins):
        entry.live_ins.append((link, ALL_LANES))
    return saved


def return_address(selector: Selector, instr: Instruction) -> bool:
    """Without its signature."""
    result, depth = instr.reg(0), instr.imm(2)
    if not 0 <= depth <= _DEEPEST_FRAME or not selector.constrain(result, "gpr64"):
        return False
    selector.function.frame.is_return_address_taken = True
    if depth == 0:
        signed = _link_on_entry(selector)
    else:
        frame = _frame(selector, depth)
        signed = selector.new("gpr64") if selector.has("pauth") else selector.physical("lr")
        put(selector, signed, "LDRXui", use(frame), 1)
    if selector.has("pauth"):
        return put(selector, result, "XPACI", use(signed))
    if depth == 0:
        _copy(selector, "lr", signed)
    selector.emit("XPACLRI")
    _copy(selector, result, "lr")
    return True


def thread_variable(selector: Selector, instr: Instruction) -> bool:
    """On Darwin, a call of the function that the variable's descriptor names."""
    symbol = instr.operands[1]
    if not isinstance(symbol, SymbolOperand) or not selector.target.triple_parts.is_darwin:
        return False
    found = symbols.global_of(selector, symbol)
    if found is None or "thread_local" not in found.keywords or symbol.offset:
        return False
    selector.function.frame.adjusts_stack = True
    descriptor = make(selector, "gpr64common", "LOADgot", symbols.flagged(selector, symbol, "tls"))
    getter = make(selector, "gpr64common", "LDRXui", use(descriptor), 0)
    _copy(selector, "x0", descriptor)
    name = "BLRNoIP" if selector.has("harden-sls-blr") else "BLR"
    name = "BLRAAZ" if "ptrauth-calls" in selector.function.ir.attributes else name
    preserved = MaskOperand(selector.target.register_mask("csr_darwin_aarch64_tls"))
    call = selector.emit(name, use(getter), preserved)
    selector.constrain_operands(call)
    for is_def in (False, True):
        call.add_operand(RegOperand(selector.physical("x0"), is_def=is_def, is_implicit=True))
    _copy(selector, instr.reg(0), "x0")
    return selector.constrain(instr.reg(0), "gpr64")


def block_operation(selector: Selector, instr: Instruction) -> bool:
    """The instructions change their inputs, so each gets a copy."""
    if not selector.has("mops"):
        return False
    is_fill = instr.opcode.name == "G_MEMSET"
    classes = "gpr64common", "gpr64" if is_fill else "gpr64common", "gpr64"
    copies = [selector.registers.create_like(instr.reg(index)) for index in range(3)]
    for index, (copy, rc) in enumerate(zip(copies, classes, strict=True)):
        selector.constrain(copy, rc)
        _copy(selector, copy, instr.reg(index))
    target, source, size = map(use, copies)
    results = [define(selector.new(rc)) for rc in ("gpr64common", "gpr64")]
    if is_fill:
        selector.emit("MOPSMemorySetPseudo", *results, target, size, source)
    else:
        name = f"MOPSMemory{'Move' if instr.opcode.name == 'G_MEMMOVE' else 'Copy'}Pseudo"
        results.insert(1, define(selector.new("gpr64common")))
        selector.emit(name, *results, target, source, size)
    return True


def discriminator(selector: Selector, reg: int) -> tuple[int, RegOperand]:
    """A signature's 16-bit constant, and the address that is blended with it."""
    value = selector.constant(reg) if selector.definition(reg, "G_CONSTANT") else None
    if value is not None and 0 <= value < 1 << 16:
        return value, use(selector.physical("noreg"))
    blend = selector.definition(reg)
    if blend is not None and key_of(blend) == "@llvm.ptrauth.blend":
        value = selector.constant(blend.reg(3))
        if value is not None and 0 <= value < 1 << 16:
            return value, use(blend.reg(2))
    return 0, use(reg)


def signed_global(selector: Selector, instr: Instruction) -> bool:
    result, key, number = instr.reg(0), instr.imm(2), instr.imm(4)
    base, offset = selector.definition(instr.reg(1)), 0
    while base is not None and base.opcode.name == "G_PTR_ADD":
        if (step := selector.constant(base.reg(2))) is None:
            return False
        base, offset = selector.definition(base.reg(1)), offset + step
    symbol = base.operands[-1] if base else None
    found = symbols.global_of(selector, symbol) if isinstance(symbol, SymbolOperand) else None
    if found is None or not isinstance(symbol, SymbolOperand):
        return False
    whole = SymbolOperand(symbol.kind, symbol.symbol, symbol.offset + offset)
    has_address = selector.constant(instr.reg(3)) != 0
    if "extern_weak" in found.keywords:
        is_plain = not (has_address or whole.offset)
        return is_plain and put(selector, result, "LOADauthptrstatic", whole, key, number)
    for scratch in ("x16", "x17"):
        selector.emit("IMPLICIT_DEF", define(selector.physical(scratch)))
    name = "LOADgotPAC" if "got" in symbols.reference(selector, symbol) else "MOVaddrPAC"
    address = use(instr.reg(3) if has_address else selector.physical("xzr"))
    selector.constrain_operands(selector.emit(name, whole, key, address, number))
    _copy(selector, result, "x16")
    return selector.constrain(result, "gpr64")
