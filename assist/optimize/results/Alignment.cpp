// Lines are grouped by shape, and paired within each group:
//
// - in order, as a rule;
// - after sorting, if a column has the same values in another order, as when
//   threads print "thread 1 sum 2.5" before "thread 0 sum 1.5";
// - by their text or their first whole number, if the groups differ in size.
//
// All of this takes time in proportion to n log n, however many lines differ.

#include "assist/optimize/results/Alignment.h"

#include "assist/optimize/results/Tokens.h"

#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace loopsmith::results {

namespace {
struct Group {
  llvm::SmallVector<size_t, 1> Mine, Theirs;
};

/// The values in some lines of one shape.
class Table {
public:
  Table(ArrayRef<StringRef> Lines, ArrayRef<size_t> Rows) : Rows(Rows) {
    for (size_t Row : Rows) {
      Tokens Parts = tokensOf(Lines[Row]);
      Columns.resize(Parts.size());
      for (auto [Column, Part] : llvm::zip(Columns, Parts))
        if (Part.isValue())
          Column.push_back(Part.isFinite() ? Part.Value : HUGE_VAL);
    }
  }

  std::vector<size_t> rowsSortedBy(ArrayRef<size_t> Keys) const {
    std::vector<size_t> Order(Rows.size());
    std::iota(Order.begin(), Order.end(), 0);
    llvm::stable_sort(Order, [&](size_t A, size_t B) {
      for (size_t Key : Keys)
        if (Columns[Key][A] != Columns[Key][B])
          return Columns[Key][A] < Columns[Key][B];
      return false;
    });
    for (size_t &Each : Order)
      Each = Rows[Each];
    return Order;
  }

  bool hasAdjacentRows() const {
    return std::adjacent_find(Rows.begin(), Rows.end(), [](size_t A, size_t B) {
             return A + 1 == B;
           }) != Rows.end();
  }

  std::vector<std::vector<double>> Columns;

private:
  ArrayRef<size_t> Rows;
};
} // namespace

/// The columns that tell the rows apart, the best first. None if the rows are
/// in the same order.
static std::vector<size_t> sortKeysOf(const Table &Mine, const Table &Theirs) {
  auto AreClose = [](double A, double B) {
    constexpr double Noise = 1e-5;
    bool AreWhole = A == std::floor(A) && B == std::floor(B);
    return A == B ||
           (!AreWhole &&
            std::abs(A - B) <= Noise * std::min(std::abs(A), std::abs(B)));
  };
  struct Key {
    size_t Column, Distinct;
    bool IsInOrder;
  };
  std::vector<Key> Keys;
  for (size_t I = 0; I < Mine.Columns.size(); ++I) {
    std::vector<double> A = Mine.Columns[I], B = Theirs.Columns[I];
    bool IsInOrder = llvm::equal(A, B, AreClose);
    llvm::sort(A);
    llvm::sort(B);
    if (!A.empty() && llvm::equal(A, B, AreClose))
      Keys.push_back(
          {I, static_cast<size_t>(llvm::unique(A, AreClose) - A.begin()),
           IsInOrder});
  }
  llvm::stable_sort(
      Keys, [](const Key &A, const Key &B) { return A.Distinct > B.Distinct; });
  // A step number that is in order outweighs timings that swapped by chance.
  if (llvm::all_of(Keys, [](const Key &Each) { return Each.IsInOrder; }) ||
      (Keys[0].IsInOrder &&
       Keys[0].Distinct == Mine.Columns[Keys[0].Column].size()))
    return {};
  // Scattered lines with only a few values, such as 0 and 1, match by chance.
  if (2 * Keys[0].Distinct <= Mine.Columns[Keys[0].Column].size() &&
      !Mine.hasAdjacentRows())
    return {};
  std::vector<size_t> Columns;
  Columns.reserve(Keys.size());
  for (const Key &Each : Keys)
    Columns.push_back(Each.Column);
  return Columns;
}

static uint64_t hashOfText(StringRef Line) { return llvm::hash_value(Line); }

static uint64_t hashOfCounter(StringRef Line) {
  for (const Token &Part : tokensOf(Line))
    if (Part.isFinite() && !Part.IsFraction && Part.Unit.empty())
      return hashOfText(Part.Text);
  return 0;
}

