"""Prints instructions and their operands as llc does."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any, Final

from mirkit import ir
from mirkit.description import Opcode, RegisterMask
from mirkit.description.lazy import Lazy
from mirkit.hooks.syntax import SyntaxHooks
from mirkit.ir import FIRST_VIRTUAL, ImmOperand, Instruction, MachineFunction, RegOperand, flags
from mirkit.ir.operands import FIRST_OPAQUE
from mirkit.syntax.access_reader import preposition
from mirkit.syntax.asm_comments import inline_asm_comments
from mirkit.syntax.names import format_float, quote

_ATTACHMENTS: Final = (
    *("pre-instr-symbol", "post-instr-symbol", "heap-alloc-marker", "pcsections", "mmra"),
    *("cfi-type", "deactivation-symbol"),
)
_SUBREG_OPERAND: Final = {"EXTRACT_SUBREG": 2, "INSERT_SUBREG": 3, "SUBREG_TO_REG": 3}
_LISTED_REGISTERS: Final = 33


class InstructionPrinter:
    """Serves one function while it does not change.

    `verbose` is the form of llc's messages: each register with its class, and every tie.
    """

    def __init__(self, function: MachineFunction, verbose: bool = False) -> None:
        self._function = function
        self._registers = function.registers
        self._target = function.target
        self._entries = function.registers.entries
        self._hooks = function.target.hooks(SyntaxHooks)
        self._verbose = verbose
        self._names: dict[int, str] = {}
        self._has_types = False
        """Whether a register of the current instruction has a type."""
        self._spells_immediates = Lazy(self._has_special_immediates)
        self._objects: dict[ir.StackObject, str] = {}

    def instruction(self, instr: Instruction) -> str:
        opcode = instr.opcode
        texts: list[str] = []
        defs = 0
        is_leading = True
        shows_ties, self._has_types = self._verbose, False
        for operand in instr.operands:
            if isinstance(operand, RegOperand):
                if is_leading:
                    is_leading = operand.is_def and not operand.is_implicit
                    defs += is_leading
                if operand.tied is not None and not (operand.is_def or shows_ties):
                    shows_ties = not _is_declared_tie(instr, len(texts), operand.tied)
                texts.append(self.register(operand, is_leading))
                continue
            is_leading = False
            if isinstance(operand, ImmOperand) and not (
                operand.target_flags or self._spells_immediates[opcode]
            ):
                texts.append(str(operand.value))
            else:
                texts.append(self.value(instr, len(texts)))
        if shows_ties or self._has_types or opcode.is_inline_asm:
            self._annotate(instr, texts, shows_ties)
        if instr.attachments or instr.debug_number or instr.debug_location:
            texts += _attachments(instr)
        name = _keywords(instr.flags) + opcode.name if instr.flags else opcode.name
        if defs:
            name = f"{texts[0] if defs == 1 else ', '.join(texts[:defs])} = {name}"
            del texts[:defs]
        line = f"{name} {', '.join(texts)}" if texts else name
        if instr.memory_operands:
            return f"{line} :: {', '.join(map(self._access, instr.memory_operands))}"
        return line

    def _annotate(self, instr: Instruction, texts: list[str], shows_ties: bool) -> None:
        """Add the ties, types and comments to the operands' texts."""
        infos = () if instr.opcode.is_variadic else instr.opcode.operands
        typed: set[int] = set()
        for index, operand in enumerate(instr.operands):
            if not isinstance(operand, RegOperand):
                continue
            if shows_ties and operand.tied is not None and not operand.is_def:
                texts[index] += f"(tied-def {operand.tied.index})"
            if operand.reg >= FIRST_VIRTUAL and (type := self._entries[operand.reg].type):
                # Operands of one type index show their type once.
                type_index = infos[index].generic_type_index if index < len(infos) else -1
                if type_index < 0 or type_index not in typed:
                    typed.add(type_index)
                    texts[index] += f"({type.text})"
        if instr.opcode.is_inline_asm:
            for index, comment in inline_asm_comments(instr):
                texts[index] += f" /* {comment} */"

    def register(self, operand: RegOperand, is_leading: bool) -> str:
        """Without its tie and type. A leading operand is one before the `=`."""
        reg = operand.reg
        text = self._names.get(reg)
        if reg < FIRST_VIRTUAL:
            text = text or self.physical(reg)
            if operand.is_renamable and reg:
                opcode, is_def = operand.instr.opcode, operand.is_def
                if not (
                    opcode.has_extra_def_alloc_req if is_def else opcode.has_extra_src_alloc_req
                ):
                    text = f"renamable {text}"
            if operand.subreg:
                text = f"{text}.{self._registers.subreg_name(operand.subreg)}"
        else:
            entry = self._entries[reg]
            if text is None:
                text = self._names[reg] = f"%{entry.name or reg - FIRST_VIRTUAL}"
            if entry.type is not None:
                self._has_types = True
            if operand.subreg:
                text = f"{text}.{self._registers.subreg_name(operand.subreg)}"
            if is_leading or not entry.defs or self._verbose:
                kind = entry.reg_class or entry.bank
                text = f"{text}:{'_' if kind is None else kind.name}"
        if operand.is_early_clobber:
            text = f"early-clobber {text}"
        if operand.is_undef:
            text = f"undef {text}"
        if operand.is_kill:
            text = f"killed {text}"
        if operand.is_dead:
            text = f"dead {text}"
        if operand.is_internal:
            text = f"internal {text}"
        if operand.is_implicit:
            return f"implicit-def {text}" if operand.is_def else f"implicit {text}"
        return f"def {text}" if operand.is_def and not is_leading else text

    def physical(self, reg: int) -> str:
        name = self._names.get(reg)
        if name is None:
            name = self._names[reg] = self._registers.name(reg)
        return name

    def _has_special_immediates(self, opcode: Opcode) -> bool:
        names_subregs = opcode.name == "REG_SEQUENCE" or opcode.name in _SUBREG_OPERAND
        return names_subregs or opcode.name.startswith(self._hooks.annotated_opcodes)

    def stack_object(self, item: ir.StackObject) -> str:
        if item not in self._objects:
            frame = self._function.frame
            for number, each in enumerate(frame.objects):
                self._objects[each] = f"%stack.{number}{'.' if each.name else ''}{each.name}"
            for number, each in enumerate(reversed(frame.fixed_objects)):
                self._objects[each] = f"%fixed-stack.{number}"
        return self._objects[item]

    def value(self, instr: Instruction, index: int) -> str:
        """An operand that is not a register."""
        operand = instr.operands[index]
        if not isinstance(operand, ImmOperand):
            return self._other(operand)
        value, name = operand.value, instr.opcode.name
        if (name == "REG_SEQUENCE" and index % 2 == 0) or _SUBREG_OPERAND.get(name) == index:
            known = 0 < value < self._target.num_subreg_indices or self._is_opaque(value)
            return f"%subreg.{self._registers.subreg_name(value) if known else value}"
        is_annotated = name.startswith(self._hooks.annotated_opcodes)
        text = (is_annotated and self._hooks.format_immediate(instr, index, value)) or str(value)
        return self._target_flags(operand.target_flags) + text if operand.target_flags else text

    def _listed_mask(self, mask: RegisterMask) -> str:
        regs = sorted(mask.preserved)
        rest = len(regs) - _LISTED_REGISTERS
        words = [
            *map(self.physical, regs[:_LISTED_REGISTERS]),
            *[f"and {rest} more..."] * (rest > 0),
        ]
        return f"<regmask{''.join(' ' + word for word in words)}>"

    def _other(self, operand: ir.Operand) -> str:
        if isinstance(operand, ir.BlockOperand):
            return f"{self._target_flags(operand.target_flags)}{operand.block}"
        if isinstance(operand, ir.IntOperand):
            truth = operand.size == 1 and ("true" if operand.value else "false")
            return f"i{operand.size} {truth or operand.value}"
        if isinstance(operand, ir.FloatOperand):
            return format_float(operand)
        if isinstance(operand, ir.FrameOperand):
            return self.stack_object(operand.object)
        if isinstance(operand, ir.SymbolOperand):
            return (
                self._target_flags(operand.target_flags) + operand.symbol + _offset(operand.offset)
            )
        if isinstance(operand, ir.MaskOperand):
            mask = operand.mask
            if self._verbose:
                return self._listed_mask(mask)
            return (
                mask.name
                or f"CustomRegMask({','.join(map(self.physical, sorted(mask.preserved)))})"
            )
        if isinstance(operand, ir.IntrinsicOperand):
            return f"intrinsic(@{operand.name})"
        if isinstance(operand, ir.PredicateOperand):
            return f"{'float' if operand.is_float else 'int'}pred({operand.name})"
        if isinstance(operand, ir.ShuffleMaskOperand):
            elements = ("undef" if each == -1 else str(each) for each in operand.elements)
            return f"shufflemask({', '.join(elements)})"
        if isinstance(operand, ir.MetadataOperand):
            return operand.text
        if isinstance(operand, ir.CFIOperand):
            numbers = [
                f"0x{n:02x}" if operand.directive == "escape" else str(n) for n in operand.numbers
            ]
            arguments = [*map(self.physical, operand.registers), *numbers]
            return f"{operand.directive} {', '.join(arguments)}"
        if isinstance(operand, ir.InstrRefOperand):
            return f"dbg-instr-ref({operand.instruction}, {operand.operand})"
        if isinstance(operand, ir.LiveOutOperand):
            return f"liveout({', '.join(map(self.physical, operand.registers))})"
        assert isinstance(operand, ir.LaneMaskOperand)
        return f"lanemask(0x{operand.lanes:016X})"

    def _is_opaque(self, number: int) -> bool:
        return 0 <= number - FIRST_OPAQUE < len(self._registers.opaque_names)

    def _target_flags(self, value: int) -> str:
        if not value:
            return ""
        if self._is_opaque(value):
            return f"target-flags({self._registers.opaque_names[value - FIRST_OPAQUE]}) "
        masks = self._target.bitmask_operand_flags
        direct = value
        for bits in masks.values():
            direct &= ~bits
        names = [name for name, each in self._target.direct_operand_flags.items() if each == direct]
        names = names[:1] if direct else []
        names += [name for name, bits in masks.items() if bits and value & bits == bits]
        return f"target-flags({', '.join(names)}) "

    def _access(self, access: ir.MemoryOperand) -> str:
        base = access.base if isinstance(access.base, str) else self.stack_object(access.base)
        before, after = _around_base(access[:3], access[4:], bool(base))
        return f"{before}{base}{after}"


