// Making a machine to ask, asking it safely, and printing the answers.

#include "describe_target.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/xxhash.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

// While a job runs, what it emits is held back here.
static std::string *Held = nullptr;

void emit(StringRef Table, json::Value Key, json::Value Record) {
  json::Value Line(json::Array{Table, std::move(Key), std::move(Record)});
  if (Held)
    raw_string_ostream(*Held) << Line << '\n';
  else
    outs() << Line << '\n';
}

static std::string outputOf(function_ref<void()> Job) {
  std::string Text, *Outer = std::exchange(Held, &Text);
  Job();
  Held = Outer;
  return Text;
}

std::string fingerprint(function_ref<void()> Job) { return utohexstr(xxh3_64bits(outputOf(Job))); }

bool guarded(unsigned Count, function_ref<void(unsigned)> Job) {
  constexpr time_t ProcessorSecondsForAJob = 5;
  auto *Next = static_cast<volatile unsigned *>(
      mmap(nullptr, sizeof(unsigned), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  bool IsWhole = true;
  while (*Next < Count) {
    outs().flush();
    pid_t Child = fork();
    if (Child < 0)
      reportFatalUsageError("cannot start a process");
    if (Child == 0) {
      rlimit NoCore{0, 0};
      setrlimit(RLIMIT_CORE, &NoCore);
      dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
      for (; *Next < Count; *Next = *Next + 1) {
        itimerval Limit{{0, 0}, {ProcessorSecondsForAJob, 0}};
        setitimer(ITIMER_VIRTUAL, &Limit, nullptr);
        (outs() << outputOf([&] { Job(*Next); })).flush();
      }
      _exit(0);
    }
    waitpid(Child, nullptr, 0);
    if (*Next < Count)
      IsWhole = false, *Next = *Next + 1;
  }
  munmap(const_cast<unsigned *>(Next), sizeof(unsigned));
  return IsWhole;
}

json::Array featureNames(const MCSubtargetInfo &STI, const FeatureBitset &Bits) {
  json::Array Names;
  for (const SubtargetFeatureKV &Feature : STI.getAllProcessorFeatures())
    if (Bits[Feature.Value])
      Names.push_back(Feature.Key);
  return Names;
}

MachineInstr *ordinaryInstance(const Machine &M, const MCInstrDesc &Desc, unsigned Step) {
  MachineInstrBuilder Instr = BuildMI(&M.MF->front(), DebugLoc(), Desc);
  auto IsAllocatable = [](const TargetRegisterClass *RC) { return RC->isAllocatable(); };
  for (unsigned Index = 0; Index < Desc.NumOperands; ++Index) {
    if (const TargetRegisterClass *RC = M.TII->getRegClass(Desc, Index))
      Instr.addReg(M.MF->getRegInfo().createVirtualRegister(
                       IsAllocatable(RC) ? RC : *find_if(M.TRI->regclasses(), IsAllocatable)),
                   getDefRegState(Index < Desc.NumDefs));
    else
      Instr.addImm(Index * Step);
  }
  return Instr;
}

Machine::Machine(StringRef TripleName, StringRef CPU, StringRef Features, StringRef ABI,
                 StringRef IR) {
  Triple TT(Triple::normalize(TripleName));
  std::string Error;
  const Target *T = TargetRegistry::lookupTarget(TT, Error);
  SMDiagnostic Diagnostic;
  Source = parseAssemblyString(IR, Diagnostic, Context);
  if (!T || !Source)
    reportFatalUsageError(Error + Diagnostic.getMessage());
  TargetOptions Options;
  Options.MCOptions.ABIName = ABI.str();
  TM.reset(T->createTargetMachine(TT, CPU, Features, Options, std::nullopt));
  Source->setTargetTriple(TT);
  Source->setDataLayout(TM->createDataLayout());
  MMI = std::make_unique<MachineModuleInfo>(TM.get());
  MF = &MMI->getOrCreateMachineFunction(*Source->begin());
  STI = &MF->getSubtarget();
  TII = STI->getInstrInfo();
  TRI = STI->getRegisterInfo();
}
