#include "assist/legality/CallSummary.h"

#include "assist/legality/Scalars.h"
#include "assist/legality/ScratchArrays.h"
#include "assist/legality/Walks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

/// More different accesses to one array are merged, and a longer chain of calls
/// is not followed.
constexpr size_t MostEffectsPerArray = 12;
constexpr unsigned DeepestCall = 24, LargestResult = 400;

/// How many nodes \p Value has once the results of its calls are put in.
static size_t expandedSize(const Expr &Value, const Procedure &Owner) {
  size_t Size = 1;
  for (const ExprPtr &Each : Value.Operands) {
    Size += expandedSize(*Each, Owner);
    if (Size > LargestResult)
      return Size;
  }
  const Procedure *Callee =
      Value.Called ? Owner.definitionOf(*Value.Called).Found : nullptr;
  return Size + (Callee && Callee->Effects ? Callee->Effects->ResultSize : 0);
}

/// The one expression that \p Callee computes, with its local variables put in.
static ExprPtr findResult(const Procedure &Callee) {
  std::map<const Variable *, ExprPtr> Locals;
  bool IsPlain = true;
  auto Expand = [&](const ExprPtr &Value) {
    ExprPtr Made = rewrite(withCast(Value), [&](const Expr &Part) -> ExprPtr {
      IsPlain &= Part.Is != Expr::Assign && Part.Is != Expr::Opaque &&
                 Part.Is != Expr::Declare;
      auto Found = Locals.find(Part.Named.get());
      IsPlain &= !Part.Named || !Part.Named->Local || Found != Locals.end() ||
                 llvm::is_contained(Callee.Parameters, Part.Named);
      // The address of a local variable is of no use to a caller.
      if (const Variable *Root =
              Part.Is == Expr::Address ? rootOf(Part[0]) : nullptr)
        IsPlain &= !Root->Local || Root->IsAlias || Root->ByReference ||
                   Part.Has.Const;
      return Found == Locals.end() ? nullptr : Found->second;
    });
    IsPlain &= expandedSize(*Made, Callee) <= LargestResult;
    return Made;
  };
  for (const Stmt &Each : Callee.Body.body()) {
    if (Each.Is == Stmt::Jump && Each.To == Stmt::Return && Each.Code) {
      ExprPtr Result = Expand(Each.Code);
      return IsPlain ? Result : nullptr;
    }
    if (Each.Is == Stmt::Jump && Each.To == Stmt::Return)
      break;
    if (Each.Is != Stmt::Simple || !IsPlain)
      return nullptr;
    if (!Each.Code)
      continue;
    for (const ExprPtr &Part : Each.Code->Is == Expr::Sequence
                                   ? Each.Code->Operands
                                   : std::vector{Each.Code}) {
      const Expr *Inner = Part.get();
      while (Inner->Is == Expr::Convert || Inner->Is == Expr::Parentheses)
        Inner = &(*Inner)[0];
      // What a disabled `assert` leaves.
      if (Inner->Is == Expr::Literal)
        continue;
      bool Defines =
          (Part->Is == Expr::Declare && Part->Operands.size() == 2) ||
          (Part->Is == Expr::Assign && Part->Operator == Op::None);
      const Variable *Target = Defines ? (*Part)[0].Named.get() : nullptr;
      if (!Target || !Target->Local || Target->Rank || Target->IsAlias ||
          Target->ByReference || Target->Is.Is == Type::Record ||
          Target->Is.Is == Type::Array)
        return nullptr;
      ExprPtr Value = Expand(Part->Operands[1]);
      if (Value->Has.Is != Target->Is.Is ||
          Value->Has.Bits != Target->Is.Bits) {
        Expr Cast = *makeExpr(Expr::Convert, Target->Is, {Value});
        Cast.Unnameable = true;
        Value = share(std::move(Cast));
      }
      Locals[Target] = Value;
    }
  }
  auto Found = Locals.find(Callee.Result.get());
  return IsPlain && Found != Locals.end() ? Found->second : nullptr;
}

namespace {

class Summarizer {
public:
  Summarizer(const Procedure &Callee, const Region &Source, CallSummary &Made)
      : Callee(Callee), Source(Source), Made(Made), In(Source) {}

