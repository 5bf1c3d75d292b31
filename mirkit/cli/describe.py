"""`mirkit describe`."""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from mirkit.errors import MirkitError
from mirkit.files import write_bytes

_SUFFIX = ".description"


def command(
    target: Annotated[
        str, typer.Argument(metavar="TARGET", help="A triple, or one of `mirkit targets`.")
    ],
    output: Annotated[
        str, typer.Option("-o", "--output", metavar="FILE", help=f"Its name ends in {_SUFFIX}.")
    ],
    llvm_config: Annotated[
        str, typer.Option(metavar="PATH", help="That of the LLVM to describe.")
    ] = "llvm-config",
) -> None:
    """Make a target's description from your own LLVM, for --target-file.

    It needs a C++ compiler (c++, or the one in CXX) and that LLVM's headers and libraries, and
    takes a minute or so.

    Example: mirkit describe --llvm-config build/bin/llvm-config msp430 -o msp430.description
    """
    from mirkit.describe import describe

    if not output.endswith(_SUFFIX):
        raise MirkitError(f"'{output}' must end in {_SUFFIX}, by which --target-file knows it")
    if not Path(output).parent.is_dir():
        raise MirkitError(f"cannot write '{output}': its folder does not exist")
    with tempfile.TemporaryDirectory(prefix="mirkit-describe-") as folder:
        data, agreed, tried = describe(llvm_config, target, Path(folder))
    write_bytes(output, data)
    check = f"; its hooks answer as LLVM's for {agreed:,} of {tried:,} fresh random functions"
    print(f"{output}: {len(data):,} bytes{check if tried else ''}")
