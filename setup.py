"""The compiled build, which `MIRKIT_COMPILE=1` turns on. The rest is in pyproject.toml."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

STAGE = Path("build/compiled")
HOT = [
    "allocation",
    "analysis",
    "description",
    "execute",
    "filecheck",
    "ir",
    "legalize/by_rules.py",
    "meaning/ieee.py",
    "meaning/numbers.py",
    "passes/allocation/coalescer",
    "passes/allocation/greedy",
    "rewrite",
    "select",
    "syntax",
    "targets/amdgpu/encoding.py",
    "targets/amdgpu/verifier",
    "verify/machine",
]
OPEN = {"Analysis": "ir/listener.py", "Listener": "ir/listener.py", "Watcher": "execute/machine.py"}
INTERPRETED = [
    # A class and its bases must be all compiled or all interpreted, and plug-ins are interpreted.
    "allocation/allocator.py",
    "allocation/failure.py",
    "analysis/allocation_orders.py",
    "passes/allocation/greedy/allocator.py",
    "execute/faults.py",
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
        "from typing import TYPE_CHECKING\n"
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
    for name, path in OPEN.items():
        open_to_plugins(package / path, name)
    chosen = sorted(sources(package, HOT) - sources(package, INTERPRETED))
    flags = ["--config-file=", "--ignore-missing-imports", f"--cache-dir={STAGE / 'cache'}"]
    # The shared library stays outside the package: mypyc derives each `__file__` from its folder.
    return mypycify(
        flags + chosen, opt_level="2", debug_level="0", group_name="_mirkit", multi_file=True
    )


def parallel_build() -> type:
    """setuptools builds extensions side by side, but one extension's files in turn."""
    from setuptools.command.build_ext import build_ext

    def compile_each(compile_all, sources: list[str], **options) -> list[str]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda source: compile_all([source], **options)[0], sources))

    class ParallelBuild(build_ext):
        def build_extensions(self) -> None:
            self.parallel = True
            self.compiler.compile = partial(compile_each, self.compiler.compile)
            super().build_extensions()

    return ParallelBuild


def options() -> dict:
    if not os.environ.get("MIRKIT_COMPILE"):
        return {}
    if {"egg_info", "dist_info", "sdist"}.intersection(sys.argv):
        # pip first asks what the build needs, and installs that.
        return {"setup_requires": ["mypy>=2.5,<3", "types-PyYAML"]}
    return {"ext_modules": compiled_modules(), "cmdclass": {"build_ext": parallel_build()}}


if __name__ == "__main__":
    from setuptools import setup

    setup(**options())
