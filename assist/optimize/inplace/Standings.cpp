#include "assist/optimize/inplace/Standings.h"

#include "assist/optimize/evaluate/Evaluator.h"

#include "llvm/ADT/bit.h"

namespace loopsmith::assist {

/// With an interval this narrow on each side, a figure is known; and well
/// enough to tell a clear gain from others like it.
constexpr double Precise = 1.02, Rough = 1.05;
/// Such a gain is known after many rounds, however noisy they are.
constexpr double ClearGain = 2;
constexpr unsigned FewestToKnow = 5, ManyRounds = 12;

static std::vector<unsigned> membersOf(VersionSet Field) {
  std::vector<unsigned> All;
  for (; Field; Field &= Field - 1)
    All.push_back(llvm::countr_zero(Field));
  return All;
}

void Standings::add(unsigned Run, int64_t Round, unsigned Process,
                    unsigned Version, double Seconds) {
  Times[{Run, Round}][Process][Version] = Seconds;
  Spent[Process] += Seconds;
}

double Standings::seconds() const {
  return Spent.empty() ? 0
                       : llvm::max_element(Spent, llvm::less_second())->second;
}

std::optional<Speedup> Standings::gain(ArrayRef<unsigned> Old,
                                       ArrayRef<unsigned> New,
                                       Confidence Level) const {
  std::vector<double> Before, After;
  for (const auto &[Round, Processes] : Times) {
    double Sums[2] = {};
    for (const auto &[Process, Row] : Processes) {
      auto IsTimed = [&Row = Row](unsigned Each) { return Row.count(Each); };
      if (!llvm::all_of(Old, IsTimed) || !llvm::all_of(New, IsTimed))
        continue;
      for (bool IsNew : {false, true})
        for (unsigned Each : IsNew ? New : Old)
          Sums[IsNew] += Row.at(Each) / (IsNew ? New : Old).size();
    }
    if (Sums[0] > 0 && Sums[1] > 0) {
      Before.push_back(Sums[0]);
      After.push_back(Sums[1]);
    }
  }
  if (Before.size() >= 2)
    return totalSpeedup(Before, After, Level);
  if (Before.empty())
    return std::nullopt;
  return Speedup{Before[0] / After[0], 0, 0, 1};
}

unsigned Standings::rounds(unsigned Version) const {
  return gain(Version).value_or(Speedup()).Pairs;
}

unsigned Standings::fastest(VersionSet Field) const {
  std::pair<double, unsigned> Best = {1, 0};
  for (unsigned Each : membersOf(Field))
    if (std::optional<Speedup> Own = gain(Each))
      Best = std::max(Best, {Own->Ratio, Each});
  return Best.second;
}

VersionSet Standings::undecided(VersionSet Field) const {
  // After one round, two, or more, this far behind the best is out of reach.
  constexpr double Behind[] = {0.45, 0.6, 0.7};
  unsigned First = fastest(Field);
  Speedup Best = First ? *gain(First) : Speedup{1, 1, 1, ~0U};
  VersionSet Open = 0;
  for (unsigned Each : membersOf(Field & ~VersionSet(1))) {
    Speedup Own = gain(Each).value_or(Speedup());
    size_t Known = std::min<size_t>({Own.Pairs, Best.Pairs, std::size(Behind)});
    bool IsOut =
        (Known && Own.Ratio < Behind[Known - 1] * Best.Ratio) ||
        (Own.Pairs > 2 && Own.High < std::max(NegligibleGain, Best.Low));
    bool IsKnown =
        Own.Pairs >= FewestToKnow &&
        Own.High < Own.Ratio * (Own.Low > NegligibleGain ? Rough : Precise);
    IsKnown |= Own.Pairs >= ManyRounds && Own.Low > ClearGain;
    if (!IsOut && !IsKnown)
      Open |= VersionSet(1) << Each;
  }
  // A clear winner with no rival left needs no finer figure here.
  bool IsClear = Open == VersionSet(1) << First && Best.Pairs > 2 &&
                 Best.Low > NegligibleGain &&
                 Best.High < Best.Ratio * Rough * Rough * Rough;
  return IsClear ? 0 : Open;
}

} // namespace loopsmith::assist
