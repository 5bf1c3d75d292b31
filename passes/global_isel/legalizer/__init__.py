"""Rewrite generic instructions into those that the target can select."""

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass


class Legalizer(Pass):
    """Rewrite generic instructions into those that the target can select."""

    name = "legalizer"

    def run(self, function: MachineFunction) -> None:
        raise Unsupported("mirkit cannot run 'legalizer' for this target")
