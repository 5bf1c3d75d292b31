"""What a description says of opcodes, their operands, and intrinsics."""

import sys
from collections.abc import Mapping
from typing import Any, Final

# Operand types. A target numbers its own from FIRST_TARGET_OPERAND.
UNKNOWN_OPERAND: Final = 0
IMMEDIATE_OPERAND: Final = 1
REGISTER_OPERAND: Final = 2
MEMORY_OPERAND: Final = 3
PC_RELATIVE_OPERAND: Final = 4
FIRST_GENERIC_OPERAND: Final = 6
GENERIC_IMMEDIATE_OPERAND: Final = 12
FIRST_TARGET_OPERAND: Final = 13

_DEBUG_OPCODES = ("DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL")


class OperandInfo:
    """A declared operand. Its register class is `target.operand_class(opcode, index)`.

    A use that is tied has the index of its definition in `tied_to`; all others have -1.
    """

    __slots__ = (
        "class_by_mode",
        "class_number",
        "generic_type_index",
        "is_branch_target",
        "is_early_clobber",
        "is_optional_def",
        "is_predicate",
        "name",
        "tied_to",
        "type",
    )

    def __init__(self, record: Mapping[str, Any]) -> None:
        self.name: str = record.get("name", "")
        self.type: int = record.get("type", UNKNOWN_OPERAND)
        self.class_number: int = record.get("class", -1)
        self.class_by_mode: int = record.get("class_by_mode", -1)
        self.tied_to: int = record.get("tied_to", -1)
        self.is_early_clobber: bool = record.get("early_clobber", False)
        self.is_optional_def: bool = record.get("optional_def", False)
        self.is_predicate: bool = record.get("predicate", False)
        self.is_branch_target: bool = record.get("branch_target", False)
        is_generic = FIRST_GENERIC_OPERAND <= self.type < GENERIC_IMMEDIATE_OPERAND
        self.generic_type_index: int = self.type - FIRST_GENERIC_OPERAND if is_generic else -1

    def __repr__(self) -> str:
        return f"<OperandInfo {self.name or 'unnamed'}, type {self.type}>"


