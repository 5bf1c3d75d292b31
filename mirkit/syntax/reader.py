"""Reads a MIR file into a `Module`."""

from __future__ import annotations

from mirkit.errors import MirkitError
from mirkit.files import check_size
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import Frame, Instruction, MachineFunction, Module, Property
from mirkit.syntax.body_reader import BodyReader
from mirkit.syntax.documents import (
    NO_DECLARATIONS,
    Document,
    Item,
    Outline,
    read_document,
    split_file,
)
from mirkit.syntax.header.declarations import read_declarations
from mirkit.syntax.header.fields import Fields
from mirkit.syntax.header.flags import settle_flags
from mirkit.syntax.header.frame import read_frame
from mirkit.syntax.header.references import read_references
from mirkit.syntax.header.unknown_keys import unknown_keys
from mirkit.syntax.instruction_reader import InstructionReader, Shapes
from mirkit.syntax.ir_module import IRModule
from mirkit.syntax.lines import Fault, strip_comment
from mirkit.syntax.schema import ItemReader
from mirkit.syntax.scope import Scope
from mirkit.syntax.source import SourceFile
from mirkit.syntax.upgrade import is_from_older_llc, upgrade
from mirkit.syntax.vocabulary import Vocabulary
from mirkit.target import Target, find_target
from mirkit.target.registry import find_target_in_file, opaque_target


def parse_module(
    text: str | Outline,
    filename: str = "<string>",
    *,
    triple: str = "",
    march: str = "",
    cpu: str = "",
    features: str = "",
    abi: str = "",
    target_file: str = "",
    lenient: bool = False,
    is_dump: bool = False,
) -> Module:
    """The target is the one that the arguments name, or else the IR's. Nothing is verified.

    If `lenient`, the names that mirkit does not know are kept as opaque ones. A dump does not
    tell which llc wrote it, so it gets the upgrades of an older one, which leave today's alone.
    """
    if isinstance(text, str):
        text = split_file(SourceFile(filename, check_size(text, filename)))
    source, ir_text, documents = text.source, text.ir_text, _read_documents(text)
    ir = IRModule(ir_text)
    triple = triple or ir.triple
    unknown: list[str] = []
    try:
        if target_file:
            target = find_target_in_file(target_file, triple or march, cpu, features, abi)
        else:
            target = find_target(triple, march, cpu, features, abi)
    except MirkitError:
        if target_file or not lenient:
            raise
        unknown.append(" ".join(filter(None, (march or triple, cpu))) or "an unnamed target")
        target = opaque_target(triple or march, cpu, features)
    module = Module(filename, ir_text, target)
    module.warnings += [] if unknown else target.architecture.feature_warnings(features)
    reader = _ModuleReader(source, module, ir, target, unknown if lenient else None, is_dump)
    module.functions += reader.read_functions(documents)
    return module


def _read_documents(outline: Outline) -> list[Document]:
    """If the file is no MIR, the error says why."""
    source, error = outline.source, None
    try:
        documents = [read_document(source, span) for span in outline.spans]
        for document in documents:
            ItemReader(source).mapping(document.header, "name")
        if outline.ir_text or documents:
            return documents
    except MirkitError as caught:
        error = caught
    from mirkit.syntax.misfits import misfit

    if error := misfit(source) or error:
        raise error
    return []


