// A read is covered if, for each element, some write is sure to come before it.
// In
//
//   t[0] = 0;  for (k = 1; k < n; k++) t[k] = t[k - 1] + a[k];
//
// the first write covers the read where k - 1 = 0, and the second where
// 1 <= k - 1 < n. isl shows that no iteration is left.

#include "assist/legality/ScratchArrays.h"

#include "assist/legality/Dependence.h"
#include "assist/legality/OwnMemory.h"

namespace loopsmith::assist {

static const Node *commonAncestor(const Node &A, const Node &B) {
  return contains(A, B) ? &A : commonAncestor(*A.Parent, B);
}

/// Returns whether \p Test holds if all that is added to \p Into is
/// non-negative.
static bool addSufficient(const Condition &Test,
                          std::vector<Polynomial> &Into) {
  if (Test.Is == Condition::NonNegative)
    Into.push_back(Test.Value);
  return Test.Assumes.empty() &&
         (Test.Is == Condition::NonNegative ||
          (Test.Is == Condition::All &&
           llvm::all_of(Test.Parts, [&](const Condition &Each) {
             return addSufficient(Each, Into);
           })));
}

/// Whether \p Inner runs in each iteration of the loops from \p Outer down to
/// it in which the \p Tests are non-negative.
static bool runsIf(const Node &Outer, const Node &Inner,
                   std::vector<Polynomial> &Tests) {
  for (const Node *Each = &Inner; Each != &Outer; Each = Each->Parent) {
    const Node &Parent = *Each->Parent;
    bool IsExact =
        Parent.Kind == Node::Scope ||
        (Parent.Kind == Node::Loop && Parent.Fixed.empty() &&
         !Parent.history().LeftoverOf && !Parent.history().WholeGroupsOf) ||
        (Parent.Kind == Node::Branch && &Parent != &Outer &&
         !Each->path().back().first && addSufficient(Parent.Test, Tests));
    if (!IsExact)
      return &Parent == &Outer && !Parent.repeats() &&
             Parent.Code->Is != Stmt::Opaque;
    if (llvm::any_of(Parent.Kind == Node::Loop
                         ? ArrayRef(Parent.body().data(), Each)
                         : ArrayRef(Parent.body()),
                     [](auto &Other) { return Other.Skips; }))
      return false;
  }
  return true;
}

/// What must be non-negative for \p Write to have written the element of \p
/// Read. The two are in one iteration of the first \p Fixed loops.
static std::optional<std::vector<Polynomial>>
coverOf(const Site &Write, const Site &Read, unsigned Fixed) {
  const Node &Common = *commonAncestor(*Write.Owner, *Read.Owner);
  unsigned Shared =
      depthOf(Common) + (Common.Kind == Node::Loop && &Common != Write.Owner);
  if (!Write.What.Sure || Write.What.Partial ||
      Write.What.Subscripts.size() > Read.What.Subscripts.size() ||
      (&Common != Write.Owner &&
       Write.Owner->path()[Common.path().size()].first !=
           (&Common == Read.Owner
                ? ~0U
                : Read.Owner->path()[Common.path().size()].first)))
    return std::nullopt;
  // The write's counters, in terms of the read's.
  std::map<SymbolId, Polynomial> Solved;
  std::vector<std::pair<Polynomial, Polynomial>> Equal;
  ArrayRef<LoopBounds> Loops = Write.Where.Loops;
  for (auto [Index, Own] : llvm::enumerate(Write.What.Subscripts)) {
    const std::optional<Polynomial> &Other = Read.What.Subscripts[Index];
    if (Write.What.Whole >> Index & 1)
      continue;
    if (!Own || !Other)
      return std::nullopt;
    auto Free = llvm::find_if(llvm::reverse(Loops.drop_front(Fixed)),
                              [&, &Own = Own](const LoopBounds &Loop) {
                                return Own->mentions(Loop.Counter);
                              });
    bool Solves =
        Free != Loops.drop_front(Fixed).rend() &&
        !Solved.count(Free->Counter) && Own->coefficient(Free->Counter) == 1 &&
        llvm::none_of(Loops.drop_front(Fixed), [&, &Own = Own](auto &Loop) {
          return &Loop != &*Free && Own->mentions(Loop.Counter);
        });
    if (Solves)
      Solved[Free->Counter] = *Other - Own->substitute(Free->Counter, 0);
    else
      Equal.emplace_back(*Own, *Other);
  }
  auto InRead = [&](const Polynomial &Value) {
    Polynomial Sum;
    for (const auto &[Factors, Coefficient] : Value.terms()) {
      Polynomial Term = Coefficient;
      for (SymbolId Id : Factors)
        Term = Term * (Solved.count(Id) ? Solved[Id] : Polynomial::symbol(Id));
      Sum = Sum + Term;
    }
    return Sum;
  };
  std::vector<Polynomial> Needed;
  const Node *Carrier = nullptr;
  for (auto [Depth, Loop] : llvm::enumerate(Loops)) {
    if (Depth >= Shared && !Solved.count(Loop.Counter))
      Solved[Loop.Counter] = InRead(Loop.nearLimits().size() == 1
                                        ? Loop.nearLimits()[0]
                                        : Polynomial::symbol(Loop.Counter));
    Polynomial Value = InRead(Polynomial::symbol(Loop.Counter)),
               Behind = (Polynomial::symbol(Loop.Counter) - Value) *
                        Loop.direction();
    if (Depth < Shared && Behind == 0 && !Carrier)
      continue;
    if (std::abs(Loop.Step) != 1 || Loop.Lower.size() != 1 ||
        Loop.Upper.empty() || Loop.nearLimits().size() != 1)
      return std::nullopt;
    if (Depth < Shared && !Carrier) {
      Needed.push_back(Behind - 1);
      for (Carrier = &Common;
           Carrier->Kind != Node::Loop || depthOf(*Carrier) != Depth;)
        Carrier = Carrier->Parent;
    }
    Needed.push_back(Value - InRead(Loop.Lower[0]));
    for (const Polynomial &Limit : Loop.Upper)
      Needed.push_back(InRead(Limit) - Value);
  }
  for (const auto &[Own, Other] : Equal)
    llvm::append_values(Needed, InRead(Own) - Other, Other - InRead(Own));
  std::vector<Polynomial> Tests;
  if (!runsIf(Carrier ? *Carrier : Common, *Write.Owner, Tests) ||
      (!Carrier && !(Write.Owner->path() < Read.Owner->path())) ||
      (Carrier && !Carrier->Fixed.empty()))
    return std::nullopt;
  llvm::append_range(Needed, llvm::map_range(Tests, InRead));
  return Needed;
}

/// Whether \p Inside can run after \p Write and before a later round of \p
/// Read.
static bool comesBetween(const Node &Inside, const Node &Write,
                         const Node &Read) {
  for (const Node *Outer = commonAncestor(Inside, Read);
       Outer && !contains(*Outer, Write); Outer = Outer->Parent)
    if (Outer->repeats())
      return true;
  return false;
}

static std::vector<Site> sitesOfArray(const Proof &In, StorageId Array) {
  std::vector<Site> Sites = sitesOf(In, In.top());
  llvm::erase_if(Sites,
                 [&](const Site &Each) { return Each.What.Target != Array; });
  return Sites;
}

/// Where the write must be that covers a read in a loop.
enum class Cover { NotNeeded, SameIteration, SameLoop };

/// Reads in \p Inside, which are neighbours, must be covered there as \p
/// Wanted. Others must be covered by writes that they do not come between.
static bool areReadsCovered(const Proof &In, ArrayRef<Site> Sites,
                            ArrayRef<const Node *> Inside, Cover Wanted,
                            bool ChecksOutside = true) {
  bool ChecksInside = Wanted != Cover::NotNeeded;
  auto IsInside = [&](const Site &At) {
    return llvm::any_of(
        Inside, [&](const Node *Each) { return contains(*Each, *At.Owner); });
  };
  Path Barrier = Inside.front()->path();
  std::vector<const Site *> Covered;
  for (const Site &Read : Sites) {
    bool Own = IsInside(Read);
    if (Own ? !ChecksInside : !ChecksOutside)
      continue;
    if (!Read.Owner->Hazards.empty() ||
        (!ChecksInside && !Read.Owner->Assumes.empty()))
      return false;
    if (Read.What.writes())
      continue;
    // Bodies that spell out small matrices read each element many times.
    if (llvm::any_of(Covered, [&](const Site *Earlier) {
          return Earlier->Owner->Parent == Read.Owner->Parent &&
                 Earlier->Owner->Parent->Blocks.size() == 1 && Own &&
                 IsInside(*Earlier) &&
                 Earlier->What.Subscripts == Read.What.Subscripts &&
                 Read.What.Loops.empty() && Earlier->What.Loops.empty() &&
                 !llvm::is_contained(Read.What.Subscripts, std::nullopt);
        }))
      continue;
    Covered.push_back(&Read);
    std::vector<std::vector<Polynomial>> Covers;
    IntegerSystem Uncovered = In.When.facts();
    Read.Where.constrain(Uncovered, IntegerSystem::First);
    for (const Site &Write : Sites) {
      if (Write.What.Does != Access::Write ||
          differInConstants(Write.What, Read.What) || IsInside(Write) != Own ||
          (!Own && Write.Owner->path() < Barrier &&
           Barrier < Read.Owner->path()) ||
          (!Own && comesBetween(*Inside[0], *Write.Owner, *Read.Owner)))
        continue;
      // Nor may they come between two iterations of a loop around them.
      unsigned Fixed =
          Own ? depthOf(*Inside[0]) + (Wanted == Cover::SameIteration)
              : depthOf(*commonAncestor(*Inside[0], *Write.Owner)) +
                    (commonAncestor(*Inside[0], *Write.Owner)->Kind ==
                     Node::Loop);
      if (Fixed > Write.Where.Loops.size() ||
          (!Own &&
           !contains(*commonAncestor(*Inside[0], *Write.Owner), *Read.Owner)))
        continue;
      if (std::optional<std::vector<Polynomial>> Needed =
              coverOf(Write, Read, Fixed)) {
        llvm::erase_if(*Needed, [](const Polynomial &Each) {
          return Each.asConstant().value_or(-1) >= 0;
        });
        if (llvm::is_contained(Covers, *Needed))
          continue;
        Covers.push_back(*Needed);
        for (Polynomial &Each : *Needed)
          Each = -Each - 1;
        Uncovered.addSome(*Needed);
      }
    }
    if (!Uncovered.isEmpty())
      return false;
  }
  return true;
}

/// Whether the rest of the procedure reads only elements that it has written
/// itself.
static bool isDeadOutside(const Region &Source, const VariablePtr &Array) {
  const Procedure &Owner = Source.Owner;
  if (!Array->Local || Array->Shared || Array->Returned || Array->Static ||
      Array->AlwaysLive || Owner.isUsedElsewhere(*Array, Source.line()))
    return false;
  Region Whole(Owner, Source.Language,
               llvm::to_vector_of<const Stmt *>(
                   llvm::make_pointer_range(Owner.Body.body())));
  Whole.Rules = Source.Rules;
  Whole.start(Owner.Body);
  std::vector<const Node *> Inside;
  bool IsPlain = true;
  forEachNode(Whole.original().Top, [&](const Node &Each) {
    IsPlain &= !Each.Code->IsJumpTarget;
    for (const Stmt *Own : Source.Statements)
      if (Each.Code->Origin && Each.Code->Origin == Own->Origin)
        Inside.push_back(&Each);
  });
  Proof All(Whole);
  return IsPlain && !Inside.empty() &&
         areReadsCovered(All, sitesOfArray(All, Whole.storageOf(Array)), Inside,
                         Cover::NotNeeded);
}

bool isFilledBeforeRead(const Proof &In, const Node &Loop, StorageId Array) {
  return areReadsCovered(In, sitesOfArray(In, Array), &Loop,
                         Cover::SameIteration, /*ChecksOutside=*/false);
}

/// Whether \p Write is to the same elements in each iteration of \p Loop.
static bool isUniform(const Site &Write, const Node &Loop) {
  SymbolId Counter = Loop.Bounds.Counter;
  std::vector<Polynomial> Tests;
  return Write.What.Sure && !Write.What.Partial &&
         runsIf(Loop, *Write.Owner, Tests) && Tests.empty() &&
         llvm::all_of(llvm::enumerate(Write.What.Subscripts),
                      [&](const auto &Each) {
                        return Each.value()
                                   ? !Each.value()->mentions(Counter)
                                   : Write.What.Whole >> Each.index() & 1;
                      }) &&
         llvm::all_of(llvm::drop_begin(Write.Where.Loops, depthOf(Loop) + 1),
                      [&](const LoopBounds &Each) {
                        return !Each.Lower.empty() && !Each.Upper.empty() &&
                               !Each.symbols().count(Counter);
                      });
}

bool isRefilled(const Proof &In, const Node &Outer, const Node &Loop,
                StorageId Array) {
  std::vector<Site> Sites = sitesOfArray(In, Array);
  // Any other write must be to an element that a uniform one has written.
  for (Site &Each : Sites) {
    if (!contains(Outer, *Each.Owner))
      continue;
    if (Each.What.Reshapes || Each.Owner == &Loop ||
        !contains(Loop, *Each.Owner))
      return false;
    if (Each.What.writes() && !isUniform(Each, Outer))
      Each.What.Does = Access::Read;
  }
  return areReadsCovered(In, Sites, &Loop, Cover::SameIteration,
                         /*ChecksOutside=*/false);
}

bool isFilledInLoop(const Proof &In, const Node &Loop, ArrayRef<Site> Sites) {
  return areReadsCovered(In, Sites, &Loop, Cover::SameLoop,
                         /*ChecksOutside=*/false);
}

static bool isUnreadAfterRegion(const Region &Source, StorageId Array) {
  const Storage &Target = Source.Storages[Array];
  auto [Entry, IsNew] = Source.DeadOutside.try_emplace(Array);
  if (IsNew)
    Entry->second =
        Target.Named ? !Target.LiveAfter || isDeadOutside(Source, Target.Named)
                     : isReadOnlyByRegion(Source, Array);
  return Entry->second;
}

bool isUnreadAfter(const Proof &In, const Node &Loop, StorageId Array) {
  const Storage &Target = In.Source->Storages[Array];
  std::vector<Site> Sites = sitesOfArray(In, Array);
  bool IsPlain = Target.Named ? !Target.Exposed && Target.Named->Is.Shape
                              : isOnlySubscripted(In, Array);
  return IsPlain &&
         llvm::all_of(Sites,
                      [&](const Site &Each) {
                        return !Each.What.Reshapes ||
                               !contains(Loop, *Each.Owner);
                      }) &&
         areReadsCovered(In, Sites, &Loop, Cover::NotNeeded) &&
         isUnreadAfterRegion(*In.Source, Array);
}

static std::vector<Site> sitesThroughCalls(const Proof &In, StorageId Id) {
  std::vector<Site> Sites = sitesOfArray(In, Id);
  llvm::erase_if(Sites, [](const Site &Each) {
    return Each.What.IsSettledInCall && !Each.What.writes();
  });
  for (Site &Each : Sites)
    Each.What.Sure |= Each.What.IsSettledInCall;
  return Sites;
}

bool isWrittenFirst(const Proof &In, StorageId Id) {
  return areReadsCovered(In, sitesThroughCalls(In, Id), &In.top(),
                         Cover::SameLoop, /*ChecksOutside=*/false);
}

bool isScratchThroughCalls(const Proof &In, const Node &Loop, StorageId Id) {
  const Storage &Target = In.Source->Storages[Id];
  return Target.Named->Local && !Target.Named->Returned &&
         !Target.Named->ByReference &&
         areReadsCovered(In, sitesThroughCalls(In, Id), &Loop,
                         Cover::SameIteration) &&
         isUnreadAfterRegion(*In.Source, Id);
}

bool isScratchArray(const Proof &In, const Node &Loop, StorageId Array) {
  const Storage &Target = In.Source->Storages[Array];
  return (!Target.LiveAfter ||
          (Target.Named->Local && !Target.Named->Returned)) &&
         Loop.Kind == Node::Loop &&
         areReadsCovered(In, sitesOfArray(In, Array), &Loop,
                         Cover::SameIteration) &&
         isUnreadAfterRegion(*In.Source, Array);
}

} // namespace loopsmith::assist
