"""How kernels, shaders and functions start. A run is one work-group, in one dimension."""

from __future__ import annotations

from collections.abc import Sequence

from mirkit.errors import Unsupported
from mirkit.ir import MachineFunction
from mirkit.ir.data_layout import IRType
from mirkit.ir.symbols import Parameter, Signature
from mirkit.meaning import Step, Term, concat, constant, threads
from mirkit.meaning.convention import STACK, Convention, Launch, Segment
from mirkit.meaning.passing import Assigner, Extension, Passing, Piece
from mirkit.meaning.symbols import Symbol
from mirkit.target import Target

from ..info import AmdgpuInfo
from ..limits import ENTRY_POINTS, KERNELS
from ..subtarget import wave_size
from .spaces import APERTURES, CONSTANT_32, LOCAL, PRIVATE, in_aperture, stack_shift
from .wave import info_of, set_active

_PRIVATE_SIZE = _LOCAL_SIZE = 1 << 16
_ARGUMENTS, _DISPATCH = (
    Symbol("segment", "kernel's arguments"),
    Symbol("segment", "dispatch packet"),
)
_HIDDEN = Symbol("segment", "hidden arguments")
_POINTERS = {"kernargSegmentPtr": _ARGUMENTS, "dispatchPtr": _DISPATCH, "implicitArgPtr": _HIDDEN}
_FRAMED_SYSTEMS = ("amdhsa", "amdpal", "mesa3d")


def first_argument(target: Target) -> int:
    """Its offset in the kernel's arguments."""
    return 0 if target.triple_parts.system in _FRAMED_SYSTEMS else 36


def hidden_arguments(function: MachineFunction) -> int:
    start, size = (
        first_argument(function.target),
        function.target_info(AmdgpuInfo).explicit_kernarg_size,
    )
    return start + size + -size % (8 if function.target.triple_parts.system == "amdhsa" else 4)


