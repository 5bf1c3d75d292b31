"""`mirkit llc`: read MIR, run passes and print MIR, with llc's own options."""

from __future__ import annotations

import os
import sys

from mirkit.cli import llc_options
from mirkit.cli.liberties import is_mir, option_liberties, reads_ir, stream_liberties
from mirkit.cli.llvm_options import Arguments, Setting, help_text
from mirkit.errors import MirkitError, Unsupported
from mirkit.invocation import Invocation
from mirkit.ir import Module
from mirkit.pipeline import Context, Observer, PassManager, Registry
from mirkit.pipeline.observers import EVERY_PASS, Printing, Timing, Verification, format_decision
from mirkit.pipeline.ranges import BOUNDS, passes_in_range
from mirkit.syntax import parse_module, print_module
from mirkit.syntax.documents import Outline
from mirkit.target.registry import NoTarget
from mirkit.target.triple import host_triple
from mirkit.verify.machine import BadMachineCode, check_input

# llc aborts on bad machine code, and LLVM's tests expect that with `not --crash`.
ABORTED = 134

_CHARACTERS_WORTH_A_PROCESS = 250_000
# These tell of each function as it goes, or may carry something from one to the next.
_ONE_AT_A_TIME = (
    *("debug", "lenient", "plugin", "time-passes"),
    *("print-before", "print-after", "print-before-all", "print-after-all"),
)
_NOT_MIR = "mirkit reads MIR, not LLVM IR: lower it with llc -stop-before=PASS"
_INTRODUCTION = """Usage: mirkit llc [options] FILE

Run machine passes on a MIR file, as llc does. `mirkit passes` lists them, with their options.

Example:
  mirkit llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=register-coalescer -o - test.mir
"""


def read_module(
    call: Invocation, text: str | Outline, path: str, arguments: Arguments, default_triple: str = ""
) -> Module:
    """Parse a file for the target that llc's options name."""
    module = parse_module(
        text,
        "<stdin>" if path == "-" else path,
        triple=arguments.value("mtriple") or default_triple,
        march=arguments.value("march"),
        cpu=arguments.value("mcpu"),
        features=",".join(arguments.values("mattr")),
        abi=arguments.value("target-abi"),
        target_file=arguments.value("target-file"),
        lenient=arguments.flag("lenient"),
    )
    for warning in module.warnings:
        print(f"warning: {warning}", file=call.stderr)
    for function in module:
        for option in llc_options.ATTRIBUTE_OPTIONS:
            if option.name in arguments:
                function.ir.attributes.setdefault(option.name, arguments.value(option.name))
        if "enable-subreg-liveness" in arguments:
            function.registers.tracks_subregs = arguments.flag("enable-subreg-liveness")
    return module


