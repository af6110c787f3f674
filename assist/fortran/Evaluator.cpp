#include "assist/fortran/Evaluator.h"

#include "assist/fortran/Extents.h"

#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist::fortran {

Evaluator::Evaluator(const ParsedFile &File, const Allocations &Allocated,
                     const Tree &Owner)
    : File(File), Allocated(Allocated), Owner(Owner) {
  Owner.walk([&](const Tree &Each) {
    if (Each.is("Selector"))
      Aliased.insert(entityOf(Each.Parts[0]));
    return true;
  });
  if (File.Builds.changeConstants())
    File.Top.walk([&](const Tree &Each) {
      if (Each.isOneOf({"EntityDecl", "NamedConstantDef"}))
        if (const Entity *Named = Each.find("Name")->Means;
            Named && Named->Value)
          Definitions[Named] = &Each;
      return !Each.is("ExecutionPart");
    });
}

std::string Evaluator::settingOf(const Tree &Code) const {
  if (auto Found = Definitions.find(entityOf(Code));
      Found != Definitions.end()) {
    unsigned Line =
        File.Source.lineAt(Found->second->find("Name")->First.Offset);
    return File.Builds.keep({Line, Line}) ? "" : Found->first->LinkName;
  }
  if (!Code.is("Primary") || !Code.part("IntLiteralConstant") ||
      Code.First.From != Origin::Macro)
    return "";
  StringRef Name = StringRef(File.Source.Bytes)
                       .substr(Code.First.Offset)
                       .take_while(isWordCharacter);
  return File.Builds.macros().differs(Name) ? Name.str() : "";
}

const Tree *Evaluator::definitionOf(const Tree &Code) const {
  auto Found = Definitions.find(entityOf(Code));
  if (Found == Definitions.end())
    return nullptr;
  const Tree &Last = Found->second->Parts.back();
  return Last.is("Initialization")               ? Last.Parts.data()
         : Found->second->is("NamedConstantDef") ? &Last
                                                 : nullptr;
}

bool Evaluator::mayVary(const Tree &Code) const {
  const Tree *Definition = definitionOf(Code);
  return !settingOf(Code).empty() || (Definition && mayVary(*Definition)) ||
         llvm::any_of(Code.Parts, [&](auto &Each) { return mayVary(Each); });
}

Polynomial Evaluator::value(const Tree &Code) {
  // The array stays transposed in a build that sets another number. A size of
  // two or more is taken to stay so.
  if (std::string Name = settingOf(Code); !Name.empty()) {
    const Entity *Named = entityOf(Code);
    int64_t Here = Named ? Named->Value.value_or(0)
                         : value(Code.Parts[0]).asConstant().value_or(0);
    return Settings
        .try_emplace({Name, Here},
                     Proof.between(std::min<int64_t>(Here, 2), {}))
        .first->second;
  }
  if (const Tree *Given = definitionOf(Code); Given && mayVary(*Given))
    return isOfIntegers(*Given) ? value(*Given) : Proof.unknown();
  if (const Entity *Named = entityOf(Code))
    return Named->Value  ? *Named->Value
           : Named->Rank ? element(*Named)
                         : variable(*Named);
  if (int64_t Number = 0; Code.is("IntLiteralConstant") &&
                          !StringRef(Code.Text).getAsInteger(10, Number))
    return Number;
  if (std::vector<Selector> Found = selectorsOf(Code); !Found.empty())
    return element(*Found[0].Name->Means);
  if (Code.is("FunctionReference"))
    return intrinsic(Code);
  if (Code.is("ArrayConstructor"))
    return oneOf(Code);
  if (Code.isOneOf({"Primary", "SpecificationExpr", "ActualArgSpec", "AcValue",
                    "Expr::Parentheses", "Expr::UnaryPlus"}))
    return value(Code.Parts.back());
  if (Code.is("Expr::Negate"))
    return -value(Code.Parts[0]);
  if (!Code.isOneOf(
          {"Expr::Add", "Expr::Subtract", "Expr::Multiply", "Expr::Divide"}))
    return Proof.unknown();
  Polynomial A = value(Code.Parts[0]), B = value(Code.Parts[1]);
  return Code.is("Expr::Add")        ? A + B
         : Code.is("Expr::Subtract") ? A - B
         : Code.is("Expr::Multiply") ? A * B
                                     : Proof.quotient(A, B);
}

