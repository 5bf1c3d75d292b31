"""Machine IR in memory: modules, functions, blocks, instructions and operands."""

from mirkit.ir.block import Block
from mirkit.ir.frame import Frame, StackObject
from mirkit.ir.function import MachineFunction, Property
from mirkit.ir.instruction import Instruction, build
from mirkit.ir.memory import MemoryOperand
from mirkit.ir.module import IRFunction, Module, Source
from mirkit.ir.operands import (
    FIRST_VIRTUAL,
    NO_REGISTER,
    BlockOperand,
    CFIOperand,
    FloatOperand,
    FrameOperand,
    ImmOperand,
    InstrRefOperand,
    IntOperand,
    IntrinsicOperand,
    LaneMaskOperand,
    LiveOutOperand,
    MaskOperand,
    MetadataOperand,
    Operand,
    PredicateOperand,
    RegOperand,
    ShuffleMaskOperand,
    SymbolOperand,
    define,
    is_physical,
    is_virtual,
    use,
)
from mirkit.ir.registers import RegisterEntry, Registers
from mirkit.ir.types import LowLevelType, pointer, scalar, vector

__all__ = [
    "FIRST_VIRTUAL",
    "NO_REGISTER",
    "Block",
    "BlockOperand",
    "CFIOperand",
    "FloatOperand",
    "Frame",
    "FrameOperand",
    "IRFunction",
    "ImmOperand",
    "InstrRefOperand",
    "Instruction",
    "IntOperand",
    "IntrinsicOperand",
    "LaneMaskOperand",
    "LiveOutOperand",
    "LowLevelType",
    "MachineFunction",
    "MaskOperand",
    "MemoryOperand",
    "MetadataOperand",
    "Module",
    "Operand",
    "PredicateOperand",
    "Property",
    "RegOperand",
    "RegisterEntry",
    "Registers",
    "ShuffleMaskOperand",
    "Source",
    "StackObject",
    "SymbolOperand",
    "build",
    "define",
    "is_physical",
    "is_virtual",
    "pointer",
    "scalar",
    "use",
    "vector",
]
