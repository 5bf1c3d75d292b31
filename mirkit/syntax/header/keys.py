"""The keys of a function's document, in llc's order and with its defaults."""

from typing import Final

from mirkit.ir import Property
from mirkit.syntax.schema import Flow, FlowList, Optional, Plain, Schema

FLAGS: Final[Schema] = dict.fromkeys(
    (
        "exposesReturnsTwice",
        "legalized",
        "regBankSelected",
        "selected",
        "failedISel",
        "tracksRegLiveness",
        "hasWinCFI",
        "noPhis",
        "isSSA",
        "noVRegs",
        "hasFakeUses",
        "callsEHReturn",
        "callsUnwindInit",
        "hasEHContTarget",
        "hasEHScopes",
        "hasEHFunclets",
        "isOutlined",
        "debugInstrRef",
        "failsVerification",
        "tracksDebugUserValues",
    ),
    False,
)
# These are worked out from the body where the file is silent, and printed even when false.
COMPUTED_FLAGS: Final = ("noPhis", "isSSA", "noVRegs", "hasFakeUses")

PROPERTIES: Final = {
    "legalized": Property.LEGALIZED,
    "regBankSelected": Property.REG_BANK_SELECTED,
    "selected": Property.SELECTED,
    "failedISel": Property.FAILED_ISEL,
    "tracksRegLiveness": Property.TRACKS_LIVENESS,
    "noPhis": Property.NO_PHIS,
    "isSSA": Property.IS_SSA,
    "noVRegs": Property.NO_VREGS,
    "failsVerification": Property.FAILS_VERIFICATION,
    "tracksDebugUserValues": Property.TRACKS_DEBUG_USER_VALUES,
}

STRUCTURES: Final = (
    "name",
    "alignment",
    "registers",
    "liveins",
    "calleeSavedRegisters",
    "frameInfo",
    "fixedStack",
    "stack",
    "entry_values",
    "callSites",
    "debugValueSubstitutions",
    "constants",
    "machineFunctionInfo",
    "jumpTable",
    "machineMetadataNodes",
    "calledGlobals",
    "body",
)

REGISTER: Final[Schema] = {"preferred-register": "", "flags": FlowList()}
LIVE_IN: Final[Schema] = {"reg": "", "virtual-reg": ""}

FRAME_INFO: Final[Schema] = {
    "isFrameAddressTaken": False,
    "isReturnAddressTaken": False,
    "hasStackMap": False,
    "hasPatchPoint": False,
    "stackSize": 0,
    "offsetAdjustment": 0,
    "maxAlignment": 0,
    "adjustsStack": False,
    "hasCalls": False,
    "stackProtector": "",
    "functionContext": "",
    "maxCallFrameSize": 0xFFFFFFFF,
    "cvBytesOfCalleeSavedRegisters": 0,
    "hasOpaqueSPAdjustment": False,
    "hasVAStart": False,
    "hasMustTailInVarArgFunc": False,
    "hasTailCall": False,
    "isCalleeSavedInfoValid": False,
    "localFrameSize": 0,
}
# Each kind's blocks. `Frame.info` has the registers of each block under the second key.
POINTS: Final = {"savePoint": "savedAtPoints", "restorePoint": "restoredAtPoints"}
POINT: Final[Schema] = {"point": "", "registers": []}

DEBUG_INFO: Final[Schema] = {
    "debug-info-variable": "",
    "debug-info-expression": "",
    "debug-info-location": "",
}
OBJECT_DETAILS: Final[Schema] = {
    "callee-saved-register": "",
    "callee-saved-restored": True,
    "local-offset": Optional(0),
    **DEBUG_INFO,
}
STACK_OBJECT: Final[Schema] = {
    "id": Optional(0),
    "name": "",
    "type": Plain("default"),
    "offset": 0,
    "size": Optional(0),
    "alignment": Optional(0),
    "stack-id": Plain("default"),
    **OBJECT_DETAILS,
}
FIXED_OBJECT: Final[Schema] = {
    "id": Optional(0),
    "type": Plain("default"),
    "offset": 0,
    "size": 0,
    "alignment": Optional(0),
    "stack-id": Plain("default"),
    "isImmutable": False,
    "isAliased": False,
    **OBJECT_DETAILS,
}

LACKED_BY_KIND: Final = {"spill-slot": ("isImmutable", "isAliased"), "variable-sized": ("size",)}

ENTRY_VALUE: Final = Flow({"entry-value-register": "", **DEBUG_INFO})
FORWARDED_ARGUMENT: Final = Flow({"arg": 0, "reg": ""})
SUBSTITUTION: Final = Flow(dict.fromkeys(("srcinst", "srcop", "dstinst", "dstop", "subreg"), 0))
