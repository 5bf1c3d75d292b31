"""Give each generic register a bank."""

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction
from mirkit.pipeline import Pass


class RegBankSelect(Pass):
    """Give each generic register a bank."""

    name = "regbankselect"

    def run(self, function: MachineFunction) -> None:
        raise Unsupported("mirkit cannot run 'regbankselect' for this target")
