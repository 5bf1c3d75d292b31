"""LLVM's option syntax, for the commands that stand in for LLVM's tools.

An option has one dash or two. Its value follows `=` or is the next argument; a flag takes only
`=true`, `=false`, `=1` or `=0`. Any option may be repeated, and `--` ends the options.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mirkit.errors import MirkitError, did_you_mean

_TRUTH = {
    **dict.fromkeys(("", "1", "true", "True", "TRUE"), True),
    **dict.fromkeys(("0", "false", "False", "FALSE"), False),
}

Setting = str | bool | list[str] | None


class Option(NamedTuple):
    name: str
    help: str = ""
    """An option without help is accepted but not listed."""
    value: str = ""
    """What the help calls the value. An option without one is a flag."""
    choices: tuple[str, ...] = ()
    comma_separated: bool = False
    joined: bool = False
    """The value follows the name at once, as in `-O2` and `-DX=1`."""
    alias_of: str = ""

    @property
    def spelling(self) -> str:
        return ("-" if len(self.name) == 1 else "--") + self.name


class UnknownOption(MirkitError):
    def __init__(self, name: str, known: Iterable[str]) -> None:
        nearest = did_you_mean(f"-{name}", (f"-{other}" for other in known))
        super().__init__(f"unknown option '-{name}'{nearest}")
        self.name = name


class Arguments:
    """A parsed command line. Where one value is wanted, the last one given wins.

    `aliases` has the values that were given under an alias, by that name.
    """

    __slots__ = ("aliases", "given", "positional")

    def __init__(self) -> None:
        self.given: dict[str, list[str]] = {}
        self.aliases: dict[str, list[str]] = {}
        self.positional: list[str] = []

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def add(self, name: str, setting: Setting) -> None:
        """Take a value that is already parsed. One that is empty or false was not given."""
        if setting:
            values = setting if isinstance(setting, list) else ["" if setting is True else setting]
            self.given[name] = [*values, *self.values(name)]

    def values(self, name: str) -> list[str]:
        return self.given.get(name, [])

    def value(self, name: str, default: str = "") -> str:
        return self.given[name][-1] if name in self.given else default

    def flag(self, name: str, default: bool = False) -> bool:
        return _TRUTH[self.value(name)] if name in self.given else default

    def integers(self, name: str) -> list[int]:
        """The option's values, each of which must be a whole number that is not negative."""
        for text in self.values(name):
            if not text.isdecimal() or len(text) > len(str(2**64)):
                raise MirkitError(f"option '-{name}' needs a whole number, not '{text}'")
        return [int(text) for text in self.values(name)]

    def integer(self, name: str, default: int = 0) -> int:
        return self.integers(name)[-1] if name in self.given else default

    def seconds(self, name: str, default: float = 0) -> float:
        text = self.value(name)
        if name in self.given and not re.fullmatch(r"\d{1,8}(\.\d+)?", text):
            raise MirkitError(f"--{name} takes a number of seconds, not '{text}'")
        return float(text or default)


def parse_arguments(args: Iterable[str], options: Iterable[Option]) -> Arguments:
    """Raises `UnknownOption`, or a `MirkitError` for a missing or wrong value."""
    known = {option.name: option for option in options}
    parsed = Arguments()
    rest = iter(args)
    for arg in rest:
        if arg == "--":
            parsed.positional.extend(rest)
        elif arg == "-" or not arg.startswith("-"):
            parsed.positional.append(arg)
        else:
            option, text = _read_option(arg[1:].removeprefix("-"), rest, known)
            values = text.split(",") if option.comma_separated else [text]
            for value in values:
                _check_value(option, value)
            parsed.given.setdefault(option.alias_of or option.name, []).extend(values)
            if option.alias_of:
                parsed.aliases.setdefault(option.name, []).extend(values)
    return parsed


def split_options(args: Sequence[str], options: Sequence[Option]) -> tuple[Arguments, list[str]]:
    """Read these options and the files. The other words are llc's, and stay as they are.

    A word after one of llc's options that has no `=` is its value, unless it is a file.
    """
    known = {option.name: option for option in options}
    own: list[str] = []
    others: list[str] = []
    rest, may_be_value = iter(args), False
    for arg in rest:
        name, equals, _ = arg.lstrip("-").partition("=")
        is_option = arg.startswith("-") and arg != "-"
        if arg == "--":
            own += [arg, *rest]
        elif is_option and name in known:
            own.append(arg)
            if known[name].value and not equals:
                own += [value for value in [next(rest, None)] if value is not None]
        elif is_option or (may_be_value and not _is_file(arg)):
            others.append(arg)
        else:
            own.append(arg)
        may_be_value = is_option and name not in known and not equals
    return parse_arguments(own, options), others


def _is_file(word: str) -> bool:
    return word == "-" or word.endswith((".mir", ".ll", ".bc")) or os.path.isfile(word)


def _read_option(word: str, rest: Iterator[str], known: dict[str, Option]) -> tuple[Option, str]:
    name, equals, text = word.partition("=")
    option = known.get(name)
    if option is None or option.joined:
        option = next((o for o in known.values() if o.joined and word.startswith(o.name)), None)
        if option is None:
            raise UnknownOption(name, known)
        if word != option.name:
            return option, word.removeprefix(option.name)
    elif equals or not option.value:
        return option, text
    elif (following := next(rest, None)) is not None:
        return option, following
    raise MirkitError(f"option '{option.spelling}' needs a value: {_usage(option)}")


def _check_value(option: Option, value: str) -> None:
    if not option.value and value not in _TRUTH:
        raise MirkitError(f"option '{option.spelling}' is true, false, 1 or 0, not '{value}'")
    if option.choices and value not in option.choices:
        choices = ", ".join(option.choices)
        raise MirkitError(f"option '{option.spelling}' is one of {choices}, not '{value}'")


def _usage(option: Option) -> str:
    separator = "=" if option.value and not option.joined else ""
    return option.spelling + separator + option.value


def help_text(introduction: str, options: Sequence[Option]) -> str:
    """The text of `--help`: the introduction, then a table of the options that have help."""
    import textwrap

    listed = [option for option in options if option.help]
    column = max(len(_usage(option)) for option in listed) + 4
    lines = [introduction.rstrip(), "", "Options:"]
    for option in listed:
        choices = f" One of: {', '.join(option.choices)}." if option.choices else ""
        head = f"  {_usage(option)}".ljust(column)
        lines += textwrap.wrap(
            option.help + choices, 100, initial_indent=head, subsequent_indent=" " * column
        )
    return "\n".join(lines) + "\n"
