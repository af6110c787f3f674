// vectorize: tells the compiler that an innermost loop may run in vectors.
// short_vector: the same, in pieces of full, half and quarter width, so that
// seven doubles on AVX2 take 4 + 2 + 1.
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

#include "assist/nest/Aliasing.h"
#include "assist/nest/Dependence.h"
#include "assist/nest/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Splitting.h"
#include "assist/transforms/Transforms.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace loopsmith::assist {

static Error requireInnermost(const Node &Loop) {
  std::optional<unsigned> Inner;
  forEachNode(Loop, [&](const Node &Each) {
    if (&Each != &Loop && Each.Control.Line && !Inner)
      Inner = Each.Line;
  });
  if (!Inner)
    return Error::success();
  return refuse("not-innermost",
                "compilers vectorize innermost loops only; move the directive "
                "to the loop on line " +
                    Twine(*Inner));
}

/// Adds \p Id to the hint if \p Sites only sum or multiply into it.
static bool addReduction(const Version &In, ArrayRef<Site> Sites, StorageId Id,
                         VectorHint &Hint) {
  const Storage &Variable = In.Source->Storages[Id];
  std::set<bool> Multiplies;
  bool Rounds = false;
  for (const Site &Each : Sites) {
    if (Each.What.Target != Id)
      continue;
    if (Each.What.Combines == Access::Plain || !Each.What.Subscripts.empty())
      return false;
    Multiplies.insert(Each.What.Combines == Access::Product);
    Rounds |= Each.What.IsReal;
  }
  // A vector unit wraps where the language would overflow, and ends the same.
  if (Variable.Exposed || Multiplies.size() != 1 ||
      (Rounds && !In.Allows.Reassociate))
    return false;
  (Multiplies.count(true) ? Hint.Products : Hint.Sums).push_back(Variable.Name);
  Hint.Reassociates |= Rounds;
  return true;
}

/// Whether \p What is to the next number in memory in each iteration, so that
/// no other access of the same iteration can be joined to it.
static bool isConsecutive(const Access &What, const LoopControl &Loop) {
  ArrayRef<std::optional<Polynomial>> Subscripts = What.Subscripts;
  if (Subscripts.empty() || !What.Bits || What.IsComplex)
    return false;
  Polynomial Stride = Subscripts.back()->coefficient(Loop.Counter) * Loop.Step;
  return (Stride == 1 || Stride == -1) &&
         llvm::none_of(Subscripts.drop_back(), [&](const auto &Subscript) {
           return Subscript->mentions(Loop.Counter);
         });
}

/// Whether an iteration gives the same result if its loads move up and its
/// stores move down, as far as a compiler may move them.
static bool keepsOrderWithinIteration(Version &In, const Node &Loop,
                                      ArrayRef<Site> Sites) {
  unsigned Depth = domainOf(In, Loop).Loops.size();
  IterationPairs Same{Depth + 1, {}, {}, {}, /*Strict=*/true};
  for (auto [Index, First] : llvm::enumerate(Sites))
    for (const Site &Second : Sites.drop_front(Index)) {
      const Access &A = First.What, &B = Second.What;
      bool IsOneElement = A.Subscripts == B.Subscripts &&
                          !llvm::is_contained(A.Subscripts, std::nullopt);
      if (IsOneElement &&
          (&First == &Second || !A.writes() || isConsecutive(A, Loop.Control)))
        continue;
      if (findDependence(In, First, Second, Same))
        return false;
    }
  return true;
}

static Expected<VectorHint> requireVectorizable(Version &In, const Node &Loop) {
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
    return refuse("dependence",
                  "gfortran's vector form of the function on line " +
                      Twine(Rounds) + " gives other last digits");
  std::vector<Site> Sites;
  for (const Node &Child : Loop.body())
    llvm::append_range(Sites, sitesOf(In, Child));

  VectorHint Hint;
  for (auto [Id, Variable] : llvm::enumerate(In.Source->Storages)) {
    if (!writes(Loop, Id))
      continue;
    if (isPrivate(In, Loop, Id)) {
      if (accesses(Loop, Id, [](auto &A) { return !A.Subscripts.empty(); }))
        return refuse("dependence",
                      "the lanes of a vector would share the temporary '" +
                          Variable.Name + "'; use plain variables");
      if (!Variable.DeclaredInside)
        Hint.Temporaries.push_back(Variable.Name);
    } else if (!addReduction(In, Sites, Id, Hint)) {
      continue;
    }
    llvm::erase_if(Sites, [Id = Id](auto &S) { return S.What.Target == Id; });
  }

  unsigned Depth = domainOf(In, Loop).Loops.size();
  IterationPairs Carried{Depth, {Depth}, {}, {}, /*Strict=*/true};
  for (auto [Earlier, First] : llvm::enumerate(Sites))
    for (auto [Later, Second] : llvm::enumerate(Sites))
      if (auto Found = findDependence(In, First, Second, Carried)) {
        if (Earlier >= Later || First.What.Subscripts.empty())
          return refuse("dependence",
                        "vectors would break a dependence: " + *Found);
        Hint.Independent = false;
      }
  if (Guard Before = In.When;
      Hint.Independent && !keepsOrderWithinIteration(In, Loop, Sites)) {
    In.When = Before;
    Hint.Independent = false;
  }
  return Hint;
}

