"""Reads a MIR file into a `Module`."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.ir import Instruction, MachineFunction, Module
from mirkit.syntax.body_reader import BodyReader
from mirkit.syntax.documents import Document, read_document, split_file
from mirkit.syntax.header_reader import HeaderReader
from mirkit.syntax.instruction_reader import InstructionReader
from mirkit.syntax.ir_module import IRModule
from mirkit.syntax.lines import Fault, strip_comment
from mirkit.syntax.schema import ItemReader
from mirkit.syntax.scope import Scope
from mirkit.syntax.source import SourceFile
from mirkit.syntax.template import Template
from mirkit.syntax.vocabulary import Vocabulary
from mirkit.target import Target, find_target
from mirkit.target.registry import find_target_in_file

MAX_FILE_SIZE = 1 << 27


def parse_module(
    text: str,
    filename: str = "<string>",
    *,
    triple: str = "",
    march: str = "",
    cpu: str = "",
    features: str = "",
    abi: str = "",
    target_file: str = "",
    lenient: bool = False,
) -> Module:
    """The target is the one that the arguments name, or else the IR's. Nothing is verified."""
    if len(text) > MAX_FILE_SIZE:
        raise MirkitError(f"{filename} is larger than the limit of {MAX_FILE_SIZE >> 20} MiB")
    source = SourceFile(filename, text)
    ir_text, spans = split_file(source)
    documents = [read_document(source, span) for span in spans]
    if not (ir_text or documents) or not all(_has_name(document) for document in documents):
        from mirkit.syntax.misfits import misfit

        if error := misfit(source):
            raise error
    ir = IRModule(ir_text)
    if target_file:
        target = find_target_in_file(target_file, triple or ir.triple or march, cpu, features, abi)
    else:
        target = find_target(triple or ir.triple, march, cpu, features, abi)
    reader = _ModuleReader(source, Module(filename, ir_text), ir, target)
    reader.module.warnings += target.architecture.feature_warnings(features)
    for document in documents:
        reader.read_function(document)
    return reader.module


def _has_name(document: Document) -> bool:
    return isinstance(document.header.value, dict) and "name" in document.header.value


class _ModuleReader:
    def __init__(self, source: SourceFile, module: Module, ir: IRModule, target: Target) -> None:
        self.module = module
        self._source = source
        self._ir = ir
        self._target = target
        self._items = ItemReader(source)
        self._names: set[str] = set()
        self._by_target: dict[Target, tuple[Vocabulary, dict[str, Template]]] = {}

    def read_function(self, document: Document) -> None:
        function = self._create_function(document)
        if function.target not in self._by_target:
            self._by_target[function.target] = Vocabulary(function.target, self._ir.data_layout), {}
        vocabulary, templates = self._by_target[function.target]
        scope = Scope(function, self._ir, vocabulary)
        header = HeaderReader(self._items, document, scope)
        header.read_declarations()
        body = BodyReader(self._source, document.body, scope)
        header.read_frame()
        body.read_contents(InstructionReader(scope, templates))
        self._check_registers(scope)
        header.read_references()
        header.settle_flags()
        scope.hooks.loaded(function)
        self.module.functions.append(function)

    def _create_function(self, document: Document) -> MachineFunction:
        items, ir = self._items, self._ir
        given = items.mapping(document.header, "name")
        name = items.text(given["name"])
        if name in self._names:
            raise items.error(f"redefinition of machine function '{name}'", given["name"])
        self._names.add(name)
        if ir.is_given and not ir.has_function(name):
            message = f"function '{name}' isn't defined in the provided LLVM IR"
            raise items.error(message, given["name"])
        if "body" in given and given["body"].value != "":
            raise items.error("write the body as a literal block, after 'body: |'", given["body"])
        facts = ir.function(name)
        ir.add_stand_in(name)
        function = MachineFunction(name, self._target_for(facts.attributes), self.module)
        function.ir, function.source, function.line = facts, self._source, given["name"].line
        return function

    def _target_for(self, attributes: dict[str, str]) -> Target:
        """A function's own processor wins over llc's option; llc's features win over its own."""
        target = self._target
        cpu, features = attributes.get("target-cpu"), attributes.get("target-features")
        if not (cpu or features):
            return target
        features = ",".join(filter(None, (features, target.requested_features)))
        return target.with_processor(cpu or target.requested_cpu, features)

    def _check_registers(self, scope: Scope) -> None:
        function = scope.function
        for reg in function.registers.virtuals():
            entry = function.registers.entries[reg]
            if entry.reg_class is not None and not entry.reg_class.is_allocatable:
                problem = f"Cannot use non-allocatable class '{entry.reg_class.llvm_name}' for"
            elif entry.reg_class is None and entry.bank is None and entry not in scope.generic:
                problem = "Cannot determine class/bank of"
            else:
                continue
            message = (
                f"{problem} virtual register {entry.spelling[1:]} in function '{function.name}'"
            )
            mention = next(iter(function.registers.operands(reg)), None)
            place = mention and mention.instr.position(mention.index)
            raise MirkitError(message, place or self._source.locate(function.line))


def parse_instruction(function: MachineFunction, text: str) -> Instruction:
    """A new instruction, in no block yet. Names mean what they do in the printed function.

    A virtual register that the function lacks is created, and needs its class or type.
    """
    from mirkit.syntax.printed_scope import printed_scope

    source = SourceFile("<instruction>", text.strip())
    if len(source.lines) > 1:
        raise source.error("expected one instruction, on one line", 2)
    scope = printed_scope(function)
    first_new = function.registers.virtuals().stop
    try:
        instr = InstructionReader(scope, {}).read(strip_comment(source.lines[0]), 0)
    except Fault as fault:
        raise source.error(fault.message, 1, fault.at) from None
    for reg in range(first_new, function.registers.virtuals().stop):
        entry = function.registers[reg]
        if entry.reg_class is None and entry.type is None:
            message = f"{entry.spelling} is a new register, so it needs a class or a type"
            raise source.error(message, 1, text.strip().find(entry.spelling))
    return instr
