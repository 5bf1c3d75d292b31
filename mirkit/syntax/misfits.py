"""Recognises a file that is not MIR, or was damaged on its way, and says which."""

from __future__ import annotations

import re

from mirkit.errors import MirkitError, Unsupported
from mirkit.syntax.source import SourceFile

_NUMBERED = re.compile(r"\s*\d+[:|.]?\s+(---|name:|body:)")
_IR = re.compile(r"(define|declare) .*@|target (triple|datalayout) =|source_filename =|; ModuleID")
_LOWER_IT = "lower it first, with llc -stop-before=PASS"


def misfit(source: SourceFile) -> MirkitError | None:
    lines = source.lines
    if lines[0].startswith("BC\udcc0\udcde") or lines[0].startswith("\udcde\udcc0\x17\x0b"):
        return MirkitError(f"{source.name} is LLVM bitcode, not MIR: {_LOWER_IT}")
    if "\0" in lines[0]:
        return MirkitError(f"{source.name} is binary or UTF-16, not MIR: save it as UTF-8")
    if not any(line.strip() for line in lines):
        return MirkitError(f"{source.name} is empty")
    has_documents = any(line.startswith("---") for line in lines)
    for number, line in enumerate(lines, 1):
        if _NUMBERED.match(line):
            return source.error("line numbers were pasted in with the MIR: remove them", number)
        if not has_documents and _IR.match(line):
            return Unsupported(f"this is LLVM IR, not MIR: {_LOWER_IT}", source.locate(number))
        if line.startswith("# Machine code for function") and not has_documents:
            return source.error("this is a dump of llc's, not MIR", number)
        if re.match(r"bb\.\d", line):
            return source.error(
                "the body has lost its indentation: indent it under 'body:'", number
            )
    return None
