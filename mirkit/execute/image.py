"""The loader: it gives each symbol an address and its contents, when code first names it."""

from __future__ import annotations

from mirkit.errors import Unsupported
from mirkit.execute.memory import Region, Regions
from mirkit.ir import MachineFunction
from mirkit.meaning.convention import Convention
from mirkit.meaning.symbols import Contents, Symbol, contents

# Every code model reaches these addresses.
_FIRST_GLOBAL, _LAST_GLOBAL = 0x2000_0000, 0x4000_0000
GAP = 1 << 12
"""What lies empty between two regions."""


class Image:
    """`variables` are the writable globals that have been loaded, by name."""

    def __init__(self, entry: MachineFunction, regions: Regions) -> None:
        self.variables: dict[str, Region] = {}
        self._entry = entry
        self._regions = regions
        self._convention = entry.target.hooks(Convention)
        self._functions: dict[int, str] = {}
        self.next_address = _FIRST_GLOBAL
        self._unlinked: list[tuple[Region, Contents]] = []
        self.segments = self._convention.segments(entry)
        self._addresses = {Symbol("segment", s.name): s.address + s.start for s in self.segments}
        for segment in self.segments:
            if not segment.is_per_thread and segment.size:
                regions.add(Region(f"the {segment.name}", segment.address, segment.size))

    def address_of(self, symbol: Symbol) -> int:
        address = self._placed(symbol)
        while self._unlinked:
            region, held = self._unlinked.pop()
            for offset, size, addend, plus, minus in held.pointers:
                value = addend + (self._placed(plus) if plus else 0)
                value -= self._placed(minus) if minus else 0
                region.data[offset : offset + size] = (value % 256**size).to_bytes(size, "little")
        return address

    def function_at(self, address: int) -> str | None:
        return self._functions.get(address)

    def _placed(self, symbol: Symbol) -> int:
        if symbol not in self._addresses:
            fixed = self._convention.fixed_address(self._entry, symbol)
            self._addresses[symbol] = self._load(symbol) if fixed is None else fixed
        return self._addresses[symbol]

    def _load(self, symbol: Symbol) -> int:
        held = contents(self._entry.module, symbol, self._entry.target.pointer_size() // 8)
        address = self.next_address + -self.next_address % max(held.alignment, 1)
        self.next_address = address + held.size + GAP
        if self.next_address > _LAST_GLOBAL:
            raise Unsupported("the globals are larger than the limit of 512 MiB")
        if held.data is None:
            self._functions[address] = symbol.name
        elif held.size:
            region = self._regions.add(Region(str(symbol), address, held.size, held.data))
            region.is_writable = region.is_observed = held.is_writable
            for each in held.undefined:
                region.unknown[each.start : each.stop] = b"\xff" * len(each)
            if held.is_writable:
                self.variables[symbol.name] = region
            self._unlinked.append((region, held))
        return address
