#include "assist/rewrite/MinMaxOrder.h"

#include "assist/edit/Markers.h"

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

namespace {

/// The kinds and the original lines of what goes into each operand.
struct Fingerprint {
  std::string Function;
  std::array<std::set<std::string>, 2> Sides;
};

} // namespace

static double likeness(const std::set<std::string> &A,
                       const std::set<std::string> &B) {
  double Common = llvm::set_intersection(A, B).size();
  return A == B ? 1 : Common / (A.size() + B.size() - Common);
}

/// Whether one of \p Others has operands like those of \p Own, and none is as
/// much like it with the two swapped.
static bool hasLike(const Fingerprint &Own, ArrayRef<Fingerprint> Others) {
  constexpr double Margin = 1.5;
  std::array<double, 2> Best = {};
  for (const Fingerprint &Each : Others)
    for (size_t Swaps : {0, 1})
      if (Each.Function == Own.Function)
        Best[Swaps] = std::max(Best[Swaps],
                               likeness(Own.Sides[0], Each.Sides[Swaps]) *
                                   likeness(Own.Sides[1], Each.Sides[!Swaps]));
  return Best[0] > Margin * Best[1];
}

/// Arguments that are computed alike may still come from different lines, as in
/// `a = abs(x)`, `b = abs(y)`, `min(a, b)`.
static bool agreeByLines(const Statement &Own, const Statement &All,
                         std::map<std::string, LineOrigins> &Origins) {
  auto Read = [&](ArrayRef<const MinMaxStep *> Steps, bool IsNew) {
    std::vector<Fingerprint> Found;
    for (const MinMaxStep *Each : Steps) {
      Fingerprint &Made = Found.emplace_back(Fingerprint{Each->Function, {}});
      for (auto [Side, Operand] : llvm::zip(Made.Sides, Each->Operands)) {
        Side = Operand.Kinds;
        for (const SourcePosition &Where : Operand.Lines)
          Side.insert(Where.File + ":" +
                      std::to_string(originOf(Where, IsNew, Origins).Line));
      }
      std::set<std::string> Common =
          llvm::set_intersection(Made.Sides[0], Made.Sides[1]);
      for (std::set<std::string> &Side : Made.Sides)
        llvm::set_subtract(Side, Common);
    }
    return Found;
  };
  std::vector<Fingerprint> Old = Read(All.Old, false),
                           New = Read(All.New, true);
  return llvm::all_of(Read(Own.New, true),
                      [&](auto &Each) { return hasLike(Each, Old); }) &&
         llvm::all_of(Read(Own.Old, false),
                      [&](auto &Each) { return hasLike(Each, New); });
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
  Statement All;
  std::set<StringRef> Unchanged = functionsOf(Old);
  llvm::set_intersect(Unchanged, functionsOf(New));
  for (const ObjectFacts *Version : {&Old, &New})
    for (const MinMaxStep &Each : Version->MinMaxSteps) {
      if (!isFree(Each, Freedom) || Unchanged.count(Each.FunctionDigest))
        continue;
      bool IsNew = Version == &New;
      if (IsNew && llvm::any_of(Each.Chain, [&](const SourcePosition &Where) {
            auto File = Origins.find(Where.File);
            return File != Origins.end() &&
                   File->second.isBetween(Where.Line, AnyOrderBegins,
                                          AnyOrderEnds);
          }))
        continue;
      auto Rewritten = findRewrittenOrigin(Each.Chain, IsNew, Origins);
      if (Each.OfConstants && !Rewritten)
        continue;
      SourcePosition Line = Rewritten.value_or(Each.Chain[0]);
      Line.Column = 0;
      if (!Rewritten && Line.Line)
        Line.Line = originOf(Line, IsNew, Origins).Line;
      Statement &Own = Statements[{Rewritten.has_value(), Line}];
      (IsNew ? Own.New : Own.Old).push_back(&Each);
      (IsNew ? All.New : All.Old).push_back(&Each);
    }
  std::vector<CodeChange> Found;
  auto Check = [&](const Statement &Own, bool IsRewritten,
                   const SourcePosition &Line) {
    if (mayDiffer(Own, IsRewritten) && !agreeByLines(Own, All, Origins) &&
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
