"""The ways in which a run ends early."""

from mirkit.errors import MirkitError
from mirkit.ir import Instruction


class Fault(MirkitError):
    """The program did something wrong. `lane` is the thread of the wave that did, if just one."""

    def __init__(self, message: str, lane: int | None = None) -> None:
        super().__init__(message)
        self.lane = lane
        self.instr: Instruction | None = None


class OutOfSteps(MirkitError):
    """It has not ended within its limit."""
