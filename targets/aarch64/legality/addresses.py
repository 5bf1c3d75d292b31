"""A global's address as a page and an offset, which selection may then fold into an access."""

from __future__ import annotations

from mirkit.ir import ImmOperand, Instruction, SymbolOperand
from mirkit.legalize import Editor


def global_value(e: Editor, instr: Instruction) -> bool:
    from mirkit.select import Selector  # Selection's account of globals is the only one.

    from ..selection import symbols

    selector, symbol = Selector(e.function, None, e.context), instr.operands[1]
    if symbols.code_model(selector) != "small" or not isinstance(symbol, SymbolOperand):
        return True
    found, how = symbols.global_of(selector, symbol), symbols.reference(selector, symbol)
    if found is None or "thread_local" in found.keywords or "got" in how:
        return True
    ty, gpr64 = e.type(instr.reg(0)), e.target.register_class("gpr64")
    page = e.op("ADRP", ty, symbols.flagged(selector, symbol, "page", *how))
    e.registers.set_class(page, gpr64)
    if "tagged" in how:
        # The distance from here is made positive, so that its top bits are the tag.
        tag = SymbolOperand(symbol.kind, symbol.symbol, 1 << 32)
        page = e.op(
            "MOVKXi", ty, page, symbols.flagged(selector, tag, "prel", "g3"), ImmOperand(48)
        )
        e.registers.set_class(page, gpr64)
    e.op("G_ADD_LOW", instr.reg(0), page, symbols.flagged(selector, symbol, "pageoff", "nc", *how))
    return False
