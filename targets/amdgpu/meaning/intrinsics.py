"""AMDGPU's intrinsics and generic opcodes. Most are one of the vector unit's operations."""

from __future__ import annotations

from mirkit.meaning import NoMeaning, Step, Table, constant, select
from mirkit.meaning.generic.elements import element_width
from mirkit.meaning.integers import lanewise, wide_product
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import TRUE

from ..subtarget import wave_size
from .convention import AmdgpuConvention, hidden_arguments
from .integer import first_bit, leading_bit
from .memory import ATOMICS, constant_buffer, update
from .operations import OPERATIONS
from .spaces import APERTURES, LOCAL, PRIVATE, Place, in_buffer, stack_shift
from .vector import clamped, classify, computed, flushed
from .wave import active, info_of, read_mask, read_truth

TABLE = Table()

_PREFIX = r"llvm\.amdgcn\."
LAUNCH = {
    **{f"llvm.amdgcn.workitem.id.{axis.lower()}": f"workItemID{axis}" for axis in "XYZ"},
    **{f"llvm.amdgcn.workgroup.id.{axis.lower()}": f"workGroupID{axis}" for axis in "XYZ"},
    "llvm.amdgcn.kernarg.segment.ptr": "kernargSegmentPtr",
    "llvm.amdgcn.implicitarg.ptr": "implicitArgPtr",
    "llvm.amdgcn.dispatch.ptr": "dispatchPtr",
    "llvm.amdgcn.queue.ptr": "queuePtr",
    "llvm.amdgcn.dispatch.id": "dispatchID",
}
"""The intrinsics that give one of the function's special arguments."""
# `#` stands for the bits of the first source.
_OPERATIONS = {
    **{name: f"{name.upper()}_F#" for name in ("rcp", "rsq", "sqrt", "fract", "sin", "cos", "log")},
    **{f"div.{name}": f"DIV_{name.upper()}_F#" for name in ("fixup", "fmas")},
    "mulhi.i24": "MUL_HI_I32_I24",
    "mulhi.u24": "MUL_HI_U32_U24",
    **{f"mbcnt.{half}": f"MBCNT_{half.upper()}_U32_B32" for half in ("lo", "hi")},
    **{f"sad.u{size}": f"SAD_U{size}" for size in (8, 16)},
    **{f"CVT_F32_UBYTE{n}": f"CVT_F32_UBYTE{n}" for n in range(4)},
    **{name: name for name in ("MAD_U64_U32", "MAD_I64_I32", "CVT_PK_I16_I32")},
    **dict.fromkeys(("fmed3", "FMED3"), "MED3_F#"),
    "exp2": "EXP_F#",
    "fmad.ftz": "MAD_F#",
    "fmul.legacy": "MUL_LEGACY_F#",
    "fma.legacy": "FMA_LEGACY_F#",
    "frexp.mant": "FREXP_MANT_F#",
    "frexp.exp": "FREXP_EXP_I32_F#",
    "cvt.pkrtz": "CVT_PKRTZ_F16_F32",
    "cvt.pk.i16": "CVT_PK_I16_I32",
    "cvt.pk.u16": "CVT_PK_U16_U32",
    "perm": "PERM_B32",
    "alignbyte": "ALIGNBYTE_B32",
    "sbfe": "BFE_I#",
    "ubfe": "BFE_U#",
    "RCP_IFLAG": "RCP_IFLAG_F32",
    "SMED3": "MED3_I#",
    "UMED3": "MED3_U#",
}


def _kept(name: str) -> Storage:
    is_own = name.startswith("workItem")
    return Storage(
        ("argument", name), 32 if "ID" in name and "dispatch" not in name else 64, is_own, True
    )


def keep_launch(step: Step) -> None:
    """The special arguments are set aside first, since code may reuse their registers."""
    for name, (reg, _, mask, _) in info_of(step).argument_info.items():
        if reg and name in LAUNCH.values():
            value = step.read_register(step.target.register_name(reg))
            step.set_state(
                _kept(name), (value & mask) >> (mask & -mask).bit_length() - 1 if mask else value
            )


