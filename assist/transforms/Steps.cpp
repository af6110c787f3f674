#include "assist/transforms/Steps.h"
#include "assist/transforms/Editing.h"

#include "assist/transforms/ArraySyntax.h"
#include "assist/transforms/Counters.h"
#include "assist/transforms/Expansion.h"
#include "assist/transforms/Pragmas.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/ScalarReplacement.h"
#include "assist/transforms/Specialize.h"
#include "support/Spelling.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist {

ArrayRef<const TransformationKind *> loopTransformations() {
  static const TransformationKind *const All[] = {
      &AffineIndex,  &Blas,        &Contract,         &Distribute,
      &ExpandPow,    &Filter,      &FullUnroll,       &Fuse,
      &FuseCalls,    &Hoist,       &HoistAllocations, &IfConvert,
      &Interchange,  &Lanes,       &LoopCount,        &MinTrips,
      &NoAlias,      &Outline,     &PartialSums,      &Prefetch,
      &Reciprocal,   &Roll,        &Scalarize,        &ShortVector,
      &Specialize,   &Split,       &StripMine,        &Tile,
      &TileInner,    &TileProduct, &TimeTile,         &Unroll,
      &UnrollAndJam, &Unswitch,    &VectorMath,       &Vectorize,
      &Wavefront,    &FirstTouch,  &HoistRegion,      &MergeRegions,
      &MinThreads,   &NoWait,      &Parallel,         &Reduce,
      &Serialize,    &Unshare};
  return All;
}

bool startsThreads(const Directive &What) {
  return What.Name == Parallel.Name || What.Name == FirstTouch.Name;
}

bool actsOnTeam(const Directive &What) {
  return llvm::is_contained(
      {NoWait.Name, Reduce.Name, Serialize.Name, Unshare.Name}, What.Name);
}

bool changesOpenMp(const Directive &What) {
  return startsThreads(What) || actsOnTeam(What) ||
         What.Name == HoistRegion.Name || What.Name == MergeRegions.Name;
}

Error checkName(const Directive &What) {
  std::vector<std::string> Names = {"inline", "interleave", "overlap",
                                    "pad",    "separate",   "transpose"};
  for (const TransformationKind *Each : loopTransformations())
    Names.emplace_back(Each->Name);
  llvm::sort(Names);
  if (llvm::is_contained(Names, What.Name))
    return Error::success();
  return refuse(Rule::BadDirective, "unknown transformation '" + What.Name +
                                        "'; " + suggestName(What.Name, Names));
}

static bool findsNothing(Error &Failed) {
  std::optional<Rule> Broken = ruleOf(Failed);
  return Broken == Rule::NothingToDo || Broken == Rule::NoSuchLoops;
}

/// Directives share the counters that they name alike, and one such loop would
/// hide the counter of another around it.
static Error requireOwnCounters(const Stmt &Top, VariableSet Outer = {}) {
  if (const VariablePtr &Own = Top.Head.Counter;
      Own && Own->isNew() && !Outer.insert(Own.get()).second)
    return refuse(Rule::FixedLoop,
                  "an earlier directive has made a loop over '" + Own->Name +
                      "' there already");
  for (const Block &Inner : Top.Blocks)
    for (const Stmt &Each : Inner.Statements)
      if (Error Failed = requireOwnCounters(Each, Outer))
        return Failed;
  return Error::success();
}

/// No other transformation proves a new directive again. A product keeps all
/// that it adds within the strip of a thread.
static Error requireNoNewTeam(const TransformationKind &Kind, const Version &In,
                              const Path &Where) {
  if ((!In.StartsThreads && !In.HasNewDirectives) ||
      changesOpenMp({Kind.Name, {}}) ||
      llvm::is_contained({&MinThreads, &MinTrips, &NoAlias, &Outline}, &Kind))
    return Error::success();
  auto IsNew = [](const Stmt &Code) {
    return llvm::any_of(Code.Pragmas, [](auto &Mark) {
      return Mark.isSpelled() && Mark.Is != Pragma::Barrier;
    });
  };
  const Node &Target = In.analysis().at(Where);
  bool Meets = &Kind != &TileProduct || In.HasNewDirectives;
  forEachStmt(*Target.Code, [&](const Stmt &Each) { Meets |= IsNew(Each); });
  return Meets ? refuse(Rule::ParallelLoop,
                        "an earlier directive has written OpenMP for this "
                        "nest; give this one first")
               : Error::success();
}

