"""What instructions compute, written once for the interpreter and the prover.

A *meaning* is a function that is given a `Step` for one instruction. It reads operands as terms,
combines them, and writes the results. It runs once for an instruction, not once for each execution:
the interpreter compiles the terms, and the prover reasons about them. So a meaning branches on
opcodes and immediates with `if`, and on values with `select`.

Passes never import this package: a checker that shares a mistake with what it checks finds nothing.
"""

from mirkit.meaning import floating, integers, threads
from mirkit.meaning.step import Step
from mirkit.meaning.table import NoMeaning, Table
from mirkit.meaning.terms import Term, concat, constant, select, undefined

__all__ = [
    "NoMeaning",
    "Step",
    "Table",
    "Term",
    "concat",
    "constant",
    "floating",
    "integers",
    "select",
    "threads",
    "undefined",
]
