"""A block's edges must agree with its neighbours' and with its own branches."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.hooks.branches import Branches, Exit
from mirkit.ir import Block, MachineFunction
from mirkit.verify.machine.problems import Findings

# With these personalities a call may unwind to several pads.
_SCOPED_PERSONALITIES = (
    "__CxxFrameHandler",
    "__C_specific_handler",
    "_except_handler",
    "ProcessCLRException",
    "__gxx_wasm_personality",
    "_personality_sj0",
)


def check_edges(function: MachineFunction, found: Findings) -> None:
    forward = {(block, other) for block in function.blocks for other in block.successors}
    backward = {(other, block) for block in function.blocks for other in block.predecessors}
    members = set(function.blocks)
    for block in function.blocks:
        for role, others in ("predecessor", block.predecessors), ("successor", block.successors):
            if len(others) > 1 and len(set(others)) < len(others):
                found.in_block(f"MBB has duplicate entries in its {role} list.", block)
            if not members.issuperset(others):
                found.in_block(f"MBB has {role} that isn't part of the function.", block)
    for source, sink in sorted(forward ^ backward, key=lambda e: (e[0].number, e[1].number)):
        if (source, sink) in forward:
            detail = f"MBB is not in the predecessor list of the successor {sink}."
            found.in_block("Inconsistent CFG", source, detail)
        else:
            detail = f"MBB is not in the successor list of the predecessor {source}."
            found.in_block("Inconsistent CFG", sink, detail)


def check_exit(block: Block, branches: Branches, found: Findings) -> None:
    if len(block.successors) > 1 and _has_too_many_pads(block):
        found.in_block("MBB has more than one landing pad successor", block)
    exit = branches.analyze(block)
    if exit is not None:
        for title in *_last_instruction_faults(block, exit), *_successor_faults(block, exit):
            found.in_block(title, block)


def _has_too_many_pads(block: Block) -> bool:
    if sum(successor.is_landing_pad for successor in set(block.successors)) < 2:
        return False
    return not any(name in block.function.module.ir_text for name in _SCOPED_PERSONALITIES)


def _last_instruction_faults(block: Block, exit: Exit) -> Iterator[str]:
    if block.last is None:
        return
    last = list(block.last.bundle_head().bundle())
    is_barrier = any(instr.opcode.is_barrier for instr in last)
    if exit.taken is None:
        way, falls = "unconditional fall-through", True
    elif exit.condition is None:
        way, falls = "unconditional branch", False
    else:
        falls = exit.otherwise is None
        way = f"conditional branch/{'fall-through' if falls else 'branch'}"
    if is_barrier == falls:
        ends = "ends" if is_barrier else "doesn't end"
        yield f"MBB exits via {way} but {ends} with a barrier instruction!"
    elif exit.taken is not None and not any(instr.opcode.is_terminator for instr in last):
        yield f"MBB exits via {way} but the branch isn't a terminator instruction!"


def _successor_faults(block: Block, exit: Exit) -> Iterator[str]:
    successors = block.successors
    if exit.taken is not None and exit.taken not in successors:
        yield "MBB exits via jump or conditional branch, but its target isn't a CFG successor!"
    if exit.otherwise is not None and exit.otherwise not in successors:
        yield "MBB exits via conditional branch, but its target isn't a CFG successor!"
    # Without a branch the block may end in something unreachable, and need no successor.
    must_fall = exit.condition is not None and exit.otherwise is None
    if must_fall and block.next is None:
        yield "MBB conditionally falls through out of function!"
    elif must_fall and block.next not in successors:
        yield (
            "MBB exits via conditional branch/fall-through but the CFG successors don't match the "
            "actual successors!"
        )
    expected = exit.taken, exit.otherwise, block.next if must_fall or not exit.taken else None
    for successor in successors:
        if not (
            successor in expected or successor.is_landing_pad or successor.is_inline_asm_target
        ):
            yield (
                "MBB has unexpected successors which are not branch targets, fallthrough, EHPads, "
                "or inlineasm_br targets."
            )
