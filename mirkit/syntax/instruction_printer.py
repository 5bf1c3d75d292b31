"""Prints instructions and their operands as llc does."""

from __future__ import annotations

from typing import Final

from mirkit import ir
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
        self._physical: dict[int, str] = {}
        self._objects: dict[ir.StackObject, str] = {}
        self._accesses: dict[ir.MemoryOperand, str] = {}

    def instruction(self, instr: Instruction) -> str:
        opcode, operands = instr.opcode, instr.operands
        infos = () if opcode.is_variadic else opcode.operands
        shows_ties = self._verbose or _has_unusual_ties(instr)
        typed: set[int] = set()
        texts: list[str] = []
        defs = 0
        for index, operand in enumerate(operands):
            if not isinstance(operand, RegOperand):
                texts.append(self.value(instr, index))
                continue
            is_leading = defs == index and operand.is_def and not operand.is_implicit
            defs += is_leading
            text = self.register(operand, is_leading)
            if shows_ties and operand.tied is not None and not operand.is_def:
                text += f"(tied-def {operand.tied.index})"
            if operand.reg >= FIRST_VIRTUAL and (type := self._entries[operand.reg].type):
                # Operands of one type index show their type once.
                type_index = infos[index].generic_type_index if index < len(infos) else -1
                if type_index < 0 or type_index not in typed:
                    typed.add(type_index)
                    text += f"({type.text})"
            texts.append(text)
        if opcode.is_inline_asm:
            for index, comment in inline_asm_comments(instr):
                texts[index] += f" /* {comment} */"
        if instr.attachments or instr.debug_number or instr.debug_location:
            texts += _attachments(instr)
        line = f"{', '.join(texts[:defs])} = " if defs else ""
        if instr.flags:
            line += "".join(
                [f"{word} " for word, bit in flags.BY_KEYWORD.items() if instr.flags & bit]
            )
        line += f"{opcode.name} {', '.join(texts[defs:])}" if len(texts) > defs else opcode.name
        if instr.memory_operands:
            line += f" :: {', '.join([self._access(each) for each in instr.memory_operands])}"
        return line

    def register(self, operand: RegOperand, is_leading: bool) -> str:
        """Without its tie and type. A leading operand is one before the `=`."""
        reg = operand.reg
        if operand.is_implicit:
            text = "implicit-def " if operand.is_def else "implicit "
        else:
            text = "def " if operand.is_def and not is_leading else ""
        if operand.is_internal:
            text += "internal "
        if operand.is_dead:
            text += "dead "
        if operand.is_kill:
            text += "killed "
        if operand.is_undef:
            text += "undef "
        if operand.is_early_clobber:
            text += "early-clobber "
        if reg < FIRST_VIRTUAL:
            if operand.is_renamable and reg and _may_be_renamed(operand):
                text += "renamable "
            text += self._physical.get(reg) or self.physical(reg)
            return (
                f"{text}.{self._registers.subreg_name(operand.subreg)}" if operand.subreg else text
            )
        entry = self._entries[reg]
        text += f"%{entry.name or reg - FIRST_VIRTUAL}"
        if operand.subreg:
            text += f".{self._registers.subreg_name(operand.subreg)}"
        if is_leading or not entry.defs or self._verbose:
            text += f":{class_name(entry)}"
        return text

    def physical(self, reg: int) -> str:
        name = self._physical[reg] = self._registers.name(reg)
        return name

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
        if access not in self._accesses:
            self._accesses[access] = self._format_access(access)
        return self._accesses[access]

    def _format_access(self, access: ir.MemoryOperand) -> str:
        base = access.base if isinstance(access.base, str) else self.stack_object(access.base)
        place = f"{preposition(access.is_load, access.is_store)} {base or 'unknown-address'}"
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
            bool(base or access.offset) and place + _offset(access.offset),
        ]
        details = [
            access.size not in (0, access.alignment) and f"align {access.alignment}",
            access.alignment != access.base_alignment and f"basealign {access.base_alignment}",
            *(f"!{kind} {node}" for kind, node in access.metadata),
            access.address_space != 0 and f"addrspace {access.address_space}",
        ]
        head = " ".join(word for word in words if isinstance(word, str) and word)
        return f"({', '.join([head, *(each for each in details if isinstance(each, str))])})"


def class_name(entry: ir.RegisterEntry) -> str:
    kind = entry.reg_class or entry.bank
    return "_" if kind is None else kind.name


def _offset(value: int) -> str:
    return f" {'-' if value < 0 else '+'} {abs(value)}" if value else ""


def _may_be_renamed(operand: RegOperand) -> bool:
    opcode = operand.instr.opcode
    return not (
        opcode.has_extra_def_alloc_req if operand.is_def else opcode.has_extra_src_alloc_req
    )


def _has_unusual_ties(instr: Instruction) -> bool:
    """Whether its ties differ from those that the opcode declares."""
    infos = instr.opcode.operands
    for operand in instr.reg_operands:
        if operand.tied is not None and not operand.is_def:
            index = operand.index
            if index >= len(infos) or infos[index].tied_to != operand.tied.index:
                return True
    return False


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
