"""How many registers a function may use, and how many waves then run at once.

The waves on an execution unit share its register files, so the fewer registers a wave takes, the
more waves fit: that number is the *occupancy*. Registers are handed out in granules. All waves of
a work group must fit on one compute unit together, so the largest work group sets a least
occupancy, and that caps the registers. Attributes may ask for a higher one, or for fewer registers.
"""

from collections.abc import Mapping
from functools import cache

from mirkit.errors import MirkitError
from mirkit.ir import MachineFunction
from mirkit.target import Target
from mirkit.target.features import split_flags

from .subtarget import generation, wave_size

GRAPHICS_STAGES = ("amdgpu_vs", "amdgpu_ls", "amdgpu_hs", "amdgpu_es", "amdgpu_gs", "amdgpu_ps")
KERNELS = ("amdgpu_kernel", "spir_kernel")
ENTRY_POINTS = (*KERNELS, *GRAPHICS_STAGES, "amdgpu_cs")

_LARGEST_WORK_GROUP = 1024
_TRAP_HANDLER_SGPRS = 16
_SGPRS_WITH_INIT_BUG = 96
_AGPRS = 256
_LOCAL_MEMORY_FEATURE = "addressablelocalmemorysize"


def _round_down(value: int, step: int) -> int:
    return value - value % step


