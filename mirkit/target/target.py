"""One processor of an architecture, with its features."""

from __future__ import annotations

from collections.abc import Container, Mapping
from typing import TYPE_CHECKING, Any

from mirkit.description import Intrinsic, Opcode, RegisterClass, RegisterMask
from mirkit.description.lazy import Lazy
from mirkit.description.registers import expand_runs
from mirkit.target.choices import decide, processor_traits, unversioned
from mirkit.target.class_info import ClassInfo
from mirkit.target.features import resolve_features, split_flags
from mirkit.target.hooks import Family, Hooks, find_override
from mirkit.target.register_info import unknown
from mirkit.target.triple import Triple

if TYPE_CHECKING:
    from mirkit.description.schedule import ScheduleModel
    from mirkit.target.registry import Architecture


class Target(ClassInfo):
    """What passes ask about the machine. It knows nothing of functions; its hooks do.

    `find_target` makes one. An architecture subclasses it for the methods under "Choices".
    `features` is the set of those that are on, and `requested_features` the text that chose them.
    """

    def __init__(
        self,
        architecture: Architecture,
        triple: str,
        cpu: str = "",
        features: str = "",
        abi: str = "",
    ) -> None:
        self.architecture = architecture
        self.name = architecture.name
        self.triple = triple
        self.triple_parts = Triple(triple)
        self.requested_cpu = cpu
        self.requested_features = features
        self.requested_abi = abi
        self.description = architecture.description
        self.triple_defaults = self._find_triple_defaults()
        self._traits: frozenset[str] | None = None
        self.cpu = self.choose_cpu(cpu)
        self.features = frozenset(self.choose_features(split_flags(features)))
        self.abi = self.choose_abi(abi)
        self.mode = self.choose_mode()
        self._mode: Mapping[str, Any] = self.description.records("modes")[self.mode] or {}
        super().__init__(self.description.with_layout(self._mode.get("layout", 0)))
        self.data_layout = self.choose_data_layout()
        self.tracks_subregister_liveness: bool = self._mode.get("subregister_liveness", False)
        self._opcodes_by_name = self.description.opcodes_by_name
        self._classes_by_mode: list[int] = self._mode.get("operand_classes", [])
        self._pointer_sizes = _pointer_sizes(self.data_layout)
        self._costs: dict[int, int] = {
            reg: cost for cost, runs in self._mode.get("costs", ()) for reg in expand_runs(runs)
        }
        self._dwarf = Lazy(self._decode_dwarf)
        self._schedule_models = Lazy(self._decode_schedule_model)
        self._hooks: dict[type[Hooks], Any] = {}

    def _find_triple_defaults(self) -> Mapping[str, Any]:
        """The processor and features that the triple implies, where the description says."""
        triples, word = self.description.records("triples"), self.triple_parts.architecture
        return triples[f"{word} {unversioned(self.triple_parts.system)}"] or triples[word] or {}

    def choice(self, question: str, of_function: Container[str] = ()) -> Any:
        """LLVM's answer for this processor and a function with those traits, if it is described."""
        choices = self.description.records("choices")
        if choices[question] is None:
            return None
        self._traits = self._traits or processor_traits(self)
        return decide(choices, question, self._traits, of_function)

    # Choices. They are made in this order, and each may read the results of those before it.

    def choose_cpu(self, requested: str) -> str:
        return requested or self.triple_defaults.get("cpu") or "generic"

    def choose_features(self, flags: list[str]) -> set[str]:
        defaults = self.triple_defaults
        whole = defaults.get("features", {}).get(self.requested_cpu)
        if whole is not None:
            return resolve_features(self.description, "", "", flags, whole)
        always = defaults.get("always", ())
        return resolve_features(self.description, self.cpu, self.cpu, flags, always)

    def choose_tuning(self, requested: str) -> str:
        """The processor whose scheduling model applies. A function's `tune-cpu` is `requested`."""
        return requested or self.cpu

    def choose_abi(self, requested: str) -> str:
        return requested

    def choose_mode(self) -> str:
        """The key in the description's table of modes."""
        is_alone = self.description.records("modes")["default"] is not None
        return "default" if is_alone else self.choice("mode") or "default"

    def choose_data_layout(self) -> str:
        layout: str = self.choice("data_layout") or self._mode.get("data_layout", "")
        return layout

    # The processor

    def has_feature(self, name: str) -> bool:
        return name in self.features

    def with_processor(self, cpu: str, features: str) -> Target:
        """The same triple and ABI with another processor and features.

        As llc does for a function's attributes, it ignores the names that it does not know.
        """
        return self.architecture.target(self.triple, cpu, features, self.requested_abi)

    def pointer_size(self, address_space: int = 0) -> int:
        """In bits."""
        return self._pointer_sizes.get(address_space) or self._pointer_sizes[0]

    def schedule_model(self, tuning: str = "") -> ScheduleModel:
        """That of the processor, or of the one that a function is tuned for."""
        return self._schedule_models[self.choose_tuning(tuning)]

    def _decode_schedule_model(self, processor: str) -> ScheduleModel:
        from mirkit.description.schedule import ScheduleModel

        description, original = self.description, self.architecture.original
        # A file from before there were models borrows them. They go by the names of opcodes.
        if original is not None and not description.table("processor_models"):
            description = original.description
        return ScheduleModel(description, processor)

    def hooks(self, family: type[Family]) -> Family:
        """This target's version of a family of hooks."""
        if family not in self._hooks:
            self._hooks[family] = find_override(self.architecture.package, family)(self)
        hooks: Family = self._hooks[family]
        return hooks

    # Opcodes

    def find_opcode(self, name: str) -> Opcode | None:
        return self._opcodes_by_name[name]

    def opcode(self, name: str) -> Opcode:
        opcode = self._opcodes_by_name[name]
        if opcode is None:
            raise unknown("opcode", name, self.opcode_names())
        return opcode

    def opcode_names(self) -> list[str]:
        return list(self.description.table("opcode_numbers"))

    def operand_class(self, opcode: Opcode, index: int) -> RegisterClass | None:
        """The class that the opcode declares for an operand, if any."""
        if index >= len(opcode.operands):
            return None
        info = opcode.operands[index]
        if info.class_by_mode >= 0:
            return self._class_or_none(self._classes_by_mode[info.class_by_mode])
        return self._class_or_none(info.class_number)

    def related_opcode(self, relation: str, opcode: Opcode) -> Opcode | None:
        """The opcode that a relation such as "e32" gives for this one, if any."""
        number = self.description.records(f"related.{relation}")[opcode.number]
        return None if number is None else self.description.opcodes[number]

    def opcode_details(self, topic: str, opcode: Opcode) -> Any:
        """The opcode's record in one of the target's own tables, or None."""
        return self.description.records(f"details.{topic}")[opcode.number]

    @property
    def call_frame_setup_opcode(self) -> Opcode | None:
        return self.find_opcode(self._mode.get("call_frame_setup", ""))

    @property
    def call_frame_destroy_opcode(self) -> Opcode | None:
        return self.find_opcode(self._mode.get("call_frame_destroy", ""))

    # Intrinsics

    def find_intrinsic(self, name: str) -> Intrinsic | None:
        """By a name such as `llvm.memcpy`, with or without the suffixes of an overload."""
        base = name
        while base:
            intrinsic = self.description.intrinsics_by_name[base]
            if intrinsic is not None:
                return intrinsic if base == name or intrinsic.is_overloaded else None
            base = base.rpartition(".")[0]
        return None

    def intrinsic_names(self) -> list[str]:
        return list(self.description.table("intrinsics"))

    # The names of target-specific values in MIR, each with its value, in LLVM's order

    @property
    def direct_operand_flags(self) -> dict[str, int]:
        """An operand has at most one of these."""
        return dict(self._facts["direct_operand_flags"] or ())

    @property
    def bitmask_operand_flags(self) -> dict[str, int]:
        return dict(self._facts["bitmask_operand_flags"] or ())

    @property
    def memory_operand_flags(self) -> dict[str, int]:
        return dict(self._facts["memory_operand_flags"] or ())

    @property
    def target_indices(self) -> dict[str, int]:
        return dict(self._facts["target_indices"] or ())

    # Facts of registers that depend on the mode

    def find_register_mask(self, name: str) -> RegisterMask | None:
        return self.description.masks_by_name[name]

    def register_mask(self, name: str) -> RegisterMask:
        mask = self.description.masks_by_name[name]
        if mask is None:
            raise unknown("register mask", name, self.register_mask_names())
        return mask

    def register_mask_names(self) -> list[str]:
        return list(self.description.table("masks"))

    def cost_per_use(self, reg: int) -> int:
        """Above 0 for a register that makes instructions longer."""
        return self._costs.get(reg, 0)

    def allocation_order(self, rc: RegisterClass) -> tuple[int, ...]:
        """The class's registers in the preferred order, the reserved ones still among them."""
        runs = self._mode.get("orders", {}).get(rc.name)
        return rc.registers if runs is None else tuple(expand_runs(runs))

    def dwarf_number(self, reg: int) -> int | None:
        """The register's number in call frame information."""
        return self._dwarf["numbers"].get(reg)

    def register_of_dwarf(self, number: int) -> int | None:
        return self._dwarf["registers"].get(number)

    def _decode_dwarf(self, direction: str) -> dict[int, int]:
        keys, values = self.description.table("dwarf").get(f"{self.mode}.{direction}", ((), ()))
        return dict(zip(expand_runs(keys), expand_runs(values), strict=True))

    def __repr__(self) -> str:
        words = (self.triple, self.cpu, self.requested_features)
        return f"<Target {' '.join(filter(None, words))}>"


def _pointer_sizes(data_layout: str) -> dict[int, int]:
    sizes = {0: 64}
    for part in data_layout.split("-"):
        if part.startswith("p"):
            space, size = part.split(":")[:2]
            sizes[int(space.lstrip("pue") or 0)] = int(size)
    return sizes
