"""The traits of a function on which LLVM's answers may depend: see `mirkit.target.choices`."""

from __future__ import annotations

from typing import Any, Final

from mirkit.ir import MachineFunction

FRAME_TRAITS: Final = (
    *("calls", "variable-sized", "over-aligned", "frame-address", "stack-map", "patch-point"),
    *("opaque-sp", "returns-twice", "inline-asm"),
)


def _has_frame_trait(function: MachineFunction, trait: str) -> bool:
    frame = function.frame
    if trait == "over-aligned":
        largest = max([frame.max_alignment, *(item.alignment for item in frame.objects)])
        return bool(largest > function.target.choice("stack_alignment"))
    if trait == "variable-sized":
        return frame.has_variable_sized_objects
    if trait == "inline-asm":
        return any(instr.opcode.is_inline_asm for instr in function.instructions())
    return {
        "calls": frame.has_calls,
        "frame-address": frame.is_frame_address_taken,
        "stack-map": frame.has_stack_map,
        "patch-point": frame.has_patch_point,
        "opaque-sp": frame.has_opaque_sp_adjustment,
        "returns-twice": function.exposes_returns_twice,
    }[trait]


class FunctionTraits:
    """Besides `FRAME_TRAITS`: `convention:ghccc`, `argument:swifterror`, `attribute:naked`,
    `attribute:frame-pointer=all`, `call-frame>=510` and `local-frame>=128`.
    """

    def __init__(self, function: MachineFunction) -> None:
        self._function = function

    def __contains__(self, trait: object) -> bool:
        function, text = self._function, str(trait)
        if text in FRAME_TRAITS:
            return _has_frame_trait(function, text)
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
