// Two builds of one nest need not spend their time in the same loop of it:
//
//   10  for (j = 0; j < n; j++)        GCC interchanges the loops, so its
//   11    for (i = 0; i < n; i++)      samples are all in the loop of line 10.
//   12      a[i][j] += b[i][j];        Clang's are in that of line 11.
//
// Line by line, one loop would seem infinitely faster and the other infinitely
// slower. So where a hot innermost loop of one run is an outer loop in another,
// or is missing there, its row is merged with that of the loop which does the
// work in the other run. That is the one with the same statements in its body,
// or else the one that it has changed places with in the nest.

#include "analysis/studies/Matching.h"

#include "llvm/ADT/StringMap.h"

namespace loopsmith {

namespace {

/// The rows as one of the runs sees them.
class RunView {
public:
  RunView(RunList Runs, size_t Index) : Run(*Runs[Index]), Index(Index) {}

  /// The machine loop with most of the row's samples; null if there is none.
  const MeasuredLoop *hottest(const MatchedLoop &Row) const {
    if (Row.Runs.empty() || !Row.Runs[Index])
      return nullptr;
    return &Run.Loops[*llvm::max_element(
        Row.Runs[Index]->Parts, [&](unsigned A, unsigned B) {
          return Run.Loops[A].Samples < Run.Loops[B].Samples;
        })];
  }

  bool isHotInnermost(const MatchedLoop &Row) const {
    constexpr uint64_t FewestSamples = 10, MostRows = 500;
    const MeasuredLoop *Loop = hottest(Row);
    return Loop && Loop->isInnermost() && Loop->isUserCode() &&
           Loop->Samples >= std::max(FewestSamples, Run.Samples / MostRows);
  }

  /// The row's work is done by some other row's loop in this run.
  bool lacksWorkOf(const MatchedLoop &Row) const {
    const MeasuredLoop *Loop = hottest(Row);
    return !Loop || (!Loop->isInnermost() && Row.Runs[Index]->Absorbed.empty());
  }

  bool encloses(const MatchedLoop &Outer, const MatchedLoop &Inner) const {
    const MeasuredLoop *Loop = hottest(Inner);
    if (!Loop || !Outer.Runs[Index])
      return false;
    for (auto Id = Loop->Code.Parent; Id; Id = Run.Loops[*Id].Code.Parent)
      if (llvm::is_contained(Outer.Runs[Index]->Parts, *Id))
        return true;
    return false;
  }

  /// The samples of the row's hottest loop, by the text of their lines. Text
  /// outlasts a rewrite that moves the lines. Inlined headers are left out,
  /// since unrelated loops share them.
  llvm::StringMap<uint64_t> statementsOf(const MatchedLoop &Row) const {
    const MeasuredLoop &Loop = *hottest(Row);
    llvm::StringMap<uint64_t> Samples;
    auto File = Run.Sources.find(Loop.Code.File);
    if (File == Run.Sources.end() || File->second.NewerThanBinary)
      return Samples;
    for (const AssemblyLine &Each : Loop.Code.Assembly) {
      auto Text = File->second.Lines.find(Each.Line);
      if (Each.File != Loop.Code.File || Each.Line == Loop.Code.Line ||
          Text == File->second.Lines.end())
        continue;
      auto Count = Loop.InstructionSamples.find(Each.Address);
      Samples[StringRef(Text->second).trim()] +=
          Count == Loop.InstructionSamples.end() ? 0 : Count->second;
    }
    return Samples;
  }

  const Experiment &Run;

private:
  size_t Index;
};

} // namespace

/// The part of the samples of \p Own that is in statements of \p Other's too.
static double shareInCommon(const llvm::StringMap<uint64_t> &Own,
                            const llvm::StringMap<uint64_t> &Other) {
  double All = 0, Common = 0;
  for (const auto &[Text, Samples] : Own) {
    All += Samples;
    Common += Other.count(Text) ? Samples : 0;
  }
  return All > 0 ? Common / All : 0;
}

/// The row that does in \p There what \p Moved does in \p Here.
static MatchedLoop *findCounterpart(const MatchedLoop &Moved,
                                    const RunView &Here, const RunView &There,
                                    std::vector<MatchedLoop> &Rows) {
  constexpr double Mostly = 0.5;
  llvm::StringMap<uint64_t> Statements = Here.statementsOf(Moved);
  MatchedLoop *Best = nullptr;
  std::tuple<double, bool, uint64_t> BestRank;
  for (MatchedLoop &Each : Rows) {
    if (&Each == &Moved || !There.isHotInnermost(Each))
      continue;
    bool HasSwapped = Here.lacksWorkOf(Each) && (There.encloses(Moved, Each) ||
                                                 Here.encloses(Each, Moved));
    double Common = Each.Function == Moved.Function
                        ? shareInCommon(Statements, There.statementsOf(Each))
                        : 0;
    std::tuple Rank(Common, HasSwapped, There.hottest(Each)->Samples);
    if ((Common > Mostly || HasSwapped) && (!Best || Rank > BestRank)) {
      Best = &Each;
      BestRank = Rank;
    }
  }
  return Best;
}

/// The row of the earlier line takes in the other, which is left without runs.
static void mergeRows(MatchedLoop &One, MatchedLoop &Other) {
  auto Rank = [](const MatchedLoop &Row) {
    return std::pair(!Row.Runs[0], Row.Line);
  };
  bool IsFirst = Rank(One) <= Rank(Other);
  MatchedLoop &Kept = IsFirst ? One : Other, &Dropped = IsFirst ? Other : One;
  for (auto [From, Into] : llvm::zip(Dropped.Runs, Kept.Runs)) {
    if (!From)
      continue;
    LoopInRun &Own = Into ? *Into : Into.emplace();
    llvm::append_range(Own.Parts, From->Parts);
    llvm::append_range(Own.Absorbed, From->Absorbed);
  }
  Dropped.Runs.clear();
}

void mergeMovedLoops(RunList Runs, std::vector<MatchedLoop> &Rows) {
  for (size_t Has = 0; Has < Runs.size(); ++Has)
    for (size_t Lacks = 0; Lacks < Runs.size(); ++Lacks) {
      RunView Here(Runs, Has), There(Runs, Lacks);
      for (MatchedLoop &Row : Rows) {
        if (!Here.isHotInnermost(Row) || !There.lacksWorkOf(Row) ||
            isSameBuild(Here.Run, There.Run, Here.hottest(Row)->Code.Module))
          continue;
        if (MatchedLoop *Other = findCounterpart(Row, Here, There, Rows))
          mergeRows(Row, *Other);
      }
    }
  llvm::erase_if(Rows, [](auto &Row) { return Row.Runs.empty(); });
}

} // namespace loopsmith
