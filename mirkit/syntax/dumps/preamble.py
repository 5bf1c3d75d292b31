"""What a dump lists before its first block, as the keys of a MIR document."""

from __future__ import annotations

import re
from typing import Any

from mirkit.syntax.dumps.log import Line

_OBJECT = re.compile(
    r"fi#(?P<index>-?\d+): (?:id=(?P<stack>\d+) ?)?(?:variable sized|size=(?P<size>\d+)), "
    r"align=(?P<align>\d+)(?:, fixed)?(?P<placed>, at location \[SP(?P<offset>[-+]\d+)?\])?"
)
_STACK_IDS = {"1": "sgpr-spill", "2": "scalable-vector", "4": "scalable-predicate-vector"}
_CONSTANT = re.compile(r"cp#(\d+): (.*), align=(\d+)")
_FLOAT_TYPES = {"0xH": "half", "0xR": "bfloat", "0xK": "x86_fp80", "0xL": "fp128"}
_SIZES = {"half": 2, "bfloat": 2, "float": 4, "double": 8}


class Preamble:
    """`body` is the function's code as MIR. What MIR cannot be given is added to `losses`."""

    def __init__(self, lines: list[Line], body: str, losses: set[str]) -> None:
        self._texts = [line.text for line in lines]
        self._body = body
        self._losses = losses

    def frame(self, local_area: int, first_spill: int | None) -> dict[str, Any]:
        """`first_spill` is the index from which objects are spill slots, if that is known."""
        fixed_count = sum(text.startswith("fi#-") for text in self._texts)
        names = dict(re.findall(r"%stack\.(\d+)\.([-\w.$]+)", self._body))
        is_read_only = self._only_loads_fixed_objects()
        objects: dict[str, list[dict[str, Any]]] = {"fixedStack": [], "stack": []}
        for match in filter(None, map(_OBJECT.match, self._texts)):
            index = int(match["index"])
            entry: dict[str, Any] = {"id": index if index >= 0 else index + fixed_count}
            entry |= {"size": int(match["size"])} if match["size"] else {"type": "variable-sized"}
            entry["alignment"] = int(match["align"])
            entry["offset"] = int(match["offset"] or 0) + local_area if match["placed"] else 0
            entry["stack-id"] = _STACK_IDS.get(match["stack"], "default")
            if index < 0:
                # The reader numbers fixed objects from the last, so this keeps the log's numbers.
                objects["fixedStack"].insert(0, entry | {"isImmutable": is_read_only})
                continue
            if match["index"] in names:
                entry["name"] = names[match["index"]]
            elif match["stack"] == "1" or (first_spill is not None and index >= first_spill):
                entry.setdefault("type", "spill-slot")
            objects["stack"].append(entry)
        return objects

    def _only_loads_fixed_objects(self) -> bool:
        lines = (line for line in self._body.split("\n") if "%fixed-stack." in line)
        return all("from %fixed-stack." in line and "store" not in line for line in lines)

    def live_ins(self, known: set[str]) -> list[dict[str, str]]:
        """A virtual register that is not `known` has no class, and so cannot be named."""
        listed = "".join(text for text in self._texts if text.startswith("Function Live Ins:"))
        return [
            {"reg": physical, "virtual-reg": f"%{virtual}" if virtual in known else ""}
            for physical, virtual in re.findall(r"(\$\w+)(?: in %(\w+))?", listed)
        ]

    def jump_tables(self) -> list[dict[str, Any]]:
        tables = filter(None, (re.match(r"%jump-table\.(\d+):(.*)", text) for text in self._texts))
        return [{"id": int(table[1]), "blocks": table[2].split()} for table in tables]

    def constants(self) -> list[dict[str, Any]]:
        entries = []
        for match in filter(None, map(_CONSTANT.match, self._texts)):
            number, value, alignment = int(match[1]), match[2], int(match[3])
            if type := _constant_type(value, alignment):
                self._losses.add("the types of pool constants, which follow from their alignment")
            else:
                self._losses.add(f"the value of %const.{number}")
                type, value = f"[{number + 1} x i8]", "undef"
            entries.append({"id": number, "value": f"{type} {value}", "alignment": alignment})
        return entries


def _constant_type(value: str, alignment: int) -> str | None:
    if re.fullmatch(r"-?\d+|zeroinitializer", value):
        return f"i{alignment * 8}" if value[0] != "z" else f"<{alignment} x i8>"
    if re.fullmatch(r"-?\d\.\d+e[-+]\d+|0x[HRKL]?[0-9A-F]+", value):
        return _FLOAT_TYPES.get(value[:3]) or ("float" if alignment == 4 else "double")
    element = re.fullmatch(r"(splat \(|<|\[)(i\d+|half|bfloat|float|double) [^@%<\[{]*", value)
    if element is None:
        return None
    opener, type = element.groups()
    if opener == "splat (":
        size = _SIZES.get(type) or max(int(type[1:]) // 8, 1)
        return f"<{max(alignment // size, 1)} x {type}>"
    return f"{opener}{value.count(',') + 1} x {type}{value[-1]}"