Fact Evaluator::outcome(const Tree &Test, bool Truth) {
  if (Test.isOneOf({"Expr::Parentheses", "Expr::NOT"}))
    return outcome(Test.Parts[0], Truth != Test.is("Expr::NOT"));
  if (Test.isOneOf({"Expr::AND", "Expr::OR"})) {
    Fact A = outcome(Test.Parts[0], Truth), B = outcome(Test.Parts[1], Truth);
    return Truth == Test.is("Expr::AND") ? A & B : A | B;
  }
  if (!Test.isOneOf({"Expr::LT", "Expr::LE", "Expr::GT", "Expr::GE", "Expr::EQ",
                     "Expr::NE"}) ||
      !isOfIntegers(Test))
    return {};
  Polynomial A = value(Test.Parts[0]), B = value(Test.Parts[1]);
  if (Test.isOneOf({"Expr::EQ", "Expr::NE"}))
    return Truth == Test.is("Expr::EQ") ? Fact::equal(A, B)
                                        : Fact::unequal(A, B);
  if (Truth == Test.isOneOf({"Expr::GT", "Expr::GE"}))
    std::swap(A, B);
  return Fact::atMost(A + (Truth == Test.isOneOf({"Expr::LT", "Expr::GT"})), B);
}

bool Evaluator::isOfIntegers(const Tree &Code) {
  bool Are = true;
  Code.walk([&](const Tree &Each) {
    if (llvm::is_contained({"size", "lbound", "ubound"}, pureIntrinsicOf(Each)))
      return false;
    if (Each.Means && Each.Means->Is == Entity::Intrinsic)
      Are &= llvm::is_contained({"min", "max", "mod", "modulo", "abs"},
                                Each.Means->Name);
    else if (Each.is("Name"))
      Are &= Each.Means && Each.Means->Type == Entity::Integer;
    Are &= !Each.Kind.ends_with("LiteralConstant") ||
           Each.is("IntLiteralConstant");
    return Are;
  });
  return Are;
}

Bounds Evaluator::bounds(ArrayRef<Selector> Array, int Number) {
  const Entity &Named = *Array.back().Name->Means;
  Path Way;
  for (const Selector &Each : Array)
    Way.push_back(Each.Name->Means);
  Bounds Found{Proof.unknown(), Proof.unknown()};
  bool CanChange = Named.Allocatable || Named.Pointer;
  if (Named.Pointer || (Fixed && (CanChange || !isInOwner(Named))))
    return Found;
  if (!CanChange) {
    auto [Entry, IsNew] = Declared.try_emplace({Way, Number}, Found);
    if (IsNew)
      declared(Named, Number, Entry->second);
    return Entry->second;
  }
  if (llvm::none_of(Array.drop_back(),
                    [](auto &Each) { return Each.Name->Means->Rank; }))
    Found = Now.Shapes.try_emplace({Way, Number}, Found).first->second;
  Now.Facts.push_back(allocated(Named, Number, Found));
  return Found;
}

bool Evaluator::isInOwner(const Entity &Named) const {
  const Entity *Procedure = procedureOf(Owner);
  return !Named.InModule && Named.Is == Entity::Variable &&
         (!Procedure || Named.Owner == Procedure->Name);
}

Polynomial Evaluator::variable(const Entity &Named) {
  auto [Entry, IsNew] = AtEntry.try_emplace(&Named);
  if (IsNew && isPlainInteger(Named) && !Aliased.count(&Named) &&
      !isAssignedUnread(File, Named.Name))
    Entry->second = Proof.unknown();
  if (!Entry->second)
    return Proof.unknown();
  if (Fixed) {
    if (!llvm::all_of(*Fixed, [&](const Entity *Array) {
          return Array->Allocatable
                     ? Allocated.staysWith(Named, *Array)
                     : !Named.Common && !Allocated.isWritten(Named);
        }))
      return Proof.unknown();
    Sizes.insert(&Named);
    if (Named.Public && !Named.Dummy)
      Premises.insert(Named.LinkName);
  }
  auto Found = Now.Values.find(&Named);
  return Found == Now.Values.end() ? *Entry->second : Found->second;
}

Polynomial Evaluator::oneOf(const Tree &List) {
  std::set<int64_t> All;
  for (const Tree &Each : List.Parts[0].Parts) {
    std::optional<int64_t> Number = value(Each).asConstant();
    if (!Number)
      return Proof.unknown();
    All.insert(*Number);
  }
  return All.empty() ? Proof.unknown()
                     : Proof.between(*All.begin(), *All.rbegin());
}

Polynomial Evaluator::element(const Entity &Array) {
  const Tree *Given = nullptr;
  if (Array.Is == Entity::Constant && Array.Type == Entity::Integer)
    File.Top.walk([&](const Tree &Each) {
      if (Each.is("EntityDecl") && Each.Parts[0].Means == &Array)
        Given = Each.part("Initialization");
      return !Given && !Each.is("ExecutionPart");
    });
  return Given && isOfIntegers(*Given) ? value(Given->Parts[0])
                                       : Proof.unknown();
}

