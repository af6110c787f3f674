// A loop's instructions come from many lines and, through inlining, from many
// functions. We want the `for` or `do` statement.
//
// 1. The function: the deepest inlined call that holds the jump that closes the
//    loop and most of the other instructions.
// 2. The statement: the plugin's records list those of that file, or else we
//    scan its text. Compilers put the closing jump on the statement's own line.
//    When they do not, as in GCC's vector loops, we take the innermost
//    statement around it that also covers most instructions.
// 3. If no statement is around it, the loop is the caller's: go back to 2.

#include "analysis/model/SourceMapper.h"
#include "support/Files.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace loopsmith {

using Chain = ArrayRef<SourceFrame>;

/// LTO renames local symbols after the plugin has seen them, or before.
static StringRef stableName(StringRef Symbol) {
  return Symbol.split(".llvm.").first;
}

SourceMapper::SourceMapper(const Image &Binary) : Binary(Binary) {
  for (const UnitRecord &Unit : Binary.records()) {
    for (const LoopRecord &Each : Unit.Loops)
      BySymbol[stableName(Each.Symbol)].Loops.push_back(&Each);
    for (const RemarkRecord &Each : Unit.Remarks) {
      BySymbol[stableName(Each.Symbol)].Remarks.push_back(&Each);
      RemarksByLine.emplace(Each.Chain.front().Line, &Each);
    }
  }
}

std::vector<LoopStatement>
SourceMapper::statementsIn(const std::string &File,
                           const Recorded &Known) const {
  std::vector<LoopStatement> Found;
  for (const LoopRecord *Each : Known.Loops)
    if (const SourceFrame &Own = Each->Chain.front(); Own.File == File)
      Found.push_back({Own.Line, Each->EndLine, Own.Column});
  return Known.Loops.empty() ? scan(File).vec() : Found;
}

ArrayRef<LoopStatement> SourceMapper::scan(const std::string &File) const {
  std::lock_guard Guard(Lock);
  auto [Entry, IsNew] = Scanned.try_emplace(File);
  sys::fs::file_status Source, Built;
  // The lines of a file that was edited after the build mean nothing.
  if (IsNew && !sys::fs::status(File, Source) &&
      sys::fs::is_regular_file(Source) &&
      (sys::fs::status(Binary.path(), Built) ||
       Source.getLastModificationTime() <= Built.getLastModificationTime()))
    if (std::optional<std::string> Text = expectedToOptional(readFile(File)))
      Entry->second = findLoopStatements(File, *Text);
  return Entry->second;
}

unsigned SourceMapper::skipDirective(const SourceFrame &Place) const {
  ArrayRef<LoopStatement> All = scan(Place.File);
  const LoopStatement *Next = partition_point(
      All, [&](const LoopStatement &Each) { return Each.Line <= Place.Line; });
  return Next != All.end() && Next->DirectiveLine &&
                 Next->DirectiveLine <= Place.Line
             ? Next->Line
             : Place.Line;
}

SourceStride SourceMapper::strideOf(const StaticLoop &Loop) const {
  if (!Loop.Line)
    return {};
  SmallVector<SourceStride, 1> OnLine;
  for (const LoopStatement &Each : scan(Loop.File))
    if (Each.Line == Loop.Line)
      OnLine.push_back(Each.Stride);
  return OnLine.size() == 1 ? OnLine.front() : SourceStride();
}

static bool samePlaces(Chain A, Chain B) {
  return equal(A, B, [](const SourceFrame &X, const SourceFrame &Y) {
    return X.Line == Y.Line && X.File == Y.File &&
           (X.Column == Y.Column || !X.Column || !Y.Column);
  });
}

/// The frame of \p Other that is in the same inlined call as \p Own's first.
static const SourceFrame *frameBeside(Chain Own, Chain Other) {
  if (Other.size() < Own.size())
    return nullptr;
  Other = Other.take_back(Own.size());
  return samePlaces(Own.drop_front(), Other.drop_front()) ? &Other.front()
                                                          : nullptr;
}

/// The position of the last instruction before a back edge that has a line.
static Chain closingPosition(const LoopFacts &Facts) {
  for (bool OnlyLatches : {true, false})
    for (const BodyBlock &Part : reverse(Facts.Body.Blocks))
      for (unsigned Position = Part.End;
           (Part.IsLatch || !OnlyLatches) && Position-- > Part.Begin;)
        if (Chain Own = Facts.Sources[Position]; !Own.empty() && Own[0].Line)
          return Own;
  return {};
}

