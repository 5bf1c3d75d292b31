"""A processor's scheduling model: LLVM's MCSchedModel. Times are in cycles."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from mirkit.description.description import Description
from mirkit.description.lazy import Lazy

OPCODES_PER_RECORD: Final = 1024
_UNKNOWN_CYCLES: Final = 1000


class Resource(NamedTuple):
    """A kind of execution unit. With a `buffer_size` of 0 a busy one stalls the issue."""

    name: str
    units: int
    buffer_size: int


class Schedule:
    """What a class of instructions costs: LLVM's MCSchedClassDesc.

    `writes` has the latency of each definition, and `latency` is the longest. `uses` has each
    resource with the cycles at which it is taken and given back.
    """

    def __init__(self, record: Mapping[str, Any], resources: tuple[Resource, ...]) -> None:
        writes = record.get("writes", ())
        self.writes: tuple[int, ...] = tuple(
            cycles if cycles >= 0 else _UNKNOWN_CYCLES for cycles, _ in writes
        )
        self.latency = max(self.writes, default=0)
        self.micro_ops: int = record.get("micro_ops", 0)
        self.begins_group: bool = record.get("begins_group", False)
        self.ends_group: bool = record.get("ends_group", False)
        self.uses: tuple[tuple[Resource, int, int], ...] = tuple(
            (resources[number - 1], start, end) for number, start, end in record.get("uses", ())
        )
        self._write_kinds: list[int] = [kind for _, kind in writes]
        self._reads: list[list[int]] = record.get("reads", [])

    def read_advance(self, use: int, writer: Schedule, definition: int) -> int:
        """How much later than the issue its n-th input is needed, if it is that definition."""
        kinds = 0, writer._write_kinds[definition]
        return next((late for n, kind, late in self._reads if n == use and kind in kinds), 0)


class ScheduleModel:
    """A processor with a `buffer_size` above 1 runs out of order.

    One that the description does not know has LLVM's defaults, and no schedules.
    """

    def __init__(self, description: Description, processor: str) -> None:
        self._description = description
        processor = description.records("processor_aliases")[processor] or processor
        number = description.records("processor_models")[processor]
        self._record = record = (
            {} if number is None else description.records("schedule_models")[number]
        )
        self.issue_width: int = record.get("issue_width", 1)
        self.buffer_size: int = record.get("buffer_size", 0)
        self.load_latency: int = record.get("load_latency", 4)
        self.high_latency: int = record.get("high_latency", 10)
        self.mispredict_penalty: int = record.get("mispredict_penalty", 10)
        self.resources = tuple(Resource(*each) for each in record.get("resources", ()))
        self._schedules = Lazy(self._decode)
        self._by_name = Lazy(self._find)

    def schedule(self, opcode: str, copied_class: str = "") -> Schedule | None:
        """None where the model is silent. A COPY's may depend on its destination's class.

        Where LLVM looks at other operands, it is that of different registers and zero immediates.
        """
        return self._by_name[opcode, copied_class]

    def is_high_latency(self, opcode: str) -> bool:
        """Whether it takes `high_latency` if it has no schedule."""
        found = self._description.opcodes_by_name[opcode]
        return bool(found and self._description.records("details.high_latency")[found.number])

    def _find(self, key: tuple[str, str]) -> Schedule | None:
        opcode = self._description.opcodes_by_name[key[0]]
        if opcode is None or not self._record.get("classes"):
            return None
        variant = self._record["variants"].get(" ".join(key).rstrip())
        if variant is not None:
            return self._schedules[variant]
        row, column = divmod(opcode.number, OPCODES_PER_RECORD)
        kind = self._description.records("schedule_classes")[row][column]
        classes = self._record["classes"]
        return self._schedules[classes[kind]] if kind < len(classes) else None

    def _decode(self, number: int) -> Schedule | None:
        record = None if number < 0 else self._description.table("schedules")[number]
        return None if record is None else Schedule(record, self.resources)
