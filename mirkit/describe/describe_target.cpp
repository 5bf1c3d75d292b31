// Prints what LLVM knows of a target, a line `[table, key, record]` of JSON for each record.
// `mirkit describe` builds it, runs it, and packs the result.
//
//   describe_target facts TRIPLE CPU FEATURES    what holds for every processor
//   describe_target mode  TRIPLE CPU FEATURES    what this processor may have otherwise
//   describe_target behaviour TRIPLE CPU FEATURES    what the hooks say of each opcode
//   describe_target probe < CASES                the answers that handwritten hooks must match
//   describe_target sample < CASES               the answers that probed hooks are made from
//   describe_target targets                      the names that -march takes

#include "describe_target.h"

#include "llvm/CodeGen/RegisterBank.h"
#include "llvm/CodeGen/RegisterBankInfo.h"
#include "llvm/CodeGen/ValueTypes.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/AArch64TargetParser.h"

#include <iostream>
#include <map>

using namespace llvm;
using json::Array;
using json::Object;

namespace {

// In the order of MCID::Flag, under the names of mirkit's attributes.
const char *const OpcodeFlags[] = {
    "is_generic", "is_variadic", "has_optional_def", "is_pseudo", "is_meta", "is_return",
    "is_eh_scope_return", "is_call", "is_barrier", "is_terminator", "is_branch",
    "is_indirect_branch", "is_compare", "is_move_immediate", "is_move_register", "is_bitcast",
    "is_select", "has_delay_slot", "can_fold_as_load", "may_load", "may_store",
    "may_raise_fp_exception", "is_predicable", "is_not_duplicable", "has_side_effects",
    "is_commutable", "is_convertible_to_three_address", "uses_custom_inserter",
    "has_post_isel_hook", "is_rematerializable", "is_as_cheap_as_a_move",
    "has_extra_src_alloc_req", "has_extra_def_alloc_req", "is_reg_sequence_like",
    "is_extract_subreg_like", "is_insert_subreg_like", "is_convergent", "is_add", "is_trap",
    "variadic_operands_are_defs", "is_authenticated"};
static_assert(std::size(OpcodeFlags) == MCID::Authenticated + 1);
// The operand types that all targets share are constants in description/opcodes.py.
static_assert(MCOI::OPERAND_PCREL == 4 && MCOI::OPERAND_FIRST_GENERIC == 6 &&
              MCOI::OPERAND_GENERIC_IMM_0 == 12 && MCOI::OPERAND_FIRST_TARGET == 13);

int numberOf(const TargetRegisterClass *RC) { return RC ? int(RC->getID()) : -1; }

Array setBits(const uint32_t *Mask, unsigned Size) {
  Array Bits;
  for (unsigned Bit = 0; Bit < Size; ++Bit)
    if (Mask[Bit / 32] >> Bit % 32 & 1)
      Bits.push_back(Bit);
  return Bits;
}

// A set as the digits of one large hexadecimal number.
std::string hexadecimal(const uint32_t *Mask, unsigned Size) {
  std::string Digits;
  for (unsigned Word = (Size + 31) / 32; Word--;)
    Digits += utohexstr(Mask[Word], true, 8);
  return Digits;
}

Array untilNegative(const int *Numbers) {
  Array Result;
  while (*Numbers >= 0)
    Result.push_back(*Numbers++);
  return Result;
}

template <typename Pairs> Array namedValues(const Pairs &List) {
  Array Result;
  for (auto [Value, Name] : List)
    Result.push_back(Array{Name, int64_t(Value)});
  return Result;
}

Object describeOperand(const MCInstrDesc &Desc, unsigned Index) {
  const MCOperandInfo &Info = Desc.operands()[Index];
  Object Record{{"type", Info.OperandType},
                {"early_clobber", Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) >= 0},
                {"optional_def", Info.isOptionalDef()},
                {"predicate", Info.isPredicate()},
                {"branch_target", Info.isBranchTarget()},
                {"tied_to", Desc.getOperandConstraint(Index, MCOI::TIED_TO)}};
  Record[Info.isLookupRegClassByHwMode() ? "class_by_mode" : "class"] = Info.RegClass;
  return Record;
}