static std::optional<LoopStatement>
chooseStatement(std::vector<LoopStatement> Candidates,
                const SourceFrame &Closing, ArrayRef<unsigned> Lines,
                ArrayRef<SourceFrame> Inner) {
  auto Covers = [](const LoopStatement &Each, unsigned Line) {
    return Each.Line <= Line && Line <= Each.EndLine;
  };
  auto IsAt = [](const LoopStatement &Each, const SourceFrame &Frame) {
    return Each.Line == Frame.Line &&
           (!Each.Column || !Frame.Column || Each.Column == Frame.Column);
  };
  // An array statement holds all of its loops' instructions.
  erase_if(Candidates, [&](const LoopStatement &Each) {
    return !Covers(Each, Closing.Line) ||
           (Each.IsImplicit &&
            !all_of(Lines, [&](unsigned Line) { return Covers(Each, Line); }));
  });
  // Innermost first.
  stable_sort(Candidates, [](const LoopStatement &A, const LoopStatement &B) {
    return std::tie(A.Line, A.Column) > std::tie(B.Line, B.Column);
  });
  std::optional<LoopStatement> Fallback;
  for (const LoopStatement &Each : Candidates) {
    if (Each.IsImplicit)
      return Each;
    if (any_of(Inner, [&](auto &Frame) { return IsAt(Each, Frame); })) {
      if (Each.Line == Closing.Line)
        Fallback = Each;
      continue;
    }
    size_t Inside =
        count_if(Lines, [&](unsigned L) { return Covers(Each, L); });
    if (Each.Line == Closing.Line || Inside * 10 >= Lines.size() * 8)
      return Each;
    if (!Fallback)
      Fallback = Each;
  }
  return Fallback;
}

static void nameCompiler(const CompileUnit &Unit, StaticLoop &Result) {
  static const char *const Names[] = {"", "c", "c++", "fortran"};
  Result.SourceLanguage = Names[unsigned(Unit.Lang)];
  StringRef Producer = Unit.Producer;
  if (Producer.starts_with("GNU Fortran"))
    Result.Compiler = "gfortran";
  else if (Producer.starts_with("GNU C"))
    Result.Compiler = "gcc";
  else if (Producer.contains("flang"))
    Result.Compiler = "flang";
  else if (Producer.contains("clang"))
    Result.Compiler = "clang";
}

void SourceMapper::locate(const Function &Code, const LoopFacts &Facts,
                          ArrayRef<StaticLoop> Loops,
                          StaticLoop &Result) const {
  if (std::optional<CompileUnit> Unit = Binary.unitAt(Result.Header))
    nameCompiler(*Unit, Result);
  static const Recorded Nothing;
  auto Found = BySymbol.find(stableName(Code.Symbol));
  const Recorded &Known = Found == BySymbol.end() ? Nothing : Found->second;
  size_t Located = count_if(
      Facts.Sources, [](Chain Each) { return !Each.empty() && Each[0].Line; });

  for (Chain Own = closingPosition(Facts); !Own.empty();
       Own = Own.drop_front()) {
    SmallVector<unsigned> Lines;
    for (Chain Other : Facts.Sources)
      if (const SourceFrame *Frame = frameBeside(Own, Other);
          Frame && Frame->Line && Frame->File == Own[0].File)
        Lines.push_back(Frame->Line);
    SmallVector<SourceFrame> Inner;
    for (unsigned Child : Facts.Shape.Children)
      if (Loops[Child].InlineChain.size() == Own.size())
        if (auto *Frame = frameBeside(Own, Loops[Child].InlineChain))
          Inner.push_back(*Frame);
    if (Own.size() > 1 && Lines.size() * 2 < Located)
      continue;

    // LLVM puts the control of an OpenMP loop on its directive's line.
    SourceFrame Closing = Own[0];
    if (Known.Loops.empty())
      Closing.Line = skipDirective(Closing);
    std::optional<LoopStatement> Statement = chooseStatement(
        statementsIn(Own[0].File, Known), Closing, Lines, Inner);
    if (!Statement && !Result.InlineChain.empty())
      continue;
    Result.InlineChain = Own;
    SourceFrame &First = Result.InlineChain.front();
    First.Column = Statement ? Statement->Column : 0;
    First.Line = Statement ? Statement->Line : First.Line;
    Result.File = First.File;
    Result.Line = First.Line;
    Result.EndLine = Statement       ? Statement->EndLine
                     : Lines.empty() ? First.Line
                                     : *max_element(Lines);
    if (Statement)
      break;
  }

  addRecords(Known, Result);
  if (Result.Line) {
    Result.Line = skipDirective(Result.InlineChain.front());
    Result.EndLine = std::max(Result.EndLine, Result.Line);
  }
}

void SourceMapper::addRecords(const Recorded &Known, StaticLoop &Result) const {
  Chain Own = Result.InlineChain;
  bool WasTransformed = false;
  for (const LoopRecord *Each : Known.Loops)
    if (samePlaces(Each->Chain, Own)) {
      Result.StaticTripCount =
          std::max(Result.StaticTripCount, Each->TripCount);
      WasTransformed |= Each->WasTransformed;
    }
  // Linkers keep one copy of an inline function, but the records of all.
  auto Add = [&](const RemarkRecord &New) {
    if (none_of(Result.Remarks,
                [&](auto &Seen) { return Seen.Message == New.Message; }))
      Result.Remarks.push_back({New.Pass, New.Kind, New.Message});
  };
  if (WasTransformed)
    for (auto [Line, Each] : make_range(RemarksByLine.equal_range(Result.Line)))
      if (Each->Chain.size() < Own.size() &&
          samePlaces(Each->Chain, Own.take_front(Each->Chain.size())))
        Add(*Each);
  for (const RemarkRecord *Each : Known.Remarks)
    if (samePlaces(Each->Chain, Own))
      Add(*Each);
}

} // namespace loopsmith
