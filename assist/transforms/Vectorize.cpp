// vectorize: tells the compiler that an innermost loop may run in vectors.
// short_vector: the same, in pieces of full, half and quarter width, so that
// seven doubles on AVX2 take 4 + 2 + 1.
//
//   for i: a[i] = b[i];
//   #pragma GCC ivdep
//   for i: a[i] = b[i];
//
// A vector runs each access of the body for several iterations before the next
// access. That keeps a dependence only if it leads further down in the body.
//
// `ivdep` and `assume_safety` make a compiler skip the dependences that it
// cannot analyse, even those within one iteration. It then joins the accesses
// to neighbouring elements: their loads move up to the first, and their stores
// down to the last. In
//
//   a[i][0] = c[i];  b[i] = a[i][k];  a[i][1] = -c[i];
//
// the first store passes the load. Such a loop gets no promise, only a request.

#include "assist/transforms/Vectorize.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Transformation.h"

#include "assist/legality/Threads.h"
#include "assist/transforms/Pragmas.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

static Error requireInnermost(const Node &Loop) {
  unsigned Inner = 0;
  forEachNode(Loop, [&](const Node &Each) {
    if (&Each != &Loop && Each.Code->Is == Stmt::Loop && Each.Code->Id &&
        !Inner)
      Inner = Each.Line;
  });
  if (!Inner)
    return Error::success();
  return refuse(Rule::NotInnermost, "compilers vectorize innermost loops only; "
                                    "move the directive to the loop on line " +
                                        Twine(Inner));
}

/// Adds \p Id to the hint if \p Sites are a reduction into it.
static bool addReduction(const Proof &In, ArrayRef<Site> Sites, StorageId Id,
                         VectorHint &Hint) {
  const Storage &Variable = In.Source->Storages[Id];
  std::set<Access::Combination> Kinds;
  bool Rounds = false;
  for (const Site &Each : Sites) {
    if (Each.What.Target != Id)
      continue;
    if (Each.What.Combines == Access::Plain || !Each.What.Subscripts.empty())
      return false;
    Kinds.insert(Each.What.Combines == Access::Count ? Access::Sum
                                                     : Each.What.Combines);
    Rounds |= Each.What.Has.isFloating() && !Each.What.Commutes;
  }
  // A vector unit wraps where the language would overflow, and ends the same.
  if (Variable.Exposed || Kinds.size() != 1 ||
      (Rounds && !In.Allows.Reassociate))
    return false;
  if (*Kinds.begin() >= Access::Min)
    Hint.HasExtremes = true;
  else
    (Kinds.count(Access::Product) ? Hint.Products : Hint.Sums)
        .push_back(Variable.Name);
  Hint.Reassociates |= Rounds;
  return true;
}

/// Whether \p What is to the next number in memory in each iteration, so that
/// no other access of the same iteration can be joined to it.
static bool isConsecutive(const Access &What, const LoopBounds &Loop) {
  ArrayRef<std::optional<Polynomial>> Subscripts = What.Subscripts;
  if (Subscripts.empty() || !What.Indirect.empty() || !What.Has.isNumber() ||
      What.Has.Is == Type::Complex)
    return false;
  Polynomial Stride = Subscripts.back()->coefficient(Loop.Counter) * Loop.Step;
  return (Stride == 1 || Stride == -1) &&
         llvm::none_of(Subscripts.drop_back(), [&](const auto &Subscript) {
           return Subscript->mentions(Loop.Counter);
         });
}

/// Whether an iteration gives the same result if its loads move up and its
/// stores move down, as far as a compiler may move them.
static bool keepsOrderWithinIteration(Proof &In, const Node &Loop,
                                      ArrayRef<Site> Sites) {
  IterationPairs Same{depthOf(Loop) + 1, {}, {}, {}, /*Strict=*/true};
  for (auto [Index, First] : llvm::enumerate(Sites))
    for (const Site &Second : Sites.drop_front(Index)) {
      const Access &A = First.What, &B = Second.What;
      bool IsOneElement =
          A.Subscripts == B.Subscripts && A.Indirect == B.Indirect &&
          A.Loops.empty() &&
          !llvm::is_contained(A.Indirect.empty() ? A.Subscripts : A.Indirect,
                              std::nullopt);
      if (IsOneElement &&
          (&First == &Second || !A.writes() || isConsecutive(A, Loop.Bounds)))
        continue;
      if (findDependence(In, First, Second, Same))
        return false;
    }
  return true;
}

