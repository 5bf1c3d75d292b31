// What a back end's hooks do, found by calling them on instructions and functions made for that.
//
// An instruction is told as a pattern: its opcode's name, then its explicit operands. An operand
// is a number, "$name", "slot", "block", or "value" or "source" with perhaps ".subregister".

#include "describe_target.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetLowering.h"

using namespace llvm;
using json::Array;
using json::Object;

namespace {

std::string nameOf(const Machine &M, MCRegister Reg) {
  return Reg ? StringRef(M.TRI->getName(Reg)).lower() : "noreg";
}

std::string nameOf(const Machine &M, const TargetRegisterClass *RC) {
  return StringRef(M.TRI->getRegClassName(RC)).lower();
}

MachineBasicBlock &newBlock(const Machine &M) {
  M.MF->push_back(M.MF->CreateMachineBasicBlock());
  return M.MF->back();
}

// Null unless the block is one instruction that a pattern can tell.
json::Value patternOf(const Machine &M, MachineBasicBlock &Block, Register Value = {},
                      Register Source = {}) {
  if (Block.size() != 1 || !isTargetSpecificOpcode(Block.front().getOpcode()))
    return nullptr;
  Array Pattern{M.TII->getName(Block.front().getOpcode())};
  for (const MachineOperand &Operand : Block.front().operands()) {
    if (Operand.isImm()) {
      Pattern.push_back(Operand.getImm());
    } else if (Operand.isFI() || Operand.isMBB()) {
      Pattern.push_back(Operand.isFI() ? "slot" : "block");
    } else if (!Operand.isReg()) {
      return nullptr;
    } else if (Register Reg = Operand.getReg(); Operand.isImplicit()) {
      continue;
    } else if (Reg && (Reg == Value || Reg == Source)) {
      std::string Role = Reg == Value ? "value" : "source";
      unsigned Part = Operand.getSubReg();
      Pattern.push_back(Part ? Role + "." + M.TRI->getSubRegIndexName(Part) : Role);
    } else if (Reg.isVirtual() || (Reg && Source && (M.TRI->regsOverlap(Reg, Source) ||
                                                     M.TRI->regsOverlap(Reg, Value)))) {
      return nullptr;
    } else {
      Pattern.push_back("$" + nameOf(M, Reg));
    }
  }
  return Pattern;
}

// A back end that cannot spill a class may answer with anything, so the answer is checked.
json::Value spillOf(const Machine &M, const TargetRegisterClass *RC) {
  MachineRegisterInfo &MRI = M.MF->getRegInfo();
  MachineFrameInfo &Frame = M.MF->getFrameInfo();
  Align Alignment = M.TRI->getSpillAlign(*RC), Usual = M.STI->getFrameLowering()->getStackAlign();
  if (Alignment > Usual && !M.TRI->canRealignStack(*M.MF))
    Alignment = Usual;
  int Slot = Frame.CreateSpillStackObject(M.TRI->getSpillSize(*RC), Alignment);
  Register Reg = MRI.createVirtualRegister(RC);
  MachineBasicBlock &Store = newBlock(M), &Load = newBlock(M);
  M.TII->storeRegToStackSlot(Store, Store.end(), Reg, false, Slot, RC, Register());
  M.TII->loadRegFromStackSlot(Load, Load.end(), Reg, Slot, RC, Register());
  json::Value Storing = patternOf(M, Store, Reg), Loading = patternOf(M, Load, Reg);
  if (!Storing.getAsArray() || !Loading.getAsArray() || !Store.front().mayStore() ||
      !Load.front().mayLoad())
    return nullptr;
  const TargetRegisterClass *Within = MRI.getRegClass(Reg);
  for (MachineInstr *Instr : {&Store.front(), &Load.front()})
    if (Within)
      Within = Instr->getRegClassConstraintEffectForVReg(Reg, Within, M.TII, M.TRI);
  if (!Within)
    return nullptr;
  std::string StackID;
  auto ID = TargetStackID::Value(Frame.getStackID(Slot));
  raw_string_ostream Stream(StackID);
  yaml::Output Writer(Stream);
  yaml::EmptyContext None;
  yaml::yamlize(Writer, ID, true, None);
  int Found;
  return Object{{"store", std::move(Storing)}, {"load", std::move(Loading)},
                {"within", Within == RC ? "" : nameOf(M, Within)},
                {"stack_id", StringRef(StackID).trim().str()},
                {"bytes", M.TRI->getSpillSize(*RC)}, {"alignment", Frame.getObjectAlign(Slot).value()},
                {"is_recognised", bool(M.TII->isLoadFromStackSlot(Load.front(), Found))}};
}

json::Value copyOf(const Machine &M, const TargetRegisterClass *RC) {
  SmallVector<MCRegister> Free;
  for (MCPhysReg Reg : *RC)
    if (!M.MF->getRegInfo().isReserved(Reg) &&
        (Free.empty() || !M.TRI->regsOverlap(Reg, Free[0])))
      Free.push_back(Reg);
  if (Free.size() < 2)
    return nullptr;
  MachineBasicBlock &Block = newBlock(M);
  M.TII->copyPhysReg(Block, Block.end(), DebugLoc(), Free[0], Free[1], false);
  json::Value Pattern = patternOf(M, Block, Free[0], Free[1]);
  if (!Pattern.getAsArray() || Block.front().getNumDefs() != 1 ||
      count(*Pattern.getAsArray(), json::Value("value")) != 1)
    return nullptr;
  for (const MachineOperand &Operand : Block.front().explicit_operands())
    if (auto *Declared = M.TII->getRegClass(Block.front().getDesc(), Operand.getOperandNo()))
      if (Operand.isReg() && Operand.getReg() && !Declared->contains(Operand.getReg()))
        return nullptr;
  return Pattern;
}

// The attribute "frame" has words for what MIR would say in `frameInfo`: see traits.py.
void shapeFrame(MachineFunction &MF) {
  MachineFrameInfo &Frame = MF.getFrameInfo();
  SmallVector<StringRef> Words;
  MF.getFunction().getFnAttribute("frame").getValueAsString().split(Words, ' ');
  Frame.setMaxCallFrameSize(0);
  for (StringRef Word : Words) {
    unsigned Size = 0;
    Word.split(">=").second.getAsInteger(10, Size);
    if (Word == "calls")
      Frame.setHasCalls(true), Frame.setAdjustsStack(true);
    else if (Word == "variable-sized")
      Frame.CreateVariableSizedObject(Align(), nullptr);
    else if (Word == "frame-address")
      Frame.setFrameAddressIsTaken(true);
    else if (Word == "stack-map")
      Frame.setHasStackMap(true);
    else if (Word == "patch-point")
      Frame.setHasPatchPoint(true);
    else if (Word == "opaque-sp")
      Frame.setHasOpaqueSPAdjustment(true);
    else if (Word == "inline-asm")
      MF.setHasInlineAsm(true);
    else if (Word == "returns-twice")
      MF.setExposesReturnsTwice(true);
    else if (Word == "over-aligned")
      Frame.ensureMaxAlignment(Align(2 * MF.getSubtarget().getFrameLowering()->getStackAlignment()));
    else if (Word.starts_with("call-frame"))
      Frame.setMaxCallFrameSize(std::max<uint64_t>(Size, Frame.getMaxCallFrameSize()));
    else if (Word.starts_with("local-frame"))
      Frame.setLocalFrameSize(std::max<int64_t>(Size, Frame.getLocalFrameSize()));
  }
}

Object functionAnswers(const Machine &M, MachineFunction &MF) {
  shapeFrame(MF);
  const TargetRegisterInfo &TRI = *MF.getSubtarget().getRegisterInfo();
  const TargetFrameLowering &Lowering = *MF.getSubtarget().getFrameLowering();
  const TargetOptions &Options = M.TM->Options;
  // These are steps on the way to the other answers, whose trees they keep small.
  Object Answers{{"demands_frame_pointer", Options.DisableFramePointerElim(MF)},
                 {"wants_realignment", TRI.shouldRealignStack(MF)},
                 {"has_fixed_call_frame", Lowering.hasReservedCallFrame(MF)},
                 {"realigns", TRI.hasStackRealignment(MF)},
                 {"has_frame_pointer", Lowering.hasFP(MF)},
                 {"keeps_frame_pointer", Lowering.hasFP(MF) || Options.FramePointerIsReserved(MF)}};
  MF.getRegInfo().freezeReservedRegs();
  Array Reserved, Saved;
  for (unsigned Reg : MF.getRegInfo().getReservedRegs().set_bits())
    Reserved.push_back(nameOf(M, Reg));
  for (const MCPhysReg *Reg = TRI.getCalleeSavedRegs(&MF); Reg && *Reg; ++Reg)
    Saved.push_back(nameOf(M, *Reg));
  Answers["reserved"] = std::move(Reserved);
  Answers["callee_saved"] = std::move(Saved);
  Answers["can_realign"] = TRI.canRealignStack(MF);
  return Answers;
}

// The pairs of inputs that change places while all else stays, whatever the immediates are.
void describeCommuting(const Machine &M, const MCInstrDesc &Desc) {
  Array Pairs;
  for (unsigned Low = Desc.NumDefs; Low < Desc.NumOperands; ++Low)
    for (unsigned High = Low + 1; High < Desc.NumOperands; ++High) {
      auto OnlySwaps = [&](unsigned Step) {
        MachineInstr *Instr = ordinaryInstance(M, Desc, Step);
        MachineInstr *Model = M.MF->CloneMachineInstr(Instr);
        MachineOperand &One = Model->getOperand(Low), &Other = Model->getOperand(High);
        unsigned First = Low, Second = High;
        if (!One.isReg() || !Other.isReg() || !M.TII->findCommutedOpIndices(*Instr, First, Second))
          return false;
        Register Moved = One.getReg();
        One.setReg(Other.getReg()), Other.setReg(Moved);
        MachineInstr *Result = M.TII->commuteInstruction(*Instr, false, Low, High);
        return Result && Result->isIdenticalTo(*Model);
      };
      if (OnlySwaps(0) && OnlySwaps(1))
        Pairs.push_back(Array{Low, High});
    }
  if (!Pairs.empty())
    emit("commutes", M.TII->getName(Desc.Opcode), std::move(Pairs));
}

// Tries a block as the operand at `Place`, and tells what `analyzeBranch` makes of that.
void describeBranch(const Machine &M, const MCInstrDesc &Desc, unsigned Place) {
  if (M.TII->getRegClass(Desc, Place))
    return;
  MachineBasicBlock &Block = newBlock(M), &Reversed = newBlock(M), &Goal = newBlock(M);
  MachineInstr *Model = ordinaryInstance(M, Desc);
  MachineInstr *Branch = M.MF->CreateMachineInstr(Desc, DebugLoc());
  for (unsigned Index = 0; Index < Desc.NumOperands; ++Index)
    Branch->addOperand(*M.MF, Index == Place ? MachineOperand::CreateMBB(&Goal)
                                             : Model->getOperand(Index));
  Block.push_back(Branch);
  Block.addSuccessor(&Goal);
  MachineBasicBlock *Taken = nullptr, *Otherwise = nullptr;
  SmallVector<MachineOperand> Condition;
  if (M.TII->analyzeBranch(Block, Taken, Otherwise, Condition) || Taken != &Goal ||
      (Condition.empty() && !Desc.isBarrier()))
    return;
  StringRef Name = M.TII->getName(Desc.Opcode);
  emit(Condition.empty() ? "jumps" : "conditional_branches", Name, Place);
  guarded(!Condition.empty(), [&](unsigned) {
    if (M.TII->reverseBranchCondition(Condition))
      return;
    M.TII->insertBranch(Reversed, &Goal, nullptr, Condition, DebugLoc());
    if (Reversed.size() != 1 || Reversed.front().getNumExplicitOperands() != Desc.NumOperands)
      return;
    for (auto [Old, New] : zip(Branch->explicit_operands(), Reversed.front().explicit_operands()))
      if (!Old.isIdenticalTo(New))
        return;
    emit("opposite_branches", Name, M.TII->getName(Reversed.front().getOpcode()));
  });
}

} // namespace

