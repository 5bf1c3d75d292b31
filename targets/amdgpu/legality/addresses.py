"""Casts between address spaces, and the addresses of globals.

Local and private addresses are 32 bits, with -1 as null. In the flat space each has a window, or
aperture, that is given by the high word.
"""

from __future__ import annotations

from typing import Final

from mirkit.ir import Instruction, MachineFunction, SymbolOperand
from mirkit.ir.symbols import Global
from mirkit.legalize.builder import Result
from mirkit.legalize.editor import Editor, regs
from mirkit.legalize.failures import Unable
from mirkit.legalize.types import S1, S32, S64, round_up

from ..limits import ENTRY_POINTS
from ..subtarget import wave_size
from . import arguments
from .building import call, callee, constant_memory, halves, in_class, info, warn
from .metadata import attached_numbers, code_object_version
from .shapes import CONSTANT_32, FLAT, LOCAL, P4, PRIVATE, REGION, is_global_like

# The register that holds an aperture, and its offsets in the hidden arguments and in the queue.
_APERTURES: Final = {
    LOCAL: ("src_shared_base", 196, 0x40),
    PRIVATE: ("src_private_base", 192, 0x44),
}
_BOUND_HERE: Final = frozenset({"dso_local", "internal", "private", "hidden", "protected"})
_NOT_EXTERNAL: Final = frozenset(
    "internal private weak weak_odr linkonce linkonce_odr common extern_weak".split()  # noqa: SIM905
)


def _aperture(e: Editor, space: int) -> int:
    register, hidden, queued = _APERTURES[space]
    if e.target.has_feature("aperture-regs"):
        return halves(e, e.copy(in_class(e, e.new(S64), "sreg_64"), e.target.register(register)))[1]
    address, is_hidden = e.new(P4), code_object_version(e) >= 5
    offset = arguments.hidden_offset(e) + hidden if is_hidden else queued
    base = arguments.read(e, e.new(P4), arguments.KERNEL_ARGUMENTS if is_hidden else "queuePtr")
    arguments.field_address(e, address, base, offset)
    return arguments.load_field(e, S32, address, offset, is_hidden)


def _is_in_global_memory(e: Editor, space: int) -> bool:
    """On gfx1250 each lane's private memory has flat addresses of its own."""
    return space == PRIVATE and e.target.has_feature("globally-addressable-scratch")


def _scratch_base(e: Editor, part: str = "") -> int:
    ty, source = S32 if part else S64, e.target.register(f"src_flat_scratch_base{part}")
    return in_class(e, e.op(f"S_MOV_B{ty.size}", ty, source), f"sreg_{ty.size}")


def _to_segment(e: Editor, result: Result, x: int) -> int:
    if not _is_in_global_memory(e, e.type(result).address_space):
        return e.extract(result, x, 0)
    return e.op("G_INTTOPTR", result, e.sub(e.extract(S32, x, 0), _scratch_base(e, "_lo")))


