"""What AMDGPU's lowerings build with, beyond generic instructions."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.ir import (
    ImmOperand,
    Instruction,
    IntrinsicOperand,
    LowLevelType,
    MemoryOperand,
)
from mirkit.legalize import Editor
from mirkit.legalize.builder import Input, Result
from mirkit.legalize.failures import Unable
from mirkit.legalize.types import S1, S32

from ..info import AmdgpuInfo

PREFIX = "llvm.amdgcn."


def callee(instr: Instruction) -> str:
    """The name of an intrinsic, without AMDGPU's prefix. It is empty for other instructions."""
    operands = instr.operands[len(instr.explicit_defs()) :]
    found = operands[0] if operands else None
    return found.name.removeprefix(PREFIX) if isinstance(found, IntrinsicOperand) else ""


def call(
    e: Editor, name: str, results: Sequence[Result], *inputs: Input, flags: int = 0
) -> list[int]:
    """Call one of AMDGPU's intrinsics."""
    intrinsic = e.target.find_intrinsic(PREFIX + name)
    if intrinsic is None:
        raise Unable
    opcode = "G_INTRINSIC" + "_CONVERGENT" * intrinsic.is_convergent
    opcode += "_W_SIDE_EFFECTS" * intrinsic.accesses_memory
    return e.multi(opcode, results, IntrinsicOperand(intrinsic.name), *inputs, flags=flags)


def immediates(*values: int) -> list[ImmOperand]:
    return [ImmOperand(value) for value in values]


def in_class(e: Editor, reg: int, name: str) -> int:
    e.registers.set_class(reg, e.target.register_class(name))
    return reg


def halves(e: Editor, x: int) -> list[int]:
    return e.unmerge(S32, x)


def info(e: Editor) -> AmdgpuInfo:
    return e.function.target_info(AmdgpuInfo)


def constant_memory(
    ty: LowLevelType, alignment: int, base: str = "", space: int = 0
) -> MemoryOperand:
    """A load that can neither fail nor see a change."""
    access = MemoryOperand(True, False, ty, base, 0, alignment, space)
    return access._replace(is_dereferenceable=True, is_invariant=True)


def warn(e: Editor, text: str) -> None:
    print(f"warning: <unknown>:0:0: in function {e.function.name}: {text}", file=e.context.stderr)


class Floats:
    """Arithmetic in one floating-point type, in which every instruction gets the same flags."""

    __slots__ = ("e", "flags", "type")

    def __init__(self, e: Editor, ty: LowLevelType, flags: int = 0) -> None:
        self.e, self.type, self.flags = e, ty, flags

    @classmethod
    def of(cls, e: Editor, instr: Instruction) -> Floats:
        return cls(e, e.type(instr.reg(0)), instr.flags)

    def without(self, flags: int = -1) -> Floats:
        return Floats(self.e, self.type, self.flags & ~flags)

    def number(self, value: float | str) -> int:
        """A text is a hexadecimal number."""
        return self.e.fconstant(
            self.type, float.fromhex(value) if isinstance(value, str) else value
        )

    def op(self, name: str, *inputs: Input, to: int = 0) -> int:
        return self.e.op(name, to or self.type, *inputs, flags=self.flags)

    def call(self, name: str, *inputs: Input, to: int = 0) -> int:
        return call(self.e, name, [to or self.type], *inputs, flags=self.flags)[0]

    def neg(self, x: int) -> int:
        return self.op("G_FNEG", x)

    def add(self, x: int, y: int, to: int = 0) -> int:
        return self.op("G_FADD", x, y, to=to)

    def sub(self, x: int, y: int, to: int = 0) -> int:
        return self.op("G_FSUB", x, y, to=to)

    def mul(self, x: int, y: int, to: int = 0) -> int:
        return self.op("G_FMUL", x, y, to=to)

    def fma(self, x: int, y: int, z: int, to: int = 0) -> int:
        return self.op("G_FMA", x, y, z, to=to)

    def mul_add(self, x: int, y: int, z: int, to: int = 0) -> int:
        return self.add(self.mul(x, y), z, to)

    def test(self, predicate: str, x: int, y: int) -> int:
        return self.e.fcmp(predicate, S1, x, y, self.flags)

    def select(self, condition: int, x: int, y: int, to: int = 0) -> int:
        return self.op("G_SELECT", condition, x, y, to=to)

    def either(self, condition: int, x: float | str, y: float | str) -> int:
        return self.select(condition, self.number(x), self.number(y))

    def is_finite(self, x: int) -> int:
        magnitude = self.without().op("G_FABS", x)
        return self.test("olt", magnitude, self.number(float("inf")))

    def extreme(self, name: str, x: int, y: int, to: int = 0) -> int:
        """`G_FMINNUM` or `G_FMAXNUM`, in the form that the function's mode can select."""
        return self.op(name + "_IEEE" * info(self.e).mode.ieee, x, y, to=to)


def through_single(e: Editor, instr: Instruction, intrinsic: str) -> None:
    """A function of a half, on a processor with no arithmetic on those."""
    f = Floats(e, S32, instr.flags)
    f.op("G_FPTRUNC", f.call(intrinsic, f.op("G_FPEXT", instr.reg(1))), to=instr.reg(0))


def may_be_denormal(e: Editor, x: int) -> bool:
    """Whether a single may be one, and must not be taken as zero."""
    source = e.definition(x)
    if source is not None:
        name = source.opcode.name
        is_normal = (
            callee(source) in ("frexp.mant", "log", "log.clamp", "exp2", "sqrt")
            or name == "G_FSQRT"
            or (name == "G_FFREXP" and source.reg(0) == x)
            or (name == "G_FPEXT" and e.size(source.reg(1)) == 16)
        )
        if is_normal:
            return False
    attributes = e.function.ir.attributes
    mode = attributes.get("denormal-fp-math-f32") or attributes.get("denormal-fp-math", "")
    return mode.split(",")[-1] != "preserve-sign"
