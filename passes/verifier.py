"""The machine verifier as a pass."""

from mirkit.ir import MachineFunction, Property
from mirkit.pipeline import Pass
from mirkit.verify.machine import check


class MachineVerifier(Pass):
    """Stop with a report unless the function is well formed."""

    name = "machineverifier"
    changes_nothing = True

    def run(self, function: MachineFunction) -> None:
        if Property.FAILS_VERIFICATION not in function.properties:
            check(function)