def _to_flat(e: Editor, result: Result, x: int) -> int:
    low, space = e.op("G_PTRTOINT", S32, x), e.type(x).address_space
    if not _is_in_global_memory(e, space):
        return e.merge(result, [low, _aperture(e, space)])
    everyone, lane, lanes = e.constant(S32, -1), e.constant(S32, 0), wave_size(e.target)
    for half in ("lo", "hi")[: lanes // 32]:
        (lane,) = call(e, f"mbcnt.{half}", [S32], everyone, lane)
    high = e.shl(lane, e.constant(S32, 26 - lanes.bit_length()))
    return e.op("G_PTR_ADD", result, e.merge(e.type(result), [low, high]), _scratch_base(e))


def _null(e: Editor, reg: int) -> int:
    return -(e.type(reg).address_space in _APERTURES)


def cast(e: Editor, instr: Instruction) -> bool | None:
    """`G_ADDRSPACE_CAST`, or the intrinsic for a pointer that is not null."""
    result, x = regs(instr)
    to, was = e.type(result), e.type(x)
    spaces = {to.address_space, was.address_space}
    if all(map(is_global_like, spaces)):
        e.rename(instr, "G_BITCAST")
        return True
    if FLAT in spaces and not spaces.isdisjoint(_APERTURES):
        _cast_with_null(e, instr, result, x)
    elif to.address_space == CONSTANT_32 and was.size == 64:
        e.extract(result, x, 0)
    elif was.address_space == CONSTANT_32 and to.size == 64:
        low, high = e.op("G_PTRTOINT", S32, x), info(e).high_bits_of_32_bit_address
        if high:
            e.merge(result, [low, e.constant(S32, high)])
        else:
            e.op("G_INTTOPTR", result, e.zext(S64, low))
    else:
        e.undef(result)
    return None


def _cast_with_null(e: Editor, instr: Instruction, result: int, x: int) -> None:
    to, was = e.type(result), e.type(x)
    is_object = e.definition(x, "G_FRAME_INDEX", "G_GLOBAL_VALUE", "G_BLOCK_ADDR")
    if callee(instr) or is_object or e.literal(x) not in (None, _null(e, x)):
        (_to_flat if to.address_space == FLAT else _to_segment)(e, result, x)
        return
    if to.address_space == FLAT:
        value, old, new = _to_flat(e, to, x), e.constant(was, -1), e.constant(to, 0)
    else:
        new, old, value = e.constant(to, -1), e.constant(was, 0), _to_segment(e, to, x)
    e.select(e.icmp("ne", S1, x, old), value, new, result)


def is_in_segment(e: Editor, instr: Instruction) -> None:
    (result, x), space = regs(instr), LOCAL if callee(instr) == "is.shared" else PRIVATE
    high = halves(e, x)[1]
    if _is_in_global_memory(e, space):
        e.icmp("ult", result, e.xor(high, _scratch_base(e, "_hi")), e.constant(S32, 1 << 26))
    else:
        e.icmp("eq", result, high, _aperture(e, space))


def global_address(e: Editor, instr: Instruction) -> bool | None:
    result, symbol = instr.reg(0), instr.operands[1]
    if not isinstance(symbol, SymbolOperand):
        raise Unable
    variable, ty = e.function.module.globals[symbol.symbol[1:].strip('"')], e.type(result)
    if ty.address_space in (LOCAL, REGION):
        return _local_address(e, instr, symbol, variable)
    if e.target.triple_parts.system in ("amdpal", "mesa3d"):
        _absolute(e, result, symbol)
    elif variable.keywords & _BOUND_HERE and "extern_weak" not in variable.keywords:
        _relative(e, result, symbol, "rel")
    else:
        entry, loaded = _relative(e, e.new(P4), symbol, "gotprel"), ty if ty.size == 64 else P4
        memory = constant_memory(loaded, 8, "got", P4.address_space)
        address = e.load(result if loaded is ty else P4, entry, memory)
        if address != result:
            e.extract(result, address, 0)
    return None


def _marked(e: Editor, symbol: SymbolOperand, relocation: str) -> SymbolOperand:
    flag = e.target.direct_operand_flags[f"amdgpu-{relocation}"]
    return SymbolOperand(symbol.kind, symbol.symbol, 0, flag)


def _relative(e: Editor, result: int, symbol: SymbolOperand, kind: str) -> int:
    address = result if e.size(result) == 64 else e.new(P4)
    if e.target.has_feature("64-bit-literals"):
        e.emit("SI_PC_ADD_REL_OFFSET64", [address], [_marked(e, symbol, f"{kind}64")])
    else:
        parts = [_marked(e, symbol, f"{kind}32-{half}") for half in ("lo", "hi")]
        e.emit("SI_PC_ADD_REL_OFFSET", [address], parts)
    if e.registers[address].reg_class is None:
        in_class(e, address, "sreg_64")
    return result if address == result else e.extract(result, address, 0)


def _absolute(e: Editor, result: int, symbol: SymbolOperand) -> None:
    size, is_free = e.size(result), e.registers[result].reg_class is None

    def move(to: int, relocation: str) -> int:
        to = in_class(e, to, f"sreg_{e.size(to)}")
        return e.op(f"S_MOV_B{e.size(to)}", to, _marked(e, symbol, relocation))

    if size == 32:
        address = move(result if is_free else e.new(S32), "abs32-lo")
    elif e.target.has_feature("64-bit-literals"):
        address = move(result if is_free else e.new(S64), "abs64")
    else:
        parts = [move(e.new(S32), f"abs32-{half}") for half in ("lo", "hi")]
        address = e.merge(in_class(e, result if is_free else e.new(S64), "sreg_64"), parts)
    if address != result:
        e.cast(result, address)


class _LocalLayout:
    """The places that a function's variables in local memory have been given so far."""

    def __init__(self, function: MachineFunction) -> None:
        self.offsets: dict[str, int] = {}
        self.ends = {}
        for space, kind in ((LOCAL, "lds"), (REGION, "gds")):
            size = function.ir.attributes.get(f"amdgpu-{kind}-size", "").partition(",")[0]
            self.ends[space] = int(size) if size.isdecimal() else 0


def _local_address(
    e: Editor, instr: Instruction, symbol: SymbolOperand, variable: Global
) -> bool | None:
    result, space, state = instr.reg(0), variable.address_space, info(e)
    fixed = attached_numbers(e, symbol.symbol, "absolute_symbol")
    is_module_entry = e.function.ir.calling_convention in (*ENTRY_POINTS, "amdgpu_gfx")
    if not (is_module_entry or variable.name == "llvm.amdgcn.module.lds"):
        warn(e, "local memory global used by non-kernel function")
        e.emit("G_TRAP", [])
        e.undef(result)
        return None
    is_external = variable.keywords.isdisjoint(_NOT_EXTERNAL)
    if is_external and e.target.triple_parts.system not in ("amdhsa", "amdpal"):
        instr.set_operand(1, _marked(e, symbol, "abs32-lo"))
        return True
    layout = e.function.analysis(_LocalLayout)
    alignment = variable.stated_alignment or variable.type.alignment
    if is_external and space == LOCAL and not variable.size:
        # What is sized at run time follows all the rest.
        if alignment > state.dyn_lds_align:
            state.dyn_lds_align = alignment
            state.lds_size = round_up(layout.ends[LOCAL], alignment)
        e.op("G_INTTOPTR", result, call(e, "groupstaticsize", [S32])[0])
        return None
    if not fixed and variable.name not in layout.offsets:
        start = layout.offsets[variable.name] = round_up(layout.ends[space], alignment)
        layout.ends[space] = start + variable.size
        setattr(state, "lds_size" if space == LOCAL else "gds_size", layout.ends[space])
    e.constant(result, fixed[0] if fixed else layout.offsets[variable.name])
    return None
