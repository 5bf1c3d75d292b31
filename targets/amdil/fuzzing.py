"""What `mirkit fuzz` writes for AMDIL."""

from typing import ClassVar

from mirkit.hooks.fuzzing import Kind, Vocabulary

_LANES = ("x", "y", "z", "w")
_STORE = "GLOBALSTORE_v4f32 {gprv4f32}, {gpri32}, {#}"


class AmdilVocabulary(Vocabulary):
    triple = "amdil"
    is_in_llvm = False
    features = "+vectors-6"
    kinds: ClassVar = {
        "gpri32": Kind("{=gpri32} = LOADCONST_i32 {#}", _STORE),
        "gprv4f32": Kind(
            "{=gprv4f32} = VCREATE_v4f32 {gpri32}", _STORE, dict.fromkeys(_LANES, "gpri32"), _LANES
        ),
    }
    arguments: ClassVar = {"$rx1000": "gpri32", "$r1001": "gprv4f32"}
    operations = (
        "{=gpri32} = CUSTOM_ADD_i32 {gpri32}, {gpri32}",
        "{=gpri32} = SHL_i32 {gpri32}, {gpri32}",
        "{=gpri32} = COPY $rz1",
        "{=gpri32} = VEXTRACT_v4i32 {gprv4f32}, {#}",
        "{=gprv4f32} = GET_GLOBAL_ID",
        "{=gprv4f32} = VINSERT_v4f32 {gprv4f32}, {gpri32}, {#}, {#}",
    )
    branches = ("BRANCH_COND_i32 {gpri32}, {block}",)
    jump = "BRANCH {block}"
    exit = "$rx1000 = COPY {gpri32}\nRETURN implicit $rx1000"
