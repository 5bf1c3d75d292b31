import io
import os
from pathlib import Path
from typing import NamedTuple

import pytest

from mirkit.cli import dispatch
from mirkit.invocation import Invocation, run_tool


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def no_llc_of_the_users(monkeypatch):
    monkeypatch.delenv("MIRKIT_LLC", raising=False)


@pytest.fixture
def mirkit(tmp_path, monkeypatch):
    """Runs a `mirkit` command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*args):
        out, err = io.StringIO(), io.StringIO()
        status = run_tool(dispatch, Invocation(list(args), io.StringIO(), out, err, os.environ))
        return Ran(status, out.getvalue(), err.getvalue())

    return run


@pytest.fixture
def write(tmp_path):
    """Writes a file in that folder, byte for byte."""

    def write_file(name, text):
        path = Path(tmp_path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write_file
