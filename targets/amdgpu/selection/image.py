"""Image operations, whose opcodes are spelled from the intrinsic and the sizes of its operands.

After the intrinsic's name, a generic one has

    [data] [dmask] address... descriptor [sampler, unorm] fail-control policy flags

where the legaliser has packed the address and left `$noreg` in the places that it freed. So
`image.sample.l.2d` with four words of data and three of address is `IMAGE_SAMPLE_L_V4_V3`.
"""

from __future__ import annotations

from typing import Final

from mirkit.description import Opcode
from mirkit.ir import Instruction, IntrinsicOperand, Operand, RegOperand, define, use
from mirkit.select import Selector

from .pointers import padded

# In the order of their encodings.
_DIMENSIONS: Final = ("1d", "2d", "3d", "cube", "1darray", "2darray", "2dmsaa", "2darraymsaa")
_ARRAYS: Final = ("cube", "1darray", "2darray", "2darraymsaa")
_RENAMED: Final = {"GETLOD": "GET_LOD", "GETRESINFO": "GET_RESINFO"}
_VOLATILE: Final = -1 << 31


class _Image:
    """A generic image operation, taken apart. `fields` are named as the opcodes' operands are."""

    __slots__ = ("addresses", "data", "fields", "is_atomic", "name", "result", "words")

    def __init__(self, selector: Selector, instr: Instruction) -> None:
        start = len(instr.explicit_defs())
        callee = instr.operands[start]
        words = callee.name.split(".")[3:] if isinstance(callee, IntrinsicOperand) else []
        dimension = next((word for word in words if word in _DIMENSIONS), "1d")
        name = "_".join(word.upper() for word in words if word != dimension)
        self.name = _RENAMED.get(name, name).replace("NORTN", "nortn")
        self.is_atomic = name.startswith("ATOMIC")
        self.result = instr.reg(0) if start else 0
        self.data = instr.reg(start + 1) if self.is_atomic or name.startswith("STORE") else 0
        has_sampler = name.startswith(("SAMPLE", "GATHER", "GETLOD"))
        end = len(instr.explicit_operands())
        descriptor = end - (6 if has_sampler else 4)
        control, policy, flags = map(instr.imm, range(end - 3, end))
        first = start + 2 + bool(self.data and not self.is_atomic)
        places = instr.operands[first:descriptor]
        self.addresses = [op.reg for op in places if isinstance(op, RegOperand) and op.reg]
        if flags & 2 and selector.has("g16"):
            self.name = self.name.replace("_nortn", "") + "_G16" + "_nortn" * ("nortn" in self.name)
        self.fields: dict[str, Operand | int] = {
            "rsrc": use(instr.reg(descriptor)),
            "samp": use(instr.reg(descriptor + 1)) if has_sampler else 0,
            "dim": _DIMENSIONS.index(dimension),
            "unorm": int(not has_sampler or instr.imm(descriptor + 2) != 0),
            "cpol": policy,
            "r128": -(flags & 1) if selector.has("r128-a16") else 0,
            "a16": -(flags & 1),
            "tfe": control & 1,
            "lwe": control >> 1 & 1,
            "da": -(dimension in _ARRAYS),
            "d16": -instr.opcode.name.endswith("_D16"),
        }
        self.words = (selector.size(self.data) + 31) // 32 if self.data else 0
        mask = (1 << self.words) - 1 if self.is_atomic else instr.imm(first - 1)
        self.fields["dmask"] = mask
        if self.result and not self.is_atomic:
            self.words = self._loaded_words(selector, mask)
        self.words += bool(control)

    def _loaded_words(self, selector: Selector, mask: int) -> int:
        gathers = self.name.startswith("GATHER") or self.name == "MSAA_LOAD"
        lanes = 4 if gathers else mask.bit_count()
        is_packed = self.fields["d16"] and not selector.has("unpacked-d16-vmem")
        return (lanes + 1) // 2 if is_packed else lanes


def _encodings(selector: Selector, is_scattered: bool) -> tuple[str, ...]:
    """The suffixes to try. Since gfx10, an address may be in registers that are not adjacent."""
    if selector.has("gfx12-plus"):
        return ("_gfx12",)
    if selector.has("gfx10-plus"):
        return ("_nsa" * is_scattered + ("_gfx11" if selector.has("gfx11-plus") else "_gfx10"),)
    if is_scattered:
        return ()
    if selector.has("gfx90a-insts"):
        return ("_gfx90a",)
    return ("_vi" if selector.has("gfx8-plus") else "_si", "")


def _opcode(selector: Selector, operation: _Image) -> Opcode | None:
    address_words = sum((selector.size(reg) + 31) // 32 for reg in operation.addresses)
    data = f"_V{operation.words}" if operation.words else ""
    stem = f"IMAGE_{operation.name}{data}_V{address_words}"
    suffixes = _encodings(selector, len(operation.addresses) > 1)
    return next(filter(None, (selector.target.find_opcode(stem + each) for each in suffixes)), None)


def image(selector: Selector, instr: Instruction) -> bool:
    operation = _Image(selector, instr)
    fields, result = operation.fields, operation.result
    policy = instr.imm(len(instr.explicit_operands()) - 2)
    if policy & ~(_VOLATILE | (0x1F if selector.has("gfx12-plus") else 0x17)):
        return False
    if operation.is_atomic and selector.registers[result].uses:
        fields["cpol"] = policy | 1
    elif operation.is_atomic:
        operation.name, result = f"{operation.name}_NORTN", 0
    opcode = _opcode(selector, operation)
    if selector.has("t16") and selector.size(operation.data) == 16:
        return False
    if opcode is None or (fields["tfe"] and opcode.operand_index("tfe") < 0):
        return False
    # A comparison's result has the place of both of its values.
    is_partial = (
        bool(result) and operation.is_atomic and operation.words * 32 > selector.size(result)
    )
    whole = selector.new(f"vreg_{operation.words * 32}") if is_partial else result
    operands: list[Operand | int] = [define(whole)] if result else []
    operands += [use(reg) for reg in (operation.data, *operation.addresses) if reg]
    names = [each.name for each in opcode.operands[len(operands) :]]
    if names[:1] not in (["rsrc"], ["srsrc"]):
        return False
    selector.replace(opcode.name, *operands, *(fields[_field(name)] for name in names))
    if selector.has("vgpr-align2") and selector.size(operation.addresses[0]) == 32:
        _align_address(selector, instr.prev)
    if is_partial:
        low = selector.target.subreg_index("sub0" if operation.words == 2 else "sub0_sub1")
        selector.emit("COPY", define(result), use(whole, low, kill=True))
    return True


def _align_address(selector: Selector, instr: Instruction | None) -> None:
    address = instr and instr.named("vaddr")
    if instr is not None and isinstance(address, RegOperand):
        instr.erase()
        pair = padded(selector, address.reg, "vgpr_32", "vreg_64")
        selector.root.insert_before(instr)
        address.set_reg(pair)
        address.subreg = selector.target.subreg_index("sub0")
        instr.add_operand(RegOperand(pair, is_implicit=True))


def _field(name: str) -> str:
    return name[1:] if name in ("srsrc", "ssamp") else name


def intersect_ray(selector: Selector, instr: Instruction) -> bool:
    """The legaliser has chosen the opcode, and gives its number after the results."""
    start = len(instr.explicit_defs())
    opcode = selector.target.description.opcodes[instr.imm(start)]
    operands = [operand.copy() for operand in instr.explicit_operands()]
    del operands[start]
    if not opcode.name.startswith("IMAGE_BVH") or len(operands) != len(opcode.operands):
        return False
    return selector.replace(opcode.name, *operands)
