"""The options of `mirkit llc`. A pass declares its own in `Pass.options`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.cli.llvm_options import Arguments, Option, UnknownOption, parse_arguments
from mirkit.errors import MirkitError
from mirkit.target.registry import built_in_architectures

TARGET_OPTIONS = (
    Option("mtriple", "The target's triple. By default, the IR module's.", "TRIPLE"),
    Option("march", "The architecture, in place of the triple's.", "NAME"),
    Option("mcpu", "The processor.", "NAME"),
    Option("mattr", "Features to turn on or off.", "+A,-B", comma_separated=True),
    Option("target-abi", "The ABI.", "NAME"),
    Option("target-file", "A target that you describe: YAML, or a generated description.", "FILE"),
)

VARIABLE = "MIRKIT_LLC"
# For the commands that run the user's own llc.
BUDGET_OPTION = Option("budget", "The steps that a proof by values may take (1,000,000).", "N")
PROGRAM_OPTIONS = (
    Option("llc-binary", f"Your llc. By default, ${VARIABLE}.", "PROGRAM"),
    Option("llc-timeout", "The limit for each run of it; 600 by default.", "SECONDS"),
)

# Each sets the attribute of its name on the functions that lack it.
ATTRIBUTE_OPTIONS = (
    Option("denormal-fp-math", "How denormal numbers are treated.", "MODE"),
    Option("denormal-fp-math-f32", "The same, for 32-bit floats.", "MODE"),
    Option("frame-pointer", "When to keep a frame pointer.", "WHEN"),
)

# These steer parts of llc that come before or after machine passes, or only add checks.
NO_EFFECT = (
    Option("aarch64-neon-syntax", value="STYLE"),
    Option("aarch64-stack-hazard-size", value="BYTES"),
    Option("asm-verbose"),
    Option("debug-entry-values"),
    Option("debugify-and-strip-all-safe"),
    Option("emit-call-site-info"),
    Option("enable-new-pm"),
    Option("filetype", value="TYPE"),
    Option("global-isel"),
    Option("verify-misched"),
)

OPTIONS = (
    Option("run-pass", "Run these passes in order; `none` only reads and prints.", "NAMES"),
    Option("passes", value="NAMES", alias_of="run-pass"),
    Option("p", value="NAMES", alias_of="run-pass"),
    Option(
        "start-before", "Run llc's own pipeline from this pass; `greedy,1` is the second.", "NAME"
    ),
    Option("start-after", "The same, from the pass after it.", "NAME"),
    Option("stop-before", "End that range before this pass.", "NAME"),
    Option("stop-after", "End it after this pass.", "NAME"),
    Option("o", "Write here. By default, to standard output.", "FILE"),
    Option("x", value="LANGUAGE"),
    Option("O", "The optimisation level; some passes do less at 0.", "LEVEL", joined=True),
    *TARGET_OPTIONS,
    *ATTRIBUTE_OPTIONS,
    Option("enable-subreg-liveness", "Follow liveness by lane, or not, whatever the target does."),
    Option("simplify-mir", "Leave out what can be inferred."),
    Option("verify-machineinstrs", "Run the machine verifier after each pass."),
    Option("verify-regalloc", alias_of="verify-machineinstrs"),
    Option("verify-each", alias_of="verify-machineinstrs"),
    Option("validate", "Prove that each pass kept the function's meaning."),
    BUDGET_OPTION,
    Option("strict", "Fail on what the real llc would refuse, or --validate cannot prove."),
    Option("print-before-all", "Print the function before each pass."),
    Option("print-after-all", "Print the function after each pass."),
    Option("print-before", "Print the function before these.", "NAMES", comma_separated=True),
    Option("print-after", "Print the function after these.", "NAMES", comma_separated=True),
    Option("j", "Use so many processes. By default, all cores for a large file.", "N"),
    Option("time-passes", "Report the time that each pass takes."),
    Option("debug", "Print what each pass decides, and why."),
    Option("lenient", "Read unknown opcodes, registers and targets as opaque."),
    Option("plugin", "Load the passes of this Python file, or a .rules file as a pass.", "FILE"),
    Option("rules", "Try these selection rules before the target's own.", "FILE"),
    Option("disable-gisel-legality-check", "Select even what the legaliser would have changed."),
    Option("dialect", "Follow the conventions of an older LLVM.", "NAME"),
    Option("help", "Print this help."),
    Option("h", alias_of="help"),
    *NO_EFFECT,
)


def parse_llc_arguments(args: list[str]) -> tuple[Arguments, list[str]]:
    """The arguments, and the names among them that only a pass can know."""
    options = list(OPTIONS)
    unknown_names: list[str] = []
    args = list(_with_levels_attached(args))
    while True:
        try:
            return parse_arguments(args, options), unknown_names
        except UnknownOption as unknown:
            if general := _general_name(unknown.name):
                options.append(Option(unknown.name, alias_of=general))
                continue
            unknown_names.append(unknown.name)
            options.append(Option(unknown.name, value="VALUE"))
            args = list(_with_values_attached(unknown.name, args))


def _with_levels_attached(args: list[str]) -> Iterator[str]:
    """llc takes `-O 2` and `-O=2` for `-O2`. `-j2` is apart from `-join-…`."""
    rest = iter(args)
    for arg in rest:
        if arg[:2] == "-j" and arg[2:].isdecimal():
            yield f"-j={arg[2:]}"
        else:
            yield arg + next(rest, "") if arg == "-O" else re.sub("^-O=", "-O", arg)


def _general_name(name: str) -> str:
    """The flag that a target's own flag of this name stands for, if any."""
    owners = built_in_architectures(name)
    return next((each.flags[name] for each in owners if name in each.flags), "")


def _with_values_attached(name: str, args: list[str]) -> Iterator[str]:
    """A pass's option is a flag unless `=` or a number follows it, or it names a model."""
    for arg, following in zip(args, [*args[1:], ""], strict=True):
        has_value = following.isdecimal() or name in ("code-model", "relocation-model")
        is_flag = arg in (f"-{name}", f"--{name}") and not has_value
        yield f"{arg}=" if is_flag else arg


def input_path(arguments: Arguments) -> str:
    if len(arguments.positional) > 1:
        raise MirkitError(f"llc reads one file, not {', '.join(arguments.positional)}")
    return arguments.positional[0] if arguments.positional else "-"


def is_ir(path: str) -> bool:
    return path.endswith((".ll", ".bc"))
