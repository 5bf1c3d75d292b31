"""A test's RUN lines, parsed by lit: their pipelines, llc's arguments and FileCheck's prefixes."""

import glob
import os
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from lit import ShCommands, ShUtil, TestRunner

from mirkit.errors import MirkitError, Position
from mirkit.files import read_text

# A substituted path must stay one word. While the line is parsed, the characters that mean
# something to the shell or to later substitutions are moved to a private plane of Unicode.
_HIDE = {ord(char): 0xF0000 + ord(char) for char in " \t\u00a0'\"\\|&;<>*?[%"}
_REVEAL = {hidden: plain for plain, hidden in _HIDE.items()}
_REVEAL_IN_GLOB = {hidden: glob.escape(chr(plain)) for hidden, plain in _REVEAL.items()}


class Glob(str):
    """A word with an unquoted `*` or `?`. In its `pattern`, a substituted path is plain text."""

    pattern = ""

    def files(self, folder: str) -> list[str]:
        """As in lit, the paths are absolute, and a glob that matches nothing stands for itself."""
        return sorted(glob.glob(os.path.join(glob.escape(folder), self.pattern))) or [str(self)]


class Redirect(NamedTuple):
    """`2>>log` is `Redirect(2, ">>", "log")`. The stream is None where no number is written."""

    stream: int | None
    operator: str
    target: str


class Command(NamedTuple):
    """One stage of a pipeline. `not --crash` and `env A=1` are wrappers, and not in `words`."""

    wrappers: list[str]
    words: list[str]
    redirects: list[Redirect]

    @property
    def name(self) -> str:
        """The program without its folder or version: `llc` for `/opt/bin/llc-22`."""
        if self.words[:2] == ["mirkit", "llc"]:
            return "llc"
        name = re.sub(r"^.*/|-\d+$", "", self.words[0])
        is_filecheck = name == "filecheck" or self.words[:2] == ["mirkit", "filecheck"]
        return "FileCheck" if is_filecheck else name

    @property
    def is_negated(self) -> bool:
        return "not" in self.wrappers or "!" in self.wrappers

    @property
    def args(self) -> list[str]:
        """The words after the program that `name` names."""
        is_subcommand = self.words[0] == "mirkit" and self.name != "mirkit"
        return self.words[2:] if is_subcommand else self.words[1:]

    def option_values(self, *names: str) -> list[str]:
        """The values of an LLVM-style option: `-name=x`, `--name=x`, `-name x` or `--name x`."""
        values = []
        args = iter(self.args)
        for arg in args:
            name, equals, value = arg.partition("=")
            if name.startswith("-") and name.lstrip("-") in names:
                values.append(value if equals else next(args, ""))
        return values

    @property
    def check_prefixes(self) -> list[str]:
        """The prefixes that this FileCheck command enables, in order."""
        lists = self.option_values("check-prefix", "check-prefixes")
        return [prefix for names in lists for prefix in names.split(",")] or ["CHECK"]


class Pipeline(NamedTuple):
    """Commands joined by `|`. The operator (`&&`, `||` or `;`) ties it to the pipeline before."""

    commands: list[Command]
    operator: str = ";"

    @property
    def llc(self) -> Command | None:
        """The first llc command, if there is one."""
        return next((command for command in self.commands if command.name == "llc"), None)

    @property
    def filechecks(self) -> list[Command]:
        return [command for command in self.commands if command.name == "FileCheck"]

    @property
    def check_prefixes(self) -> list[str]:
        return [prefix for command in self.filechecks for prefix in command.check_prefixes]


class RunLine(NamedTuple):
    """A RUN line with its continuations. `text` is the command line after substitution."""

    line: int
    text: str
    pipelines: list[Pipeline]


def read_run_lines(path: str, features: Collection[str] = ()) -> list[RunLine]:
    """The file's RUN lines. DEFINE and `%if` are expanded; `%s` and `%t` stay as written."""
    return expand_script(path, read_script(path), [], features)


