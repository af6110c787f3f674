// reduce: a `reduction` clause takes the place of `atomic` or `critical`.
//
//   #pragma omp parallel for          #pragma omp parallel for reduction(+: n)
//   for i: { #pragma omp atomic       for i: n += f(i);
//            n += f(i); }

#include "assist/legality/Aliasing.h"
#include "assist/legality/Barriers.h"
#include "assist/legality/DataSharing.h"
#include "assist/legality/Reductions.h"
#include "assist/legality/Threads.h"
#include "assist/transforms/Constructs.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/Transformation.h"
#include "support/Spelling.h"

namespace loopsmith::assist {

/// The variables that \p Code updates, if it does nothing else.
static bool findUpdated(const Stmt &Code, VariableSet &Into) {
  if (Code.Is == Stmt::Scope || Code.Is == Stmt::Construct)
    return !Code.Code && !Code.Blocks.empty() &&
           llvm::all_of(Code.body(), [&](const Stmt &Each) {
             return Each.Pragmas.empty() && findUpdated(Each, Into);
           });
  Updates Marks;
  findUpdates(Code, Marks);
  for (const auto &[Place, How] : Marks)
    Into.insert(rootOf(*Place));
  return !Marks.empty() && !Into.count(nullptr);
}

static bool takesTurns(const Stmt &Code) {
  return Code.Is == Stmt::Construct && Code.Pragmas.size() == 1 &&
         Code.Pragmas[0].Understood &&
         (Code.Pragmas[0].Is == Pragma::AtomicUpdate ||
          Code.Pragmas[0].Name == "critical");
}

/// The places of the constructs in \p Loop that only update variables, last
/// first.
static std::vector<Path> findUpdateConstructs(const Node &Loop,
                                              VariableSet &Updated) {
  std::vector<Path> Found;
  forEachNode(Loop, [&](const Node &Each) {
    if (VariableSet Own; takesTurns(*Each.Code) && !Each.Sealed &&
                         findUpdated(*Each.Code, Own)) {
      Found.insert(Found.begin(), Each.path());
      Updated.merge(Own);
    }
  });
  return Found;
}

/// Several threads may call a procedure, or start a team, at once.
static bool isOfOneTeam(const Region &Source, const Node &Loop,
                        const Variable &Named) {
  return Named.Local && !Named.Static && !Named.ByReference &&
         llvm::count_if(statementsAround(Source, Loop), [](const Stmt *Each) {
           return llvm::any_of(Each->Pragmas,
                               [](auto &Mark) { return Mark.StartsTeam; });
         }) == 1;
}

namespace {

class Reducing final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    const Pragma *Mark = worksharingOf(*Loop.Code);
    Updated.clear();
    std::vector<Path> Constructs = findUpdateConstructs(Loop, Updated);
    if (!Mark || Constructs.empty())
      return refuse(
          Rule::NothingToDo,
          "it needs an OpenMP loop with an 'atomic' or a 'critical' that only "
          "updates variables");
    // The parts are added without a lock, so no other thread may be at the
    // variables.
    if (!Mark->StartsTeam &&
        (Mark->find(Clause::NoWait) ||
         !followsBarrier(*In.Source, statementsAround(*In.Source, Loop))))
      return refuse(
          Rule::ParallelLoop,
          "other threads may update the variables before or after the loop, "
          "since no barrier stands there");
    for (const Path &Each : Constructs) {
      std::vector<Stmt> Inner = In.edit(Each).body();
      replaceStmt(In, Each, std::move(Inner));
    }
    return Error::success();
  }

  Error check(Proof &In, const Node &Loop) override {
    const Region &Source = *In.Source;
    if (Error Failed = requireNoHazard(In, Loop, Hazard::Reordering))
      return Failed;
    if (Error Failed = restate(*worksharingOf(*Loop.Code)).moveInto(Mark))
      return Failed;
    bool HasAtomics = false;
    forEachStmt(*Loop.Code,
                [&](const Stmt &Each) { HasAtomics |= takesTurns(Each); });
    std::vector<Site> Sites = sitesInBody(In, Loop);
    llvm::erase_if(Sites, [&](const Site &Each) {
      return !Updated.count(Source.Storages[Each.What.Target].Named.get());
    });
    Expected<std::vector<SharedUpdates>> All =
        findSharedUpdates(In, Loop, 1, Sites);
    if (!All)
      return All.takeError();
    if (All->size() != Updated.size())
      return refuse(
          Rule::NothingToDo,
          "what the threads update is no variable that all iterations share");
    std::vector<std::string> Names;
    for (const SharedUpdates &Each : *All) {
      const VariablePtr &Named = Source.Storages[Each.Target].Named;
      if (!fitsClause(Source, Loop, Each) || (Named->Exposed && HasAtomics) ||
          isThreadPrivate(Source, statementsAround(Source, Loop), *Named))
        return refuse(Rule::ParallelLoop,
                      "a 'reduction' clause cannot take '" + Named->Name +
                          "', which is large or is reached in another way");
      if (!isOfOneTeam(Source, Loop, *Named))
        return refuse(Rule::ParallelLoop,
                      "threads of another team may update '" + Named->Name +
                          "' at the same time; count in a local variable, and "
                          "add that afterwards");
      if (!Each.isExact() && !In.Allows.Reassociate)
        return refuse(Rule::Dependence,
                      "each thread would form its own part of '" + Named->Name +
                          "'");
      unlist(Source, Mark, *Named);
      Mark.Clauses.push_back(listOf("reduction", Named, Each.Operator));
      Names.push_back(Named->Name);
    }
    Note = "each thread forms its own part of " + joinWithAnd(Names);
    return Error::success();
  }

  void apply(Version &In, const Node &Loop) override {
    In.edit(Loop)
        .Pragmas[worksharingOf(*Loop.Code) - Loop.Code->Pragmas.data()] = Mark;
    dropShorthands(In, Loop.path());
    In.HasNewDirectives = true;
  }

private:
  VariableSet Updated;
  Pragma Mark;
};

} // namespace

static std::vector<Proposal> propose(const Proof &, const Node &Loop,
                                     const RegionProfile &) {
  constexpr double Gain = 4;
  VariableSet Updated;
  return proposeIf(worksharingOf(*Loop.Code) &&
                       !findUpdateConstructs(Loop, Updated).empty(),
                   Loop, {Reduce.Name, {}}, Gain);
}

const TransformationKind Reduce = {"reduce", "less waiting",
                                   createPlain<Reducing>, propose};

} // namespace loopsmith::assist
