"""mypyc crashes on a class that is compiled while one of its bases is not, or the reverse."""

import importlib
import pkgutil
import runpy
from pathlib import Path

SETUP = runpy.run_path(str(Path(__file__).parents[1] / "setup.py"))


def is_listed(module, paths):
    names = ["mirkit." + path.removesuffix(".py").replace("/", ".") for path in paths]
    return any(f"{module}.".startswith(f"{name}.") for name in names)


def is_compiled(kind):
    is_package = hasattr(importlib.import_module(kind.__module__), "__path__")
    is_hot = is_listed(kind.__module__, SETUP["HOT"]) and not is_package
    return is_hot and not is_listed(kind.__module__, SETUP["INTERPRETED"])


def own_classes():
    for package in map(importlib.import_module, ("mirkit", "mirkit.passes", "mirkit.targets")):
        for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if found.name != "mirkit.__main__":
                members = vars(importlib.import_module(found.name)).values()
                yield from (
                    m for m in members if isinstance(m, type) and m.__module__ == found.name
                )


def test_no_class_is_compiled_apart_from_its_bases():
    pairs = [
        (kind, base)
        for kind in own_classes()
        for base in kind.__bases__
        if base.__module__.startswith("mirkit.") and base.__name__ not in SETUP["OPEN"]
    ]
    assert any(is_compiled(kind) for kind, _ in pairs)
    assert [pair for pair in pairs if is_compiled(pair[0]) != is_compiled(pair[1])] == []
