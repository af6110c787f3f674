// Only pointers, targets and equivalenced variables are Exposed. Other names
// for the same memory are found in Aliases.cpp.

#include "assist/fortran/Values.h"

#include "assist/nest/Aliasing.h"

#include "assist/fortran/PointerTests.h"

#include "llvm/ADT/StringExtras.h"

namespace loopsmith::assist::fortran {

/// A name has at most 63 characters.
constexpr size_t LongestStem = 50;

bool NestContext::isNameTaken(StringRef Name) const {
  return Spellings.count(Name.lower());
}

std::string NestContext::freshName(std::string Name) const {
  while (isNameTaken(Name))
    Name += '_';
  return Name;
}

Values::Values(const NestContext &Context, Nest &Result, bool HasSideEffects)
    : HasSideEffects(HasSideEffects), Context(Context), Result(Result) {
  for (const Tree *Each : Context.Statements) {
    llvm::append_range(Written, writtenIn(*Each));
    Each->forEachName([&](const Tree &Name) {
      if (Name.Means->Is == Entity::Variable)
        LocalNames.try_emplace(Name.Means, Name.Text);
    });
  }
  findAliases();
}

void Values::forget(const Tree &Code) {
  for (const Path &Each : writtenIn(Code))
    if (auto Found = Bound.find(Each[0]); Found != Bound.end()) {
      // Nothing may define a loop's variable, though it can be passed.
      std::optional<SymbolId> Id = Found->second.asSymbol();
      if (!Id || !Result.isCounter(*Id) ||
          Result.Symbols[*Id].Memory[0].Target != storage(*Each[0]))
        Bound.erase(Found);
    }
}

std::string Values::spelling(const Entity &Named) const {
  // A USE statement may have renamed it.
  std::string Name =
      LocalNames.count(&Named) ? LocalNames.lookup(&Named) : Named.Name;
  auto Found = Context.Spellings.find(Name);
  return Found == Context.Spellings.end() ? Name : Found->second;
}

std::string Values::spelling(const Tree &Code) const {
  std::optional<Span> Whole = Context.File.Source.spanOf(Code);
  std::string Text = Whole ? Context.File.Source.slice(*Whole).Characters : "";
  std::vector<StringRef> Lines;
  for (StringRef Each : llvm::split(Text, '\n'))
    Lines.push_back(Each.trim());
  std::string Joined =
      llvm::join(Lines, Context.File.Source.FixedForm ? "" : " ");
  StringRef First = StringRef(Joined).take_while(
      [](char C) { return llvm::isAlnum(C) || C == '_'; });
  auto Usual = Context.Spellings.find(First.lower());
  if (Usual != Context.Spellings.end() && Code.First.From == Origin::Typed)
    Joined.replace(0, First.size(), Usual->second);
  return Joined;
}

unsigned Values::lineOf(const Tree &Code) const {
  return Code.First.From == Origin::Elsewhere
             ? Line
             : Context.File.Source.lineAt(Code.First.Offset);
}

StorageId Values::addStorage(const std::string &Key, const Storage &New) {
  auto [Entry, IsNew] = StoragesByKey.try_emplace(Key, Result.Storages.size());
  if (IsNew)
    Result.Storages.push_back(New);
  return Entry->second;
}

static std::string typeLike(const Entity &Named, const std::string &Name) {
  const char *Type = Named.Type == Entity::Integer   ? "integer"
                     : Named.Type == Entity::Real    ? "real"
                     : Named.Type == Entity::Complex ? "complex"
                     : Named.Type == Entity::Logical ? "logical"
                                                     : nullptr;
  return Type ? Type + ("(kind(" + Name + "))") : "";
}

StorageId Values::storage(const Entity &Variable) {
  std::string Key = llvm::utostr(reinterpret_cast<uintptr_t>(&Variable));
  if (auto Found = StoragesByKey.find(Key); Found != StoragesByKey.end())
    return Found->second;
  Storage New;
  New.Name = spelling(Variable);
  bool IsAlias = Variable.Pointer || Variable.Equivalenced ||
                 Variable.Foreign || (Variable.Target && Variable.Dummy);
  New.Kind = IsAlias ? Storage::Pointee : Storage::Variable;
  New.Exposed = IsAlias || Variable.Target;
  New.LiveAfter = Context.Owner.isReadAfter(Variable, Context.Statements);
  if (!New.LiveAfter && !Variable.Allocatable &&
      llvm::is_contained(Written, Path{&Variable}))
    New.TypeName = typeLike(Variable, New.Name);
  New.Renamable = New.Expandable = !New.TypeName.empty();
  return addStorage(Key, New);
}

/// Lets a guard ask where the array or number \p Name lies, wherever the nest
/// is sure to use it.
void Values::addAddress(StorageId Id, const Tree &Designator,
                        const Tree &Name) {
  const Entity &Named = *Name.Means;
  Tree Whole;
  Whole.First = selectorsOf(Designator)[0].Name->First;
  Whole.Last = Name.Last;
  Storage &Place = Result.Storages[Id];
  if ((!Named.Pointer && !Named.Target) || Named.Type > Entity::Complex ||
      Named.AssumedSize || Named.Foreign ||
      isNameOfOverlapTests(selectorsOf(Designator)[0].Name->Text) ||
      Place.Kind == Storage::Unknown || !Context.File.Source.typed(Whole))
    return;
  Place.Address = spelling(Whole);
  Place.HasDescriptor = Named.Rank > 0;
  Evaluation Steps;
  Steps.MayTrap = Named.Pointer || Named.Allocatable || Named.Optional;
  Place.Pointer = addSymbol("c_loc(" + Place.Address + ")", std::move(Steps));
  Result.Symbols[*Place.Pointer].Kind = Symbol::Pointer;
}

Access Values::access(const Tree &Designator, Access::Action Does) {
  std::vector<Selector> Selectors = selectorsOf(Designator);
  const Entity &Base = *Selectors[0].Name->Means;
  const Entity &Last = *Selectors.back().Name->Means;
  Access Made;
  Made.Does = Does;
  Made.Target = storage(Base);
  std::string Way;
  for (const Selector &Each : Selectors) {
    const Entity &Named = *Each.Name->Means;
    Way += Each.Name->Text + "%";
    if (&Named != &Base && Named.Pointer) {
      // Which pointer this is depends on subscripts, if there were any.
      bool IsOne = llvm::all_of(
          ArrayRef(Selectors.data(), &Each),
          [](const Selector &Before) { return !Before.Name->Means->Rank; });
      Storage Pointee;
      Pointee.Kind = IsOne ? Storage::Pointee : Storage::Unknown;
      Pointee.Name = Way.substr(0, Way.size() - 1);
      Made.Target = addStorage(IsOne ? Way : "unknown", Pointee);
      Made.Subscripts.clear();
      Made.Dimensions.clear();
    } else if (&Named != &Base && !Named.Parent) {
      Made.Subscripts.emplace_back(
          FieldNumbers.try_emplace(&Named, FieldNumbers.size()).first->second);
    }
    auto Section = Sections.find(&Designator);
    for (int Dimension = Named.Rank; Dimension-- > 0;)
      Made.Subscripts.push_back(
          Section != Sections.end() && &Each == &Selectors.back()
              ? Section->second[Dimension]
          : Each.Subscripts.empty() ? std::nullopt
                                    : integer(*Each.Subscripts[Dimension]));
    addDimensions(Designator, Each, Made);
  }
  if (Result.Storages[Made.Target].Kind == Storage::Unknown)
    Made.Subscripts.clear();
  if (Selectors.size() == 1 || Last.Pointer)
    addAddress(Made.Target, Designator, *Selectors.back().Name);
  bool IsNumber = Last.Type <= Entity::Complex;
  Made.IsReal = IsNumber && Last.Type != Entity::Integer;
  Made.IsComplex = Last.Type == Entity::Complex;
  bool HasSureKind =
      !Context.File.MovesData && !Context.File.Builds.changeConstants();
  if (IsNumber && !Base.Equivalenced && !Base.Foreign)
    Made.TypeClass = (Made.IsReal ? "real" : "integer") +
                     llvm::itostr(HasSureKind ? Last.Kind : 0);
  if (IsNumber)
    Made.Bits = Last.Kind * (Last.Type == Entity::Complex ? 16 : 8);
  if (Selectors.size() == 1 && rankOf(Designator) == 0)
    Made.TypeName = typeLike(Last, spelling(*Selectors[0].Name));
  Made.Text = spelling(Designator);
  Made.Line = lineOf(Designator);
  Made.SafeIf = Reached;
  return Made;
}

SymbolId Values::addSymbol(const std::string &Name, Evaluation Steps) {
  auto [Entry, IsNew] =
      SymbolsByName.try_emplace(packed(Name), Result.Symbols.size());
  if (IsNew) {
    Symbol &New = Result.Symbols.emplace_back();
    New.Name = Name;
    New.Memory = std::move(Steps.Loads);
    New.Bits =
        Steps.Bits ? std::min(Steps.Bits, 64U) : 8 * Context.File.IntegerKind;
    New.TypeName = int(New.Bits) == 8 * Context.File.IntegerKind
                       ? "integer"
                       : "integer(" + llvm::utostr(New.Bits / 8) + ")";
  }
  Symbol &Found = Result.Symbols[Entry->second];
  if (!Found.SafeIf)
    Found.SafeIf = Steps.MayTrap ? Reached : std::vector<Polynomial>();
  return Entry->second;
}

SymbolId Values::addCounter(const Entity *Variable, std::string Name,
                            unsigned At, unsigned Bits) {
  Symbol New;
  New.Kind = Symbol::Counter;
  New.Name = std::move(Name);
  int Kind = Variable ? Variable->Kind
                      : std::max<int>(Context.File.IntegerKind, Bits / 8);
  New.Bits = 8 * Kind;
  New.TypeName = Kind == Context.File.IntegerKind
                     ? "integer"
                     : "integer(" + llvm::itostr(Kind) + ")";
  auto Add = [&](Symbol Made, const Entity *Own) {
    Storage Local;
    Local.Name = Made.Name;
    Local.DeclaredInside = true;
    Local.Exposed = Local.LiveAfter = false;
    Access &Write = Made.Memory.emplace_back();
    Write.Does = Access::Write;
    Write.Target =
        Own ? storage(*Own) : addStorage("counter " + Made.Name, Local);
    Write.Overwrites = true;
    Write.Text = Made.Name;
    Write.Line = At;
    Result.Storages[Write.Target].Renamable = false;
    Result.Symbols.push_back(std::move(Made));
    return SymbolId(Result.Symbols.size() - 1);
  };
  Symbol Strips = New;
  Strips.Name = Context.freshName(New.Name.substr(0, LongestStem) + "_tile");
  // In another build, the variable may have another kind.
  Strips.DeclaredAs = Variable && !Variable->Implicit &&
                              !Variable->InConstruct &&
                              Context.File.Builds.changeConstants()
                          ? typeLike(*Variable, New.Name)
                          : New.TypeName;
  New.TileCounter = Add(Strips, nullptr);
  if (!Variable)
    New.DeclaredAs = New.TypeName;
  New.HiddenUses =
      Variable && !Context.Owner.isSheltered(*Variable) &&
      (HasSideEffects || Result.Storages[storage(*Variable)].Exposed);
  return Add(New, Variable);
}

/// With \p ShapeOnly, the elements of the last selector may change.
bool Values::isSteady(ArrayRef<Selector> Selectors, bool ShapeOnly,
                      Evaluation &Steps) {
  const Entity &Base = *Selectors[0].Name->Means;
  if (Base.Is == Entity::Variable && HasSideEffects &&
      (!Context.Owner.isSheltered(Base) || Base.Saved ||
       (!ShapeOnly && !Base.IntentIn && Context.Memory.mayBeGlobal(Base))))
    return false;
  Path Read;
  for (const Selector &Each : Selectors) {
    const Entity &Named = *Each.Name->Means;
    if (!Named.Parent)
      Read.push_back(&Named);
    Steps.MayTrap |= Named.Pointer || Named.Allocatable || Named.Optional ||
                     !Each.Subscripts.empty();
    Evaluation Inner;
    if (Named.Volatile || (HasSideEffects && Named.Pointer) ||
        !llvm::all_of(Each.Subscripts,
                      [&](const Tree *S) { return isInvariant(*S, Inner); }))
      return false;
    llvm::append_range(Steps.Loads, Inner.Loads);
  }
  // Only an assignment to the whole of an allocatable array changes its shape.
  if (ShapeOnly && !HasSideEffects) {
    bool Reshapes = false;
    for (const Tree *Each : Context.Statements)
      Each->walk([&](const Tree &Code) {
        std::vector<Selector> Target =
            Code.is("Variable") ? selectorsOf(Code) : std::vector<Selector>();
        Reshapes |= !Target.empty() && Target.back().Subscripts.empty() &&
                    Target.back().Name->Means == Read.back() &&
                    Read.back()->Allocatable;
        return true;
      });
    return !Reshapes;
  }
  return llvm::none_of(Written, [&](const Path &Write) {
    return Write.size() <= Read.size() &&
           std::equal(Write.begin(), Write.end(), Read.begin());
  });
}

/// Also tests that \p Value is one integer.
bool Values::isInvariant(const Tree &Value, Evaluation &Steps) {
  if (std::vector<Selector> Found = selectorsOf(Value); !Found.empty()) {
    const Entity &Last = *Found.back().Name->Means;
    if (Last.Type != Entity::Integer || rankOf(Value) != 0 ||
        Bound.count(&Last) || !isSteady(Found, false, Steps))
      return false;
    Steps.Bits = std::max<unsigned>(Steps.Bits, 8 * Last.Kind);
    if (Found[0].Name->Means->Is == Entity::Variable)
      Steps.Loads.push_back(access(Value, Access::Read));
    return true;
  }
  if (Value.is("IntLiteralConstant"))
    return Value.Parts.empty();
  StringRef Intrinsic = Value.is("Primary") ? "" : pureIntrinsicOf(Value);
  ArrayRef<Tree> Operands =
      ArrayRef(Value.Parts).drop_front(!Intrinsic.empty());
  if (llvm::is_contained({"size", "lbound", "ubound"}, Intrinsic)) {
    const Tree &First = Operands.consume_front();
    std::vector<Selector> Array = selectorsOf(First.Parts.back());
    if (Array.empty() || rankOf(Value) != 0 || Operands.size() > 1 ||
        !isSteady(Array, true, Steps))
      return false;
  } else if (!llvm::is_contained({"min", "max", "mod", "modulo", "abs"},
                                 Intrinsic) &&
             !Value.isOneOf({"Primary", "ActualArgSpec", "Expr::Parentheses",
                             "Expr::Add", "Expr::Subtract", "Expr::Multiply",
                             "Expr::Divide", "Expr::Power", "Expr::Negate"})) {
    return Value.is("Keyword");
  }
  if (Value.is("Expr::Divide") || Intrinsic.starts_with("mod"))
    Steps.MayTrap |= !integer(Value.Parts.back().is("ActualArgSpec")
                                  ? Value.Parts.back().Parts.back()
                                  : Value.Parts.back())
                          .value_or(0)
                          .asConstant()
                          .value_or(0);
  return llvm::all_of(
      Operands, [&](const Tree &Each) { return isInvariant(Each, Steps); });
}

/// Whether \p Value is all that one macro without arguments stands for, and
/// needs no parentheses.
static bool isWholeMacro(const NestContext &Context, const Tree &Value) {
  size_t At = Value.First.Offset;
  if (Value.First.From != Origin::Macro || Value.Last.From != Origin::Macro ||
      Value.Last.Offset != At ||
      !Value.isOneOf({"Primary", "Expr::Parentheses"}) ||
      Context.File.Source.text(*Context.File.Source.spanOf(Value))
          .contains('('))
    return false;
  auto IsOfMacro = [&](Origin Place) {
    return Place.From == Origin::Macro && Place.Offset == At;
  };
  bool IsAll = true;
  for (const Tree *Statement : Context.Statements)
    Statement->walk([&](const Tree &Each) {
      bool Starts = IsOfMacro(Each.First), Ends = IsOfMacro(Each.Last);
      IsAll &= &Each == &Value || !(Starts && Ends);
      return &Each != &Value;
    });
  return IsAll;
}

std::optional<SymbolId> Values::invariant(const Tree &Value) {
  Evaluation Steps;
  if (!(Context.File.Source.typed(Value) || isWholeMacro(Context, Value)) ||
      !isInvariant(Value, Steps) || Value.part("IntLiteralConstant"))
    return std::nullopt;
  bool IsPrimary = Value.isOneOf({"Primary", "Expr::Parentheses"});
  SymbolId Id =
      addSymbol(IsPrimary ? spelling(Value) : "(" + spelling(Value) + ")",
                std::move(Steps));
  Symbol &Found = Result.Symbols[Id];
  if (const Entity *Named = entityOf(Value))
    Found.Known = Named->Value;
  if (selectorsOf(Value).empty() && pureIntrinsicOf(Value) != "size")
    Found.Kind = Symbol::Derived;
  return Id;
}

/// Whether a default integer may be too small for a bound of \p Array.
static bool mayBeLong(const ParsedFile &File, const Entity &Array,
                      unsigned Dimension) {
  if (File.IntegerKind >= 8)
    return false;
  std::optional<int64_t> Lower = Array.Lower[Dimension],
                         Upper = Array.Upper[Dimension];
  if (Lower && Upper)
    return !llvm::isInt<32>(*Lower) || !llvm::isInt<32>(*Upper);
  return Array.OpenShape || llvm::any_of(File.Entities, [](const Entity &Each) {
           return Each.Type == Entity::Integer && Each.Kind >= 8;
         });
}

std::optional<Polynomial> Values::bound(const Tree &Array, StringRef Which,
                                        unsigned Dimension) {
  std::vector<Selector> Selectors = selectorsOf(Array);
  Selectors.back().Subscripts.clear();
  const Tree &Name = *Selectors.back().Name;
  bool StartsAtOne = Name.Means->Lower[Dimension] == 1 &&
                     !Name.Means->Allocatable && !Name.Means->Pointer &&
                     !Context.File.Builds.changeConstants();
  if (StartsAtOne && Which == "lbound")
    return 1;
  // That is how a user would name it, and it can be specialized.
  if (StartsAtOne && Name.Means->OpenShape)
    Which = "size";
  Tree Whole;
  Whole.First = Array.First;
  Whole.Last = Name.Last;
  Evaluation Steps;
  if (!Context.File.Source.typed(Whole) || !isSteady(Selectors, true, Steps) ||
      Context.Owner.hidesIntrinsic(Which))
    return std::nullopt;
  bool IsLong = mayBeLong(Context.File, *Name.Means, Dimension);
  if (IsLong)
    Steps.Bits = 64;
  SymbolId Id = addSymbol((Which + "(" + spelling(Whole) + "," +
                           Twine(Dimension + 1) + (IsLong ? ",kind=8)" : ")"))
                              .str(),
                          std::move(Steps));
  if (Which != "size")
    Result.Symbols[Id].Kind = Symbol::Derived;
  return Polynomial::symbol(Id);
}

/// A macro that is one number stays a symbol, like a named constant.
std::optional<Polynomial> Values::literal(const Tree &Value) {
  int64_t Number = 0;
  if (StringRef(Value.Parts[0].Text).getAsInteger(10, Number))
    return std::nullopt;
  if (Value.First.From == Origin::Typed)
    return Number;
  if (!isWholeMacro(Context, Value))
    return std::nullopt;
  SymbolId Id = addSymbol(spelling(Value), {});
  Result.Symbols[Id].Known = Number;
  return Polynomial::symbol(Id);
}

std::optional<Polynomial> Values::integer(const Tree &Value) {
  if (auto Found = Bound.find(entityOf(Value)); Found != Bound.end())
    return Found->second;
  if (Value.is("Primary") && Value.part("IntLiteralConstant"))
    return literal(Value);
  if (Value.isOneOf({"Expr::Parentheses", "Expr::UnaryPlus", "Expr::Negate",
                     "Expr::Add", "Expr::Subtract", "Expr::Multiply"}) &&
      !isWholeMacro(Context, Value)) {
    std::optional<Polynomial> Left = integer(Value.Parts[0]);
    std::optional<Polynomial> Right =
        Value.Parts.size() > 1 ? integer(Value.Parts[1]) : Polynomial(0);
    if (!Left || !Right)
      return std::nullopt;
    Polynomial Sum = Value.is("Expr::Negate")     ? -*Left
                     : Value.is("Expr::Subtract") ? *Left - *Right
                     : Value.is("Expr::Multiply") ? *Left * *Right
                                                  : *Left + *Right;
    if (!Sum.valid() || cancelsExposedSymbol(Result, *Left, *Right, Sum))
      return std::nullopt;
    return Sum;
  }
  if (std::optional<SymbolId> Id = invariant(Value))
    return Polynomial::symbol(*Id);
  return std::nullopt;
}

Condition Values::condition(const Tree &Test) {
  auto Negated = [](Condition Inner) {
    return Condition{Condition::Not, {}, {}, {std::move(Inner)}};
  };
  if (Test.is("Expr::Parentheses"))
    return condition(Test.Parts[0]);
  if (Test.is("Expr::NOT"))
    return Negated(condition(Test.Parts[0]));
  if (Test.isOneOf({"Expr::AND", "Expr::OR"}))
    return {Test.is("Expr::AND") ? Condition::All : Condition::Any,
            {},
            {},
            {condition(Test.Parts[0]), condition(Test.Parts[1])}};
  if (!Test.isOneOf({"Expr::LT", "Expr::LE", "Expr::GT", "Expr::GE", "Expr::EQ",
                     "Expr::NE"}))
    return {};
  std::optional<Polynomial> Left = integer(Test.Parts[0]);
  std::optional<Polynomial> Right = integer(Test.Parts[1]);
  if (!Left || !Right ||
      cancelsExposedSymbol(Result, *Left, *Right, *Left - *Right))
    return {};
  Condition Found{
      Test.isOneOf({"Expr::EQ", "Expr::NE"}) ? Condition::Zero
                                             : Condition::NonNegative,
      Test.isOneOf({"Expr::GT", "Expr::LE"}) ? *Right - *Left : *Left - *Right};
  return Test.isOneOf({"Expr::NE", "Expr::LT", "Expr::GT"}) ? Negated(Found)
                                                            : Found;
}

} // namespace loopsmith::assist::fortran
