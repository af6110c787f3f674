#include "assist/transforms/Staging.h"

#include "assist/legality/Dependence.h"
#include "assist/legality/Scalars.h"
#include "assist/transforms/Editing.h"
#include "assist/transforms/LanePlan.h"
#include "assist/transforms/SafeLoads.h"

namespace loopsmith::assist {

static StringRef functionOf(const Expr &Code) {
  StringRef Name = Code.Is == Expr::Intrinsic && Code.Operands.size() == 1 &&
                           Code.Has.Is == Type::Real &&
                           Code[0].Has.Is == Type::Real &&
                           Code[0].Has.Bits == Code.Has.Bits && !Code.Rank
                       ? Code.Name
                       : "";
  Name.consume_front("std::");
  Name.consume_front("__builtin_");
  Name.consume_back("f");
  return Name;
}

bool isInexactFunction(const Expr &Code) {
  return llvm::is_contained(
      {"exp", "log", "sin", "cos", "dexp", "dlog", "dsin", "dcos", "alog"},
      functionOf(Code));
}

const Expr *stagedCallOf(const Stmt &Code) {
  if (Code.Is != Stmt::Simple || !Code.Code || Code.Code->Is != Expr::Assign)
    return nullptr;
  const Expr &Target = (*Code.Code)[0], &Value = (*Code.Code)[1];
  return Target.Named && Target.Named->isNew() && !functionOf(Value).empty() &&
                 Value[0].Named == Target.Named
             ? &Value
             : nullptr;
}

namespace {

class Stager {
public:
  Stager(Version &In, const Node &Loop, const LanePlan &Plan,
         ArrayRef<Node> Run, int64_t Width, bool SplitsMath)
      : In(In), Code(In, *Run[0].Code), Loop(Loop), Plan(Plan), Run(Run),
        Width(Width), SplitsMath(SplitsMath) {
    for (const Node &Each : Run) {
      llvm::append_range(Sites, sitesOf(In, Each));
      Statements.push_back(*Each.Code);
    }
  }

  std::vector<Stmt> run() {
    // Copying costs more than vectors gain, unless there is much to compute.
    constexpr unsigned LeastWork = 12, OfDivision = 6;
    unsigned Work = 0;
    for (const Node &Each : Run)
      forEachExpr(*Each.Code, [&](const Expr &Part) {
        if (Part.Has.Is == Type::Real && !Part.isPlace() &&
            Part.Is != Expr::Literal && Part.Is != Expr::Parentheses &&
            Part.Is != Expr::Assign && Part.Is != Expr::Convert)
          Work += Part.is(Op::Divide) || Part.Is == Expr::Intrinsic ? OfDivision
                                                                    : 1;
      });
    if (Work < LeastWork && Run[0].Parent != &Loop)
      return Statements;
    sort();
    for (const Site &Each : Sites)
      if (llvm::none_of(Held, [&](const Access &Old) {
            return isSameElement(Old, Each.What);
          }))
        hold(Each);
    std::vector<Stmt> Made = std::move(Gather);
    Made.insert(Made.end(), Loads.begin(), Loads.end());
    Made.push_back(runBreak());
    for (auto [Each, Own] : llvm::zip(Run, Statements))
      if (Stages[&Each] == Compute)
        compute(std::move(Own), Made);
      else if (Stages[&Each] == Commit)
        commit(std::move(Own), Made);
    Made.push_back(runBreak());
    llvm::append_range(Made, Stores);
    llvm::append_range(Made, Commits);
    return Made;
  }

private:
  enum Stage { Compute, Index, Commit };

  bool isPrivate(const Access &What) const {
    return Plan.Private.count(What.Target);
  }
  const Node &topOf(const Site &At) const {
    const Node *Top = At.Owner;
    while (Top->Parent != Run[0].Parent)
      Top = Top->Parent;
    return *Top;
  }

  bool meetInOneIteration(const Site &A, const Site &B) {
    return findDependence(In, A, B,
                          {depthOf(Run[0]), {}, {}, {}, /*Strict=*/true})
        .has_value();
  }

  /// Whether \p Child gives a subscript its only value, from what the loop does
  /// not change.
  bool isIndex(const Node &Child) {
    return Child.Code->Is == Stmt::Simple && !Child.Accesses.empty() &&
           llvm::all_of(Child.Accesses, [&](const Access &What) {
             if (What.Has.Is != Type::Integer && What.Has.Is != Type::Pointer)
               return false;
             bool IsOnlyWrite = true;
             forEachNode(Loop, [&](const Node &Other) {
               IsOnlyWrite &=
                   &Other == &Child ||
                   (!What.writes() && Stages[&Other] == Index) ||
                   llvm::none_of(Other.Accesses, [&](const Access &Each) {
                     return Each.Target == What.Target && Each.writes();
                   });
             });
             return IsOnlyWrite &&
                    (!What.writes() ||
                     (isPrivate(What) && What.Subscripts.empty()));
           });
  }

