"""What reaches another thread's value, or a register by its number."""

from __future__ import annotations

from mirkit.ir import RegOperand, is_physical
from mirkit.meaning import NoMeaning, Step, Table, Term, concat, constant, integers, select
from mirkit.meaning.terms import TRUE, forget
from mirkit.meaning.threads import LANE, read_first, read_lane

from ..subtarget import wave_size
from .wave import active, use_all_threads

TABLE = Table()


def _within(step: Step, lane: Term) -> Term:
    return lane.zext(32) & wave_size(step.target) - 1


def _is_active(step: Step, lane: Term) -> Term:
    return (active(step) >> lane)[0]


def permutation(step: Step, control: int) -> tuple[Term, Term]:
    """The thread that a DPP source comes from, and whether there is such an active one."""
    row, place, count = LANE & ~15, LANE & 15, control & 15
    if control < 0x100:
        choices = {control: (LANE & ~3 | constant(control, 32) >> (LANE & 3) * 2 & 3, TRUE)}
    else:
        choices = {
            0x100 + count: (LANE + count, (place + count).ult(16)),
            0x110 + count: (LANE - count, place.uge(count)),
            0x120 + count: (row | place - count & 15, TRUE),
            0x130: (LANE + 1, LANE.ne(63)),
            0x134: (LANE + 1, TRUE),
            0x138: (LANE - 1, LANE.ne(0)),
            0x13C: (LANE - 1, TRUE),
            0x140: (LANE ^ 15, TRUE),
            0x141: (LANE ^ 7, TRUE),
            0x142: (row - 1, row.ne(0)),
            0x143: (constant(31, 32), LANE.uge(32)),
            0x150 + count: (row | count, TRUE),
            0x160 + count: (LANE ^ count, TRUE),
        }
    if control not in choices or (not step.is_absent("fi") and step.imm("fi")):
        raise NoMeaning("its DPP control is not known")
    lane, exists = choices[control]
    return _within(step, lane), exists & _is_active(step, _within(step, lane))


@TABLE.meaning(r"V_READFIRSTLANE_B32|G_AMDGPU_READANYLANE|llvm\.amdgcn\.readfirstlane")
def _read_first(step: Step) -> None:
    step.write(0, read_first(step.read(step.inputs[0], step.width(0)), active(step)))


@TABLE.meaning(r"V_READLANE_B32|SI_RESTORE_S32_FROM_VGPR|llvm\.amdgcn\.readlane")
def _read(step: Step) -> None:
    value, lane = step.inputs
    chosen = read_first(_within(step, step.read(lane, 32)), active(step))
    step.write(0, read_lane(step.read(value, step.width(0)), chosen))


@TABLE.meaning(r"V_WRITELANE_B32|SI_SPILL_S32_TO_VGPR|llvm\.amdgcn\.writelane")
def _write(step: Step) -> None:
    (new, lane, old), width = step.inputs, step.width(0)
    value, chosen = (
        read_first(each, active(step)) for each in (step.read(new, width), step.read(lane, 32))
    )
    use_all_threads(step)
    step.write(0, select(LANE.eq(_within(step, chosen)), value, step.read(old, width)))


@TABLE.meaning("V_SWAP_B32")
def _swap(step: Step) -> None:
    step.write(0, step.read("src0"))
    step.write(1, step.read("src1"))


def _gathered(step: Step, value: Term, lane: Term) -> Term:
    return select(_is_active(step, lane), read_lane(value, lane), 0)


@TABLE.meaning(r"DS_BPERMUTE_B32|llvm\.amdgcn\.ds\.bpermute")
def _gather(step: Step) -> None:
    address, value, *offset = (step.read(each, 32) for each in step.inputs)
    lane = sum(offset, address)[2:].zext(32)
    if step.target.has_feature("gfx10-insts"):
        lane = LANE & 32 | lane & 31
    step.write(0, _gathered(step, value, _within(step, lane)))


@TABLE.meaning(r"DS_SWIZZLE_B32|llvm\.amdgcn\.ds\.swizzle")
def _swizzle(step: Step) -> None:
    value, control = step.read(step.inputs[0], 32), step.imm(step.inputs[1]) & 0xFFFF
    if control >= 0xC000:
        raise NoMeaning("its pattern is not known")
    lane = (LANE & (control & 31 | 32) | control >> 5 & 31) ^ control >> 10 & 31
    step.write(
        0, _gathered(step, value, permutation(step, control & 255)[0] if control >> 15 else lane)
    )


