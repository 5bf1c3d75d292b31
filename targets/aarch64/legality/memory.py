"""AArch64's legal types for loads, stores and atomic operations, and their own lowerings."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, MemoryOperand, RegOperand
from mirkit.legalize import Editor, Query, Table
from mirkit.legalize.builder import Input, loading, storing
from mirkit.legalize.editor import regs
from mirkit.legalize.steps.lower_memory import align_up, allocated_address
from mirkit.legalize.table import access
from mirkit.legalize.types import (
    S8,
    S16,
    S32,
    S64,
    S128,
    is_power_of_two,
    round_up,
    with_bits,
)
from mirkit.target import Target

from .shapes import (
    LANES,
    P0,
    SCALABLE,
    V2P0,
    V2S8,
    V2S16,
    V2S32,
    V4S8,
    VECTORS,
    WORDS,
    cut_to_register,
    huge_lanes,
)

_WEAK = ("", "unordered", "monotonic")


def describe(table: Table, target: Target) -> None:
    whole = access({*LANES, P0, S128, *VECTORS}, P0)
    scalable = access(SCALABLE if target.has_feature("sve") else (), P0)

    def is_awkward(q: Query) -> bool:
        return q.memory.size % 8 != 0 or not is_power_of_two(q.memory.size)

    def has_pointers(q: Query) -> bool:
        return q[0].is_vector and q[0].element is P0

    loads, stores = table("G_LOAD"), table("G_STORE")
    for moves in loads, stores:
        moves.custom(_pair, lambda q: q[0] is S128 and q.ordering)
    loads.legal(whole, scalable, access(S32, P0, S8), access(S32, P0, S16), access(S64, P0, S32))
    loads.widen_to_power_of_two(0, 8)
    stores.at_least(0, S32, lambda q: q.ordering not in _WEAK)
    stores.legal(whole, scalable, [access(set(LANES), P0, ty) for ty in LANES[:3]])
    stores.clamp(0, S8, S64).at_least(0, S8, elements=True)
    stores.lower(lambda q: q[0].is_scalar and q[0] is not q.memory)
    cut_to_register(loads, (*LANES, P0)).lower(is_awkward).clamp(0, S8, S64)
    loads.narrow(lambda q: q[0].is_scalar and q[0] is not q.memory and q[0].size > 32, 0, S32)
    cut_to_register(stores, (*LANES, P0)).lower(
        lambda q: not is_power_of_two((q.memory.size + 7) // 8)
    )
    for moves in loads, stores:
        moves.bitcast(
            lambda q: q[0] is V4S8 and (q.opcode == "G_LOAD" or q.memory.size == 32), 0, S32
        )
        moves.custom(_as_integers, has_pointers).scalarize(0, ({V2S16, V2S8},))
        moves.scalarize(0, huge_lanes())
    stores.lower()

    for name in "G_SEXTLOAD", "G_ZEXTLOAD":
        extending = table(name)
        extending.lower(lambda q: q.ordering not in ("", "unordered"), when=name == "G_SEXTLOAD")
        extending.legal([access(WORDS, P0, ty) for ty in LANES[:3]], access({S64, P0, V2S32}, P0))
        extending.widen_to_power_of_two(0).clamp(0, S32, S64)
        extending.unsupported(lambda q: not is_power_of_two((q.memory.size + 7) // 8)).lower()

    indexed = table("G_INDEXED_STORE")
    indexed.legal(
        lambda q: (
            q[0] is P0 and q[1] in {*LANES, P0, S128, V2P0, *VECTORS} and q[1].size == q.memory.size
        )
    )
    indexed.legal(lambda q: q[0] is P0 and q[1] is S32 and q.memory in (S8, S16))
    table("G_INDEXED_LOAD").unsupported(lambda q: q.ordering).legal(
        ({*LANES, P0, S128, V2P0, *VECTORS}, P0)
    )
    table("G_INDEXED_SEXTLOAD G_INDEXED_ZEXTLOAD").unsupported(lambda q: q.ordering).legal(
        lambda q: q[0] in (S16, S32, S64) and q.memory in LANES and q.memory.size < q[0].size
    )

    outlines = target.has_feature("outline-atomics") and not target.has_feature("lse")
    table("G_ATOMIC_CMPXCHG_WITH_SUCCESS").lower(({*LANES, S128}, None, P0))
    exchange = table("G_ATOMIC_CMPXCHG").legal((WORDS, P0), when=not outlines)
    exchange.custom(_exchange_pair, (S128, P0), when=not outlines)
    exchange.libcall(({*LANES, S128}, P0), when=outlines).clamp(0, S32, S64)
    updates = table(
        " ".join(f"G_ATOMICRMW_{n}" for n in ("XCHG", "ADD", "SUB", "AND", "OR", "XOR"))
    )
    updates.legal((WORDS, P0), when=not outlines).libcall((set(LANES), P0), when=outlines)
    updates.clamp(0, S32, S64)
    extremes = table("G_ATOMICRMW_MIN G_ATOMICRMW_MAX G_ATOMICRMW_UMIN G_ATOMICRMW_UMAX")
    extremes.legal((WORDS, P0)).clamp(0, S32, S64)

    if target.has_feature("mops"):
        table("G_BZERO").unsupported()
        table("G_MEMSET").legal((P0, S64, S64)).custom(_set_by_words, (P0, S8, S64))
        table("G_MEMCPY G_MEMMOVE G_MEMCPY_INLINE").legal((P0, P0, S64))
    else:
        table("G_BZERO G_MEMCPY G_MEMMOVE G_MEMSET").libcall()
    table("G_VASTART").legal(P0)
    arguments = table("G_VAARG").custom(_next_argument, ({*LANES, P0}, P0))
    arguments.clamp(0, S8, S64).widen_to_power_of_two(0, 8)
    table("G_DYN_STACKALLOC").custom(_allocate)
    table("G_STACKSAVE G_STACKRESTORE").lower()
    table("G_PREFETCH").custom(_prefetch)


def _as_integers(e: Editor, instr: Instruction) -> None:
    (value, address), ty = regs(instr), with_bits(e.type(instr.reg(0)), 64)
    memory = instr.memory_operands[0]._replace(type=ty)
    if instr.opcode.may_load:
        e.bitcast(value, e.load(ty, address, memory))
    else:
        e.store(e.bitcast(ty, value), address, memory)


def select(e: Editor, instr: Instruction) -> None:
    """Give a selected instruction's registers their classes."""
    for place, operand in enumerate(instr.operands):
        wanted = e.target.operand_class(instr.opcode, place)
        if wanted is not None and isinstance(operand, RegOperand):
            if e.registers[operand.reg].reg_class is None:
                e.registers.set_class(operand.reg, wanted)
            else:
                e.registers.constrain(operand.reg, wanted)