/// A copy of the loop that has nothing to change is passed over, unless all
/// are.
static Error changeCopies(const TransformationKind &Kind, Version &In,
                          const Step &Request) {
  Expected<TransformationPtr> Change = Kind.Create(Request.What);
  if (!Change)
    return Change.takeError();
  if (Error Failed = &Kind == &Scalarize
                         ? Error::success()
                         : expandArrayStatements(In, Request.Loop))
    return Failed;
  std::optional<Refusal> Idle;
  size_t Notes = In.Notes.size(), Arrays = In.HeapArrays.size();
  do {
    // A change moves the statements after it, so they are taken from the last.
    std::vector<Path> Targets = (*Change)->targets(In, Request.Loop);
    for (const Path &Each : llvm::reverse(Targets)) {
      if (Error Failed = requireNoNewTeam(Kind, In, Each))
        return Failed;
      Version Trial = In;
      if (Error Failed = run(**Change, Trial, Each)) {
        if (!findsNothing(Failed))
          return Failed;
        handleAllErrors(std::move(Failed), [&](const Refusal &Cause) {
          if (!Idle || Idle->Broken == Rule::NoSuchLoops)
            Idle.emplace(Cause.Broken, Cause.Cause);
        });
        continue;
      }
      In = std::move(Trial);
      In.endStep();
      if (In.Notes.size() == Notes || In.Notes.back() != (*Change)->Note)
        In.Notes.push_back((*Change)->Note);
    }
  } while ((*Change)->goesOn());
  if (In.Notes.size() == Notes)
    return Idle ? refuse(Idle->Broken, Idle->Cause)
                : refuse(Rule::FixedLoop,
                         "the loop is inside a statement that cannot be taken "
                         "apart, or an earlier step removed it");
  if (Error Failed = requireOwnCounters(In.code()))
    return Failed;
  if (Error Failed = requireSafeHeads(In))
    return Failed;
  if (In.StartsThreads && In.HeapArrays.size() > Arrays)
    return refuse(Rule::ParallelLoop, "the threads would share its new arrays");
  return In.HasNewDirectives ? Error::success() : settlePragmas(In);
}

/// Array statements inside the loop become loops only if the step needs that.
static Error change(const TransformationKind &Kind, Version &In,
                    const Step &Request) {
  Version Plain = In;
  Error Failed = changeCopies(Kind, Plain, Request);
  if (!Failed) {
    In = std::move(Plain);
    return Failed;
  }
  if (!findsNothing(Failed) || !expandArrayStatementsIn(In, {}))
    return Failed;
  consumeError(std::move(Failed));
  return changeCopies(Kind, In, Request);
}

/// Tries for every value of the macros and named constants first. If that
/// fails, tries for their values in this build, which the guard then tests.
static Error changeForValues(const TransformationKind &Kind, Version &In,
                             const Step &Request, int64_t Largest) {
  Version General = In;
  Error Failed = change(Kind, General, Request);
  if (!Failed) {
    In = std::move(General);
    return Failed;
  }
  SymbolValues Known = In.Source->knownValues();
  for (auto [Id, Value] : SymbolValues(Known))
    if (In.Source->Symbols[Id].Private || Value > Largest)
      Known.erase(Id);
  if (Known.empty())
    return Failed;
  consumeError(std::move(Failed));
  for (auto [Id, Value] : Known)
    if (Error Failed = In.When.requireValue(Id, Value))
      return Failed;
  return change(Kind, In, Request);
}

/// Relies on the order of an index array only if nothing else will do.
static Error transform(const TransformationKind &Kind, Version &In,
                       const Step &Request, int64_t Largest) {
  Version Ordered = In;
  Error Failed = changeForValues(Kind, In, Request, Largest);
  if (!Failed || std::exchange(Ordered.TestsIndexOrder, true) ||
      llvm::none_of(
          In.Source->Symbols,
          [](const Symbol &Each) { return Each.Kind == Symbol::Index; }) ||
      llvm::errorToBool(changeForValues(Kind, Ordered, Request, Largest)))
    return Failed;
  consumeError(std::move(Failed));
  In = std::move(Ordered);
  return Error::success();
}

/// Uses no more of what was granted than the step needs, and says what it used.
static Error transformLeniently(const TransformationKind &Kind, Version &In,
                                const Step &Request, const Permissions &Granted,
                                Rewrite &Whole) {
  std::vector<Leniency> Levels(1);
  if (Granted.Reassociate)
    Levels.push_back({true});
  if (Granted.AssumeSafe)
    llvm::append_values(Levels, Leniency{Granted.Reassociate, Leniency::Doubts},
                        Leniency{Granted.Reassociate, Leniency::Everything});
  auto Attempt = [&](Leniency Level, Version &Trial) {
    Trial.Allows = Level;
    Error Failed = transform(Kind, Trial, Request, Granted.LargestFixedValue);
    Trial.Allows = {};
    return Failed;
  };
  std::optional<Refusal> Last;
  for (Leniency Level : Levels) {
    Version Trial = In;
    if (Error Failed = Attempt(Level, Trial)) {
      if (Error Other =
              handleErrors(std::move(Failed), [&](const Refusal &Cause) {
                Last.emplace(Cause.Broken, Cause.Cause);
              }))
        return Other;
      continue;
    }
    Whole.Reassociated |= Level.Reassociate;
    if (Level.Ignores)
      Whole.Overruled.push_back(Request.What.str() + ": " + Last->message());
    In = std::move(Trial);
    In.endStep();
    return Error::success();
  }
  if (Version Trial = In; !Granted.Reassociate &&
                          Last->Broken == Rule::Dependence &&
                          !llvm::errorToBool(Attempt({true}, Trial)))
    Last->Cause += std::string("; ") + Granted.ReassociateHint;
  return refuse(Last->Broken, Last->Cause);
}

