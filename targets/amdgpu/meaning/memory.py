"""Loads, stores, atomic operations and spills. A family gives the place, and the rest is shared."""

from __future__ import annotations

from mirkit.ir import FrameOperand
from mirkit.meaning import NoMeaning, Step, Table, Term, concat, constant
from mirkit.meaning.generic.memory import UPDATES
from mirkit.meaning.step import Where
from mirkit.meaning.storage import Storage

from ..subtarget import generation
from .spaces import LOCAL, PRIVATE, Place, in_aperture, in_buffer, stack_shift
from .wave import info_of, scalar, use_all_threads

TABLE = Table()

_SIZES = {"BYTE": 8, "SHORT": 16, "DWORD": 32}
_FAMILY = "(GLOBAL|FLAT|SCRATCH|BUFFER)"
_FORM = "(?:_SADDR|_SVS|_ST|_OFFSET|_OFFEN|_IDXEN|_BOTHEN|_ADDR64|_VBUFFER|_exact|_t16|_RTN)*"
ATOMICS = {
    **{name: UPDATES[name] for name in ("ADD", "SUB", "AND", "OR", "XOR", "UMIN", "UMAX")},
    **dict.fromkeys(("SWAP", "WRXCHG"), UPDATES["XCHG"]),
    "SMIN": UPDATES["MIN"],
    "SMAX": UPDATES["MAX"],
    "INC": UPDATES["UINC_WRAP"],
    "DEC": UPDATES["UDEC_WRAP"],
}


def _field(step: Step, name: str, width: int = 32) -> Term:
    """Zero if the opcode has none."""
    is_null = not step.is_absent(name) and "null" in str(step.operand(name))
    return constant(0, width) if step.is_absent(name) or is_null else scalar(step, name, width)


def _place(step: Step, family: str) -> Place:
    offset = _field(step, "offset")
    if family == "SCRATCH":
        return Place(in_aperture(PRIVATE, _field(step, "saddr") + _field(step, "vaddr") + offset))
    if family == "BUFFER":
        return _buffer_place(step, offset)
    if step.is_absent("saddr"):
        return Place(step.read("vaddr", 64) + offset.sext(64))
    return Place(step.read("saddr", 64) + step.read("vaddr", 32).zext(64) + offset.sext(64))


def _buffer_place(step: Step, offset: Term) -> Place:
    name, uniform = step.instr.opcode.name, _field(step, "soffset")
    if step.register("srsrc").reg == info_of(step).scratch_rsrc_reg:
        if not name.endswith(("OFFSET", "OFFEN")):
            raise NoMeaning("it indexes the stack")
        own = _field(step, "vaddr") + offset
        return Place(in_aperture(PRIVATE, (uniform >> stack_shift(step.target)) + own))
    resource = step.read("srsrc", 128)
    if "ADDR64" in name:
        return Place(resource[:64] + step.read("vaddr", 64) + offset.zext(64) + uniform.zext(64))
    parts = _field(step, "vaddr", 64 if "BOTHEN" in name else 32).split(32)
    index = parts.pop(0) if "IDXEN" in name or "BOTHEN" in name else None
    return in_buffer(step, resource, index, sum(parts, offset), uniform)


def _load(step: Step, place: Place, size: int, is_signed: bool, half: str) -> None:
    """`half` says that it fills one half of its register, and which."""
    value = place.load(step, size)
    if not half or step.width(0) == 16:
        step.write(0, value.extend(step.width(0), is_signed))
        return
    old = step.read(step.inputs[-1], 32)
    step.write(0, old.replaced(16 * half.endswith("HI"), value.extend(16, is_signed)))


def _store(step: Step, place: Place, where: Where, size: int, half: str) -> None:
    value = step.read(where)
    place.store(step, value[16:][:size] if half else value[:size])