/// Pairs the lines without a partner that have the same key, in order.
static void pairBy(uint64_t (*KeyOf)(StringRef), const Group &Lines,
                   ArrayRef<StringRef> Mine, ArrayRef<StringRef> Theirs,
                   Alignment &Pairs) {
  llvm::DenseMap<uint64_t, llvm::SmallVector<size_t, 1>> Waiting;
  for (size_t Index : llvm::reverse(Lines.Theirs))
    if (Pairs.OfTheirs[Index] == Alignment::None)
      Waiting[KeyOf(Theirs[Index]) >> 1].push_back(Index);
  for (size_t Index : Lines.Mine)
    if (Pairs.OfMine[Index] == Alignment::None)
      if (auto Found = Waiting.find(KeyOf(Mine[Index]) >> 1);
          Found != Waiting.end() && !Found->second.empty())
        Pairs.pair(Index, Found->second.pop_back_val());
}

Alignment align(ArrayRef<StringRef> Mine, ArrayRef<uint64_t> MyShapes,
                ArrayRef<StringRef> Theirs, const LineHabits &Habits,
                LineHabits *NewKeys) {
  Alignment Pairs{std::vector<size_t>(Mine.size(), Alignment::None),
                  std::vector<size_t>(Theirs.size(), Alignment::None)};
  std::vector<uint64_t> TheirShapes(Theirs.size());
  llvm::DenseSet<uint64_t> Changed;
  for (size_t I = 0; I < std::max(Mine.size(), Theirs.size()); ++I) {
    if (I < Mine.size() && I < Theirs.size() && Mine[I] == Theirs[I]) {
      TheirShapes[I] = MyShapes[I];
      continue;
    }
    if (I < Mine.size())
      Changed.insert(MyShapes[I]);
    if (I < Theirs.size())
      Changed.insert(TheirShapes[I] = shapeOf(tokensOf(Theirs[I])));
  }
  // This spares the many lines that did not change from being taken apart.
  for (size_t I = 0; I < Mine.size(); ++I)
    if (!Changed.contains(MyShapes[I]))
      Pairs.pair(I, I);

  llvm::DenseMap<uint64_t, Group> Groups;
  for (size_t I = 0; I < Mine.size(); ++I)
    if (Pairs.OfMine[I] == Alignment::None)
      Groups[MyShapes[I]].Mine.push_back(I);
  for (size_t I = 0; I < Theirs.size(); ++I)
    if (Pairs.OfTheirs[I] == Alignment::None)
      Groups[TheirShapes[I]].Theirs.push_back(I);

  for (auto &[Shape, Lines] : Groups) {
    if (Lines.Mine.size() != Lines.Theirs.size() ||
        Habits.Elastic.contains(Shape)) {
      pairBy(hashOfText, Lines, Mine, Theirs, Pairs);
      pairBy(hashOfCounter, Lines, Mine, Theirs, Pairs);
      continue;
    }
    std::vector<size_t> Keys = Habits.SortKeys.lookup(Shape);
    if (Lines.Mine.size() > 1 && (NewKeys || !Keys.empty())) {
      Table Left(Mine, Lines.Mine), Right(Theirs, Lines.Theirs);
      if (NewKeys)
        if (std::vector<size_t> Found = sortKeysOf(Left, Right); !Found.empty())
          NewKeys->SortKeys[Shape] = Keys = Found;
      if (!Keys.empty()) {
        for (auto [A, B] :
             llvm::zip(Left.rowsSortedBy(Keys), Right.rowsSortedBy(Keys)))
          Pairs.pair(A, B);
        continue;
      }
    }
    for (auto [A, B] : llvm::zip(Lines.Mine, Lines.Theirs))
      Pairs.pair(A, B);
  }
  return Pairs;
}

void alignRest(Alignment &Pairs,
               llvm::function_ref<bool(size_t, size_t)> Fits) {
  // How many lines that come and go may stand in between.
  constexpr size_t Reach = 8;
  size_t Next = 0;
  for (size_t I = 0; I < Pairs.OfMine.size(); ++I) {
    size_t End = std::min(Next + Reach, Pairs.OfTheirs.size());
    for (size_t J = Next; J < End && Pairs.OfMine[I] == Alignment::None; ++J)
      if (Pairs.OfTheirs[J] == Alignment::None && Fits(I, J))
        Pairs.pair(I, J);
    if (Pairs.OfMine[I] != Alignment::None)
      Next = Pairs.OfMine[I] + 1;
  }
}

} // namespace loopsmith::results