def _indexed(whole: Term, size: int, index: Term) -> Term:
    return forget(integers.element(whole, size, index), index.uge(whole.width // size))


def _updated(whole: Term, index: Term, value: Term) -> Term:
    parts = enumerate(whole.split(value.width))
    result = concat(*(select(index.eq(n), value, each) for n, each in parts))
    return forget(result, index.uge(whole.width // value.width))


def _offset(step: Step, subreg: int, size: int) -> int:
    return step.target.subreg_offset(subreg) // size if subreg else 0


def _tuple(step: Step, where: int) -> tuple[RegOperand, int]:
    """The implicit operand that this one is part of, and which part."""
    part, target = step.register(where), step.target
    for whole in step.instr.uses():
        if whole.is_implicit and is_physical(part.reg) and is_physical(whole.reg):
            if whole.reg == part.reg or target.is_subreg(whole.reg, part.reg):
                return whole, _offset(
                    step, target.subreg_index_of(whole.reg, part.reg), step.width(part)
                )
        elif whole.is_implicit and whole.reg == part.reg:
            return whole, _offset(step, part.subreg, step.width(part))
    raise NoMeaning("no implicit operand says which registers it may reach")


def _index(step: Step, is_moded: str) -> Term:
    return step.read_register("m0")[:8].zext(32) if is_moded else step.read_register("m0")


@TABLE.meaning("S_MOVRELS_B(?:32|64)|V_MOVRELS_B32_e32|V_MOV_B32_(indirect)_read")
def _read_relative(step: Step, is_moded: str) -> None:
    (whole, start), size = _tuple(step, 1), step.width(0)
    step.write(
        0, _indexed(step.read(whole), size, (_index(step, is_moded) >> (size == 64)) + start)
    )


@TABLE.meaning("S_MOVRELD_B(?:32|64)|V_MOVRELD_B32_e32|V_MOV_B32_(indirect)_write")
def _write_relative(step: Step, is_moded: str) -> None:
    (whole, start), size = _tuple(step, 0), step.width(0)
    index = (_index(step, is_moded) >> (size == 64)) + start
    step.write(whole, _updated(step.read(whole), index, step.read(1, size)))


@TABLE.meaning("S_SET_GPR_IDX_(ON|OFF)")
def _index_mode(step: Step, state: str) -> None:
    step.write_register("mode", step.read_register("mode"))
    if state == "ON":
        move = step.instr.next
        after = move.next if move and "_indirect_" in move.opcode.name else None
        while after and (
            after.opcode.is_meta or after.opcode.name[0] == "S" or "_indirect_" in after.opcode.name
        ):
            if after.opcode.name == "S_SET_GPR_IDX_OFF":
                step.write_register("m0", step.read(0, 8).anyext(32))
                return
            after = after.next
        raise NoMeaning("it indexes the registers of more than moves")


@TABLE.meaning(r"[SV]_INDIRECT_REG_WRITE_(MOVREL|GPR_IDX)_B(32|64)_V\d+")
def _write_element(step: Step, kind: str, spelt: str) -> None:
    size, subreg = int(spelt), step.imm(step.inputs[-1])
    index = step.read_register("m0") >> (size == 64) if kind == "MOVREL" else step.read(3, 32)
    step.write(0, _updated(step.read(1), index + _offset(step, subreg, size), step.read(2, size)))


@TABLE.meaning(r"V_INDIRECT_REG_READ_GPR_IDX_B32_V\d+")
def _read_element(step: Step) -> None:
    step.write(0, _indexed(step.read(1), 32, step.read(2, 32) + _offset(step, step.imm(3), 32)))


@TABLE.meaning(r"SI_INDIRECT_(SRC|DST)_V\d+")
def _access_element(step: Step, kind: str) -> None:
    whole, index = step.read(1), step.read(2, 32) + step.imm(3)
    step.write(
        0, _indexed(whole, 32, index) if kind == "SRC" else _updated(whole, index, step.read(4, 32))
    )
