"""What a run starts with, and how that is generated from a seed."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from mirkit.execute.memory import Region, Regions
from mirkit.execute.values import Argument, decode
from mirkit.ir import MachineFunction
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Signature
from mirkit.meaning import floating, ieee

_PAGE = 1 << 10
_FIRST_POINTER, _POINTER_STRIDE = 0x5000_0000, 1 << 20


class Inputs(NamedTuple):
    """`registers` are physical ones by name, with one value or one for each thread.

    With a `seed`, all memory exists and has arbitrary bytes, and so has what else is not given.
    """

    arguments: Sequence[Argument] = ()
    registers: Mapping[str, int | Sequence[int]] = {}
    memory: Mapping[int, bytes] = {}
    threads: int = 1
    seed: int | None = None

    def options(self) -> str:
        """As `mirkit run` takes them."""
        words = [f"--arg={_spelled(each)}" for each in self.arguments]
        words += [f"--set={name}={_spelled(value)}" for name, value in self.registers.items()]
        words += [
            f"--memory={address:#x}={_spelled(data)}" for address, data in self.memory.items()
        ]
        words += [f"--threads={self.threads}"] * (self.threads > 1)
        return shlex.join(words + [f"--seed={self.seed}"] * (self.seed is not None))


def _spelled(value: Argument) -> str:
    if isinstance(value, bytes):
        return f"bytes:{value.hex()}"
    if isinstance(value, (int, float)):
        return hex(value) if isinstance(value, int) and abs(value) > 255 else repr(value)
    return ",".join(map(_spelled, value)) + "," * (len(value) == 1)


def signature_of(function: MachineFunction) -> Signature | None:
    """None if the IR does not say what the function takes, as llc's stand-in for it does not."""
    if function.name not in function.module.globals:
        return None
    signature = function.signature
    is_silent = not signature.parameters and signature.result.type.kind == "void"
    return None if is_silent and not signature.calling_convention else signature


def as_argument(bits: int, type: IRType) -> Argument:
    """The plainest spelling that gives just these bits."""
    value = decode(bits, type)
    numbers = value if isinstance(value, list) else [value]
    if value is None or any(each != each for each in numbers):
        return bits.to_bytes(type.store_size, "little")
    return value


def completed(inputs: Inputs, function: MachineFunction) -> Inputs:
    """With generated values for the arguments or, if there is no IR, the live-in registers.

    Each pointer gets an address of its own. With the seed 0 every such register is a pointer.
    """
    if inputs.seed is None:
        return inputs
    random = Random(inputs.seed)
    pointers = iter(range(_FIRST_POINTER, 1 << 31, _POINTER_STRIDE))
    if (signature := signature_of(function)) is not None:
        types = [each.type for each in signature.parameters]
        made = [next(pointers) if t.kind == "pointer" else _arbitrary(random, t) for t in types]
        if inputs.seed % 8 == 7:  # equal operands are an edge that chance misses
            made = [made[n if t.kind == "pointer" else types.index(t)] for n, t in enumerate(types)]
        return inputs._replace(arguments=[*inputs.arguments, *made[len(inputs.arguments) :]])
    target, registers = function.target, dict(inputs.registers)
    taken = [target.register(name.removeprefix("$")) for name in registers]
    for reg in sorted(reg for reg, _ in function.blocks[0].live_ins):
        width = target.register_size(reg)
        is_pointer = width >= target.pointer_size() and not (inputs.seed and random.randrange(3))
        value = next(pointers) if is_pointer else interesting_integer(random, width)
        if width and not any(target.overlaps(reg, each) for each in taken):
            registers[target.register_name(reg)] = value
    return inputs._replace(registers=registers)


def _arbitrary(random: Random, type: IRType) -> Argument:
    element = type.members[0] if type.kind == "vector" else type
    is_float = element.is_float and element.bits in ieee.FORMATS
    make = interesting_float if is_float else interesting_integer
    bits = sum(make(random, element.bits) << low for low in range(0, type.bits, element.bits))
    return as_argument(bits, type)


def interesting_integer(random: Random, width: int) -> int:
    """Small, near a power of two, or arbitrary."""
    near = (1 << random.choice([width - 1, random.randrange(width)])) + random.randint(-1, 1)
    choices = random.randint(-2, 9), random.choice([near, -near]), random.getrandbits(width)
    return random.choice([*choices, choices[-1] >> random.randrange(width)]) % (1 << width)


def interesting_float(random: Random, width: int) -> int:
    f = ieee.FORMATS[width]
    ordinary = floating.literal(
        random.choice([random.uniform(0, 99), random.randint(0, 9) / 2]), width
    )
    special = random.choice([0, 1, f.infinity, f.infinity - 1, f.nan, 1 << f.fraction])
    choices = [ordinary.number or 0] * 2 + [special, random.randrange(f.infinity)]
    return random.choice(choices) | f.sign * random.getrandbits(1)


def backed_regions(seed: int | None) -> Regions:
    """With a seed, any address that is in no region gets one when it is first used."""

    def back(address: int) -> Region:
        start = address - address % _PAGE
        random = Random(f"{seed} {start}")
        data = b"".join(
            interesting_integer(random, 32).to_bytes(4, "little") for _ in range(_PAGE // 4)
        )
        near = regions.around(address)
        low = max([start, *(each.end for each in near if each.end <= address)])
        high = min([start + _PAGE, *(each.start for each in near if each.start > address)])
        region = Region(
            f"the memory at {low:#x}", low, high - low, data[low - start : high - start]
        )
        region.is_observed = True
        return regions.add(region)

    regions = Regions(None if seed is None else back)
    return regions
