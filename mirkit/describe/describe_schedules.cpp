// Each processor's scheduling model: MCSchedModel, and the scheduling class of each opcode.
//
// A variant class is resolved by code that looks at the operands, which a description cannot hold.
// It is resolved here for an ordinary instance: different registers, and immediates that are zero.
// A COPY has no declared operands, so it is asked about for each register class.

#include "describe_target.h"

#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetSchedule.h"

#include <set>
#include <unistd.h>

using namespace llvm;
using json::Array;
using json::Object;

namespace {

json::Value describeClass(const MCSubtargetInfo &STI, const MCSchedClassDesc &Class) {
  if (!Class.isValid())
    return nullptr;
  Array Writes, Reads, Uses;
  for (unsigned Def = 0; Def < Class.NumWriteLatencyEntries; ++Def) {
    const MCWriteLatencyEntry *Write = STI.getWriteLatencyEntry(&Class, Def);
    Writes.push_back(Array{Write->Cycles, Write->WriteResourceID});
  }
  for (const MCReadAdvanceEntry &Read : STI.getReadAdvanceEntries(Class))
    Reads.push_back(Array{Read.UseIdx, Read.WriteResourceID, Read.Cycles});
  for (auto Use = STI.getWriteProcResBegin(&Class); Use != STI.getWriteProcResEnd(&Class); ++Use)
    Uses.push_back(Array{Use->ProcResourceIdx, Use->AcquireAtCycle, Use->ReleaseAtCycle});
  return Object{{"micro_ops", unsigned(Class.NumMicroOps)}, {"writes", std::move(Writes)},
                {"reads", std::move(Reads)}, {"uses", std::move(Uses)},
                {"begins_group", bool(Class.BeginGroup)}, {"ends_group", bool(Class.EndGroup)}};
}

void describeModel(const Machine &M) {
  const MCSchedModel &Model = M.STI->getSchedModel();
  Array Resources;
  for (unsigned Number = 1; Number < Model.getNumProcResourceKinds(); ++Number) {
    const MCProcResourceDesc *Resource = Model.getProcResource(Number);
    Resources.push_back(Array{Resource->Name, Resource->NumUnits, Resource->BufferSize});
  }
  emit("schedule_models", Model.getProcessorID(),
       Object{{"issue_width", Model.IssueWidth}, {"buffer_size", Model.MicroOpBufferSize},
              {"load_latency", Model.LoadLatency}, {"high_latency", Model.HighLatency},
              {"mispredict_penalty", Model.MispredictPenalty},
              {"resources", std::move(Resources)}});
  if (!Model.hasInstrSchedModel())
    return;
  TargetSchedModel Resolver;
  Resolver.init(M.STI);
  M.MF->push_back(M.MF->CreateMachineBasicBlock());
  auto Emit = [&](json::Value Key, const MCSchedClassDesc &Class) {
    emit("schedules." + utostr(Model.getProcessorID()), Key, describeClass(*M.STI, Class));
  };
  auto Resolved = [&](json::Value Key, MachineInstr *Instr) {
    Emit(Key, *Resolver.resolveSchedClass(Instr));
    Instr->eraseFromParent();
  };
  std::set<unsigned> Done;
  guarded(M.TII->getNumOpcodes(), [&](unsigned Opcode) {
    const MCInstrDesc &Desc = M.TII->get(Opcode);
    const MCSchedClassDesc &Class = *Model.getSchedClassDesc(Desc.SchedClass);
    if (!Class.isVariant()) {
      if (Done.insert(Desc.SchedClass).second)
        Emit(Desc.SchedClass, Class);
    } else if (Opcode != TargetOpcode::COPY) {
      Resolved(M.TII->getName(Opcode), ordinaryInstance(M, Desc));
    } else {
      for (const TargetRegisterClass *RC : M.TRI->regclasses()) {
        if (!RC->isAllocatable())
          continue;
        auto Fresh = [&] { return M.MF->getRegInfo().createVirtualRegister(RC); };
        Resolved("COPY " + StringRef(M.TRI->getRegClassName(RC)).lower(),
                 BuildMI(&M.MF->front(), DebugLoc(), Desc, Fresh()).addReg(Fresh()));
      }
    }
  });
}

} // namespace

void describeSchedules(const Machine &M) {
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    emit("schedule_classes", Opcode, M.TII->get(Opcode).SchedClass);
    if (M.TII->isHighLatencyDef(Opcode))
      emit("details.high_latency", Opcode, true);
  }
  std::set<unsigned> Done;
  for (const SubtargetSubTypeKV &CPU : M.STI->getAllProcessorDescriptions()) {
    unsigned Model = CPU.SchedModel->getProcessorID();
    emit("processor_models", CPU.Key, Model);
    if (Done.count(Model))
      continue;
    // It is only tuned for where that will do, since it may be one that the triple rules out.
    for (std::string Choice : {"tune", "target"}) {
      bool IsDone = guarded(1, [&](unsigned) {
        Machine Chosen(M.TM->getTargetTriple().str(), "", "", "",
                       "define void @f() \"" + Choice + "-cpu\"=\"" + CPU.Key +
                           "\" { unreachable }");
        if (Chosen.STI->getSchedModel().getProcessorID() != Model)
          _exit(1);
        describeModel(Chosen);
      });
      if (IsDone) {
        Done.insert(Model);
        break;
      }
    }
  }
}
