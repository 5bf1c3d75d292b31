"""Finds passes by name: in plug-in files, among the built-in ones, then through entry points."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterable
from importlib import import_module
from types import ModuleType

from mirkit.errors import MirkitError, Position, Unsupported, did_you_mean
from mirkit.files import read_text
from mirkit.pipeline.passes import Context, Pass
from mirkit.pipeline.plugin_failures import blaming_plugin, failure_in_plugin

_BUILT_IN_PACKAGE = "mirkit.passes"
_ENTRY_POINT_GROUP = "mirkit.passes"
# The new pass manager's adaptors say nothing where every pass is a machine pass.
_ADAPTOR = re.compile(r"\b(?:module|cgscc|function|machine-function)\(|\)")


class Registry:
    def __init__(self, plugins: Iterable[str] = ()) -> None:
        self._built_in: dict[str, str] = import_module(_BUILT_IN_PACKAGE).PASSES
        self._plugged: dict[str, type[Pass]] = {}
        for path in plugins:
            self._plugged.update(_passes_in_file(path))

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._built_in, *self._plugged, *_entry_points()]))

    def kinds(self) -> list[type[Pass]]:
        """Every pass, once. This imports them all."""
        return list({kind: None for name in self.names() if (kind := self.find(name))})

    def find(self, name: str) -> type[Pass] | None:
        if name in self._plugged:
            return self._plugged[name]
        reference = self._built_in.get(name) or _entry_points().get(name)
        if reference is None:
            return None
        module, _, attribute = reference.partition(":")
        try:
            found: type[Pass] = getattr(import_module(module, _BUILT_IN_PACKAGE), attribute)
        except Exception as error:
            if name in self._built_in:
                raise
            raise failure_in_plugin(error, reference, f"while '{name}' was loaded") from error
        return found

    def create(self, pipeline: str, context: Context) -> list[Pass]:
        """The passes of a list such as `livevars,greedy<sgpr>`. `none` stands for no pass."""
        names = [name.strip() for name in _ADAPTOR.sub("", pipeline).split(",")]
        return [self._create(name, context) for name in names if name != "none"]

    def check_options(
        self, names: Collection[str], passes: Iterable[Pass], others: Iterable[str] = ()
    ) -> None:
        """Refuse an option that is no pass's and not in `others`. Its pass need not be running."""
        known = {*others, *(name for step in passes for name in step.options)}
        if not known.issuperset(names):
            known.update(name for kind in self.kinds() for name in kind.options)
        for name in names:
            if name not in known:
                nearest = did_you_mean(f"-{name}", (f"-{other}" for other in known))
                raise Unsupported(f"mirkit has no option '-{name}'{nearest}")

    def _create(self, name: str, context: Context) -> Pass:
        base, _, parameter = name.removesuffix(">").partition("<")
        if name in self._built_in or name in self._plugged:
            base, parameter = name, ""
        kind = self.find(base)
        if kind is None or (parameter and parameter not in kind.parameters):
            raise Unsupported(f"mirkit has no pass '{name}'{did_you_mean(name, self.names())}")
        with blaming_plugin(kind, f"while '{name}' was set up"):
            return kind(context, parameter)


def _entry_points() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=_ENTRY_POINT_GROUP)}


def _passes_in_file(path: str) -> dict[str, type[Pass]]:
    module = ModuleType(f"mirkit plug-in {path}")
    module.__file__ = path
    sys.modules[module.__name__] = module
    text = read_text(path)
    try:
        exec(compile(text, path, "exec"), module.__dict__)
    except SyntaxError as error:
        place = Position(path, error.lineno or 1, error.offset or 1, (error.text or "").rstrip())
        raise MirkitError(error.msg, place) from None
    except Exception as error:
        raise failure_in_plugin(error, path, "while the plug-in was loaded") from None
    found = {
        value.name: value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Pass) and value.name
    }
    if not found:
        raise MirkitError(f"'{path}' defines no subclass of mirkit.Pass that has a name")
    return found