static void attach(const Nest &Source, Node &Loop, const VectorHint &Hint) {
  Loop.Hints = Source.Language->hint(Source, Hint);
  Loop.Control.Tied = true;
  Loop.Control.Fixed =
      "is marked for vectors already; give that directive last";
}

Error vectorize(Version &In, const Step &Request) {
  if (Error Failed = Request.requireNoArguments())
    return Failed;
  std::string Name;
  Error Outcome = Request.forEachTarget(In, [&](Node &Loop) -> Error {
    if (Loop.Control.LeftoverOf)
      return Error::success();
    Expected<VectorHint> Hint = requireVectorizable(In, Loop);
    if (!Hint)
      return Hint.takeError();
    // OpenMP leaves the counter undefined after an empty loop.
    Hint->Reassociates &= !In.Source->counterStorage(Loop).LiveAfter;
    attach(*In.Source, Loop, *Hint);
    Name = In.Source->counterName(Loop);
    return Error::success();
  });
  In.Notes.push_back("the " + Name + " loop marked as free of dependences");
  return Outcome;
}

Error markIndependent(Version &In, Node &Loop) {
  Expected<VectorHint> Hint = requireVectorizable(In, Loop);
  if (!Hint)
    return Hint.takeError();
  Hint->Optional = true;
  if (In.Source->Language->hint(*In.Source, *Hint).empty())
    return refuse("dependence", "the compiler must keep the order of some "
                                "accesses in the loop on line " +
                                    Twine(Loop.Line));
  attach(*In.Source, Loop, *Hint);
  return Error::success();
}

static Expected<unsigned> vectorBitsOf(const Nest &Source,
                                       const Directive &What) {
  if (What.Arguments.empty())
    return Source.VectorBits;
  unsigned Bits =
      llvm::StringSwitch<unsigned>(StringRef(What.Arguments[0].Word).lower())
          .Cases({"sse", "sse2", "sse4", "neon", "128"}, 128)
          .Cases({"avx", "avx2", "256"}, 256)
          .Cases({"avx512", "avx-512", "512"}, 512)
          .Default(0);
  if (Bits && What.Arguments.size() == 1 && What.Arguments[0].Relation.empty())
    return Bits;
  return refuse(
      "bad-directive",
      "short_vector takes nothing, or one of sse, neon, avx2, avx512");
}

static unsigned widestElement(const Node &Loop) {
  unsigned Bits = 0;
  forEachNode(Loop, [&](const Node &Each) {
    for (const Access &What : Each.Accesses)
      if (!What.Subscripts.empty())
        Bits = std::max(Bits, What.Bits);
  });
  return Bits;
}

/// Each piece takes the whole groups of its width that the one before left.
static std::vector<Node> piecesOf(const Version &In, const Node &Loop,
                                  VectorHint Hint, unsigned Lanes) {
  std::optional<int64_t> Trips = constantTrips(In, Loop);
  std::vector<Node> Pieces;
  int64_t Done = 0;
  for (unsigned Width = Lanes; Width > 0; Width /= 2) {
    Node Piece = Loop;
    LoopControl &Control = Piece.Control;
    if (Trips) {
      int64_t Count = (*Trips - Done) / Width * Width;
      if (!Count)
        continue;
      Polynomial First = *Control.Start + Done * Control.Step;
      Control.nearLimits() = {First};
      Control.farLimits() = {First + (Count - 1) * Control.Step};
      Done += Count;
    } else {
      Control.LeftoverOf = Width < Lanes ? 2 * Width : 0;
      Control.WholeGroupsOf = Width > 1 ? Width : 0;
    }
    respellHead(In, Piece);
    Hint.Width = Width;
    attach(*In.Source, Piece, Hint);
    Pieces.push_back(std::move(Piece));
  }
  return Pieces;
}

Error shortVector(Version &In, const Step &Request) {
  Expected<unsigned> Bits = vectorBitsOf(*In.Source, Request.What);
  if (!Bits)
    return Bits.takeError();
  std::string Note;
  Error Outcome = Request.forEachTarget(In, [&](Node &Loop) -> Error {
    Expected<VectorHint> Hint = requireVectorizable(In, Loop);
    if (!Hint)
      return Hint.takeError();
    Hint->Reassociates = false;
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    if (Error Failed = requireSameFinalCounters(In, Loop))
      return Failed;
    if (!Loop.Control.Start || Loop.Control.farLimits().size() != 1 ||
        (std::abs(Loop.Control.Step) != 1 && !constantTrips(In, Loop)))
      return refuse("fixed-loop",
                    "the loop on line " + Twine(Loop.Line) +
                        " needs one limit on each side, and a step of 1 or a "
                        "constant number of iterations");
    unsigned Element = widestElement(Loop);
    if (!Element || *Bits / Element < 2 ||
        constantTrips(In, Loop).value_or(2) < 2)
      return refuse("nothing-to-do",
                    "the loop has no two array elements to put in a vector");
    unsigned Lanes = llvm::bit_floor(*Bits / Element);
    Note = "the " + In.Source->counterName(Loop) +
           " loop split into vectors "
           "of up to " +
           std::to_string(Lanes) + " elements";
    (void)replaceNode(In, Loop, piecesOf(In, Loop, *Hint, Lanes));
    return Error::success();
  });
  In.Notes.push_back(Note);
  return Outcome;
}

} // namespace loopsmith::assist