class AmdgpuConvention(Convention):
    link_register = "sgpr30_sgpr31"
    stack_grows_up = True
    own_spaces = 0, PRIVATE
    short_spaces = 1, 4
    objects = Segment("frame", (APERTURES[PRIVATE] << 32) + _PRIVATE_SIZE, _PRIVATE_SIZE, 0, True)

    def wave_size(self) -> int:
        return wave_size(self.target)

    def has_caller(self, function: MachineFunction) -> bool:
        is_entry = function.target_info(AmdgpuInfo).is_entry_function
        return not is_entry and function.ir.calling_convention not in ENTRY_POINTS

    def preserved_registers(self, function: MachineFunction) -> list[int]:
        if not self.has_caller(function):
            return []
        return [
            function.target_info(AmdgpuInfo).stack_ptr_offset_reg,
            *super().preserved_registers(function),
        ]

    def is_frame_lowered(self, function: MachineFunction) -> bool:
        """The saved registers are stated earlier here, when the scalar ones are saved."""
        frame = function.frame
        is_laid_out = frame.is_callee_saved_info_valid and frame.max_call_frame_size is not None
        return is_laid_out or frame.stack_size > 0

    def flat_address(self, function: MachineFunction, pointer: Term, address_space: int) -> Term:
        if address_space == CONSTANT_32:
            return concat(
                pointer, constant(function.target_info(AmdgpuInfo).high_bits_of_32_bit_address, 32)
            )
        if address_space in APERTURES:
            return in_aperture(address_space, pointer)
        if pointer.width != 64:
            raise Unsupported(f"address space {address_space} has no meaning in mirkit")
        return pointer

    def segments(self, function: MachineFunction) -> list[Segment]:
        size = function.target_info(AmdgpuInfo).lds_size
        is_known = size and all(self._local_sizes(function).values())
        return [
            Segment("private memory", APERTURES[PRIVATE] << 32, _PRIVATE_SIZE, 0, True),
            Segment("local memory", APERTURES[LOCAL] << 32, size if is_known else _LOCAL_SIZE),
            Segment(_ARGUMENTS.name, 0x6_0000_0000, hidden_arguments(function) + 1024),
            Segment(_DISPATCH.name, 0x6_1000_0000, 64),
            Segment(_HIDDEN.name, 0x6_0000_0000 + hidden_arguments(function), 0),
        ]

    def fixed_address(self, function: MachineFunction, symbol: Symbol) -> int | None:
        if symbol.kind != "global":
            return None
        if symbol.name.startswith("SCRATCH_RSRC_DWORD"):
            return 0
        end = 0
        for name, size in self._local_sizes(function).items():
            start = end + -end % function.module.globals[name].alignment
            if name == symbol.name:
                return (APERTURES[LOCAL] << 32) + start
            end = start + size
        return None

    def has_open_layout(self, function: MachineFunction) -> bool:
        """Whether selection chooses the order of the local variables, and may not choose ours."""
        sized = [name for name, size in self._local_sizes(function).items() if size]
        return len(sized) > 1 and not all(name.startswith("llvm.amdgcn.") for name in sized)

    def _local_sizes(self, function: MachineFunction) -> dict[str, int]:
        """In the order of their addresses: the module's, this kernel's, and at last the dynamic."""
        own = f"llvm.amdgcn.kernel.{function.name}.lds"
        sizes = {
            name: each.size
            for name, each in function.module.globals.items()
            if each.kind == "variable" and each.address_space == LOCAL
            if name == own or not name.startswith("llvm.amdgcn.kernel.")
        }
        order = sorted(
            sizes, key=lambda name: (not sizes[name], name != "llvm.amdgcn.module.lds", name != own)
        )
        return {name: sizes[name] for name in order}

    def locate(self, signature: Signature) -> Passing:
        convention = signature.calling_convention
        if convention in KERNELS:
            return Passing(self._kernel_arguments(signature.parameters), [])
        is_shader = convention in ENTRY_POINTS
        if signature.is_variadic or not (is_shader or convention in ("", "ccc", "fastcc")):
            raise Unsupported(f"mirkit does not know the convention '{convention or 'varargs'}'")
        if convention in ("amdgpu_ps", "amdgpu_hs", "amdgpu_gs") and not all(
            "inreg" in each.attributes for each in signature.parameters
        ):
            raise Unsupported(
                f"the hardware places the inputs of an {convention}: set its registers instead"
            )
        arguments, result = _Registers(self.target, is_shader), _Registers(self.target, is_shader)
        result.returns_by_type = is_shader
        return Passing(
            [*map(arguments.assign, signature.parameters)], result.assign(signature.result)
        )

    def _kernel_arguments(self, parameters: Sequence[Parameter]) -> list[list[Piece]]:
        pieces, end = [], 0
        for parameter in parameters:
            if parameter.pointee or "inreg" in parameter.attributes:
                raise Unsupported("mirkit passes no kernel argument by reference or in a register")
            type = parameter.type
            start = end + -end % type.alignment
            width, end = 8 * type.store_size, start + type.size
            pieces.append(
                [Piece(type.bits, width, "", first_argument(self.target) + start, Extension.ZERO)]
            )
        return pieces

    def argument_address(self, step: Step, offset: int) -> Term:
        if step.function.ir.calling_convention in KERNELS:
            return step.symbol(_ARGUMENTS) + offset
        return self.stack_address(step, offset)

    def stack_address(self, step: Step, offset: int) -> Term:
        start = constant(0, 32)
        if self.has_caller(step.function):
            start = step.read_register("sgpr32") >> stack_shift(self.target)
        return in_aperture(PRIVATE, start + offset)

    def known_registers(self, function: MachineFunction) -> dict[str, int]:
        mode = function.target_info(AmdgpuInfo).mode
        return {
            "mode": sum(is_kept << 4 + bit for bit, is_kept in enumerate(mode[2:6])),
            "src_shared_base": APERTURES[LOCAL] << 32,
            "src_private_base": APERTURES[PRIVATE] << 32,
        }

    def start(self, step: Step, launch: Launch) -> None:
        size, info = self.wave_size(), info_of(step)
        step.threads = constant((1 << min(launch.threads - launch.wave * size, size)) - 1, size)
        set_active(step, step.threads)
        values: dict[int, Term] = {}
        for name, (reg, _, mask, _) in info.argument_info.items():
            value = step.symbol(_POINTERS[name]) if name in _POINTERS else constant(0, 128)
            if name == "workItemIDX":
                value = (
                    threads.LANE + launch.wave * size
                    << (mask & -mask if mask else 1).bit_length() - 1
                )
            if reg:
                values[reg] = value.zext(128) | values.get(reg, 0)
        stack = {"sgpr32": 0} if self.has_caller(step.function) else {}
        for name, number in (self.known_registers(step.function) | stack).items():
            step.write_register(name, constant(number, 64))
        for reg, value in values.items():
            step.write_register(self.target.register_name(reg), value)
        self._describe_launch(step, launch.threads)

    def assume(self, step: Step) -> None:
        for name, number in self.known_registers(step.function).items():
            step.write_register(name, constant(number, 64))
        if self.has_caller(step.function):
            offset = step.symbol(STACK)[:20].zext(32)
            step.write_register("sgpr32", offset << stack_shift(self.target))
            return
        if resource := info_of(step).scratch_rsrc_reg:
            halves = (step.symbol(Symbol("segment", "scratch resource" + n)) for n in "01")
            step.write_register(self.target.register_name(resource), concat(*halves))
        for name, (reg, _, mask, _) in info_of(step).argument_info.items():
            spelling = self.target.register_name(reg) if reg else ""
            if reg and name in _POINTERS:
                step.write_register(spelling, step.symbol(_POINTERS[name]))
            elif reg and name.startswith("workItemID") and not mask:
                step.write_register(spelling, step.read_register(spelling) & 1023)

    def _describe_launch(self, step: Step, count: int) -> None:
        def numbers(size: int, *values: int) -> Term:
            return concat(*(constant(each, size) for each in values))

        step.store(
            step.symbol(_DISPATCH),
            concat(numbers(16, 0, 1, count, 1, 1, 0), numbers(32, count, 1, 1)),
        )
        if first_argument(self.target):
            step.store(step.symbol(_ARGUMENTS), numbers(32, 1, 1, 1, count, 1, 1, count, 1, 1))
        else:
            sizes = concat(numbers(32, 1, 1, 1), numbers(16, count, 1, 1)).zext(512)
            step.store(step.symbol(_HIDDEN), concat(sizes, numbers(16, 1)))

    def open_frame(self, step: Step) -> None:
        """The stack pointer moves past the arguments, to where those of calls go."""
        function, top = step.function, constant(0, 32)
        if self.has_caller(function):
            size = max(
                (each.offset + each.size for each in function.frame.fixed_objects), default=0
            )
            top = step.read_register("sgpr32") + (size + -size % 16 << stack_shift(self.target))
        if self.has_caller(function) or any(
            each.opcode.is_call for each in function.instructions()
        ):
            for reg in {info_of(step).stack_ptr_offset_reg, self.target.register("sgpr32")}:
                step.write_register(self.target.register_name(reg), top)