Error requireOrderUnderSimd(Proof &In, const Node &Loop, const Pragma &Mark) {
  if (llvm::errorToBool(requireInnermost(Loop)))
    return Error::success();
  std::vector<Site> Sites = sitesInBody(In, Loop);
  std::set<StorageId> Private = privateTo(In, Loop);
  llvm::erase_if(Sites, [&](const Site &Each) {
    return Each.What.Subscripts.empty() || Private.count(Each.What.Target) ||
           !writes(Loop, Each.What.Target);
  });
  return keepsOrderWithinIteration(In, Loop, Sites)
             ? Error::success()
             : refuse(Rule::ParallelLoop, "under '" + Mark.Text + "' (line " +
                                              Twine(Mark.Line) +
                                              "), a compiler could reorder the "
                                              "accesses of one new iteration");
}

Expected<VectorHint> requireVectorizable(Proof &In, const Node &Loop) {
  if (Error Failed = requireMovable(Loop))
    return Failed;
  if (Error Failed = requireInnermost(Loop))
    return Failed;
  if (Error Failed = requireFewPairs(Loop))
    return Failed;
  if (Error Failed = requireExactModel(In, Loop))
    return Failed;
  unsigned Rounds = 0;
  forEachNode(Loop, [&](const Node &Each) {
    Rounds = !Rounds && Each.RoundsInVectors ? Each.Line : Rounds;
  });
  if (Rounds && !In.Allows.Reassociate)
    return refuse(Rule::Dependence,
                  "gfortran's vector form of the function on line " +
                      Twine(Rounds) + " gives other last digits");
  std::vector<Site> Sites = sitesInBody(In, Loop);
  VectorHint Hint;
  std::set<StorageId> Private = privateTo(In, Loop), Written;
  for (const Site &Each : Sites)
    if (Each.What.writes())
      Written.insert(Each.What.Target);
  for (StorageId Id : Written) {
    const Storage &Variable = In.Source->Storages[Id];
    if (Private.count(Id)) {
      if (accesses(Loop, Id, [&](auto &A) {
            return !A.Subscripts.empty() &&
                   Variable.Named->Is.Is != Type::Record;
          }))
        return refuse(Rule::Dependence,
                      "the lanes of a vector would share the temporary '" +
                          Variable.Name + "'; use plain variables");
      // A record may stay in memory, where all lanes would share it.
      Hint.Independent &= Variable.Named->Is.Is != Type::Record &&
                          (!Variable.Exposed || Variable.Named->IsAlias);
      if (!Variable.DeclaredInside)
        Hint.Temporaries.push_back(Variable.Name);
    } else if (!addReduction(In, Sites, Id, Hint)) {
      continue;
    }
    llvm::erase_if(Sites, [&](auto &S) { return S.What.Target == Id; });
  }
  // So may the variables of a callee.
  forEachExpr(*Loop.Code, [&](const Expr &Part) {
    Hint.Independent &=
        Part.Is != Expr::Call || In.analysis().Inlined.count(&Part);
  });
  unsigned Depth = depthOf(Loop);
  IterationPairs Carried{Depth, {Depth}, {}, {}, /*Strict=*/true};
  for (auto [Earlier, First] : llvm::enumerate(Sites))
    for (auto [Later, Second] : llvm::enumerate(Sites))
      if (std::optional<Dependence> Found =
              findDependence(In, First, Second, Carried)) {
        if (Earlier >= Later || First.What.Subscripts.empty() ||
            !First.What.Element || !Second.What.Element)
          return refuse(Rule::Dependence, "vectors would break a dependence: " +
                                              Found->describe(*In.Source));
        Hint.Independent = false;
      }
  if (Guard Before = In.When;
      Hint.Independent && !keepsOrderWithinIteration(In, Loop, Sites)) {
    In.When = Before;
    Hint.Independent = false;
  }
  return Hint;
}

Expected<VectorHint> requireMarkable(Proof &In, const Node &Loop) {
  for (const Node *Outer = &Loop; Outer; Outer = Outer->Parent)
    for (const Pragma &Mark : Outer->Code->Pragmas)
      if (Mark.From != Pragma::Hint && Outer->Code->Is == Stmt::Loop &&
          Mark.Loops > depthOf(Loop) - depthOf(*Outer))
        return Mark.Simd
                   ? refuse(Rule::NothingToDo, "'" + Mark.Text + "' (line " +
                                                   Twine(Mark.Line) +
                                                   ") asks for vectors already")
                   : refuse(Rule::ParallelLoop,
                            "no hint can follow '" + Mark.Text + "' (line " +
                                Twine(Mark.Line) + "); add 'simd' to it");
  return requireVectorizable(In, Loop);
}

