"""Machine IR in memory: modules, functions, blocks, instructions and operands."""

from mirkit.ir.block import Block
from mirkit.ir.builder import Builder, InsertPoint
from mirkit.ir.frame import Frame, StackObject
from mirkit.ir.function import MachineFunction, Property
from mirkit.ir.function_info import FunctionInfo
from mirkit.ir.instruction import Instruction, build
from mirkit.ir.listener import CONTROL_FLOW, Analysis, Listener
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
from mirkit.ir.rewriter import Rewriter
from mirkit.ir.types import LowLevelType, pointer, scalar, vector

__all__ = [
    "CONTROL_FLOW",
    "FIRST_VIRTUAL",
    "NO_REGISTER",
    "Analysis",
    "Block",
    "BlockOperand",
    "Builder",
    "CFIOperand",
    "FloatOperand",
    "Frame",
    "FrameOperand",
    "FunctionInfo",
    "IRFunction",
    "ImmOperand",
    "InsertPoint",
    "InstrRefOperand",
    "Instruction",
    "IntOperand",
    "IntrinsicOperand",
    "LaneMaskOperand",
    "Listener",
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
    "Rewriter",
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
