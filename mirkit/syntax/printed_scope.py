"""The scope in which names mean what they do in a function's printed text."""

from __future__ import annotations

from mirkit.ir import FIRST_VIRTUAL, MachineFunction
from mirkit.syntax.ir_module import IRModule
from mirkit.syntax.scope import Scope
from mirkit.syntax.vocabulary import Vocabulary


def printed_scope(function: MachineFunction) -> Scope:
    ir = IRModule(function.module.ir_text)
    for each in function.module:
        ir.add_stand_in(each.name)
    scope = Scope(
        function, ir, Vocabulary(function.target, ir.data_layout, function.opaque_names or None)
    )
    for reg in function.registers.virtuals():
        scope.virtuals[function.registers[reg].name or str(reg - FIRST_VIRTUAL)] = reg
    scope.blocks = {block.number: block for block in function.blocks}
    scope.stack = dict(enumerate(function.frame.objects))
    scope.fixed_stack = dict(enumerate(reversed(function.frame.fixed_objects)))
    scope.constants = {number: number for number in range(len(function.constants))}
    scope.jump_tables = {number: number for number in range(len(function.jump_tables))}
    for node in function.machine_metadata_nodes:
        name, _, definition = node.partition("=")
        scope.metadata[name.strip()] = definition.strip()
    return scope
