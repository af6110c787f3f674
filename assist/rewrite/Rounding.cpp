// A compiler that may fuse `a * b + c` into one operation decides by what the
// loops around it look like. It leaves a product unfused that it has hoisted or
// shares, and GCC also the chain of a running sum. Likewise it calls the vector
// form of `sin`, whose last digits differ, only in loops that it vectorizes.
//
// The debug information assigns each instruction to a line and a column. A
// rewritten statement keeps its results if all its machine code, old and new,
// has one shape: the same additions are fused, with the same products. One
// shape is needed, not the same set of them, because a rewrite changes which
// iterations run in a vector loop and which in its scalar remainder. For the
// same reason it may have no call to vector math. For any other statement the
// same set of shapes is enough.
//
// Fortran compilers give all operations of a statement one column. A shape
// therefore counts the additions of each sort, as a ratio within each basic
// block, which unrolling leaves alone. Nothing tells which product of `a*b +
// c*d` was fused there, and even unrolling can change it, so that counts as
// moved.

#include "assist/rewrite/Rounding.h"

#include "llvm/ADT/STLExtras.h"

#include <numeric>

namespace loopsmith::assist {

namespace {

/// A sort of addition. A positive one is fused, and adds a product of that
/// line.
enum Sort : int64_t {
  Unfused = 0,
  Fused = -1,
  /// Fused, and adds a product that may be either of the two in the source.
  AddsSomeProduct = -2,
  /// Fused, and adds the first product of its own line. The later ones count
  /// down from here.
  AddsFirstProduct = -3
};

/// How many additions of each sort a column has in one block.
using Ratio = std::map<int64_t, unsigned>;
/// The ratios of each column, from left to right.
using Shape = std::vector<std::set<Ratio>>;

/// The machine code of one line of text, through one chain of inlined calls.
struct Copy {
  /// The line of the original that is to blame for it.
  SourcePosition Place;
  bool IsRewritten = false, IsWhole = true, Computes = false;
  /// By column and block.
  std::map<unsigned, std::map<uint64_t, Ratio>> Additions;
  /// The columns and blocks in which an addition is, or could be, fused.
  std::set<std::pair<unsigned, uint64_t>> Fusable;
  std::set<std::string> Calls, VectorCalls;

  Shape shape() const;
};

/// The copies of one line of the original, by the lines of their chains.
struct Statement {
  std::map<std::vector<SourcePosition>, Copy> Old, New;
};

class Comparison {
public:
  Comparison(std::map<std::string, LineOrigins> &Origins,
             const RoundingFreedom &Freedom)
      : Origins(Origins), Freedom(Freedom) {}

  void add(const RoundingStep &Step, bool IsNew);
  std::vector<CodeChange> changes() const;

private:
  int64_t sortOf(const RoundingStep &Step, bool IsNew);

