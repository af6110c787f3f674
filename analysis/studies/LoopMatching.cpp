// A compiler turns one `for` statement into many machine loops: vector and
// scalar versions, remainders, and a copy wherever it inlines. So the machine
// loops of each run are first gathered by statement. Statements are then
// paired:
//
// 1. by line, in files whose digests are equal, or by address, in equal
//    binaries;
// 2. in other files, within each function: by the text of the line, then by the
//    distance that most of them have moved, and last by order if there are as
//    many;
// 3. a statement that one run lacks, but whose body it has inside another loop,
//    was unrolled there, and is counted with that loop in every run;
// 4. statements that have changed places as the nest's hot loop are counted
//    together (NestMatching.cpp).

#include "analysis/studies/Matching.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <set>

namespace loopsmith {

namespace {

/// The machine loops of one run that stand for one statement.
struct Statement {
  std::string Path, Owner;
  /// Of the file, and the text of the line; empty if they were not kept.
  std::string Digest, Text;
  unsigned Line = 0;
  /// Without a line: the module's build id, and the address in that.
  std::pair<std::string, uint64_t> Code;
  std::vector<unsigned> Parts;
  std::optional<size_t> Row;

  /// It is the same in all runs whose source, or else whose binary, is.
  std::optional<std::pair<std::string, uint64_t>> identity() const {
    if (Line)
      return Digest.empty() ? std::nullopt
                            : std::optional(std::pair(Digest, uint64_t(Line)));
    return Code.first.empty() ? std::nullopt : std::optional(Code);
  }
};

} // namespace

static std::vector<Statement> listStatements(const Experiment &Run) {
  std::map<std::string, std::string> BuildIds;
  for (const MeasuredModule &Module : Run.Modules)
    BuildIds[Module.Path] = Module.BuildId;
  std::map<std::pair<std::string, uint64_t>, Statement> Found;
  for (const MeasuredLoop &Loop : Run.Loops) {
    const StaticLoop &Code = Loop.Code;
    uint64_t Header = Run.Loops[Code.Group].Code.Header;
    llvm::SmallString<128> Path(Code.Line ? Code.File : Code.Module);
    llvm::sys::path::remove_dots(Path, /*remove_dot_dot=*/true);
    Statement &Own = Found[{Path.str().str(), Code.Line ? Code.Line : Header}];
    Own.Parts.push_back(Code.Id);
    Own.Path = Path.str();
    Own.Line = Code.Line;
    Own.Code = {BuildIds[Code.Module], Header};
    Own.Owner = ownerOf(Code);
    if (auto File = Run.Sources.find(Code.File);
        File != Run.Sources.end() && !File->second.NewerThanBinary) {
      Own.Digest = File->second.Digest;
      if (auto Text = File->second.Lines.find(Code.Line);
          Text != File->second.Lines.end())
        Own.Text = StringRef(Text->second).trim();
    }
  }
  auto Values = llvm::make_second_range(Found);
  return {Values.begin(), Values.end()};
}

/// A loop is tried against no more than about so many of the other version's,
/// so that the time stays linear in a function with thousands.
constexpr size_t MostRivals = 128;

/// How far most of a function's loops have moved.
static int64_t commonShift(ArrayRef<const Statement *> Known,
                           ArrayRef<Statement *> New) {
  std::map<int64_t, unsigned> Votes = {{0, 0}};
  size_t Step = Known.size() / (MostRivals + 1) + 1;
  for (size_t Index = 0; Index < Known.size(); Index += Step)
    for (const Statement *Each : New)
      Votes[int64_t(Each->Line) - Known[Index]->Line] +=
          Known[Index]->Text == Each->Text;
  auto Rank = [](auto &Vote) {
    return std::pair(Vote.second, -std::abs(Vote.first));
  };
  return llvm::max_element(Votes,
                           [&](auto &A, auto &B) { return Rank(A) < Rank(B); })
      ->first;
}

/// Pairs the loops of one function in two versions of its source.
static void pairChanged(ArrayRef<const Statement *> Known,
                        ArrayRef<Statement *> New) {
  int64_t Shift = commonShift(Known, New);
  std::vector<std::tuple<bool, int64_t, size_t, size_t>> Pairs;
  std::vector<std::pair<int64_t, size_t>> ByLine;
  for (const auto &[To, Each] : llvm::enumerate(New))
    ByLine.emplace_back(Each->Line, To);
  llvm::sort(ByLine);
  for (const auto &[From, Old] : llvm::enumerate(Known)) {
    size_t Nearest =
        llvm::lower_bound(ByLine, std::pair(Old->Line + Shift, size_t(0))) -
        ByLine.begin();
    for (auto [Line, To] : ArrayRef(ByLine)
                               .take_front(Nearest + MostRivals)
                               .take_back(2 * MostRivals)) {
      const Statement *Each = New[To];
      int64_t Distance = std::abs(Line - Old->Line - Shift);
      bool ReadsAlike = !Old->Text.empty() && Old->Text == Each->Text;
      if (Old->Line && Each->Line && (ReadsAlike || !Distance))
        Pairs.emplace_back(!ReadsAlike, Distance, From, To);
    }
  }
  llvm::sort(Pairs);
  std::vector<bool> Taken(Known.size());
  for (auto [Differs, Distance, From, To] : Pairs)
    if (!Taken[From] && !New[To]->Row) {
      Taken[From] = true;
      New[To]->Row = Known[From]->Row;
    }
  if (Known.size() != New.size())
    return;
  size_t Next = 0;
  for (Statement *Each : New) {
    if (Each->Row)
      continue;
    while (Taken[Next])
      ++Next;
    Each->Row = Known[Next++]->Row;
  }
}

/// \p Known has a statement for each row.
static void findRows(ArrayRef<Statement> Known,
                     llvm::MutableArrayRef<Statement> New) {
  std::map<std::pair<std::string, uint64_t>, size_t> ByIdentity;
  std::set<std::string> KnownVersions, NewVersions;
  for (const Statement &Old : Known)
    if (auto Identity = Old.identity()) {
      ByIdentity.emplace(*Identity, *Old.Row);
      KnownVersions.insert(Identity->first);
    }
  auto Unscoped = [](const Statement &Each) {
    return StringRef(Each.Owner).substr(StringRef(Each.Owner).rfind(':') + 1);
  };
  std::map<StringRef,
           std::pair<std::vector<const Statement *>, std::vector<Statement *>>>
      Changed;
  for (Statement &Each : New) {
    auto Identity = Each.identity();
    if (Identity)
      NewVersions.insert(Identity->first);
    if (!Identity || !KnownVersions.count(Identity->first))
      Changed[Unscoped(Each)].second.push_back(&Each);
    else if (auto Found = ByIdentity.find(*Identity); Found != ByIdentity.end())
      Each.Row = Found->second;
  }
  for (const Statement &Old : Known)
    if (!Old.identity() || !NewVersions.count(Old.identity()->first))
      Changed[Unscoped(Old)].first.push_back(&Old);
  for (const auto &[Owner, Lists] : Changed)
    pairChanged(Lists.first, Lists.second);
}

/// The part that says most about the statement comes first.
static void sortParts(const Experiment &Run, std::vector<unsigned> &Parts) {
  auto Rank = [&](unsigned Id) {
    const MeasuredLoop &Loop = Run.Loops[Id];
    return std::tuple(Loop.Samples, Loop.Code.Role == "main",
                      Loop.Code.Work.VectorLengthUse);
  };
  llvm::stable_sort(Parts,
                    [&](unsigned A, unsigned B) { return Rank(A) > Rank(B); });
}

namespace {

/// Finds the loop into which a run has unrolled a statement that it lacks.
class UnrolledLoops {
public:
  UnrolledLoops(const Experiment &Run, ArrayRef<MatchedLoop> Rows,
                size_t Index) {
    for (const auto &[Row, Each] : llvm::enumerate(Rows))
      for (unsigned Id : Each.in(Index).Parts) {
        RowOf[Id] = Row;
        const MeasuredLoop &Loop = Run.Loops[Id];
        for (const AssemblyLine &Line : Loop.Code.Assembly) {
          auto Samples = Loop.InstructionSamples.find(Line.Address);
          Lines[{llvm::sys::path::filename(Line.File), Line.Line}][Row] +=
              Samples == Loop.InstructionSamples.end() ? 0 : Samples->second;
        }
      }
  }

