"""The keys of a function, its frame and its stack objects, tied to their fields."""

from __future__ import annotations

from typing import Any, Final

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import Frame, MachineFunction, StackObject
from mirkit.ir.function import Substitution
from mirkit.ir.function_info import FunctionInfo
from mirkit.ir.module import PoolConstant
from mirkit.syntax.header import forms, keys
from mirkit.syntax.header.forms import Form, Keys
from mirkit.syntax.schema import Flow, Optional

_NOT_COMPUTED: Final = keys.FRAME_INFO["maxCallFrameSize"]
_SUBSTITUTION: Final = forms.named_tuple(Substitution, tuple(keys.SUBSTITUTION), Flow)


def _object(value: StackObject | str, function: MachineFunction) -> StackObject | None:
    if isinstance(value, str):
        return forms.FRAME_INDEX.parse(value, function) if value else None
    return value


_OBJECT: Final = Form(_object, lambda item, _: item or "")
_REGISTERS: Final = forms.tuple_of(forms.REGISTER)._replace(
    show=lambda registers, function: sorted(map(function.registers.name, registers))
)

FRAME: Final = Keys(
    Frame,
    {**keys.FRAME_INFO, **dict.fromkeys((*keys.POINTS, *keys.POINTS.values()), Optional([]))},
    {
        "stackProtector": _OBJECT,
        "functionContext": _OBJECT,
        "maxAlignment": Form(lambda number, _: number or 1, forms.AS_IS.show),
        "maxCallFrameSize": Form(
            lambda size, _: None if size == _NOT_COMPUTED else size,
            lambda size, _: _NOT_COMPUTED if size is None else size,
        ),
        **dict.fromkeys(keys.POINTS, forms.tuple_of(forms.AS_IS)),
        **dict.fromkeys(keys.POINTS.values(), forms.mapping_of(_REGISTERS)),
    },
    {"savePoint": "save_points", "restorePoint": "restore_points"},
)
DETAILS: Final = Keys(
    StackObject, keys.OBJECT_DETAILS, {"callee-saved-register": forms.REGISTER_OR_EMPTY}
)
HEADER: Final = Keys(
    MachineFunction,
    {
        "alignment": 1,
        **{key: False for key in keys.FLAGS if key not in keys.PROPERTIES},
        "entry_values": [],
        "callSites": {},
        "debugValueSubstitutions": [],
        "constants": [],
        "jumpTable": Optional(""),
        "machineMetadataNodes": [],
        "calledGlobals": {},
    },
    {
        "jumpTable": forms.WORD,
        "debugValueSubstitutions": Form(
            lambda entries, function: [_SUBSTITUTION.parse(each, function) for each in entries],
            lambda entries, function: [_SUBSTITUTION.show(each, function) for each in entries],
        ),
        "constants": Form(
            lambda entries, function: [
                PoolConstant(each["value"], each.get("alignment", 1), function.module)
                for each in entries
            ],
            lambda entries, _: [
                {"id": number, "value": each.value, "alignment": each.alignment}
                for number, each in enumerate(entries)
            ],
        ),
    },
    {"jumpTable": "jump_table_kind", "entry_values": "entry_values"},
)
_NO_FIELDS: Final = Keys(FunctionInfo, {})


def info_of(function: MachineFunction) -> tuple[Keys, FunctionInfo]:
    """A target that has no class for its `machineFunctionInfo:` keeps all of it in `other`."""
    found = function.target.hooks(SyntaxHooks).info_keys or _NO_FIELDS
    return found, function.target_info(found.kind)


def spelled_info(function: MachineFunction) -> dict[str, Any]:
    found, info = info_of(function)
    return found.spelled(info, function)
