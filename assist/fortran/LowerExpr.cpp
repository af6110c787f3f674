#include "assist/fortran/LowerExpr.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

#include <atomic>

namespace loopsmith::assist::fortran {

StringRef uniqueName(StringRef Stem) {
  static std::atomic<unsigned> Count;
  return intern(Stem + "#" + Twine(++Count));
}

static bool isValue(const Tree &Code) {
  return Code.is("Primary") || Code.Kind.starts_with("Expr::");
}

StringRef ExprLowering::begin(const Tree &Statement,
                              std::optional<Span> Whole) {
  Text = {};
  WholeMacros.clear();
  if (!Whole)
    return Text;
  Extent = *Whole;
  Layout = Source.slice(*Whole);
  Text = Owner.Texts.emplace_back(std::move(Layout.Characters));
  Statement.walk([&](const Tree &Each) {
    if (Each.First.From != Origin::Macro || Each.Last.From != Origin::Macro ||
        Each.First.Offset != Each.Last.Offset)
      return true;
    auto [Entry, IsNew] = WholeMacros.try_emplace(Each.First.Offset, &Each);
    if (!IsNew || !Each.isOneOf({"Primary", "Expr::Parentheses"}))
      Entry->second = nullptr;
    return false;
  });
  return Text;
}

StringRef ExprLowering::textOf(Origin First, Origin Last) const {
  if (Text.empty() || First.From != Origin::Typed ||
      Last.From != Origin::Typed || First.Offset < Extent.Begin ||
      Last.Offset >= Extent.End || Last.Offset < First.Offset)
    return {};
  Span Place = Layout.placeOf({First.Offset, Last.Offset + 1});
  return Text.slice(Place.Begin, Place.End);
}

ExprPtr ExprLowering::placed(Expr Made, Origin First, Origin Last) const {
  Made.Use.RejectsConstant = RejectsConstants;
  if (StringRef Own = textOf(First, Last); !Own.empty()) {
    Made.Written = Made.Use.Slot = Own;
    Made.Line = Source.lineAt(First.Offset);
    StringRef Before = Text.take_front(Own.begin() - Text.begin()).rtrim(),
              After = Text.drop_front(Own.end() - Text.begin()).ltrim();
    Made.Use.Enclosed = !Before.empty() && !After.empty() &&
                        StringRef("(,:").contains(Before.back()) &&
                        StringRef("),:").contains(After.front());
  }
  return share(std::move(Made));
}

ExprPtr ExprLowering::withoutText(const ExprPtr &Value) {
  Expr Made = *Value;
  Made.Written = {};
  Made.Use = {};
  Made.Line = 0;
  for (ExprPtr &Each : Made.Operands)
    Each = withoutText(Each);
  return share(std::move(Made));
}

ExprPtr ExprLowering::value(const Tree &Code) {
  if (Code.isOneOf({"StructureComponent", "ArrayElement"})) {
    const Tree *First = Code.find("Name");
    return placed(lower(Code), First->First,
                  Code.is("ArrayElement") ? Origin() : Code.Parts[1].Last);
  }
  // An argument keeps its slot in the call.
  if (auto Found = Arguments.find(Code.is("Primary") ? Code.Parts[0].Text : "");
      Found != Arguments.end() && Code.Parts[0].is("Name"))
    return Found->second;
  auto Macro = WholeMacros.find(Code.First.Offset);
  if (Macro == WholeMacros.end() || Macro->second != &Code || Text.empty())
    return placed(lower(Code), Code.First, Code.Last);
  return placed(macro(Code), {Origin::Typed, Code.First.Offset},
                {Origin::Typed, Source.spanOf(Code)->End - 1});
}

/// A macro that is one number stays a symbol, like a named constant.
Expr ExprLowering::macro(const Tree &Code) {
  Expr Made = lower(Code);
  bool IsConstant = Code.Value.has_value();
  forEachExpr(Made, [&](const Expr &Part) { IsConstant &= !Part.Named; });
  if (!IsConstant) {
    Expr Outer = *makeExpr(Expr::Parentheses, Made.Has, {share(Made)});
    Outer.Rank = Made.Rank;
    return Outer;
  }
  Expr Constant =
      *makeExpr(Expr::Constant, Made.Has, {},
                intern(Source.slice(*Source.spanOf(Code)).Characters));
  Constant.Value = Code.Value;
  Constant.IsMacro = true;
  return Constant;
}

Expr ExprLowering::literal(const Tree &Code) const {
  const Tree &Own = Code.Parts[0];
  bool IsInteger = Own.is("IntLiteralConstant");
  Expr Made;
  Made.Is = Expr::Literal;
  Made.Has = Code.Type != Entity::Unknown ? typeOf(Code.Type, Code.TypeKind)
             : IsInteger && Own.Parts.empty()
                 ? typeOf(Entity::Integer, Owner.File.IntegerKind)
                 : Type();
  if (int64_t Number = 0;
      Made.Has.Is == Type::Integer && llvm::to_integer(Own.Text, Number, 10))
    Made.Value = Number;
  if (std::optional<Span> Typed = Source.typed(Code)) {
    Made.Name = intern(Source.slice(*Typed).Characters);
    return Made;
  }
  // A macro may have put it there, which another build may define otherwise.
  bool Varies = Code.First.From == Origin::Elsewhere &&
                Owner.File.Builds.changeConstants();
  bool HasName = Code.First.From == Origin::Elsewhere;
  const Macros &Defined = Owner.File.Builds.macros();
  if (std::optional<Span> Use = Source.spanOf(Code))
    forEachWord(Source.text(*Use), [&](StringRef Word) {
      std::set<std::string> Inner;
      Defined.addWords(Word, Inner);
      Varies |= Defined.differs(Word);
      HasName |=
          (Word.data() != Source.text(*Use).data() && Defined.has(Word)) ||
          llvm::any_of(Inner, [&](StringRef Each) {
            return Defined.has(Each) || Defined.has(Each.upper());
          });
    });
  Made.Unnameable = Varies || HasName || !Made.Value || !Own.Parts.empty();
  Made.Name = Made.Value && !Varies ? intern(Own.Text) : uniqueName("literal");
  if (Varies)
    Made.Is = Expr::Constant;
  return Made;
}

Expr ExprLowering::opaque(const Tree &Code, const Twine &What) {
  return *makeExpr(Expr::Opaque, {}, operandsOf(Code), intern(What));
}

std::vector<ExprPtr> ExprLowering::operandsOf(const Tree &Code) {
  llvm::SaveAndRestore Constants(RejectsConstants, true);
  bool Passes =
      Code.isOneOf({"ActualArgSpec", "Selector", "PointerAssignmentStmt",
                    "DefinedAssignmentStmt"}) ||
      Code.Kind.starts_with("Expr::");
  std::vector<ExprPtr> Found;
  for (const Tree &Part : Code.Parts) {
    bool IsName =
        Part.is("Name") && Part.Means &&
        (Part.Means->Is == Entity::Variable || Associated.count(Part.Means));
    if (isValue(Part))
      Found.push_back(Passes ? argument(Part, false) : value(Part));
    else if (IsName ||
             Part.isOneOf({"Variable", "StructureComponent", "ArrayElement"}))
      Found.push_back(argument(Part, false));
    else if (!Part.is("Keyword"))
      llvm::append_range(Found, operandsOf(Part));
  }
  return Found;
}

ExprPtr ExprLowering::elsewhere(const Tree &Code) {
  llvm::SaveAndRestore Moves(IsElsewhere, true);
  llvm::SaveAndRestore Unseen(Text, StringRef());
  return value(Code);
}

Expr ExprLowering::name(const Tree &Code) {
  const Entity *Named = Code.Means;
  if (auto Found = Associated.find(Named); Found != Associated.end()) {
    const auto &[Selector, Line] = Found->second;
    if (Selector->Named && Selector->Named->Origin == nullptr)
      return *Selector;
    Expr Made = *makeExpr(Expr::Alias, Selector->Has, {Selector},
                          intern(Owner.nameOf(*Named)));
    Made.Rank = Selector->Rank;
    Made.AssociatedAt = Line;
    Made.Unnameable = IsElsewhere && !Owner.canName(*Named);
    return Made;
  }
  if (Named && Named->Is == Entity::Constant && !Named->Rank &&
      Named->Type != Entity::Derived) {
    Expr Made = *makeExpr(Expr::Constant, typeOf(Named->Type, Named->Kind), {},
                          intern(Owner.nameOf(*Named)));
    Made.Value = Named->Value;
    Made.Fixed = !Owner.File.Builds.changeConstants();
    // It is tied to its BLOCK, as a variable would be.
    if (Named->InConstruct)
      Made.Operands = {makeVariable(Owner.variableOf(*Named))};
    Made.Unnameable =
        (Named->InConstruct || IsElsewhere) && !Owner.canName(*Named);
    if (Made.Unnameable && IsElsewhere)
      Made.Name = intern(Named->LinkName);
    return Made;
  }
  if (Named &&
      (Named->Is == Entity::Variable || Named->Is == Entity::Constant) &&
      Named->Type != Entity::Unknown) {
    Expr Made = *makeVariable(Owner.variableOf(*Named));
    Made.Unnameable = Named->InConstruct && !Owner.canName(*Named) &&
                      Code.First.From != Origin::Typed;
    // A directive may give the name to a thread's own copy.
    Made.Unnameable |= IsElsewhere && (!Owner.canName(*Named) ||
                                       !Owner.File.Directives.empty());
    return Made;
  }
  Expr Made =
      *makeExpr(Expr::Opaque, {}, {},
                intern("'" + Code.Text + "', " +
                       (Owner.File.Incomplete
                            ? "which may come from " + Owner.File.Missing +
                                  ", whose source was not found,"
                            : "which is not understood,")));
  Made.Unnameable = Owner.File.Incomplete;
  return Made;
}

Expr ExprLowering::member(const Tree &Code) {
  ExprPtr Base = value(Code.Parts[0]);
  const Entity *Named = Code.Parts[1].Means;
  if (!Base->isPlace())
    return *makeExpr(Expr::Sequence, {}, {Base});
  // As the real part of a complex number is.
  if (!Named || Named->Is != Entity::Component) {
    if (Base->Has.Is != Type::Complex)
      return *makeExpr(
          Expr::Sequence, {},
          {share(name(Code.Parts[1])), argument(Code.Parts[0], false)});
    Expr Part = *makeExpr(Expr::View, {Type::Real, Base->Has.Bits / 2}, {Base},
                          intern(Code.Parts[1].Text));
    Part.Rank = Base->Rank;
    Part.Overlaid = Part.Unnameable = true;
    return Part;
  }
  Expr Made;
  Made.Is = Expr::Member;
  Made.Selected = Owner.fieldOf(*Named);
  Made.Has = Made.Selected->Is;
  Made.Has.Volatile |= Base->Has.Volatile;
  Made.Rank = Base->Rank + Named->Rank;
  Made.Operands = {std::move(Base)};
  return Made;
}

ExprPtr ExprLowering::subscript(const Tree &Code) {
  if (!Code.is("SubscriptTriplet"))
    return value(Code.is("ActualArgSpec") ? Code.Parts.back() : Code);
  std::vector<ExprPtr> Parts;
  ArrayRef<Tree> Given = Code.Parts;
  for (char Letter : {'l', 'u', 's'}) {
    llvm::SaveAndRestore Constants(RejectsConstants,
                                   RejectsConstants || Letter == 's');
    Parts.push_back(StringRef(Code.Text).contains(Letter)
                        ? value(Given.consume_front())
                        : makeExpr(Expr::Absent, {}));
  }
  return makeExpr(Expr::Range, {}, std::move(Parts));
}

/// A name for a section counts from 1 in each dimension. \p Made, an element of
/// such a name, becomes one of the array.
static void mapToArray(const Expr &Section, Expr &Made) {
  ArrayRef<ExprPtr> Own = ArrayRef(Made.Operands).drop_front();
  std::vector<ExprPtr> Mapped = {Section.Operands[0]};
  for (auto [Index, Given] :
       llvm::enumerate(ArrayRef(Section.Operands).drop_front())) {
    if (Given->Is != Expr::Range) {
      Mapped.push_back(Given);
      continue;
    }
    ExprPtr Start = Given->Operands[0];
    if (Start->Is == Expr::Absent) {
      Expr Lower =
          *makeExpr(Expr::Inquiry, {Type::Integer, 32},
                    {Section.Operands[0],
                     makeInteger(Section.Operands.size() - 1 - Index)});
      Lower.Operator = Op::LowerBound;
      const ArrayBounds &Declared = (*Section[0].Has.Shape)[Index];
      Start = Declared.DeclaredLower ? Declared.DeclaredLower
              : Declared.Lower == 1  ? makeInteger(1)
                                     : share(Lower);
    }
    auto Moved = [&](const ExprPtr &Value) {
      return Start->Is == Expr::Literal && Start->Value == 1
                 ? Value
                 : makeOperation(
                       Op::Add,
                       {makeOperation(Op::Subtract, {Value, makeInteger(1)}),
                        Start});
    };
    ExprPtr Subscript = Own.consume_front();
    if (Subscript->Is != Expr::Range) {
      Mapped.push_back(Moved(Subscript));
      continue;
    }
    Expr Range = *Subscript;
    for (size_t End : {0, 1})
      Range.Operands[End] = Range[End].Is == Expr::Absent
                                ? Given->Operands[End]
                                : Moved(Range.Operands[End]);
    Mapped.push_back(share(std::move(Range)));
  }
  Made.Operands = std::move(Mapped);
}

Expr ExprLowering::element(const ExprPtr &Array, const Tree &Code) {
  Expr Made = *makeExpr(Expr::Element, Array->Has, {Array});
  Made.Has.Shape = nullptr;
  const Expr &Whole = bare(*Array);
  Made.Rank = Whole.Is == Expr::Member ? Whole[0].Rank : 0;
  bool HasVector = false;
  for (const Tree &Each : llvm::reverse(llvm::drop_begin(Code.Parts))) {
    const Expr &Own = *Made.Operands.emplace_back(subscript(Each));
    Made.Rank += Own.Is == Expr::Range || Own.Rank;
    HasVector |= Own.Rank != 0;
  }
  size_t Count = Made.Operands.size() - 1;
  if (Array->Has.Shape && Array->Has.Shape->size() == Count &&
      !(Array->Is == Expr::Alias && Whole.Is == Expr::Member && Whole[0].Rank))
    return Made;
  if (Whole.Is == Expr::Element && size_t(Whole.Rank) == Count && !HasVector &&
      Whole[0].Has.Shape && Whole[0].Rank == int(Whole.Operands.size() - 1) &&
      llvm::all_of(llvm::drop_begin(Whole.Operands), [](auto &Each) {
        return Each->Is == Expr::Range ? (*Each)[2].Is == Expr::Absent
                                       : !Each->Rank;
      })) {
    mapToArray(Whole, Made);
    return Made;
  }
  Made.Is = Array->isPlace() ? Expr::View : Expr::Sequence;
  Made.Overlaid = Made.Unnameable = true;
  return Made;
}

Expr ExprLowering::operation(const Tree &Code) {
  StringRef Kind = Code.Kind.drop_front(StringRef("Expr::").size());
  Expr Made;
  Made.Is = Kind == "Parentheses" || Kind == "UnaryPlus" ? Expr::Parentheses
                                                         : Expr::Operation;
  Made.Operator = llvm::StringSwitch<Op>(Kind)
                      .Case("Add", Op::Add)
                      .Case("Subtract", Op::Subtract)
                      .Case("Multiply", Op::Multiply)
                      .Case("Divide", Op::Divide)
                      .Case("Negate", Op::Negate)
                      .Case("LT", Op::Less)
                      .Case("LE", Op::LessEqual)
                      .Case("GT", Op::Greater)
                      .Case("GE", Op::GreaterEqual)
                      .Case("EQ", Op::Equal)
                      .Case("NE", Op::NotEqual)
                      .Case("NOT", Op::Not)
                      .Case("AND", Op::And)
                      .Case("OR", Op::Or)
                      .Cases({"Parentheses", "UnaryPlus"}, Op::None)
                      .Default(Op::Other);
  Made.Name = llvm::StringSwitch<StringRef>(Kind)
                  .Case("Power", "**")
                  .Case("Concat", "//")
                  .Case("EQV", ".eqv.")
                  .Case("NEQV", ".neqv.")
                  .Case("ComplexConstructor", ",")
                  .Default("");
  if (Made.Operator == Op::Other && Made.Name.empty())
    return opaque(Code, Kind.starts_with("Defined")
                            ? "the operator that the program defines"
                            : "the expression");
  Made.Unnameable = Made.Name == ",";
  llvm::SaveAndRestore Constants(RejectsConstants,
                                 RejectsConstants || Made.Name == "**");
  for (const Tree &Each : Code.Parts) {
    const Expr &Own = *Made.Operands.emplace_back(value(Each));
    RejectsConstants |= Made.is(Op::Divide);
    Made.Rank =
        Made.Rank < 0 || Own.Rank < 0 ? -1 : std::max(Made.Rank, Own.Rank);
    if (Made.Operands.size() == 1 || !Own.Has.isNumber() ||
        (Made.Has.isNumber() && std::pair(Own.Has.Is, Own.Has.Bits) >
                                    std::pair(Made.Has.Is, Made.Has.Bits)))
      Made.Has = {Own.Has.Is, Own.Has.Bits};
  }
  if (Code.Type != Entity::Unknown)
    Made.Has = typeOf(Code.Type, Code.TypeKind);
  else if (Made.Operator >= Op::Less && Made.Operator <= Op::Or)
    Made.Has = {Type::Logical};
  // Without its module, nothing tells whether it is overloaded.
  if (Made.Is == Expr::Operation && llvm::any_of(Made.Operands, [](auto &Each) {
        return Each->Has.Is == Type::Record;
      }))
    return opaque(Code, "the operator that the program defines");
  // gfortran uses glibc's vector math with no flag that asks for it.
  Made.RoundsInVectors = Made.Name == "**" && Made[1].Has.Is != Type::Integer &&
                         Owner.File.BuiltWith != Compiler::Flang;
  return Made;
}

Expr ExprLowering::lower(const Tree &Code) {
  if (Code.Kind.starts_with("Expr::"))
    return operation(Code);
  if (Code.is("Name"))
    return name(Code);
  if (Code.is("StructureComponent"))
    return member(Code);
  if (Code.is("ArrayElement"))
    return element(value(Code.Parts[0]), Code);
  if (Code.is("Substring")) {
    ExprPtr Whole = value(Code.Parts[0]);
    Expr Made =
        *makeExpr(Whole->isPlace() ? Expr::View : Expr::Sequence, {}, {Whole});
    llvm::append_range(Made.Operands, operandsOf(Code.Parts[1]));
    Made.Rank = Whole->Rank;
    Made.Overlaid = Made.Unnameable = true;
    return Made;
  }
  if (Code.is("ArrayConstructor") && !Code.find("AcImpliedDo") &&
      !Code.find("TypeSpec")) {
    Expr Made =
        *makeExpr(Expr::Intrinsic, {}, operandsOf(Code), uniqueName("array"));
    Made.Rank = 1;
    Made.Unnameable = true;
    return Made;
  }
  if (!Code.isOneOf({"Primary", "Variable"}) || Code.Parts.size() != 1)
    return opaque(Code, "the expression");
  const Tree &Own = Code.Parts[0];
  if (Own.Kind.ends_with("LiteralConstant"))
    return literal(Code);
  if (!Own.is("FunctionReference"))
    return lower(Own);
  // After an error, Flang leaves an element as the call that it looks like.
  if (!selectorsOf(Own).empty())
    return element(value(Own.Parts[0]), Own);
  if (Code.is("Variable"))
    return opaque(Own, "the function that is assigned to");
  return call(Own, Code);
}

ExprPtr ExprLowering::action(const Tree &Code) {
  if (Code.is("CallStmt"))
    return share(call(Code, Code));
  if (!Code.is("AssignmentStmt"))
    return share(opaque(Code, Code.is("DefinedAssignmentStmt")
                                  ? "the assignment that the program defines"
                                  : "the statement"));
  ExprPtr Target = value(Code.Parts[0]), Value = value(Code.Parts[1]);
  const Expr *Last = &bare(*Target);
  if (Last->Is == Expr::Element)
    Last = &bare((*Last)[0]);
  const Entity *Named = Last->Named      ? entityOf(*Last->Named)
                        : Last->Selected ? entityOf(*Last->Selected)
                                         : nullptr;
  if (Named && Named->CrayPointer)
    return share(*makeExpr(
        Expr::Opaque, {}, {argument(Code.Parts[0], false), Value},
        intern("the change of the Cray pointer '" + Named->Name + "'")));
  // It may allocate, finalize, or copy pointers.
  if (Target->Has.Is == Type::Record &&
      (!Named || !Named->HasPlainType || Code.Parts[0].Rank < 0))
    return makeExpr(Expr::Opaque, {}, {argument(Code.Parts[0], false), Value},
                    intern("the use of all of '" +
                           (Named ? Named->Name : "a structure") + "'"));
  if (!Target->isPlace())
    return makeExpr(Expr::Sequence, {}, {Value, Target});
  Expr Made = *makeAssignment(Target, Value);
  Made.Rank = Target->Rank;
  Made.Written = Made.Use.Slot =
      textOf(Code.Parts[0].First, Code.Parts[1].Last);
  return share(std::move(Made));
}

} // namespace loopsmith::assist::fortran
