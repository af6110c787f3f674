#include "assist/legality/Threads.h"

#include "assist/legality/Aliasing.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/Reductions.h"
#include "assist/legality/Scalars.h"

namespace loopsmith::assist {

bool synchronizes(const Stmt &Code) {
  return llvm::any_of(Code.Pragmas, [](const Pragma &Each) {
    bool TakesTurns = Each.Is == Pragma::Exclusive && !Each.Single;
    return Each.From == Pragma::OpenMp && !Each.StartsTeam && !TakesTurns &&
           Each.Is != Pragma::AtomicUpdate && (Each.SharesLoop || !Each.Simd);
  });
}

const Pragma *worksharingOf(const Stmt &Loop) {
  auto Found =
      llvm::find_if(Loop.Pragmas, [](auto &Each) { return Each.SharesLoop; });
  return Found == Loop.Pragmas.end() ? nullptr : &*Found;
}

bool onlyPrints(const Stmt &Code) {
  bool IsKnown = true;
  for (const ExprPtr &Own : expressionsOf(Code))
    forEachExpr(*Own, [&](const Expr &Part) {
      IsKnown &= !Part.Called ||
                 llvm::is_contained(
                     {"printf", "fprintf", "puts", "fputs", "putchar", "fflush",
                      "fwrite", "operator<<", "omp_get_wtime", "clock_gettime",
                      "gettimeofday", "system_clock"},
                     StringRef(Part.Called->Name).rsplit("::").second.empty()
                         ? StringRef(Part.Called->Name)
                         : StringRef(Part.Called->Name).rsplit("::").second);
    });
  return IsKnown;
}

static bool startsTeam(const Stmt *Code) {
  return llvm::any_of(Code->Pragmas, [](auto &Each) {
    return Each.From == Pragma::OpenMp && (Each.StartsTeam || !Each.Understood);
  });
}

bool isListed(const Region &Source, const Pragma &Mark, Clause::Kind Wanted,
              const Variable &Named) {
  std::string Name =
      Source.Rules.IgnoresCase ? StringRef(Named.Name).lower() : Named.Name;
  return llvm::any_of(Mark.Clauses, [&](const Clause &Each) {
    return Each.Is == Wanted && llvm::is_contained(Each.Variables, Name);
  });
}

std::vector<const Stmt *> statementsAround(const Region &Source,
                                           const Node &Inner) {
  std::vector<const Stmt *> Around =
      Inner.Parent ? statementsAround(Source, *Inner.Parent) : Source.Parents;
  Around.push_back(Inner.Code);
  return Around;
}

/// Whether \p Named is the counter of one of the first \p Loops loops from \p
/// Outer.
static bool counts(const Stmt &Outer, unsigned Loops, const Variable &Named) {
  return Loops && Outer.Is == Stmt::Loop &&
         (Outer.Head.Counter.get() == &Named ||
          llvm::any_of(Outer.body(), [&](const Stmt &Inner) {
            return counts(Inner, Loops - 1, Named);
          }));
}

static bool hasLoopOver(const Stmt &Code, const Variable &Named) {
  bool Found = false;
  forEachStmt(Code, [&](const Stmt &Inner) {
    Found |= Inner.Head.Counter.get() == &Named;
  });
  return Found;
}

bool isThreadPrivate(const Region &Source, ArrayRef<const Stmt *> Around,
                     const Variable &Named) {
  if (Named.ThreadLocal)
    return true;
  for (size_t Level = Around.size(); Level-- > 0;) {
    const Stmt &Code = *Around[Level];
    for (const Pragma &Mark : Code.Pragmas)
      if (Mark.From == Pragma::OpenMp &&
          (counts(Code, Mark.Loops, Named) ||
           llvm::any_of(ArrayRef{Clause::Private, Clause::FirstPrivate,
                                 Clause::LastPrivate, Clause::Reduction},
                        [&](Clause::Kind Each) {
                          return isListed(Source, Mark, Each, Named);
                        })))
        return true;
    if (!startsTeam(&Code))
      continue;
    // Fortran declares new variables around the whole version.
    if (Named.isNew() && Level < Source.Parents.size())
      return true;
    // The loops of the region may be gone in the version.
    bool IsReplaced = Level < Source.Parents.size() &&
                      Around.size() > Source.Parents.size() &&
                      hasLoopOver(*Source.original().Tree, Named);
    bool IsOwn =
        Source.Rules.PrivatizesCounters &&
        hasLoopOver(IsReplaced ? *Around[Source.Parents.size()] : Code, Named);
    forEachStmt(Code, [&](const Stmt &Inner) {
      IsOwn |= !Named.Static &&
               !(Named.isNew() && Source.Rules.PrivatizesCounters) &&
               llvm::is_contained(declaredBy(Inner), &Named);
    });
    for (const Pragma &Mark : Code.Pragmas) {
      const Clause *Default = Mark.find(Clause::Default);
      IsOwn |= Default && StringRef(Default->Argument).ends_with("private");
      IsOwn &= !isListed(Source, Mark, Clause::Shared, Named);
    }
    return IsOwn;
  }
  return Named.Local && !Named.ByReference && !Named.Static;
}

static bool isUsedOutsideLoops(const Stmt &Code, const Variable &Named) {
  if (Code.Head.Counter.get() == &Named)
    return false;
  return llvm::any_of(expressionsOf(Code),
                      [&](auto &Each) { return mentions(*Each, Named); }) ||
         llvm::any_of(Code.Blocks, [&](const Block &Inner) {
           return llvm::any_of(Inner.Statements, [&](auto &Each) {
             return isUsedOutsideLoops(Each, Named);
           });
         });
}

const Variable *findLostPrivate(const Proof &In) {
  const Region &Source = *In.Source;
  const Variable *Found = nullptr;
  forEachNode(Source.original().Top, [&](const Node &Loop) {
    const Variable *Named = Loop.Code->Head.Counter.get();
    std::vector<const Stmt *> Around = Named && Source.Rules.PrivatizesCounters
                                           ? statementsAround(Source, Loop)
                                           : std::vector<const Stmt *>();
    auto Team = llvm::find_if(llvm::reverse(Around), startsTeam);
    if (Team != Around.rend() && !hasLoopOver(In.code(), *Named) &&
        isUsedOutsideLoops(**Team, *Named) &&
        llvm::none_of((*Team)->Pragmas, [&](auto &Mark) {
          return isListed(Source, Mark, Clause::Private, *Named);
        }))
      Found = Named;
  });
  return Found;
}

VariableSet writtenByOtherThreads(const Region &Source) {
  auto Team = llvm::find_if(Source.Parents, startsTeam);
  VariableSet Found;
  if (Team == Source.Parents.end())
    return Found;
  for (const Variable *Each : assignedIn(**Team))
    if (!isThreadPrivate(Source, Source.Parents, *Each))
      Found.insert(Each);
  return Found;
}

static Error notParallel(const Node &Loop, const Pragma &Mark,
                         const Twine &Cause) {
  return refuse(Rule::ParallelLoop,
                "'" + Mark.Text + "' (line " + Twine(Mark.Line) +
                    ") cannot stand on the new loop of line " +
                    Twine(Loop.Line) + ": " + Cause);
}

static Access::Combination combinationOf(StringRef Operator) {
  return Operator == "+" || Operator == "-" ? Access::Sum
         : Operator == "*"                  ? Access::Product
         : Operator == "min"                ? Access::Min
         : Operator == "max"                ? Access::Max
                                            : Access::Plain;
}

/// Whether each thread updates \p Id in the same iterations of \p Loop as it
/// did in the original.
static bool keepsShares(const Region &Source, const Node &Loop, StorageId Id) {
  auto KeyOf = [](const Node &Shared) {
    const Pragma *Mark = worksharingOf(*Shared.Code);
    const Clause *Schedule = Mark ? Mark->find(Clause::Schedule) : nullptr;
    const LoopBounds &Bounds = Shared.Bounds;
    bool IsPlain = Mark && Mark->Loops == 1 && !Mark->Simd &&
                   Shared.Kind == Node::Loop && Shared.Fixed.empty() &&
                   !Shared.history().LeftoverOf &&
                   !Shared.history().WholeGroupsOf;
    return std::tuple(IsPlain, Schedule ? Schedule->Argument : "",
                      Bounds.Counter, Bounds.Step, Bounds.Lower, Bounds.Upper);
  };
  bool IsSame = std::get<0>(KeyOf(Loop)) && !Loop.history().Respelled;
  unsigned Sharers = 0;
  forEachNode(Source.original().Top, [&](const Node &Old) {
    if (worksharingOf(*Old.Code) && writes(Old, Id)) {
      IsSame &= KeyOf(Old) == KeyOf(Loop);
      ++Sharers;
    }
  });
  return IsSame && Sharers;
}

/// The threads' parts of a reduction are combined at the end, so only its
/// rounding depends on which iterations each runs.
static Error checkReduction(const Proof &In, const Node &Loop,
                            const Pragma &Mark, ArrayRef<Site> Sites,
                            StorageId Id) {
  const Variable &Named = *In.Source->Storages[Id].Named;
  std::string Name =
      In.Source->Rules.IgnoresCase ? StringRef(Named.Name).lower() : Named.Name;
  Access::Combination Kind =
      combinationOf(llvm::find_if(Mark.Clauses, [&](const Clause &Each) {
                      return Each.Is == Clause::Reduction &&
                             llvm::is_contained(Each.Variables, Name);
                    })->Argument);
  for (const Site &Each : Sites) {
    if (Each.What.Target != Id)
      continue;
    if (Kind == Access::Plain ||
        (Each.What.Combines == Access::Count ? Access::Sum
                                             : Each.What.Combines) != Kind)
      return notParallel(Loop, Mark,
                         "line " + Twine(Each.What.Line) + " does more with '" +
                             Named.Name + "' than its reduction");
    if (Each.What.Has.isFloating() && !In.Allows.Reassociate &&
        !keepsShares(*In.Source, Loop, Id))
      return refuse(Rule::Dependence, "the threads of '" + Mark.Text +
                                          "' (line " + Twine(Mark.Line) +
                                          ") would combine other parts of '" +
                                          Named.Name + "'");
  }
  return Error::success();
}

/// The directive whose reduction into \p Named covers \p Loop: \p Mark itself,
/// or that of the team, if the team does nothing else with the variable.
static const Pragma *reductionOf(const Region &Source, const Node &Loop,
                                 const Pragma &Mark, const Variable &Named) {
  if (isListed(Source, Mark, Clause::Reduction, Named))
    return &Mark;
  std::vector<const Stmt *> Around = statementsAround(Source, Loop);
  auto Team = llvm::find_if(llvm::reverse(Around), startsTeam);
  if (Team == Around.rend() || !Mark.SharesLoop || Mark.Simd ||
      (*Team)->Pragmas.size() != 1 ||
      !isListed(Source, (*Team)->Pragmas[0], Clause::Reduction, Named))
    return nullptr;
  Updates Marks;
  bool OnlyUpdates = true;
  forEachStmt(**Team, [&](const Stmt &Each) {
    findUpdates(Each, Marks);
    for (const Pragma &Inner : Each.Pragmas)
      for (Clause::Kind Kind :
           {Clause::Private, Clause::FirstPrivate, Clause::LastPrivate})
        OnlyUpdates &= !isListed(Source, Inner, Kind, Named);
  });
  std::set<Access::Combination> Kinds;
  forEachExpr(**Team, [&](const Expr &Part) {
    if (Part.Named.get() == &Named)
      Kinds.insert(Marks.count(&Part) ? Marks[&Part].Combines : Access::Plain);
  });
  return OnlyUpdates && Kinds.size() == 1 && !Kinds.count(Access::Plain)
             ? (*Team)->Pragmas.data()
             : nullptr;
}

/// Whether \p Code may give \p Named a value that depends on a call, which can
/// tell threads apart.
static bool comesFromCall(const Stmt &Code, const Variable &Named) {
  VariableSet Found;
  for (size_t Before = SIZE_MAX;
       std::exchange(Before, Found.size()) != Found.size();)
    forEachStmt(Code, [&](const Stmt &Each) {
      bool Depends = false;
      for (const ExprPtr &Own : expressionsOf(Each))
        forEachExpr(*Own, [&](const Expr &Part) {
          Depends |= Part.Is == Expr::Call || Part.Is == Expr::Opaque ||
                     (Part.Named && (Part.Named->ThreadLocal ||
                                     Found.count(Part.Named.get())));
        });
      if (Depends)
        Found.merge(assignedIn(Each));
    });
  return Found.count(&Named);
}

/// Whether threads may hold different values in \p Named when they get to \p
/// Loop.
static bool mayDifferByThread(const Proof &In, const Node &Loop,
                              const Pragma &Mark, const Variable &Named) {
  const Region &Source = *In.Source;
  if (Named.ThreadLocal)
    return true;
  if (Mark.StartsTeam)
    return false;
  std::vector<const Stmt *> Around = statementsAround(Source, Loop);
  Around.pop_back();
  bool InTeam = llvm::any_of(Around, startsTeam);
  if (InTeam && !isThreadPrivate(Source, Around, Named))
    return false;
  // A private variable differs if it was set by some threads only, or from a
  // thread's number.
  auto Team = llvm::find_if(Around, startsTeam);
  const Clause *Schedule = Mark.find(Clause::Schedule);
  bool Differs = (Named.Local || Named.ByReference) &&
                 (Source.Owner.KnowsThread ||
                  Source.Owner.isUsedElsewhere(Named, Loop.Line) ||
                  comesFromCall(InTeam ? **Team : Source.Owner.Body, Named) ||
                  (!InTeam && !Named.Is.Shape && Schedule &&
                   Schedule->Argument == "static"));
  forEachStmt(Source.Owner.Body, [&](const Stmt &Each) {
    if (!Differs && Named.Local && !Named.ByReference &&
        isThreadPrivate(Source, Around, Named) &&
        llvm::any_of(Each.Pragmas, [&](auto &Other) {
          return !Other.StartsTeam &&
                 (Other.SharesLoop || Other.Is == Pragma::Exclusive) &&
                 !isListed(Source, Other, Clause::Private, Named);
        }))
      Differs = assignedIn(Each).count(&Named) &&
                !counts(Each, Pragma::AllLoops, Named);
  });
  return Differs;
}

Expected<std::vector<VariablePtr>> requireParallel(Proof &In, const Node &Outer,
                                                   unsigned Loops,
                                                   const Pragma &Mark) {
  const Region &Source = *In.Source;
  for (const Clause &Each : Mark.Clauses)
    if (Each.Is == Clause::Other || Each.Is == Clause::LastPrivate)
      return notParallel(Outer, Mark,
                         "its clause '" + Each.Name +
                             "' depends on which iterations there are");
  if (Error Failed = requireFewPairs(Outer))
    return Failed;
  if (Error Failed = requireExactModel(In, Outer))
    return Failed;
  const Node *Inner = &Outer;
  for (unsigned Level = 1; Level < Loops; ++Level)
    Inner = &Inner->body()[0];
  std::vector<Site> Sites = sitesInBody(In, *Inner);
  std::set<StorageId> Private = privateTo(In, *Inner), Reduced, Named;
  for (const Site &Each : Sites)
    Named.insert(Each.What.Target);
  // All threads have the same limits for the loop that the user has them share.
  std::set<SymbolId> Limits;
  forEachNode(Source.original().Top, [&](const Node &Each) {
    if (llvm::any_of(Each.Code->Pragmas,
                     [&](auto &Old) { return Old.Line == Mark.Line; }))
      Limits = Each.Bounds.symbols();
  });
  bool IsRead = In.isCounterLive(Outer) || In.isCounterLive(*Inner);
  forEachNode(Outer, [&](const Node &Each) {
    if (Each.Kind == Node::Loop && !contains(Each, *Inner) &&
        !Each.Code->Head.Declares)
      Private.insert(Source.Symbols[Each.Bounds.Counter].Memory[0].Target);
    for (SymbolId Id : Each.Mentions)
      for (const Access &Load : Source.Symbols[Id].varies() || Limits.count(Id)
                                    ? std::vector<Access>()
                                    : Source.Symbols[Id].Memory)
        Named.insert(Load.Target);
    IsRead |=
        Each.Kind == Node::Loop && &Each != Inner && In.isCounterLive(Each);
  });
  // In Fortran, the team has them all to itself.
  if (IsRead &&
      !(Mark.StartsTeam && !Mark.Simd && Source.Rules.PrivatizesCounters))
    return notParallel(Outer, Mark, "a loop variable in it is read afterwards");
  std::vector<VariablePtr> Own;
  for (StorageId Id : Private)
    if (const Storage &Target = Source.Storages[Id];
        Target.Named && (Target.Named->isNew() || !declares(*Inner, Id)))
      Own.push_back(Target.Named);
  for (StorageId Id : Named) {
    const VariablePtr &Variable = Source.Storages[Id].Named;
    if (!Variable || Private.count(Id))
      continue;
    if (const Pragma *Reduces = reductionOf(Source, Outer, Mark, *Variable)) {
      if (Error Failed = checkReduction(In, Outer, *Reduces, Sites, Id))
        return Failed;
      Reduced.insert(Id);
    } else if (isListed(Source, Mark, Clause::Private, *Variable) ||
               (writes(*Inner, Id) &&
                isListed(Source, Mark, Clause::FirstPrivate, *Variable)) ||
               (Mark.SharesLoop &&
                (mayDifferByThread(In, Outer, Mark, *Variable) ||
                 (writes(*Inner, Id) &&
                  isThreadPrivate(Source, statementsAround(Source, Outer),
                                  *Variable))))) {
      return notParallel(Outer, Mark,
                         "each thread has its own '" + Variable->Name +
                             "', so it may matter which one runs an iteration");
    }
  }
  llvm::erase_if(Sites, [&](const Site &Each) {
    return Private.count(Each.What.Target) || Reduced.count(Each.What.Target);
  });
  IterationPairs Carried{depthOf(Outer), {}, {}, {}, /*Strict=*/true};
  for (unsigned Level = 0; Level < Loops; ++Level)
    Carried.Earlier.push_back(Carried.SameLoops + Level);
  auto IsAtomic = [](const Site &At) {
    return llvm::any_of(
               At.Owner->Parent->Code->Pragmas,
               [](auto &Each) { return Each.Is == Pragma::AtomicUpdate; }) &&
           At.What.Combines && !At.What.Has.isFloating();
  };
  for (const Site &First : Sites)
    for (const Site &Second : Sites)
      if (!(Mark.SharesLoop && IsAtomic(First) && IsAtomic(Second)))
        if (std::optional<Dependence> Found =
                findDependence(In, First, Second, Carried))
          return notParallel(Outer, Mark, Found->describe(Source));
  return Own;
}

static bool isSureToSynchronize(const Stmt &Code) {
  return synchronizes(Code) ||
         (Code.Is != Stmt::If && Code.Is != Stmt::Opaque &&
          Code.Blocks.size() == 1 && !startsTeam(&Code) &&
          llvm::any_of(Code.body(), isSureToSynchronize));
}

Error requireAgreement(const Region &Source) {
  if (isSureToSynchronize(*Source.original().Tree))
    return Error::success();
  return refuse(Rule::ParallelLoop,
                "its threads must agree on the guard, but need not all come to "
                "it; put the directive on the OpenMP loop");
}

std::vector<const Node *> teamConstructsOf(const Region &Source) {
  std::vector<const Node *> Constructs;
  forEachNode(Source.original().Top, [&](const Node &Each) {
    std::vector<const Stmt *> Around = statementsAround(Source, Each);
    if (synchronizes(*Each.Code) &&
        llvm::none_of(llvm::drop_begin(Around, Source.Parents.size()),
                      startsTeam))
      Constructs.push_back(&Each);
  });
  return Constructs;
}

/// The value that every thread of \p Team gives its own \p Named before the
/// region. Null if there is none.
static const Expr *commonValueOf(const Region &Source, const Stmt &Team,
                                 const Variable &Named) {
  const Expr *Value = nullptr;
  if (!Named.Local || Named.Exposed || Named.Shared || Named.Is.Shape ||
      Team.Is != Stmt::Construct || Team.Blocks.empty() ||
      !isThreadPrivate(Source, Source.Parents, Named))
    return nullptr;
  const Stmt &All = Team.body().size() == 1 && Team.body()[0].Is == Stmt::Scope
                        ? Team.body()[0]
                        : Team;
  bool HasLabel = false;
  forEachStmt(All, [&](const Stmt &Each) { HasLabel |= Each.IsJumpTarget; });
  for (const Stmt &Each : All.body()) {
    if (&Each == Source.Statements.front())
      break;
    if (!assignedIn(Each).count(&Named))
      continue;
    const ExprPtr &Code = Each.Code;
    if (Value || HasLabel || Each.Is != Stmt::Simple ||
        Each.Line >= Source.line() || Code->Is != Expr::Assign ||
        Code->Operator != Op::None || variableIn((*Code)[0]) != &Named)
      return nullptr;
    Value = &(*Code)[1];
  }
  bool IsPlain = Value;
  if (Value)
    forEachExpr(*Value, [&](const Expr &Part) {
      IsPlain &= Part.Named.get() != &Named &&
                 llvm::is_contained({Expr::Literal, Expr::Constant, Expr::Var,
                                     Expr::Operation, Expr::Parentheses},
                                    Part.Is);
    });
  return IsPlain ? Value : nullptr;
}

bool needsAgreement(const Proof &In) {
  const Region &Source = *In.Source;
  std::vector<const Node *> Constructs = teamConstructsOf(Source);
  if (Constructs.empty() || In.When.empty())
    return false;
  // A scan reads what other threads may have written, so they all wait first.
  if (!In.When.scans().empty())
    return true;
  // All threads have the same limits for a loop that they share.
  std::set<SymbolId> Same;
  if (Constructs[0] == &Source.original().Top.body()[0] &&
      Constructs[0]->Kind == Node::Loop)
    Same = Constructs[0]->Bounds.symbols();
  auto Team = llvm::find_if(Source.Parents, startsTeam);
  VariableSet Assigned =
      Team == Source.Parents.end() ? VariableSet() : assignedIn(**Team);
  auto IsShared = [&](const Expr &Value) {
    bool Shared = Team != Source.Parents.end();
    forEachExpr(Value, [&](const Expr &Part) {
      Shared &=
          Part.Is != Expr::Dereference && Part.Is != Expr::Call &&
          !(Part.Named &&
            ((Assigned.count(Part.Named.get()) && !Part.Named->Is.Shape) ||
             isThreadPrivate(Source, Source.Parents, *Part.Named)));
    });
    return Shared;
  };
  auto IsAlike = [&](const Expr &Value) {
    const Variable *Named = variableIn(Value);
    const Expr *Common = Named && Team != Source.Parents.end()
                             ? commonValueOf(Source, **Team, *Named)
                             : nullptr;
    return IsShared(Common ? *Common : Value);
  };
  auto Differs = [&](const Polynomial &Value) {
    return llvm::any_of(Value.symbols(), [&](SymbolId Id) {
      return !Same.count(Id) && !Source.Symbols[Id].Known &&
             Source.Symbols[Id].Value->Is != Expr::Literal &&
             !IsAlike(*Source.Symbols[Id].Value);
    });
  };
  bool Found = llvm::any_of(In.When.tests(),
                            [&](auto &Each) { return Differs(Each.Value); });
  for (const auto &[A, B] : In.When.disjointRanges())
    for (const ElementRange *Each : {&A, &B}) {
      const ExprPtr &Base = Source.Storages[Each->Target].Base;
      Found |= !Base || !IsShared(*Base) || Differs(Each->Elements.Begin) ||
               Differs(Each->Elements.End);
    }
  return Found;
}

} // namespace loopsmith::assist
