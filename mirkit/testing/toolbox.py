"""Which program a word of a RUN line stands for, and whether it runs in-process."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from mirkit.external.program import Llc
from mirkit.invocation import Invocation, Tool

_SUBCOMMANDS = {"llc": ["mirkit", "llc"], "FileCheck": ["mirkit", "filecheck"]}


def is_llc(words: list[str]) -> bool:
    return words[0] == "llc" or words[:2] == _SUBCOMMANDS["llc"]


class Partner(Protocol):
    """Runs the `llc` of a RUN line, in the user's own `llc` or, if `mirkit_first`, in either."""

    llc: Llc
    mirkit_first: bool

    def run(self, call: Invocation) -> tuple[int, bool]:
        """The exit status, and whether it is the real llc's."""


class Toolbox(NamedTuple):
    """The in-process tools by name, the user's own commands by name, and options for llc."""

    in_process: Mapping[str, Tool]
    commands: Mapping[str, Sequence[str]] = {}
    llc_options: Sequence[str] = ()
    partner: Partner | None = None

    def resolve(self, words: list[str]) -> tuple[Tool | None, list[str]]:
        """The tool, or None for a process, and the whole command line."""
        command = self.commands.get(os.path.basename(words[0]))
        if command is not None:
            words = [*command, *words[1:]]
            # `llc=llc` asks for the llc on the PATH.
            if words[0] != "mirkit":
                return None, words
        if is_llc(words):
            words = [*words, *self.llc_options]
        return self.in_process.get(words[0]), words

    def shell_words(self, words: list[str]) -> list[str]:
        """The command line that does the same in a user's shell."""
        tool, words = self.resolve(words)
        return [*_SUBCOMMANDS.get(words[0], words[:1]), *words[1:]] if tool else words

    def overridden_by(self, other: "Toolbox") -> "Toolbox":
        commands = {**self.commands, **other.commands}
        options = *self.llc_options, *other.llc_options
        return Toolbox(self.in_process, commands, options, other.partner or self.partner)