def _divide_up(value: int, step: int) -> int:
    return -(-value // step)


def special_sgprs(target: Target, uses_vcc: bool, uses_flat_scratch: bool) -> int:
    """Before gfx10, FLAT_SCRATCH and XNACK_MASK take from the SGPRs as VCC does."""
    if generation(target) >= 10:
        return 2 * uses_vcc
    if uses_flat_scratch or target.has_feature("architected-flat-scratch"):
        return 6 if generation(target) >= 8 else 4
    switches = [flag for flag in split_flags(target.requested_features) if flag[1:] == "xnack"]
    has_xnack = target.has_feature("xnack-support") and switches[-1:] != ["-xnack"]
    return 4 if has_xnack else 2 * uses_vcc


class ProcessorLimits:
    """The sizes of a processor's register files and compute units."""

    def __init__(self, target: Target, dynamic_vgpr_block: int = 0) -> None:
        has = target.has_feature
        self.generation = generation(target)
        self.wave_size = wave_size(target)
        self.has_agprs = has("mai-insts")
        self.has_unified_file = has("gfx90a-insts")
        """Whether VGPRs and AGPRs come out of one budget."""
        self.has_init_bug = has("sgpr-init-bug")
        self._trap_sgprs = _TRAP_HANDLER_SGPRS if has("trap-handler") else 0

        scale = 64 // self.wave_size
        self.architectural_vgprs = 512 * scale if has("1024-addressable-vgprs") else 256
        self.addressable_vgprs = self.architectural_vgprs
        if self.has_unified_file:
            self.max_waves, self.total_vgprs, self.vgpr_granule = 8, 512, 8
            self.addressable_vgprs = 512
        elif self.generation < 10:
            self.max_waves, self.total_vgprs, self.vgpr_granule = 10, 256, 4 * scale
        elif has("allocate1_5xvgprs"):
            self.max_waves, self.total_vgprs, self.vgpr_granule = 16, 768 * scale, 12 * scale
        elif has("gfx10-3-insts"):
            self.max_waves, self.total_vgprs, self.vgpr_granule = 16, 512 * scale, 8 * scale
        else:
            self.max_waves, self.total_vgprs, self.vgpr_granule = 20, 512 * scale, 4 * scale
        if dynamic_vgpr_block and not self.has_unified_file:
            self.vgpr_granule = dynamic_vgpr_block
            self.addressable_vgprs = 8 * dynamic_vgpr_block

        addressable = 106 if self.generation >= 10 else 102 if self.generation >= 8 else 104
        self.addressable_sgprs = _SGPRS_WITH_INIT_BUG if self.has_init_bug else addressable

        spans_two_units = self.generation >= 10 and not has("cumode")
        is_halved = self.generation >= 10 and has("cumode") and not has("gfx1250-insts")
        self.execution_units = 2 if is_halved else 4
        self._barriers = 32 if spans_two_units else 16
        sizes = [
            int(name.removeprefix(_LOCAL_MEMORY_FEATURE))
            for name in target.features
            if name.startswith(_LOCAL_MEMORY_FEATURE)
        ]
        self.local_memory = max(sizes, default=32768) * (2 if spans_two_units else 1)

    def max_vgprs(self, waves: int) -> int:
        """The most that still let so many waves run."""
        share = _round_down(self.total_vgprs // waves, self.vgpr_granule)
        return min(share, self.addressable_vgprs)

    def min_vgprs(self, waves: int) -> int:
        """The fewest that keep more waves from running."""
        waves = max(waves, self.occupancy_with_vgprs(self.addressable_vgprs))
        share, next_share, least = (
            _round_down(self.total_vgprs // count, self.vgpr_granule)
            for count in (waves, waves + 1, self.max_waves)
        )
        if waves >= self.max_waves or share == least:
            return 0
        return min(1 + min(share - self.vgpr_granule, next_share), self.addressable_vgprs)

    def max_sgprs(self, waves: int) -> int:
        """The most that still let so many waves run, with VCC and the other special ones."""
        if self.generation >= 10:
            return 108
        return min(self._sgpr_share(waves), 112 if self.generation >= 8 else self.addressable_sgprs)

    def min_sgprs(self, waves: int) -> int:
        if self.generation >= 10 or waves >= self.max_waves:
            return 0
        return min(self._sgpr_share(waves + 1) + 1, self.addressable_sgprs)

    def _sgpr_share(self, waves: int) -> int:
        total, granule = (800, 16) if self.generation >= 8 else (512, 8)
        return _round_down(max(total // waves - self._trap_sgprs, 0), granule)

    def combined_vgprs(self, vgprs: int, agprs: int) -> int:
        """What a wave with both kinds takes from the vector file."""
        if self.has_unified_file and agprs:
            return 4 * _divide_up(vgprs, 4) + agprs
        return max(vgprs, agprs)

    def occupancy_with_vgprs(self, count: int) -> int:
        granules = max(_divide_up(count, self.vgpr_granule), 1)
        return min(max(self.total_vgprs // (granules * self.vgpr_granule), 1), self.max_waves)

    def occupancy_with_sgprs(self, count: int) -> int:
        """`count` includes VCC and the other special registers."""
        if self.generation >= 10:
            return self.max_waves
        steps = (80, 88, 100) if self.generation >= 8 else (48, 56, 64, 72, 80)
        return min(10 - sum(count > step for step in steps), self.max_waves)

    def occupancy_with_work_groups(self, sizes: tuple[int, int], local_bytes: int) -> int:
        """The best that work groups between these sizes, with so much local memory, allow."""
        slots = self.max_waves * self.execution_units
        by_memory = self.local_memory // max(local_bytes, 1)

        def groups_of(waves: int) -> int:
            return min(slots // waves, by_memory, slots if waves == 1 else self._barriers)

        fewest, most = (_divide_up(size, self.wave_size) for size in sizes)
        groups = groups_of(fewest)
        resident = groups_of(most) * most
        if resident < groups * fewest:
            resident = groups * min(slots // groups, most)
        return min(max(_divide_up(resident, self.execution_units), 1), self.max_waves)


_processor_limits = cache(ProcessorLimits)


class FunctionLimits:
    """What a function's attributes and calling convention leave it.

    `sgprs`, `vgprs` and `agprs` are how many of each, from number 0 up, may be allocated.
    `waves` is the least and the most occupancy that it aims at, and `work_group_waves` the least
    that its largest work group needs.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function
        self._attributes: Mapping[str, str] = function.ir.attributes
        self.dynamic_vgpr_block = self._dynamic_vgpr_block()
        self.processor = _processor_limits(function.target, self.dynamic_vgpr_block)
        self.work_group_sizes, self.has_work_group_sizes = self._work_group_sizes()
        self.waves, self.work_group_waves = self._waves()
        self._special_sgprs = special_sgprs(function.target, True, self._initializes_flat_scratch())
        self.sgprs = self._sgprs()
        self.vector_registers = self._vector_registers()
        self.vgprs, self.agprs = self._split_vector_registers()

    def occupancy(self, sgprs: int, vgprs: int, agprs: int = 0, local_bytes: int = 0) -> int:
        """With so many registers in use; `sgprs` includes VCC and the other special ones."""
        processor = self.processor
        sgprs = max(sgprs, _SGPRS_WITH_INIT_BUG * processor.has_init_bug)
        vectors = max(processor.combined_vgprs(vgprs, agprs), processor.min_vgprs(self.waves[1]))
        return min(
            processor.occupancy_with_work_groups(self.work_group_sizes, local_bytes),
            processor.occupancy_with_sgprs(max(sgprs, processor.min_sgprs(self.waves[1]))),
            processor.occupancy_with_vgprs(vectors),
        )

    def sgprs_at(self, waves: int) -> int:
        """How many may be allocated with so many waves, if no number of them is asked for."""
        budget = self.processor.max_sgprs(waves)
        return min(self._less_special(budget), budget)

    def _numbers(self, attribute: str, *defaults: int) -> list[int]:
        """The attribute's numbers, with the defaults for those that it leaves out."""
        text = self._attributes.get(attribute, "")
        words = [word.strip() for word in text.split(",") if word.strip()]
        if len(words) > len(defaults) or not all(word.isdecimal() for word in words):
            name = self._function.name
            raise MirkitError(f"in function '{name}': can't parse integer attribute {attribute}")
        return [*map(int, words), *defaults[len(words) :]]

    def _dynamic_vgpr_block(self) -> int:
        has = self._function.target.has_feature
        usual = (32 if has("dynamic-vgpr-block-size-32") else 16) if has("dynamic-vgpr") else 0
        (size,) = self._numbers("amdgpu-dynamic-vgpr-block-size", 0)
        return size if size in (16, 32) else usual

    def _work_group_sizes(self) -> tuple[tuple[int, int], bool]:
        is_one_wave = self._function.ir.calling_convention in GRAPHICS_STAGES
        usual = 1, self.processor.wave_size if is_one_wave else _LARGEST_WORK_GROUP
        least, most = self._numbers("amdgpu-flat-work-group-size", *usual)
        if not 1 <= least <= most <= _LARGEST_WORK_GROUP:
            return usual, False
        return (least, most), "amdgpu-flat-work-group-size" in self._attributes

    def _waves(self) -> tuple[tuple[int, int], int]:
        processor = self.processor
        local_bytes, _ = self._numbers("amdgpu-lds-size", 0, 0)
        ceiling = processor.occupancy_with_work_groups(self.work_group_sizes, local_bytes)
        lanes = processor.wave_size * processor.execution_units
        floor = min(_divide_up(self.work_group_sizes[1], lanes), ceiling)
        least, most = self._numbers("amdgpu-waves-per-eu", 1, processor.max_waves)
        if floor <= least <= ceiling and least <= most <= processor.max_waves:
            return (least, min(most, ceiling)), floor
        return (floor, ceiling), floor

    def _sgprs(self) -> int:
        processor = self.processor
        budget = processor.max_sgprs(self.waves[0])
        (asked,) = self._numbers("amdgpu-num-sgpr", budget)
        if self._special_sgprs < asked <= budget and asked >= processor.min_sgprs(self.waves[1]):
            budget = asked
        return min(self._less_special(budget), processor.max_sgprs(self.waves[0]))

    def _less_special(self, budget: int) -> int:
        processor = self.processor
        budget = _SGPRS_WITH_INIT_BUG if processor.has_init_bug else budget
        return min(budget - self._special_sgprs, processor.addressable_sgprs)

    def _initializes_flat_scratch(self) -> bool:
        target, convention = self._function.target, self._function.ir.calling_convention
        if not target.has_feature("flat-address-space") or convention not in ENTRY_POINTS:
            return False
        if target.has_feature("enable-flat-scratch") and target.has_feature("flat-scratch-insts"):
            return True
        return (
            target.triple_parts.system in ("amdhsa", "mesa3d")
            and convention in KERNELS
            and "amdgpu-no-flat-scratch-init" not in self._attributes
        )

    def _vector_registers(self) -> int:
        processor = self.processor
        budget = processor.max_vgprs(self.waves[0])
        (asked,) = self._numbers("amdgpu-num-vgpr", budget)
        if asked != budget and processor.has_unified_file:
            asked *= 2
        least = processor.min_vgprs(self.waves[1])
        return least if asked < least else min(asked, budget)

    def _split_vector_registers(self) -> tuple[int, int]:
        processor, budget = self.processor, self.vector_registers
        if not processor.has_unified_file:
            return budget, budget if processor.has_agprs else 0
        least = most = budget // 2
        if "amdgpu-agpr-alloc" in self._attributes:
            least, most = self._numbers("amdgpu-agpr-alloc", 0, budget)
            least = min(4 * _divide_up(least, 4), _AGPRS, budget)
        vgprs = min(budget - least, processor.architectural_vgprs)
        return vgprs, min(budget - vgprs, max(least, most), _AGPRS)
