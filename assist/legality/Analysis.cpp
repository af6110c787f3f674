// Which values are invariant depends on what is written, and what is written is
// only known once the pointers are. So the walk is repeated until it finds no
// write that it did not allow for.

#include "assist/legality/Analysis.h"

#include "assist/legality/Effects.h"
#include "assist/legality/LoopLimits.h"

#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist {

Path Node::path() const {
  if (!Parent)
    return {};
  Path Found = Parent->path();
  for (auto [Number, Inner] : llvm::enumerate(Parent->Blocks))
    if (this >= Inner.Nodes.data() &&
        this < Inner.Nodes.data() + Inner.Nodes.size())
      Found.emplace_back(Number, this - Inner.Nodes.data());
  return Found;
}

const Node &Analysis::at(const Path &Where) const {
  const Node *Found = &Top;
  for (auto [Number, Index] : Where)
    Found = &Found->Blocks[Number].Nodes[Index];
  return *Found;
}

void forEachNode(const Node &Top,
                 llvm::function_ref<void(const Node &)> Visit) {
  Visit(Top);
  for (const NodeBlock &Inner : Top.Blocks)
    for (const Node &Child : Inner.Nodes)
      forEachNode(Child, Visit);
}

bool contains(const Node &Top, const Node &Inner) {
  return &Top == &Inner || (Inner.Parent && contains(Top, *Inner.Parent));
}

bool mayLeave(const Node &Top) {
  bool Found = Top.Skips;
  forEachNode(Top, [&](const Node &Each) { Found |= !Each.Hazards.empty(); });
  return Found;
}

/// Adds the variables that \p Code names outside the loops that count with
/// them.
static void findStrayUses(const Stmt &Code, VariableSet &Counting,
                          VariableSet &Stray) {
  const Variable *Own = Code.Head.Counter.get();
  auto Add = [&](const ExprPtr &Value) {
    forEachExpr(*Value, [&](const Expr &Part) {
      if (Part.Named && !Counting.count(Part.Named.get()))
        Stray.insert(Part.Named.get());
    });
  };
  for (const ExprPtr &Each : expressionsOf(Code))
    if (!Own || (Each != Code.Test && Each != Code.Head.Increment))
      Add(Each);
  bool Counts = Own && Counting.insert(Own).second;
  if (Own && Code.Test)
    Add(Code.Test);
  for (const Block &Inner : Code.Blocks)
    for (const Stmt &Child : Inner.Statements)
      findStrayUses(Child, Counting, Stray);
  if (Counts)
    Counting.erase(Own);
}

namespace {

class NodeBuilder {
public:
  NodeBuilder(const Region &Source, Analysis &Made)
      : Source(Source), Made(Made), Values(Source, Made.Invariants),
        State{Values, Made} {}

  /// Returns whether it found a change that the walk did not allow for.
  bool run() {
    build(*Made.Tree, Made.Top);
    if (!Source.isStarted())
      shareReadability();
    bool Grew =
        State.ChangesAnything && !std::exchange(Source.Changed.Anything, true);
    llvm::for_each(State.Clobbers,
                   [&](const Access &Each) { Grew |= noteWrite(Each); });
    std::set<StorageId> Named;
    forEachNode(Made.Top, [&](const Node &Each) {
      for (const Access &What : Each.Accesses) {
        Named.insert(What.Target);
        if (What.writes())
          Grew |= noteWrite(What);
      }
      if (Each.Kind == Node::Loop) {
        const Access &Write = Source.Symbols[Each.Bounds.Counter].Memory[0];
        Named.insert(Write.Target);
        Grew |= noteWrite(Write);
      }
    });
    for (SymbolId Id : Made.Invariants)
      for (const Access &Load : Source.Symbols[Id].Memory)
        Named.insert(Load.Target);
    Grew |= findStrayAccesses();
    return findAliases(Named) || Grew;
  }

private:
  /// A callee may use the variable of a loop that the call is not in.
  bool findStrayAccesses() {
    VariableSet Counters;
    forEachNode(Made.Top, [&](const Node &Each) {
      if (Each.Kind == Node::Loop && !Each.Code->Head.Declares)
        Counters.insert(Each.Code->Head.Counter.get());
    });
    bool Grew = false;
    forEachNode(Made.Top, [&](const Node &Each) {
      for (const Access &What : Each.Accesses)
        if (const Variable *Named = Source.Storages[What.Target].Named.get();
            Counters.count(Named))
          Grew |= Made.Stray.insert(Named).second;
    });
    return Grew;
  }

