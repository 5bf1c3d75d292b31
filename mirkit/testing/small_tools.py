"""LLVM's `count` and `split-file`."""

import os
import re

from mirkit.errors import MirkitError, Position
from mirkit.files import write_text
from mirkit.invocation import Invocation

_SEPARATOR = re.compile(r"(?:.|//)--- (.*)")


def count(call: Invocation) -> int:
    """Succeed if standard input has exactly the given number of lines."""
    if len(call.args) != 1 or not call.args[0].isdecimal():
        print("usage: count LINES", file=call.stderr)
        return 2
    expected, found = int(call.args[0]), call.stdin.read().count("\n")
    if found != expected:
        raise MirkitError(f"expected {expected} lines, got {found}")
    return 0


def split_file(call: Invocation) -> int:
    """Write each part of a file, which starts at a line such as `#--- NAME`, into a folder."""
    options = {arg.lstrip("-") for arg in call.args if arg.startswith("-") and arg != "-"}
    paths = [arg for arg in call.args if not arg.startswith("-") or arg == "-"]
    if len(paths) != 2 or options - {"leading-lines", "no-leading-lines"}:
        raise MirkitError("usage: split-file [--leading-lines] FILE FOLDER")
    source, folder = paths
    parts = _parts(source, call.read(source), "leading-lines" in options)
    try:
        # An earlier run may have left `%t` as a file.
        if os.path.isfile(folder):
            os.unlink(folder)
        for name, lines in parts.items():
            path = os.path.join(folder, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            write_text(path, "".join(lines))
    except OSError as error:
        raise MirkitError(f"cannot write '{error.filename}': {error.strerror}") from None
    return 0


def _parts(source: str, text: str, keep_line_numbers: bool) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {}
    current: list[str] = []
    for number, line in enumerate(re.findall(r".*\n|.+", text), 1):
        separator = _SEPARATOR.fullmatch(line.rstrip("\r\n"))
        if separator is None:
            current.append(line)
            continue
        name = separator[1]
        position = Position(source, number, separator.start(1) + 1, separator[0])
        if not name or name != name.strip():
            raise MirkitError("a part needs a name with no space around it", position)
        if name in parts:
            raise MirkitError(f"the part '{name}' occurs more than once", position)
        current = parts[name] = ["\n" * number] if keep_line_numbers else []
    if not parts:
        raise MirkitError(f"{source}: no part separator was found")
    return parts