class Compilation:
    """One llc command line. Add to `observers` or `context.listeners` to watch it."""

    def __init__(self, call: Invocation, **settings: Setting) -> None:
        """`settings` are options that a command has parsed, such as `run_pass="greedy"`."""
        self.call = call
        self.arguments, pass_options = llc_options.parse_llc_arguments(call.args)
        for name, setting in settings.items():
            self.arguments.add(name.replace("_", "-"), setting)
        self.path = llc_options.input_path(self.arguments)
        self.context = Context(self.arguments.given, call.stderr)
        registry = self._registry = Registry(self.arguments.values("plugin"))
        self.passes = [
            step
            for names in self.arguments.values("run-pass")
            for step in registry.create(names, self.context)
        ]
        registry.check_options(pass_options, self.passes, [o.name for o in llc_options.OPTIONS])
        is_checked = any(map(self.arguments.flag, ("validate", "verify-machineinstrs")))
        self.context.is_llc_text = len(self.passes) == 1 and not (settings or is_checked)
        self.observers: list[Observer] = []
        if self.arguments.flag("debug"):
            self.context.listeners.append(lambda d: print(format_decision(d), file=call.stderr))

    def _chosen_observers(self) -> list[Observer]:
        arguments = self.arguments
        observers: list[Observer] = []
        if arguments.flag("verify-machineinstrs"):
            observers.append(Verification())
        before, after = (
            EVERY_PASS if arguments.flag(f"{option}-all") else arguments.values(option)
            for option in ("print-before", "print-after")
        )
        return [*observers, Printing(self.call.stderr, before, after)]

    def run(self, text: str) -> Module:
        """Read and verify the input's text, and run the passes on it."""
        return self.run_passes(self.verified(self.read(text)))

    def read(self, text: str | Outline) -> Module:
        if (self.arguments.value("x") or ("ir" if self.path.endswith(".ll") else "mir")) != "mir":
            raise Unsupported(_NOT_MIR)
        return self._read(text)

    def verified(self, module: Module) -> Module:
        for warning in check_input(module, self.arguments.flag("lenient")):
            print(f"warning: {warning}", file=self.call.stderr)
        return module

    def run_passes(self, module: Module) -> Module:
        if any(bound in self.arguments for bound in BOUNDS):
            self._take_range(module)
        elif "run-pass" not in self.arguments:
            raise Unsupported("mirkit does not emit assembly: name the passes with -run-pass")
        timing = Timing()
        observers = [*self._chosen_observers(), *self.observers, timing]
        if self.arguments.flag("validate"):
            self._run_validated(module, observers)
        else:
            PassManager(self.passes, observers).run(module)
        if self.arguments.flag("time-passes"):
            print(timing.report(), file=self.call.stderr)
        return module

    def output(self, text: str) -> tuple[str, str]:
        """The text after `run`, and the triple of its functions, if it has any."""
        if (count := self._process_count(len(text))) > 1:
            from mirkit.cli.parallel import in_parallel

            if result := in_parallel(self, text, count):
                return result
        return self.described(self.run(text))

    def described(self, module: Module) -> tuple[str, str]:
        return self.text_of(module), "".join(each.target.triple for each in module.functions[:1])

    def _process_count(self, size: int) -> int:
        """A test's RUN line is not shared out by default: the tests are, already."""
        asked = self.arguments.integer("j")
        if "j" in self.arguments and asked < 1:
            raise MirkitError(f"the option '-j' takes a count of processes, not '{asked}'")
        if self.observers or any(name in self.arguments for name in _ONE_AT_A_TIME):
            return 1
        cores = (os.cpu_count() or 1) if self.call.stdout is sys.stdout else 1
        return asked or min(cores, size // _CHARACTERS_WORTH_A_PROCESS)

    def _read(self, text: str | Outline, default_triple: str = "") -> Module:
        module = read_module(self.call, text, self.path, self.arguments, default_triple)
        self._report(module.liberties)
        return module

    def _report(self, liberties: list[MirkitError]) -> None:
        """Tell of what llc would not accept; under `--strict`, refuse it."""
        if self.call.liberties is not None:
            self.call.liberties.extend(liberties)
        if liberties and self.arguments.flag("strict"):
            raise liberties[0]
        for liberty in liberties if self.call.liberties is None else ():
            print(liberty.render("warning"), file=self.call.stderr)

    def _run_validated(self, module: Module, observers: list[Observer]) -> None:
        from mirkit.pipeline.validation import Refuted, Validation

        validation = Validation(self.context, self.call.tally)
        summary = "" if self.call.tally else "validation: {}\n"
        try:
            PassManager(self.passes, [validation, *observers]).run(module)
        except Refuted as refutation:
            refutation.summary = summary.format(validation.tally)
            raise
        self.call.stderr.write(summary.format(validation.tally))
        if validation.tally.has_gaps and self.arguments.flag("strict"):
            raise MirkitError("not every pass is proved, and --strict demands that")

    def _take_range(self, module: Module) -> None:
        if "run-pass" in self.arguments:
            raise MirkitError("-run-pass cannot be used with -start-* or -stop-*")
        for function in module.functions[:1]:
            self.passes = passes_in_range(function.target, self._registry, self.context)

    def text_of(self, module: Module) -> str:
        return print_module(module, simplify=self.arguments.flag("simplify-mir"))


class _StandIn(Compilation):
    """A command line that the real llc might run too, so it is held to llc's habits."""

    note = ""
    """What an error is followed by."""

    def _read(self, text: str | Outline, default_triple: str = "") -> Module:
        if reads_ir(self.arguments) and isinstance(text, str) and text.strip() and not is_mir(text):
            raise Unsupported(_NOT_MIR)
        self._report(option_liberties(self.arguments, self._registry))
        try:
            return super()._read(text)
        except NoTarget:
            host = host_triple()
            self.note = f"note: no -mtriple is given, so the target is the host's, {host}\n"
            return super()._read(text, host)

    def write(self, result: str) -> None:
        # At a prompt these are conveniences; and with --validate, the line is not meant for llc.
        is_demanded = self.arguments.flag("strict") and not self.arguments.flag("validate")
        if is_demanded or self.call.liberties is not None:
            self._report(stream_liberties(self.arguments))
        self.call.write(self.arguments.value("o", "-"), result)


def main(call: Invocation) -> int:
    compilation = _StandIn(call)
    if compilation.arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, llc_options.OPTIONS))
        return 0
    try:
        result, _ = compilation.output(call.read(compilation.path))
    except BadMachineCode as error:
        print(error, file=call.stderr)
        return ABORTED
    except MirkitError as error:
        if isinstance(error, Unsupported):
            raise
        call.stderr.write(f"{error.render_as_llc()}\n{compilation.note}")
        return 1
    compilation.write(result)
    return 0