class _ModuleReader:
    """`unknown` holds the names that are opaque to every function; it is None if none may be."""

    def __init__(
        self,
        source: SourceFile,
        module: Module,
        ir: IRModule,
        target: Target,
        unknown: list[str] | None,
        is_dump: bool,
    ) -> None:
        self._is_dump = is_dump
        self._source = source
        self._module = module
        self._ir = ir
        self._target = target
        self._unknown = unknown
        self._functions: dict[str, MachineFunction] = {}
        self._shared: dict[tuple[Target, bool], tuple[Vocabulary, Shapes]] = {}

    def read_functions(self, documents: list[Document]) -> list[MachineFunction]:
        """As in llc they come in the IR's order, and one without a document is empty."""
        for document in documents:
            self._read_function(document)
        found, defined = self._functions, self._ir.definitions()
        in_order = {name: found.get(name) or self._empty(name) for name in defined}
        return list((in_order | found).values())

    def _empty(self, name: str) -> MachineFunction:
        header = Item({"name": Item(name, 0, 0)}, 0, 0)
        function = self._read_function(Document(self._source, header, NO_DECLARATIONS, []))
        function.properties = {Property.IS_SSA, Property.TRACKS_LIVENESS}
        function.frame = Frame(function)
        function.alignment = function.target.hooks(SyntaxHooks).function_alignment()
        return function

    def _read_function(self, document: Document) -> MachineFunction:
        function = self._create_function(document)
        vocabulary, shapes = self._vocabulary_of(function, document)
        scope = Scope(function, self._ir, vocabulary)
        fields = Fields(document, scope)
        self._module.liberties += unknown_keys(fields)
        read_declarations(fields)
        body = BodyReader(document, scope, fields.odd_names)
        read_frame(fields)
        try:
            body.read_contents(InstructionReader(scope, shapes))
        except MirkitError as error:
            if vocabulary.is_older and not (vocabulary.is_lenient or self._is_dump):
                error.message += " (an older llc wrote this: --lenient keeps what has changed)"
            raise
        self._check_registers(scope)
        read_references(fields)
        settle_flags(fields)
        if vocabulary.is_older and not function.opaque_names:
            self._upgrade(function)
        scope.hooks.loaded(function)
        return function

    def _upgrade(self, function: MachineFunction) -> None:
        if changed := upgrade(function):
            self._module.warnings.append(
                f"'{function.name}' is from an older LLVM: the operands of {', '.join(changed)} "
                "now have the classes and implicit uses that today's declares"
            )

    def _vocabulary_of(
        self, function: MachineFunction, document: Document
    ) -> tuple[Vocabulary, Shapes]:
        """With the shapes that were made with it. Opaque names are each function's own."""
        target, layout = function.target, self._ir.data_layout
        is_older = self._is_dump or is_from_older_llc(document.header.value)
        if self._unknown is not None:
            function.opaque_names.extend(self._unknown)
            return Vocabulary(target, layout, function.opaque_names, is_older), {}
        if (target, is_older) not in self._shared:
            self._shared[target, is_older] = Vocabulary(target, layout, None, is_older), {}
        return self._shared[target, is_older]

    def _create_function(self, document: Document) -> MachineFunction:
        items, ir = ItemReader(self._source), self._ir
        given = items.mapping(document.header)
        name = items.text(given["name"])
        if name in self._functions:
            raise items.error(f"redefinition of machine function '{name}'", given["name"])
        if ir.is_given and not ir.has_function(name):
            message = f"function '{name}' isn't defined in the provided LLVM IR"
            raise items.error(message, given["name"])
        facts = ir.function(name)
        ir.add_stand_in(name)
        try:
            target = self._target_for(facts.attributes)
        except MirkitError as error:
            raise items.error(error.message, given["name"]) from None
        function = self._functions[name] = MachineFunction(name, target, self._module)
        function.ir, function.source, function.line = facts, self._source, given["name"].line
        return function

    def _target_for(self, attributes: dict[str, str]) -> Target:
        """A function's own processor wins over llc's option; llc's features win over its own."""
        target = self._target
        cpu, features = attributes.get("target-cpu"), attributes.get("target-features")
        meant = target.hooks(SyntaxHooks).attribute_features
        features = ",".join(filter(None, [features, *(meant[a] for a in meant if a in attributes)]))
        if not (cpu or features):
            return target
        features = ",".join(filter(None, (features, target.requested_features)))
        return target.with_processor(cpu or target.requested_cpu, features)

    def _check_registers(self, scope: Scope) -> None:
        """Report every register without a usable class, at the place of the first."""
        function = scope.function
        faults = []
        for reg in function.registers.virtuals():
            entry = scope.entries[reg]
            if entry.reg_class is None:
                if entry.bank is None and entry not in scope.generic:
                    faults.append((reg, "Cannot determine class/bank of"))
            elif not entry.reg_class.is_allocatable:
                name = entry.reg_class.llvm_name
                faults.append((reg, f"Cannot use non-allocatable class '{name}' for"))
        if faults:
            messages = (
                f"{problem} virtual register {scope.entries[reg].spelling[1:]} "
                f"in function '{function.name}'"
                for reg, problem in faults
            )
            mention = next(iter(function.registers.operands(faults[0][0])), None)
            place = mention and mention.instr.position(mention.index)
            message = f"\nerror: {self._source.name}: ".join(messages)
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
