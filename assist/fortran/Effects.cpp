// Only code that is listed here as understood is free of hazards.

#include "assist/fortran/Effects.h"

#include "assist/fortran/MpiCalls.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist::fortran {

namespace {

class EffectWalker {
public:
  EffectWalker(EffectState &State, Node &Into, bool Masked)
      : State(State), Model(State.Model), Source(State.Context.File.Source),
        Into(Into), Masked(Masked) {}

  void visit(const Tree &Code) {
    if (Code.is("AssignmentStmt"))
      return assignment(Code);
    // It changes nothing but what it is given.
    llvm::SaveAndRestore Known(
        InMessage,
        isMessage(Code) || (InMessage && !Code.is("FunctionReference")));
    if (Code.isOneOf({"Primary", "Variable", "Name", "StructureComponent",
                      "ArrayElement"}) &&
        !selectorsOf(Code).empty())
      return Code.is("Primary") ? read(Code) : write(Code);
    if (Code.is("Keyword") || Code.Kind.ends_with("LiteralConstant") ||
        (Code.is("Name") && IsHead))
      return;
    if (std::optional<SymbolId> Id = extentIn(Code))
      return Into.MayTrap = true, noteSymbol(Code, *Id);
    bool Calls = Code.is("FunctionReference");
    llvm::SaveAndRestore Constants(Sealed,
                                   Sealed || Calls || Code.is("Expr::Power"));
    llvm::SaveAndRestore Names(IsHead, Code.Kind.ends_with("Stmt"));
    llvm::SaveAndRestore Unsure(
        Masked, Masked || Code.isOneOf({"WhereStmt", "Expr::AND", "Expr::OR"}));
    Into.MayTrap |= Calls || Code.isOneOf({"Expr::Divide", "Expr::Power"});
    Into.RoundsInVectors |= roundsInVectors(Code);
    if (Calls ? !isPureCall(Code) : !isUnderstood(Code))
      sideEffect(Code);
    bool Asks = Calls && mayAskForAbsent(Code);
    auto Reached =
        Asks ? std::exchange(Model.Reached, std::nullopt) : std::nullopt;
    if (Calls || Code.is("CallStmt"))
      if (const Tree &Callee = Code.Parts[0]; !Callee.is("Name"))
        visit(Callee);
    for (const Tree &Part :
         llvm::drop_begin(Code.Parts, Calls || Code.is("CallStmt"))) {
      visit(Part);
      Sealed |= Code.is("Expr::Divide");
    }
    if (Asks && Into.Hazards.empty())
      Model.Reached = Reached;
  }

private:
  /// gfortran uses glibc's vector math with no flag that asks for it.
  bool roundsInVectors(const Tree &Code) {
    if (State.Context.File.BuiltWith == Compiler::Flang)
      return false;
    if (Code.is("Expr::Power"))
      return !Model.integer(Code.Parts[1]);
    StringRef Name = pureIntrinsicOf(Code);
    return Code.is("FunctionReference") && Name != "exponent" &&
           (Name.empty() ||
            llvm::any_of(ArrayRef<StringRef>{"sin", "cos", "tan", "exp", "log",
                                             "erf", "hypot"},
                         [&](StringRef Part) { return Name.contains(Part); }));
  }

  /// `size(a, 1)` and the like read no element.
  std::optional<SymbolId> extentIn(const Tree &Code) {
    if (!Code.is("Primary") ||
        !llvm::is_contained({"size", "lbound", "ubound"},
                            pureIntrinsicOf(Code)) ||
        mayAskForAbsent(Code) ||
        StringRef(Model.spelling(Code)).contains_insensitive("kind"))
      return std::nullopt;
    return Model.invariant(Code);
  }

  /// `present(x)` and the like run even if `x` is not there.
  static bool mayAskForAbsent(const Tree &Call) {
    bool Found = llvm::is_contained(
        {"allocated", "kind", "len", "huge", "tiny", "epsilon"},
        pureIntrinsicOf(Call));
    Call.forEachName([&](const Tree &Name) { Found |= Name.Means->Optional; });
    return Found;
  }