def update(step: Step, place: Place, name: str, *operands: Term) -> None:
    """A compare-and-swap is given the new value, and then the expected one."""
    old = place.load(step, operands[0].width)
    if name == "CMPSWAP":
        place.store(step, operands[0], old.width // 8, old.eq(operands[1]))
    else:
        place.store(step, ATOMICS[name](old, *operands), old.width // 8)
    if step.instr.opcode.num_defs:
        step.write(0, old)


@TABLE.meaning(rf"{_FAMILY}_(LOAD|STORE)_([SU]?)(BYTE|SHORT|DWORD)(?:X(\d))?(_D16(?:_HI)?)?{_FORM}")
def _access(
    step: Step, family: str, verb: str, signs: str, unit: str, count: str, half: str
) -> None:
    place, size = _place(step, family), _SIZES[unit] * int(count or 1)
    if verb == "LOAD":
        _load(step, place, size, signs == "S", half)
    else:
        _store(step, place, "vdata", size, half)


@TABLE.meaning(f"{_FAMILY}_ATOMIC_({'|'.join(ATOMICS)}|CMPSWAP)(_X2)?{_FORM}")
def _atomic(step: Step, family: str, name: str, is_wide: str) -> None:
    data = step.read("vdata" if step.is_absent("vdata_in") else "vdata_in")
    update(step, _place(step, family), name, *data.split(64 if is_wide else 32))


@TABLE.meaning(r"S_(BUFFER_)?LOAD_DWORD(?:X(\d+))?_(?:IMM|SGPR|SGPR_IMM)(?:_ec|_ci)?")
def _scalar_load(step: Step, is_buffer: str, count: str) -> None:
    """The low two bits of the address are ignored, which is taken as a demand that they be 0."""
    offset = _field(step, "offset") * (4 if generation(step.target) < 8 else 1)
    uniform = _field(step, "soffset")
    if is_buffer:
        place = constant_buffer(step.read("sbase", 128), offset + uniform)
    else:
        place = Place(step.read("sbase", 64) + offset.sext(64) + uniform.zext(64))
    step.require(place.address[:2].eq(0), "its address is not a multiple of 4")
    _load(step, place._replace(is_shared=True), 32 * int(count or 1), False, "")


def constant_buffer(resource: Term, offset: Term) -> Place:
    room = resource[64:96].zext(34) - offset.zext(34)
    return Place(resource[:48].zext(64) + offset.zext(64), room)


def _local(step: Step, offset: int) -> Place:
    if step.imm("gds"):
        raise NoMeaning("mirkit has no global data share")
    return Place(in_aperture(LOCAL, step.read("addr", 32) + offset))


@TABLE.meaning(r"DS_(READ|WRITE)_([BIU])(\d+)(_D16(?:_HI)?)?(?:_gfx9|_t16|_agpr)*")
def _local_access(step: Step, verb: str, kind: str, size: str, half: str) -> None:
    place = _local(step, step.imm("offset") & 0xFFFF)
    if verb == "READ":
        _load(step, place, int(size), kind == "I", half)
    else:
        _store(step, place, "data0", int(size), half)


@TABLE.meaning("DS_(READ|WRITE)2(ST64)?_B(32|64)(?:_gfx9|_agpr)*")
def _local_pair(step: Step, verb: str, is_strided: str, size: str) -> None:
    stride = int(size) // 8 * (64 if is_strided else 1)
    places = [_local(step, (step.imm(f"offset{n}") & 0xFF) * stride) for n in (0, 1)]
    if verb == "READ":
        step.write(0, concat(*(each.load(step, int(size)) for each in places)))
    else:
        for number, place in enumerate(places):
            place.store(step, step.read(f"data{number}"))


@TABLE.meaning(
    f"DS_({'|'.join(ATOMICS)}|MIN|MAX|CMPST|CMPSTORE)(?:_RTN)?_([BIU])(?:32|64)(?:_gfx9)?"
)
def _local_atomic(step: Step, name: str, kind: str) -> None:
    data = [step.read(each) for each in ("data0", "data1") if not step.is_absent(each)]
    names = {"CMPST": "CMPSWAP", "CMPSTORE": "CMPSWAP"}
    names |= {each: "SU"[kind == "U"] + each for each in ("MIN", "MAX")}
    place = _local(step, step.imm("offset") & 0xFFFF)
    update(step, place, names.get(name, name), *data[:: -1 if name == "CMPST" else 1])


@TABLE.meaning(r"SI_SPILL_(WWM_)?(?:V|A|AV)(\d+)_(SAVE|RESTORE)")
def _spill(step: Step, is_whole_wave: str, size: str, verb: str) -> None:
    if is_whole_wave:
        use_all_threads(step)
    info = info_of(step)
    bases = info.stack_ptr_offset_reg, info.frame_offset_reg, step.target.register("sgpr32")
    if step.register("soffset").reg not in bases:
        raise NoMeaning("its base is not the stack's")
    place = Place(in_aperture(PRIVATE, step.read("vaddr", 32) + step.imm("offset")))
    if verb == "SAVE":
        place.store(step, step.read(0, int(size)))
    else:
        step.write(0, place.load(step, int(size)))


@TABLE.meaning(r"SI_SPILL_S(\d+)_(SAVE|RESTORE)")
def _scalar_spill(step: Step, size: str, verb: str) -> None:
    """Its slot will be lanes of a register, so it is no memory."""
    if not isinstance(frame := step.operand(1), FrameOperand):
        raise NoMeaning("it names no slot")
    key = "lanes", step.lifter.storages.address_of(frame.object).key
    slot = Storage(key, 8 * frame.object.size, is_local=True)
    if verb == "SAVE":
        step.set_state(slot, step.state(slot).replaced(0, step.read(0, int(size))))
    else:
        step.write(0, step.state(slot)[: int(size)])
