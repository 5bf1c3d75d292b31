"""The IR that heads a printed file: the module's own text, made to name its target."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.ir import Module
from mirkit.syntax.names import quote
from mirkit.target import Target


def printed_ir(module: Module) -> str:
    target = module.target or (module.functions[0].target if module.functions else None)
    if not module.ir_text:
        return "\n".join(_stand_in(module, target))
    text = module.ir_text
    for key, value in _settings(target)[::-1]:
        line = f'target {key} = "{value}"'
        present = re.search(rf'target\s+{key}\s*=\s*"[^"\n]*"', text)
        if present is None:
            text = f"{line}\n{text}"
        elif key == "triple":
            text = text[: present.start()] + line + text[present.end() :]
    return text


def _settings(target: Target | None) -> list[tuple[str, str]]:
    pairs = [("datalayout", target.data_layout), ("triple", target.triple)] if target else []
    return [(key, value) for key, value in pairs if value]


def _stand_in(module: Module, target: Target | None) -> Iterator[str]:
    name = quote(module.filename).strip('"')
    yield f"; ModuleID = '{name}'"
    yield f'source_filename = "{name}"'
    yield from (f'target {key} = "{value}"' for key, value in _settings(target))
    if target is None or not module.functions:
        return
    choices = ("target-cpu", target.requested_cpu), ("target-features", target.requested_features)
    attributes = " ".join(f'"{key}"="{value}"' for key, value in choices if value)
    for function in module:
        symbol = f'"{function.name}"' if function.name[:1].isdigit() else quote(function.name)
        yield from ("", f"define void @{symbol}() {'#0 ' if attributes else ''}{{")
        yield from ("entry:", "  unreachable", "}")
    if attributes:
        yield from ("", f"attributes #0 = {{ {attributes} }}")