  static bool isUnderstood(const Tree &Code) {
    if (Code.Kind.starts_with("Expr::"))
      return !Code.Kind.starts_with("Expr::Defined") &&
             !Code.is("Expr::PercentLoc");
    return Code.Kind.starts_with("Case") ||
           Code.isOneOf({"Statement", "Primary", "ActualArgSpec",
                         "SubscriptTriplet", "SubstringRange", "ContinueStmt",
                         "NonLabelDoStmt", "LoopControl", "EndDoStmt",
                         "SelectCaseStmt", "EndSelectStmt", "Default",
                         "WhereStmt", "WhereConstructStmt", "ElsewhereStmt",
                         "MaskedElsewhereStmt", "EndWhereStmt"});
  }

  void sideEffect(const Tree &Code, const Twine &What) {
    Into.Hazards.push_back(
        {Hazard::Reordering, What.str(), Model.lineOf(Code), "side-effect"});
    State.HasSideEffects |= !InMessage;
    Sealed = true;
    Model.Reached.reset();
  }

  void sideEffect(const Tree &Code) {
    const Tree *Name = Code.is("Name") ? &Code : Code.part("Name");
    if (Code.isOneOf({"CallStmt", "FunctionReference"}) && Name)
      return sideEffect(Code, "the call to '" + Name->Text + "'");
    if (Code.is("Name"))
      return sideEffect(Code, "'" + Name->Text + "', which is not understood,");
    sideEffect(Code, Code.Kind.ends_with("Stmt") ? "the statement"
                                                 : "the expression");
  }

  bool noteUse(const Tree &Code, Text::Use::Role Is, unsigned Id) {
    std::optional<Span> Typed = Source.typed(Code);
    if (!Typed)
      return false;
    StringRef Before = Source.text({0, Typed->Begin}).rtrim(' ');
    StringRef After = Source.text({Typed->End, Source.Bytes.size()}).ltrim(' ');
    bool Enclosed = StringRef("(,:").contains(Before.back()) &&
                    !After.empty() && StringRef("),:").contains(After.front());
    State.Uses.push_back({Is, Typed->Begin, Typed->End - Typed->Begin, Id,
                          false, Enclosed, Sealed});
    return true;
  }

  void noteSymbol(const Tree &Code, SymbolId Id) {
    Into.Mentions.insert(Id);
    // Compilers reject a constant subscript that is out of range, even where it
    // is never reached.
    llvm::SaveAndRestore Constants(
        Sealed,
        Sealed || (InSubscript &&
                   (!Model.Reached ||
                    llvm::any_of(*Model.Reached, [&](const Polynomial &Test) {
                      return llvm::is_contained(Test.symbols(), Id);
                    }))));
    if (!noteUse(Code, Text::Use::Value, Id))
      State.Result.Symbols[Id].HiddenUses = true;
  }

  void read(const Tree &Code) {
    if (auto Found = State.Counters.find(entityOf(Code));
        Found != State.Counters.end())
      return noteSymbol(Code, Found->second);
    if (std::optional<SymbolId> Id = Model.invariant(Code))
      return noteSymbol(Code, *Id);
    record(Code, Access::Read);
  }

  void write(const Tree &Code) {
    if (auto Found = State.Counters.find(entityOf(Code));
        Found != State.Counters.end())
      State.Result.Symbols[Found->second].HiddenUses = true;
    record(Code, Access::Write);
  }