  std::map<std::string, LineOrigins> &Origins;
  const RoundingFreedom &Freedom;
  std::map<SourcePosition, Statement> Statements;
};

} // namespace

Shape Copy::shape() const {
  Shape Made;
  for (const auto &[Column, Blocks] : Additions) {
    auto Next = Fusable.lower_bound({Column, 0});
    bool HasFusable = Next != Fusable.end() && Next->first == Column;
    std::set<Ratio> &Ratios = Made.emplace_back();
    for (auto [Block, Counts] : Blocks) {
      // These are other additions of the statement, hoisted out of its loop.
      if (HasFusable && !Fusable.count({Column, Block}))
        continue;
      unsigned Divisor = 0;
      for (unsigned Count : llvm::make_second_range(Counts))
        Divisor = std::gcd(Divisor, Count);
      for (unsigned &Count : llvm::make_second_range(Counts))
        Count /= std::max(Divisor, 1U);
      Ratios.insert(Counts);
    }
  }
  return Made;
}

int64_t Comparison::sortOf(const RoundingStep &Step, bool IsNew) {
  if (Step.Is == RoundingStep::Add)
    return Unfused;
  if (!Step.Product || Freedom.FusesBySource)
    return Fused;
  const SourcePosition &Own = Step.Chain[0], &Product = *Step.Product;
  unsigned Line = Product.Line ? originOf(Product, IsNew, Origins).Line : 0;
  if (!Line)
    return AddsSomeProduct;
  if (Product.File != Own.File || Line != originOf(Own, IsNew, Origins).Line)
    return Line;
  if (Product.Line != Own.Line || Product.Column == Own.Column)
    return AddsSomeProduct;
  // A copy has other columns, but its products in the same order.
  auto File = Origins.find(Own.File);
  return AddsFirstProduct -
         (File == Origins.end()
              ? int64_t(Product.Column)
              : int64_t(File->second.textBefore(Product, IsNew).count('*')));
}

void Comparison::add(const RoundingStep &Step, bool IsNew) {
  std::vector<SourcePosition> Lines = Step.Chain;
  for (SourcePosition &Each : Lines)
    Each.Column = 0;
  LineOrigins::Origin From = originOf(Lines[0], IsNew, Origins);
  Statement &Own = Statements[{Lines[0].File, From.Line}];
  auto [Entry, IsFirst] = (IsNew ? Own.New : Own.Old).try_emplace(Lines);
  Copy &Into = Entry->second;
  if (IsFirst) {
    const SourcePosition *Rewritten = findRewritten(Lines, IsNew, Origins);
    Into.IsRewritten = Rewritten;
    Into.IsWhole = From.IsWhole;
    Into.Place = Into.IsRewritten ? *Rewritten : Lines.back();
    Into.Place.Line = originOf(Into.Place, IsNew, Origins).Line;
  }
  Into.Computes |= Step.Is != RoundingStep::Store;
  if (Step.Is == RoundingStep::Call)
    Into.Calls.insert(Step.Callee);
  if (Step.Is == RoundingStep::VectorCall)
    Into.VectorCalls.insert(Step.Callee);
  if (Step.Is != RoundingStep::Add && Step.Is != RoundingStep::Fused)
    return;
  unsigned Column = Step.Chain[0].Column;
  ++Into.Additions[Column][Step.Block][sortOf(Step, IsNew)];
  if (Step.Is == RoundingStep::Fused || Step.Product)
    Into.Fusable.emplace(Column, Step.Block);
}

static bool hasSort(const Shape &Own, llvm::function_ref<bool(int64_t)> Test) {
  return llvm::any_of(Own, [&](const std::set<Ratio> &Column) {
    return llvm::any_of(Column, [&](const Ratio &Each) {
      return llvm::any_of(llvm::make_first_range(Each), Test);
    });
  });
}

/// A copy lacks the additions whose results it takes from another.
static bool isPartOf(const Shape &Part, const Shape &Whole) {
  auto Rest = Whole.begin();
  for (const std::set<Ratio> &Column : Part) {
    Rest = std::find(Rest, Whole.end(), Column);
    if (Rest == Whole.end())
      return false;
    ++Rest;
  }
  return true;
}

static bool fusesAlike(ArrayRef<const Copy *> Old, ArrayRef<const Copy *> New,
                       bool IsRewritten) {
  std::set<Shape> Before, After;
  for (const Copy *Each : Old)
    Before.insert(Each->shape());
  for (const Copy *Each : New)
    After.insert(Each->shape());
  Before.erase(Shape());
  After.erase(Shape());
  std::set<Shape> All = Before;
  All.insert(After.begin(), After.end());
  if (llvm::none_of(All, [](const Shape &Each) {
        return hasSort(Each, [](int64_t Is) { return Is != Unfused; });
      }))
    return true;
  if (!IsRewritten)
    return Before == After || Before.empty() || After.empty();
  const Shape &Longest = *llvm::max_element(
      All, [](const Shape &A, const Shape &B) { return A.size() < B.size(); });
  return !Before.empty() &&
         !hasSort(Longest, [](int64_t Is) { return Is == AddsSomeProduct; }) &&
         llvm::all_of(Longest,
                      [](auto &Column) { return Column.size() == 1; }) &&
         llvm::all_of(All, [&](auto &Each) { return isPartOf(Each, Longest); });
}

static std::set<std::string> unionOf(ArrayRef<const Copy *> Copies,
                                     std::set<std::string> Copy::*Names) {
  std::set<std::string> All;
  for (const Copy *Each : Copies)
    All.insert((Each->*Names).begin(), (Each->*Names).end());
  return All;
}

/// A vector function that some elements may come to, or no longer, go through.
static std::string movedVectorCall(ArrayRef<const Copy *> Old,
                                   ArrayRef<const Copy *> New,
                                   bool IsRewritten) {
  std::set<std::string> Before = unionOf(Old, &Copy::VectorCalls);
  std::set<std::string> After = unionOf(New, &Copy::VectorCalls);
  if (!IsRewritten && (Before == After || Old.empty() || New.empty()))
    return "";
  After.merge(Before);
  return After.empty() ? "" : *After.begin();
}

/// A function that \p Calling calls, and that the compiler computes in a way of
/// its own in \p Other, as it does when it knows an argument.
static std::string droppedCall(ArrayRef<const Copy *> Calling,
                               ArrayRef<const Copy *> Other) {
  for (const std::string &Callee : unionOf(Calling, &Copy::Calls))
    if (Other.empty() || llvm::any_of(Other, [&](const Copy *Each) {
          return Each->IsWhole && !Each->Calls.count(Callee);
        }))
      return Callee;
  return "";
}

std::vector<CodeChange> Comparison::changes() const {
  std::map<SourcePosition, CodeChange> Found;
  for (const auto &[Line, Own] : Statements)
    for (bool IsRewritten : {true, false}) {
      auto Select = [&](const auto &Copies, bool Wanted) {
        std::vector<const Copy *> Chosen;
        for (const auto &[Chain, Each] : Copies)
          if (Each.IsRewritten == Wanted)
            Chosen.push_back(&Each);
        return Chosen;
      };
      std::vector<const Copy *> Old = Select(Own.Old, IsRewritten);
      std::vector<const Copy *> New = Select(Own.New, IsRewritten);
      if (Old.empty() && New.empty())
        continue;
      SourcePosition Place = (Old.empty() ? New : Old).front()->Place;
      // A function may be inlined into the loop on one side only.
      if (IsRewritten && Old.empty())
        Old = Select(Own.Old, false);
      if (IsRewritten && New.empty())
        New = Select(Own.New, false);
      auto Report = [&](CodeChange::Kind What, const std::string &Detail) {
        Found.try_emplace(Place, CodeChange{What, Place, Detail});
      };
      if (IsRewritten && !Freedom.LooseFlag.empty() &&
          llvm::any_of(llvm::concat<const Copy *>(Old, New),
                       [](const Copy *Each) { return Each->Computes; }))
        Report(CodeChange::FastMath, Freedom.LooseFlag);
      if (std::string Callee = movedVectorCall(Old, New, IsRewritten);
          !Callee.empty())
        Report(CodeChange::VectorMath, Callee);
      for (const std::string &Callee :
           {droppedCall(Old, New), droppedCall(New, Old)})
        if (IsRewritten && !Callee.empty())
          Report(CodeChange::FoldedCall, Callee);
      if (!fusesAlike(Old, New, IsRewritten))
        Report(CodeChange::FusedOperations, "");
    }
  std::vector<CodeChange> All;
  llvm::append_range(All, llvm::make_second_range(Found));
  return All;
}

std::vector<CodeChange>
compareRounding(const ObjectFacts &Old, const ObjectFacts &New,
                std::map<std::string, LineOrigins> &Origins,
                const RoundingFreedom &Freedom) {
  Comparison Both(Origins, Freedom);
  for (const RoundingStep &Each : Old.Steps)
    Both.add(Each, /*IsNew=*/false);
  for (const RoundingStep &Each : New.Steps)
    Both.add(Each, /*IsNew=*/true);
  return Both.changes();
}

} // namespace loopsmith::assist
