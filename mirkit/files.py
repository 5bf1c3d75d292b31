"""Reading and replacing users' files. Bytes that are not UTF-8 pass through unchanged."""

import contextlib
import os

from mirkit.errors import MirkitError

MAX_SIZE = 1 << 27
"""The most characters that an input may have."""


def check_size(text: str, name: str | os.PathLike[str]) -> str:
    if len(text) > MAX_SIZE:
        raise MirkitError(f"{name} is larger than the limit of {MAX_SIZE >> 20} MiB")
    return text


def read_text(path: str | os.PathLike[str]) -> str:
    """The file's text without its BOM. Line ends stay as they are."""
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            return check_size(file.read(MAX_SIZE + 1), path)
    except OSError as error:
        raise MirkitError(f"cannot read '{path}': {error.strerror}") from None


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replace the file atomically: a reader, or a crash, never sees half of it."""
    data = text.encode(errors="surrogateescape")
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