std::optional<VectorHint> independenceOf(Proof &In, const Node &Loop) {
  Guard Before = In.When;
  std::optional<VectorHint> Hint =
      llvm::expectedToOptional(requireVectorizable(In, Loop));
  if (Hint && Hint->Independent && Hint->Sums.empty() &&
      Hint->Products.empty() && !Hint->HasExtremes) {
    Hint->Optional = true;
    return Hint;
  }
  In.When = Before;
  return std::nullopt;
}

void attachHint(const Region &Source, Stmt &Loop, const VectorHint &Hint) {
  Pragma Mark;
  Mark.IsNew = Mark.Promises = true;
  Mark.Loops = 1;
  Mark.Line = Loop.Line;
  Mark.Lines = llvm::join(Source.Language.hint(Hint), "\n");
  Loop.Pragmas = {Mark};
  Loop.Head.History.Final =
      "is marked for vectors already; give that directive last";
}

static unsigned widestElement(const Node &Loop) {
  unsigned Bits = 0;
  forEachNode(Loop, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (!What.Subscripts.empty() && What.Has.isNumber())
        Bits = std::max(Bits, What.Has.Bits);
  });
  return Bits;
}

/// The `omp for` or `omp do` of \p Loop with `simd` added, if it has one.
static std::optional<Pragma> withSimd(const Node &Loop) {
  if (Loop.Code->Pragmas.size() != 1)
    return std::nullopt;
  Pragma Mark = Loop.Code->Pragmas[0];
  if (Mark.From != Pragma::OpenMp || !Mark.Understood || !Mark.SharesLoop ||
      Mark.Simd || Mark.Loops != 1 || Mark.find(Clause::Collapse))
    return std::nullopt;
  llvm::Regex Name("(pragma +|\\$)omp +(end *)?(parallel *)?(for|do)",
                   llvm::Regex::IgnoreCase);
  for (std::string *Text : {&Mark.Lines, &Mark.EndLines}) {
    llvm::SmallVector<StringRef> Found;
    if (Name.match(*Text, &Found))
      Text->insert(Found[0].end() - Text->data(),
                   llvm::isUpper(Found[0].back()) ? " SIMD" : " simd");
    else if (Text == &Mark.Lines || !Text->empty())
      return std::nullopt;
  }
  // Fixed form ends at column 72.
  if (!Mark.Lines.empty() && StringRef(Mark.Lines).contains('$') &&
      llvm::any_of(llvm::split(Mark.Lines, '\n'),
                   [](StringRef Line) { return Line.size() > 72; }))
    return std::nullopt;
  Mark.Simd = Mark.Promises = true;
  return Mark;
}

static Error requireSimd(Proof &In, const Node &Loop) {
  Expected<VectorHint> Hint = requireVectorizable(In, Loop);
  if (!Hint)
    return Hint.takeError();
  const Pragma &Mark = Loop.Code->Pragmas[0];
  // `simd` makes no `firstprivate` copy for each lane.
  if (!Hint->Independent || In.isCounterLive(Loop) ||

      (Mark.find(Clause::FirstPrivate) && !Hint->Temporaries.empty()))
    return refuse(Rule::ParallelLoop,
                  "only 'simd' could be added to '" + Mark.Text + "' (line " +
                      Twine(Mark.Line) +
                      "), and not all that it promises is proved");
  return Error::success();
}

namespace {

class Vectorizing final : public Transformation {
public:
  Error check(Proof &In, const Node &Loop) override {
    if (Loop.history().LeftoverOf)
      return refuse(Rule::NothingToDo, "the loop runs only what is left over");
    Shared = withSimd(Loop);
    if (Shared)
      return requireSimd(In, Loop);
    if (Error Failed = requireMarkable(In, Loop).moveInto(Hint))
      return Failed;
    // OpenMP leaves the counter undefined after an empty loop.
    Hint.Reassociates &= !In.isCounterLive(Loop);
    return Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    Stmt &Code = In.edit(Loop);
    if (Shared) {
      // Proving the directive again gives each lane its own variables.
      Code.Pragmas = {*Shared};
      // `simd` would write the loop's variable back.
      if (!Code.Head.Declares &&
          !isListed(*In.Source, *Shared, Clause::Private, *Code.Head.Counter))
        addClause(*In.Source, Code.Pragmas[0],
                  {Clause::Private, "private", "", {Code.Head.Counter->Name}});
      Code.Head.History.Changed = true;
    } else {
      attachHint(*In.Source, Code, Hint);
    }
    Note = "the " + In.Source->counterName(Loop) +
           " loop marked as free of dependences";
  }

private:
  VectorHint Hint;
  std::optional<Pragma> Shared;
};

class ShortVectors final : public Transformation {
public:
  /// 0 stands for the width of the target.
  explicit ShortVectors(unsigned Bits) : Bits(Bits) {}