  void record(const Tree &Code, Access::Action Does) {
    std::vector<Selector> Selectors = selectorsOf(Code);
    const Entity &Last = *Selectors.back().Name->Means;
    llvm::SaveAndRestore Inside(InSubscript, true);
    for (const Selector &Each : Selectors) {
      for (const Tree *Subscript : Each.Subscripts)
        visit(*Subscript);
      Into.MayTrap |=
          Each.Name->Means->Optional || Each.Name->Means->Allocatable;
      if (Each.Name->Means->Volatile)
        sideEffect(Code, "the volatile '" + Each.Name->Text + "'");
    }
    if (Does == Access::Write && Last.CrayPointer)
      sideEffect(Code, "the change of the Cray pointer '" + Last.Name + "'");
    const Tree *Range = Code.find("SubstringRange");
    if (Range)
      visit(*Range);
    // Its operators and its assignment may be the user's procedures.
    if (Last.Type >= Entity::Derived)
      sideEffect(Code, "the use of all of '" + Model.spelling(Code) + "'");

    Access Made = Model.access(Code, Does);
    Storage &Base =
        State.Result.Storages[Model.storage(*Selectors[0].Name->Means)];
    Base.Renamable =
        Base.Renamable &&
        noteUse(*Selectors[0].Name, Text::Use::Variable, Made.Target);
    Made.Sure = !Masked;
    Made.Overwrites = Does == Access::Write && !Masked && !Range &&
                      &Code == Assigned && Made.Subscripts.empty() &&
                      Selectors.size() == 1;
    if (&Code == Assigned || &Code == Accumulated)
      Made.Combines = Combines;
    bool IsElement = Model.Sections.count(&Code) || rankOf(Code) == 0;
    if (!Made.Subscripts.empty() && IsElement && !Range &&
        noteUse(Code, Text::Use::Element, State.Spellings))
      Made.Spelling = State.Spellings++;
    Code.forEachName([&](const Tree &Name) {
      if (&Name != Selectors[0].Name && Name.Means->Is == Entity::Variable &&
          !State.Counters.count(Name.Means))
        Made.Names.insert(Model.storage(*Name.Means));
    });
    llvm::append_range(Into.Accesses,
                       Model.aliasesOf(*Selectors[0].Name->Means, Made));
    Into.Accesses.push_back(std::move(Made));
  }

  /// The term or factor of \p Value that is the same text as \p Target.
  const Tree *findOperand(const Tree &Value, const Tree &Target,
                          Access::Combination Kind) const {
    if (Value.is("Primary"))
      return Source.typed(Value) &&
                     StringRef(Model.spelling(Value))
                         .equals_insensitive(Model.spelling(Target))
                 ? &Value
                 : nullptr;
    if (Kind == Access::Sum ? !Value.isOneOf({"Expr::Add", "Expr::Subtract"})
                            : !Value.is("Expr::Multiply"))
      return nullptr;
    const Tree *Found = findOperand(Value.Parts[0], Target, Kind);
    return Found || Value.is("Expr::Subtract")
               ? Found
               : findOperand(Value.Parts[1], Target, Kind);
  }

  void assignment(const Tree &Code) {
    const Tree &Target = Code.Parts[0], &Value = Code.Parts[1];
    std::vector<Selector> Selectors = selectorsOf(Target);
    bool IsReal = !Selectors.empty() &&
                  Selectors.back().Name->Means->Type != Entity::Integer;
    // An integer that takes a real value is cut off at each step.
    bool Truncates = !IsReal && Value.find("RealLiteralConstant");
    Value.forEachName([&](const Tree &Name) {
      Truncates |= !IsReal && (Name.Means->Type == Entity::Real ||
                               Name.Means->Is == Entity::Intrinsic ||
                               Name.Means->Is == Entity::Other);
    });
    Assigned = &Target;
    for (Access::Combination Kind : {Access::Sum, Access::Product})
      if (!Accumulated && !Truncates && !Value.is("Primary")) {
        Accumulated = findOperand(Value, Target, Kind);
        if (Accumulated)
          Combines = Kind;
      }
    IsHead = false;
    visit(Value);
    visit(Target);
  }

  EffectState &State;
  Values &Model;
  const SourceLines &Source;
  Node &Into;
  bool Masked;
  /// A constant here could make an error of what never runs, or be defined.
  bool Sealed = false;
  /// A name that is no variable is that of a construct.
  bool IsHead = false, InMessage = false, InSubscript = false;
  const Tree *Assigned = nullptr, *Accumulated = nullptr;
  Access::Combination Combines = Access::Plain;
};

} // namespace

void recordEffects(EffectState &State, const Tree &Code, Node &Into,
                   bool Masked) {
  EffectWalker(State, Into, Masked).visit(Code);
}

} // namespace loopsmith::assist::fortran
