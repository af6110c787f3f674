// The part of ExprLowering for calls. Intrinsic functions become operations,
// statement functions are expanded, and any other is understood by its callee's
// summary.

#include "assist/fortran/LowerExpr.h"
#include "assist/program/Mpi.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist::fortran {

ExprPtr ExprLowering::argument(const Tree &Code, bool IsInput) {
  // Its type may come from a module that is missing.
  const Entity *Whole = entityOf(Code);
  ExprPtr Value =
      Whole && Whole->Is == Entity::Variable && Whole->Type == Entity::Unknown
          ? placed(*makeVariable(Owner.variableOf(*Whole)), Code.First,
                   Code.Last)
          : value(Code);
  // A macro may stand for a variable too.
  if (Value->Is == Expr::Parentheses && Code.is("Primary"))
    Value = Value->Operands[0];
  if (!Value->isPlace())
    return Value;
  // INTENT(IN) does not protect the target of a pointer.
  bool IsProtected = rootOf(*Value) && rootOf(*Value)->ReadOnly;
  forEachExpr(*Value, [&](const Expr &Part) {
    IsProtected &= !Part.Selected || !Part.Selected->IsAlias;
  });
  Expr Made = *makeExpr(Expr::Address, {Type::Pointer, 64}, {Value});
  Made.Has.Const = IsInput || IsProtected;
  Made.Rank = Value->Rank;
  Made.Implicit = true;
  return share(std::move(Made));
}

/// Gives \p Made the type and the rank that Flang has found, or else those of
/// its operands.
static void setType(const Tree &Typed, Expr &Made) {
  Made.Has = typeOf(Typed.Type, Typed.TypeKind);
  Made.Rank = Typed.Rank;
  if (Typed.Rank >= 0 || (!Made.Elemental && Made.Is != Expr::Operation))
    return;
  Made.Rank = 0;
  for (const ExprPtr &Each : Made.Operands)
    Made.Rank =
        Made.Rank < 0 || Each->Rank < 0 ? -1 : std::max(Made.Rank, Each->Rank);
  if (Made.Is == Expr::Operation)
    Made.Has = makeOperation(Made.Operator, Made.Operands)->Has;
}

Expr ExprLowering::intrinsic(const Tree &Code, const Tree &Typed) {
  StringRef Name = pureIntrinsicOf(Code);
  Expr Made;
  Made.Is = Expr::Intrinsic;
  Made.Elemental = isElemental(Name);
  std::string Keywords;
  for (const Tree &Each : llvm::drop_begin(Code.Parts)) {
    Made.Operands.push_back(value(Each.Parts.back()));
    if (const Tree *Keyword = Each.part("Keyword"))
      Keywords += " " + Keyword->Parts[0].Text + "=";
  }
  Made.Name = intern(Name + Keywords);
  Made.Unnameable = !Keywords.empty() || Code.Parts[0].Text != Name;
  Op Asks = llvm::StringSwitch<Op>(Name)
                .Case("size", Op::Size)
                .Case("lbound", Op::LowerBound)
                .Case("ubound", Op::UpperBound)
                .Default(Op::None);
  if (Asks != Op::None && Made[0].Has.Shape &&
      Made[0].Rank == int(Made[0].Has.Shape->size()) &&
      Made.Operands.size() <= 2 && (Keywords.empty() || Keywords == " dim=")) {
    Made.Is = Expr::Inquiry;
    Made.Operator = Asks;
    Made.Name = {};
    Made.Unnameable = false;
    Made.Has = typeOf(Entity::Integer, Owner.File.IntegerKind);
    Made.Rank = Asks != Op::Size && Made.Operands.size() == 1;
    return Made;
  }
  if (llvm::is_contained({"huge", "tiny", "epsilon", "kind", "present"}, Name))
    Made.Operands = {makeExpr(Expr::Mention, {}, Made.Operands)};
  // It runs even if there is no such array.
  if (Name == "allocated" || Name == "len") {
    Made.Operands = {makeExpr(
        Expr::Select, {}, {makeInteger(0), Made.Operands[0], makeInteger(0)})};
    Made.Unnameable = true;
  }
  // The types of DIM and MASK tell them apart, with or without their names.
  if (Keywords.empty() || (!Made.Elemental && !Code.Parts[1].part("Keyword") &&
                           !StringRef(Keywords).contains("kind=")))
    Made.Operator =
        llvm::StringSwitch<Op>(Name)
            .Cases({"sum", "dot_product", "matmul", "count"}, Op::Add)
            .Case("product", Op::Multiply)
            .Cases({"max", "max0", "amax1", "dmax1", "maxval"}, Op::Max)
            .Cases({"min", "min0", "amin1", "dmin1", "minval"}, Op::Min)
            .Case("mod",
                  Made[0].Has.Is == Type::Integer ? Op::Remainder : Op::None)
            .Default(Op::None);
  if (Made.Elemental && Made.Operator != Op::None) {
    Made.Is = Expr::Operation;
    Made.Name = {};
  }
  setType(Typed, Made);
  // gfortran uses glibc's vector math with no flag that asks for it.
  Made.RoundsInVectors =
      Owner.File.BuiltWith != Compiler::Flang && Name != "exponent" &&
      llvm::any_of(ArrayRef<StringRef>{"sin", "cos", "tan", "exp", "log", "erf",
                                       "hypot"},
                   [&](StringRef Part) { return Name.contains(Part); });
  return Made;
}

