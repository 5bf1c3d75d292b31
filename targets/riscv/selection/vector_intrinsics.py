"""The vector intrinsics. Each has a pseudo that is named after it and takes the same operands.

A pseudo's name adds the kind of the last input (a vector, a register or an immediate), the
register group, sometimes the element's width, and `_MASK`. Its operands end in the length, the
logarithm of the width, and usually a policy for the lanes that are not computed.
"""

from __future__ import annotations

import re
from typing import Final

from mirkit.ir import (
    NO_REGISTER,
    ImmOperand,
    Instruction,
    LowLevelType,
    Operand,
    RegOperand,
    define,
    use,
)
from mirkit.rewrite.pattern import key_of
from mirkit.select import Selector, assumed

from .vector import GROUPS, has_floats, vector_length

# The intrinsics, the feature that they need, and the start of the pseudo's name. `stem` is the
# intrinsic's name up to a dot, and `other` the register group of the last vector among the inputs.
_FAMILIES: Final = (
    ("v[ls]s?e", "zve32x", "{stem}{width}_V_{group}"),
    ("v[ls][ou]xei", "zve32x", "{stem}{other_width}_V_{other}_{group}"),
    ("v[ls]m", "zve32x", "{stem}_V_{group}"),
    ("vm(clr|set|s[bio]f)|vcpop|vfirst|viota", "zve32x", "{stem}_M_{group}"),
    ("vm(n?and|andn|n?or|orn|xn?or)", "zve32x", "{stem}_MM_{group}"),
    ("vid|vf(sqrt|rsqrt7|rec7|class)", "zve32x", "{stem}_V_{group}"),
    ("vcompress", "zve32x", "{stem}_VM_{group}"),
    ("v[sz]ext", "zve32x", "{stem}_VF{ratio}_{group}"),
    (r"vf[wn]?cvt\.[\w.]+\.[vw]|vmv\.v\.v|vrgather\.vv", "zve32x", "{name}_{group}"),
    (r"vrgatherei16\.vv", "zve32x", "{name}_{group}_E{width}_{other}"),
    (r"vf?w?red\w+", "zve32x", "{stem}_VS_{group}"),
    (r"vn(sr[al]|clipu?)|vf?w(add|sub)u?\.w", "zve32x", "{stem}_W{form}_{group}"),
    (r"v(adc|sbc|f?merge|madc\.carry\.in|msbc\.borrow\.in)", "zve32x", "{stem}_V{form}M_{group}"),
    ("vbrev8|vrev8", "zvkb", "{stem}_V_{group}"),
    ("vbrev|vc[lt]z", "zvbb", "{stem}_V_{group}"),
    ("vcpopv", "zvbb", "VCPOP_V_{group}"),
    ("vandn|vro[lr]", "zvkb", "{stem}_V{form}_{group}"),
    ("vwsll", "zvbb", "{stem}_V{form}_{group}"),
    ("vclmulh?", "zvbc", "{stem}_V{form}_{group}"),
    (r"vaes\w+\.vs", "zvkned", "{name}_{group}_{other}"),
    (r"vaes\w+\.vv", "zvkned", "{name}_{group}"),
    ("vaeskf[12]", "zvkned", "{stem}_VI_{group}"),
    (r"vghsh|vgmul\.vv", "zvkg", "{stem}_VV_{group}"),
    ("vsha2(c[hl]|ms)", "zvknha|zvknhb", "{stem}_VV_{group}"),
    ("vsm3c", "zvksh", "{stem}_VI_{group}"),
    ("vsm3me", "zvksh", "{stem}_VV_{group}"),
    ("vsm4k", "zvksed", "{stem}_VI_{group}"),
    (r"vsm4r\.vv", "zvksed", "{name}_{group}"),
    (r"vsm4r\.vs", "zvksed", "{name}_{group}_{other}"),
    (r"vqdot\w*", "experimental-zvqdotq", "{stem}_V{form}_{group}"),
    (r"th\.vmaqa\w*", "xtheadvdot", "{name}_V{form}_{group}"),
    (r"nds\.vd4dot\w+", "xandesvdot", "{name}_VV_{group}"),
    (r"nds\.vfpmad[bt]", "xandesvpackfph", "{name}_VFPR16_{group}"),
    (r"sf\.vqmacc\w*\.2x8x2", "xsfvqmaccdod", "SF_{second}_2x8x2_{group}"),
    (r"sf\.vqmacc\w*\.4x8x4", "xsfvqmaccqoq", "SF_{second}_4x8x4_{other}"),
    (r"sf\.vfnrclip\.xu?\.f\.qf", "xsfvfnrclipxfqf", "{name}_{group}"),
    (r"v[a-z\d]+|vrgather\.vx", "zve32x", "{stem}_V{form}_{group}"),
)
# On two vectors, these are other operations with the inputs exchanged.
_MIRRORED: Final = {
    "vmsgt": "vmslt",
    "vmsgtu": "vmsltu",
    "vmsge": "vmsle",
    "vmsgeu": "vmsleu",
    "vmfgt": "vmflt",
    "vmfge": "vmfle",
    "vrsub": "vsub",
}
_UNSIGNED_IMMEDIATES: Final = r"v(w?sll|[sn]?sr[al]|nclipu?|rgather\.vx|slide(up|down))"
_TOWARDS_ZERO: Final = 1
_DYNAMIC_ROUNDING: Final = 7
_FREE_TAIL: Final = 1
_FREE_MASKED: Final = 2
_REGISTER_BITS: Final = 64


