"""Reading, writing and transforming MIR from Python. `mirkit` exports these functions."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping

from mirkit.files import read_text, write_text
from mirkit.ir import MachineFunction, Module
from mirkit.pipeline import Context, Observer, Pass, PassManager, Registry
from mirkit.pipeline.observers import Verification
from mirkit.syntax import parse_module, print_function, print_module
from mirkit.verify.machine import check_input


def loads(
    text: str,
    *,
    triple: str = "",
    cpu: str = "",
    features: str = "",
    abi: str = "",
    target_file: str = "",
    lenient: bool = False,
    verify: bool = True,
    filename: str = "<string>",
) -> Module:
    """Read MIR text. Without `triple`, the target is the one that its IR module names."""
    module = parse_module(
        text,
        filename,
        triple=triple,
        cpu=cpu,
        features=features,
        abi=abi,
        target_file=target_file,
        lenient=lenient,
    )
    if verify:
        module.warnings += check_input(module, lenient)
    for warning in module.warnings:
        warnings.warn(warning, stacklevel=2)
    return module


def load(
    path: str | os.PathLike[str],
    *,
    triple: str = "",
    cpu: str = "",
    features: str = "",
    abi: str = "",
    target_file: str = "",
    lenient: bool = False,
    verify: bool = True,
) -> Module:
    """Read a MIR file, as `loads` reads text."""
    return loads(
        read_text(path),
        triple=triple,
        cpu=cpu,
        features=features,
        abi=abi,
        target_file=target_file,
        lenient=lenient,
        verify=verify,
        filename=os.fspath(path),
    )


def dumps(code: Module | MachineFunction, *, simplify: bool = False) -> str:
    """The text that llc would print; with `simplify`, that of `-simplify-mir`."""
    if isinstance(code, Module):
        return print_module(code, simplify=simplify)
    return print_function(code, simplify=simplify)


def dump(
    code: Module | MachineFunction, path: str | os.PathLike[str], *, simplify: bool = False
) -> None:
    """Replace the file at `path`, atomically, with `dumps(code)`."""
    write_text(path, dumps(code, simplify=simplify))


def run_passes(
    code: Module | MachineFunction,
    passes: str | Iterable[str | type[Pass]],
    *,
    options: Mapping[str, object] | None = None,
    verify: bool = False,
    validate: bool = False,
) -> None:
    """Run passes in place. Each is a name or a class; `options` are llc's, without the dash."""
    context = Context({name: [str(value)] for name, value in (options or {}).items()})
    registry = Registry()
    steps: list[Pass] = []
    for each in [passes] if isinstance(passes, str) else passes:
        steps += registry.create(each, context) if isinstance(each, str) else [each(context)]
    registry.check_options(context.options, steps)
    observers: list[Observer] = []
    if validate:
        from mirkit.pipeline.validation import Validation

        observers.append(Validation(context))
    if verify:
        observers.append(Verification())
    PassManager(steps, observers).run(code if isinstance(code, Module) else [code])
