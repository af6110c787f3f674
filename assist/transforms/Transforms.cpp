#include "assist/transforms/Transforms.h"

#include "assist/nest/Scalars.h"
#include "assist/nest/Sites.h"
#include "assist/transforms/Expansion.h"
#include "assist/transforms/SafeArithmetic.h"
#include "assist/transforms/ScalarReplacement.h"
#include "support/Spelling.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist {

constexpr int64_t MostStatements = 20000, MostMegabytes = 4;

bool Step::targets(const Node &Loop) const {
  const LoopControl &Control = Loop.Control;
  return Line &&
         ((Control.Line == Line && Control.Column == Column) ||
          llvm::is_contained(Control.Absorbed, std::pair(Line, Column)));
}

std::vector<Node *> Step::findTargets(Version &In) const {
  std::vector<Node *> Loops;
  forEachNode(In.Top, [&](Node &Each) {
    if (targets(Each))
      Loops.push_back(&Each);
  });
  return Loops;
}

Error Step::forEachTarget(Version &In,
                          llvm::function_ref<Error(Node &)> Change) const {
  size_t Count = findTargets(In).size();
  if (!Count)
    return noTarget();
  // Replacing a loop moves its neighbours and may add targets after it, so they
  // are taken from the last, and each is looked up afresh.
  while (Count-- > 0)
    if (Error Failed = Change(*findTargets(In)[Count]))
      return Failed;
  return Error::success();
}

Error Step::requireRoom(
    Version &In, llvm::function_ref<int64_t(const Node &)> Copies) const {
  int64_t Statements = 0, Bytes = 0;
  auto Add = [&](const Node &Parent, int64_t Times) {
    for (const Node &Child : Parent.body())
      forEachNode(Child, [&](const Node &Each) {
        Statements += Times;
        Bytes += Times * Each.Code.Characters.size();
        for (const Block &Inner : Each.Blocks)
          Bytes += Times * Inner.Head.Characters.size();
      });
  };
  Add(In.Top, 1);
  for (const Node *Loop : findTargets(In))
    if (Loop->Kind == Node::Loop)
      Add(*Loop, Copies(*Loop) - 1);
  if (Statements > MostStatements)
    return refuse("too-large", "the nest would have " + Twine(Statements) +
                                   " statements, and the limit is " +
                                   Twine(MostStatements) + "; unroll less");
  if (Bytes > MostMegabytes * 1000 * 1000)
    return refuse("too-large", "the nest's code would pass the limit of " +
                                   Twine(MostMegabytes) + " MB; unroll less");
  return Error::success();
}

Error noTarget() {
  return refuse("fixed-loop", "the loop is inside a statement that cannot be "
                              "taken apart, or an earlier step removed it");
}

Error Step::requireNoArguments() const {
  if (What.Arguments.empty())
    return Error::success();
  return refuse("bad-directive", What.Name + " takes no arguments");
}

Expected<std::vector<int64_t>> Step::factors(size_t Most,
                                             int64_t Largest) const {
  std::vector<int64_t> Values;
  bool Valid = !What.Arguments.empty() && What.Arguments.size() <= Most;
  for (const Directive::Argument &Each : What.Arguments)
    Valid &= !StringRef(Each.Word).getAsInteger(10, Values.emplace_back()) &&
             Each.Relation.empty() && Values.back() >= 2 &&
             Values.back() <= Largest;
  if (Valid)
    return Values;
  return refuse("bad-directive",
                What.Name + " takes " +
                    (Most == 1 ? "one number"
                               : "1 to " + std::to_string(Most) + " numbers") +
                    " from 2 to " + Twine(Largest));
}

using VersionTransform = Error (*)(Version &, const Step &);

/// Tries for every value of the macros and named constants first. If that
/// fails, tries for their values in this build, which the guard then tests.
static Error transform(VersionTransform Apply, Version &In,
                       const Step &Request) {
  auto ApplyTo = [&](Version &Trial) {
    if (Error Failed = Apply(Trial, Request))
      return Failed;
    return requireSafeHeads(Trial);
  };
  Version General = In;
  Error Failed = ApplyTo(General);
  if (!Failed) {
    In = std::move(General);
    return Error::success();
  }
  SymbolValues Known = In.Source->knownValues();
  if (Known.empty())
    return Failed;
  consumeError(std::move(Failed));
  for (auto [Id, Value] : Known)
    if (Error Failed = In.When.requireValue(Id, Value))
      return Failed;
  return ApplyTo(In);
}

/// Uses no more of what was granted than the step needs, and says what it used.
static Error transformLeniently(VersionTransform Apply, Version &In,
                                const Step &Request, Permissions Granted,
                                Rewrite &Whole) {
  std::vector<Leniency> Levels(1);
  if (Granted.Reassociate)
    Levels.push_back({true});
  if (Granted.AssumeSafe)
    llvm::append_values(Levels, Leniency{Granted.Reassociate, Leniency::Doubts},
                        Leniency{Granted.Reassociate, Leniency::Everything});
  std::string Cause;
  auto Attempt = [&](Leniency Level, Version &Trial) {
    Trial.Allows = Level;
    Error Failed = transform(Apply, Trial, Request);
    Trial.Allows = {};
    return Failed;
  };
  for (Leniency Level : Levels) {
    Version Trial = In;
    if (Error Failed = Attempt(Level, Trial)) {
      Cause = toString(std::move(Failed));
      continue;
    }
    Whole.Reassociated |= Level.Reassociate;
    if (Level.Ignores)
      Whole.Overruled.push_back(Request.What.str() + ": " + Cause);
    In = std::move(Trial);
    return Error::success();
  }
  if (Version Trial = In; !Granted.Reassociate &&
                          StringRef(Cause).ends_with(" [dependence]") &&
                          !llvm::errorToBool(Attempt({true}, Trial)))
    Cause.insert(Cause.rfind(" ["),
                 std::string("; ") + Granted.ReassociateHint);
  return failure(Cause);
}

