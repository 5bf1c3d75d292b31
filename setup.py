"""The opt-in compiled build: `MIRKIT_COMPILE=1 pip install .`. The rest is in pyproject.toml."""

import os
import shutil
from pathlib import Path

STAGE = Path("build/compiled")
HOT = [
    "allocation",
    "analysis",
    "description",
    "filecheck",
    "ir",
    "legalize/by_rules.py",
    "passes/allocation/coalescer",
    "passes/allocation/greedy",
    "rewrite",
    "select",
    "syntax",
    "targets/amdgpu/encoding.py",
    "targets/amdgpu/verifier",
    "verify/machine",
]
OPEN = ["Analysis", "Listener"]
INTERPRETED = [
    # A class and its bases must be all compiled or all interpreted, and plug-ins are interpreted.
    "allocation/allocator.py",
    "allocation/failure.py",
    "analysis/allocation_orders.py",
    "passes/allocation/greedy/allocator.py",
    "rewrite/driver.py",
    "ir/function_info.py",
    "syntax/header/fields.py",
    # Rules are checked against these functions' signatures.
    "rewrite/predicates.py",
    "rewrite/types.py",
    # They subclass built-in types in ways that mypyc lacks.
    "description/lazy.py",
    "description/storage.py",
    "syntax/header/views.py",
    "syntax/schema.py",
    # Their fields are found by name, and copied as a whole.
    "ir/frame.py",
    "syntax/header/forms.py",
    # They are seldom run, and would only lengthen the build.
    "description/handwritten",
    "syntax/dumps",
    "syntax/expectations.py",
    "syntax/lark_parser.py",
    "syntax/misfits.py",
    "syntax/symbols",
    "ir/data_layout.py",
    "ir/symbols.py",
]


def sources(package: Path, names: list[str]) -> set[str]:
    paths = [path for name in names for path in (package / name, *(package / name).rglob("*.py"))]
    return {str(path) for path in paths if path.is_file() and path.stem != "__init__"}


def open_to_plugins(path: Path, name: str) -> None:
    """Lets interpreted classes inherit from this one. Only mypyc sees the decorator."""
    opening = (
        "if TYPE_CHECKING:\n    from mypy_extensions import mypyc_attr\n"
        "@mypyc_attr(allow_interpreted_subclasses=True)\n"
    )
    path.write_text(path.read_text().replace(f"class {name}:", f"{opening}class {name}:"))


def compiled_modules() -> list:
    from mypyc.build import mypycify

    # mypyc names a module after its path, so it is shown the layout that gets installed.
    shutil.rmtree(STAGE, ignore_errors=True)
    package = STAGE / "mirkit"
    for folder in ("mirkit", "passes", "targets"):
        shutil.copytree(folder, package if folder == "mirkit" else package / folder)
    for name in OPEN:
        open_to_plugins(package / "ir/listener.py", name)
    chosen = sorted(sources(package, HOT) - sources(package, INTERPRETED))
    flags = ["--config-file=", "--ignore-missing-imports", f"--cache-dir={STAGE / 'cache'}"]
    # The shared library stays outside the package: mypyc derives each `__file__` from its folder.
    return mypycify(
        flags + chosen, opt_level="2", debug_level="0", group_name="_mirkit", multi_file=True
    )


def options() -> dict:
    if not os.environ.get("MIRKIT_COMPILE"):
        return {}
    try:
        return {"ext_modules": compiled_modules()}
    except ModuleNotFoundError:
        # pip runs this file once to learn what the build needs, and again with that installed.
        return {"setup_requires": ["mypy", "types-PyYAML"]}


if __name__ == "__main__":
    from setuptools import setup

    setup(**options())
