#include "assist/transforms/Counters.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Ranges.h"
#include "assist/transforms/Editing.h"

namespace loopsmith::assist {

/// Whether \p Inner runs in every iteration of the loops from \p Outer down to
/// it. With \p Rectangular, they must have the same limits each time.
static bool alwaysRuns(const Region &Source, const Node &Outer,
                       const Node &Inner, bool Rectangular) {
  if (Outer.Kind != Node::Loop || !Outer.Fixed.empty() ||
      Outer.history().LeftoverOf ||
      (Rectangular &&
       !llvm::all_of(llvm::concat<const Polynomial>(Outer.Bounds.Lower,
                                                    Outer.Bounds.Upper),
                     [&](auto &Limit) { return Source.isInvariant(Limit); })))
    return false;
  for (const Node &Child : Outer.body()) {
    if (contains(Child, Inner))
      return alwaysRuns(Source, Child, Inner, Rectangular);
    if (Child.Skips)
      break;
  }
  return &Outer == &Inner;
}

static bool isLive(const Region &Source, const Node &Loop) {
  return Loop.Kind == Node::Loop && !Loop.Code->Head.Declares &&
         Source.counterStorage(Loop).LiveAfter;
}

/// The heads alone must give the values, and each must be reached.
static bool canRestore(Proof &In) {
  const Region &Source = *In.Source;
  Proof Written(Source);
  Written.When = In.When;
  bool Can = !Source.HasThreads &&
             !llvm::errorToBool(requireExactModel(Written, Written.top()));
  for (const Node &Outer : Written.top().body())
    forEachNode(Outer, [&](const Node &Loop) {
      if (!isLive(Source, Loop))
        return;
      Can &= !Source.counterStorage(Loop).Exposed &&
             !Source.original().Stray.count(Loop.Code->Head.Counter.get()) &&
             alwaysRuns(Source, Outer, Loop, false);
      for (const Node *Each = &Loop; Can && Each->Parent; Each = Each->Parent)
        Can = Each->Accesses.empty() && !Each->Code->Short &&
              (Each == &Loop ||
               !llvm::errorToBool(requireNonEmpty(Written, *Each)));
    });
  if (Can) {
    In.When = Written.When;
    In.RestoresCounters = true;
  }
  return Can;
}

Error requireDeadCounter(Proof &In, const Node &Loop) {
  if (!In.isCounterLive(Loop) ||
      (!In.RestoresCounters && canRestore(In) && !In.isCounterLive(Loop)))
    return Error::success();
  return refuse(Rule::LiveCounter,
                "the value of '" + Loop.Code->Head.Counter->Name +
                    "' after the loops may be read, and could change; use "
                    "another variable for the loop on line " +
                    Twine(Loop.Line));
}

Error requireSameFinalCounters(Proof &In, const Node &Top, const Node &Inner) {
  std::vector<const Node *> Loops;
  forEachNode(Top, [&](const Node &Each) {
    if (Each.Kind == Node::Loop)
      Loops.push_back(&Each);
  });
  for (const Node *Loop : Loops) {
    if (!In.isCounterLive(*Loop))
      continue;
    const LoopBounds &Own = Loop->Bounds;
    bool Shared = llvm::any_of(Loops, [&](const Node *Other) {
      const LoopBounds &Theirs = Other->Bounds;
      return Theirs.Counter == Own.Counter &&
             !(Theirs.Upper == Own.Upper && Theirs.Lower == Own.Lower &&
               Theirs.Step == Own.Step);
    });
    // It may move inside a loop that is now inside it.
    const Node &Deepest = contains(*Loop, Inner) ? Inner : *Loop;
    if (Shared || !alwaysRuns(*In.Source, Top, Deepest, true)) {
      if (Error Failed = requireDeadCounter(In, *Loop))
        return Failed;
      continue;
    }
    for (const Node *Outer : Loops)
      if (contains(*Outer, Deepest))
        if (Error Failed = requireNonEmpty(In, *Outer))
          return Failed;
  }
  return Error::success();
}

/// The loops at and below \p Top that lead to a live counter, with nothing else
/// in them.
static void addHeads(const Region &Source, const Node &Top,
                     std::vector<Stmt> &Into) {
  if (Top.Kind != Node::Loop)
    return;
  Stmt Head = *Top.Code;
  Head.Pragmas.clear();
  Head.Around = {"", "", Head.Around.Indent, 0, {}};
  Head.body().clear();
  Head.Blocks[0].Comment.clear();
  Head.Blocks[0].Rearranged = true;
  for (const Node &Child : Top.body())
    addHeads(Source, Child, Head.body());
  if (isLive(Source, Top) || !Head.body().empty())
    Into.push_back(std::move(Head));
}

void restoreCounters(Version &In) {
  if (!In.RestoresCounters)
    return;
  for (const Node &Each : In.Source->original().Top.body())
    addHeads(*In.Source, Each, In.edit(Path()).body());
  In.Notes.emplace_back("the last values of the loop variables set again");
}

} // namespace loopsmith::assist
