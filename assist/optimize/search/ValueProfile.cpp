#include "assist/optimize/search/ValueProfile.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Statements executed, counting a loop of unknown length as one iteration.
static double estimateWork(const Node &Top, const SymbolValues &Values) {
  double Inside = 1;
  for (const NodeBlock &Inner : Top.Blocks)
    for (const Node &Child : Inner.Nodes)
      Inside += estimateWork(Child, Values);
  return Inside * estimateTrips(Top, Values).value_or(1);
}

static std::vector<ValueSample> readLog(const Region &Source, StringRef Log,
                                        ArrayRef<SymbolId> Ids) {
  std::map<SymbolValues, double> Entries;
  for (StringRef Line : llvm::split(Log, '\n')) {
    llvm::SmallVector<StringRef> Words;
    llvm::SplitString(Line, Words);
    SymbolValues Values = Source.knownValues();
    uint64_t Weight = 0;
    bool IsWhole =
        Words.size() == Ids.size() + 1 && !Words[0].getAsInteger(10, Weight);
    for (size_t I = 0; IsWhole && I < Ids.size(); ++I)
      IsWhole = !Words[I + 1].getAsInteger(10, Values[Ids[I]]);
    if (IsWhole)
      Entries[Values] += Weight;
  }
  std::vector<ValueSample> Samples;
  double Total = 0;
  for (const auto &[Values, Count] : Entries) {
    Samples.push_back(
        {Values, Count * (1 + estimateWork(Source.root(), Values))});
    Total += Samples.back().Share;
  }
  for (ValueSample &Each : Samples)
    Each.Share /= Total;
  llvm::stable_sort(Samples, [](const ValueSample &A, const ValueSample &B) {
    return A.Share > B.Share;
  });
  return Samples;
}

Error profileValues(Bench &Runner, const Workspace &Space,
                    llvm::MutableArrayRef<HotNest> Nests) {
  auto LogOf = [&](size_t Index) {
    return Space.scratchPath("values-" + Twine(Index));
  };
  EditsByFile Edits;
  std::vector<std::vector<SymbolId>> Logged(Nests.size());
  for (auto [Index, Hot] : llvm::enumerate(Nests)) {
    const Region &Source = Hot.Source->region();
    Guard Readable(Source);
    for (auto [Id, Each] : llvm::enumerate(Source.Symbols))
      if ((Each.Kind == Symbol::Integer || Each.Kind == Symbol::Derived) &&
          !Each.Known && !Each.Private &&
          !llvm::errorToBool(Readable.requireReadable(Id)))
        Logged[Index].push_back(Id);
    if (!Logged[Index].empty())
      llvm::append_range(
          Edits[Hot.Loop.Position.File],
          Hot.Source->renderValueLog(Logged[Index], Readable, LogOf(Index)));
  }
  if (Edits.empty())
    return Error::success();
  Expected<Build> Logging = Runner.Builds.build(Edits, {}, /*Quiet=*/true);
  if (!Logging)
    return Logging.takeError();
  // Even a run that ends badly has logged real values.
  RunOptions How;
  How.Recheck = false;
  if (Error Failed = Runner.run(*Logging, How).takeError())
    return Failed;
  Runner.Builds.discard(*Logging);
  for (auto [Index, Hot] : llvm::enumerate(Nests))
    if (auto Log = llvm::expectedToOptional(readFile(LogOf(Index))))
      Hot.Samples = readLog(Hot.Source->region(), *Log, Logged[Index]);
  return Error::success();
}

} // namespace loopsmith::assist