@TABLE.meaning("|".join(name.replace(".", r"\.") for name in LAUNCH))
def _launch(step: Step) -> None:
    name, info = LAUNCH[getattr(step.operand(1), "name", "")], info_of(step)
    if name == "implicitArgPtr" and name not in info.argument_info:
        step.write(0, step.state(_kept("kernargSegmentPtr")) + hidden_arguments(step.function))
    elif name in info.argument_info:
        step.write(0, step.state(_kept(name)))
    elif name.startswith("workItem"):
        step.write(0, constant(0, 32))
    else:
        raise NoMeaning(f"the function has no argument {name}")


@TABLE.meaning(_PREFIX + r"mul\.([iu])24")
def _multiply_24(step: Step, kind: str) -> None:
    a, b = (step.read(each, 24) for each in step.inputs)
    step.write(0, wide_product(a, b, kind == "i").extend(step.width(0), kind == "i"))


@TABLE.meaning(f"G_AMDGPU_(FFB[HL])_[UB]32|{_PREFIX}sffbh")
def _find_bit(step: Step, name: str) -> None:
    """Whatever its name says, the source may have 64 bits."""
    value = step.read(step.inputs[0])
    step.write(0, first_bit(value) if name == "FFBL" else leading_bit(value, is_signed=not name))


@TABLE.meaning(f"(?:{_PREFIX}|G_AMDGPU_)({'|'.join(_OPERATIONS)})")
def _operation(step: Step, name: str) -> None:
    operation = OPERATIONS.get(_OPERATIONS[name].replace("#", str(step.width(step.inputs[0]))))
    if operation is None or operation.results[0].width < step.width(0):
        raise NoMeaning("its type is not known")
    values = [
        step.read(*pair)
        for pair in zip(step.inputs, (each.width for each in operation.sources), strict=True)
    ]
    for number, result in enumerate(computed(step, operation, values)):
        step.write(number, result.zext(step.width(number)))


@TABLE.meaning(_PREFIX + r"div\.scale")
def _scale_for_division(step: Step) -> None:
    dividend, divisor = map(step.read, step.inputs[:2])
    chosen = dividend if step.imm(step.inputs[2]) else divisor
    operation = OPERATIONS[f"DIV_SCALE_F{chosen.width}"]
    for number, result in enumerate(computed(step, operation, [chosen, divisor, dividend])):
        step.write(number, result)


@TABLE.meaning("G_AMDGPU_CLAMP")
def _clamp(step: Step) -> None:
    size = element_width(step, 0)
    step.write(0, lanewise(size, lambda a: clamped(step, flushed(step, a, True)), step.read(1)))


@TABLE.meaning(_PREFIX + "class")
def _classify(step: Step) -> None:
    value, mask = map(step.read, step.inputs)
    step.write(0, classify(value, mask))


@TABLE.meaning(_PREFIX + "ballot")
def _ballot(step: Step) -> None:
    step.write(0, (read_mask(step, step.inputs[0]) & active(step)).zext(step.width(0)))


@TABLE.meaning(_PREFIX + r"inverse\.ballot")
def _own_bit(step: Step) -> None:
    step.write(0, read_truth(step, step.inputs[0]))


@TABLE.meaning("G_AMDGPU_COPY_SCC_VCC")
def _any_thread(step: Step) -> None:
    step.write(0, (read_mask(step, 1) & active(step)).ne(0).zext(step.width(0)))


@TABLE.meaning("G_AMDGPU_COPY_VCC_SCC")
def _every_thread(step: Step) -> None:
    step.write(0, step.read(1).ne(0))


@TABLE.meaning(_PREFIX + "wavefrontsize")
def _wave_size(step: Step) -> None:
    step.write(0, constant(wave_size(step.target), 32))


@TABLE.meaning("G_AMDGPU_WAVE_ADDRESS")
def _stack_offset(step: Step) -> None:
    step.write(0, step.read(1) >> stack_shift(step.target))


