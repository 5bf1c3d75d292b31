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

// A hash of what the job emits, which is not printed.
std::string fingerprint(llvm::function_ref<void()> Job);

// Runs Job(0) to Job(Count - 1) in a child process, since a back end may crash or hang on a
// question that has no answer. Such a job emits nothing. True if all ran to their end.
bool guarded(unsigned Count, llvm::function_ref<void(unsigned)> Job);

// Appends an instruction with different registers, and the immediates 0, Step, 2 * Step...
llvm::MachineInstr *ordinaryInstance(const Machine &M, const llvm::MCInstrDesc &Desc,
                                     unsigned Step = 0);

llvm::json::Array featureNames(const llvm::MCSubtargetInfo &STI, const llvm::FeatureBitset &Bits);

void describeMode(const Machine &M);
void describeSchedules(const Machine &M);

// Operand names and the relations between opcodes, which only LLVM's static libraries tell.
void describeOpcodeExtras(const Machine &M);

// Which opcodes commute, and which end a block.
void describeBehaviour(const Machine &M);

// The answers of the hooks that depend on the processor or the function.
void describeSample(Machine &M, unsigned Number);
