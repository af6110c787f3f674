#include "assist/legality/DataSharing.h"

#include "assist/legality/CallSummary.h"
#include "assist/legality/Dependence.h"
#include "assist/legality/OwnMemory.h"
#include "assist/legality/Ranges.h"
#include "assist/legality/Reductions.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/legality/ThreadSafety.h"

namespace loopsmith::assist {

/// An ASSOCIATE name from outside \p Loop would go on meaning the shared
/// variable.
static bool hasOtherName(const Node &Loop, const Variable &Named) {
  bool Found = false;
  forEachExpr(*Loop.Code, [&](const Expr &Part) {
    Found |= Part.Is == Expr::Alias && Part.AssociatedAt &&
             Part.AssociatedAt < Loop.Line && mentions(Part, Named);
  });
  return Found;
}

static bool hasCalls(const Stmt &Code) {
  bool Found = false;
  forEachExpr(Code, [&](const Expr &Part) { Found |= Part.Is == Expr::Call; });
  return Found;
}

/// Whether a procedure that \p Code calls names \p Named, or may.
static bool isNamedByCallee(const Procedure &Owner, const Stmt &Code,
                            const Variable &Named,
                            std::set<const Procedure *> &Seen) {
  bool Found = false;
  forEachExpr(Code, [&](const Expr &Part) {
    if (Found || !Part.Called)
      return;
    const Procedure *Callee = Owner.definitionOf(*Part.Called).Found;
    if (!Callee || !Seen.insert(Callee).second)
      return;
    forEachExpr(Callee->Body, [&](const Expr &Own) {
      Found |= Own.Named && keyOf(*Own.Named) == keyOf(Named);
    });
    Found |= isNamedByCallee(*Callee, Callee->Body, Named, Seen);
  });
  return Found;
}

/// Whether the address of the local \p Named only goes to procedures that keep
/// no pointer.
static bool isNeverCaptured(const Region &Source, const Variable &Named) {
  if (!Named.Local || Named.Static || Named.Is.Is == Type::Record ||
      Named.IsDynamic)
    return false;
  auto KeepsNothing = [&](const Expr &Call) {
    const Procedure *Callee = Source.Owner.definitionOf(*Call.Called).Found;
    const CallSummary *Does =
        Callee ? &summarize(*Callee, Source.Language) : nullptr;
    bool Converts = false;
    if (Callee)
      forEachExpr(Callee->Body, [&](const Expr &Part) {
        Converts |= Part.Is == Expr::Convert &&
                    Part[0].Has.Is == Type::Pointer &&
                    Part.Has.Is != Type::Pointer;
      });
    return Does && Does->Obstacle.empty() && !Converts &&
           Call.Has.Is != Type::Pointer && Call.Has.Is != Type::Record &&
           llvm::all_of(Does->Effects, [](const CallSummary::Effect &Each) {
             return !Each.What.writes() || Each.What.Has.isNumber();
           });
  };
  bool IsSafe = true;
  auto Visit = [&](auto &Self, const Expr &Part, bool IsPassed) -> void {
    if (Part.Is == Expr::Address && rootOf(Part[0]) == &Named)
      IsSafe &= IsPassed;
    IsSafe &= Part.Is != Expr::Opaque || !mentions(Part, Named);
    bool Passes = Part.Is == Expr::Call
                      ? mentions(Part, Named) && KeepsNothing(Part)
                      : Part.Is == Expr::Dereference ||
                            (IsPassed && Part.Has.Is == Type::Pointer &&
                             Part.Is != Expr::Assign);
    for (const ExprPtr &Each : Part.Operands)
      Self(Self, *Each, Passes);
  };
  forEachStmt(Source.Owner.Body, [&](const Stmt &Each) {
    for (const ExprPtr &Own : expressionsOf(Each))
      Visit(Visit, *Own, false);
  });
  return IsSafe && !Source.Rules.IgnoresCase &&
         !Source.Owner.isUsedElsewhere(Named, Source.line());
}

bool isNamedDirectly(const Region &Source, const Node &Loop, StorageId Id) {
  const Storage &Target = Source.Storages[Id];
  const Variable *Named = Target.Named.get();
  std::set<const Procedure *> Seen;
  if (!Named || Named->IsAlias || Named->Optional || Named->Is.Volatile ||
      hasOtherName(Loop, *Named) ||
      (Named->Shared &&
       isNamedByCallee(Source.Owner, *Loop.Code, *Named, Seen)))
    return false;
  // A pointer or another name of the same memory would lead to the original.
  bool HasOtherWay = Source.Changed.Aliases.count(Target.Key) ||
                     (Target.Exposed && hasCalls(*Loop.Code) &&
                      !isNeverCaptured(Source, *Named));
  forEachNode(Loop, [&](const Node &Each) {
    HasOtherWay |=
        Target.Exposed && llvm::any_of(Each.Accesses, [&](const Access &What) {
          return What.Target == Id &&
                 !StringRef(What.Text).starts_with_insensitive(Named->Name);
        });
  });
  return !HasOtherWay;
}

/// Whether each iteration gives the scalar \p Id a value before it reads it.
static bool isSetFirst(ArrayRef<Node> Body, StorageId Id) {
  for (const Node &Each : Body) {
    if (Each.Skips || readsIncomingValue(Each, Id))
      return false;
    if (overwrites(Each, Id))
      return true;
  }
  return false;
}

/// Whether another pointer could take the place of that to \p Id, and all
/// iterations use the same elements.
static bool isPlainMemory(const Proof &In, const Node &Loop, StorageId Id) {
  const Storage &Target = In.Source->Storages[Id];
  const Variable *Pointer = Target.IsPointer && Target.Base && !Target.Held
                                ? variableIn(*Target.Base)
                                : nullptr;
  return Pointer && !assignedIn(*Loop.Code).count(Pointer) &&
         !In.analysis().Hidden.count(Pointer) &&
         llvm::none_of(sitesInBody(In, Loop), [&](const Site &Each) {
           return Each.What.Target == Id &&
                  (Each.What.Subscripts.size() != 1 ||
                   !Each.What.Subscripts[0] ||
                   Each.What.Subscripts[0]->mentions(Loop.Bounds.Counter));
         });
}

/// Whether a copy with the declared bounds of \p Id holds all that \p Loop
/// uses. Old programs declare an argument as `w(1)` or `w(*)`, whatever its
/// size.
static bool hasTrueBounds(const Proof &In, const Node &Loop, StorageId Id) {
  const Variable &Named = *In.Source->Storages[Id].Named;
  if (Named.IsDynamic || Named.AssumedShape)
    return true;
  const ArrayBounds &Slowest = Named.Is.Shape->front();
  if (!Slowest.Upper)
    return Slowest.DeclaredUpper != nullptr;
  return !Named.ByReference ||
         llvm::all_of(sitesInBody(In, Loop), [&](const Site &Each) {
           const SubscriptList &Own = Each.What.Subscripts;
           return Each.What.Target != Id || Own.empty() ||
                  Each.What.Whole & 1 ||
                  (Own[0] && holdsThroughout(In,
                                             *Slowest.Upper -
                                                 Own[0]->substitute(
                                                     In.Source->knownValues()),
                                             Each.Where));
         });
}

/// Whether \p Id is a work array whose last contents only the last iteration of
/// \p Outer decides.
static bool isWorkArray(const Proof &In, const Node &Outer, const Node &Inner,
                        StorageId Id) {
  const Region &Source = *In.Source;
  const Storage &Target = Source.Storages[Id];
  const LoopBounds &Own = Outer.Bounds;
  bool CanBeCopied =
      Target.Named
          ? Target.Named->Is.Shape && Target.Named->Is.Is != Type::Record &&
                !Target.Named->isNew() && isNamedDirectly(Source, Outer, Id) &&
                hasTrueBounds(In, Inner, Id) &&
                ((Source.Rules.IgnoresCase && !Target.Exposed) ||
                 isReachedBySubscripts(In, Outer, Id))
          : isPlainMemory(In, Inner, Id) &&
                isReachedBySubscripts(In, Outer, Id);
  return CanBeCopied && Own.Step == 1 && Own.Lower.size() == 1 &&
         Own.Upper.size() == 1 && isRefilled(In, Outer, Inner, Id);
}

static bool declaresInHead(const Node &Top, const Variable &Named) {
  bool Found = false;
  forEachStmt(*Top.Code, [&](const Stmt &Each) {
    Found |= Each.Head.Declares && Each.Head.Counter.get() == &Named;
  });
  return Found;
}

Expected<DataSharing> findOwnData(Proof &In, const Node &Outer,
                                  const Node &Inner, bool MayLeaveLast) {
  const Region &Source = *In.Source;
  DataSharing Found;
  Found.Shared = sitesInBody(In, Inner);
  std::set<StorageId> Own = privateTo(In, Inner), Written;
  forEachNode(Outer, [&](const Node &Each) {
    if (Each.Kind == Node::Loop && !Each.Code->Head.Declares)
      Own.insert(Source.Symbols[Each.Bounds.Counter].Memory[0].Target);
  });
  for (const Site &Each : Found.Shared)
    if (const Storage &Target = Source.Storages[Each.What.Target];
        Target.Named && !Target.Named->isNew() && Each.What.writes() &&
        !Own.count(Each.What.Target) &&
        Written.insert(Each.What.Target).second && hasCalls(*Inner.Code) &&
        (!Target.Exposed || isNeverCaptured(Source, *Target.Named)) &&
        !accesses(Inner, Each.What.Target,
                  [](const Access &What) { return What.Reshapes; }) &&
        isScratchThroughCalls(In, Inner, Each.What.Target))
      Own.insert(Each.What.Target);
  // The small arrays of new code, such as those of lanes.
  Written.clear();
  for (const Site &Each : Found.Shared)
    if (const VariablePtr &Named = Source.Storages[Each.What.Target].Named;
        Named && Named->NewLength && !Named->OnHeap && Each.What.writes() &&
        Written.insert(Each.What.Target).second &&
        isScratchArray(In, Inner, Each.What.Target))
      Own.insert(Each.What.Target);
  Written.clear();
  int64_t Bytes = 0;
  for (StorageId Id : std::set(Own)) {
    const VariablePtr &Named = Source.Storages[Id].Named;
    if (declares(Inner, Id) || (Named && declaresInHead(Outer, *Named)))
      continue;
    if (!isNamedDirectly(Source, Outer, Id))
      return refuse(Rule::Dependence,
                    "each thread needs its own '" + Source.Storages[Id].Name +
                        "', which the loop also reaches in another way");
    std::optional<int64_t> Size = Named->IsDynamic ? 0 : bytesOf(*Named);
    Bytes += Named->Is.Shape ? Size.value_or(0) : 0;
    if (Size && (!Named->Is.Shape || Bytes <= MostOnThreadStack))
      Found.Private.push_back(Named);
    else
      Found.OnHeap.push_back(Id);
  }
  for (const Site &Each : Found.Shared) {
    StorageId Id = Each.What.Target;
    if (!Each.What.writes() || Own.count(Id) || !Written.insert(Id).second)
      continue;
    const VariablePtr &Named = Source.Storages[Id].Named;
    if (Named && !Named->Is.Shape && !Named->IsDynamic &&
        Named->Is.Is != Type::Record && isSetFirst(Inner.body(), Id) &&
        isNamedDirectly(Source, Outer, Id)) {
      Found.LastPrivate.push_back(Named);
    } else if (bool IsDead = isPlainMemory(In, Inner, Id) &&
                             isFilledBeforeRead(In, Inner, Id) &&
                             isUnreadAfter(In, Inner, Id);
               IsDead || (MayLeaveLast && isWorkArray(In, Outer, Inner, Id))) {
      Found.OnHeap.push_back(Id);
      Found.LeavesLast |= !IsDead;
    } else {
      continue;
    }
    Own.insert(Id);
  }
  llvm::erase_if(Found.Shared,
                 [&](const Site &Each) { return Own.count(Each.What.Target); });
  return Found;
}

const Expr *assignmentOf(const Stmt &Code) {
  const Stmt &Own =
      Code.Is == Stmt::If && Code.body().size() == 1 ? Code.body()[0] : Code;
  return Own.Is == Stmt::Simple && Own.Code && Own.Code->Is == Expr::Assign
             ? Own.Code.get()
             : nullptr;
}

/// The operator of `x |= y`, `x = x .and. y` and the like; "" for a constant
/// that is stored; and nothing for any other statement.
static std::optional<std::string> plainOperatorOf(const Region &Source,
                                                  const Stmt &Code) {
  const Expr *Store = Code.Is == Stmt::Simple ? assignmentOf(Code) : nullptr;
  const Variable *Target = Store ? variableIn((*Store)[0]) : nullptr;
  if (!Target || Target->Is.Shape ||
      !(Target->Is.isNumber() || Target->Is.Is == Type::Logical))
    return std::nullopt;
  const Expr *Value = &bare((*Store)[1]);
  if (Store->Operator != Op::None)
    return llvm::is_contained({"|=", "&=", "^="}, Store->Name) &&
                   !mentions(*Value, *Target)
               ? std::optional(Store->Name.drop_back().str())
               : std::nullopt;
  if (!Source.Rules.ShortCircuits && (Value->is(Op::And) || Value->is(Op::Or)))
    for (size_t Own : {0, 1})
      if (variableIn((*Value)[Own]) == Target &&
          !mentions((*Value)[1 - Own], *Target))
        return Value->is(Op::And) ? ".and." : ".or.";
  while (Value->Is == Expr::Convert || Value->is(Op::Negate))
    Value = &bare((*Value)[0]);
  return Value->Is == Expr::Literal && Target->Is.Is != Type::Complex
             ? std::optional<std::string>("")
             : std::nullopt;
}

/// The statement that only makes the update \p At, or null.
static const Node *statementOf(const Site &At) {
  for (const Node *Each : {At.Owner, At.Owner->Parent}) {
    const Expr *Store = assignmentOf(*Each->Code);
    Updates Marks;
    findUpdates(*Each->Code, Marks);
    if (Store && Marks.count(&(*Store)[0]) && !Each->Sealed)
      return Each;
  }
  return nullptr;
}

/// Returns whether \p At is an update of the same kind as those in \p Into.
static bool addUpdate(const Region &Source, const Site &At,
                      SharedUpdates &Into) {
  static constexpr const char *Operators[] = {"", "+", "*", "+", "min", "max"};
  Access::Combination Kind =
      At.What.Combines == Access::Count ? Access::Sum : At.What.Combines;
  std::optional<std::string> Operator =
      Kind ? Operators[Kind] : plainOperatorOf(Source, *At.Owner->Code);
  if (!Operator || (!Kind && variableIn((*At.Owner->Code->Code)[0]) !=
                                 Source.Storages[At.What.Target].Named.get()))
    return false;
  if (!Into.Sites.empty()) {
    const Site &First = Into.Sites[0];
    if (*Operator != Into.Operator || At.What.Has.Is != First.What.Has.Is ||
        (Operator->empty() &&
         keyOf(*At.Owner->Code->Code) != keyOf(*First.Owner->Code->Code)))
      return false;
  }
  Into.Kind = Kind;
  Into.Operator = *Operator;
  Into.Sites.push_back(At);
  return true;
}

/// \p Sites are all those of one storage.
static Expected<std::optional<SharedUpdates>>
findUpdatesOf(Proof &In, const IterationPairs &Carried, ArrayRef<Site> Sites) {
  const Region &Source = *In.Source;
  SharedUpdates Found;
  Found.Target = Sites[0].What.Target;
  std::vector<const Site *> Members;
  auto Add = [&](const Site &At) {
    if (llvm::is_contained(Members, &At))
      return true;
    Members.push_back(&At);
    return addUpdate(Source, At, Found);
  };
  for (const Site &First : Sites)
    for (const Site &Second : Sites) {
      if (llvm::is_contained(Members, &First) &&
          llvm::is_contained(Members, &Second))
        continue;
      std::optional<Dependence> Own =
          findDependence(In, First, Second, Carried);
      if (!Own)
        continue;
      if (!Add(First) || !Add(Second))
        return refuse(Rule::Dependence, Own->describe(Source));
      if (Found.Conflict.empty())
        Found.Conflict = Own->describe(Source);
    }
  // What meets an update in its own iteration must move with it.
  IterationPairs Any{Carried.SameLoops, {}, {}, {}, /*Strict=*/true};
  for (size_t Index = 0; Index < Members.size(); ++Index)
    for (const Site &Other : Sites)
      if (!llvm::is_contained(Members, &Other))
        if (auto Own = findDependence(In, *Members[Index], Other, Any);
            Own && !Add(Other))
          return refuse(Rule::Dependence, Found.Conflict + ", and line " +
                                              Twine(Other.What.Line) +
                                              " uses it too");
  if (Members.empty())
    return std::nullopt;
  for (const Site &Each : Found.Sites)
    if (const Node *Own = Found.Kind ? statementOf(Each) : Each.Owner;
        !llvm::is_contained(Found.Statements, Own))
      Found.Statements.push_back(Own);
  if (llvm::is_contained(Found.Statements, nullptr))
    Found.Statements.clear();
  llvm::sort(Found.Statements,
             [](auto *A, auto *B) { return A->path() < B->path(); });
  return Found;
}

Expected<std::vector<SharedUpdates>> findSharedUpdates(Proof &In,
                                                       const Node &Outer,
                                                       unsigned Loops,
                                                       ArrayRef<Site> Sites) {
  IterationPairs Carried{depthOf(Outer), {}, {}, {}, /*Strict=*/true};
  for (unsigned Level = 0; Level < Loops; ++Level)
    Carried.Earlier.push_back(Carried.SameLoops + Level);
  std::map<StorageId, std::vector<Site>> ByStorage;
  for (const Site &Each : Sites)
    ByStorage[Each.What.Target].push_back(Each);
  std::vector<SharedUpdates> All;
  for (const auto &[Id, Own] : ByStorage) {
    auto Found = findUpdatesOf(In, Carried, Own);
    if (!Found)
      return Found.takeError();
    if (*Found)
      All.push_back(std::move(**Found));
  }
  return All;
}

bool fitsClause(const Region &Source, const Node &Loop,
                const SharedUpdates &Updates) {
  const VariablePtr &Named = Source.Storages[Updates.Target].Named;
  size_t Count = 0;
  forEachNode(Loop, [&](const Node &Each) {
    Count += llvm::count_if(Each.Accesses, [&](auto &What) {
      return What.Target == Updates.Target;
    });
  });
  bool IsPlain =
      Named && !Named->isNew()
          ? Named->Is.Is != Type::Record &&
                llvm::all_of(Updates.Sites,
                             [&](const Site &Each) {
                               return Each.What.Subscripts.size() <=
                                      (Named->Is.Shape ? Named->Is.Shape->size()
                                                       : 0);
                             })
          : Named && !Named->NewLength && !Named->OnHeap;
  return IsPlain && !Updates.Operator.empty() &&
         Count == Updates.Sites.size() && !Named->IsDynamic &&
         bytesOf(*Named).value_or(INT64_MAX) <= MostOnThreadStack &&
         isNamedDirectly(Source, Loop, Updates.Target);
}

} // namespace loopsmith::assist
