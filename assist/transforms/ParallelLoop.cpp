// Proves that threads may share one loop, and chooses its schedule and the
// form of each shared update. Parallel.cpp decides which loops get here.

#include "assist/transforms/Parallel.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/ThreadSafety.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/SharedUpdates.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

namespace loopsmith::assist {

/// Of an innermost loop whose threads take turns, or that has hints.
constexpr int64_t UsualStrip = 4096;

Error requireShareable(Proof &In, const Node &Loop) {
  if (Error Failed = requireThreadSafe(In, Loop))
    return Failed;
  if (Error Failed = requireMovable(Loop))
    return Failed;
  if (Loop.Bounds.farLimits().empty())
    return refuse(Rule::FixedLoop, "the end of the loop on line " +
                                       Twine(Loop.Line) +
                                       " is not known when it starts");
  if (Error Failed = requireFewPairs(Loop))
    return Failed;
  if (Error Failed = requireExactModel(In, Loop))
    return Failed;
  std::vector<const Node *> Inner;
  forEachNode(Loop, [&](const Node &Each) { Inner.push_back(&Each); });
  for (const Node *Each : Inner) {
    if (Error Failed = Each->Kind == Node::Loop ? requireDeadCounter(In, *Each)
                                                : Error::success())
      return Failed;
    if (Each->RoundsInVectors && !In.Allows.Reassociate && isInnermost(Loop))
      return refuse(Rule::Dependence, "other elements would go through the "
                                      "vector form of the function on line " +
                                          Twine(Each->Line));
  }
  // Each thread evaluates the head while the others are at work.
  for (const Access &What : Loop.Accesses)
    if (What.writes()
            ? What.Target !=
                  In.Source->Symbols[Loop.Bounds.Counter].Memory[0].Target
            : writes(Loop, What.Target))
      return refuse(Rule::FixedLoop,
                    "the head of the loop on line " + Twine(Loop.Line) +
                        " uses '" + What.Text + "', which the loop changes");
  return Error::success();
}

/// OpenMP wants `for (i = a; i < b; i += c)`, in just these words.
static bool hasCanonicalHead(const Region &Source, const Stmt &Loop) {
  if (!Source.Language.testsCounter())
    return true;
  const std::string Name = Loop.Head.Counter->Name;
  const Expr &Test = *Loop.Test;
  StringRef Head = Loop.Blocks[0].Head;
  return (Test.is(Op::Less) || Test.is(Op::LessEqual) || Test.is(Op::Greater) ||
          Test.is(Op::GreaterEqual)) &&
         (Head.empty() ? variableIn(Test[0]) != nullptr
                       : llvm::Regex("^for *\\(([^;(){},]*[ *])?" + Name +
                                     " *=[^;,]*; *" + Name +
                                     " *[<>][^;&|?]*; *(\\+\\+|--)? *" + Name +
                                     "[^;,]*\\)$")
                             .match(Head));
}

/// Compilers count the iterations of a shared loop in the type of its variable.
/// One that walks through an array has fewer than that can hold.
static Error requireCountable(Proof &In, const Node &Loop,
                              const Domain &Where) {
  const LoopBounds &Own = Loop.Bounds;
  const Symbol &Counter = In.Source->Symbols[Own.Counter];
  bool Walks = llvm::any_of(sitesInBody(In, Loop), [&](const Site &Each) {
    return llvm::any_of(Each.What.Subscripts, [&](auto &Index) {
      return Index && Index->mentions(Own.Counter);
    });
  });
  if (Counter.Bits != 32 || Counter.Unsigned || Own.Lower.empty() ||
      Own.Upper.empty() || (Walks && std::abs(Own.Step) == 1))
    return Error::success();
  return requireWithinType(In, Own.Upper[0] - Own.Lower[0] + std::abs(Own.Step),
                           Counter.Bits, 1, Where);
}

static bool isUneven(const Node &Loop) {
  bool Found = false;
  forEachNode(Loop, [&](const Node &Each) {
    if (&Each == &Loop || Each.Kind != Node::Loop)
      return;
    const LoopBounds &Own = Each.Bounds;
    Found |= !Own.Lower.empty() && !Own.Upper.empty() &&
             llvm::all_of(Own.Upper, [&](const Polynomial &Upper) {
               return llvm::all_of(Own.Lower, [&](const Polynomial &Lower) {
                 return (Upper - Lower).mentions(Loop.Bounds.Counter);
               });
             });
  });
  return Found;
}

namespace {

/// Gives one loop its threads.
class LoopSharer {
public:
  LoopSharer(Version &In, Path Where, const ThreadOptions &Options)
      : In(In), Source(*In.Source), Where(std::move(Where)), Options(Options) {}