void describeOpcodes(const Machine &M) {
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    const MCInstrDesc &Desc = M.TII->get(Opcode);
    std::vector<StringRef> Flags;
    for (auto [Bit, Name] : enumerate(OpcodeFlags))
      if (Desc.Flags >> Bit & 1)
        Flags.push_back(Name);
    Array Operands;
    for (unsigned Index = 0; Index < Desc.NumOperands; ++Index)
      Operands.push_back(describeOperand(Desc, Index));
    emit("opcodes", Opcode,
         Object{{"name", M.TII->getName(Opcode)}, {"defs", Desc.NumDefs}, {"size", Desc.Size},
                {"flags", join(Flags, " ")}, {"target_flags", Desc.TSFlags},
                {"operands", std::move(Operands)}, {"implicit_defs", Array(Desc.implicit_defs())},
                {"implicit_uses", Array(Desc.implicit_uses())}});
  }
}

void describeRegisters(const TargetRegisterInfo &TRI) {
  for (unsigned Reg = 0; Reg < TRI.getNumRegs(); ++Reg) {
    Object Record{{"name", TRI.getName(Reg)}};
    if (Reg) {
      Array Units, Lanes, Indices, Subregs, Superregs;
      for (MCRegUnitMaskIterator It(Reg, &TRI); It.isValid(); ++It) {
        Units.push_back(unsigned((*It).first));
        Lanes.push_back((*It).second.getAsInteger());
      }
      for (MCSubRegIndexIterator It(Reg, &TRI); It.isValid(); ++It) {
        Indices.push_back(It.getSubRegIndex());
        Subregs.push_back(int(It.getSubReg().id() - Reg));
      }
      for (MCPhysReg Super : TRI.superregs(Reg))
        Superregs.push_back(int(Super - Reg));
      Record = Object{{"name", TRI.getName(Reg)}, {"units", std::move(Units)},
                      {"unit_lanes", std::move(Lanes)}, {"indices", std::move(Indices)},
                      {"subregs", std::move(Subregs)}, {"superregs", std::move(Superregs)},
                      {"encoding", TRI.getEncodingValue(Reg)},
                      {"constant", TRI.isConstantPhysReg(Reg)},
                      {"artificial", TRI.isArtificial(Reg)},
                      {"allocatable", TRI.isInAllocatableClass(Reg)},
                      {"class", numberOf(TRI.getMinimalPhysRegClass(Reg))},
                      {"base_class", numberOf(TRI.getPhysRegBaseClass(Reg))}};
    }
    emit("registers", Reg, std::move(Record));
  }
  for (unsigned Number = 0; Number < TRI.getNumRegUnits(); ++Number) {
    auto Unit = MCRegUnit(Number);
    Array Roots;
    for (MCRegUnitRootIterator It(Unit, &TRI); It.isValid(); ++It)
      Roots.push_back(MCRegister(*It).id());
    emit("units", Number,
         Object{{"roots", std::move(Roots)}, {"weight", TRI.getRegUnitWeight(Unit)},
                {"pressure_sets", untilNegative(TRI.getRegUnitPressureSets(Unit))}});
  }
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks()))
    emit("masks", StringRef(Name).lower(), setBits(Mask, TRI.getNumRegs()));
}

// Composition moves each lane on its own, so it comes down to groups of lanes and their shifts.
Array laneShifts(function_ref<LaneBitmask(LaneBitmask)> Compose) {
  std::map<int, uint64_t> LanesByShift;
  for (int From = 0; From < 64; ++From) {
    uint64_t Result = Compose(LaneBitmask::getLane(From)).getAsInteger();
    for (int To = 0; To < 64; ++To)
      if (Result >> To & 1)
        LanesByShift[To - From] |= uint64_t(1) << From;
  }
  Array Shifts;
  for (auto [Shift, Lanes] : LanesByShift)
    Shifts.push_back(Array{Lanes, Shift});
  return Shifts;
}

