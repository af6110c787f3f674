// parallel: threads share the iterations of a loop.
//
//   for (i = 0; i < n; i++) { t = a[i]; b[i] = t * t; }
//
//   #pragma omp parallel for default(none) private(i, t) firstprivate(a, b, n)
//           schedule(static) if(n >= 8000)
//   for (i = 0; i < n; i++) { t = a[i]; b[i] = t * t; }
//
// first_touch: the same, with the schedule of the loop that later works on the
// arrays.

#include "assist/transforms/Parallel.h"

#include "assist/legality/Threads.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Pragmas.h"
#include "assist/transforms/ScalarReplacement.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

#include <cmath>

namespace loopsmith::assist {

constexpr int64_t MostCollapsed = 6, LargestArgument = 1'000'000'000;

/// The code that other directives have written is analysed as any other is.
static void reopen(Version &In) {
  forEachStmt(In.edit(Path()), [](Stmt &Each) {
    Each.Head.History.Final.clear();
    llvm::erase_if(Each.Hazards, [](const Hazard &Own) {
      return Own.Broken == Rule::FixedLoop &&
             Own.Prevents == Hazard::Reordering;
    });
  });
}

namespace {

/// Whether it can be done shows only when it is written.
class Threading : public Transformation {
public:
  explicit Threading(ThreadOptions Options) : Options(std::move(Options)) {}

  std::vector<Path> targets(const Proof &In, LoopId Loop) const override {
    if (Options.IsAutomatic)
      return {Path()};
    std::vector<Path> Found = copiesOf(In, stripsOf(Loop));
    if (Found.empty())
      Found = copiesOf(In, Loop);
    // What is left over after unrolling is too short for threads.
    llvm::erase_if(Found, [&](const Path &Each) {
      return In.analysis().at(Each).history().LeftoverOf;
    });
    return Found;
  }

  Error prepare(Version &In, Path &Where) override {
    if (!In.StartsThreads) {
      // This is otherwise the very last change, and must not cross a team.
      if (Version Trial = In; Options.IsAutomatic && replaceScalars(Trial) &&
                              !llvm::errorToBool(settlePragmas(Trial)))
        In = std::move(Trial);
    }
    reopen(In);
    Error Failed = Options.IsAutomatic ? shareOutermost(In)
                                       : share(In, Where).moveInto(Note);
    Where.clear();
    return Failed;
  }
  Error check(Proof &, const Node &) override { return Error::success(); }
  void apply(Version &, const Node &) override {}

protected:
  ThreadOptions Options;

private:
  Expected<std::string> share(Version &In, const Path &Where) const {
    // Fronts are for loops that cannot be shared as they are.
    if (Version Trial = In; Options.Wavefront && Options.IsAutomatic)
      if (std::optional<std::string> Done =
              llvm::expectedToOptional(shareLoop(Trial, Where, Options))) {
        In = std::move(Trial);
        return *Done;
      }
    return Options.Wavefront ? shareFronts(In, Where, Options)
                             : shareLoop(In, Where, Options);
  }

  /// A change leaves the places of all earlier statements as they are.
  void shareBelow(Version &In, const Path &Where,
                  std::vector<std::string> &Notes,
                  std::optional<Refusal> &Outermost) const {
    const Node &Own = In.analysis().at(Where);
    if (Own.Sealed || Own.history().LeftoverOf || worksharingOf(*Own.Code) ||
        Own.Code->Is == Stmt::Construct)
      return;
    if (Own.Kind == Node::Loop) {
      if (estimateWork(In, Own).at({}).value_or(HUGE_VAL) <
          double(Options.LeastWork))
        return;
      Version Trial = In;
      Expected<std::string> Done = share(Trial, Where);
      if (Done) {
        In = std::move(Trial);
        if (!llvm::is_contained(Notes, *Done))
          Notes.insert(Notes.begin(), *Done);
        return;
      }
      handleAllErrors(
          Done.takeError(),
          [&](const Refusal &Cause) {
            if (!Outermost)
              Outermost.emplace(Cause.Broken, Cause.Cause);
          },
          [](const llvm::ErrorInfoBase &) {});
    }
    std::vector<Path> Children;
    for (const NodeBlock &Inner : Own.Blocks)
      for (const Node &Child : Inner.Nodes)
        if (!Child.Blocks.empty())
          Children.push_back(Child.path());
    for (const Path &Each : llvm::reverse(Children))
      shareBelow(In, Each, Notes, Outermost);
  }