  Expected<std::string> run() {
    Name = loop().Kind == Node::Loop ? Source.counterName(loop()) : "";
    In.TestsIndexOrder |= Options.Updates == ThreadOptions::Distinct;
    if (Error Failed = analyse())
      return Failed;
    Work = estimateWork(In, loop());
    bool TakesTurns = llvm::any_of(Updates, [&](auto &Each) {
      return keepsOrder(Each) && !areFreeExtremes(Source, Each);
    });
    if (Options.Strips || (Options.Collapse == 1 && isInnermost(loop()) &&
                           (TakesTurns || !loop().Code->Pragmas.empty()) &&
                           Data.LastPrivate.empty() && loop().Bounds.Start)) {
      TransformationPtr Strips = llvm::cantFail(StripMine.Create(withNumbers(
          StripMine.Name, Options.Strips ? Options.Strips : UsualStrip)));
      if (Error Failed = assist::run(*Strips, In, Where))
        return Failed;
      // Messages speak of the loop that the user wrote.
      std::vector<SharedUpdates> Earlier = Updates;
      if (Error Failed = analyse())
        return Failed;
      for (auto [New, Old] : llvm::zip(Updates, Earlier))
        New.Conflict = Old.Conflict;
    }
    if (Error Failed = prepareHeads())
      return Failed;
    return write();
  }

private:
  const Node &loop() const { return In.analysis().at(Where); }

  /// The loops that are collapsed, outermost first.
  Expected<Band> band() const {
    Band Loops = {&loop()};
    while (Loops.size() < Options.Collapse) {
      ArrayRef<Node> Body = Loops.back()->body();
      if (Body.size() != 1 || Body[0].Kind != Node::Loop)
        return refuse(Rule::NoSuchLoops,
                      "the loop on line " + Twine(Loops.back()->Line) +
                          " must hold one loop and nothing else");
      if (llvm::any_of(Loops,
                       [&](const Node *Outer) {
                         return Body[0].Mentions.count(Outer->Bounds.Counter);
                       }) ||
          !Body[0].Accesses.empty() || Body[0].Bounds.farLimits().empty())
        return refuse(Rule::Triangular,
                      "the limits of the loop on line " + Twine(Body[0].Line) +
                          " may differ from one iteration to the next");
      Loops.push_back(Body.data());
    }
    return Loops;
  }

  Error analyse() {
    if (Error Failed = requireShareable(In, loop()))
      return Failed;
    Expected<Band> Loops = band();
    if (!Loops)
      return Loops.takeError();
    // A collapsed loop's limits are evaluated even if the one around it is
    // empty.
    for (const Node *Each : ArrayRef(*Loops).drop_front()) {
      if (Error Failed = requireMovable(*Each))
        return Failed;
      for (SymbolId Id : Each->Mentions)
        if (Error Failed = Source.isCounter(Id) ? Error::success()
                                                : In.When.requireReadable(Id))
          return Failed;
    }
    if (Error Failed =
            findOwnData(In, loop(), *Loops->back(), /*MayLeaveLast=*/true)
                .moveInto(Data))
      return Failed;
    for (const Node *Each : *Loops)
      if (Error Failed = requireCountable(In, *Each, domainOf(In, loop())))
        return Failed;
    // After an empty loop, `lastprivate` may leave any value.
    for (const Node *Each : Data.LastPrivate.empty() ? Band() : *Loops)
      for (const Polynomial &Lower : Each->Bounds.Lower)
        for (const Polynomial &Upper : Each->Bounds.Upper)
          if (Error Failed =
                  requireThroughout(In, Upper - Lower, domainOf(In, loop())))
            return Failed;
    if (Error Failed =
            findSharedUpdates(In, loop(), Options.Collapse, Data.Shared)
                .moveInto(Updates))
      return Failed;
    // A compiler may load a variable in all threads, though only one iteration
    // uses it.
    for (const Site &Each : Data.Shared)
      if (const Access &What = Each.What;
          What.writes() && What.Subscripts.empty() &&
          llvm::none_of(Updates,
                        [&](auto &Own) { return Own.Target == What.Target; }))
        return refuse(Rule::Dependence, "one iteration writes '" + What.Text +
                                            "' (line " + Twine(What.Line) +
                                            "), which all threads would share");
    return Error::success();
  }