Polynomial Evaluator::intrinsic(const Tree &Call) {
  StringRef Name = pureIntrinsicOf(Call);
  ArrayRef<Tree> Arguments = ArrayRef(Call.Parts).drop_front();
  if (llvm::is_contained({"size", "lbound", "ubound"}, Name))
    return inquiry(Name, Arguments);
  if (Arguments.empty() || Call.find("Keyword") || !isOfIntegers(Call))
    return Proof.unknown();
  Polynomial First = value(Arguments.consume_front());
  if (Name == "abs")
    return Proof.larger(First, -First);
  if (Name == "min" || Name == "max") {
    for (const Tree &Each : Arguments)
      First = Name == "min" ? Proof.smaller(First, value(Each))
                            : Proof.larger(First, value(Each));
    return First;
  }
  if (!Name.starts_with("mod") || Arguments.size() != 1)
    return Proof.unknown();
  return Proof.remainder(Name == "mod" ? First : Proof.between(0, {}),
                         value(Arguments[0]));
}

Polynomial Evaluator::inquiry(StringRef Name, ArrayRef<Tree> Arguments) {
  const Tree *Keyword =
      Arguments.size() == 2 ? Arguments[1].part("Keyword") : nullptr;
  if (Arguments.size() != 2 || (Keyword && Keyword->Parts[0].Text != "dim"))
    return Proof.unknown();
  const Entity *Array = wholeArrayOf(Arguments[0].Parts.back());
  int64_t Number = value(Arguments[1]).asConstant().value_or(0);
  if (!Array || Number < 1 || Number > Array->Rank)
    return Proof.unknown();
  auto [Lower, Upper] =
      bounds(selectorsOf(Arguments[0].Parts.back()), Number - 1);
  return Name == "size" ? Upper - Lower + 1 : Name == "lbound" ? Lower : Upper;
}

void Evaluator::declared(const Entity &Array, int Number, Bounds &Into) {
  std::set<const Entity *> OfHost = {&Array};
  llvm::SaveAndRestore Entry(Now.Values, {});
  llvm::SaveAndRestore Restricted(Fixed, isInOwner(Array) ? nullptr : &OfHost);
  const Tree *List = nullptr;
  File.Top.walk([&](const Tree &Each) {
    if (!List && Each.part("SpecificationPart"))
      List = findBounds(Each, Array);
    return !List && !Each.is("ExecutionPart");
  });
  if (Array.Lower[Number])
    Into.Lower = *Array.Lower[Number];
  if (Array.Upper[Number])
    Into.Upper = *Array.Upper[Number];
  if (!List || Number >= int(List->Parts.size()))
    return;
  const Tree &Given = List->Parts[Number];
  bool IsExplicit = Given.is("ExplicitShapeSpec");
  if (IsExplicit && (!Array.Upper[Number] || mayVary(Given.Parts.back())))
    Into.Upper = value(Given.Parts.back());
  if (Given.Parts.size() > size_t(IsExplicit) &&
      (!Array.Lower[Number] || mayVary(Given.Parts[0])))
    Into.Lower = value(Given.Parts[0]);
}

Fact Evaluator::allocated(const Entity &Array, int Number, const Bounds &Own) {
  std::optional<Allocations::Shapes> Known = Allocated.shapesOf(Array);
  if (!Known)
    return {};
  std::vector<Bounds> Choices;
  std::set<const Entity *> Allocatable;
  for (const Entity *Each : Known->Arrays) {
    if (!Each->Allocatable) {
      Choices.push_back({*Each->Lower[Number], *Each->Upper[Number]});
      continue;
    }
    Allocatable.insert(Each);
    if (Each->Public)
      Premises.insert(Each->LinkName);
    if (Allocated.isPassed(*Each))
      Premises.insert(ArrayLayout::AnyArgument);
  }
  llvm::SaveAndRestore Restricted(Fixed, &Allocatable);
  for (const Tree *Each : Known->Given) {
    ArrayRef<Tree> Given = Each->Parts[1 + Number].Parts;
    Choices.push_back(
        {Given.size() > 1 ? value(Given[0]) : 1, value(Given.back())});
  }
  std::optional<Fact> Any;
  for (const auto &[Lower, Upper] : Choices) {
    Fact Start = Fact::equal(Own.Lower, Lower);
    Fact One = Fact::equal(Own.Upper - Own.Lower, Upper - Lower) &
               (Known->MayRebase ? Start | Fact::equal(Own.Lower, 1) : Start);
    Any = Any ? *Any | One : One;
  }
  return Any.value_or(Fact());
}

} // namespace loopsmith::assist::fortran