void describeSubregIndices(const TargetRegisterInfo &TRI) {
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index) {
    emit("subreg_indices", Index,
         Array{TRI.getSubRegIndexName(Index), TRI.getSubRegIndexLaneMask(Index).getAsInteger()});
    Array Row;
    for (unsigned Inner = 0; Inner < TRI.getNumSubRegIndices(); ++Inner)
      Row.push_back(TRI.composeSubRegIndices(Index, Inner));
    emit("compositions", Index, std::move(Row));
    auto Outwards = [&](LaneBitmask L) { return TRI.composeSubRegIndexLaneMask(Index, L); };
    auto Inwards = [&](LaneBitmask L) { return TRI.reverseComposeSubRegIndexLaneMask(Index, L); };
    emit("lane_shifts", Index, Array{laneShifts(Outwards), laneShifts(Inwards)});
  }
}

void describeClass(const TargetRegisterInfo &TRI, const TargetRegisterClass *RC) {
  unsigned Count = TRI.getNumRegClasses();
  Array Types, WithSubreg{-1}, SubregClass{-1}, Projections;
  for (auto Type = TRI.legalclasstypes_begin(*RC); *Type != MVT::Other; ++Type)
    Types.push_back(EVT(MVT(*Type)).getEVTString());
  emit("classes", RC->getID(),
       Object{{"name", TRI.getRegClassName(RC)}, {"registers", Array(RC->getRegisters())},
              {"subclasses", hexadecimal(RC->getSubClassMask(), Count)},
              {"lanes", RC->LaneMask.getAsInteger()}, {"allocatable", RC->isAllocatable()},
              {"base", RC->isBaseClass()}, {"disjoint_subregs", RC->HasDisjunctSubRegs},
              {"covered_by_subregs", RC->CoveredBySubRegs}, {"priority", RC->AllocationPriority},
              {"global_priority", RC->GlobalPriority}, {"copy_cost", RC->getCopyCost()},
              {"target_flags", RC->TSFlags}, {"weight", TRI.getRegClassWeight(RC).RegWeight},
              {"weight_limit", TRI.getRegClassWeight(RC).WeightLimit},
              {"pressure_sets", untilNegative(TRI.getRegClassPressureSets(RC))},
              {"value_types", std::move(Types)}});
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index) {
    WithSubreg.push_back(numberOf(TRI.getSubClassWithSubReg(RC, Index)));
    SubregClass.push_back(numberOf(TRI.getSubRegisterClass(RC, Index)));
  }
  for (SuperRegClassIterator It(RC, &TRI); It.isValid(); ++It)
    Projections.push_back(Array{It.getSubReg(), hexadecimal(It.getMask(), Count)});
  emit("class_parts", RC->getID(),
       Object{{"superclasses", Array(RC->superclasses())}, {"with_subreg", std::move(WithSubreg)},
              {"subreg_class", std::move(SubregClass)}, {"projections", std::move(Projections)}});
}

void describeBanks(const Machine &M) {
  if (!M.STI->getRegBankInfo())
    return;
  const RegisterBankInfo &Banks = *M.STI->getRegBankInfo();
  for (unsigned Number = 0; Number < Banks.getNumRegBanks(); ++Number) {
    Array Covered;
    for (const TargetRegisterClass *RC : M.TRI->regclasses())
      if (Banks.getRegBank(Number).covers(*RC))
        Covered.push_back(RC->getID());
    emit("banks", Number,
         Object{{"name", Banks.getRegBank(Number).getName()}, {"classes", std::move(Covered)}});
  }
}

