"""Rebuild targets/*/*.description, as `mirkit describe` makes them, building its program once.

python tools/rebuild_descriptions.py [--llvm-config llvm-config-22] [TARGET ...]
"""

import argparse
from pathlib import Path

from mirkit.describe import describe
from mirkit.describe.variants import MODES, SAMPLINGS
from mirkit.files import write_bytes

ROOT = Path(__file__).resolve().parent.parent
TARGETS = sorted({*MODES, *SAMPLINGS})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--llvm-config", default="llvm-config-22", help="of the LLVM to describe")
    arguments = parser.parse_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"unknown target {min(unknown)}")
    folder = ROOT / "build" / Path(arguments.llvm_config).name
    for target in arguments.targets or TARGETS:
        path = ROOT / "targets" / target / f"{target}.description"
        data, agreed, tried = describe(arguments.llvm_config, target, folder)
        write_bytes(path, data)
        check = f"; LLVM's answers for {agreed} of {tried} fresh functions" if tried else ""
        print(f"{path.relative_to(ROOT)}: {len(data):,} bytes{check}", flush=True)


if __name__ == "__main__":
    main()