def _space(step: Step, where: int) -> int:
    type = step.function.registers[step.register(where).reg].type
    if type is None or type.is_vector or type.size > 64:
        raise NoMeaning("its pointers are not known")
    return type.address_space


@TABLE.meaning("G_GLOBAL_VALUE")
def _global(step: Step) -> None:
    step.write(0, step.read(1, step.width(0)))
    type = step.function.registers[step.register(0).reg].type
    is_local = type is not None and type.address_space == LOCAL
    if is_local and AmdgpuConvention(step.target).has_open_layout(step.function):
        step.liberties.append(TRUE)


@TABLE.meaning("G_ADDRSPACE_CAST")
def _cast(step: Step) -> None:
    """A null pointer into an aperture is all ones."""
    pointer, source, result = step.read(1), _space(step, 1), _space(step, 0)
    flat = step.lifter.convention.flat_address(step.function, pointer, source)
    flat = select(pointer.eq(-1), 0, flat) if source in APERTURES else flat
    step.write(0, select(flat.eq(0), -1, flat[:32]) if result in APERTURES else flat)


@TABLE.meaning(_PREFIX + r"is\.(shared|private)")
def _is_within(step: Step, name: str) -> None:
    step.write(0, step.read(2)[32:].eq(APERTURES[PRIVATE if name == "private" else LOCAL]))


@TABLE.meaning("G_AMDGPU_ATOMIC_CMPXCHG")
def _exchange(step: Step) -> None:
    update(step, Place(step.read(1, 64)), "CMPSWAP", *step.read(2).split(step.width(0)))


@TABLE.meaning(rf"G_AMDGPU_S_BUFFER_LOAD|{_PREFIX}s\.buffer\.load")
def _constant_load(step: Step) -> None:
    resource, offset = map(step.read, step.inputs[:2])
    place = constant_buffer(resource, offset)
    step.require(place.address[:2].eq(0), "its address is not a multiple of 4")
    step.write(0, place._replace(is_shared=not place.address.is_varying).load(step, step.width(0)))


def _buffer_access(step: Step, verb: str, place: Place, size: int, is_signed: bool = False) -> None:
    if verb == "LOAD":
        step.write(0, place.load(step, size).extend(step.width(0), is_signed))
    elif verb == "STORE":
        place.store(step, step.read(step.inputs[0], size))
    else:
        update(step, place, verb, *map(step.read, step.inputs[: 1 + (verb == "CMPSWAP")]))


@TABLE.meaning(
    f"G_AMDGPU_BUFFER_(?:ATOMIC_)?(LOAD|STORE|CMPSWAP|{'|'.join(ATOMICS)})(?:_([SU]?)(BYTE|SHORT))?"
)
def _buffer(step: Step, verb: str, signs: str, unit: str) -> None:
    resource, index, offset, uniform, fixed, _, is_indexed = step.inputs[-7:]
    record = step.read(index) if step.imm(is_indexed) else None
    place = in_buffer(
        step, step.read(resource), record, step.read(offset) + step.imm(fixed), step.read(uniform)
    )
    _buffer_access(
        step, verb, place, {"BYTE": 8, "SHORT": 16}.get(unit, step.width(0)), signs == "S"
    )


@TABLE.meaning(
    rf"{_PREFIX}(raw|struct)\.(?:ptr\.)?buffer\.(?:atomic\.)?(load|store|cmpswap|{'|'.join(ATOMICS).lower()})"
)
def _buffer_intrinsic(step: Step, kind: str, verb: str) -> None:
    resource, *index, offset, uniform = map(step.read, step.inputs[-4 - (kind == "struct") : -1])
    size = step.width(step.inputs[0] if verb == "store" else 0)
    if size not in (8, 16) and size % 32:
        raise NoMeaning("its type is not known")
    _buffer_access(
        step,
        verb.upper(),
        in_buffer(step, resource, next(iter(index), None), offset, uniform),
        size,
    )