  Error prepareHeads() {
    bool HasChanged = false;
    for (Path Each = Where; Each.size() < Where.size() + Options.Collapse;
         Each = inside(Each, 0)) {
      const Node &Own = In.analysis().at(Each);
      if (!hasCanonicalHead(Source, *Own.Code)) {
        if (Error Failed = requireExactLimits(In, Own))
          return Failed;
        setLimits(In, In.edit(Each), Own.Bounds);
        // The new test compares a wider copy of an unsigned variable.
        ExprPtr &Test = In.edit(Each).Test;
        if (!variableIn((*Test)[0]))
          if (Error Failed = compareDirectly(Own, Test))
            return Failed;
        HasChanged = true;
      }
      if (Own.Code->Pragmas.empty() && !Own.Code->Short)
        continue;
      llvm::erase_if(In.edit(Each).Pragmas,
                     [](const Pragma &Mark) { return Mark.IsNew; });
      In.edit(Each).Short = nullptr;
      if (Error Failed = dropHints(In, Each))
        return Failed;
      HasChanged = true;
    }
    return HasChanged ? analyse() : Error::success();
  }

  /// That is right if the limit is not negative.
  Error compareDirectly(const Node &Loop, ExprPtr &Test) {
    if (Loop.Bounds.Step < 0)
      return refuse(Rule::IntegerWrap,
                    "the unsigned variable of the loop on line " +
                        Twine(Loop.Line) + " counts downwards; make it signed");
    for (const Polynomial &Each : Loop.Bounds.Upper)
      if (Error Failed = In.When.requireNonNegative(Each))
        return Failed;
    ExprPtr Counter = makeVariable(Loop.Code->Head.Counter);
    Test = makeOperation(
        Test->Operator,
        {Counter, makeExpr(Expr::Convert, Counter->Has, {Test->Operands[1]},
                           Counter->Has.Name)});
    return Error::success();
  }

  std::string schedule() const {
    std::string Wanted = !Options.Schedule.empty() ? Options.Schedule
                         : isUneven(loop())        ? "dynamic"
                                                   : "static";
    // In LLVM's runtime, the thread of the last iteration may go on to steal
    // earlier ones, and `lastprivate` then gives their value.
    return Data.LastPrivate.empty() || StringRef(Wanted).starts_with("static")
               ? Wanted
               : "static, 1";
  }

  bool keepsOrder(const SharedUpdates &Own) const {
    return !Own.isExact() && Options.Updates == ThreadOptions::Any &&
           !In.Allows.Reassociate;
  }

