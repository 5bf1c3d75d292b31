"""MIR as text: the reader and the printer."""

from mirkit.syntax.printer import print_function, print_instruction, print_module, print_operand
from mirkit.syntax.reader import parse_instruction, parse_module

__all__ = [
    "parse_instruction",
    "parse_module",
    "print_function",
    "print_instruction",
    "print_module",
    "print_operand",
]
