#include "assist/optimize/search/Candidates.h"

#include "assist/rewrite/LoopOrders.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

/// Values up to the first let the compiler unroll loops away, and up to the
/// second fit loops to the vector width.
constexpr int64_t ValueLimits[] = {16, 64, INT64_MAX};
/// A copy must serve this share of the nest's work, and all copies that share.
constexpr double LeastShare = 0.15, LeastTotalShare = 0.6;
constexpr size_t MostCopies = 3, MostOrders = 3;

Step stepOn(const Node &Loop, Directive What) {
  return {std::move(What), Loop.Code->Id};
}

std::string describeChain(const Chain &Steps) {
  std::vector<std::string> Parts;
  for (const Step &Each : Steps) {
    Parts.push_back(Each.What.str());
    // The others name their loops, or are for the whole nest.
    if (!llvm::is_contained({"interchange", "specialize", "no_alias"},
                            Each.What.Name))
      Parts.back() += "@" + std::to_string(Each.Loop.Line);
  }
  return llvm::join(Parts, " ");
}

Expected<Rewrite> applyChain(const HotNest &Hot, const Chain &Steps) {
  Rewrite Result(Hot.Source->region());
  for (const Step &Each : Steps)
    if (Error Failed = applyStep(Result, Each, SearchPermissions))
      return Failed;
  return Result;
}

Chain withNoAlias(const HotNest &Hot, Chain Start) {
  Start.push_back(stepOn(Hot.Source->region().root(), {"no_alias", {}}));
  return Start;
}

/// The integers whose value could change the code of the inner loops, and that
/// can be specialized.
static std::vector<SymbolId> driversOf(const HotNest &Hot) {
  const Region &Source = Hot.Source->region();
  std::set<SymbolId> Mentioned;
  bool HasInnerLoop = false;
  forEachNode(Source.root(), [&](const Node &Each) {
    if (&Each == &Source.root())
      return;
    Mentioned.insert(Each.Mentions.begin(), Each.Mentions.end());
    HasInnerLoop |= Each.Kind == Node::Loop;
  });
  if (!HasInnerLoop)
    Mentioned.insert(Source.root().Mentions.begin(),
                     Source.root().Mentions.end());
  std::vector<SymbolId> Drivers;
  for (SymbolId Id : Mentioned)
    if (Source.Symbols[Id].Kind == Symbol::Integer &&
        !Source.Symbols[Id].Known && Hot.Samples[0].Values.count(Id))
      Drivers.push_back(Id);
  return Drivers;
}

static Step specializeFor(const Region &Source, const SymbolValues &Values) {
  Directive What{"specialize", {}};
  for (auto [Id, Value] : Values) {
    std::string Name = Source.Symbols[Id].Name;
    llvm::erase(Name, ' ');
    What.Arguments.push_back({Name, "=", {Value}});
  }
  return stepOn(Source.root(), std::move(What));
}

/// One step for each common combination of the values of \p Ids.
static Chain specializeOn(const HotNest &Hot, ArrayRef<SymbolId> Ids) {
  std::map<SymbolValues, double> Shares;
  for (const ValueSample &Sample : Hot.Samples) {
    SymbolValues Values;
    for (SymbolId Id : Ids)
      Values[Id] = Sample.Values.at(Id);
    Shares[Values] += Sample.Share;
  }
  Chain Steps;
  double Total = 0;
  while (Steps.size() < MostCopies && !Shares.empty()) {
    auto Best = llvm::max_element(Shares, llvm::less_second());
    if (Best->second < LeastShare)
      break;
    Steps.push_back(specializeFor(Hot.Source->region(), Best->first));
    Total += Best->second;
    Shares.erase(Best);
  }
  return Total >= LeastTotalShare ? Steps : Chain();
}

std::vector<Chain> proposeSpecializations(const HotNest &Hot) {
  if (Hot.Samples.empty())
    return {};
  const SymbolValues &Usual = Hot.Samples[0].Values;
  std::vector<SymbolId> Waiting = driversOf(Hot), Chosen;
  std::vector<Chain> Chains;
  for (int64_t Limit : ValueLimits) {
    size_t Before = Chosen.size();
    // An integer that takes many values is left out, not the whole attempt.
    for (SymbolId Id : Waiting) {
      if (llvm::is_contained(Chosen, Id) || Usual.at(Id) > Limit ||
          Usual.at(Id) < -Limit)
        continue;
      Chosen.push_back(Id);
      Chain Steps = specializeOn(Hot, Chosen);
      if (Steps.empty() ||
          llvm::errorToBool(applyChain(Hot, Steps).takeError()))
        Chosen.pop_back();
    }
    if (Chosen.size() > Before)
      Chains.push_back(specializeOn(Hot, Chosen));
  }
  return Chains;
}

const Version &firstVersion(const Rewrite &Changed) {
  return Changed.Specialized.empty() ? Changed.General
                                     : Changed.Specialized.front();
}

std::vector<Chain> proposeRestructurings(const HotNest &Hot, const Chain &Start,
                                         std::vector<std::string> &Refusals) {
  Expected<Rewrite> Started = applyChain(Hot, Start);
  if (!Started || !Hot.Obstacle.empty()) {
    consumeError(Started.takeError());
    return {};
  }
  const Version &Base = firstVersion(*Started);
  auto Extend = [&](Chain &Steps, const Step &Next) {
    Steps.push_back(Next);
    Error Failed = applyChain(Hot, Steps).takeError();
    if (Failed)
      Steps.pop_back();
    return Failed;
  };

  // The best legal order of every hot loop together, then the second best, and
  // so on. With several, also the best of each alone.
  std::vector<Chain> Chains(MostOrders, Start), Alone;
  Chain Split = Start;
  for (const HotPath &Path : findHotPaths(Hot, Base)) {
    size_t Rank = 0;
    for (const Step &Order : proposeOrders(Hot, Base, Path)) {
      if (Rank == MostOrders)
        break;
      if (Error Failed = Extend(Chains[Rank], Order)) {
        Refusals.push_back(Order.What.str() + ": " +
                           toString(std::move(Failed)));
        continue;
      }
      if (Rank++ == 0 &&
          llvm::errorToBool(Extend(Alone.emplace_back(Start), Order)))
        Alone.pop_back();
    }
    consumeError(Extend(Split, stepOn(*Path.back(), {"distribute", {}})));
  }
  if (Alone.size() > 1)
    llvm::append_range(Chains, Alone);
  Chains.push_back(Split);
  llvm::erase_if(
      Chains, [&](const Chain &Steps) { return Steps.size() == Start.size(); });
  return Chains;
}

} // namespace loopsmith::assist
