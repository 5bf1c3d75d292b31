"""Questions about instructions that the spiller, the splitter and the weights all ask."""

from __future__ import annotations

from mirkit.description import RegisterClass
from mirkit.hooks.allocation import AllocationHooks
from mirkit.hooks.constraints import narrowed_by
from mirkit.ir import Instruction, RegOperand


def full_copy(instr: Instruction, hooks: AllocationHooks) -> tuple[int, int] | None:
    """The destination and the source of a copy of a whole register."""
    pair = hooks.copy_operands(instr)
    if pair is None or pair[0].subreg or pair[1].subreg:
        return None
    return pair[0].reg, pair[1].reg


def copy_partner(instr: Instruction, reg: int, hooks: AllocationHooks) -> int:
    """The register that a lone copy moves `reg` to or from, lane for lane; or 0."""
    pair = hooks.copy_operands(instr)
    if pair is None or instr.is_bundled or pair[0].subreg != pair[1].subreg:
        return 0
    destination, source = pair[0].reg, pair[1].reg
    return source if destination == reg else destination if source == reg else 0


def operands_naming(instr: Instruction, reg: int) -> list[RegOperand]:
    """In the whole of the instruction's bundle."""
    found, following = [], instr.next
    is_bundled = instr.is_inside_bundle or (following is not None and following.is_inside_bundle)
    for operand in _bundle_operands(instr) if is_bundled else instr.reg_operands:
        if operand.reg == reg:
            found.append(operand)
    return found


def _bundle_operands(instr: Instruction) -> list[RegOperand]:
    return [operand for member in instr.bundle_head().bundle() for operand in member.reg_operands]


def any_reads(operands: list[RegOperand]) -> bool:
    for operand in operands:  # noqa: SIM110, since a generator takes twice as long
        if operand.reads:
            return True
    return False


def bundles_naming(instr_operands: list[RegOperand]) -> list[Instruction]:
    """The operands' instructions, or the heads of their bundles, each once."""
    found: dict[Instruction, None] = {}
    for operand in instr_operands:
        instr = operand.instr
        found[instr.bundle_head() if instr.is_inside_bundle else instr] = None
    return list(found)


def constrained_class(instr: Instruction, reg: int, rc: RegisterClass) -> RegisterClass | None:
    """The largest class within `rc` that the instruction's bundle allows `reg`."""
    allowed: RegisterClass | None = rc
    for operand in operands_naming(instr, reg):
        allowed = allowed and narrowed_by(operand, allowed)
    return allowed


def after_bundle(instr: Instruction) -> Instruction | None:
    """The instruction that follows this one's bundle."""
    following = instr.next
    while following is not None and following.is_inside_bundle:
        following = following.next
    return following
