// hoist_allocations: a loop keeps the memory that each of its iterations gets
// and returns.
//
//   for i: { t = malloc(n); work(t); free(t); }
//
//   kept = 0;
//   for i: { if (!kept) kept = malloc(n);  t = kept;  work(t); }
//   free(kept);
//
// The first iteration that needs the memory gets it, so nothing is evaluated
// that the original would not evaluate.

#include "assist/transforms/Editing.h"
#include "assist/transforms/NewCode.h"
#include "assist/transforms/Transformation.h"

#include "llvm/ADT/SetOperations.h"

namespace loopsmith::assist {

static bool isOwnVariable(const Variable &Named) {
  return Named.Local && !Named.Exposed && !Named.Shared && !Named.Static &&
         !Named.IsAlias && !Named.Is.Volatile;
}

/// Whether a jump at or below \p Code may skip the statements after it, and yet
/// stay in the procedure.
static bool skipsAhead(const Stmt &Code, bool InLoop = false) {
  if (Code.Is == Stmt::Jump)
    return Code.To == Stmt::Goto || (Code.To != Stmt::Return && !InLoop);
  return llvm::any_of(Code.Blocks, [&](const Block &Own) {
    return llvm::any_of(Own.Statements, [&](const Stmt &Each) {
      return skipsAhead(Each, InLoop || Code.Is == Stmt::Loop);
    });
  });
}

/// What a declaration or an assignment gives, if that can be replaced.
static ExprPtr valueIn(const Stmt &Code) {
  ExprPtr Value =
      Code.Code->Operands.size() == 2 ? Code.Code->Operands[1] : nullptr;
  while (Value && Value->Use.Slot.empty() && Value->Is == Expr::Convert)
    Value = Value->Operands[0];
  return Value && !Value->Use.Slot.empty() ? Value : nullptr;
}

namespace {

class MemoryKeeper {
public:
  MemoryKeeper(Version &In, const Node &Loop)
      : Code(In, *Loop.Code), Loop(Loop), Body(Loop.Code->body()),
        Replacements(Body.size()) {}

  std::vector<Stmt> run() {
    // The type of a new variable must mean the same before the loop.
    bool DeclaresType = false;
    for (auto [Index, Each] : llvm::enumerate(Body)) {
      std::optional<HeapUse> Use = Code.Language.heapUseOf(Each);
      if (Use && !DeclaresType && Use->Does == HeapUse::Constructs)
        keepContainer(Index, *Use);
      else if (Use && !DeclaresType && Use->Does == HeapUse::Allocates)
        keepArrays(Index, Use->Arrays);
      DeclaresType |= llvm::any_of(declaredBy(Each), [](const Variable *Own) {
        return !Own->Origin && !Own->isNew();
      });
    }
    if (Before.empty())
      return {};
    Stmt Kept = *Loop.Code;
    Kept.body().clear();
    for (auto [Old, New] : llvm::zip(Body, Replacements))
      llvm::append_range(Kept.body(), New.value_or(std::vector{Old}));
    llvm::append_range(Kept.body(), AtEnd);
    Kept.Blocks[0].Rearranged = Kept.Blocks[0].Delimited = true;
    Before.push_back(std::move(Kept));
    llvm::append_range(Before, After);
    return std::move(Before);
  }

private:
  /// A statement that only a compiler need understand.
  Stmt verbatim(const Twine &Text, std::vector<ExprPtr> Uses) const {
    Stmt Made = makeStatement(
        makeExpr(Expr::Opaque, {}, std::move(Uses), "the vector that is kept"),
        *Loop.Code);
    Made.Written = intern(Text);
    return Made;
  }