/// It is read as a macro would be: its arguments have slots, and the rest has
/// none.
Expr ExprLowering::statementFunction(const Tree &Code, const Tree &Definition,
                                     const Tree &Typed) {
  std::map<std::string, ExprPtr> Given;
  std::vector<ExprPtr> All;
  for (auto [Dummy, Actual] : llvm::zip(llvm::drop_begin(Definition.Parts),
                                        llvm::drop_begin(Code.Parts)))
    All.push_back(Given[Dummy.Text] = value(Actual.Parts.back()));
  ExprPtr Body;
  {
    llvm::SaveAndRestore Inside(Arguments, Given);
    Body = elsewhere(Definition.Parts.back());
  }
  // An argument that is not used is spelled all the same.
  forEachExpr(*Body, [&](const Expr &Part) {
    llvm::erase_if(All, [&](auto &Each) { return Each.get() == &Part; });
  });
  if (!All.empty()) {
    All.push_back(Body);
    Body = makeExpr(Expr::Sequence, Body->Has, All);
  }
  Type Has = typeOf(Typed.Type, Typed.TypeKind);
  bool Converts = Has.Is != Body->Has.Is || Has.Bits != Body->Has.Bits;
  Expr Made =
      *makeExpr(Converts ? Expr::Convert : Expr::Parentheses, Has, {Body});
  Made.Unnameable =
      Converts ||
      Owner.Syntax.Code.part("SpecificationPart")->find("StmtFunctionStmt") ==
          nullptr;
  return Made;
}

Expr ExprLowering::call(const Tree &Code, const Tree &Typed) {
  llvm::SaveAndRestore Constants(RejectsConstants, true);
  const Tree &Name = Code.Parts[0];
  if (!pureIntrinsicOf(Code).empty())
    return intrinsic(Code, Typed);
  const ParsedFile &File = Owner.File;
  if (auto Found = Owner.Around.StatementFunctions.find(Name.Means);
      Found != Owner.Around.StatementFunctions.end()) {
    const Tree &Statement = *Found->second, &Definition = Statement.Parts[0];
    bool TakesNumbers =
        llvm::all_of(llvm::drop_begin(Code.Parts), [](const Tree &Each) {
          return Each.Parts.back().Type <= Entity::Logical &&
                 Each.Parts.back().Type != Entity::Complex;
        });
    if (TakesNumbers && Typed.Rank == 0 &&
        Definition.Parts.size() == Code.Parts.size() + 1 &&
        File.Builds.keep(linesOf(Source, Statement)) &&
        !File.Builds.findDoubt(Source, Statement) && !File.Incomplete)
      return statementFunction(Code, Definition, Typed);
  }
  const Tree *Last = Name.is("Name") ? &Name
                     : Name.find("StructureComponent")
                         ? &Name.find("StructureComponent")->Parts[1]
                         : nullptr;
  std::string What = Last ? "the call to '" + Last->Text + "'" : "the call";
  std::optional<CallShape> Shape = Code.is("CallStmt") && !Code.find("Keyword")
                                       ? shapeOfCall(Name.Text)
                                       : std::nullopt;
  if (!Shape && (!Name.Means || !Name.Means->Callable)) {
    Expr Made = opaque(Code, What);
    if (File.Incomplete && Name.is("Name") &&
        (!Name.Means || Name.Means->Is != Entity::Intrinsic)) {
      Made.Name = intern(What + ", which may come from " + File.Missing +
                         ", whose source was not found,");
      Made.Unnameable = true;
    }
    return Made;
  }
  Expr Made;
  Made.Is = Expr::Call;
  Made.Name = intern(Name.Means ? Owner.nameOf(*Name.Means) : Name.Text);
  Made.Called = std::make_shared<const Callee>(
      Shape ? Callee{Name.Text, Name.Text, /*ChangesOnlyArguments=*/true}
            : Callee{Name.Means->Name, Name.Means->LinkName, false,
                     Name.Means->Elemental, Name.Means});
  for (const Tree &Each : llvm::drop_begin(Code.Parts)) {
    std::optional<size_t> Number =
        Each.is("ActualArgSpec") ? numberOfArgument(Code, Each) : std::nullopt;
    const Tree *Given = Number ? &Each.Parts.back() : nullptr;
    if (!Given || !(Given->is("Primary") || Given->Kind.starts_with("Expr::")))
      return opaque(Code, What);
    Made.Unnameable |= Each.part("Keyword") != nullptr;
    Made.Operands.resize(std::max(Made.Operands.size(), *Number + 1),
                         makeExpr(Expr::Absent, {}));
    Made.Operands[*Number] =
        argument(*Given, Shape && *Number <= Shape->Communicator &&
                             !(Shape->Transfers[0].Receives &&
                               Shape->Transfers[0].First == *Number));
  }
  if (Code.is("FunctionReference"))
    setType(Typed, Made);
  return Made;
}

} // namespace loopsmith::assist::fortran
