"""The generic opcodes, as LLVM's language reference and its page on them define them."""

from mirkit.meaning.generic import arithmetic, control, memory, reals, vectors
from mirkit.meaning.table import Table

TABLE = Table(arithmetic.TABLE, vectors.TABLE, memory.TABLE, control.TABLE, reals.TABLE)