  /// The container borrows the kept one's memory for each iteration.
  void keepContainer(size_t Index, const HeapUse &Use) {
    const VariablePtr &Named = Use.Arrays[0];
    // A destructor would run after the memory has been handed back.
    for (const Node &Later : ArrayRef(Loop.body()).drop_front(Index + 1))
      if (!declaredBy(*Later.Code).empty() && !Later.Hazards.empty() &&
          !Code.Language.heapUseOf(*Later.Code))
        return;
    bool SeesMemory = false;
    forEachStmt(*Loop.Code, [&](const Stmt &Each) {
      for (const ExprPtr &Top : expressionsOf(Each))
        SeesMemory |= Top->Written.contains("capacity");
    });
    if (SeesMemory)
      return;
    for (const Variable *Each : assignedIn(Body[Index]))
      if (Each != Named.get())
        return;
    Variable Like;
    Like.NewType = Use.TypeName;
    VariablePtr Kept = Code.scalar(Like, Named->Name + "_kept");
    std::vector<ExprPtr> Reads;
    forEachExpr(Body[Index], [&](const Expr &Part) {
      if (Part.Named)
        Reads.push_back(makeVariable(Part.Named));
    });
    Stmt Swap = verbatim(Named->Name + ".swap(" + Kept->Name + ");",
                         {makeVariable(Named), makeVariable(Kept)});
    Before.push_back(Code.declare(Kept));
    Replacements[Index] = {
        verbatim(Use.TypeName + " " + Named->Name + ";",
                 {makeDeclaration(Named)}),
        Swap, verbatim(Named->Name + "." + Use.Refill + ";", std::move(Reads))};
    Replacements[Index]->front().Around = Body[Index].Around;
    AtEnd.push_back(std::move(Swap));
  }

  /// Whether \p Own gets or returns memory, and its operands do nothing else.
  bool isPlainHeapUse(const Stmt &Own) const {
    unsigned Actions = 0;
    forEachExpr(Own, [&](const Expr &Part) {
      Actions += Part.Is == Expr::Call || Part.Is == Expr::Opaque ||
                 (Part.Is == Expr::Assign && &Part != Own.Code.get());
    });
    return Actions == 1 && Code.Language.heapUseOf(Own);
  }

  /// Whether \p Own may leave the loop other than through its end.
  bool bypassesEnd(const Node &Own) const {
    bool Found = false;
    forEachNode(Own, [&](const Node &Each) {
      bool MayThrow = Code.Source.Rules.ShortCircuits &&
                      !Each.Hazards.empty() && !isPlainHeapUse(*Each.Code);
      Found |= MayThrow ||
               (Each.Code->Is == Stmt::Jump &&
                (Each.Code->To == Stmt::Return || Each.Code->To == Stmt::Goto));
    });
    return Found;
  }

  /// Whether an integer may change that is not the procedure's own.
  bool changesOtherIntegers() const {
    bool Changes = false;
    forEachNode(Loop, [&](const Node &Each) {
      if (isPlainHeapUse(*Each.Code))
        return;
      Changes |= !Each.Hazards.empty();
      for (const Access &What : Each.Accesses)
        if (const VariablePtr &Named = Code.Source.Storages[What.Target].Named;
            What.writes() && !(Named && isOwnVariable(*Named)))
          Changes |= What.Reshapes || !What.Has.isFloating();
    });
    return Changes;
  }

  /// Whether \p Allocation asks for the same sizes in each iteration.
  bool hasSteadySizes(const Stmt &Allocation,
                      ArrayRef<VariablePtr> Arrays) const {
    VariableSet Moving = assignedIn(*Loop.Code);
    forEachStmt(*Loop.Code, [&](const Stmt &Each) {
      llvm::set_union(Moving, declaredBy(Each));
    });
    bool IsSteady = true, ReadsOthers = false;
    std::function<void(const Expr &)> Visit = [&](const Expr &Part) {
      const Variable *Asked =
          Part.Is == Expr::Inquiry ? variableIn(Part[0]) : nullptr;
      if (Part.Is == Expr::Mention && Arrays[0]->Is.Is == Type::Pointer &&
          llvm::none_of(Part.Operands,
                        [](auto &Each) { return Each->Has.Is == Type::Array; }))
        return;
      if (Part.Named && !llvm::is_contained(Arrays, Part.Named)) {
        IsSteady &= !Moving.count(Part.Named.get()) &&
                    !Part.Named->Is.Volatile && !Part.Has.isFloating();
        ReadsOthers |= !isOwnVariable(*Part.Named);
      } else if (Part.isPlace() && !Part.Named) {
        IsSteady &= !Part.Has.isFloating() && !Part.Has.Volatile;
        ReadsOthers = true;
      }
      bool IsFixed = Asked && Asked->Rank && !Asked->IsDynamic;
      for (const ExprPtr &Each : ArrayRef(Part.Operands).drop_front(IsFixed))
        Visit(*Each);
    };
    Visit(*Allocation.Code);
    return IsSteady && isPlainHeapUse(Allocation) &&
           !(ReadsOthers && (Code.Source.HasThreads || changesOtherIntegers()));
  }

