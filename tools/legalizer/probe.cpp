// Prints LLVM's next step for each query on standard input: see tables.py.
// A query is `OPCODE TYPE...`, and then perhaps `: MEMORY-TYPE ALIGNMENT-IN-BITS ORDERING`.
// A type is `s32`, `p0` or `v4s16`, with `nx` before it for a scalable vector.

#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <iostream>

using namespace llvm;

static LLT parseType(StringRef Text, const DataLayout &Layout) {
  unsigned Count = 0, Number = 0;
  bool IsScalable = Text.consume_front("nx"), IsVector = Text.consume_front("v");
  if (IsVector)
    Text.consumeInteger(10, Count);
  Text.drop_front().getAsInteger(10, Number);
  LLT Element =
      Text[0] == 'p' ? LLT::pointer(Number, Layout.getPointerSizeInBits(Number)) : LLT::scalar(Number);
  return IsVector ? LLT::vector(ElementCount::get(Count, IsScalable), Element) : Element;
}

int main(int Count, char **Arguments) {
  if (Count != 4) {
    errs() << "usage: probe TRIPLE CPU FEATURES < QUERIES\n";
    return 2;
  }
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  Triple TT(Triple::normalize(Arguments[1]));
  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(TT, Error);
  if (!T)
    reportFatalUsageError(StringRef(Error));
  TargetMachine *TM = T->createTargetMachine(TT, Arguments[2], Arguments[3], {}, std::nullopt);
  LLVMContext Context;
  Module M("", Context);
  DataLayout Layout = TM->createDataLayout();
  FunctionCallee F = M.getOrInsertFunction("f", Type::getVoidTy(Context));
  const TargetSubtargetInfo *STI = TM->getSubtargetImpl(*cast<Function>(F.getCallee()));
  StringMap<unsigned> Opcodes;
  for (unsigned Number = 0; Number <= TargetOpcode::GENERIC_OP_END; ++Number)
    Opcodes[STI->getInstrInfo()->getName(Number)] = Number;

  const char *Actions[] = {"legal", "narrow",  "widen",  "fewer",       "more",       "bitcast",
                           "lower", "libcall", "custom", "unsupported", "unsupported"};
  for (std::string Line; std::getline(std::cin, Line);) {
    auto [Head, Tail] = StringRef(Line).split(" : ");
    SmallVector<StringRef> Words, Memory;
    Head.split(Words, ' ');
    Tail.split(Memory, ' ', -1, false);
    SmallVector<LLT> Types;
    for (StringRef Word : drop_begin(Words))
      Types.push_back(parseType(Word, Layout));
    SmallVector<LegalityQuery::MemDesc> Accesses;
    if (!Memory.empty()) {
      LegalityQuery::MemDesc &Access = Accesses.emplace_back();
      Access.MemoryTy = parseType(Memory[0], Layout);
      Memory[1].getAsInteger(10, Access.AlignInBits);
      Access.Ordering = AtomicOrdering::NotAtomic;
      for (unsigned Order = 1; Order < 8; ++Order)
        if (Memory.size() > 2 && Memory[2] == toIRString(AtomicOrdering(Order)))
          Access.Ordering = AtomicOrdering(Order);
      Access.FailureOrdering = AtomicOrdering::NotAtomic;
    }
    LegalizeActionStep Step = STI->getLegalizerInfo()->getAction({Opcodes[Words[0]], Types, Accesses});
    outs() << Actions[Step.Action];
    if (Step.Action != LegalizeActions::Legal && Step.Action < LegalizeActions::Lower)
      outs() << ' ' << Step.TypeIdx << ' ' << Step.NewType;
    outs() << '\n';
  }
}
