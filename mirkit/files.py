"""Reading and replacing users' files. Bytes that are not UTF-8 pass through unchanged."""

import contextlib
import os
from typing import AnyStr

from mirkit.errors import MirkitError

MAX_SIZE = 1 << 27
"""The most bytes, or characters, that an input may have."""
_UTF16_MARKS = ("\udcff\udcfe", "\udcfe\udcff")


def check_size(text: AnyStr, name: str | os.PathLike[str]) -> AnyStr:
    if len(text) > MAX_SIZE:
        raise MirkitError(f"{name} is larger than the limit of {MAX_SIZE >> 20} MiB")
    return text


def check_encoding(text: str, name: str | os.PathLike[str]) -> str:
    """Refuse UTF-16, in which no keyword would be found. Its BOM or its zero bytes give it away."""
    zeros = [char == "\0" for char in text[:4]]
    if text.startswith(_UTF16_MARKS) or zeros in ([False, True] * 2, [True, False] * 2):
        raise MirkitError(f"{name} is UTF-16: save it as UTF-8")
    return text


def read_text(path: str | os.PathLike[str]) -> str:
    """The file's text without its BOM. Line ends stay as they are."""
    return check_encoding(read_data(path), path)


def read_data(path: str | os.PathLike[str]) -> str:
    """The same, for a file that need not be text."""
    try:
        with open(path, "rb") as file:
            return check_size(file.read(MAX_SIZE + 1), path).decode("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise MirkitError(f"cannot read '{path}': {error.strerror}") from None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file atomically: a reader, or a crash, never sees half of it."""
    write_bytes(path, text.encode(errors="surrogateescape"))


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe, such as /dev/null, must be written to and not replaced.
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except OSError as error:
        raise MirkitError(f"cannot write '{path}': {error.strerror}") from None


def _replace(path: str, data: bytes) -> None:
    draft = f"{path}.{os.getpid()}.tmp"
    try:
        with open(draft, "wb") as file:
            file.write(data)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)