namespace {
struct Transformation {
  /// Null for those that do not act on one version of a nest.
  VersionTransform Apply;
  /// What it is done for.
  const char *Aim;
};
} // namespace

static const std::map<std::string, Transformation> Transformations = {
    {"distribute", {distribute, "simpler loops"}},
    {"full_unroll", {fullUnroll, "less loop overhead"}},
    {"fuse", {fuse, "fewer passes over memory"}},
    {"inline", {nullptr, ""}},
    {"interchange", {interchange, "locality"}},
    {"interleave", {nullptr, ""}},
    {"loop_count", {loopCount, "code that fits the trip count"}},
    {"no_alias", {noAlias, "vector code"}},
    {"overlap", {nullptr, ""}},
    {"prefetch", {prefetch, "less waiting for memory"}},
    {"short_vector", {shortVector, "vector code"}},
    {"specialize", {nullptr, "simpler code"}},
    {"strip_mine", {stripMine, "locality"}},
    {"tile", {tile, "locality"}},
    {"tile_inner", {tileInner, "locality"}},
    {"transpose", {nullptr, ""}},
    {"unroll", {unroll, "less loop overhead"}},
    {"unroll_and_jam", {unrollAndJam, "reuse in registers"}},
    {"vectorize", {vectorize, "vector code"}},
};

Error checkName(const Directive &What) {
  if (Transformations.count(What.Name))
    return Error::success();
  return refuse(
      "bad-directive",
      "unknown transformation '" + What.Name + "'; " +
          suggestName(What.Name, llvm::to_vector_of<std::string>(
                                     llvm::make_first_range(Transformations))));
}

/// The line of a loop in the nest that carries a real sum or product from one
/// iteration to the next, and has a directive that may let it be reordered.
static unsigned findMarkedSum(const Nest &Source) {
  Version Written(Source);
  unsigned Line = 0;
  forEachNode(Written.Top, [&](const Node &Loop) {
    auto StaysPut = [&](const std::optional<Polynomial> &Subscript) {
      return Subscript && Source.isInvariant(*Subscript);
    };
    if (Loop.Kind == Node::Loop && Loop.Control.Tied)
      for (const Site &Each : sitesOf(Written, Loop))
        if (Each.What.IsReal && Each.What.Combines != Access::Plain &&
            llvm::all_of(Each.What.Subscripts, StaysPut) &&
            !isPrivate(Written, Loop, Each.What.Target))
          Line = Loop.Line;
  });
  return Line;
}

/// Empty if no directive lets the compiler reorder a sum that \p What touches.
static std::string whySumsMayMove(const Nest &Source, const Directive &What) {
  if (Source.LooseSumsLine)
    return "the loop on line " + std::to_string(Source.LooseSumsLine) +
           " is marked for vectors, and the order of its sums depends on the "
           "loops inside it";
  // A step that fixes a count may have the loop unrolled instead of vectorized.
  if (unsigned Line = findMarkedSum(Source); Line && What.Name != "loop_count")
    return "the directive on the loop on line " + std::to_string(Line) +
           " may leave the order of its sums to the compiler, which could "
           "choose another in the new code";
  return "";
}

Error applyStep(Rewrite &Result, const Step &Request, Permissions Granted) {
  if (Error Failed = checkName(Request.What))
    return Failed;
  const Transformation &Chosen = Transformations.at(Request.What.Name);
  Rewrite Trial = Result;
  if (std::string Why = whySumsMayMove(*Result.General.Source, Request.What);
      !Why.empty() && !Trial.Reassociated) {
    if (!Granted.Reassociate)
      return refuse("dependence", Why + "; " + Granted.ReassociateHint);
    Trial.Reassociated = true;
  }
  if (!Chosen.Apply) {
    assert(Request.What.Name == "specialize" && "not a step on a nest");
    if (Error Failed = specialize(Trial, Request))
      return Failed;
  } else {
    for (Version &Each : Trial.Specialized.empty()
                             ? llvm::MutableArrayRef(Trial.General)
                             : llvm::MutableArrayRef(Trial.Specialized))
      if (Error Failed =
              transformLeniently(Chosen.Apply, Each, Request, Granted, Trial))
        return Failed;
  }
  if (!llvm::is_contained(Trial.Aims, Chosen.Aim))
    Trial.Aims.emplace_back(Chosen.Aim);
  Result = std::move(Trial);
  return Error::success();
}

Rewrite finish(Rewrite Result) {
  for (Version &Each : llvm::concat<Version>(
           llvm::MutableArrayRef(Result.General), Result.Specialized)) {
    replaceScalars(Each);
    allocateArrays(Each);
  }
  return Result;
}

} // namespace loopsmith::assist