  void run() {
    const Node &Top = In.top();
    std::vector<Hazard> Hazards;
    forEachNode(Top, [&](const Node &Each) {
      llvm::append_range(Hazards, Each.Hazards);
      Made.RoundsInVectors |= Each.RoundsInVectors;
      auto MayFail = [](const Polynomial &Value) {
        return Value.asConstant().value_or(-1) < 0;
      };
      Assumes |= llvm::any_of(Each.Assumes, MayFail);
      for (const NodeBlock &Inner : Each.Blocks)
        Assumes |= llvm::any_of(Inner.Assumes, MayFail);
      Leaves |= Each.Code->Is == Stmt::Jump && Each.Code->To >= Stmt::Return &&
                &Each != &Top.body().back();
      Jumps |= Each.Code->IsJumpTarget;
      for (const Pragma &Mark : Each.Code->Pragmas)
        if (Mark.From != Pragma::Hint &&
            !(Mark.Understood && Mark.Simd && !Mark.SharesLoop))
          Hazards.push_back(
              {Hazard::Reordering, "'" + Mark.Text + "'", Mark.Line});
    });
    forEachExpr(Callee.Body, [&](const Expr &Part) {
      Made.HasLocalMemory |=
          Part.Named
              ? Part.Named->Exposed || Part.Named->Is.Shape ||
                    Part.Named->Is.Is == Type::Record
              : Part.Is == Expr::Call && !In.analysis().Inlined.count(&Part);
    });
    for (const Hazard &Each : Hazards)
      if (Each.Broken == Rule::SideEffect ||
          Each.Broken == Rule::MissingModule || Each.Broken == Rule::MayAlias ||
          Each.Broken == Rule::UnknownConstruct) {
        Made.Obstacle = "which has " + StringRef(Each.What).rtrim(',').str() +
                        " on its line " + llvm::utostr(Each.Line) + ",";
        Made.Remedy = Each.Remedy;
        return;
      }
    for (SymbolId Id : In.analysis().Invariants)
      for (const Access &Load : Source.Symbols[Id].Memory)
        add({Load, {}});
    for (const VariablePtr &Each : Callee.Parameters)
      if (Each && Each->MayBeCopy) {
        Access Copy;
        Copy.Target = Source.storageOf(Each);
        add({Copy, {}});
      }
    for (const Site &Each : sitesOf(In, Top))
      add(Each);
    forEachNode(Top, [&](const Node &Each) {
      if (Each.Kind == Node::Loop)
        add({Source.Symbols[Each.Bounds.Counter].Memory[0], {}});
    });
    for (bool Writes : {false, true})
      for (auto &[Key, Accesses] : ByArray)
        if (Key.second == Writes)
          emit(Key.first, std::move(Accesses));
  }

private:
  /// A local variable that may be read before it is set holds what the last
  /// call left.
  bool isSeenOutside(const Storage &Target) const {
    const Variable *Named = Target.Named.get();
    if (!Named || !Named->Local || Named->ByReference)
      return true;
    return !Target.DeclaredInside && !Named->Rank && Named->Is.isNumber() &&
           !llvm::is_contained(Callee.Parameters, Target.Named) &&
           (Jumps
                ? Callee.isLiveAtEntry(*Named)
                : readsIncomingValue(In.top(), Source.storageOf(Target.Named)));
  }

  bool seen(StorageId Id) {
    auto [Entry, IsNew] = Seen.try_emplace(Id);
    return IsNew ? Entry->second = isSeenOutside(Source.Storages[Id])
                 : Entry->second;
  }

  bool isSettled(const Site &At) {
    const Access &What = At.What;
    if (!At.Owner || Jumps || Assumes || What.Partial || What.Reshapes)
      return false;
    if (!What.writes()) {
      auto [Entry, IsNew] = WrittenFirst.try_emplace(What.Target);
      if (IsNew)
        Entry->second =
            writes(In.top(), What.Target) && isWrittenFirst(In, What.Target);
      return Entry->second;
    }
    bool Runs = !Leaves && (What.Sure || What.IsSettledInCall) && !What.Whole;
    for (const Node *Outer = At.Owner->Parent; Outer; Outer = Outer->Parent)
      Runs &= (Outer->Kind == Node::Scope ||
               (Outer->Kind == Node::Loop && Outer->Fixed.empty())) &&
              llvm::none_of(Outer->body(),
                            [](const Node &Each) { return Each.Skips; });
    return Runs && llvm::all_of(At.Where.Loops, [](const LoopBounds &Loop) {
             return Loop.Lower.size() == 1 && Loop.Upper.size() == 1;
           });
  }