class _Registers(Assigner):
    """Each 32 bits take a register, and so does each smaller value but for a pair of halves."""

    refused_attributes = tuple(each for each in Assigner.refused_attributes if each != "inreg")

    def __init__(self, target: Target, is_shader: bool) -> None:
        super().__init__(
            target, (f"sgpr{n}" for n in range(44 * is_shader)), range(136 if is_shader else 31)
        )
        self.returns_by_type = self._is_scalar = False

    def assign(self, parameter: Parameter) -> list[Piece]:
        self._is_scalar = "inreg" in parameter.attributes
        return super().assign(parameter)

    def leaf(self, type: IRType, extension: Extension) -> list[Piece]:
        element = type.members[0] if type.kind == "vector" else type
        is_packed = element.bits == 16 and self.target.has_feature("16-bit-insts")
        if element.kind in ("half", "bfloat") and not is_packed:
            raise Unsupported("mirkit does not pass halves to a processor that has none")
        is_scalar = not element.is_float if self.returns_by_type else self._is_scalar
        group = type.bits if is_packed else element.bits
        sizes = [min(group - low, 32) for low in range(0, group, 32)] * (type.bits // group)
        return [self._word(size, extension, is_scalar) for size in sizes]

    def _word(self, size: int, extension: Extension, is_scalar: bool) -> Piece:
        if is_scalar and not self.integers:
            raise Unsupported("mirkit does not know which scalar register this is passed in")
        if is_scalar:
            return self.integer(size, 32, extension)
        if self.vectors:
            return Piece(size, 32, f"vgpr{self.vectors.pop(0)}", 0, extension)
        return self.on_stack(size, 32, 4, extension)
