"""Runs passes on generated functions, and turns each failure into a test."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import traceback
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mirkit.api import dumps
from mirkit.errors import MirkitError, Unsupported
from mirkit.hooks.fuzzing import Vocabulary
from mirkit.ir import MachineFunction, Property
from mirkit.ir.clone import clone
from mirkit.pipeline import CompositePass, Context, Observer, Pass, PassManager, Registry
from mirkit.pipeline.observers import Verification
from mirkit.pipeline.validation import Validation
from mirkit.syntax import parse_module
from mirkit.target import Target
from mirkit.testing.fuzz.generator import generate
from mirkit.testing.fuzz.generic import generate_generic
from mirkit.verify.machine import BadMachineCode, verify
from mirkit.verify.validator import Verdict, validate_function

_LLC_SECONDS = 60
_GENERIC_PASS = re.compile("legalizer|regbank|instruction-select")
_SSA_PASSES = {"livevars", "phi-node-elimination", "detect-dead-lanes", "processimpdefs"}


class Failure(NamedTuple):
    """`test` is the text of a `.mir` file that fails for as long as the fault is there."""

    name: str
    report: str
    test: str


class _FinalVerification(Verification):
    """It runs while the last pass's live intervals are still there to be checked."""

    def __init__(self, passes: Sequence[Pass]) -> None:
        self._last = passes[-1:]
        self._composite = [each.name for each in self._last if isinstance(each, CompositePass)]

    def after(self, step: Pass, function: MachineFunction) -> None:
        if step in self._last or step.name in self._composite:
            super().after(step, function)


class _StrictValidation(Validation):
    def undecided(self, passes: str, verdict: Verdict) -> None:
        raise MirkitError(f"'{passes}' is not proved\n{verdict}")