  void add(Site At) {
    if (!seen(At.What.Target))
      return;
    // Only the caller can tell whether a subscript that it passes stays in its
    // dimension.
    std::vector<Dimension> Passed;
    llvm::erase_if(At.What.Dimensions, [&](const Dimension &Each) {
      const SubscriptList &All = At.What.Subscripts;
      if (Each.Index >= All.size() || !All[Each.Index] ||
          !Source.isInvariant(*All[Each.Index]) ||
          All[Each.Index]->asConstant())
        return false;
      Passed.push_back({{{}, Each.Lower.Known},
                        {{}, Each.Upper.Known},
                        Each.Index,
                        Each.Slowest});
      return true;
    });
    std::vector<Dimension> Walks = findWalks(In, At);
    bool IsSettled = Walks.empty() && Passed.empty() && isSettled(At);
    At = withoutWalks(Source, At, Walks);
    Access &What = At.What;
    What.Indirect.clear();
    What.Dimensions = std::move(Passed);
    What.Element = nullptr;
    What.Combines = Access::Plain;
    What.Sure = What.Overwrites = false;
    What.Whole = 0;
    What.Does = What.writes() ? Access::Write : Access::Read;
    std::set<SymbolId> Needed;
    bool Varies = false;
    for (std::optional<Polynomial> &Each : llvm::reverse(What.Subscripts)) {
      // With a jump into a loop, or an integer that wraps, only the constants
      // are right. A pointer may also have left its row.
      bool IsConstant = Each && Each->asConstant();
      Varies |= !IsConstant;
      if ((Assumes && Varies) || (Jumps && !IsConstant))
        Each.reset();
      if (Each)
        Needed.merge(Each->symbols());
    }
    What.Loops.clear();
    for (const LoopBounds &Loop : llvm::reverse(At.Where.Loops))
      if (Needed.count(Loop.Counter)) {
        What.Loops.insert(What.Loops.begin(), Loop);
        Needed.merge(Loop.symbols());
      }
    // A loop that the subscripts do not name may be empty.
    What.IsSettledInCall =
        IsSettled &&
        (!What.writes() || What.Loops.size() == At.Where.Loops.size());
    for (SymbolId Id : Needed)
      if (const Symbol &Each = Source.Symbols[Id]; !Each.varies())
        Made.Values[Id] = {Each.Value, Each.SafeIf && Each.SafeIf->empty()};
    std::vector<Access> &Known = ByArray[{What.Target, What.writes()}];
    auto SameLoop = [](const LoopBounds &A, const LoopBounds &B) {
      return A.Counter == B.Counter && A.Step == B.Step && A.Lower == B.Lower &&
             A.Upper == B.Upper;
    };
    if (llvm::none_of(Known, [&](const Access &Old) {
          return Old.Subscripts == What.Subscripts &&
                 Old.Reshapes == What.Reshapes &&
                 (What.writes()
                      ? Old.IsSettledInCall || !What.IsSettledInCall
                      : !Old.IsSettledInCall || What.IsSettledInCall) &&
                 llvm::equal(Old.Loops, What.Loops, SameLoop);
        }))
      Known.push_back(std::move(What));
  }

