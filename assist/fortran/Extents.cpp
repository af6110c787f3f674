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

/// The list of bounds that \p Procedure gives \p Array, or null.
static const Tree *findBounds(const Tree &Procedure, const Entity &Array) {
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

/// The limits of the loops around \p At whose variables \p Subscript has.
static std::vector<const Tree *> loopsOf(const Mention &At,
                                         const Tree &Subscript) {
  std::vector<const Tree *> Found;
  for (const Tree *Outer : llvm::reverse(At.around()))
    if (const Tree *Bounds = boundsOf(*Outer))
      Subscript.forEachName([&](const Tree &Name) {
        if (Name.Means == Bounds->Parts[0].Means)
          Found.push_back(Bounds);
      });
  return Found;
}

static bool staysInside(const Mention &At, const Tree &Subscript,
                        int Dimension) {
  const Entity &Array = At.entity();
  std::map<const Entity *, SymbolId> Ids;
  auto Name = [&](const Entity &Named) -> std::optional<SymbolId> {
    return Ids.try_emplace(&Named, Ids.size()).first->second;
  };
  std::optional<Polynomial> Upper = Array.Upper[Dimension];
  const Tree *Owner = At.within({"SubroutineSubprogram", "FunctionSubprogram"});
  if (const Tree *Bounds = Owner ? findBounds(*Owner, Array) : nullptr;
      !Upper && Bounds && Bounds->part("ExplicitShapeSpec"))
    Upper = valueOf(Bounds->Parts[Dimension].Parts.back(), Name);
  std::vector<const Tree *> Loops = loopsOf(At, Subscript);
  // Where the extent is not stated, only a limit that looks like a size tells.
  if (Array.OpenShape)
    return llvm::none_of(Loops, [](const Tree *Each) {
      const Tree *Call = Each->find("FunctionReference");
      return Each->find("Expr::Multiply") ||
             (Call && pureIntrinsicOf(*Call) == "size" &&
              Call->Parts.size() == 2);
    });
  std::optional<Polynomial> Value = valueOf(Subscript, Name);
  auto IsInside = [&](const Tree *Loop, unsigned Side) {
    std::optional<Polynomial> Limit =
        Loop ? valueOf(Loop->Parts[Side], Name) : Polynomial(0);
    if (!Limit)
      return Loop->Parts[Side].Parts[0].Parts.size() == 3 &&
             pureIntrinsicOf(Loop->Parts[Side]) == "size";
    Polynomial Room =
        *Upper - (Loop ? Value->substitute(*Name(*Loop->Parts[0].Means), *Limit)
                       : *Value);
    // A constant start is taken to be inside an extent that is a variable.
    return Room.asConstant()
               ? *Room.asConstant() >= 0
               : Loop && Side == 1 && Limit->asConstant() &&
                     Loops.size() == 1 &&
                     (Loop->Parts.size() == 3 || Limit->constantTerm() <= 1);
  };
  const Tree *Loop = Loops.empty() ? nullptr : Loops[0];
  return Upper && Value && IsInside(Loop, 1) && IsInside(Loop, 2);
}

/// Every loop of \p Subscript ends at an extent or a bound of one dimension.
static bool asksForExtent(const Mention &At, const Tree &Subscript) {
  std::vector<const Tree *> Loops = loopsOf(At, Subscript);
  return !Loops.empty() && llvm::all_of(Loops, [](const Tree *Each) {
    const Tree *Call = Each->find("FunctionReference");
    return Call && llvm::is_contained({"size", "lbound", "ubound"},
                                      pureIntrinsicOf(*Call));
  });
}

Walk judgeWalk(const Mention &At) {
  Walk Found = Walk::No;
  std::vector<const Tree *> Subscripts =
      selectorsOf(At.above(1)).back().Subscripts;
  auto NumberIn = [](const Tree *Subscript) {
    return valueOf(*Subscript, [](auto &) { return std::nullopt; });
  };
  for (size_t Next = 1; Next < Subscripts.size(); ++Next)
    if (const Tree *Own = Subscripts[Next - 1];
        Subscripts[Next]->part("IntLiteralConstant") &&
        NumberIn(Subscripts[Next]) == Polynomial(1) &&
        At.entity().Lower[Next].value_or(1) == 1 && !NumberIn(Own) &&
        !Own->is("SubscriptTriplet")) {
      if (!staysInside(At, *Own, Next - 1))
        return Walk::Likely;
      if (At.entity().OpenShape && !asksForExtent(At, *Own))
        Found = Walk::Possible;
    }
  return Found;
}

} // namespace loopsmith::assist::fortran
