"""The traits of a function on which LLVM's answers may depend: see `mirkit.target.choices`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

if TYPE_CHECKING:
    from mirkit.ir import MachineFunction


def _is_over_aligned(function: MachineFunction) -> bool:
    frame = function.frame
    largest = max([frame.max_alignment, *(item.alignment for item in frame.objects)])
    return bool(largest > function.target.choice("stack_alignment"))


FRAME_TRAITS: Final[dict[str, Callable[[MachineFunction], bool]]] = {
    "calls": lambda f: f.frame.has_calls,
    "variable-sized": lambda f: f.frame.has_variable_sized_objects,
    "over-aligned": _is_over_aligned,
    "frame-address": lambda f: f.frame.is_frame_address_taken,
    "stack-map": lambda f: f.frame.has_stack_map,
    "patch-point": lambda f: f.frame.has_patch_point,
    "opaque-sp": lambda f: f.frame.has_opaque_sp_adjustment,
    "returns-twice": lambda f: f.exposes_returns_twice,
    "inline-asm": lambda f: any(instr.opcode.is_inline_asm for instr in f.instructions()),
}


class FunctionTraits:
    """Besides `FRAME_TRAITS`: `convention:ghccc`, `argument:swifterror`, `attribute:naked`,
    `attribute:frame-pointer=all`, `call-frame>=510` and `local-frame>=128`.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function

    def __contains__(self, trait: object) -> bool:
        function, text = self._function, str(trait)
        if text in FRAME_TRAITS:
            return FRAME_TRAITS[text](function)
        kind, _, name = text.replace(">=", ":").partition(":")
        if kind == "attribute":
            key, _, value = name.partition("=")
            given = function.ir.attributes.get(key)
            return given is not None and value in ("", given)
        if kind == "argument":
            return any(name in argument.split() for argument in function.ir.arguments)
        if kind == "call-frame":
            return (function.frame.max_call_frame_size or 0) >= int(name)
        if kind == "local-frame":
            return function.frame.local_frame_size >= int(name)
        return kind == "convention" and name == function.ir.calling_convention


def choice_for(function: MachineFunction, question: str) -> Any:
    """What LLVM answers for this function; None if the description does not say."""
    return function.target.choice(question, FunctionTraits(function))
