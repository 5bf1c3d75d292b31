"""What X86 keeps about a function: LLVM's X86MachineFunctionInfo."""

from mirkit.ir import FunctionInfo


class X86Info(FunctionInfo):
    amx_prog_model = "None"