void describeBehaviour(const Machine &M) {
  newBlock(M);
  guarded(M.TII->getNumOpcodes(), [&](unsigned Opcode) {
    const MCInstrDesc &Desc = M.TII->get(Opcode);
    if (Desc.isCommutable())
      describeCommuting(M, Desc);
    if (Desc.isBranch() && isTargetSpecificOpcode(Opcode) && !Desc.isIndirectBranch())
      guarded(Desc.NumOperands, [&](unsigned Place) { describeBranch(M, Desc, Place); });
  });
  emit("facts", "has_registers", M.TM->usesPhysRegsForValues());
}

// The first function is plain, and the second is asked about classes too.
void describeSample(Machine &M, unsigned Number) {
  const TargetFrameLowering &Lowering = *M.STI->getFrameLowering();
  const Triple &TT = M.TM->getTargetTriple();
  Triple::EnvironmentType Implied = Triple(TT.getArchName()).getEnvironment();
  emit("processors", Number,
       Object{{"features", featureNames(*M.STI, M.STI->getFeatureBits())},
              {"cpu", M.STI->getCPU().str()},
              {"traits", Array{("architecture:" + Triple::getArchTypeName(TT.getArch())).str(),
                               "bits:" + utostr(TT.getArchPointerBitWidth()),
                               TT.isLittleEndian() ? "endian:little" : "endian:big",
                               ("implies:" + Triple::getEnvironmentTypeName(Implied)).str()}},
              {"mode", fingerprint([&] { describeMode(M); })},
              {"data_layout", M.TM->createDataLayout().getStringRepresentation()},
              {"function_alignment", M.MF->getAlignment().value()},
              {"stack_alignment", Lowering.getStackAlignment()},
              {"local_area_offset", Lowering.getOffsetOfLocalArea()}});
  Array Functions;
  for (Function &F : drop_begin(*M.Source))
    Functions.push_back(functionAnswers(M, M.MMI->getOrCreateMachineFunction(F)));
  if (Functions.empty())
    return;
  emit("functions", Number, std::move(Functions));
  M.MF = M.MMI->getMachineFunction(*std::next(M.Source->begin()));
  unsigned Count = M.TRI->getNumRegClasses();
  auto Answer = [&](const std::string &Question, json::Value Value) {
    emit("answers." + utostr(Number), Question, std::move(Value));
  };
  // Copies are the same for most processors, so only those that say so are asked.
  bool AsksCopies = M.MF->getFunction().hasFnAttribute("copies");
  guarded(1 + Count * (1 + AsksCopies), [&](unsigned Job) {
    if (Job == 0) {
      MachineBasicBlock &Block = newBlock(M);
      M.TII->insertBranch(Block, &newBlock(M), nullptr, {}, DebugLoc());
      return Answer("jump", patternOf(M, Block));
    }
    const TargetRegisterClass *RC = M.TRI->getRegClass((Job - 1) % Count);
    if (!RC->isAllocatable() || !M.TM->usesPhysRegsForValues())
      return;
    if (Job > Count)
      return Answer("copy " + nameOf(M, RC), copyOf(M, RC));
    Answer("spill " + nameOf(M, RC), spillOf(M, RC));
  });
  for (const TargetRegisterClass *RC : M.TRI->regclasses())
    if (auto *Widest = RC->isAllocatable() ? M.TRI->getLargestLegalSuperClass(RC, *M.MF) : RC;
        Widest && Widest != RC)
      Answer("superclass " + nameOf(M, RC), nameOf(M, Widest));
}