  /// Returns a phrase for the comment.
  Expected<std::string> updateInAnyOrder(Team &Threads,
                                         const SharedUpdates &Own) const {
    const Storage &Target = Source.Storages[Own.Target];
    if (Options.Updates == ThreadOptions::Distinct &&
        Target.Indexed + Target.HasDescriptor > 0 &&
        !Own.Sites[0].What.Indirect.empty())
      return refuse(Rule::Dependence,
                    Own.Conflict +
                        ", and no test of the index array rules that out");
    if (!Own.isExact() && !In.Allows.Reassociate)
      return refuse(Rule::Dependence, Own.Conflict);
    bool IsArray = !Own.Sites[0].What.Subscripts.empty();
    if (fitsClause(Source, Threads.Loop, Own) &&
        !(IsArray && Options.Updates == ThreadOptions::Atomic)) {
      Threads.Clauses.push_back(
          listOf("reduction", Target.Named, Own.Operator));
      return "each thread with its own part of " + Target.Name;
    }
    bool Copies = IsArray && Options.Updates == ThreadOptions::Copies;
    if (Error Failed = Copies ? updateCopies(Threads, Own)
                              : updateAtomically(Threads, Own))
      return Failed;
    return (Copies ? "each thread with its own copy of "
                   : "with atomic updates of ") +
           Target.Name;
  }

  Error leaveLast(Team &Threads) {
    const Node &Loop = loop();
    if (Threads.Doubts)
      return refuse(Rule::Dependence, "the loop both fills a work array and "
                                      "may have to run again for a MIN or MAX");
    if (Error Failed = requireExactLimits(In, Loop))
      return Failed;
    LoopBounds Fewer = Loop.Bounds;
    Fewer.Upper[0] = Fewer.Upper[0] - 1;
    if (Error Failed = requireThroughout(In, Fewer.Upper[0] - Fewer.Lower[0],
                                         domainOf(In, Loop)))
      return Failed;
    setLimits(In, Threads.Shared, Fewer);
    Threads.LeavesLast = true;
    ExprPtr &Test = Threads.Shared.Test;
    return Test && !variableIn((*Test)[0]) ? compareDirectly(Loop, Test)
                                           : Error::success();
  }

  Expected<std::string> write() {
    const Node &Loop = loop();
    NewCode Code(In, *Loop.Code);
    Team Threads(Code, Loop);
    if (Error Failed = Threads.privatize(Data))
      return Failed;
    std::vector<std::string> Phrases = {"the " + Name +
                                        " loop shared among threads"},
                             Kept;
    Threads.Loops = Options.Collapse;
    if (Options.Collapse > 1)
      Threads.Clauses.push_back(
          clauseOf("collapse", llvm::utostr(Options.Collapse)));
    Threads.Clauses.push_back(clauseOf("schedule", schedule()));
    std::vector<SharedUpdates> Ordered;
    auto IsRepeated = [&](const SharedUpdates &Each) {
      return keepsOrder(Each) && areFreeExtremes(Source, Each);
    };
    if (Error Failed = llvm::any_of(Updates, IsRepeated)
                           ? updateExtremes(Threads, Data.Shared, Updates)
                           : Error::success())
      return Failed;
    for (const SharedUpdates &Each : Updates) {
      if (IsRepeated(Each)) {
        Phrases.push_back("each thread with its own part of " +
                          Source.Storages[Each.Target].Name);
      } else if (keepsOrder(Each)) {
        Ordered.push_back(Each);
        Kept.push_back(Source.Storages[Each.Target].Name);
      } else if (Error Failed = updateInAnyOrder(Threads, Each)
                                    .moveInto(Phrases.emplace_back())) {
        return Failed;
      }
    }
    if (!Ordered.empty()) {
      if (Error Failed = updateInOrder(Threads, Ordered))
        return Failed;
      Phrases.push_back("which take turns to update " + joinWithAnd(Kept) +
                        " in the original order");
    }
    if (Data.LeavesLast) {
      if (Error Failed = leaveLast(Threads))
        return Failed;
      Phrases.emplace_back("but for its last iteration, which leaves the work "
                           "arrays as the original does");
    }
    Threads.finish(testOfWork(Code, Work, Options.LeastWork));
    return llvm::join(Phrases, ", ");
  }

  Version &In;
  const Region &Source;
  Path Where;
  const ThreadOptions &Options;
  std::string Name;
  WorkEstimate Work;
  DataSharing Data;
  std::vector<SharedUpdates> Updates;
};

} // namespace

Expected<std::string> shareLoop(Version &In, const Path &Where,
                                const ThreadOptions &Options) {
  return LoopSharer(In, Where, Options).run();
}

} // namespace loopsmith::assist
