#include "llvm-plugin/Recorder.h"

#include "llvm-plugin/ApplyHints.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace loopsmith {

std::vector<std::string> ownCommand() {
  std::vector<std::string> Words;
  if (auto Line = MemoryBuffer::getFileAsStream("/proc/self/cmdline"))
    for (StringRef Word : split((*Line)->getBuffer().rtrim('\0'), '\0'))
      Words.push_back(Word.str());
  return Words;
}

static bool isLinker() {
  static const std::vector<std::string> Words = ownCommand();
  return !Words.empty() && sys::path::filename(Words[0]).contains("lld");
}

std::string joinPath(StringRef Directory, StringRef File) {
  SmallString<128> Path(File);
  sys::path::make_absolute(Directory, Path);
  sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
  return Path.str().str();
}

static std::vector<SourceFrame> chainOf(const DILocation *Place) {
  std::vector<SourceFrame> Chain;
  for (; Place; Place = Place->getInlinedAt()) {
    const DISubprogram *Owner = Place->getScope()->getSubprogram();
    StringRef Directory = Place->getDirectory();
    if (Directory.empty() && Owner->getUnit())
      Directory = Owner->getUnit()->getDirectory();
    Chain.push_back({Owner->getName().str(),
                     joinPath(Directory, Place->getFilename()),
                     Place->getLine(), Place->getColumn()});
  }
  return Chain;
}

/// The frame of \p Place that is in the same inlined call as \p Start.
static const DILocation *frameBeside(const DILocation *Start,
                                     const DILocation *Place) {
  while (Place && Place->getInlinedAt() != Start->getInlinedAt())
    Place = Place->getInlinedAt();
  return Place;
}

static unsigned lastLine(const Loop &Of, const Loop::LocRange &Range) {
  const DILocation *Start = Range.getStart();
  unsigned Last = Start->getLine();
  if (Range.getEnd() && Range.getEnd().getLine() > Last)
    return Range.getEnd().getLine();
  for (const BasicBlock *Block : Of.blocks())
    for (const Instruction &Each : *Block)
      if (const DILocation *Frame = frameBeside(Start, Each.getDebugLoc());
          Frame && Frame->getFile() == Start->getFile())
        Last = std::max(Last, Frame->getLine());
  return Last;
}

void Recorder::addLoops(Function &Code, FunctionAnalysisManager &Manager) {
  Current = &Code;
  Analyses = &Manager;
  Open.clear();
  Owners.clear();
  if (Record.Cpu.empty())
    Record.Cpu = Code.getFnAttribute("target-cpu").getValueAsString();
  if (Code.size() < 2 || !Code.getSubprogram())
    return;
  DominatorTree Dominators(Code);
  LoopInfo Loops(Dominators);
  if (Loops.empty())
    return;
  AssumptionCache Assumptions(Code);
  TargetLibraryInfo Library = Manager.getResult<TargetLibraryAnalysis>(Code);
  ScalarEvolution Evolution(Code, Library, Assumptions, Dominators, Loops);

  DenseMap<const Loop *, unsigned> Indices;
  for (const Loop *Each : Loops.getLoopsInPreorder()) {
    Loop::LocRange Range = Each->getLocRange();
    if (!Range.getStart() || !Range.getStart().getLine())
      continue;
    unsigned Index = Indices[Each] = Record.Loops.size();
    LoopRecord &New = Record.Loops.emplace_back();
    New.Symbol = Code.getName();
    New.Chain = chainOf(Range.getStart());
    New.EndLine = lastLine(*Each, Range);
    if (auto Parent = Indices.find(Each->getParentLoop());
        Parent != Indices.end())
      New.Parent = Parent->second;
    New.WasTransformed =
        isLinker() &&
        (getBooleanLoopAttribute(Each, "llvm.loop.isvectorized") ||
         getBooleanLoopAttribute(Each, "llvm.loop.unroll.disable"));
    // Only a loop tested at its end runs its body as often as its header.
    if (Each->isRotatedForm() && !New.WasTransformed)
      if (unsigned Trips = Evolution.getSmallConstantTripCount(Each))
        New.TripCount = Trips;
    if (auto Trips = getOptionalIntLoopAttribute(Each, TripHintAttribute))
      Record.Remarks.push_back(
          {New.Symbol, New.Chain, "loop-count", "Hinted", "passed",
           "optimized for about " + itostr(*Trips) + " iterations"});
    for (const BasicBlock *Block : Each->blocks())
      Owners[Block] = Open.size();
    Open.push_back({Range.getStart(), Index});
  }
}

bool Recorder::wantsRemarksOf(StringRef Pass) const {
  return !Open.empty() && (Pass == "loop-vectorize" || Pass == "loop-unroll" ||
                           Pass == "loop-unroll-and-jam");
}