  /// Returns whether an invariant may have relied on there being no such write.
  bool noteWrite(const Access &What) {
    Region::Changes::Pattern Constants;
    for (const std::optional<Polynomial> &Each : What.Subscripts)
      Constants.push_back(Each ? Each->asConstant() : std::nullopt);
    // A subscript that leaves its dimension moves the slower ones.
    for (const Dimension &Each : What.Dimensions)
      for (unsigned Index = Each.Slowest;
           Each.NeedsProof && Index < Each.Index && Index < Constants.size();
           ++Index)
        Constants[Index].reset();
    const std::string &Key = Source.Storages[What.Target].Key;
    if (Loaded.empty())
      for (SymbolId Id : Made.Invariants)
        for (const Access &Load : Source.Symbols[Id].Memory)
          Loaded.insert(Load.Target);
    bool IsNew = Source.Changed.Writes[Key].insert(Constants).second &&
                 Loaded.count(What.Target);
    return (What.Reshapes &&
            Source.Changed.Reshapes[Key].insert(Constants).second) ||
           IsNew;
  }

  bool findAliases(const std::set<StorageId> &Named) {
    bool Grew = false;
    for (StorageId Id : Source.IsCallee || !Source.Rules.ProtectsCounters
                            ? std::set<StorageId>()
                            : Named) {
      const Storage &First = Source.Storages[Id];
      if (!First.Named || First.Named->isNew() ||
          !Source.Changed.Writes.count(First.Key))
        continue;
      for (StorageId Other : Named) {
        const Storage &Second = Source.Storages[Other];
        if (Other == Id || !Second.Named || Second.Named->isNew() ||
            !Source.Changed.Compared.insert(std::minmax(First.Key, Second.Key))
                 .second)
          continue;
        if (Sharing Found = Source.Owner.sharingOf(*First.Named, *Second.Named);
            Found.How) {
          Source.Changed.Aliases.insert({First.Key, {Second.Named, Found}});
          Source.Changed.Aliases.insert({Second.Key, {First.Named, Found}});
          Grew = true;
        }
      }
    }
    return Grew;
  }

  /// If the region is sure to read one field of a record, its others are
  /// readable.
  void shareReadability() {
    auto RecordOf = [&](SymbolId Id) {
      const Expr *Value = Source.Symbols[Id].Value.get();
      return !Value || Value->Is != Expr::Member ||
                     Value->Selected->IsDynamic || Value->Selected->Overlaid ||
                     Source.Symbols[Id].varies()
                 ? ""
                 : keyOf(bare((*Value)[0]));
    };
    std::map<std::string, std::vector<Polynomial>> Sure;
    for (SymbolId Id : Made.Invariants)
      if (!RecordOf(Id).empty() && Source.Symbols[Id].SafeIf)
        Sure.try_emplace(RecordOf(Id), *Source.Symbols[Id].SafeIf);
    for (SymbolId Id : Made.Invariants)
      if (!Source.Symbols[Id].SafeIf && Sure.count(RecordOf(Id)))
        Source.Symbols[Id].SafeIf = Sure[RecordOf(Id)];
  }

  void effects(const ExprPtr &Value, Node &Into, bool Conditional = false) {
    const Stmt &Code = *Into.Code;
    bool HasText = Code.Blocks.empty() ? !Code.Written.empty()
                                       : !Code.Blocks[0].Head.empty();
    recordEffects(State, Value, Into,
                  {!HasText && !Into.Sealed, Conditional || Masked});
  }

  void pragmas(Node &Into) {
    for (const Pragma &Each : Into.Code->Pragmas) {
      for (auto [Named, Id] : Values.Counters) {
        std::string Name = Source.Rules.IgnoresCase
                               ? StringRef(Named->Name).lower()
                               : Named->Name;
        if (Each.Reads.count(Name) ||
            llvm::any_of(Each.Clauses, [&](const Clause &Own) {
              return llvm::is_contained(Own.Variables, Name);
            })) {
          Into.Mentions.insert(Id);
          Made.Hidden.insert(Named);
        }
      }
      // Another thread may be waiting for what this one does there.
      State.ChangesAnything |= (Each.Is == Pragma::Exclusive && !Each.IsNew) ||
                               (!Each.Understood && Each.From != Pragma::Hint);
      if (!Each.Understood)
        Into.Hazards.push_back(
            {Hazard::Copying, "'" + Each.Text + "'", Each.Line,
             Rule::Preprocessor,
             Each.Lines.empty()
                 ? "write it as a line of its own, without a macro"
                 : ""});
      else if (Each.Is == Pragma::Exclusive)
        Into.Hazards.push_back(
            {Hazard::Reordering, "'" + Each.Text + "'", Each.Line});
    }
  }