def read_script(path: str) -> list[Any]:
    """lit's RUN, DEFINE and REDEFINE directives, whatever the test REQUIRES."""
    try:
        script = list(TestRunner._parseKeywords(path, require_script=False)["RUN:"] or [])
    except OSError as error:
        raise MirkitError(f"cannot read '{path}': {error.strerror}") from None
    except ValueError as error:
        raise MirkitError(f"{path}: {error}") from None
    if not script:
        read_text(path)  # This says if the encoding hid the directives.
    return script


def expand_script(
    path: str,
    script: Sequence[Any],
    substitutions: Iterable[tuple[str, str]],
    features: Collection[str],
    recursion_limit: int | None = None,
) -> list[RunLine]:
    """Apply lit's substitutions to the directives of the test at `path`, and parse the result."""
    try:
        lines = TestRunner.applySubstitutions(
            script, list(substitutions), dict.fromkeys(features, True), recursion_limit
        )
    except ValueError as error:
        raise MirkitError(f"{path}: {error}") from None
    return [_parse_line(path, line) for line in lines]


def as_one_word(text: str) -> str:
    """A substitution's value that stays text, even with spaces or quotes in it."""
    return text.translate(_HIDE)


def position_of(path: str, line: int) -> Position:
    """Where the RUN line that starts on this line is."""
    text = read_text(path).split("\n")[line - 1].rstrip()
    return Position(path, line, text.find("RUN:") + 1, text)


def _parse_line(path: str, marked_line: str) -> RunLine:
    # lit starts each command line with a mark such as `%dbg(RUN: at line 3)`.
    mark, _, text = marked_line.partition(")")
    number = mark.rpartition(" ")[2]
    line = int(number) if number.isdigit() else 1
    try:
        pipelines = _flatten(ShUtil.ShParser(text).parse()) if text.strip() else []
    except (ValueError, IndexError, AssertionError) as error:
        cause = str(error) if isinstance(error, ValueError) else "it is not a whole command"
        raise MirkitError(f"cannot parse this RUN line: {cause}", position_of(path, line)) from None
    return RunLine(line, text.strip().translate(_REVEAL), pipelines)


def _flatten(tree: Any) -> list[Pipeline]:
    """lit's operators have one precedence and lean left, so a list says the same as its tree."""
    pipelines = []
    while isinstance(tree, ShCommands.Seq):
        if tree.op == "&":
            raise ValueError("'&' is not part of lit's shell")
        pipelines.append(Pipeline([_command(each) for each in tree.rhs.commands], tree.op))
        tree = tree.lhs
    pipelines.append(Pipeline([_command(each) for each in tree.commands]))
    return pipelines[::-1]


def _command(parsed: Any) -> Command:
    words = [_word(arg) for arg in parsed.args]
    redirects = [
        Redirect(operator[1] if len(operator) > 1 else None, operator[0], _word(target))
        for operator, target in parsed.redirects
    ]
    start = _program_index(words)
    return Command(words[:start], words[start:], redirects)


def _word(token: Any) -> str:
    if isinstance(token, tuple):
        raise ValueError(f"syntax error near '{token[0]}'")
    written = str(token)
    word = written if written.isascii() else written.translate(_REVEAL)
    if isinstance(token, ShCommands.GlobItem):
        word = Glob(word)
        word.pattern = written.translate(_REVEAL_IN_GLOB)
    return word


def _program_index(words: list[str]) -> int:
    wrapper = ""
    for index, word in enumerate(words):
        if word in ("not", "!", "env"):
            wrapper = word
        elif wrapper == "env" and (
            "=" in word or word == "-i" or "-u" in words[index - 1 : index + 1]
        ):
            continue
        elif (wrapper, word) != ("not", "--crash"):
            return index
    if wrapper != "env":
        raise ValueError(f"'{wrapper}' needs a command to run")
    # With no command after it, `env` is the program, and prints the environment.
    return words.index("env")