class _Call:
    """An intrinsic's operands. `inputs` are those before the length, the mask among them."""

    def __init__(self, selector: Selector, instr: Instruction, name: str) -> None:
        self.name = name.removesuffix(".mask")
        self.is_masked = self.name != name
        self.results = [each.reg for each in instr.explicit_defs()]
        operands = instr.explicit_operands()[len(self.results) + 1 :]
        last = max(n for n, each in enumerate(operands) if isinstance(each, RegOperand))
        self.inputs: list[Operand] = [each.copy() for each in operands[:last]]
        self.length = instr.reg(len(self.results) + 1 + last)
        self.policy: list[Operand] = [each.copy() for each in operands[last + 1 :]]
        self.suffix = "_MASK" * self.is_masked
        registers = {n: o.reg for n, o in enumerate(operands[:last]) if isinstance(o, RegOperand)}
        scalars = [(n, reg) for n, reg in registers.items() if selector.bank(reg) != "vrb"]
        self.scalar_at, self.scalar = scalars[-1] if scalars else (0, NO_REGISTER)
        kinds = filter(None, map(selector.type, [*self.results, *registers.values()]))
        vectors = [kind for kind in kinds if kind.is_vector]
        self.vectors = [kind for kind in vectors if kind.element.size > 1] or vectors


def by_name(selector: Selector, instr: Instruction) -> bool:
    name = key_of(instr).removeprefix("@llvm.riscv.")
    if _family(name.removesuffix(".mask")) is None or not any(instr.uses()):
        return False
    call = _Call(selector, instr, name)
    if not (call.vectors and _is_supported(selector, call)):
        return False
    _simplify(selector, call)
    opcode = _with_immediate(selector, call) or _with_registers(selector, call)
    if opcode is None:
        return False
    width = _shape(call)[1]
    operands = [*map(define, call.results), *call.inputs, vector_length(selector, call.length)]
    operands += [width.bit_length() - 1, *call.policy]
    declared = selector.target.opcode(opcode)
    if len(operands) + 1 == len(declared.operands):
        operands.append(_policy(call))
    if len(operands) != len(declared.operands) or any(
        isinstance(each, RegOperand) != bool(selector.target.operand_class(declared, index))
        for index, each in enumerate(call.inputs, len(call.results))
    ):
        return False
    selected = selector.emit(opcode, *operands, dead=True)
    selector.inherit(selected, [instr])
    if "vf" in call.name and call.inputs and call.inputs[-1].same_as(ImmOperand(_DYNAMIC_ROUNDING)):
        selected.add_operand(RegOperand(selector.physical("frm"), is_implicit=True))
    return selector.constrain_operands(selected)


def _family(name: str) -> tuple[str, str, str] | None:
    return next((row for row in _FAMILIES if re.fullmatch(row[0], name)), None)


def _shape(call: _Call) -> tuple[int, int]:
    """The lanes and the element's width that the operation is counted in."""
    is_reduction = "red" in call.name
    kind = call.vectors[2 if is_reduction and len(call.vectors) > 2 else 0]
    if call.name.startswith("sf.vqmacc"):
        return kind.count * 4, 8
    is_widening = re.match("vf?w", call.name) and not is_reduction
    return kind.count, kind.element.size // (2 if is_widening else 1)


