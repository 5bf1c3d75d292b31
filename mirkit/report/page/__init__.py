"""The HTML page: one file with its style, its scripts and its data, that loads nothing else."""

from __future__ import annotations

import json
import zlib
from base64 import b64encode
from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Final

from mirkit.errors import MirkitError
from mirkit.report.answers import Explanation
from mirkit.report.history import History
from mirkit.report.naming import REGISTER_NAME
from mirkit.report.page.data import describe

_DATA_VERSION: Final = 2
_LONGEST_PLAIN: Final = 500_000
"""Longer data is deflated, and then shows only a moment after the page has loaded."""
_SCRIPTS: Final = "common listing curve graph changes answers view search address controls"


def page(title: str, histories: Sequence[History]) -> str:
    if not histories:
        raise MirkitError(f"'{title}' has no function that a page could show")
    functions = [describe(Explanation(history)) for history in histories]
    data = {"version": _DATA_VERSION, "register": REGISTER_NAME.pattern, "functions": functions}
    return Template(_asset("page.html")).substitute(
        title=escape(title),
        style=_asset("page.css"),
        script="\n".join(_asset(f"{name}.js") for name in _SCRIPTS.split()),
        data=_embedded(json.dumps(data, separators=(",", ":"))),
    )


def _embedded(data: str) -> str:
    """Either way, no text of the user's can end the element that holds it."""
    if len(data) > _LONGEST_PLAIN:
        return json.dumps(b64encode(zlib.compress(data.encode())).decode())
    return data.replace("<", "\\u003c")


def _asset(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")