void describeProcessors(const MCSubtargetInfo &STI) {
  Object Implied;
  for (const SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
    Implied[Feature.Key] = featureNames(STI, Feature.Implies.getAsBitset());
  emit("facts", "features", std::move(Implied));
  for (const SubtargetSubTypeKV &CPU : STI.getAllProcessorDescriptions())
    emit("processors", CPU.Key,
         Object{{"features", featureNames(STI, CPU.Implies.getAsBitset())},
                {"tuning", featureNames(STI, CPU.TuneImplies.getAsBitset())}});
  if (STI.getTargetTriple().isAArch64())
    for (const AArch64::Alias &Alias : AArch64::CpuAliases)
      emit("processor_aliases", Alias.AltName, Alias.Name);
}

void describeIntrinsics(Machine &M) {
  std::string Own = ("llvm." + Triple::getArchTypePrefix(M.TM->getTargetTriple().getArch())).str();
  for (Intrinsic::ID ID = 1; ID < Intrinsic::num_intrinsics; ++ID) {
    StringRef Name = Intrinsic::getBaseName(ID);
    if (Intrinsic::isTargetIntrinsic(ID) && !Name.starts_with(Own + "."))
      continue;
    AttributeSet Attributes = Intrinsic::getFnAttributes(M.Context, ID);
    ModRefInfo Memory = Attributes.getMemoryEffects().getModRef();
    std::vector<StringRef> Words;
    for (auto [Holds, Word] : {std::pair{isRefSet(Memory), "reads"}, {isModSet(Memory), "writes"},
                               {Attributes.hasAttribute(Attribute::Convergent), "convergent"},
                               {Attributes.hasAttribute(Attribute::WillReturn), "will_return"},
                               {Intrinsic::isOverloaded(ID), "overloaded"}})
      if (Holds)
        Words.push_back(Word);
    emit("intrinsics", Name, join(Words, " "));
  }
}

void describeFacts(Machine &M) {
  const TargetRegisterInfo &TRI = *M.TRI;
  describeOpcodes(M);
  describeRegisters(TRI);
  describeSubregIndices(TRI);
  for (const TargetRegisterClass *RC : TRI.regclasses())
    describeClass(TRI, RC);
  describeBanks(M);
  describeProcessors(*M.STI);
  describeIntrinsics(M);
#ifdef WITH_EXTRAS
  describeOpcodeExtras(M);
#endif
  describeSchedules(M);

  Array PressureSets;
  for (unsigned Set = 0; Set < TRI.getNumRegPressureSets(); ++Set)
    PressureSets.push_back(TRI.getRegPressureSetName(Set));
  emit("facts", "pressure_sets", std::move(PressureSets));
  emit("facts", "num_registers", TRI.getNumRegs());
  emit("facts", "num_units", TRI.getNumRegUnits());
  emit("facts", "num_subreg_indices", TRI.getNumSubRegIndices());
  emit("facts", "direct_operand_flags",
       namedValues(M.TII->getSerializableDirectMachineOperandTargetFlags()));
  emit("facts", "bitmask_operand_flags",
       namedValues(M.TII->getSerializableBitmaskMachineOperandTargetFlags()));
  emit("facts", "memory_operand_flags",
       namedValues(M.TII->getSerializableMachineMemOperandTargetFlags()));
  emit("facts", "target_indices", namedValues(M.TII->getSerializableTargetIndices()));
}

} // namespace