  /// Keeps the subscripts that all have in common, if they need no loop.
  /// Constants give way to their range.
  Access merge(ArrayRef<Access> All) const {
    Access Merged = All[0];
    Merged.IsSettledInCall =
        !Merged.writes() &&
        llvm::all_of(All, [](auto &Each) { return Each.IsSettledInCall; });
    Merged.Loops.clear();
    Merged.Dimensions.clear();
    for (const Access &Each : All) {
      Merged.Subscripts.resize(
          std::min(Merged.Subscripts.size(), Each.Subscripts.size()));
      Merged.Reshapes |= Each.Reshapes;
      llvm::append_range(Merged.Dimensions, Each.Dimensions);
      if (Each.TypeClass != Merged.TypeClass)
        Merged.Has = {};
    }
    for (auto [Index, Subscript] : llvm::enumerate(Merged.Subscripts)) {
      size_t At = Index;
      std::optional<Polynomial> First = Subscript;
      if (First && Source.isInvariant(*First) &&
          llvm::all_of(All, [&](const Access &Each) {
            return Each.Subscripts[At] == First;
          }))
        continue;
      Subscript.reset();
      std::vector<int64_t> Constants;
      for (const Access &Each : All)
        if (Each.Subscripts[At] && Each.Subscripts[At]->asConstant())
          Constants.push_back(*Each.Subscripts[At]->asConstant());
      if (Constants.size() < All.size())
        continue;
      Polynomial Least = *llvm::min_element(Constants);
      Merged.Loops.push_back({Source.implicitCounter(Merged.Loops.size()),
                              1,
                              Least,
                              {Least},
                              {*llvm::max_element(Constants)}});
      Subscript = Polynomial::symbol(Merged.Loops.back().Counter);
    }
    return Merged;
  }

  void emit(StorageId Id, std::vector<Access> Accesses) {
    const Storage &Target = Source.Storages[Id];
    if (Accesses.size() > MostEffectsPerArray)
      Accesses = {merge(Accesses)};
    // A copy is read from the caller's variable, and no write to it is sure to
    // reach that.
    bool IsScalar = Target.Named && !Target.Named->MayBeCopy &&
                    !Target.Named->Rank && Target.Named->Is.Is != Type::Array &&
                    Target.Named->Is.Is != Type::Record &&
                    Target.Named->Is.Is != Type::Other;
    if (IsScalar && !Jumps && !Accesses[0].writes() &&
        ByArray.count({Id, true}) && !Target.Exposed &&
        !readsIncomingValue(In.top(), Id))
      return;
    for (Access &What : Accesses) {
      What.Sure = What.Overwrites = IsScalar && What.writes() && !Leaves &&
                                    !Jumps && overwrites(In.top(), Id);
      const Symbol *Pointer =
          Target.Pointer ? &Source.Symbols[*Target.Pointer] : nullptr;
      Made.Effects.push_back(
          {Target.Base, Target.IsPointer,
           Pointer && Pointer->SafeIf && Pointer->SafeIf->empty(),
           std::move(What)});
    }
  }

  const Procedure &Callee;
  const Region &Source;
  CallSummary &Made;
  Proof In;
  bool Assumes = false, Leaves = false, Jumps = false;
  std::map<StorageId, bool> Seen, WrittenFirst;
  std::map<std::pair<StorageId, bool>, std::vector<Access>> ByArray;
};

} // namespace

const CallSummary &summarize(const Procedure &Callee, const Dialect &Language) {
  auto Refused = [](StringRef Why) {
    CallSummary Made;
    Made.Obstacle = Why;
    return Made;
  };
  static const CallSummary Recursive = Refused("which is recursive,"),
                           TooDeep = Refused(
                               "whose calls go too deep to be followed,");
  static thread_local std::vector<const Procedure *> Open;
  if (Callee.Effects)
    return *Callee.Effects;
  if (llvm::is_contained(Open, &Callee))
    return Recursive;
  if (Open.size() == DeepestCall)
    return TooDeep;
  auto Made = std::make_shared<CallSummary>();
  Made->Parameters = Callee.Parameters;
  Made->Unit = Callee.Unit;
  if (!Callee.Body.body().empty()) {
    Open.push_back(&Callee);
    Region Source(Callee, Language,
                  llvm::to_vector_of<const Stmt *>(
                      llvm::make_pointer_range(Callee.Body.body())));
    Source.IsCallee = true;
    Source.start(Callee.Body);
    Summarizer(Callee, Source, *Made).run();
    Open.pop_back();
  }
  if (Made->Obstacle.empty() && llvm::none_of(Made->Effects, [](auto &Each) {
        return Each.What.writes();
      }))
    Made->Result = findResult(Callee);
  Made->ResultSize = Made->Result ? expandedSize(*Made->Result, Callee) : 0;
  Callee.Effects = Made;
  return *Made;
}

} // namespace loopsmith::assist
