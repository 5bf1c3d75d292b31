"""`mirkit compile`. It has llc's option syntax, and hands llc the options that it does not know."""

from __future__ import annotations

import re
from collections.abc import Iterator

from mirkit.cli import real_llc
from mirkit.cli.llc_options import PROGRAM_OPTIONS, input_path, parse_llc_arguments
from mirkit.cli.llvm_options import Arguments, Option, help_text, split_options
from mirkit.errors import MirkitError
from mirkit.external.compilation import SplicedCompilation
from mirkit.external.job import Job
from mirkit.external.program import Llc
from mirkit.external.splices import Change, Kind, Splice, plan
from mirkit.external.starting import starting_point
from mirkit.invocation import Invocation
from mirkit.ir import Module
from mirkit.pipeline import Context, Observer, Pass, PassManager, Registry
from mirkit.pipeline.observers import Verification, format_decision

_OPTIONS = (
    *PROGRAM_OPTIONS,
    Option(
        "replace", "Run MINE in place of PASS. An allocator stands for all its rounds.", "PASS=MINE"
    ),
    Option("insert-before", "Run MINE before PASS. `machine-cp,1` is the second.", "PASS=MINE"),
    Option("insert-after", "Run MINE after PASS. MINE may be a list.", "PASS=MINE"),
    Option("plugin", "Load the passes of this Python file.", "FILE"),
    Option("validate", "Prove that each of mirkit's passes kept the function's meaning."),
    Option("strict", "Fail where a stop changes llc's code, or --validate cannot prove a pass."),
    Option("debug", "Print what mirkit's passes decide, and why."),
    Option("o", "Write here. By default, to standard output.", "FILE"),
    Option("filetype", "By default, obj if FILE ends in .o.", "TYPE", ("asm", "obj", "null")),
    Option("help", "Print this text."),
    Option("h", alias_of="help"),
)
_INTRODUCTION = """Usage: mirkit compile FILE --llc-binary PROGRAM [llc's options] [options]

Compile LLVM IR or MIR with your own llc, with mirkit's passes inside its pipeline.

Example:
  mirkit compile f.ll --llc-binary llc-22 -mtriple=riscv64 --replace greedy=regalloc -o f.s
"""


def main(call: Invocation) -> int:
    arguments, options = split_options(call.args, _OPTIONS)
    if arguments.flag("help"):
        call.stdout.write(help_text(_INTRODUCTION, _OPTIONS))
        return 0
    if not arguments.positional:
        raise MirkitError("compile needs a FILE of LLVM IR or MIR, or - for standard input")
    path, output = input_path(arguments), arguments.value("o", "-")
    changes = list(_changes(arguments))
    llc = real_llc.llc_of(call, arguments, "compile")
    text = call.read(path)
    options = real_llc.with_run_line_target(call, path, text, options)
    passes = _OwnPasses(call, arguments, options)
    options = passes.without_own_options(options, changes, llc)
    with real_llc.open_job(call, llc, path, text, options) as job:
        splices = plan(job.pipeline, changes, passes.create)
        if job.is_mir and not job.start:
            _choose_start(call, job, path, splices)
        compilation = SplicedCompilation(job, splices, lambda *each: passes.run(job, *each))
        file_type = arguments.value("filetype", "obj" if output.endswith(".o") else "asm")
        result = compilation.run(file_type)
    call.stderr.writelines(job.remarks)
    call.stderr.writelines(f"warning: {each}\n" for each in compilation.warnings)
    passes.conclude()
    if compilation.warnings and arguments.flag("strict"):
        raise MirkitError("a stop may have changed llc's code, and --strict forbids that")
    call.write(output, result)
    return 0


def _changes(arguments: Arguments) -> Iterator[Change]:
    for kind in Kind:
        for value in arguments.values(kind.value):
            theirs, _, mine = value.partition("=")
            if not theirs or not mine:
                raise MirkitError(f"--{kind.value} takes PASS=MINE, not '{value}'")
            yield Change(kind, theirs, mine)


def _choose_start(call: Invocation, job: Job, path: str, splices: list[Splice]) -> None:
    point, reason = starting_point(job.pipeline, job.read(job.text, path))
    if splices and splices[0].stop < point:
        point, reason = splices[0].stop, f"is meant for '{splices[0].change}'"
    real_llc.start_at(call, job, point, reason)


class _OwnPasses:
    """Runs mirkit's passes. They see llc's options too, such as `-stress-regalloc`."""

    def __init__(self, call: Invocation, arguments: Arguments, options: list[str]) -> None:
        self._call = call
        self._is_strict = arguments.flag("strict")
        shared = parse_llc_arguments(options)[0]
        context = self._context = Context(shared.given, call.stderr)
        self._registry = Registry(arguments.values("plugin"))
        if arguments.flag("debug"):
            context.listeners.append(lambda each: print(format_decision(each), file=call.stderr))
        self._observers: list[Observer] = [Verification()] * shared.flag("verify-machineinstrs")
        self._validation = None
        if arguments.flag("validate"):
            from mirkit.pipeline.validation import Validation

            self._validation = Validation(context, call.tally)
            self._observers.insert(0, self._validation)

    def create(self, names: str) -> list[Pass]:
        return self._registry.create(names, self._context)

    def without_own_options(self, options: list[str], changes: list[Change], llc: Llc) -> list[str]:
        own = {name for each in changes for step in self.create(each.mine) for name in step.options}
        names = [re.sub(r"^--?|=.*", "", option) for option in options]
        return [
            o for o, name in zip(options, names, strict=True) if name not in own or llc.knows(name)
        ]

    def run(self, job: Job, splice: Splice, module: Module) -> None:
        for function in module:
            job.progress(f"{splice.change.mine} runs on '{function.name}'")
            if function.blocks:
                PassManager(splice.passes(function), self._observers).run([function])

    def conclude(self) -> None:
        if self._validation is not None:
            if self._call.tally is None:
                print(f"validation: {self._validation.tally}", file=self._call.stderr)
            if self._validation.tally.has_gaps and self._is_strict:
                raise MirkitError("not every pass is proved, and --strict demands that")
