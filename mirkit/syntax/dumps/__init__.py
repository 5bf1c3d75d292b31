"""Reads the machine functions that llc dumps with `-print-after-all` and `-debug`.

`log` finds the dumps. `old_syntax` brings one from before LLVM 6 up to date. `importer` rewrites a
dump as MIR, with `preamble` for its frame, `operands` for what is spelt differently, and `stand_in`
for the IR that it refers to. The reader of MIR does the rest.
"""

from mirkit.syntax.dumps.importer import Imported, Importer, TargetChoice
from mirkit.syntax.dumps.log import Log, Snapshot

__all__ = ["Imported", "Importer", "Log", "Snapshot", "TargetChoice"]