  /// The row with most samples in the body of \p Loop.
  std::optional<size_t> hostOf(const StaticLoop &Loop) const {
    StringRef File = llvm::sys::path::filename(Loop.File);
    std::map<size_t, uint64_t> Samples;
    for (auto
             It = Lines.lower_bound({File, Loop.Line}),
             End = Lines.upper_bound({File, std::max(Loop.Line, Loop.EndLine)});
         It != End; ++It)
      for (auto [Row, Count] : It->second)
        Samples[Row] += Count;
    if (Samples.empty())
      return std::nullopt;
    return llvm::max_element(Samples, llvm::less_second())->first;
  }

  std::map<unsigned, size_t> RowOf;

private:
  std::map<std::pair<StringRef, unsigned>, std::map<size_t, uint64_t>> Lines;
};

} // namespace

static void absorbUnrolled(RunList Runs, ArrayRef<Statement> Known,
                           std::vector<MatchedLoop> &Rows) {
  std::vector<UnrolledLoops> Indices;
  for (const auto &[Index, Run] : llvm::enumerate(Runs))
    Indices.emplace_back(*Run, Rows, Index);
  for (auto [Row, Source] : llvm::zip(Rows, Known)) {
    if (Row.isInAll() || !Row.Line)
      continue;
    size_t Has =
        llvm::find_if(Row.Runs, [](auto &Each) { return Each.has_value(); }) -
        Row.Runs.begin();
    size_t Lacks = llvm::find(Row.Runs, std::nullopt) - Row.Runs.begin();
    const Experiment &Own = *Runs[Has], &Other = *Runs[Lacks];
    const MeasuredLoop &Loop = Own.Loops[Row.Runs[Has]->Parts[0]];
    bool IsChanged =
        Own.wasSampled() &&
        llvm::none_of(Other.Sources, [&, &Source = Source](auto &File) {
          return File.second.Digest == Source.Digest;
        });
    if (IsChanged || isSameBuild(Own, Other, Loop.Code.Module))
      continue;
    // A binary that was not run has all its loops, but no assembly.
    std::optional<size_t> Host = Indices[Lacks].hostOf(Loop.Code);
    if (!Other.wasSampled() && Loop.isInnermost() && Loop.Code.Parent)
      Host = Indices[Has].RowOf.at(*Loop.Code.Parent);
    if (!Host || Rows[*Host].Runs.empty() || !Rows[*Host].isInAll())
      continue;
    for (auto [From, Into] : llvm::zip(Row.Runs, Rows[*Host].Runs))
      if (From)
        llvm::append_range(Into->Absorbed, From->Parts);
    Row.Runs.clear();
  }
  llvm::erase_if(Rows, [](auto &Row) { return Row.Runs.empty(); });
}

/// \p Index is that of \p Run in each row.
static void addTimes(const Experiment &Run, size_t Index,
                     std::vector<MatchedLoop> &Rows) {
  std::vector<ThreadSamples> ByLoop(Run.Loops.size());
  for (const auto &[Number, Thread] : llvm::enumerate(Run.Threads))
    for (auto [Id, Samples] : Thread.Loops)
      ByLoop[Id][Number] = Samples;
  for (MatchedLoop &Row : Rows) {
    std::optional<LoopInRun> &Own = Row.Runs[Index];
    if (!Own)
      continue;
    ThreadSamples ByThread;
    for (unsigned Id : llvm::concat<unsigned>(Own->Parts, Own->Absorbed)) {
      Own->Samples += Run.Loops[Id].Samples;
      for (auto [Thread, Samples] : ByLoop[Id])
        ByThread[Thread] += Samples;
    }
    convertSamples(Run, ByThread, *Own);
  }
}

std::vector<MatchedLoop> matchLoops(RunList Runs) {
  std::vector<MatchedLoop> Rows;
  std::vector<Statement> Known;
  for (const auto &[Index, Run] : llvm::enumerate(Runs)) {
    std::vector<Statement> Own = listStatements(*Run);
    findRows(Known, Own);
    for (Statement &Each : Own) {
      if (!Each.Row) {
        Each.Row = Rows.size();
        Known.push_back(Each);
        Rows.push_back(
            {Each.Owner, Run->Loops[Each.Parts[0]].Category,
             Each.Line
                 ? Each.Path
                 : Each.Path + "+0x" +
                       llvm::utohexstr(Each.Code.second, /*LowerCase=*/true),
             Each.Line, std::vector<std::optional<LoopInRun>>(Runs.size())});
      }
      std::optional<LoopInRun> &Cell = Rows[*Each.Row].Runs[Index];
      llvm::append_range((Cell ? *Cell : Cell.emplace()).Parts, Each.Parts);
      sortParts(*Run, Cell->Parts);
    }
  }
  absorbUnrolled(Runs, Known, Rows);
  mergeMovedLoops(Runs, Rows);
  for (MatchedLoop &Row : Rows)
    for (auto [Run, Own] : llvm::zip(Runs, Row.Runs))
      if (Own)
        sortParts(*Run, Own->Parts);
  for (const auto &[Index, Run] : llvm::enumerate(Runs))
    addTimes(*Run, Index, Rows);
  sortByTime(Rows);
  return Rows;
}

} // namespace loopsmith
