"""Prints modules, functions and blocks as llc does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Final

from mirkit.description import ALL_LANES
from mirkit.ir import Block, Instruction, MachineFunction, Module, RegOperand, probability
from mirkit.syntax.body_reader import UNKNOWN_SUCCESSORS, guess_successors
from mirkit.syntax.header.printer import HeaderPrinter
from mirkit.syntax.instruction_printer import InstructionPrinter
from mirkit.syntax.ir_printer import printed_ir
from mirkit.syntax.names import quote, renumbered
from mirkit.syntax.odd_names import PLAIN_NAME

if TYPE_CHECKING:
    from mirkit.syntax.metadata_numbers import MetadataNumbers

_BLOCK_ATTRIBUTES: Final = (
    *("machine-block-address-taken", "ir-block-address-taken", "landing-pad"),
    *("inlineasm-br-indirect-target", "ehfunclet-entry", "ehscope-entry", "align", "bbsections"),
    *("bb_id", "call-frame-size"),
)


def print_module(module: Module, *, simplify: bool = False) -> str:
    return "".join(printed_documents(module, module.functions, simplify))


def printed_documents(
    module: Module, functions: list[MachineFunction], simplify: bool
) -> list[str]:
    """The IR, and then each of these functions."""
    ir_text, numbers = printed_ir(module), None
    room = max((len(function.machine_metadata_nodes) for function in module), default=0)
    if room or "!" in ir_text:
        from mirkit.syntax.metadata_numbers import MetadataNumbers

        numbers = MetadataNumbers(ir_text, room)
        ir_text = numbers.ir_text
    documents = [_document(function, simplify, numbers) for function in functions]
    ir_text = ir_text.removesuffix("\n").replace("\n", "\n  ")
    return [f"--- |\n  {ir_text}\n...\n", *documents]


def print_function(function: MachineFunction, *, simplify: bool = False) -> str:
    """Without its module, a function keeps the numbers that its metadata was read with."""
    return _document(function, simplify, None)


def _document(function: MachineFunction, simplify: bool, numbers: MetadataNumbers | None) -> str:
    printer = InstructionPrinter(function)
    lines = ["body:             |"]
    for block in function.blocks:
        if block.prev is not None:
            lines.append("  ")
        _add_block(lines, block, printer, simplify)
    body = "\n".join(lines)
    names: Mapping[str, str] = {}
    if numbers is not None:
        names = numbers.for_function(function.machine_metadata_nodes, body)
    header = HeaderPrinter(function, printer, simplify, names).lines()
    return "\n".join(["---", *header, renumbered(body, names), "...\n"])


def print_instruction(instr: Instruction, *, verbose: bool = False) -> str:
    return InstructionPrinter(instr.function, verbose).instruction(instr)


def print_operand(instr: Instruction, index: int, *, verbose: bool = False) -> str:
    printer, operand = InstructionPrinter(instr.function, verbose), instr.operands[index]
    if isinstance(operand, RegOperand):
        text = printer.register(operand, operand.is_def and not operand.is_implicit)
        type = instr.function.registers[operand.reg].type if verbose else None
        return text if type is None else f"{text}({type.text})"
    return printer.value(instr, index)


def block_label(block: Block) -> str:
    attributes = block.attributes
    words = [f"%ir-block.{attributes['%ir-block']}"] if "%ir-block" in attributes else []
    name = f"bb.{block.number}"
    if PLAIN_NAME.fullmatch(block.name):
        name += f".{block.name}"
    elif block.name:
        # llc prints such a name bare, which nothing can read.
        words.append(f"%ir-block.{quote(block.name)}")
    words += [f"{key} {attributes[key]}".rstrip() for key in _BLOCK_ATTRIBUTES if key in attributes]
    return f"{name} ({', '.join(words)})" if words else name


def _add_block(lines: list[str], block: Block, printer: InstructionPrinter, simplify: bool) -> None:
    lines.append(f"  {block_label(block)}:")
    lists = [*_successors(block, simplify)]
    if block.live_ins:
        live_ins = [
            printer.physical(reg) + ("" if lanes == ALL_LANES else f":0x{lanes:016X}")
            for reg, lanes in block.live_ins
        ]
        lists.append(f"    liveins: {', '.join(live_ins)}")
    lines += [*lists, "  "] if lists and block.first else lists
    for instr in block.listed():
        text = printer.instruction(instr)
        continues = instr.next is not None and instr.next.is_inside_bundle
        if instr.is_inside_bundle:
            lines.append(f"      {text}" if continues else f"      {text}\n    }}")
        else:
            lines.append(f"    {text} {{" if continues else f"    {text}")


def _successors(block: Block, simplify: bool) -> Iterator[str]:
    """The line, unless a reader would infer the same without it."""
    count = len(block.successors)
    if UNKNOWN_SUCCESSORS in block.attributes and not count:
        return
    is_opaque = block.last is not None and block.last.opcode.number < 0
    even = probability.normalize([probability.UNKNOWN] * count)
    shows_chances = not simplify or (
        count > 1 and probability.normalize(block.probabilities) != even
    )
    if (count and shows_chances) or is_opaque or guess_successors(block) != block.successors:
        edges = (
            f" {successor}(0x{chance:08x})" if shows_chances else f" {successor}"
            for successor, chance in zip(
                block.successors, block.successor_probabilities(), strict=True
            )
        )
        yield f"    successors:{','.join(edges)}"


def spell(code: object) -> str:
    """`str` of a function or an instruction."""
    if isinstance(code, Instruction):
        return print_instruction(code)
    assert isinstance(code, MachineFunction)
    return print_function(code)
