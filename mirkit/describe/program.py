"""The C++ program that asks an LLVM: building it against that LLVM, and running it."""

from __future__ import annotations

import ctypes.util
import json
import os
import shlex
import shutil
import subprocess
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Final

from mirkit.errors import MirkitError

Tables = dict[str, dict[Any, Any]]

_MAJOR_VERSION: Final = "22"
_SOURCES: Final = Path(__file__).parent
_HEADER: Final = _SOURCES / "describe_target.h"
_EXTRAS: Final = _SOURCES / "describe_opcodes.cpp"
_QUOTED_LINES: Final = 12


class Program:
    """It is built in `folder` when first asked, and again only if its sources have changed.

    The extras of `describe_opcodes.cpp` need LLVM's static libraries: the shared one hides them.
    """

    def __init__(self, llvm_config: str, folder: Path, with_extras: bool = False) -> None:
        if not shutil.which(llvm_config):
            raise MirkitError(
                f"cannot run '{llvm_config}': name the llvm-config of your LLVM with "
                f"--llvm-config (on Debian it is in llvm-{_MAJOR_VERSION}-dev)"
            )
        self._llvm_config = llvm_config
        self._folder = folder
        self._with_extras = with_extras
        self._path: Path | None = None
        self.version = " ".join(self._config("--version"))

    def ask(self, *arguments: str, text: str = "") -> Tables:
        self._path = self._path or self._build()
        failure = f"LLVM {self.version} gave no answer to '{' '.join(arguments).strip()}'"
        tables: Tables = defaultdict(dict)
        for line in _output_of([str(self._path), *arguments], failure, text).splitlines():
            table, key, record = json.loads(line)
            tables[table][key] = record
        return tables

    def _config(self, *options: str) -> list[str]:
        failure = f"'{self._llvm_config} {' '.join(options)}' failed"
        return shlex.split(_output_of([self._llvm_config, *options], failure))

    def _build(self) -> Path:
        compiler, flags = _compiler(), self._compile_flags()
        self._folder.mkdir(parents=True, exist_ok=True)
        failure = f"the program that asks LLVM {self.version} does not build"
        if self.version.partition(".")[0] != _MAJOR_VERSION:
            failure += f": it is written for LLVM {_MAJOR_VERSION}"

        def compiled(source: Path) -> Path:
            has_extras = self._with_extras and source.stem == _HEADER.stem
            product = self._folder / f"{source.stem}{'_extras' * has_extras}.o"
            if _is_stale(product, [source, _HEADER]):
                options = [*flags, *["-DWITH_EXTRAS"] * has_extras, "-c", str(source)]
                _output_of([*compiler, *options, "-o", str(product)], failure)
            return product

        sources = [s for s in sorted(_SOURCES.glob("*.cpp")) if self._with_extras or s != _EXTRAS]
        libraries = self._libraries()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            objects = list(pool.map(compiled, sources))
        program = self._folder / f"{_HEADER.stem}{'_extras' * self._with_extras}"
        if _is_stale(program, objects):
            _output_of([*compiler, *map(str, objects), *libraries, "-o", str(program)], failure)
        return program

    def _compile_flags(self) -> list[str]:
        flags = self._config("--cxxflags")
        folders = [flag[2:] for flag in flags if flag.startswith("-I")]
        if not any(Path(each, "llvm/CodeGen/TargetInstrInfo.h").exists() for each in folders):
            raise MirkitError(
                f"LLVM's headers are not in {' or '.join(folders) or 'any folder that it names'}: "
                f"install them (on Debian, llvm-{_MAJOR_VERSION}-dev), or use the llvm-config of "
                "a build tree"
            )
        return flags + ["-DNDEBUG"] * (self._config("--assertion-mode") != ["ON"])

    def _libraries(self) -> list[str]:
        mode = ["--link-static"] * self._with_extras
        components = ["all-targets", "asmparser"]
        words = self._config(*mode, "--ldflags", "--libs", *components)
        words += [f"-Wl,-rpath,{folder}" for folder in self._config("--libdir")]
        # Debian's llvm-config lists Polly and system libraries that its packages do not bring.
        system = map(_installed, self._config(*mode, "--system-libs"))
        return [word for word in [*words, *system] if word and "Polly" not in word]


def _compiler() -> list[str]:
    command = shlex.split(os.environ.get("CXX") or "c++")
    if not shutil.which(command[0]):
        raise MirkitError(
            f"describing a target needs a C++ compiler, and there is no '{command[0]}': "
            "install one, or name it in CXX"
        )
    return command


def _installed(library: str) -> str:
    """The linker's word for a library of which only the run-time file may be there."""
    if not library.startswith("-l"):
        return library if os.path.exists(library) else ""
    file = ctypes.util.find_library(library[2:])
    return "" if not file else library if os.path.isabs(file) else f"-l:{file}"


def _is_stale(product: Path, sources: list[Path]) -> bool:
    return not product.exists() or any(s.stat().st_mtime > product.stat().st_mtime for s in sources)


def _output_of(command: list[str], failure: str, text: str = "") -> str:
    done = subprocess.run(command, input=text, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise MirkitError("\n".join([failure, *done.stderr.splitlines()[:_QUOTED_LINES]]))
    return done.stdout
