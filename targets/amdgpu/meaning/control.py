"""Branches, the mask's pseudo-instructions and intrinsics, calls, and copies of truth values."""

from __future__ import annotations

from mirkit.ir import RegOperand
from mirkit.meaning import NoMeaning, Step, Table, Term, concat, constant, standard, threads
from mirkit.meaning.generic.control import trap
from mirkit.meaning.step import Exit
from mirkit.meaning.storage import Storage
from mirkit.meaning.terms import forget

from ..subtarget import wave_size
from .wave import active, mask_register, read_mask, scalar, set_active, storages_of, use_all_threads

TABLE = Table()

TABLE.meaning("S_TRAP|ENDPGM_TRAP|SIMULATED_TRAP")(trap)
TABLE.without_effect(
    r"[SV]_NOP(?:_e32)?|S_WAIT\w+|S_CLAUSE|S_DELAY_ALU|S_INST_PREFETCH|S_PREFETCH_\w+|S_SETPRIO|S_SLEEP|SCHED_\w+"
    r"|IGLP_OPT|WAVE_BARRIER|ATOMIC_FENCE|SI_MASKED_UNREACHABLE|ADJCALLSTACK(?:UP|DOWN)"
    r"|BUFFER_(?:WBINVL1(?:_VOL|_SC)?|GL[01]_INV|INVL2|WBL2|INV)|S_DCACHE_(?:INV|WB)|S_GL1_INV"
    r"|llvm\.amdgcn\.(?:wave\.barrier|unreachable|sched\.barrier|s\.waitcnt|s\.sleep|s\.setprio)"
)
_RELEASE_VGPRS = 3


def copied(step: Step, result: RegOperand, source: RegOperand) -> tuple[Term, Term]:
    """What a COPY or a PHI moves, with its poison."""
    storages = storages_of(step)
    value, poison = step.read_with_poison(source)
    is_bit = step.width(result) == 1 and not storages.is_typed_mask(result.reg)
    is_mask = storages.is_typed_mask(source.reg) or storages.is_truth(result.reg)
    if is_bit and is_mask and value.width > 1 and not value.is_varying:
        return threads.own_bit(forget(value, poison)), constant(0, 1)
    if result.reg == step.target.register("scc"):
        return value.ne(0), poison.ne(0)
    if source.reg == step.target.register("scc") and step.width(result) > 1:
        return value.zext(step.width(result)), constant(0, 1)
    if storages.is_truth(source.reg) and not storages.is_per_thread(result.reg):
        return threads.ballot(forget(value, poison), active(step)), constant(0, 1)
    return value, poison


@TABLE.meaning("COPY")
def _copy(step: Step) -> None:
    if not standard.is_same_register(step.register(0), step.register(1)):
        step.write(0, *copied(step, step.register(0), step.register(1)))


@TABLE.meaning("WWM_COPY")
def _copy_for_all(step: Step) -> None:
    use_all_threads(step)
    standard.copy(step)


@TABLE.meaning("S_BRANCH")
def _branch(step: Step) -> None:
    step.branch(0)


@TABLE.meaning("S_CBRANCH_(SCC|VCC|EXEC)(0|1|Z|NZ)")
def _branch_if(step: Step, name: str, sense: str) -> None:
    tested = step.read_register("scc" if name == "SCC" else mask_register(step, name.lower()))
    step.branch(0, tested.eq(0) ^ (sense in ("1", "NZ")))


def _narrow(step: Step, saved: int, mask: Term, rest: Term) -> None:
    """The intrinsics say whether any thread is left, and the pseudo-instructions branch if none."""
    set_active(step, mask)
    if step.instr.opcode.is_generic:
        step.write(0, mask.ne(0))
        step.write(saved + 1, rest)
    else:
        step.write(saved, rest)
        step.branch(2, mask.eq(0))


@TABLE.meaning(r"SI_IF|llvm\.amdgcn\.if")
def _if(step: Step) -> None:
    condition = read_mask(step, step.inputs[0])
    _narrow(step, 0, active(step) & condition, active(step) & ~condition)


def _finished(step: Step) -> Storage:
    """The threads that came through the first arm."""
    return Storage(("then", step.instr.block.number), wave_size(step.target), is_local=True)


def rejoin(step: Step) -> None:
    """The first half of an `else`, which starts its block."""
    step.set_state(_finished(step), active(step))
    _end(step)


@TABLE.meaning(r"SI_ELSE|llvm\.amdgcn\.else")
def _else(step: Step) -> None:
    finished = active(step) & step.state(_finished(step))
    _narrow(step, 0, active(step) ^ finished, finished)


@TABLE.meaning(r"SI_END_CF|llvm\.amdgcn\.end\.cf")
def _end(step: Step) -> None:
    set_active(step, active(step) | read_mask(step, step.inputs[0]))


@TABLE.meaning(r"SI_IF_BREAK|llvm\.amdgcn\.if\.break")
def _break(step: Step) -> None:
    leaving, left = (read_mask(step, each) for each in step.inputs)
    step.write(0, leaving & active(step) | left)


@TABLE.meaning(r"SI_LOOP|llvm\.amdgcn\.loop")
def _loop(step: Step) -> None:
    staying = active(step) & ~read_mask(step, step.inputs[0])
    set_active(step, staying)
    if step.instr.opcode.is_generic:
        step.write(0, staying.eq(0))
    else:
        step.branch(1, staying.ne(0))


@TABLE.meaning("SI_WATERFALL_LOOP")
def _repeat(step: Step) -> None:
    step.branch(0, active(step).ne(0))


@TABLE.meaning("SI_INIT_EXEC|EXIT_STRICT_WWM")
def _set_mask(step: Step) -> None:
    set_active(step, read_mask(step, step.inputs[0]))


@TABLE.meaning("ENTER_STRICT_WWM")
def _enter_whole_wave(step: Step) -> None:
    step.write(0, active(step))
    set_active(step, active(step) | read_mask(step, 1))


@TABLE.meaning(r"S_BARRIER|llvm\.amdgcn\.s\.barrier")
def _barrier(step: Step) -> None:
    step.barrier()


@TABLE.meaning("S_SENDMSG")
def _message(step: Step) -> None:
    if step.imm(0) != _RELEASE_VGPRS or not step.target.has_feature("gfx11-insts"):
        raise NoMeaning("mirkit does not know what its message does")


@TABLE.meaning("S_GETPC_B64(?:_pseudo)?")
def _program_counter(step: Step) -> None:
    step.write(0, constant(0, 64))


@TABLE.meaning("SI_PC_ADD_REL_OFFSET")
def _address(step: Step) -> None:
    step.write(0, concat(scalar(step, 1, 32), scalar(step, 2, 32)))


@TABLE.meaning("(?:G_)?SI_CALL(?:_ISEL)?|SI_(TCRETURN)(?:_GFX)?")
def _call(step: Step, is_tail: str) -> None:
    if is_tail and step.imm(2):
        raise NoMeaning("it moves the arguments on the stack")
    step.clobbers = not is_tail
    step.exit = Exit.TAIL_CALL if is_tail else Exit.CALL
    step.destination = threads.agreed(step.read(step.inputs[0], 64), active(step))


@TABLE.meaning("SI_RETURN|S_SETPC_B64_return")
def _return(step: Step) -> None:
    step.leave(step.read(0) if step.inputs else None)


@TABLE.meaning("S_ENDPGM|SI_RETURN_TO_EPILOG")
def _stop(step: Step) -> None:
    step.exit = Exit.RETURN