  /// Whether \p Own may give \p Array other memory, or none.
  bool moves(const Node &Own, const VariablePtr &Array) const {
    bool Moves = false;
    forEachNode(Own, [&](const Node &Each) {
      std::optional<HeapUse> Use = Code.Language.heapUseOf(*Each.Code);
      Moves |= Use && llvm::is_contained(Use->Arrays, Array);
      for (const Access &What : Each.Accesses)
        Moves |= What.Reshapes && What.Target == Code.Source.storageOf(Array);
      // Code that is not understood can do so only if it gets all the array.
      for (const ExprPtr &Top : expressionsOf(*Each.Code))
        forEachExpr(*Top, [&](const Expr &Part) {
          Moves |= !Each.Hazards.empty() && Array->Rank &&
                   Part.Is == Expr::Address && variableIn(Part[0]) == &*Array;
        });
    });
    return Moves || (Array->Is.Is == Type::Pointer &&
                     assignedIn(*Own.Code).count(&*Array));
  }

  /// The statements after \p Index that free \p Arrays and nothing else. Empty
  /// unless nothing but the code between has to do with them.
  std::vector<size_t> releasesOf(size_t Index,
                                 ArrayRef<VariablePtr> Arrays) const {
    std::vector<size_t> Found;
    std::vector<VariablePtr> Held;
    for (size_t At = 0; At < Body.size(); ++At) {
      const Node &Each = Loop.body()[At];
      std::optional<HeapUse> Use = Code.Language.heapUseOf(*Each.Code);
      auto IsHeld = [&](auto &Own) { return llvm::is_contained(Held, Own); };
      if (At == Index) {
        Held = Arrays;
      } else if (Use && Use->Does == HeapUse::Frees &&
                 llvm::all_of(Use->Arrays, IsHeld)) {
        Found.push_back(At);
        for (const VariablePtr &Own : Use->Arrays)
          llvm::erase(Held, Own);
      } else if ((Held.empty() ? bypassesEnd(Each) : skipsAhead(*Each.Code)) ||
                 llvm::any_of(Arrays, [&](const VariablePtr &Own) {
                   return IsHeld(Own) ? moves(Each, Own)
                                      : mentions(*Each.Code, *Own);
                 })) {
        return {};
      }
    }
    for (const ExprPtr &Head : expressionsOf(*Loop.Code))
      if (llvm::any_of(Arrays,
                       [&](auto &Own) { return mentions(*Head, *Own); }))
        return {};
    return Held.empty() ? Found : std::vector<size_t>();
  }

  /// Its NewType is empty unless \p Named points to numbers.
  Variable pointerLike(const Variable &Named) const {
    Variable Made;
    if (Named.Is.Pointee && Named.Is.Pointee->isNumber())
      Made = Code.like(*makeExpr(Expr::Opaque, *Named.Is.Pointee));
    Made.Is = Named.Is;
    Made.Is.Const = false;
    if (!Made.NewType.empty())
      Made.NewType += " *";
    return Made;
  }

