"""Calls, the return address, and the constants that the linker fills in."""

from __future__ import annotations

import re

from mirkit.description import ALL_LANES
from mirkit.ir import Instruction, MetadataOperand, Operand, SymbolOperand, define, use
from mirkit.select import Selector
from mirkit.syntax.ir_printer import printed_ir

from ..info import AmdgpuInfo


def call(selector: Selector, instr: Instruction) -> bool:
    instr.set_opcode(selector.target.opcode("SI_CALL"))
    return True


def whole_wave_function(selector: Selector, instr: Instruction) -> bool:
    mask = instr.reg(0)
    selector.mutate(instr.opcode.name.replace("G_AMDGPU", "SI"), dead=True)
    return selector.constrain(mask, "lane_mask")


def return_address(selector: Selector, instr: Instruction) -> bool:
    """Only a function's own is known, and an entry point has none."""
    function, result = selector.function, instr.reg(0)
    if not selector.constrain(result, "sreg_64"):
        return False
    if instr.imm(2) != 0 or function.target_info(AmdgpuInfo).is_entry_function:
        selector.emit("S_MOV_B64", define(result), 0)
    else:
        function.frame.is_return_address_taken = True
        incoming = _incoming(selector, selector.physical("sgpr30_sgpr31"))
        selector.emit("COPY", define(result), use(incoming))
    return True


def _incoming(selector: Selector, physical: int) -> int:
    """The virtual register that holds what `physical` held on entry."""
    function, live_ins = selector.function, selector.registers.live_ins
    reg = dict(live_ins).get(physical)
    if not reg:
        reg = selector.new("sreg_64")
        live_ins.append((physical, reg))
    if selector.definition(reg) is None:
        entry = function.blocks[0]
        entry.insert(entry.first, function.build("COPY", define(reg), use(physical)))
        if physical not in dict(entry.live_ins):
            entry.live_ins.append((physical, ALL_LANES))
    return reg


def _low_half_of(selector: Selector, symbol: str, declaration: str) -> Operand:
    """The module gains the declaration if it lacks the symbol."""
    module = selector.function.module
    text = printed_ir(module)
    if not re.search(rf"@{re.escape(symbol)}\s*[=(]", text):
        module.ir_text = f"{text}\n{declaration.format(symbol)}\n"
    flag = selector.target.direct_operand_flags["amdgpu-abs32-lo"]
    return SymbolOperand("global", f"@{symbol}", 0, flag)


def local_memory_size(selector: Selector) -> Operand | int:
    if selector.target.triple_parts.system in ("amdhsa", "amdpal"):
        return selector.function.target_info(AmdgpuInfo).lds_size
    return _low_half_of(selector, "llvm.amdgcn.groupstaticsize", "declare i32 @{}()")


def relocation(selector: Selector, name: object) -> Operand | None:
    """The symbol that a node such as `!0 = !{!"name"}` names."""
    module = selector.function.module
    node = re.escape(name.text) if isinstance(name, MetadataOperand) else ""
    found = re.search(rf'^\s*{node} = !{{!"([A-Za-z_.$][\w.$]*)"}}', module.ir_text, re.MULTILINE)
    if not node or found is None:
        return None
    return _low_half_of(selector, found[1], "@{} = external global i32")


def barrier_number(selector: Selector, address: int) -> int:
    return address >> 4 & 63
