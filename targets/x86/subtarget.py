"""An X86 triple's mode, default features and data layout."""

from mirkit.description import Opcode, RegisterClass
from mirkit.target import Target
from mirkit.target.features import resolve_features


def is_64_bit(target: Target) -> bool:
    return target.triple_parts.architecture in ("x86_64", "x86_64h", "amd64")


def _encodes_32_registers(opcode: Opcode) -> bool:
    """With APX, EVEX instructions can name them, and legacy ones of the first two opcode maps."""
    flags = opcode.target_flags
    form, opcode_map, encoding = flags & 0x7F, flags >> 13 & 0xF, flags >> 29 & 3
    if encoding == 3 or opcode.name == "MOV32r0":
        return True
    is_state_move = opcode.name.startswith(("XSAVE", "XRSTOR"))
    return form != 0 and encoding == 0 and opcode_map < 2 and not is_state_move


class Subtarget(Target):
    def choose_features(self, flags: list[str]) -> set[str]:
        if is_64_bit(self):
            mode = ["+64bit-mode", "+sse2"]
        else:
            mode = ["+16bit-mode" if self.triple_parts.environment == "code16" else "+32bit-mode"]
        tuning = self.requested_cpu or "i586"
        return resolve_features(self.description, self.cpu, tuning, mode + flags)

    def choose_tuning(self, requested: str) -> str:
        return requested or {"": "i586", "x86-64": "generic"}.get(self.requested_cpu, self.cpu)

    def choose_mode(self) -> str:
        if is_64_bit(self):
            return "x32" if self.triple_parts.environment.endswith("x32") else "64"
        return "32-darwin" if self.triple_parts.is_darwin else "32"

    def choose_data_layout(self) -> str:
        triple, is_wide = self.triple_parts, is_64_bit(self)
        is_mcu = triple.system == "elfiamcu"
        mangling = {"macho": "o", "elf": "e", "coff": "w" if is_wide else "x"}[triple.object_format]
        parts = ["e", f"m:{mangling}"]
        if self.mode != "64":
            parts.append("p:32:32")
        parts.append("p270:32:32-p271:32:32-p272:64:64")
        if is_mcu:
            parts.append("i64:32-f64:32-f128:32")
        else:
            is_msvc = triple.system in ("windows", "win32") and triple.environment in ("", "msvc")
            parts.append(
                "i64:64-i128:128" if is_wide or triple.is_windows else "i128:128-f64:32:64"
            )
            parts.append("f80:128" if is_wide or triple.is_darwin or is_msvc else "f80:32")
        parts.append("n8:16:32:64" if is_wide else "n8:16:32")
        parts.append("a:0:32-S32" if is_mcu or (triple.is_windows and not is_wide) else "S128")
        return "-".join(parts)

    def operand_class(self, opcode: Opcode, index: int) -> RegisterClass | None:
        rc = super().operand_class(opcode, index)
        if rc is None or not self.has_feature("egpr") or _encodes_32_registers(opcode):
            return rc
        size, separator, rest = rc.name.partition("_")
        return self.find_register_class(f"{size}_norex2{separator}{rest}") or rc

    # In 32-bit mode, only the registers that have a high byte have a low one.

    def subclass_with_subreg(self, rc: RegisterClass, index: int) -> RegisterClass | None:
        if self._is_scarce_byte(index):
            index = self.subreg_index("sub_8bit_hi")
        return super().subclass_with_subreg(rc, index)

    def matching_superclass(
        self, a: RegisterClass, b: RegisterClass, index: int
    ) -> RegisterClass | None:
        within = self.subclass_with_subreg(a, index) if self._is_scarce_byte(index) else a
        return within and super().matching_superclass(within, b, index)

    def _is_scarce_byte(self, index: int) -> bool:
        return self.mode.startswith("32") and index == self.subreg_index("sub_8bit")


def stack_alignment(target: Target) -> int:
    """In bytes, at a call."""
    triple = target.triple_parts
    return (
        16 if is_64_bit(target) or triple.is_darwin or triple.system in ("linux", "kfreebsd") else 4
    )