  void keepArrays(size_t Index, ArrayRef<VariablePtr> Arrays) {
    std::vector<size_t> Releases = releasesOf(Index, Arrays);
    Stmt Allocation = Body[Index];
    if (Releases.empty() || !hasSteadySizes(Allocation, Arrays) ||
        llvm::any_of(Arrays, [](auto &Each) {
          return !Each->Local || Each->Shared || Each->Static ||
                 Each->Returned || (Each->Exposed && !Each->Rank);
        }))
      return;
    bool IsPointer = Arrays[0]->Is.Is == Type::Pointer;
    Variable Like =
        IsPointer ? pointerLike(*Arrays[0]) : Code.Language.newFlag();
    if (Like.NewType.empty() ||
        (IsPointer && (!valueIn(Allocation) ||
                       Code.In.analysis().Hidden.count(&*Arrays[0]))))
      return;
    VariablePtr Kept = Code.scalar(Like, Arrays[0]->Name + "_kept");
    ExprPtr Has = makeVariable(Kept), Lacks = makeOperation(Op::Not, {Has});
    Before.push_back(Code.declare(
        Kept, IsPointer ? makeInteger(0) : Code.Language.truth(false)));
    std::vector<Stmt> Frees;
    for (size_t Each : Releases) {
      Frees.push_back(Body[Each]);
      Frees.back().Around = {};
      Frees.back().Origin = nullptr;
      if (IsPointer)
        replaceVariable(Frees.back(), *Arrays[0], Has);
      Replacements[Each].emplace();
    }
    Trivia Around = std::exchange(Allocation.Around, {});
    Allocation.Origin = nullptr;
    if (IsPointer) {
      ExprPtr Memory = valueIn(Allocation);
      Stmt Getting = Code.assign(Kept, Memory);
      // `sizeof *t` may stand before t is declared.
      replaceVariable(Getting, *Arrays[0], Has);
      rewrite(Allocation, [&](const Expr &Part) {
        return &Part == Memory.get() ? Has : nullptr;
      });
      Replacements[Index] = {Code.branch(Lacks, {Getting}), Allocation};
      llvm::append_range(After, Frees);
    } else {
      Replacements[Index] = {Code.branch(
          Lacks, {Allocation, Code.assign(Kept, Code.Language.truth(true))})};
      After.push_back(Code.branch(Has, std::move(Frees)));
    }
    Replacements[Index]->front().Around = std::move(Around);
  }

  NewCode Code;
  const Node &Loop;
  ArrayRef<Stmt> Body;
  /// For each statement of the body that changes.
  std::vector<std::optional<std::vector<Stmt>>> Replacements;
  std::vector<Stmt> Before, AtEnd, After;
};

class AllocationHoisting final : public Transformation {
public:
  Error prepare(Version &In, Path &Where) override {
    const Node &Loop = In.analysis().at(Where);
    if (!Loop.Code->Pragmas.empty() || isCollapsed(Loop))
      return refuse(Rule::ParallelLoop,
                    "the loop has a directive, under which its iterations may "
                    "run at the same time");
    // I/O statements and calls can jump to labels too.
    unsigned Label = 0;
    forEachStmt(In.Source->Owner.Body, [&](const Stmt &Each) {
      Label = Each.IsJumpTarget ? Each.Line : Label;
    });
    if (Label)
      return refuse(Rule::Label,
                    "a jump to line " + Twine(Label) +
                        " could pass over the release of the memory");
    if (Loop.Code->Is == Stmt::Loop && !Loop.Sealed && !Loop.Code->Short &&
        Loop.body().size() == Loop.Code->body().size())
      Statements = MemoryKeeper(In, Loop).run();
    return Error::success();
  }

  Error check(Proof &In, const Node &) override {
    if (Statements.empty())
      return refuse(Rule::NothingToDo,
                    "the loop's body declares no std::vector of numbers, and "
                    "has no local array that it allocates with the same size "
                    "each time and is then sure to free");
    return requirePrintable(*In.Source, Statements);
  }

  void apply(Version &In, const Node &Loop) override {
    Note = "the memory of the loop on line " + std::to_string(Loop.Line) +
           " allocated only once";
    replaceStmt(In, Loop.path(), scoped(std::move(Statements)));
  }

private:
  std::vector<Stmt> Statements;
};

} // namespace

const TransformationKind HoistAllocations = {
    "hoist_allocations", "fewer allocations", createPlain<AllocationHoisting>,
    [](const Proof &In, const Node &Loop, const RegionProfile &) {
      constexpr double Gain = 1.3;
      return proposeIf(
          llvm::any_of(Loop.Code->body(),
                       [&](const Stmt &Each) {
                         return In.Source->Language.heapUseOf(Each).has_value();
                       }),
          Loop, {"hoist_allocations", {}}, Gain);
    }};

} // namespace loopsmith::assist
