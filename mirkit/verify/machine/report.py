"""Problems as text, in the layout that LLVM's tests expect of llc."""

from __future__ import annotations

from collections.abc import Iterator

from mirkit.errors import clip_line
from mirkit.ir import ImmOperand, Instruction, MachineFunction, Property
from mirkit.syntax import print_instruction, print_operand
from mirkit.verify.machine.problems import Problem


def format_report(problems: list[Problem], banner: str) -> str:
    lines = ["", f"# {banner}"] if banner else [""]
    lines += _listing(problems[0].function)
    shown: dict[Instruction, str] = {}
    for problem in problems:
        lines += _entry(problem, shown)
    return "\n".join([*lines, f"LLVM ERROR: Found {len(problems)} machine code errors."])


def _listing(function: MachineFunction) -> Iterator[str]:
    properties = ", ".join(each.value for each in Property if each in function.properties)
    yield f"# Machine code for function {function.name}: {properties}"
    for block in function.blocks:
        yield ""
        yield f"bb.{block.number}{'.' if block.name else ''}{block.name}:"
        if block.predecessors:
            yield f"; predecessors: {', '.join(map(str, block.predecessors))}"
        if block.successors:
            yield f"  successors: {', '.join(map(str, block.successors))}"
        for instr in block:
            indent = "    " if instr.is_inside_bundle else "  "
            yield indent + print_instruction(instr, verbose=True)
    yield ""
    yield f"# End machine code for function {function.name}."


def _operand(instr: Instruction, index: int) -> str:
    operand = instr.operands[index]
    if isinstance(operand, ImmOperand):
        return str(operand.value)
    return print_operand(instr, index, verbose=True)


def _instruction(instr: Instruction, shown: dict[Instruction, str]) -> str:
    """A very long one is whole only the first time, since each of its operands may be a problem."""
    if instr in shown:
        return shown[instr]
    text = print_instruction(instr, verbose=True)
    shown[instr], _ = clip_line(text)
    return text


def _entry(problem: Problem, shown: dict[Instruction, str]) -> Iterator[str]:
    # On a line of its own the position would break the CHECK-NEXT lines that are written for llc.
    position = problem.position
    place = f" ({position})" if position else ""
    yield ""
    yield f"*** Bad machine code: {problem.title} ***{place}"
    yield f"- function:    {problem.function.name}"
    if problem.block is not None:
        yield f"- basic block: {problem.block} {problem.block.name}"
    if problem.instr is not None:
        yield f"- instruction: {_instruction(problem.instr, shown)}"
        if problem.operand is not None:
            yield f"- operand {problem.operand}:   {_operand(problem.instr, problem.operand)}"
    yield from problem.details