  Error check(Proof &In, const Node &Loop) override {
    // The hints of the pieces take the place of a plain `omp simd`.
    ArrayRef<Pragma> Old = Loop.Code->Pragmas;
    bool Replaces =
        Old.size() == 1 && Old[0].Simd && Old[0].Understood &&
        !Old[0].SharesLoop && Old[0].Loops == 1 &&
        llvm::all_of(Old[0].Clauses, [](const Clause &Each) {
          return Each.Is == Clause::Private || Each.Is == Clause::Tuning;
        });
    if (Error Failed =
            Replaces ? requireDroppable(In, Loop, Old[0]) : Error::success())
      return Failed;
    if (Error Failed = (Replaces ? requireVectorizable(In, Loop)
                                 : requireMarkable(In, Loop))
                           .moveInto(Hint))
      return Failed;
    Hint.Reassociates = false;
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireSameFinalCounters(In, Loop, Loop))
      return Failed;
    const LoopBounds &Bounds = Loop.Bounds;
    if (!Bounds.Start || Bounds.farLimits().size() != 1 ||
        (std::abs(Bounds.Step) != 1 && !constantTrips(In, Loop)))
      return refuse(Rule::FixedLoop,
                    "the loop on line " + Twine(Loop.Line) +
                        " needs one limit on each side, and a step of 1 or a "
                        "constant number of iterations");
    unsigned Element = widestElement(Loop);
    Lanes =
        Element
            ? llvm::bit_floor((Bits ? Bits : In.Source->VectorBits) / Element)
            : 0;
    if (Lanes < 2 || constantTrips(In, Loop).value_or(2) < 2)
      return refuse(Rule::NothingToDo,
                    "the loop has no two array elements to put in a vector");
    return Error::success();
  }

  /// Each piece takes the whole groups of its width that the one before left.
  void apply(Version &In, const Node &Loop) override {
    std::optional<int64_t> Trips = constantTrips(In, Loop);
    std::vector<Stmt> Pieces;
    int64_t Done = 0;
    for (unsigned Width = Lanes; Width > 0; Width /= 2) {
      Stmt Piece = *Loop.Code;
      LoopBounds Bounds = Loop.Bounds;
      if (Trips) {
        int64_t Count = (*Trips - Done) / Width * Width;
        if (!Count)
          continue;
        Polynomial First = *Bounds.Start + Done * Bounds.Step;
        Bounds.nearLimits() = {First};
        Bounds.farLimits() = {First + (Count - 1) * Bounds.Step};
        Done += Count;
      } else {
        Piece.Head.History.LeftoverOf = Width < Lanes ? 2 * Width : 0;
        Piece.Head.History.WholeGroupsOf = Width > 1 ? Width : 0;
      }
      setLimits(In, Piece, Bounds);
      Hint.Width = Width;
      attachHint(*In.Source, Piece, Hint);
      Pieces.push_back(std::move(Piece));
    }
    Note = "the " + In.Source->counterName(Loop) +
           " loop split into vectors of up to " + std::to_string(Lanes) +
           " elements";
    replaceStmt(In, Loop.path(), std::move(Pieces));
  }

private:
  unsigned Bits, Lanes = 0;
  VectorHint Hint;
};

} // namespace

const TransformationKind Vectorize = {
    "vectorize", "vector code", createPlain<Vectorizing>,
    [](const Proof &, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.12;
      return proposeIf(isInnermost(Loop), Loop, {"vectorize", {}}, Gain);
    }};

static Expected<TransformationPtr> createShort(const Directive &What) {
  if (What.Arguments.empty())
    return std::make_unique<ShortVectors>(0);
  unsigned Bits =
      llvm::StringSwitch<unsigned>(StringRef(What.Arguments[0].Word).lower())
          .Cases({"sse", "sse2", "sse4", "neon", "128"}, 128)
          .Cases({"avx", "avx2", "256"}, 256)
          .Cases({"avx512", "avx-512", "512"}, 512)
          .Default(0);
  if (Bits && What.Arguments.size() == 1 && What.Arguments[0].Relation.empty())
    return std::make_unique<ShortVectors>(Bits);
  return refuse(
      Rule::BadDirective,
      "short_vector takes nothing, or one of sse, neon, avx2, avx512");
}

const TransformationKind ShortVector = {
    "short_vector", "vector code", createShort,
    [](const Proof &In, const Node &Loop, const RegionProfile &Seen) {
      constexpr double FewTrips = 16, Gain = 1.08;
      return proposeIf(isInnermost(Loop) &&
                           estimateTrips(Loop, Seen.usualValues(*In.Source))
                                   .value_or(FewTrips) < FewTrips,
                       Loop, {"short_vector", {}}, Gain);
    }};

} // namespace loopsmith::assist