class Campaign:
    """The passes to try: mirkit's, or with `llc` those of that program.

    `options` are llc's, by name. `ssa` chooses the form of the input; by default it is the one
    that the passes need, or each in turn if they take both. The last pass's result is checked,
    or with `each_pass` that of every one. `generic` says whether the input is of generic
    instructions; by default it is if the passes need that, or change what is computed.
    """

    def __init__(
        self,
        passes: str,
        *,
        options: Mapping[str, Sequence[str]] | None = None,
        plugins: Sequence[str] = (),
        llc: str = "",
        ssa: bool | None = None,
        size: int = 30,
        each_pass: bool = False,
        generic: bool | None = None,
        target_file: str = "",
    ) -> None:
        self._target_file = target_file
        self._names = passes
        self._options = options or {}
        self._plugins = plugins
        self._llc = llc
        self._size = size
        self._each_pass = each_pass
        self._registry = Registry(plugins)
        self._passes = [] if llc else self._registry.create(passes, Context(self._options))
        if not llc:
            self._registry.check_options(self._options, self._passes)
        self._is_banked = passes.split(",")[0] == "instruction-select"
        is_needed = _GENERIC_PASS.search(passes) or not all(
            p.keeps_computations for p in self._passes
        )
        self._is_generic = bool(is_needed) if generic is None else generic
        needed = self._needed_form()
        if not llc and None not in (ssa, needed) and ssa != needed:
            raise MirkitError(
                f"'{passes}' needs input that is{'' if needed else ' not'} in SSA form"
            )
        self._ssa = needed if ssa is None else ssa

    def _needed_form(self) -> bool | None:
        if self._llc:
            return not _SSA_PASSES.isdisjoint(self._names.split(","))
        for step in self._passes:
            if Property.IS_SSA in step.requires or step.name in _SSA_PASSES:
                return True
            if Property.NO_PHIS in step.requires:
                return False
        return None

    def suits(self, target: Target) -> bool:
        vocabulary = target.hooks(Vocabulary)
        return not self._is_generic or bool(
            vocabulary.bank if self._is_banked else vocabulary.integers
        )

    def run(self, target: Target, seed: int) -> Failure | None:
        """Try the function of that seed. None if the result is well formed and proved."""
        is_ssa = seed.bit_count() % 2 == 0 if self._ssa is None else self._ssa
        if self._is_generic:
            text = self._generic_text(target, seed)
        else:
            text = generate(target, seed, ssa=is_ssa, size=self._size)
        name = f"{target.name}-{seed}.mir"
        function = self._read(text, name, target)
        for problem in verify(function)[:1]:
            chosen = shlex.join(_target_options(target))
            raise Unsupported(f"mirkit cannot generate functions for {chosen}: {problem.title}")
        if self._llc:
            report = self._try_llc(function, text)
        else:
            report = self._try_passes(function, self._each_pass)
            if report and not self._each_pass:
                # Checking after each pass is slower, but tells which one is at fault.
                report = self._try_passes(self._read(text, name, target), True) or report
        return Failure(name, report, self._test(target, text, report)) if report else None

    def _generic_text(self, target: Target, seed: int) -> str:
        first = self._names.split(",")[0]
        is_early = first in ("legalizer", "regbankselect")
        text = generate_generic(
            target, seed, is_banked=self._is_banked, size=self._size, for_legalizer=is_early
        )
        if first != "regbankselect":
            return text
        function = self._read(text, f"{target.name}-{seed}.mir", target)
        PassManager(self._registry.create("legalizer", Context())).run([function])
        return dumps(function, simplify=True)

    def _try_passes(self, function: MachineFunction, each_pass: bool) -> str:
        before = clone(function)
        observers: list[Observer] = [_FinalVerification(self._passes)]
        if each_pass:
            observers = [_StrictValidation(Context()), Verification()]
        try:
            PassManager(self._passes, observers).run([function])
        except BadMachineCode as error:
            return _without_listing(str(error))
        except MirkitError as error:
            return str(error)
        except Exception:
            # A crash is one of the faults to be found.
            return traceback.format_exc()
        return _objection(before, function)

    def _try_llc(self, function: MachineFunction, text: str) -> str:
        target = function.target
        command = [self._llc, *self._arguments(target), "-x=mir", "-o", "-"]
        try:
            done = subprocess.run(
                command, input=text, capture_output=True, text=True, timeout=_LLC_SECONDS
            )
        except subprocess.TimeoutExpired:
            return f"{self._llc} gave no answer in {_LLC_SECONDS} s"
        except OSError as error:
            raise MirkitError(f"cannot run '{self._llc}': {error.strerror}") from None
        if done.returncode:
            return f"{self._llc} exited with {done.returncode}\n{done.stderr}"
        return _objection(function, self._read(done.stdout, "<result>", target))

    def _read(self, text: str, name: str, target: Target) -> MachineFunction:
        return parse_module(
            text,
            name,
            triple=target.triple,
            cpu=target.requested_cpu,
            features=target.requested_features,
            target_file=self._target_file,
        ).functions[0]

    def _arguments(self, target: Target) -> list[str]:
        options = [f"-{n}={v}" if v else f"-{n}" for n, vs in self._options.items() for v in vs]
        passes = f"-run-pass={self._names}"
        return [*_target_options(target), passes, *options, "-verify-machineinstrs"]

    def _test(self, target: Target, text: str, report: str) -> str:
        plugins = [f"--plugin={path}" for path in self._plugins]
        files = [f"--target-file={os.path.abspath(self._target_file)}"] * bool(self._target_file)
        own = plugins if self._llc else plugins + files
        lines = [
            f"RUN: llc {shlex.join(self._arguments(target) + own)} -o %t %s",
            f"RUN: mirkit validate {shlex.join(_target_options(target) + files)} %s %t",
            "",
            *report.splitlines()[:1],
        ]
        return "".join(f"# {line}".rstrip() + "\n" for line in lines) + text


def _objection(before: MachineFunction, after: MachineFunction) -> str:
    verdict = validate_function(before, after)
    return "" if verdict else str(verdict)


def _without_listing(report: str) -> str:
    """The verifier's problems, each with the pass, but not the function that precedes them."""
    heading = report.strip().partition("\n")[0].removeprefix("# ")
    return f"{heading}: {report[report.find('*** Bad machine code') :]}"


def _target_options(target: Target) -> list[str]:
    given = {
        "mtriple": target.triple,
        "mcpu": target.requested_cpu,
        "mattr": target.requested_features,
    }
    return [f"-{name}={value}" for name, value in given.items() if value]
