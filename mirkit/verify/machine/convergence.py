"""The static rules of convergence control, from LLVM's "Convergent Operation Semantics".

A token is the result of a CONVERGENCECTRL instruction. Its uses must nest like brackets along the
dominator tree, and it may enter a cycle only through the cycle's heart: one CONVERGENCECTRL_LOOP in
the header of a cycle that has no other entry.
"""

from __future__ import annotations

from mirkit.analysis.dominators import Dominators
from mirkit.analysis.order import reverse_postorder, walk
from mirkit.ir import Block, Instruction, MachineFunction, flags, inline_asm, is_virtual
from mirkit.verify.machine.problems import Findings

_ENTRY, _ANCHOR, _LOOP = "CONVERGENCECTRL_ENTRY", "CONVERGENCECTRL_ANCHOR", "CONVERGENCECTRL_LOOP"
TOKEN_MAKERS = frozenset({_ENTRY, _ANCHOR, _LOOP})
_PRECEDED = "intrinsic cannot be preceded by a convergent operation in the same basic block."


def _is_convergent(instr: Instruction) -> bool:
    if inline_asm.effects(instr) & inline_asm.IS_CONVERGENT:
        return True
    return instr.opcode.is_convergent and not instr.flags & flags.NO_CONVERGENT


def check_convergence(function: MachineFunction, found: Findings) -> None:
    tokens = _check_operations(function, found)
    dominators = Dominators(function)
    cycles = _Cycles(function, found)
    open_at: dict[Block, list[Instruction]] = {}
    for block in reverse_postorder(function):
        opened = open_at.pop(block, [])
        for instr in block:
            if (token := tokens.get(instr)) is not None:
                if not dominators.dominates(token.block, block):
                    found.at("Convergence control token must dominate all its uses.", instr)
                elif token not in opened:
                    found.at("Convergence region is not well-nested.", instr)
                else:
                    del opened[opened.index(token) + 1 :]
                    cycles.check_use(token, instr)
            if instr.opcode.name in TOKEN_MAKERS:
                opened.append(instr)
        for successor in block.successors:
            earlier = open_at.get(successor, opened)
            open_at[successor] = [
                token
                for token in earlier
                if token in opened and dominators.dominates(token.block, successor)
            ]


def _check_operations(function: MachineFunction, found: Findings) -> dict[Instruction, Instruction]:
    """Check each instruction by itself. Returns the token that each one uses."""
    tokens = {}
    first_is_controlled = None
    for block in function.blocks:
        is_preceded = False
        for instr in block:
            token = _token_used(instr, found)
            if token is not None:
                tokens[instr] = token
            makes_token = instr.opcode.name in TOKEN_MAKERS
            if makes_token and (title := _maker_fault(instr, token is not None, is_preceded)):
                found.at(title, instr)
            elif _is_convergent(instr):
                is_preceded = True
                is_controlled = makes_token or token is not None
                if first_is_controlled is None:
                    first_is_controlled = is_controlled
                elif first_is_controlled != is_controlled:
                    title = (
                        "Cannot mix controlled and uncontrolled convergence in the same function."
                    )
                    found.at(title, instr)
    return tokens if first_is_controlled else {}


def _token_used(instr: Instruction, found: Findings) -> Instruction | None:
    registers = instr.function.registers
    sources = (registers.definition(use.reg) for use in instr.uses() if is_virtual(use.reg))
    used = [source for source in sources if source and source.opcode.name in TOKEN_MAKERS]
    if used and not _is_convergent(instr):
        found.at("Convergence control tokens can only be used by convergent operations.", instr)
    elif len(used) > 1:
        found.at("An operation can use at most one convergence control token.", instr)
    elif used:
        return used[0]
    return None


def _maker_fault(instr: Instruction, has_token: bool, is_preceded: bool) -> str:
    name = instr.opcode.name
    if name == _ENTRY and instr.block.prev is not None:
        return "Entry intrinsic can occur only in the entry block."
    if name == _LOOP and not has_token:
        return "Loop intrinsic must have a convergencectrl token operand."
    if name != _ANCHOR and is_preceded:
        return f"{'Entry' if name == _ENTRY else 'Loop'} {_PRECEDED}"
    if name != _LOOP and has_token:
        return "Entry or anchor intrinsic cannot have a convergencectrl token operand."
    results = instr.defs()
    if any(result.is_implicit for result in results):
        return "Convergence control tokens are defined explicitly."
    if any(instr.function.registers.definition(result.reg) is None for result in results):
        return "Convergence control tokens must have unique definitions."
    return ""


class _Cycles:
    """A header's cycle is its descendants, in a depth-first search, that lead back to it."""

    def __init__(self, function: MachineFunction, found: Findings) -> None:
        self._found = found
        self._hearts: set[Block] = set()
        self._first: dict[Block, int] = {}
        self._end: dict[Block, int] = {}
        for block, _, entering in walk(function):
            (self._first if entering else self._end)[block] = len(self._first)
        # Each block's cycles, the outermost first.
        self._around: dict[Block, list[tuple[Block, set[Block]]]] = {}
        for header in self._first:
            body = self._body(header)
            for block in body:
                self._around.setdefault(block, []).append((header, body))

    def _body(self, header: Block) -> set[Block]:
        descendants = range(self._first[header], self._end[header])
        body: set[Block] = set()
        pending = list(header.predecessors)
        while pending:
            block = pending.pop()
            if block not in body and self._first.get(block, -1) in descendants:
                body.add(block)
                pending += block.predecessors if block is not header else ()
        return body | {header} if body else body

    def check_use(self, token: Instruction, user: Instruction) -> None:
        around = self._around.get(user.block, ())
        entered = next((cycle for cycle in around if token.block not in cycle[1]), None)
        if entered is None:
            return
        header, body = entered
        if user.opcode.name != _LOOP:
            title = (
                "Convergence token used by an instruction other than "
                "llvm.experimental.convergence.loop in a cycle that does not contain the token's "
                "definition."
            )
        elif user.block is not header or self._has_second_entry(header, body):
            title = "Cycle heart must dominate all blocks in the cycle."
        elif header in self._hearts:
            title = (
                "Two static convergence token uses in a cycle that does not contain either "
                "token's definition."
            )
        else:
            self._hearts.add(header)
            return
        self._found.at(title, user)

    def _has_second_entry(self, header: Block, body: set[Block]) -> bool:
        sources = (source for block in body - {header} for source in block.predecessors)
        return any(source not in body and source in self._first for source in sources)
