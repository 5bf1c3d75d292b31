"""Finds passes by name: in plug-in files, among the built-in ones, then the installed ones."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType

from mirkit.errors import MirkitError, Unsupported, did_you_mean
from mirkit.pipeline.passes import Context, Pass
from mirkit.pipeline.plugin_failures import blaming_plugin, failure_in_plugin, run_python
from mirkit.target.registry import architectures

_BUILT_IN_PACKAGE = "mirkit.passes"
_ENTRY_POINT_GROUP = "mirkit.passes"
_RULE_FILE_PASSES = ".global_isel.combiner"
_PLUGIN_MODULE = "mirkit plug-in "
# The new pass manager's adaptors say nothing where every pass is a machine pass.
_ADAPTOR = re.compile(r"\b(?:module|cgscc|function|machine-function)\(|\)")


class Registry:
    def __init__(self, plugins: Iterable[str] = ()) -> None:
        self._built_in: dict[str, str] = import_module(_BUILT_IN_PACKAGE).PASSES
        self._plugged: dict[str, type[Pass]] = {}
        for path in plugins:
            self._plugged.update(_passes_in_file(path))

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self._built_in, *self._plugged, *_installed()]))

    def kinds(self) -> list[type[Pass]]:
        """Every pass, once. This imports them all."""
        return list({kind: None for name in self.names() if (kind := self.find(name))})

    def find(self, name: str) -> type[Pass] | None:
        if name in self._plugged:
            return self._plugged[name]
        reference = self._built_in.get(name) or _installed().get(name)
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

    def spellings(self, name: str) -> list[str]:
        """Every name of a built-in pass: its own, then the new pass manager's if that differs."""
        reference = None if name in self._plugged else self._built_in.get(name)
        return [each for each, other in self._built_in.items() if other == reference]

    def create(self, pipeline: str, context: Context) -> list[Pass]:
        """The passes of a list such as `livevars,greedy<sgpr>`. `none` stands for no pass."""
        return [self._create(name, context) for name in pass_names(pipeline) if name != "none"]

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


def pass_names(pipeline: str) -> list[str]:
    return [name.strip() for name in _ADAPTOR.sub("", pipeline).split(",")]


@contextmanager
def forgetting_plugins() -> Iterator[None]:
    """Undo what the block's plug-ins did to imports, as the end of a process would.

    Installed modules stay: they are the same for everyone, and some cannot be loaded twice.
    """
    known, search_path = set(sys.modules), list(sys.path)
    try:
        yield
    finally:
        loaded = sys.modules.keys() - known
        if any(name.startswith(_PLUGIN_MODULE) for name in loaded):
            added = tuple(os.path.abspath(each) for each in sys.path if each not in search_path)
            for name in loaded:
                if name.partition(".")[0] != "mirkit" and _is_users(sys.modules[name], added):
                    del sys.modules[name]
            sys.path[:] = search_path
            sys.path_importer_cache.clear()


def _is_users(module: ModuleType, added_folders: tuple[str, ...]) -> bool:
    """Whether it comes from outside Python's installation, or from a folder added to the path."""
    import sysconfig

    installed = tuple(sysconfig.get_path(key) for key in ("stdlib", "purelib", "platlib"))
    file = getattr(module, "__file__", None)
    paths = [file] if file else getattr(module, "__path__", ())
    return any(path.startswith(added_folders) or not path.startswith(installed) for path in paths)


def _installed() -> dict[str, str]:
    """The `module:class` of each pass that a package or a target offers."""
    from importlib.metadata import entry_points

    found = {point.name: point.value for point in entry_points(group=_ENTRY_POINT_GROUP)}
    for each in architectures():
        for name, reference in each.passes.items():
            found[name] = each.package + reference if reference.startswith(".") else reference
    return found


def _passes_in_file(path: str) -> dict[str, type[Pass]]:
    if path.endswith(".rules"):
        kind = import_module(_RULE_FILE_PASSES, _BUILT_IN_PACKAGE).combiner(path)
        return {kind.name: kind}
    module = ModuleType(_PLUGIN_MODULE + path)
    module.__file__ = path
    sys.modules[module.__name__] = module
    run_python(path, module.__dict__, "while the plug-in was loaded")
    found = {
        value.name: value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Pass) and value.name
    }
    if not found:
        raise MirkitError(f"'{path}' defines no subclass of mirkit.Pass that has a name")
    return found
