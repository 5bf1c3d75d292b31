"""Memory as separate regions, so that an access outside one is seen. Each bit may be undefined."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from mirkit.errors import MirkitError
from mirkit.execute.faults import Fault

_NEAR = 1 << 12
_LONGEST_FILL = 1 << 28


class Access(NamedTuple):
    is_store: bool
    address: int
    size: int
    value: int
    unknown: int


class Region:
    """Without `data` it starts undefined. If it `is_observed`, it takes only defined bits."""

    def __init__(self, name: str, start: int, size: int, data: bytes | None = None) -> None:
        self.name = name
        self.start, self.end = start, start + size
        self.data = bytearray(size if data is None else data)
        self.unknown = bytearray(b"\xff" * size if data is None else size)
        self.is_writable = True
        self.is_observed = self.is_per_thread = self.is_gone = False
        self._copies: dict[int, Region] = {}

    def of_thread(self, lane: int) -> Region:
        if lane not in self._copies:
            self._copies[lane] = Region(self.name, self.start, self.end - self.start)
        return self._copies[lane]


class Regions:
    """`backing` makes a region for an address that is in none."""

    def __init__(self, backing: Callable[[int], Region | None] | None = None) -> None:
        self.all: list[Region] = []
        self._starts: list[int] = []
        self._backing = backing

    def add(self, region: Region) -> Region:
        place = bisect_right(self._starts, region.start)
        for other in self.all[max(place - 1, 0) : place + 1]:
            if other.start < region.end and region.start < other.end:
                raise MirkitError(f"{region.name} overlaps {other.name}")
        self._starts.insert(place, region.start)
        self.all.insert(place, region)
        return region

    def remove(self, region: Region) -> None:
        place = bisect_right(self._starts, region.start) - 1
        del self._starts[place], self.all[place]
        region.is_gone = True

    def around(self, address: int) -> list[Region]:
        """The last that starts at or below the address, and the next."""
        place = bisect_right(self._starts, address)
        return self.all[max(place - 1, 0) : place + 1]

    def find(self, address: int) -> Region | None:
        place = bisect_right(self._starts, address) - 1
        if place >= 0 and address < self.all[place].end:
            return self.all[place]
        return self._backing(address) if self._backing else None


class Memory:
    """What one wave sees: its `own` regions, and the shared ones. `log` collects its accesses."""

    def __init__(self, shared: Regions) -> None:
        self.own = Regions()
        self.log: list[Access] | None = None
        self._shared = shared
        self._latest: Region | None = None

    def load(
        self, address: int, is_wild: int, size: int, alignment: int, lane: int | None
    ) -> tuple[int, int]:
        region = self._find("load", address, is_wild, size, alignment, lane)
        start = address - region.start
        value = int.from_bytes(region.data[start : start + size], "little")
        unknown = int.from_bytes(region.unknown[start : start + size], "little")
        if (inside := region.end - address) < size:
            # Compilers widen an aligned load, since that cannot reach another page.
            if self._holder(region.end) is None and size.bit_count() == 1 and not address % size:
                rest, unknown_rest = 0, (1 << 8 * (size - inside)) - 1
            else:
                self._find("load", address, 0, size, 1, lane, address + size - 1)
                rest, unknown_rest = self.load(region.end, 0, size - inside, 1, lane)
            value, unknown = value | rest << 8 * inside, unknown | unknown_rest << 8 * inside
        if self.log is not None:
            self.log.append(Access(False, address, size, value, unknown))
        return value, unknown

    def store(
        self,
        address: int,
        is_wild: int,
        size: int,
        alignment: int,
        lane: int | None,
        value: int,
        unknown: int,
    ) -> None:
        region = self._find("store", address, is_wild, size, alignment, lane)
        if not region.is_writable:
            raise Fault(f"it stores to {region.name}, which is constant", lane)
        start = address - region.start
        if unknown and region.is_observed:
            shown = digits(value, unknown, 8 * size)
            message = f"it stores an undefined or poison value, {shown}, at byte {start}"
            raise Fault(f"{message} of {region.name}", lane)
        if (inside := region.end - address) < size:
            self._find("store", address, 0, size, 1, lane, address + size - 1)
            self.store(
                region.end, 0, size - inside, 1, lane, value >> 8 * inside, unknown >> 8 * inside
            )
            size, kept = inside, (1 << 8 * inside) - 1
            value, unknown = value & kept, unknown & kept
        region.data[start : start + size] = value.to_bytes(size, "little")
        region.unknown[start : start + size] = unknown.to_bytes(size, "little")
        if self.log is not None:
            self.log.append(Access(True, address, size, value, unknown))

    def fill(
        self, address: int, source: int, is_copy: bool, length: int, is_wild: int, lane: int | None
    ) -> None:
        """`source` is an address if it `is_copy`, and else a byte."""
        if is_wild:
            raise Fault("an address, the length or the byte is undefined or poison", lane)
        if length > _LONGEST_FILL:
            raise Fault(f"it writes {length} bytes, which is beyond the limit of 256 MiB", lane)
        if length:
            value = int.from_bytes(bytes([source & 0xFF]) * length * (not is_copy), "little")
            bits = self.load(source, 0, length, 1, lane) if is_copy else (value, 0)
            self.store(address, 0, length, 1, lane, *bits)

    def _holder(self, address: int) -> Region | None:
        return self.own.find(address) or self._shared.find(address)

    def _find(
        self,
        verb: str,
        address: int,
        is_wild: int,
        size: int,
        alignment: int,
        lane: int | None,
        last: int | None = None,
    ) -> Region:
        """The region of the access's first byte, or of the one at `last`."""
        if is_wild:
            raise Fault(f"the address of its {verb} is undefined or poison", lane)
        region, byte = self._latest, address if last is None else last
        if region is None or region.is_gone or not region.start <= byte < region.end:
            region = self._latest = self._holder(byte)
        if region is None:
            what = f"its {verb} of {size} byte{'s' * (size > 1)}"
            raise Fault(f"{what} is out of bounds: {self._describe(address)}", lane)
        if address % alignment:
            place = self._describe(address)
            raise Fault(f"its {verb} must be aligned to {alignment} bytes, but {place}", lane)
        return region.of_thread(lane or 0) if region.is_per_thread else region

    def _describe(self, address: int) -> str:
        def distance(region: Region) -> int:
            return max(region.start - address, address - region.end, 0)

        near = min(
            self.own.around(address) + self._shared.around(address), key=distance, default=None
        )
        if near is None or distance(near) > _NEAR:
            return f"nothing is at {address:#x}"
        size = near.end - near.start
        return f"it is at byte {address - near.start} of {near.name}, which has {size}"


def digits(value: int, unknown: int, width: int) -> str:
    """In hexadecimal, with `?` for a digit that has an undefined bit."""
    count = -(-width // 4)
    pairs = zip(f"{value:0{count}x}", f"{unknown:0{count}x}", strict=True)
    return "0x" + "".join(digit if mask == "0" else "?" for digit, mask in pairs)