/// Empty if no directive lets the compiler reorder a sum that \p What touches.
static std::string whySumsMayMove(const Region &Source, const Directive &What) {
  if (!Source.ReassociationLine)
    return "";
  if (Source.ReassociationLine < Source.line())
    return "the loop on line " + std::to_string(Source.ReassociationLine) +
           " is marked for vectors, and the order of its sums depends on the "
           "loops inside it";
  // A step that fixes a count may have the loop unrolled instead of vectorized.
  return What.Name == LoopCount.Name
             ? ""
             : "the directive on the loop on line " +
                   std::to_string(Source.ReassociationLine) +
                   " may leave the order of its sums to the compiler, which "
                   "could choose another in the new code";
}

Error applyStep(Rewrite &Result, const Step &Request,
                const Permissions &Granted) {
  if (Error Failed = checkName(Request.What))
    return Failed;
  if (startsThreads(Request.What) && !Granted.WhyNoThreads.empty())
    return refuse(Rule::ParallelLoop, Granted.WhyNoThreads);
  Rewrite Trial = Result;
  Trial.General.AssumesNoAlias = Granted.AssumeNoAlias;
  if (std::string Why = whySumsMayMove(*Result.General.Source, Request.What);
      !Why.empty() && !Trial.Reassociated) {
    if (!Granted.Reassociate)
      return refuse(Rule::Dependence, Why + "; " + Granted.ReassociateHint);
    Trial.Reassociated = true;
  }
  const auto *Chosen = llvm::find_if(loopTransformations(), [&](auto *Each) {
    return Request.What.Name == Each->Name;
  });
  assert(Chosen != loopTransformations().end() && "not a step on a region");
  const char *Aim = (*Chosen)->Aim;
  if (*Chosen == &Specialize) {
    // The limits of an array statement can be specialized too.
    Version Base = Trial.General;
    if (llvm::errorToBool(expandArrayStatements(Base, Request.Loop)))
      Base = Trial.General;
    if (Error Failed = requireSafeHeads(Base))
      return Failed;
    if (Error Failed = specialize(Base, Request.What, Trial.Specialized))
      return Failed;
  } else {
    for (Version &Each : Trial.Specialized.empty()
                             ? llvm::MutableArrayRef(Trial.General)
                             : llvm::MutableArrayRef(Trial.Specialized))
      if (Error Failed =
              transformLeniently(**Chosen, Each, Request, Granted, Trial))
        return Failed;
  }
  // That leaves room for another version, for fewer threads.
  if (*Chosen == &MinThreads && Trial.Specialized.empty()) {
    Trial.Specialized = {
        std::exchange(Trial.General, Version(*Trial.General.Source))};
  }
  if (*Aim && !llvm::is_contained(Trial.Aims, Aim))
    Trial.Aims.emplace_back(Aim);
  Result = std::move(Trial);
  return Error::success();
}

Expected<Rewrite> applySteps(const Region &Source, ArrayRef<Step> Steps,
                             const Permissions &Granted) {
  Rewrite Made(Source);
  for (const Step &Each : Steps)
    if (Error Failed = applyStep(Made, Each, Granted))
      return Failed;
  return finish(std::move(Made));
}

Rewrite withGeneralForm(Rewrite Specialized, const Rewrite &General) {
  Specialized.General = General.General;
  for (const std::string &Aim : General.Aims)
    if (!llvm::is_contained(Specialized.Aims, Aim))
      Specialized.Aims.push_back(Aim);
  Specialized.Reassociated |= General.Reassociated;
  return Specialized;
}

std::string describeSteps(ArrayRef<Step> Steps) {
  std::vector<std::string> Parts;
  for (const Step &Each : Steps) {
    Parts.push_back(Each.What.str());
    // These name their loops, or are for the whole region.
    if (!llvm::is_contained({Interchange.Name, Specialize.Name, NoAlias.Name,
                             Outline.Name, Roll.Name, MinThreads.Name},
                            Each.What.Name) &&
        llvm::none_of(Each.What.Arguments,
                      [](auto &Own) { return Own.Word == "auto"; }))
      Parts.back() += "@" + std::to_string(Each.Loop.Line);
  }
  return llvm::join(Parts, " ");
}

Rewrite finish(Rewrite Result) {
  for (Version &Each : llvm::concat<Version>(
           llvm::MutableArrayRef(Result.General), Result.Specialized)) {
    if (Version Trial = Each; !Each.StartsThreads && !Each.HasNewDirectives &&
                              replaceScalars(Trial) &&
                              !llvm::errorToBool(settlePragmas(Trial)))
      Each = std::move(Trial);
    restoreCounters(Each);
    allocateArrays(Each);
    listNewVariables(Each);
    if (Each.Source->Rules.ShortCircuits)
      dropLoneScopes(Each);
    Each.When.simplify();
    Each.endStep();
  }
  return Result;
}

} // namespace loopsmith::assist