  Error shareOutermost(Version &In) {
    std::vector<std::string> Notes;
    std::optional<Refusal> Outermost;
    shareBelow(In, {}, Notes, Outermost);
    Note = llvm::join(Notes, "; ");
    return !Notes.empty() ? Error::success()
           : Outermost    ? refuse(Outermost->Broken, Outermost->Cause)
                          : refuse(Rule::NothingToDo,
                                   "no loop here has enough work for threads");
  }
};

/// Threads fill the pages that they will work on, so that those lie in the
/// memory next to their cores.
class FirstTouching final : public Threading {
public:
  FirstTouching() : Threading({}) {}

  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    VariableSet Arrays;
    forEachNode(Loop, [&](const Node &Each) {
      for (const Access &What : Each.Accesses)
        if (const ExprPtr &Base = In.Source->Storages[What.Target].Base;
            Base && What.writes() && !What.Subscripts.empty())
          Arrays.insert(variableIn(*Base));
    });
    Arrays.erase(nullptr);
    Options.Schedule = "static";
    Options.LeastWork = 0;
    const Pragma *User = nullptr;
    forEachStmt(In.Source->Owner.Body, [&](const Stmt &Each) {
      if (!User && Each.Line > Loop.Line &&
          llvm::any_of(Arrays, [&](const Variable *Named) {
            return mentions(Each, *Named);
          }))
        User = worksharingOf(Each);
    });
    if (const Clause *Schedule =
            User ? User->find(Clause::Schedule) : nullptr) {
      if (!llvm::Regex("^static(, *[0-9]+)?$").match(Schedule->Text))
        return refuse(Rule::NothingToDo,
                      "'" + User->Text + "' (line " + Twine(User->Line) +
                          ") gives its threads no fixed share of the arrays");
      Options.Schedule = Schedule->Text;
    }
    if (User)
      Options.Collapse = std::max(User->Loops, 1U);
    return Threading::prepare(In, Where);
  }
};

} // namespace

static Expected<TransformationPtr> create(const Directive &What) {
  ThreadOptions Options;
  for (const auto &[Word, Relation, Values] : What.Arguments) {
    bool IsBare = Relation.empty(),
         HasNumber = Relation == "=" && Values.size() == 1;
    int64_t Number = HasNumber ? Values[0] : 0;
    bool Fits = HasNumber && Number >= 1 && Number <= LargestArgument;
    auto Method = llvm::StringSwitch<ThreadOptions::Method>(Word)
                      .Case("reduction", ThreadOptions::Reduction)
                      .Case("atomic", ThreadOptions::Atomic)
                      .Case("copies", ThreadOptions::Copies)
                      .Case("distinct", ThreadOptions::Distinct)
                      .Default(ThreadOptions::Any);
    if (Word == "auto" && IsBare)
      Options.IsAutomatic = true;
    else if (Method && IsBare && !Options.Updates)
      Options.Updates = Method;
    else if (llvm::is_contained({"static", "dynamic", "guided"}, Word) &&
             (IsBare || Fits) && Options.Schedule.empty())
      Options.Schedule = Word + (IsBare ? "" : ", " + llvm::itostr(Number));
    else if (Word == "collapse" && Fits && Number <= MostCollapsed)
      Options.Collapse = Number;
    else if (Word == "strips" && Fits && Number >= 2 && Number <= 1 << 20)
      Options.Strips = Number;
    else if (Word == "wavefront" && (IsBare || (Fits && Number <= 1 << 20)))
      Options.Wavefront = Number;
    else if (Word == "min_work" && (Fits || (HasNumber && !Number)))
      Options.LeastWork = Number;
    else
      return refuse(Rule::BadDirective,
                    "parallel cannot take '" + Word +
                        "' in this form; it takes auto, collapse=N, strips=N, "
                        "wavefront[=N], min_work=N, one of "
                        "static[=N], dynamic[=N] and guided[=N], and one of "
                        "reduction, atomic, copies and distinct");
  }
  if ((Options.Collapse > 1) + (Options.Strips > 0) +
          Options.Wavefront.has_value() >
      1)
    return refuse(Rule::BadDirective,
                  "parallel takes only one of collapse, strips and wavefront");
  return std::make_unique<Threading>(std::move(Options));
}

const TransformationKind Parallel = {"parallel", "", create, proposeThreads};
const TransformationKind FirstTouch = {"first_touch",
                                       "the placement of its pages",
                                       createPlain<FirstTouching>, nullptr};

} // namespace loopsmith::assist
