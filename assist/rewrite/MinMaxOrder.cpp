#include "assist/rewrite/MinMaxOrder.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SetOperations.h"

namespace loopsmith::assist {

namespace {

/// A function and its arguments.
using Order = std::pair<std::string, std::vector<std::string>>;

/// The steps of one line in one build.
struct Orders {
  std::set<Order> Seen;
  /// Those in which arguments of one name have rising, or falling, addresses.
  std::set<Order> Rising, Falling;
  /// A step's arguments cannot be told apart.
  bool IsUnknown = false;

  void add(const MinMaxStep &Step) {
    Order Own{Step.Function, Step.Arguments};
    Seen.insert(Own);
    if (Step.Rises)
      Rising.insert(Own);
    if (Step.Falls)
      Falling.insert(Own);
    IsUnknown |= Step.Arguments.size() < 2 && !Step.Rises && !Step.Falls;
  }
};

struct Statement {
  std::vector<const MinMaxStep *> Old, New;
};

} // namespace

static Orders ordersOf(ArrayRef<const MinMaxStep *> Steps) {
  Orders All;
  for (const MinMaxStep *Each : Steps)
    All.add(*Each);
  return All;
}

/// Whether the same arguments have one order in \p A and another in \p B.
static bool conflict(const Orders &A, const Orders &B) {
  for (const Order &Left : A.Seen)
    for (const Order &Right : B.Seen)
      if (Left != Right && Left.first == Right.first &&
          std::set(Left.second.begin(), Left.second.end()) ==
              std::set(Right.second.begin(), Right.second.end()))
        return true;
  return llvm::any_of(A.Rising, [&](auto &O) { return B.Falling.count(O); }) ||
         llvm::any_of(A.Falling, [&](auto &O) { return B.Rising.count(O); });
}

static bool haveOneOrder(const MinMaxStep *A, const MinMaxStep *B) {
  return std::tie(A->Function, A->Arguments, A->Rises, A->Falls) ==
         std::tie(B->Function, B->Arguments, B->Rises, B->Falls);
}

/// Outside the rewritten loops, each iteration runs in the same copy of its
/// statement as before, so those copies may differ from each other.
static bool mayDiffer(const Statement &Own, bool IsRewritten) {
  if (Own.Old.empty() || Own.New.empty())
    return false;
  Orders Old = ordersOf(Own.Old), New = ordersOf(Own.New);
  if (Old.Seen != New.Seen || Old.IsUnknown || New.IsUnknown)
    return true;
  return conflict(Old, New) &&
         (IsRewritten || !llvm::equal(Own.Old, Own.New, haveOneOrder));
}

static bool isFree(const MinMaxStep &Step, const RoundingFreedom &Freedom) {
  return !Step.Chain.empty() &&
         (Step.IgnoresNan ? Freedom.SwapsFmax : Freedom.SwapsMax);
}

bool hasFreeOrder(const ObjectFacts &Facts, const RoundingFreedom &Freedom) {
  return llvm::any_of(Facts.MinMaxSteps, [&](const MinMaxStep &Each) {
    return isFree(Each, Freedom);
  });
}

/// An optimizer may give a step the line of another statement of its loop.
static bool mayBeIntrinsic(const Statement &Own, bool IsRewritten,
                           const ObjectFacts &Unoptimized,
                           const std::map<std::string, LineOrigins> &Origins) {
  return llvm::any_of(Unoptimized.MinMaxSteps, [&](const MinMaxStep &Plain) {
    return Plain.Chain.empty() ||
           (IsRewritten && findRewritten(Plain.Chain, false, Origins)) ||
           llvm::any_of(Own.Old, [&](const MinMaxStep *Each) {
             return Each->Chain[0].File == Plain.Chain[0].File &&
                    Each->Chain[0].Line == Plain.Chain[0].Line;
           });
  });
}

static std::set<StringRef> functionsOf(const ObjectFacts &Facts) {
  std::set<StringRef> Digests;
  for (const MinMaxStep &Each : Facts.MinMaxSteps)
    Digests.insert(Each.FunctionDigest);
  return Digests;
}

std::vector<CodeChange>
compareMinMaxOrder(const ObjectFacts &Old, const ObjectFacts &New,
                   std::map<std::string, LineOrigins> &Origins,
                   const RoundingFreedom &Freedom,
                   const ObjectFacts *Unoptimized) {
  std::map<std::pair<bool, SourcePosition>, Statement> Statements;
  std::set<StringRef> Unchanged = functionsOf(Old);
  llvm::set_intersect(Unchanged, functionsOf(New));
  for (const ObjectFacts *Version : {&Old, &New})
    for (const MinMaxStep &Each : Version->MinMaxSteps) {
      if (!isFree(Each, Freedom) || Unchanged.count(Each.FunctionDigest))
        continue;
      bool IsNew = Version == &New;
      auto Rewritten = findRewrittenOrigin(Each.Chain, IsNew, Origins);
      if (Each.OfConstants && !Rewritten)
        continue;
      SourcePosition Line = Rewritten.value_or(Each.Chain[0]);
      Line.Column = 0;
      if (!Rewritten && Line.Line)
        Line.Line = originOf(Line, IsNew, Origins).Line;
      Statement &Own = Statements[{Rewritten.has_value(), Line}];
      (IsNew ? Own.New : Own.Old).push_back(&Each);
    }
  std::vector<CodeChange> Found;
  auto Check = [&](const Statement &Own, bool IsRewritten,
                   const SourcePosition &Line) {
    if (mayDiffer(Own, IsRewritten) &&
        (!Unoptimized ||
         mayBeIntrinsic(Own, IsRewritten, *Unoptimized, Origins)))
      Found.push_back({CodeChange::SwappedArguments, Line, ""});
  };
  // A step may have another line in the other build.
  Statement Unpaired;
  SourcePosition UnpairedLine;
  for (const auto &[Key, Own] : Statements) {
    const auto &[IsRewritten, Line] = Key;
    Check(Own, IsRewritten, Line);
    if (!Own.Old.empty() && !Own.New.empty())
      continue;
    llvm::append_range(Unpaired.Old, Own.Old);
    llvm::append_range(Unpaired.New, Own.New);
    if (!Own.Old.empty())
      UnpairedLine = Line;
  }
  Check(Unpaired, /*IsRewritten=*/true, UnpairedLine);
  return Found;
}

} // namespace loopsmith::assist