  void children(const Block &Code, Node &Owner, NodeBlock &Into) {
    Into.Nodes.resize(Code.Statements.size());
    for (auto [Each, Child] : llvm::zip(Code.Statements, Into.Nodes)) {
      Child.Parent = &Owner;
      build(Each, Child);
      Owner.Skips |= Child.Skips && Owner.Code->Is != Stmt::Loop;
    }
  }

  /// For a block that may not run. What it binds is forgotten.
  void arm(size_t Number, Node &Owner) {
    ValueModel::Bindings Before = Values.Bound;
    children(Owner.Code->Blocks[Number], Owner, Owner.Blocks[Number]);
    Values.Bound = std::move(Before);
  }

  void build(const Stmt &Code, Node &Into) {
    Into.Code = &Code;
    Values.Line = Into.Line = Code.Line;
    Into.Sealed = Code.Sealed || (Into.Parent && Into.Parent->Sealed);
    Into.Hazards = Code.Hazards;
    Into.Blocks.resize(Code.Blocks.size());
    if (Code.IsJumpTarget) {
      Values.Bound.Places.clear();
      Values.Bound.Integers.clear();
      for (auto [Named, Id] : Values.Counters)
        Values.Bound.Integers[Named] = {Polynomial::symbol(Id)};
    }
    pragmas(Into);
    findUpdates(Code, State.Marks);
    if (Code.Is == Stmt::Simple)
      simple(Into);
    else if (Code.Is == Stmt::Jump)
      jump(Into);
    else if (Code.Is == Stmt::If)
      branch(Into);
    else if (Code.Is == Stmt::Loop)
      loop(Into);
    else if (Code.Is == Stmt::Scope)
      scope(Into);
    else
      opaque(Into);
  }

  /// Remembers the value that \p Named gets, if it can be expressed.
  bool bind(const Variable &Named, const ExprPtr &Value, bool Declares,
            Node &Into) {
    if (Named.IsAlias ? !Declares || Value->Is != Expr::Address
                      : !Values.canFollow(Named) || Named.Rank)
      return false;
    if (Named.Is.Is == Type::Integer && !Named.IsAlias) {
      std::optional<IntegerValue> Found = Values.integer(Value);
      Values.forget({&Named});
      // Fortran converts without a node for it.
      if (!Found || (Named.Is.Bits < Value->Has.Bits && !Named.isNew()) ||
          llvm::any_of(Found->Assumes,
                       [&](auto &Each) { return !Source.isDirect(Each); }))
        return false;
      llvm::append_range(Into.Assumes, Found->Assumes);
      Values.Bound.Integers[&Named] = *Found;
      return llvm::none_of(Found->Value.symbols(), [&](SymbolId Id) {
        return Source.Symbols[Id].Kind == Symbol::Index;
      });
    }
    if (Named.Is.Is != Type::Pointer && !Named.IsAlias)
      return false;
    Place Where = Values.pointee(Value);
    Values.Bound.Places[&Named] = Where;
    return Source.Storages[Where.Target].Kind != Storage::Unknown &&
           llvm::all_of(Where.Subscripts, [&](auto &Each) {
             return Each && Source.isDirect(*Each);
           });
  }

  /// Whether \p Reads are only reads of local scalars, by code that cannot
  /// fail.
  bool isLocalArithmetic(const Node &Into, ArrayRef<Access> Reads) const {
    return Into.Hazards.empty() && !Into.MayTrap &&
           llvm::all_of(Reads, [&](const Access &What) {
             return !What.writes() && What.Subscripts.empty() &&
                    !Source.Storages[What.Target].Exposed;
           });
  }

