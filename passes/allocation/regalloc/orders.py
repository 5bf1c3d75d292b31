"""Allocation orders that leave some registers out."""

from __future__ import annotations

from collections.abc import Callable

from mirkit.analysis.allocation_orders import AllocationOrders
from mirkit.description import RegisterClass
from mirkit.hooks.usage import RegisterFile


class FewerOrders(AllocationOrders):
    def __init__(self, usual: AllocationOrders, allows: Callable[[int], bool]) -> None:
        super().__init__(usual.function, usual.limit)
        self._usual, self._allows = usual, allows

    def _compute(self, rc: RegisterClass) -> tuple[int, ...]:
        return tuple(filter(self._allows, self._usual[rc]))


def orders_below(usual: AllocationOrders, file: RegisterFile, height: int) -> AllocationOrders:
    units = usual.function.target.units
    return FewerOrders(usual, lambda reg: file.height(set(units(reg))) <= height)
