"""The IR that heads a printed file: the module's own text, made to name its target."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Final

from mirkit.ir import Module
from mirkit.syntax.names import quote
from mirkit.target import Target

_PARENTHESES: Final = r'\((?:[^()"]++|"[^"]*"|\((?:[^()]++|\([^()]*\))*+\))*+\)'
# A function's head as far as where its attributes start, and what follows on that line.
_DEFINITION: Final = (
    rf'(\n[ \t]*define\b[^@]*@(?:"[^"]*"|[^\s(]+)\s*{_PARENTHESES}'
    r"(?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?)([^{;\n]*)"
)
_GROUP: Final = r"(\n[ \t]*attributes\s+#(\d{1,9})\s*=\s*\{)([^}]*)"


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
    if target is not None and (target.requested_cpu or target.requested_features):
        return _with_processor(f"\n{text}", target)[1:]
    return text


def _with_processor(text: str, target: Target) -> str:
    """As in llc, `-mcpu` and `-mattr` become attributes, so that the next reader needs neither."""
    fresh = str(max((int(match[2]) + 1 for match in re.finditer(_GROUP, text)), default=0))
    used: set[str] = set()

    def name_group(definition: re.Match[str]) -> str:
        head, rest = definition.groups()
        if '"target-cpu"' in rest or '"target-features"' in rest:
            return definition[0]
        group = re.search(r"#(\d+)", rest)
        used.add(group[1] if group else fresh)
        return definition[0] if group else f"{head} #{fresh}{rest}"

    def complete(group: re.Match[str]) -> str:
        return f"{group[1]} {_attributes(group[3], target)} " if group[2] in used else group[0]

    text = re.sub(_GROUP, complete, re.sub(_DEFINITION, name_group, text))
    if fresh in used:
        text += f"\nattributes #{fresh} = {{ {_attributes('', target)} }}\n"
    return text


def _attributes(own: str, target: Target) -> str:
    """A function's own processor stays, and its own features come first."""
    cpu, features = target.requested_cpu, target.requested_features
    if cpu and '"target-cpu"' not in own:
        own = f'{own.rstrip()} "target-cpu"="{cpu}"'
    present = re.search(r'"target-features"\s*=\s*"([^"]*)', own)
    if features and present is None:
        own = f'{own.rstrip()} "target-features"="{features}"'
    elif present and not present[1].endswith(features):
        own = f"{own[: present.end()]}{',' * bool(present[1])}{features}{own[present.end() :]}"
    return own.strip()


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
    attributes = _attributes("", target)
    for function in module:
        symbol = f'"{function.name}"' if function.name[:1].isdigit() else quote(function.name)
        yield from ("", f"define void @{symbol}() {'#0 ' if attributes else ''}{{")
        yield from ("entry:", "  unreachable", "}")
    if attributes:
        yield from ("", f"attributes #0 = {{ {attributes} }}")
