"""What RISC-V keeps about a function: LLVM's RISCVMachineFunctionInfo."""

from mirkit.ir import FunctionInfo


class RISCVInfo(FunctionInfo):
    var_args_frame_index = 0
    var_args_save_size = 0
