// What the parts of describe_target share.

#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

// An empty machine function for the first function of `IR`, since many answers need one.
struct Machine {
  Machine(llvm::StringRef Triple, llvm::StringRef CPU, llvm::StringRef Features,
          llvm::StringRef ABI, llvm::StringRef IR);

  llvm::LLVMContext Context;
  std::unique_ptr<llvm::Module> Source;
  std::unique_ptr<llvm::TargetMachine> TM;
  std::unique_ptr<llvm::MachineModuleInfo> MMI;
  llvm::MachineFunction *MF;
  const llvm::TargetSubtargetInfo *STI;
  const llvm::TargetInstrInfo *TII;
  const llvm::TargetRegisterInfo *TRI;
};

void emit(llvm::StringRef Table, llvm::json::Value Key, llvm::json::Value Record);

// Operand names and the relations between opcodes, which only LLVM's static libraries tell.
void describeOpcodeExtras(const Machine &M);

void describeSchedules(const Machine &M);