@lru_cache(maxsize=1 << 12)
def _around_base(head: tuple[Any, ...], tail: tuple[Any, ...], has_base: bool) -> tuple[str, str]:
    """The text before and after the base, of a memory operand with these other fields."""
    access = ir.MemoryOperand._make((*head, "", *tail))
    scope = quote(access.sync_scope).strip('"') if access.sync_scope else ""
    words = [
        access.is_volatile and "volatile",
        access.is_non_temporal and "non-temporal",
        access.is_dereferenceable and "dereferenceable",
        access.is_invariant and "invariant",
        *(f'"{flag}"' for flag in access.target_flags),
        access.is_load and "load",
        access.is_store and "store",
        scope and f'syncscope("{scope}")',
        access.ordering,
        access.failure_ordering,
        f"({access.type.text})" if access.type else "unknown-size",
    ]
    if has_base or access.offset:
        place = preposition(access.is_load, access.is_store)
        words.append(f"{place} " if has_base else f"{place} unknown-address")
    details = [
        access.size not in (0, access.alignment) and f", align {access.alignment}",
        access.alignment != access.base_alignment and f", basealign {access.base_alignment}",
        *(f", !{kind} {node}" for kind, node in access.metadata),
        access.address_space != 0 and f", addrspace {access.address_space}",
    ]
    before = " ".join(word for word in words if isinstance(word, str) and word)
    after = "".join(detail for detail in details if isinstance(detail, str))
    return f"({before}", f"{_offset(access.offset)}{after})"


@cache
def _keywords(bits: int) -> str:
    return "".join(f"{word} " for word, bit in flags.BY_KEYWORD.items() if bits & bit)


def class_name(entry: ir.RegisterEntry) -> str:
    kind = entry.reg_class or entry.bank
    return "_" if kind is None else kind.name


def _offset(value: int) -> str:
    return f" {'-' if value < 0 else '+'} {abs(value)}" if value else ""


def _is_declared_tie(instr: Instruction, use: int, definition: RegOperand) -> bool:
    infos, operands = instr.opcode.operands, instr.operands
    declared = infos[use].tied_to if use < len(infos) else -1
    return 0 <= declared < len(operands) and operands[declared] is definition


def _attachments(instr: Instruction) -> list[str]:
    attachments = instr.attachments or {}
    texts = [
        f"{keyword} {attachments[keyword]}" for keyword in _ATTACHMENTS if keyword in attachments
    ]
    if instr.debug_number:
        texts.append(f"debug-instr-number {instr.debug_number}")
    if instr.debug_location:
        texts.append(f"debug-location {instr.debug_location}")
    return texts
