"""X86's own lowerings."""

from __future__ import annotations

from mirkit.ir import Instruction, IntrinsicOperand, MemoryOperand, flags
from mirkit.legalize import Editor
from mirkit.legalize.builder import loading, memory_part, storing
from mirkit.legalize.editor import regs
from mirkit.legalize.failures import require
from mirkit.legalize.steps import memory_type
from mirkit.legalize.steps.lower_memory import literal_text, load_from_pool
from mirkit.legalize.types import S8, S16, S32, S64, is_power_of_two, round_up


def constant_vector(e: Editor, instr: Instruction) -> None:
    """From the constant pool. llc has no other way to build a vector."""
    result, *members = regs(instr)
    size, texts = e.type(result).element.size, []
    for member in members:
        source = e.source_definition(member, "G_FCONSTANT")
        known = e.known_constant(member)
        require(source or known is not None or e.source_definition(member, "G_IMPLICIT_DEF"))
        texts.append(
            literal_text(source) if source else f"i{size} {'undef' if known is None else known}"
        )
    kind = next((text.split()[0] for text in texts if "undef" not in text), f"i{size}")
    texts = [f"{kind} undef" if "undef" in text else text for text in texts]
    load_from_pool(e, result, f"<{len(texts)} x {kind}> <{', '.join(texts)}>")


def truncating_store(e: Editor, instr: Instruction) -> None:
    """llc stores the whole register, which is right for a bit and for an argument's slot."""
    ty, stored, memory = e.type(instr.reg(0)), memory_type(instr), instr.memory_operands[0]
    if memory.base == "stack" or round_up(stored.size, 8) == ty.size:
        instr.memory_operands = (memory_part(memory, 0, ty),)
    elif stored.is_scalar and stored.size % 8 == 0 and ty.size > stored.size:
        e.convert_input(instr, 0, "G_TRUNC", stored)
        if not is_power_of_two(stored.size):
            e.lower(instr)
    else:
        e.lower(instr)


def through_signed(e: Editor, instr: Instruction) -> None:
    """An unsigned integer fits a signed one of twice its size."""
    result, x = regs(instr)
    if instr.opcode.name == "G_UITOFP":
        e.op("G_SITOFP", result, e.zext(S64 if e.size(x) >= 32 else S32, x))
    else:
        e.trunc(result, e.op("G_FPTOSI", S64 if e.size(result) >= 32 else S32, x))


def integer_by_x87(e: Editor, instr: Instruction) -> None:
    """The x87 converts integers as it loads and stores them."""
    (result, x), is_load = regs(instr), instr.opcode.name == "G_SITOFP"
    ty = e.type(x if is_load else result)
    address, slot = e.stack_temporary(ty.size // 8)
    if is_load:
        e.store(x, address, storing(slot, ty))
        e.load(result, address, loading(slot, ty), "G_FILD")
    else:
        e.emit("G_FIST", (), (x, address)).memory_operands = (storing(slot, ty),)
        e.load(result, address, loading(slot, ty))


def _control_word(e: Editor, size: int) -> tuple[int, MemoryOperand, int]:
    """A slot of `size` bytes, and the x87's control word, which has been stored there."""
    address, slot = e.stack_temporary(size)
    slot = slot._replace(base_alignment=2)
    e.emit("G_FNSTCW16", (), (address,)).memory_operands = (storing(slot, S16),)
    return address, slot, e.load(S16, address, loading(slot, S16))


def get_rounding(e: Editor, instr: Instruction) -> None:
    """Bits 10 and 11 of the control word choose two bits of a small table."""
    result, word = instr.reg(0), e.zext(S32, _control_word(e, 2)[2])
    place = e.and_(e.trunc(S8, e.lshr(word, e.constant(S8, 9))), e.constant(S8, 6))
    e.zext(S32, place)  # llc builds it and never uses it, which shows in the numbers.
    mode = e.and_(e.lshr(e.constant(S32, 0x2D), place), e.constant(S32, 3))
    e.copy(result, e.resize("G_ZEXT", e.type(result), mode))


def set_rounding(e: Editor, instr: Instruction) -> None:
    """The same two bits go into the control word, and three places higher into `mxcsr`."""
    address, slot, word = _control_word(e, 4)
    others = e.and_(word, e.constant(S16, ~0xC00))
    twice = e.shl(e.resize("G_ZEXT", S32, instr.reg(0)), e.constant(S32, 1))
    place = e.trunc(S8, e.add(twice, e.constant(S32, 4)))
    bits = e.and_(e.shl(e.constant(S16, 0xC9), place), e.constant(S16, 0xC00))
    has_sse = e.target.has_feature("sse")
    higher = e.shl(e.zext(S32, bits), e.constant(S32, 3)) if has_sse else 0
    e.store(e.or_(others, bits, flags=flags.DISJOINT), address, storing(slot, S16))
    e.emit("G_FLDCW16", (), (address,)).memory_operands = (loading(slot, S16),)
    if not has_sse:
        return
    slot = slot._replace(base_alignment=4)

    def transfer(name: str, memory: MemoryOperand) -> None:
        operands = IntrinsicOperand(f"llvm.x86.sse.{name}"), address
        e.emit("G_INTRINSIC_W_SIDE_EFFECTS", (), operands).memory_operands = (memory,)

    transfer("stmxcsr", storing(slot, S32))
    others = e.and_(e.load(S32, address, loading(slot, S32)), e.constant(S32, ~0x6000))
    e.store(e.or_(others, higher), address, storing(slot, S32))
    transfer("ldmxcsr", loading(slot, S32))
