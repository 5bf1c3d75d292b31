"""An IR module that stands in for the real one, which a log cannot give back.

It has the triple, each function's convention and attributes, and a dummy for each global, value and
block that the machine code names. Numbered ones become named: `%ir.5` is `%ir._5`.
"""

from __future__ import annotations

import re
from collections import defaultdict

from mirkit.syntax.ir_module import IRModule
from mirkit.syntax.names import quote, unquote

_NAME = r'[-\w.$]+|"[^"]*"'
_REFERENCE = re.compile(
    rf"intrinsic\([^)]*\)|`(?P<constant>[^`]*)`"
    rf"|blockaddress\(@(?P<owner>{_NAME}), %ir-block\.(?P<label>{_NAME})\)"
    rf"|(?P<sigil>@|%ir\.|%ir-block\.|%stack\.\d+\.|^bb\.\d+\.)(?P<name>{_NAME})"
    rf'(?=(?:[^)]*?, addrspace (?P<space>\d+))?)|"[^"]*"'
)


class StandIn:
    """`module_text` is the IR module as the log shows it, if it does."""

    def __init__(self, module_text: str) -> None:
        self._text = module_text
        self._real = IRModule(module_text)
        self.triple = self._real.triple
        self._globals: set[str] = set()
        self._addresses: set[str] = set()
        self._values: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._blocks: defaultdict[str, set[str]] = defaultdict(set)

    def clear(self) -> None:
        self._globals.clear()
        self._addresses.clear()
        self._values.clear()
        self._blocks.clear()

    def adopt(self, function: str, line: str) -> str:
        """Note the IR that a line of MIR refers to, and return it with the stand-ins' names."""
        return _REFERENCE.sub(lambda match: self._adopted(function, match), line)

    def _adopted(self, function: str, match: re.Match[str]) -> str:
        if (constant := match["constant"]) is not None:
            needs_types = "%" in constant or "*" in constant
            return "unknown-address" if needs_types else f"`{self.adopt(function, constant)}`"
        if match["owner"]:
            self._blocks[unquote(match["owner"])].add(label := _named(match["label"]))
            return f"blockaddress(@{match['owner']}, %ir-block.{label})"
        if not (sigil := match["sigil"]):
            return match[0]
        name = _named(match["name"])
        if sigil == "@":
            self._globals.add(unquote(name))
        elif sigil == "%ir.":
            pointer = f"ptr addrspace({match['space']})" if match["space"] else "ptr"
            self._values[function].setdefault(name, f"load {pointer}, ptr null")
        elif sigil.startswith("%stack."):
            self._values[function][name] = "alloca i8"
        else:
            self._blocks[function].add(name)
            if sigil == "%ir-block.":
                self._addresses.add(f"ptr blockaddress(@{quote(function)}, %{name})")
        return sigil + name

    def text(self, functions: list[str], triple: str, defaults: dict[str, str]) -> list[str]:
        """The module's lines. `defaults` are attributes for the functions that lack them."""
        lines = [f'target triple = "{triple}"']
        defined = list(dict.fromkeys([*functions, *self._blocks]))
        for name in sorted(self._globals.difference(defined)):
            if self._real.has_function(name):
                lines.append(f"declare void @{quote(name)}()")
            else:
                space = self._real.global_space(name)
                where = f"addrspace({space}) " if space else ""
                lines.append(f"@{quote(name)} = external {where}global i8")
        # llc wants a use of each block whose address is taken.
        lines += [f"@{n} = constant {each}" for n, each in enumerate(sorted(self._addresses))]
        for name in defined:
            lines += self._definition(name, defaults)
        return lines

    def _definition(self, name: str, defaults: dict[str, str]) -> list[str]:
        real = self._real.function(name)
        attributes = [f'"{k}"="{v}"' for k, v in defaults.items() if v and k not in real.attributes]
        head = ["define", real.calling_convention, f"void @{quote(name)}()", *attributes]
        # A stack object in another address space needs the data layout's, which llc supplies.
        space = re.search(r"-A(\d+)", self._real.data_layout)
        lines = [" ".join(filter(None, [*head, self._attributes_of(name), "{"]))]
        for value, definition in self._values[name].items():
            suffix = f", addrspace({space[1]})" if space and definition.startswith("alloca") else ""
            lines.append(f"  %{value} = {definition}{suffix}")
        lines.append("  unreachable")
        for block in sorted(self._blocks[name]):
            lines += [f"{block}:", "  unreachable"]
        return [*lines, "}"]

    def _attributes_of(self, name: str) -> str:
        header = re.search(rf"^define .*@{re.escape(quote(name))}\(.* (#\d+)", self._text, re.M)
        group = header and re.search(rf"^attributes {header[1]} = {{(.*)}}", self._text, re.M)
        return group[1].strip() if group else ""


def _named(spelling: str) -> str:
    return f"_{spelling}" if spelling.isdigit() else spelling