  /// Finds what goes first and what goes last.
  void sort() {
    unsigned Depth = depthOf(Loop);
    for (const Site &Write : Sites)
      if (Write.What.writes() && !isPrivate(Write.What) &&
          !Ordered.count(Write.What.Target) &&
          (findDependence(In, ArrayRef(Write), ArrayRef(Sites),
                          {Depth, {Depth}, {}, {}, true, Width}) ||
           (!Write.What.Sure && !Plan.isConsecutive(Write.What))))
        Ordered.insert(Write.What.Target);
    for (const Node &Each : Run)
      if (isIndex(Each)) {
        Stages[&Each] = Index;
        Gather.push_back(*Each.Code);
      }
    // A statement can go last if nothing that stays behind it meets it.
    for (const Node &Each : llvm::reverse(Run)) {
      auto Own = llvm::make_filter_range(
          Sites, [&](const Site &At) { return contains(Each, *At.Owner); });
      bool IsOrdered = llvm::any_of(
               Own,
               [&](const Site &At) { return Ordered.count(At.What.Target); }),
           CanMove = IsOrdered && (Each.Code->Is == Stmt::Simple ||
                                   Each.Kind == Node::Branch);
      for (const Site &Later : Sites)
        if (CanMove && &topOf(Later) > &Each && Stages[&topOf(Later)] != Commit)
          CanMove = llvm::none_of(Own, [&](const Site &At) {
            return meetInOneIteration(At, Later);
          });
      if (CanMove && !declares(Each))
        Stages[&Each] = Commit;
    }
  }

  /// Keeps the element of \p First in a variable throughout the run, if it can.
  void hold(const Site &First) {
    const Access &What = First.What;
    if (isPrivate(What) || Ordered.count(What.Target) ||
        Plan.isConsecutive(What) || !What.Element ||
        What.Has.Is != Type::Real || Stages[&topOf(First)] != Compute ||
        !isSameElement(What, What))
      return;
    Held.push_back(What);
    bool IsSure = false, IsWritten = false, IsStored = false;
    for (const Access &Each : sureAccessesOf(Run)) {
      IsSure |= isSameElement(Each, What);
      IsStored |= isSameElement(Each, What) && Each.writes();
    }
    for (const Node &Each : Run)
      for (const Variable *Named :
           Stages[&Each] == Index ? VariableSet() : assignedIn(*Each.Code))
        IsSure &=
            Named == rootOf(*What.Element) || !mentions(*What.Element, *Named);
    std::set<const Expr *> Uses;
    for (const Site &Each : Sites)
      if (isSameElement(Each.What, What)) {
        IsSure &= Each.What.Element && Stages[&topOf(Each)] == Compute;
        IsWritten |= Each.What.writes();
        Uses.insert(Each.What.Element.get());
      }
    Site Own = First;
    Own.What.Does = IsWritten ? Access::Write : Access::Read;
    Own.Where = domainOf(In, Run[0]);
    Variable Like = Code.like(*What.Element);
    if (!IsSure || IsWritten != IsStored || Like.NewType.empty() ||
        llvm::any_of(Sites, [&](const Site &Each) {
          return !isSameElement(Each.What, What) &&
                 meetInOneIteration(Own, Each);
        }))
      return;
    VariablePtr Copy = Code.scalar(Like, stemOf(*What.Element) + "_at");
    bool NeedsValue =
        !What.writes() || !What.Sure || First.Owner != &topOf(First);
    Loads.push_back(Code.declare(Copy, NeedsValue ? What.Element : nullptr));
    if (IsWritten)
      Stores.push_back(Code.assign(What.Element, makeVariable(Copy)));

    for (const Expr *Use : Uses)
      Replacements[Use] = makeVariable(Copy);
  }

  void replaceHeld(Stmt &Own) const {
    rewrite(Own, [&](const Expr &Part) {
      auto Found = Replacements.find(&Part);
      return Found == Replacements.end() ? nullptr : Found->second;
    });
  }

  /// Gives each call that is always made a stage before \p Top.
  ExprPtr withoutCalls(const ExprPtr &Top, std::vector<Stmt> &Into) {
    return rebuild(Top, [&](const ExprPtr &Part) -> ExprPtr {
      if (Part->Is == Expr::Select || Part->is(Op::And) || Part->is(Op::Or) ||
          Part->Is == Expr::Mention)
        return Part;
      bool IsRoot =
          functionOf(*Part) == "sqrt" && Code.Source.Rules.ShortCircuits;
      Variable Like = Code.like(*Part);
      if (!(IsRoot || (SplitsMath && isInexactFunction(*Part))) ||
          Like.NewType.empty())
        return nullptr;
      ExprPtr Argument = withoutCalls(Part->Operands[0], Into);
      VariablePtr Own = Code.scalar(Like, functionOf(*Part).str() + "_of");
      llvm::append_values(
          Into, Code.declare(Own, Argument), runBreak(),
          Code.assign(Own, withOperands(Part, {makeVariable(Own)})),
          runBreak());
      return makeVariable(Own);
    });
  }

