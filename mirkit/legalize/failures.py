"""The two ways in which a step gives up."""


class Unable(Exception):
    """llc cannot legalise the instruction either. `-global-isel-abort` says what follows."""


class Lacking(Exception):
    """llc can legalise the instruction, and mirkit cannot. The text names what is missing."""


def require(condition: object) -> None:
    if not condition:
        raise Unable
