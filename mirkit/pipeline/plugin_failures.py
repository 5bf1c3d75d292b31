"""An exception in a user's own code, as a message that points at their line."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mirkit.errors import MirkitError, Position
from mirkit.files import read_text


@contextmanager
def blaming_plugin(kind: type, activity: str) -> Iterator[None]:
    """Locate an exception of the block in the file that defines `kind`, unless that is mirkit's."""
    try:
        yield
    except (MirkitError, MemoryError, BrokenPipeError):
        raise
    except Exception as error:
        path = getattr(sys.modules.get(kind.__module__), "__file__", None)
        if path is None or kind.__module__.startswith("mirkit."):
            raise
        raise failure_in_plugin(error, path, activity) from error


def run_python(path: str, names: dict[str, Any], activity: str) -> None:
    """Run a user's Python file, with `names` as its globals."""
    source = read_text(path).encode(errors="surrogateescape")
    try:
        exec(compile(source, path, "exec", dont_inherit=True), names)
    except SyntaxError as error:
        line, column, text = error.lineno or 1, error.offset or 1, (error.text or "").rstrip()
        raise MirkitError(error.msg, Position(error.filename or path, line, column, text)) from None
    except MirkitError:
        raise
    except Exception as error:
        raise failure_in_plugin(error, path, activity) from None


def failure_in_plugin(error: Exception, path: str, activity: str) -> MirkitError:
    """`error` as a message that points at the last line of `path` that it came through."""
    import linecache
    import traceback

    message = f"{type(error).__name__} {activity}: {error}".removesuffix(": ")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if frame.filename == path and frame.lineno:
            text = linecache.getline(path, frame.lineno).rstrip()
            return MirkitError(message, Position(path, frame.lineno, (frame.colno or 0) + 1, text))
    return MirkitError(f"{path}: {message}")