  /// Returns whether \p Given only defines one variable.
  bool definition(const ExprPtr &Given, Node &Into) {
    const Expr &Code = *Given;
    bool Declares = Code.Is == Expr::Declare;
    bool IsPlain =
        Code.Operands.size() == 2 &&
        (Declares || (Code.Is == Expr::Assign && Code.Operator == Op::None)) &&
        Code[0].Named && !Masked;
    // Only a plain assignment is sure to read before it writes.
    VariableSet Assigned = assignedIn(IsPlain ? Code[1] : Code);
    Values.forget(Assigned);
    size_t First = Into.Accesses.size();
    effects(Given, Into);
    if (!IsPlain)
      return false;
    const Variable &Target = *Code[0].Named;
    bool Binds = Assigned.empty() || Code[1].Is == Expr::Address;
    bool Bound = Binds && bind(Target, Code.Operands[1], Declares, Into);
    if (!Binds)
      Values.forget({&Target});
    ArrayRef<Access> Own = ArrayRef(Into.Accesses).drop_front(First);
    if (Own.empty() || !Own.back().Overwrites || Into.MayTrap)
      return false;
    return Bound ||
           (Target.Is.Is != Type::Record && Target.Is.Is != Type::Other &&
            !Target.Is.Shape && Target.Is.Is != Type::Pointer &&
            Values.canFollow(Target) &&
            isLocalArithmetic(Into, Own.drop_back()));
  }

  void simple(Node &Into) {
    const ExprPtr &Code = Into.Code->Code;
    if (!Code && Into.Code->Written.empty() && Into.Code->Pragmas.empty())
      Into.Kind = Node::Definition;
    if (!Code)
      return;
    bool Defines = true;
    if (Code->Is == Expr::Sequence && Code->Written.empty() &&
        !Into.Code->Written.empty())
      for (const ExprPtr &Each : Code->Operands)
        Defines &= definition(Each, Into);
    else
      Defines = definition(Code, Into);
    if (Defines && Into.Hazards.empty() && Into.Code->Pragmas.empty())
      Into.Kind = Node::Definition;
  }

  void jump(Node &Into) {
    const Stmt &Code = *Into.Code;
    if (Code.Code)
      Values.forget(assignedIn(*Code.Code));
    effects(Code.Code, Into);
    Values.Reached.reset();
    if (Code.To >= Stmt::Return) {
      Into.Hazards.push_back({Hazard::Reordering,
                              !Source.Rules.ShortCircuits ? "the jump"
                              : Code.To == Stmt::Return   ? "the 'return'"
                                                          : "the 'goto'",
                              Code.Line, Rule::EarlyExit});
      return;
    }
    Into.Skips =
        Code.To == Stmt::Continue || !Breaks || !Breaks->Code->TakesBreaks;
    if (Code.To == Stmt::Break && Breaks && !Breaks->BreakLine)
      Breaks->BreakLine = Code.Line;
  }

  void branch(Node &Into) {
    const Stmt &Code = *Into.Code;
    Into.Kind = Node::Branch;
    for (const ExprPtr &Each : expressionsOf(Code))
      Values.forget(assignedIn(*Each));
    effects(Code.Code, Into);
    effects(Code.Test, Into);
    Facts Outcomes[] = {Values.factsOf(Code.Test, true),
                        Values.factsOf(Code.Test, false)};
    Into.Test = Values.conditionOf(Code.Test);
    auto Reached = std::exchange(Values.Reached, std::nullopt);
    for (auto [Number, Known] : llvm::enumerate(Outcomes)) {
      llvm::append_range(Into.Assumes, Known.Assumes);
      if (Number == Into.Blocks.size())
        continue;
      Into.Blocks[Number].Holds = Known.Holds;
      arm(Number, Into);
    }
    Values.forget(assignedIn(Code));
    if (!mayLeave(Into))
      Values.Reached = std::move(Reached);
    if (Code.Blocks.size() > 1 || Code.body().size() != 1 ||
        Code.body()[0].Is != Stmt::Jump || Code.body()[0].To != Stmt::Continue)
      return;
    Into.Ensures = Outcomes[1].Holds;
    if (isLocalArithmetic(Into, Into.Accesses) && !Into.Sealed)
      Into.Kind = Node::Filter;
  }

  void scope(Node &Into) {
    Into.Kind = Node::Scope;
    if (Into.Code->Code)
      Values.forget(assignedIn(*Into.Code->Code));
    effects(Into.Code->Code, Into);
    children(Into.Code->Blocks[0], Into, Into.Blocks[0]);
  }