def _pair(e: Editor, instr: Instruction) -> None:
    """With LSE2, a pair of registers is loaded or stored at once."""
    (value, address), is_load = regs(instr), instr.opcode.may_load
    ordering = instr.memory_operands[0].ordering
    is_ordered = e.target.has_feature("rcpc3") and ordering == ("acquire" if is_load else "release")
    results = [S64, S64] if is_load else []
    inputs: list[Input] = [] if is_load else [*e.unmerge(S64, value)]
    if is_ordered:
        opcode, inputs = "LDIAPPX" if is_load else "STILPX", [*inputs, address]
    else:
        offset, added = 0, e.definition(address, "G_PTR_ADD")
        known = e.literal(added.reg(2)) if added else None
        if added and known is not None and known % 8 == 0 and -512 <= known < 512:
            address, offset = added.reg(1), known
        opcode, inputs = (
            "LDPXi" if is_load else "STPXi",
            [*inputs, address, ImmOperand(offset // 8)],
        )
    pair = e.emit(opcode, results, inputs)
    pair.memory_operands = instr.memory_operands
    if is_load:
        e.merge(value, regs(pair)[:2])
    select(e, pair)


def _exchange_pair(e: Editor, instr: Instruction) -> None:
    result, address, expected, value = regs(instr)
    memory = instr.memory_operands[0]
    halves = [e.unmerge(S64, expected), e.unmerge(S64, value)]
    low, high = e.new(S64), e.new(S64)
    orderings = {memory.ordering, memory.failure_ordering}
    acquires, releases = (
        bool(orderings & {n, "acq_rel", "seq_cst"}) for n in ("acquire", "release")
    )
    if e.target.has_feature("lse"):
        old, *pairs = (e.new(S128) for _ in range(3))
        even, odd = (ImmOperand(e.target.subreg_index(name)) for name in ("sube64", "subo64"))
        for pair, (first, second) in zip(pairs, halves, strict=True):
            e.emit("REG_SEQUENCE", [pair], [first, even, second, odd])
        swap = e.emit(f"CASP{'A' * acquires}{'L' * releases}X", [old], [*pairs, address])
        e.extract(low, old, 0)
        e.extract(high, old, 64)
    else:
        suffix = ("_MONOTONIC", "_ACQUIRE", "_RELEASE", "")[acquires + 2 * releases]
        unused = e.registers.create(e.target.register_class("gpr64"))
        scratch = e.registers.create(e.target.register_class("gpr32common"))
        swap = e.emit(
            f"CMP_SWAP_128{suffix}", [low, high, scratch], [address, *halves[0], *halves[1]]
        )
        e.copy(unused, scratch)  # llc asks for the wrong class, and gets this copy.
    swap.memory_operands = instr.memory_operands
    select(e, swap)
    e.merge(result, [low, high])


def _set_by_words(e: Editor, instr: Instruction) -> bool:
    e.convert_input(instr, 1, "G_ANYEXT", S64)
    return True


def _next_argument(e: Editor, instr: Instruction) -> None:
    (result, cursor), alignment = regs(instr), instr.imm(2)
    ty, slot = e.type(result), MemoryOperand(base_alignment=8)
    address = e.load(P0, cursor, loading(slot, P0))
    if alignment > 8:
        address = align_up(e, address, alignment)
    e.load(result, address, loading(MemoryOperand(base_alignment=max(alignment, 8)), ty))
    following = e.ptr_add(address, e.constant(S64, round_up(ty.size // 8, 8)))
    e.store(following, cursor, storing(slot, P0))


def _allocate(e: Editor, instr: Instruction) -> None:
    if e.function.ir.attributes.get("probe-stack") != "inline-asm":
        e.lower(instr)
        return
    top = allocated_address(e, instr)
    e.emit("PROBED_STACKALLOC_DYN", (), [top])
    e.registers.set_class(top, e.target.register_class("gpr64common"))
    e.copy(instr.reg(0), top)


def _prefetch(e: Editor, instr: Instruction) -> None:
    is_write, locality, is_data = (instr.imm(place) for place in (1, 2, 3))
    level = 3 - locality if locality else 0
    operation = is_write << 4 | (not is_data) << 3 | level << 1 | (not locality)
    e.emit("G_AARCH64_PREFETCH", (), [ImmOperand(operation), instr.reg(0)])