/// A remark has the line of its loop or of an instruction in it, but not the
/// calls that it was inlined through; and its block may be a new one.
const Recorder::OpenLoop *
Recorder::loopOf(const DiagnosticInfoIROptimization &Remark) const {
  const DiagnosticLocation &Where = Remark.getLocation();
  SmallVector<const OpenLoop *> Candidates;
  for (const OpenLoop &Each : Open)
    if (Each.Start->getLine() == Where.getLine() &&
        Each.Start->getColumn() == Where.getColumn())
      Candidates.push_back(&Each);
  const BasicBlock *Block = Remark.getCodeRegion();
  if (auto Owner = Owners.find(Block); Owner != Owners.end())
    if (Candidates.empty() || is_contained(Candidates, &Open[Owner->second]))
      return &Open[Owner->second];
  if (Candidates.size() == 1)
    return Candidates.front();
  for (const OpenLoop *Each : Candidates)
    if (Block && any_of(*Block, [&](const Instruction &Inside) {
          return frameBeside(Each->Start, Inside.getDebugLoc());
        }))
      return Each;
  return nullptr;
}

/// The vectorizer does not remark on its run-time checks, but its analysis of
/// them is still in the cache when it reports success.
void Recorder::addVersioning(const BasicBlock *Header, RemarkRecord Entry) {
  auto *Loops = Analyses->getCachedResult<LoopAnalysis>(*Current);
  auto *Accesses = Analyses->getCachedResult<LoopAccessAnalysis>(*Current);
  Loop *Vectorized = Loops && Accesses ? Loops->getLoopFor(Header) : nullptr;
  if (!Vectorized || !Vectorized->isInnermost() || !Owners.contains(Header))
    return;
  const LoopAccessInfo &Info = Accesses->getInfo(*Vectorized);
  unsigned Checks = Info.getNumRuntimePointerChecks();
  if (!Checks && Info.getSymbolicStrides().empty())
    return;
  Entry.Name = "Versioned";
  Entry.Kind = "analysis";
  Entry.Message = "versioned: the vector loop runs only if ";
  if (Checks)
    Entry.Message += "the arrays do not overlap (" + utostr(Checks) +
                     (Checks == 1 ? " check)" : " checks)");
  if (!Info.getSymbolicStrides().empty())
    Entry.Message += Checks ? " and a stride is 1" : "a stride is 1";
  Record.Remarks.push_back(std::move(Entry));
}

void Recorder::addRemark(const DiagnosticInfoIROptimization &Remark) {
  // Remarks on loops with a pragma have no pass name, so that they always show.
  StringRef Pass = Remark.getPassName();
  if (Pass.empty())
    Pass = "loop-vectorize";
  if (&Remark.getFunction() != Current || !wantsRemarksOf(Pass))
    return;
  const OpenLoop *About = loopOf(Remark);
  if (!About)
    return;
  const LoopRecord &Subject = Record.Loops[About->Index];
  if (Subject.WasTransformed && !Remark.isPassed())
    return;
  Record.Remarks.push_back({Subject.Symbol, Subject.Chain, Pass.str(),
                            Remark.getRemarkName().str(),
                            Remark.isPassed()   ? "passed"
                            : Remark.isMissed() ? "missed"
                                                : "analysis",
                            Remark.getMsg()});
  if (Remark.getRemarkName() == "Vectorized")
    addVersioning(Remark.getCodeRegion(), Record.Remarks.back());
}

static std::string sectionAssembly(StringRef Contents) {
  std::string Text = ".pushsection " + std::string(RecordSectionName) +
                     ",\"\",%progbits\n.asciz \"";
  for (unsigned char Letter : Contents) {
    if (isPrint(Letter) && Letter != '"' && Letter != '\\')
      Text += Letter;
    else
      Text += {'\\', char('0' + (Letter >> 6)), char('0' + (Letter >> 3 & 7)),
               char('0' + (Letter & 7))};
  }
  return Text + "\"\n.popsection";
}

void Recorder::emit(Module &Unit) {
  SmallString<128> Directory;
  if (!sys::fs::current_path(Directory))
    Record.Directory = Directory.str();
  Record.Source = joinPath(Directory, Unit.getSourceFileName());
  for (const DICompileUnit *Described : Unit.debug_compile_units()) {
    Record.Producer = Described->getProducer();
    Record.Directory = Described->getDirectory();
    Record.Source = joinPath(Record.Directory, Described->getFilename());
    break;
  }
  if (!isLinker())
    Record.Command = ownCommand();
  const Triple &Target = Unit.getTargetTriple();
  if (Target.isOSBinFormatELF() && (Target.isX86() || Target.isAArch64())) {
    // flang has not done so, and would abort on the assembly.
    [[maybe_unused]] static const bool Once = (InitializeAllAsmParsers(), true);
    Unit.appendModuleInlineAsm(sectionAssembly(encodeRecord(Record)));
  }
  *this = Recorder();
}

} // namespace loopsmith