class Opcode:
    """An instruction's declaration. `target_flags` is LLVM's TSFlags, and `size` is in bytes."""

    __slots__ = (
        "_operand_indices",
        "can_fold_as_load",
        "constrained",
        "has_delay_slot",
        "has_extra_def_alloc_req",
        "has_extra_src_alloc_req",
        "has_optional_def",
        "has_post_isel_hook",
        "has_side_effects",
        "implicit_defs",
        "implicit_uses",
        "is_add",
        "is_as_cheap_as_a_move",
        "is_authenticated",
        "is_barrier",
        "is_bitcast",
        "is_branch",
        "is_call",
        "is_commutable",
        "is_compare",
        "is_convergent",
        "is_convertible_to_three_address",
        "is_copy",
        "is_debug",
        "is_eh_scope_return",
        "is_extract_subreg_like",
        "is_generic",
        "is_indirect_branch",
        "is_inline_asm",
        "is_insert_subreg_like",
        "is_meta",
        "is_move_immediate",
        "is_move_register",
        "is_not_duplicable",
        "is_phi",
        "is_predicable",
        "is_pseudo",
        "is_reg_sequence_like",
        "is_rematerializable",
        "is_return",
        "is_select",
        "is_terminator",
        "is_trap",
        "is_variadic",
        "may_load",
        "may_raise_fp_exception",
        "may_store",
        "name",
        "num_defs",
        "number",
        "operands",
        "size",
        "target_flags",
        "uses_custom_inserter",
        "variadic_operands_are_defs",
    )

    def __init__(
        self, number: int, record: Mapping[str, Any], operands: tuple[OperandInfo, ...]
    ) -> None:
        self.name: str = sys.intern(record["name"])
        self.number = number
        self.num_defs: int = record.get("defs", 0)
        self.operands = operands
        self.implicit_defs: tuple[int, ...] = tuple(record.get("implicit_defs", ()))
        self.implicit_uses: tuple[int, ...] = tuple(record.get("implicit_uses", ()))
        self.target_flags: int = record.get("target_flags", 0)
        self.size: int = record.get("size", 0)
        self._operand_indices = {info.name: i for i, info in enumerate(operands) if info.name}
        self.constrained = [
            index
            for index, info in enumerate(operands)
            if info.is_early_clobber or info.tied_to >= 0
        ]
        """The places of the operands that are tied uses or early clobbers."""

        self.is_copy = self.name == "COPY"
        self.is_phi = self.name in ("PHI", "G_PHI")
        self.is_debug = self.name in _DEBUG_OPCODES
        self.is_inline_asm = self.name in ("INLINEASM", "INLINEASM_BR")

        flags = record.get("flags", "").split()
        self.is_generic = "is_generic" in flags
        self.is_variadic = "is_variadic" in flags
        self.has_optional_def = "has_optional_def" in flags
        self.is_pseudo = "is_pseudo" in flags
        self.is_meta = "is_meta" in flags
        self.is_return = "is_return" in flags
        self.is_eh_scope_return = "is_eh_scope_return" in flags
        self.is_call = "is_call" in flags
        self.is_barrier = "is_barrier" in flags
        self.is_terminator = "is_terminator" in flags
        self.is_branch = "is_branch" in flags
        self.is_indirect_branch = "is_indirect_branch" in flags
        self.is_compare = "is_compare" in flags
        self.is_move_immediate = "is_move_immediate" in flags
        self.is_move_register = "is_move_register" in flags
        self.is_bitcast = "is_bitcast" in flags
        self.is_select = "is_select" in flags
        self.has_delay_slot = "has_delay_slot" in flags
        self.can_fold_as_load = "can_fold_as_load" in flags
        self.may_load = "may_load" in flags
        self.may_store = "may_store" in flags
        self.may_raise_fp_exception = "may_raise_fp_exception" in flags
        self.is_predicable = "is_predicable" in flags
        self.is_not_duplicable = "is_not_duplicable" in flags
        self.has_side_effects = "has_side_effects" in flags
        self.is_commutable = "is_commutable" in flags
        self.is_convertible_to_three_address = "is_convertible_to_three_address" in flags
        self.uses_custom_inserter = "uses_custom_inserter" in flags
        self.has_post_isel_hook = "has_post_isel_hook" in flags
        self.is_rematerializable = "is_rematerializable" in flags
        self.is_as_cheap_as_a_move = "is_as_cheap_as_a_move" in flags
        self.has_extra_src_alloc_req = "has_extra_src_alloc_req" in flags
        self.has_extra_def_alloc_req = "has_extra_def_alloc_req" in flags
        self.is_reg_sequence_like = "is_reg_sequence_like" in flags
        self.is_extract_subreg_like = "is_extract_subreg_like" in flags
        self.is_insert_subreg_like = "is_insert_subreg_like" in flags
        self.is_convergent = "is_convergent" in flags
        self.is_add = "is_add" in flags
        self.is_trap = "is_trap" in flags
        self.variadic_operands_are_defs = "variadic_operands_are_defs" in flags
        self.is_authenticated = "is_authenticated" in flags

    def operand_index(self, name: str) -> int:
        """The position of the operand with this name, or -1."""
        return self._operand_indices.get(name, -1)

    def __repr__(self) -> str:
        return f"<Opcode {self.name}>"


class Intrinsic:
    """An intrinsic function. An overloaded one may have type suffixes after its name."""

    __slots__ = (
        "accesses_memory",
        "is_convergent",
        "is_overloaded",
        "may_write_memory",
        "name",
        "will_return",
    )

    def __init__(self, name: str, properties: str) -> None:
        flags = properties.split()
        self.name = name
        self.may_write_memory = "writes" in flags
        self.accesses_memory = self.may_write_memory or "reads" in flags
        self.is_convergent = "convergent" in flags
        self.will_return = "will_return" in flags
        self.is_overloaded = "overloaded" in flags

    def __repr__(self) -> str:
        return f"<Intrinsic {self.name}>"
