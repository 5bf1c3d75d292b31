"""Branches, calls and returns."""

from mirkit.meaning import Step, Table

TABLE = Table()


@TABLE.meaning("PseudoRET")
def _return(step: Step) -> None:
    step.leave()


@TABLE.meaning("Pseudo(CALL|TAIL)(?:Indirect(?:NonX7|X7)?)?")
def _call(step: Step, name: str) -> None:
    step.call(step.read(0), is_tail=name == "TAIL")


@TABLE.meaning("ADJCALLSTACK(DOWN|UP)")
def _call_frame(step: Step, direction: str) -> None:
    size = step.imm(0) + -step.imm(0) % 16
    step.move_stack(-size if direction == "DOWN" else size)
