"""What the IR's metadata says to the legaliser."""

from __future__ import annotations

import re

from mirkit.legalize import Editor


def attached_numbers(e: Editor, symbol: str, kind: str) -> list[int]:
    """The integers in the node that a function or a variable, such as `@f`, has of this kind."""
    text, name = e.function.module.ir_text, re.escape(symbol)
    owner = rf"^\s*(?:define [^@\n]*{name}\(|{name} = ).*!{re.escape(kind)} (!\d+)"
    label = re.search(owner, text, re.MULTILINE)
    node = label and re.search(rf"^\s*{label[1]} = (?:distinct )?!{{(.*)}}", text, re.MULTILINE)
    return [int(each) for each in re.findall(r"\bi\d+ (-?\d+)", node[1])] if node else []


def code_object_version(e: Editor) -> int:
    flag = re.search(r'!"amdhsa_code_object_version", i32 (\d+)', e.function.module.ir_text)
    return int(flag[1]) // 100 if flag else e.context.option("amdhsa-code-object-version", 6)