def _is_supported(selector: Selector, call: _Call) -> bool:
    family, widest = _family(call.name), max(kind.element.size for kind in call.vectors)
    if family is None or not (
        any(map(selector.has, family[1].split("|"))) and selector.has("zve32x")
    ):
        return False
    if widest == 64:
        needs = {"vmulh": "v", "vsmul": "v", "vsha2": "zvknhb"}.get(call.name[:5], "zve64x")
        is_address = call.name.endswith("xei") and call.vectors[-1].element.size == 64
        if not selector.has(needs) or (is_address and not selector.has("rv64")):
            return False
    if any(kind.count == 1 for kind in call.vectors):
        assumed(selector, "zve64x")
    converts_format = re.fullmatch(r"vf[wn]cvt\.f\.f\..", call.name) and selector.has("zvfhmin")
    widths = {kind.element.size for kind in _reals(call)} - ({16} if converts_format else set())
    return all(width in (16, 32, 64) and has_floats(selector, width) for width in widths)


def _reals(call: _Call) -> list[LowLevelType]:
    if "cvt." in call.name:
        ends = zip(call.name.split(".")[-3:-1], (call.vectors[0], call.vectors[-1]), strict=True)
        return [kind for letter, kind in ends if letter == "f"]
    return call.vectors if re.match("vm?f(?!irst)", call.name) else []


def _simplify(selector: Selector, call: _Call) -> None:
    """Turn it into another intrinsic, or into a form with fewer operands."""
    inputs = call.inputs
    if call.name == "vlm":
        inputs.insert(0, use(NO_REGISTER))
    elif len(inputs) < 2:
        return
    elif call.name in _MIRRORED and not call.scalar:
        first = int(call.is_masked or call.name == "vrsub")
        inputs[first : first + 2] = reversed(inputs[first : first + 2])
        call.name = _MIRRORED[call.name]
    elif call.name == "vsll" and call.scalar and selector.constant(call.scalar) == 1:
        call.name, call.scalar, inputs[call.scalar_at] = "vadd", NO_REGISTER, inputs[1].copy()
    elif re.match(r"vf[wn]?cvt\.x", call.name) and inputs[-1].same_as(ImmOperand(_TOWARDS_ZERO)):
        call.name = call.name.replace(".", ".rtz.", 1)
        inputs.pop()
    elif re.fullmatch(r"vf?w(add|sub)u?\.w", call.name) and not call.scalar:
        kept = inputs[0]
        is_free = isinstance(kept, RegOperand) and selector.definition(kept.reg, "G_IMPLICIT_DEF")
        if kept.same_as(inputs[1]) or (is_free and not call.is_masked):
            call.suffix += "_TIED"
            call.policy = call.policy or [ImmOperand(_FREE_TAIL if is_free else 0)]
            del inputs[0]


def _with_immediate(selector: Selector, call: _Call) -> str | None:
    is_constant = call.scalar and selector.definition(call.scalar, "G_CONSTANT")
    value = selector.constant(call.scalar) if is_constant else None
    if value is None or _is_access(call) or call.name.startswith("vmsge"):
        return None
    name, value = ("vadd", -value) if call.name == "vsub" else (call.name, value)
    is_unsigned = re.fullmatch(_UNSIGNED_IMMEDIATES, name)
    fits = value in (range(64) if name == "vror" else range(32) if is_unsigned else range(-16, 16))
    opcode = _opcode(selector, call, name, "I") if fits else None
    if opcode is not None:
        call.inputs[call.scalar_at] = ImmOperand(value)
    return opcode


def _with_registers(selector: Selector, call: _Call) -> str | None:
    if not call.scalar:
        return _opcode(selector, call, call.name, "V")
    size = selector.size(call.scalar)
    if selector.bank(call.scalar) == "fprb":
        return _opcode(selector, call, call.name, f"FPR{size}")
    is_whole = size == selector.target.pointer_size() and not call.name.startswith("vmsge")
    return _opcode(selector, call, call.name, "X") if is_whole else None


def _opcode(selector: Selector, call: _Call, name: str, form: str) -> str | None:
    family, (lanes, width), other = _family(name), _shape(call), call.vectors[-1]
    words = name.upper().split(".")
    start = family and family[2].format(
        stem=words[0],
        second=words[len(words) > 1],
        name="_".join(words),
        form=form,
        width=width,
        group=GROUPS.get(lanes * width) if width > 1 else f"B{_REGISTER_BITS // lanes}",
        other=GROUPS.get(other.size),
        other_width=other.element.size,
        ratio=width // other.element.size,
    )
    names = [f"Pseudo{start}{each}{call.suffix}" for each in (f"_E{width}", "")]
    return next(filter(selector.target.find_opcode, names), None)


def _policy(call: _Call) -> int:
    if _is_access(call):
        return _FREE_MASKED
    return _FREE_TAIL if re.match("vm[sf](?!ub)", call.name) else 0


def _is_access(call: _Call) -> bool:
    return bool(re.fullmatch("v[ls](s?e|[ou]xei|m)", call.name))