  void compute(Stmt Own, std::vector<Stmt> &Into) {
    replaceHeld(Own);
    if (Own.Is == Stmt::Simple && Own.Code && Own.Code->Is != Expr::Sequence &&
        !Own.Sealed && assignedIn(*Own.Code).size() <= 1)
      Own = Code.restate(Own, withoutCalls(Own.Code, Into));
    Into.push_back(std::move(Own));
  }

  /// The arithmetic that needs nothing ordered stays in the vectors.
  void commit(Stmt Own, std::vector<Stmt> &Into) {
    // What a statement of the last stage writes is not there yet.
    std::set<const Expr *> Tied;
    VariableSet TiedNames;
    bool CanSplit =
        Own.Is == Stmt::Simple && Own.Code->Is == Expr::Assign && !Own.Sealed;
    for (const Site &Each : Sites)
      if (llvm::any_of(Run, [&](const Node &Last) {
            return Stages[&Last] == Commit && writes(Last, Each.What.Target);
          })) {
        Tied.insert(Each.What.Element.get());
        TiedNames.insert(Code.Source.Storages[Each.What.Target].Named.get());
        CanSplit &= Each.What.Element ||
                    (Each.What.Subscripts.empty() &&
                     Code.Source.Storages[Each.What.Target].Named &&
                     !Code.Source.Storages[Each.What.Target].Exposed);
      }
    auto IsFree = [&](const Expr &Value) {
      bool Free = true;
      forEachExpr(Value, [&](const Expr &Part) {
        Free &= !Tied.count(&Part) && Part.Is != Expr::Call &&
                Part.Is != Expr::Assign &&
                !(Part.Named && TiedNames.count(Part.Named.get()));
      });
      return Free;
    };
    if (CanSplit)
      Own = Code.restate(
          Own, withOperands(
                   Own.Code,
                   {Own.Code->Operands[0],
                    rebuild(Own.Code->Operands[1],
                            [&](const ExprPtr &Part) -> ExprPtr {
                              if (Part->isPlace() || Part->Operands.empty() ||
                                  Part->Is == Expr::Select ||
                                  Part->is(Op::And) || Part->is(Op::Or))
                                return Part;
                              Variable Like = Code.like(*Part);
                              if (Part->Has.Is != Type::Real ||
                                  Part->Is == Expr::Convert || !IsFree(*Part) ||
                                  Like.NewType.empty())
                                return nullptr;
                              VariablePtr Term = Code.scalar(Like, "term");
                              compute(Code.declare(Term, Part), Into);
                              return makeVariable(Term);
                            })}));
    Commits.push_back(std::move(Own));
  }

  Version &In;
  NewCode Code;
  const Node &Loop;
  const LanePlan &Plan;
  ArrayRef<Node> Run;
  int64_t Width;
  bool SplitsMath;
  std::vector<Site> Sites;
  /// What one lane writes and another uses.
  std::set<StorageId> Ordered;
  std::map<const Node *, Stage> Stages;
  std::vector<Access> Held;
  std::map<const Expr *, ExprPtr> Replacements;
  std::vector<Stmt> Statements, Gather, Loads, Stores, Commits;
};

} // namespace

Error stageRuns(Version &In, const Path &Where, int64_t Width,
                bool SplitsMath) {
  const Node &Loop = In.analysis().at(Where);
  LanePlan Plan(In, Loop);
  std::vector<std::vector<Stmt>> Staged;
  Staged.reserve(Plan.Runs.size());
  for (const LanePlan::Run &Each : Plan.Runs)
    Staged.push_back(
        Stager(In, Loop, Plan, Each.Nodes, Width, SplitsMath).run());
  for (auto [Each, Statements] :
       llvm::zip(llvm::reverse(Plan.Runs), llvm::reverse(Staged))) {
    if (Error Failed = requirePrintable(*In.Source, Statements))
      return Failed;
    Block &Holder = blockOf(In, Each.Nodes[0].path());
    auto First = Holder.Statements.begin() + Each.Nodes[0].path().back().second;
    Holder.Statements.insert(
        Holder.Statements.erase(First, First + Each.Nodes.size()),
        Statements.begin(), Statements.end());
    Holder.Rearranged = Holder.Delimited = true;
  }
  return Error::success();
}

} // namespace loopsmith::assist