  /// Also for a loop without a counter, and for a construct, which one thread
  /// may run and another not.
  void opaque(Node &Into) {
    const Stmt &Code = *Into.Code;
    Values.forget(assignedIn(Code));
    effects(Code.Head.Init, Into);
    effects(Code.Head.Start, Into);
    bool Runs = Code.Is == Stmt::Construct &&
                llvm::all_of(Code.Pragmas, [](auto &Each) {
                  return Each.Understood && Each.Is != Pragma::Exclusive;
                });
    auto Reached = Values.Reached;
    if (!Runs)
      Values.Reached.reset();
    for (const ExprPtr &Each : {Code.Code, Code.Head.End, Code.Head.Stride,
                                Code.Test, Code.Head.Increment})
      effects(Each, Into, /*Conditional=*/true);
    if (Code.Head.Counter)
      Into.Accesses.push_back(
          Source.Symbols[Source.counterOf(Code.Head.Counter)].Memory[0]);
    llvm::SaveAndRestore Target(
        Breaks, Code.Is == Stmt::Loop || Code.TakesBreaks ? &Into : Breaks);
    llvm::SaveAndRestore InWhere(Masked, Masked || Code.Is == Stmt::Where);
    for (size_t Number = 0; Number < Into.Blocks.size(); ++Number)
      arm(Number, Into);
    Values.Reached = mayLeave(Into) ? std::nullopt : Reached;
  }

  void loop(Node &Into) {
    const Stmt &Code = *Into.Code;
    const LoopHead &Head = Code.Head;
    Into.Fixed = whyUncounted(Values, Code);
    if (!Into.Fixed.empty())
      return opaque(Into);
    Into.Kind = Node::Loop;
    // A copy of the loop would evaluate its limits after the body has run.
    Values.forget(assignedIn(Code));
    for (const ExprPtr &Each : {Head.Start, Head.End, Head.Stride})
      effects(Each, Into);
    std::vector<IntegerValue> Starts = startsOf(Values, Code);
    std::optional<IntegerValue> Start = listedStartOf(Values, Code, Starts);
    SymbolId Counter = Source.counterOf(Head.Counter);
    Values.Counters[Head.Counter.get()] = Counter;
    Values.Bound.Integers[Head.Counter.get()] = {Polynomial::symbol(Counter)};
    bool WasHidden = Made.Hidden.count(Head.Counter.get());
    effects(Code.Test, Into);
    if (!WasHidden)
      Made.Hidden.erase(Head.Counter.get());
    Into.Mentions.erase(Counter);
    findLimits(Values, Starts, Into);
    if (Start && (Into.Bounds.Lower.empty() || Into.Bounds.Upper.empty()))
      findListedLimits(Values, *Start, Into);
    // A variable that other code of the region uses or declares must stay in
    // order with it.
    const Access &Write = Source.Symbols[Counter].Memory[0];
    if (Made.Stray.count(Head.Counter.get()) && !Head.Declares)
      Into.Accesses.emplace_back(Write).Line = Code.Line;
    if (Head.Counter->Exposed ||
        (Head.Counter->Shared && Source.Changed.Anything))
      Made.Hidden.insert(Head.Counter.get());
    auto Reached = Values.Reached;
    enterLoop(Source, Into, Values.Reached);
    llvm::SaveAndRestore Target(Breaks, &Into);
    arm(0, Into);
    if (Into.BreakLine) {
      Into.Bounds.farLimits().clear();
      Into.Bounds.Listed.reset();
      Into.Fixed = std::string("can end early, at the ") +
                   (Source.Rules.ShortCircuits ? "'break'" : "EXIT") +
                   " on line " + std::to_string(Into.BreakLine);
    } else if (Into.Sealed) {
      Into.Fixed = "has parts that come from a macro";
    } else if (!Head.History.Final.empty()) {
      Into.Fixed = Head.History.Final;
    }
    Values.Reached = mayLeave(Into) ? std::nullopt : Reached;
    Values.Counters.erase(Head.Counter.get());
    Values.forget({Head.Counter.get()});
  }

  const Region &Source;
  Analysis &Made;
  ValueModel Values;
  EffectState State;
  /// What a `break` leaves.
  Node *Breaks = nullptr;
  /// Assignments change only some elements.
  bool Masked = false;
  std::set<StorageId> Loaded;
};

} // namespace

Analysis::Analysis(const Region &Source, std::shared_ptr<const Stmt> Given)
    : Tree(std::move(Given)) {
  VariableSet Counting;
  findStrayUses(*Tree, Counting, Stray);
  while (NodeBuilder(Source, *this).run()) {
    Top = {};
    Invariants.clear();
    Hidden.clear();
    HiddenSymbols.clear();
    SymbolAt.clear();
    Unsure.clear();
    Inlined.clear();
    if (!Source.isStarted())
      Source.forget();
  }
}

} // namespace loopsmith::assist
