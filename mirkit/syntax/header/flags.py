"""Works out the flags that a file leaves open, and checks those that it claims."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import Registers
from mirkit.syntax.header import keys
from mirkit.syntax.header.fields import Fields


def settle_flags(fields: Fields) -> None:
    function, registers = fields.function, fields.function.registers
    opcodes = {instr.opcode for block in function.blocks for instr in block.listed()}
    facts = (
        ("noPhis", not any(o.is_phi for o in opcodes), "NoPhi, but contains at least one PHI"),
        ("isSSA", _is_ssa(registers), "IsSSA, but is not valid SSA"),
        ("noVRegs", not registers.virtual_count, "NoVRegs, but contains virtual registers"),
    )
    for key, holds, denial in facts:
        if _claim(fields, key, holds):
            if not holds:
                raise _denied(fields, key, denial)
            function.properties.add(keys.PROPERTIES[key])
    has_fake_uses = any(opcode.name == "FAKE_USE" for opcode in opcodes)
    function.has_fake_uses = _claim(fields, "hasFakeUses", has_fake_uses)
    if has_fake_uses and not function.has_fake_uses:
        raise _denied(fields, "hasFakeUses", "hasFakeUses=false, but contains fake uses")


def _claim(fields: Fields, key: str, default: bool) -> bool:
    return bool(fields.value(fields.given[key], False)) if key in fields.given else default


def _is_ssa(registers: Registers) -> bool:
    entries = registers.entries
    for reg in registers.virtuals():
        definitions = entries[reg].defs
        for definition in definitions:
            if definition.subreg or len(definitions) > 1:
                return False
    return True


def _denied(fields: Fields, key: str, denial: str) -> MirkitError:
    return fields.error(f"{fields.function.name} has explicit property {denial}", fields.given[key])
