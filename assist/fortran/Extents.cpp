#include "assist/fortran/Extents.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// No procedure has this many arguments.
constexpr SymbolId FirstOfCaller = 1 << 16;

using Namer = llvm::function_ref<std::optional<SymbolId>(const Entity &)>;

static std::optional<Polynomial> valueOf(const Tree &Code, Namer Name) {
  if (const Entity *Named = entityOf(Code)) {
    if (Named->Value)
      return *Named->Value;
    std::optional<SymbolId> Id = Named->Type == Entity::Integer && !Named->Rank
                                     ? Name(*Named)
                                     : std::nullopt;
    return Id ? std::optional(Polynomial::symbol(*Id)) : std::nullopt;
  }
  if (int64_t Number = 0; Code.is("IntLiteralConstant") &&
                          !StringRef(Code.Text).getAsInteger(10, Number))
    return Number;
  if (Code.isOneOf({"Primary", "SpecificationExpr", "Expr::Parentheses"}))
    return valueOf(Code.Parts[0], Name);
  if (!Code.isOneOf(
          {"Expr::Negate", "Expr::Add", "Expr::Subtract", "Expr::Multiply"}))
    return std::nullopt;
  std::optional<Polynomial> Left = valueOf(Code.Parts.front(), Name);
  std::optional<Polynomial> Right = valueOf(Code.Parts.back(), Name);
  if (!Left || !Right)
    return std::nullopt;
  return Code.is("Expr::Negate")     ? -*Left
         : Code.is("Expr::Add")      ? *Left + *Right
         : Code.is("Expr::Subtract") ? *Left - *Right
                                     : *Left * *Right;
}

const Tree *findBounds(const Tree &Procedure, const Entity &Array) {
  const Tree *Found = nullptr;
  Procedure.part("SpecificationPart")->walk([&](const Tree &Statement) {
    for (const Tree &Item : Statement.Parts) {
      if (Item.Parts.empty() || Item.Parts[0].Means != &Array)
        continue;
      if (const Tree *Own = Item.part("ArraySpec"))
        Found = Own;
      for (const Tree &Attribute : Statement.Parts)
        if (!Found && Attribute.is("AttrSpec"))
          Found = Attribute.part("ArraySpec");
    }
    return true;
  });
  return Found;
}

static SubscriptList extentsOf(const Tree *Procedure, const Entity &Array,
                               Namer Name) {
  SubscriptList Extents(Array.Rank);
  const Tree *Bounds = Procedure ? findBounds(*Procedure, Array) : nullptr;
  for (int Dimension = 0; Dimension < Array.Rank; ++Dimension) {
    std::optional<Polynomial> Lower = Array.Lower[Dimension];
    std::optional<Polynomial> Upper = Array.Upper[Dimension];
    if (Bounds && Bounds->part("ExplicitShapeSpec")) {
      ArrayRef<Tree> Given = Bounds->Parts[Dimension].Parts;
      Lower = Lower ? Lower : valueOf(Given.front(), Name);
      Upper = Upper ? Upper : valueOf(Given.back(), Name);
    }
    if (Lower && Upper)
      Extents[Dimension] = *Upper - *Lower + 1;
  }
  return Extents;
}

static std::optional<SymbolId> numberOf(const Entity &Named,
                                        const Tree *Procedure) {
  const Entity *Owner = Procedure ? procedureOf(*Procedure) : nullptr;
  auto [Prefix, Digits] = StringRef(Named.LinkName).rsplit('#');
  SymbolId Number = 0;
  if (!Owner || Prefix != Owner->LinkName || Digits.getAsInteger(10, Number))
    return std::nullopt;
  return Number;
}

SubscriptList extentsOfDummy(const Mention &At) {
  const Tree *Owner = At.within({"SubroutineSubprogram", "FunctionSubprogram"});
  return extentsOf(Owner, At.entity(),
                   [&](const Entity &Named) { return numberOf(Named, Owner); });
}

void describeCall(const Tree *Caller, const Tree &Call, const Entity &Array,
                  ArrayLayout::Link &Into) {
  std::vector<Path> Written =
      Caller ? writtenIn(*Caller->part("ExecutionPart")) : std::vector<Path>();
  // Only an argument that keeps its value still tells the extent that it gave.
  auto Name = [&](const Entity &Named) -> std::optional<SymbolId> {
    std::optional<SymbolId> Number = numberOf(Named, Caller);
    bool Changes =
        Named.Pointer || Named.Target ||
        llvm::is_contained(Written, Path{&Named}) ||
        (!Named.IntentIn && Number && Caller->part("InternalSubprogramPart"));
    if (!Number || Changes)
      return std::nullopt;
    return FirstOfCaller + *Number;
  };
  Into.Passed = extentsOf(Caller, Array, Name);
  for (const Tree &Argument : llvm::drop_begin(Call.Parts))
    if (std::optional<size_t> Number = numberOfArgument(Call, Argument)) {
      Into.Arguments.resize(std::max(Into.Arguments.size(), *Number + 1));
      Into.Arguments[*Number] = valueOf(Argument.Parts.back(), Name);
    }
}

} // namespace loopsmith::assist::fortran