void describeMode(const Machine &M) {
  const TargetRegisterInfo &TRI = *M.TRI;
  for (const TargetRegisterClass *RC : TRI.regclasses()) {
    // A class that is never spilled has no alignment, which reads as an absurd one.
    Align Alignment = Log2(TRI.getSpillAlign(*RC)) < 32 ? TRI.getSpillAlign(*RC) : Align();
    emit("class_sizes", RC->getID(),
         Array{TRI.getRegSizeInBits(*RC).getKnownMinValue(), TRI.getSpillSize(*RC),
               Alignment.value()});
    if (RC->getRawAllocationOrder(*M.MF) != RC->getRegisters())
      emit("orders", StringRef(TRI.getRegClassName(RC)).lower(),
           Array(RC->getRawAllocationOrder(*M.MF)));
  }
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    emit("subreg_ranges", Index,
         Array{int16_t(TRI.getSubRegIdxSize(Index)), int16_t(TRI.getSubRegIdxOffset(Index))});
  const RegisterBankInfo *Banks = M.STI->getRegBankInfo();
  for (unsigned Bank = 0; Banks && Bank < Banks->getNumRegBanks(); ++Bank)
    emit("bank_sizes", Bank, Banks->getMaximumSize(Bank));
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg) {
    if (uint8_t Cost = TRI.getRegisterCosts(*M.MF)[Reg])
      emit("costs", Reg, Cost);
    if (int64_t Number = TRI.getDwarfRegNum(Reg, true); Number >= 0) {
      emit("dwarf_numbers", Reg, Number);
      if (auto Back = TRI.getLLVMRegNum(Number, true))
        emit("dwarf_registers", Number, Back->id());
    }
  }
  std::map<int, int> ClassesByMode;
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode)
    for (const MCOperandInfo &Info : M.TII->get(Opcode).operands())
      if (Info.isLookupRegClassByHwMode())
        ClassesByMode[Info.RegClass] = M.TII->getOpRegClassID(Info);
  for (auto [Number, Class] : ClassesByMode)
    emit("operand_classes", Number, Class);
  emit("mode", "subregister_liveness", M.STI->enableSubRegLiveness());
  if (M.TII->getCallFrameSetupOpcode() < M.TII->getNumOpcodes()) {
    emit("mode", "call_frame_setup", M.TII->getName(M.TII->getCallFrameSetupOpcode()));
    emit("mode", "call_frame_destroy", M.TII->getName(M.TII->getCallFrameDestroyOpcode()));
  }
}

// A case is a line: triple, processor, features, ABI and an IR function, with tabs between them.
static Machine machineFor(StringRef Case) {
  SmallVector<StringRef> Words;
  Case.split(Words, '\t');
  return Machine(Words[0], Words[1], Words[2], Words[3], Words[4]);
}

static void probe(StringRef Case) {
  Machine M = machineFor(Case);
  Array Reserved, Saved, Superclasses;
  BitVector ReservedBits = M.TRI->getReservedRegs(*M.MF);
  for (unsigned Reg : ReservedBits.set_bits())
    Reserved.push_back(Reg);
  for (const MCPhysReg *Reg = M.TRI->getCalleeSavedRegs(M.MF); Reg && *Reg; ++Reg)
    Saved.push_back(*Reg);
  for (const TargetRegisterClass *RC : M.TRI->regclasses())
    Superclasses.push_back(numberOf(M.TRI->getLargestLegalSuperClass(RC, *M.MF)));
  emit("probes", Case,
       Object{{"features", featureNames(*M.STI, M.STI->getFeatureBits())},
              {"data_layout", M.TM->createDataLayout().getStringRepresentation()},
              {"subregister_liveness", M.STI->enableSubRegLiveness()},
              {"reserved", std::move(Reserved)}, {"callee_saved", std::move(Saved)},
              {"superclasses", std::move(Superclasses)}});
}

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos(), InitializeAllTargets(), InitializeAllTargetMCs();
  StringRef Job = Count > 1 ? Arguments[1] : "";
  if (Job == "targets") {
    for (const Target &Each : TargetRegistry::targets())
      emit("targets", Each.getName(), Each.getBackendName());
  } else if (Job == "probe") {
    for (std::string Case; std::getline(std::cin, Case);)
      probe(Case);
  } else if (Job == "sample") {
    std::vector<std::string> Cases;
    for (std::string Case; std::getline(std::cin, Case);)
      Cases.push_back(Case);
    guarded(Cases.size(), [&](unsigned Number) {
      Machine M = machineFor(Cases[Number]);
      describeSample(M, Number);
    });
  } else if (Count >= 5) {
    Machine M(Arguments[2], Arguments[3], Arguments[4], Count > 5 ? Arguments[5] : "",
              "define void @f() { unreachable }");
    Job == "facts" ? describeFacts(M) : Job == "mode" ? describeMode(M) : describeBehaviour(M);
  } else {
    errs() << "usage: see the top of describe_target.cpp\n";
    return 2;
  }
}
