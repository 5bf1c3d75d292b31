"""WebAssembly's function information."""

from typing import ClassVar

from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import MachineFunction
from mirkit.syntax.schema import FlowList, Optional, Plain, Schema

_TYPES = Optional(FlowList([Plain()]))


class WebAssemblySyntax(SyntaxHooks):
    info_schema: ClassVar[Schema] = {
        "params": _TYPES,
        "results": _TYPES,
        "isCFGStackified": False,
        "wasmEHFuncInfo": {},
    }

    def loaded(self, function: MachineFunction) -> None:
        info = function.info
        for key in "params", "results":
            info.setdefault(key, FlowList())
        # It maps the numbers of blocks, which are printed without quotes.
        unwinding = info.get("wasmEHFuncInfo", {})
        info["wasmEHFuncInfo"] = {Plain(block): goal for block, goal in unwinding.items()}
