// Operand names, and the tables that relate opcodes to each other.
//
// LLVM installs no header for a back end, so the functions and the layouts of their results are
// declared here. They are those of LLVM 22: check them when the version changes.

#include "describe_target.h"

#include "llvm/Config/Targets.h"
#include "llvm/Support/X86FoldTablesUtils.h"

using namespace llvm;
using json::Array;
using json::Object;

namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t Opcode, int16_t Index);
int getVOPe32(uint16_t), getVOPe64(uint16_t), getCommuteRev(uint16_t), getCommuteOrig(uint16_t),
    getSDWAOp(uint16_t), getBasicFromSDWAOp(uint16_t), getDPPOp32(uint16_t), getDPPOp64(uint16_t),
    getAddr64Inst(uint16_t), getSOPKOp(uint16_t), getGlobalSaddrOp(uint16_t),
    getGlobalVaddrOp(uint16_t), getFlatScratchInstSSfromSV(uint16_t),
    getFlatScratchInstSTfromSS(uint16_t), getFlatScratchInstSVfromSS(uint16_t),
    getFlatScratchInstSVfromSVS(uint16_t), getMFMAEarlyClobberOp(uint16_t),
    getMFMASrcCVDstAGPROp(uint16_t), getVCMPXOpFromVCMP(uint16_t), getVCMPXNoSDstOp(uint16_t);
int getMCOpcode(uint16_t Opcode, unsigned Family);
int getMUBUFBaseOpcode(unsigned), getMUBUFElements(unsigned), getMTBUFBaseOpcode(unsigned),
    getMTBUFElements(unsigned);
struct MIMGInfo {
  uint16_t Opcode, Base;
  uint8_t Encoding, DataWords, AddressWords, AddressOperands;
};
const MIMGInfo *getMIMGInfo(unsigned);
struct WMMAPair {
  unsigned TwoAddress, ThreeAddress;
};
const WMMAPair *getWMMAMappingInfoFrom2AddrOpcode(unsigned);
} // namespace AMDGPU

namespace RISCV {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t Opcode, int16_t Index);
unsigned getRVVMCOpcode(unsigned);
struct MaskedPair {
  uint16_t Masked, Unmasked;
};
const MaskedPair *getMaskedPseudoInfo(unsigned);
} // namespace RISCV

struct FoldEntry {
  unsigned From, To;
  uint16_t Flags;
};
const FoldEntry *lookupFoldTable(unsigned Opcode, unsigned Operand);
const FoldEntry *lookupTwoAddrFoldTable(unsigned);
struct FMA3Group {
  uint16_t Forms[3], Attributes;
};
const FMA3Group *getFMA3Group(unsigned Opcode, uint64_t TSFlags);
} // namespace llvm

