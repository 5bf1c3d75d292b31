"""The HTML page: one file with its style, its scripts and its data, that loads nothing else."""

from __future__ import annotations

import json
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
        # No text of the user's can then end the element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _asset(name: str) -> str:
    return (files(__name__) / name).read_text(encoding="utf-8")