namespace {

// LLVM keeps only a number for each operand name; operand_names.py knows their spellings.
template <typename Lookup>
void emitOperandIds(const MCInstrDesc &Desc, Lookup NameOf, unsigned TableWidth = ~0u) {
  Array Ids;
  for (unsigned Index = 0; Index < Desc.NumOperands && Index < TableWidth; ++Index)
    Ids.push_back(uint8_t(NameOf(Desc.Opcode, Index)));
  emit("operand_ids", Desc.Opcode, std::move(Ids));
}

#if LLVM_HAS_AMDGPU_TARGET
void describeAMDGPU(const Machine &M, unsigned Opcode) {
  using namespace AMDGPU;
  static const std::pair<std::string, int (*)(uint16_t)> Relations[] = {
      {"e32", getVOPe32}, {"e64", getVOPe64}, {"commute_rev", getCommuteRev},
      {"commute_orig", getCommuteOrig}, {"sdwa", getSDWAOp}, {"from_sdwa", getBasicFromSDWAOp},
      {"dpp32", getDPPOp32}, {"dpp64", getDPPOp64}, {"addr64", getAddr64Inst}, {"sopk", getSOPKOp},
      {"global_saddr", getGlobalSaddrOp}, {"global_vaddr", getGlobalVaddrOp},
      {"scratch_ss_from_sv", getFlatScratchInstSSfromSV},
      {"scratch_st_from_ss", getFlatScratchInstSTfromSS},
      {"scratch_sv_from_ss", getFlatScratchInstSVfromSS},
      {"scratch_sv_from_svs", getFlatScratchInstSVfromSVS},
      {"mfma_early_clobber", getMFMAEarlyClobberOp}, {"mfma_agpr", getMFMASrcCVDstAGPROp},
      {"cmpx", getVCMPXOpFromVCMP}, {"cmpx_no_sdst", getVCMPXNoSDstOp}};
  constexpr unsigned EncodingFamilies = 13, None = 0xffff;

  emitOperandIds(M.TII->get(Opcode), getOperandIdxName);
  for (auto &[Name, Lookup] : Relations)
    if (unsigned Other = Lookup(Opcode); Other < None)
      emit("related." + Name, Opcode, Other);
  if (const WMMAPair *Pair = getWMMAMappingInfoFrom2AddrOpcode(Opcode))
    emit("related.wmma_three_address", Opcode, Pair->ThreeAddress);
  if (getMCOpcode(Opcode, 0) != -1) {
    unsigned Families = 0;
    for (unsigned Family = 0; Family < EncodingFamilies; ++Family)
      Families |= unsigned(unsigned(getMCOpcode(Opcode, Family)) < None) << Family;
    emit("details.encodings", Opcode, Families);
  }
  if (!M.TII->get(Opcode).isPseudo() && !getMIMGInfo(Opcode))
    return;
  if (const MIMGInfo *Image = getMIMGInfo(Opcode))
    emit("details.image", Opcode,
         Object{{"base", Image->Base}, {"encoding", Image->Encoding},
                {"data_words", Image->DataWords}, {"address_words", Image->AddressWords},
                {"address_operands", Image->AddressOperands}});
  else if (int Base = getMUBUFBaseOpcode(Opcode); Base >= 0)
    emit("details.buffer", Opcode,
         Object{{"base", M.TII->getName(Base)}, {"elements", getMUBUFElements(Opcode)}});
  else if (int Base = getMTBUFBaseOpcode(Opcode); Base >= 0)
    emit("details.buffer", Opcode,
         Object{{"base", M.TII->getName(Base)}, {"elements", getMTBUFElements(Opcode)}});
}
#else
void describeAMDGPU(const Machine &, unsigned) {}
#endif

#if LLVM_HAS_RISCV_TARGET
void describeRISCV(const Machine &M, unsigned Opcode) {
  emitOperandIds(M.TII->get(Opcode), RISCV::getOperandIdxName, 5);
  if (unsigned Base = RISCV::getRVVMCOpcode(Opcode))
    emit("related.vector_base", Opcode, Base);
  if (const RISCV::MaskedPair *Pair = RISCV::getMaskedPseudoInfo(Opcode))
    emit("related.unmasked", Opcode, Pair->Unmasked);
}
#else
void describeRISCV(const Machine &, unsigned) {}
#endif

#if LLVM_HAS_X86_TARGET
void describeX86(const Machine &M, unsigned Opcode) {
  auto EmitFold = [&](const std::string &Table, const FoldEntry *Entry) {
    if (Entry)
      emit(Table, Opcode, Object{{"opcode", M.TII->getName(Entry->To)}, {"flags", Entry->Flags}});
  };
  EmitFold("details.fold_tied", lookupTwoAddrFoldTable(Opcode));
  for (unsigned Operand = 0; Operand <= 4; ++Operand)
    EmitFold("details.fold" + utostr(Operand), lookupFoldTable(Opcode, Operand));
  if (!M.TII->getName(Opcode).contains("231") && !M.TII->getName(Opcode).contains("213") &&
      !M.TII->getName(Opcode).contains("132"))
    return;
  if (const FMA3Group *Group = getFMA3Group(Opcode, M.TII->get(Opcode).TSFlags)) {
    Array Forms;
    for (uint16_t Form : Group->Forms)
      Forms.push_back(M.TII->getName(Form));
    emit("details.fma3", Opcode, Object{{"forms", std::move(Forms)}, {"flags", Group->Attributes}});
  }
}
#else
void describeX86(const Machine &, unsigned) {}
#endif

} // namespace

void describeOpcodeExtras(const Machine &M) {
  const Triple &TT = M.TM->getTargetTriple();
  for (unsigned Opcode = 0; Opcode < M.TII->getNumOpcodes(); ++Opcode) {
    if (TT.isAMDGCN())
      describeAMDGPU(M, Opcode);
    else if (TT.isRISCV())
      describeRISCV(M, Opcode);
    else if (TT.isX86())
      describeX86(M, Opcode);
  }
#define CONSTANT(Name) emit("constants", #Name, int(Name))
  if (TT.isX86())
    CONSTANT(TB_NO_REVERSE), CONSTANT(TB_FOLDED_STORE), CONSTANT(TB_ALIGN_SHIFT),
        CONSTANT(TB_ALIGN_MASK);
}
