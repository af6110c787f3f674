// The part of ValueModel that finds the values a nest does not change.
//
// A value counts as one if nothing in the nest writes it under the same name.
// Writes under other names are for the legality checks, which is why a symbol
// lists the memory that it is read from.

#include "assist/c/Accessors.h"
#include "assist/c/KnownCalls.h"
#include "assist/c/ValueModel.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"

using namespace clang;

namespace loopsmith::assist {

ValueModel::Path ValueModel::pathOf(const Expr &Given) {
  static const char This = 0, Union = 0;
  const Expr &Object = *Given.IgnoreParenImpCasts();
  auto Below = [](Path Base, const void *Step) {
    if (!Base.empty())
      Base.push_back(Step);
    return Base;
  };
  // All that lies in a union is one place, unlike what its pointers reach.
  auto Within = [&](Path Base, const void *Step) {
    return !Base.empty() && Base.back() == &Union ? Base : Below(Base, Step);
  };
  if (const VarDecl *Variable = variableOf(&Object))
    return {Variable};
  if (isa<CXXThisExpr>(Object))
    return {&This};
  if (const auto *Member = dyn_cast<MemberExpr>(&Object)) {
    const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
    if (!Field)
      return {Member->getMemberDecl()->getCanonicalDecl()};
    Path Base = pathOf(*Member->getBase());
    if (Member->isArrow())
      Base = Below(Base, nullptr);
    return Field->getParent()->isUnion() ? Within(Base, &Union)
                                         : Within(Base, Field);
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Object)) {
    const Expr &Base = *Element->getBase()->IgnoreParenImpCasts();
    return Base.getType()->isPointerType() ? Below(pathOf(Base), nullptr)
                                           : Within(pathOf(Base), nullptr);
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Object);
      Unary && Unary->getOpcode() == UO_Deref)
    return Below(pathOf(*Unary->getSubExpr()), nullptr);
  CallKind Call = classifyCall(Object);
  if (Call == CallKind::ArrayElement)
    return Within(pathOf(containerOf(Object)), nullptr);
  if (Call == CallKind::VectorElement)
    return Below(pathOf(containerOf(Object)), nullptr);
  return Call == CallKind::Accessor ? pathOf(*expansionOf(Object)) : Path();
}

/// The text of a call has all its arguments, also those that it ignores.
bool ValueModel::hasInvariantOperands(const Expr &Value, Evaluation &Steps) {
  const auto &Call = cast<CallExpr>(Value);
  std::vector<const Expr *> Operands(Call.getArgs(),
                                     Call.getArgs() + Call.getNumArgs());
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    Operands.push_back(Member->getImplicitObjectArgument());
  return llvm::all_of(Operands, [&](const Expr *Each) {
    return Each->isGLValue() && !isa<MaterializeTemporaryExpr>(Each)
               ? hasInvariantAddress(*Each, Steps)
               : isInvariant(*Each, Steps);
  });
}

bool ValueModel::hasInvariantAddress(const Expr &Given, Evaluation &Steps) {
  const Expr &Object = *Given.IgnoreParens();
  if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&Object))
    return hasInvariantAddress(*Cast->getSubExpr(), Steps);
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Object))
    return variableOf(Name) && !Inside.count(variableOf(Name));
  if (const auto *Member = dyn_cast<MemberExpr>(&Object)) {
    const Expr &Base = *Member->getBase();
    if (!Member->isArrow())
      return hasInvariantAddress(Base, Steps);
    Steps.MayTrap |= !isa<CXXThisExpr>(Base.IgnoreParenImpCasts());
    return isInvariant(Base, Steps);
  }
  if (classifyCall(Object) == CallKind::Accessor)
    return hasInvariantOperands(Object, Steps) &&
           hasInvariantAddress(*expansionOf(Object), Steps);
  Steps.MayTrap = true;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Object))
    return isInvariant(*Element->getBase(), Steps) &&
           isInvariant(*Element->getIdx(), Steps);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Object))
    return Unary->getOpcode() == UO_Deref &&
           isInvariant(*Unary->getSubExpr(), Steps);
  CallKind Call = classifyCall(Object);
  return (Call == CallKind::ArrayElement
              ? hasInvariantAddress(containerOf(Object), Steps)
              : Call == CallKind::VectorElement &&
                    isInvariantLoad(containerOf(Object), Steps)) &&
         isInvariant(*cast<CallExpr>(Object).getArg(1), Steps);
}

bool ValueModel::isInvariantLoad(const Expr &Object, Evaluation &Steps) {
  QualType Type = Object.getType();
  Path Read = pathOf(Object);
  if (!Object.isGLValue() || Type.isVolatileQualified() ||
      Type->isAtomicType() || Read.empty() || Contended.count(Read[0]) ||
      !hasInvariantAddress(Object, Steps))
    return false;
  for (const Path &Write : Written)
    if (Write.size() <= Read.size() &&
        std::equal(Write.begin(), Write.end(), Read.begin()))
      return false;
  const VarDecl *Variable = variableOf(&Object);
  if (Variable && Variable->getType().isConstQualified() &&
      Type->isScalarType())
    return true;
  Place Where = place(Object);
  const Storage &Target = Result.Storages[Where.Target];
  if (Target.Kind == Storage::Unknown || (HasSideEffects && Target.Exposed) ||
      !Where.Assumes.empty())
    return false;
  Steps.Loads.push_back(access(Object, Where, Access::Read));
  // All that is read of a vector is its pointers.
  if (Type->isRecordType() && Context.Given.StrictAliasing)
    Steps.Loads.back().TypeClass = "pointer";
  return true;
}

bool ValueModel::isInvariant(const Expr &Given, Evaluation &Steps) {
  const Expr &Value = *Given.IgnoreParens();
  if (Value.isInstantiationDependent())
    return false;
  auto Operand = [&](const Stmt *Part) {
    return isInvariant(*cast<Expr>(Part), Steps);
  };
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Value);
      Name && isa<EnumConstantDecl>(Name->getDecl()))
    return true;
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Value)) {
    bool NamesInner = false;
    forEachPart(Value, [&](const Stmt &Part) {
      NamesInner |= Inside.count(variableOf(dyn_cast<Expr>(&Part))) != 0;
    });
    return !NamesInner && !Size->getTypeOfArgument()->isVariablyModifiedType();
  }
  if (const auto *Cast = dyn_cast<CastExpr>(&Value))
    return Cast->getCastKind() == CK_ArrayToPointerDecay
               ? hasInvariantAddress(*Cast->getSubExpr(), Steps)
               : Operand(Cast->getSubExpr());
  CallKind Call = classifyCall(Value);
  if (Call == CallKind::VectorSize || Call == CallKind::VectorData)
    return isInvariantLoad(containerOf(Value), Steps);
  if (Call == CallKind::Accessor && Value.isPRValue())
    return hasInvariantOperands(Value, Steps) && Operand(expansionOf(Value));
  // A method's object is not among the arguments.
  if (isa<CXXMemberCallExpr>(Value) && Call == CallKind::Pure)
    return false;
  if (Call == CallKind::Pure && isa<CallExpr>(Value)) {
    Steps.MayTrap = true;
    return llvm::all_of(cast<CallExpr>(Value).arguments(), Operand);
  }
  if (isa<ConditionalOperator, MaterializeTemporaryExpr, FullExpr,
          SubstNonTypeTemplateParmExpr>(Value))
    return llvm::all_of(Value.children(), Operand);
  if (Value.isGLValue())
    return isInvariantLoad(Value, Steps);
  if (const auto *Binary = dyn_cast<BinaryOperator>(&Value);
      Binary &&
      (Binary->getOpcode() == BO_Div || Binary->getOpcode() == BO_Rem))
    Steps.MayTrap |= !isa<IntegerLiteral>(Binary->getRHS()->IgnoreImpCasts());
  const auto *Unary = dyn_cast<UnaryOperator>(&Value);
  return isa<IntegerLiteral, FloatingLiteral, CharacterLiteral,
             CXXBoolLiteralExpr, CXXThisExpr, UnaryOperator, BinaryOperator>(
             Value) &&
         !writtenBy(Value) && !(Unary && Unary->getOpcode() == UO_AddrOf) &&
         llvm::all_of(Value.children(), Operand);
}

SymbolId ValueModel::addSymbol(const Expr &Value, const std::string &Name,
                               Evaluation Steps) {
  auto [Entry, IsNew] = SymbolsByName.try_emplace(Name, Result.Symbols.size());
  if (IsNew) {
    Symbol New;
    New.Name = Name;
    New.Memory = std::move(Steps.Loads);
    QualType Type = Value.getType().getCanonicalType().getUnqualifiedType();
    New.TypeName = Type.getAsString();
    if (Type->isIntegralOrUnscopedEnumerationType()) {
      New.Bits = Context.AST.getIntWidth(Type);
      New.Unsigned = Type->isUnsignedIntegerOrEnumerationType();
    } else {
      New.Kind = Symbol::Pointer;
    }
    Result.Symbols.push_back(std::move(New));
    Origins.push_back(&Value);
  }
  Symbol &Found = Result.Symbols[Entry->second];
  if (!Found.SafeIf)
    Found.SafeIf = Steps.MayTrap ? Reached : std::vector<Polynomial>();
  return Entry->second;
}

/// As in `sizeof(char[N])` or `(REAL)n`.
static bool mayHaveMacroInType(const Stmt &Code) {
  const TypeSourceInfo *Written = nullptr;
  if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Code);
      Size && Size->isArgumentType())
    Written = Size->getArgumentTypeInfo();
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(&Code))
    Written = Cast->getTypeInfoAsWritten();
  if (!Written || Code.getBeginLoc().isInvalid())
    return false;
  return isa<ArrayType, TemplateSpecializationType>(Written->getType()) ||
         (Written->getTypeLoc().getBeginLoc().isMacroID() &&
          Code.getBeginLoc().isFileID());
}

std::optional<SymbolId> ValueModel::invariant(const Expr &Value) {
  if (Value.isInstantiationDependent())
    return std::nullopt;
  if (classifyCall(Value) == CallKind::VectorData)
    return dataOf(containerOf(Value));
  if (classifyCall(Value) == CallKind::VectorSize)
    return lengthOf(containerOf(Value));
  QualType Type = Value.getType();
  Evaluation Steps;
  bool IsInteger = Type->isIntegralOrUnscopedEnumerationType() &&
                   Context.AST.getIntWidth(Type) <= 64;
  if ((!IsInteger && !Type->isPointerType()) || !isInvariant(Value, Steps))
    return std::nullopt;
  const Expr &Bare = *Value.IgnoreParenImpCasts();
  bool IsParameter = isa<SubstNonTypeTemplateParmExpr>(Value.IgnoreParens());
  bool IsPrimary =
      IsParameter ||
      isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr, CXXThisExpr>(
          Bare);
  bool Private = false;
  std::string Name = isa<CXXThisExpr>(Bare) ? "this" : spelling(Value, Private);
  // The printed form has the values of macros, which other builds may change.
  bool HasMacroValue = false, IsWritten = true;
  forEachPart(Bare, [&](const Stmt &Part) {
    HasMacroValue |= isa<IntegerLiteral, FloatingLiteral>(Part) &&
                     Part.getBeginLoc().isMacroID() &&
                     !Context.File.typedAt(Part.getBeginLoc());
    HasMacroValue |= mayHaveMacroInType(Part);
    IsWritten &= isInNest(cast<Expr>(Part).getExprLoc());
  });
  if (HasMacroValue && !IsWritten) {
    Private = true;
  } else if (HasMacroValue) {
    std::optional<Span> Typed = Context.File.spanOf(Bare.getSourceRange());
    Name = Typed ? Context.File.slice(*Typed).Characters : "";
    if (Name.empty() || StringRef(Name).contains('\n'))
      return std::nullopt;
  }
  if (Bare.getType().getCanonicalType().getUnqualifiedType() !=
      Type.getCanonicalType().getUnqualifiedType())
    Name = "((" + Type.getCanonicalType().getAsString() + ")(" + Name + "))";
  else if (!IsPrimary)
    Name = "(" + Name + ")";
  SymbolId Id = addSymbol(Value, Name, std::move(Steps));
  Symbol &Found = Result.Symbols[Id];
  Found.Private = Private;
  if (!IsInteger || Private)
    return Id;
  if (auto Number = Value.getIntegerConstantExpr(Context.AST);
      Number && Number->isRepresentableByInt64())
    Found.Known = Number->getExtValue();
  const auto *Call = dyn_cast<CallExpr>(&Bare);
  if (pathOf(Bare).empty() && !IsParameter && !(Call && !Call->getNumArgs()))
    Found.Kind = Symbol::Derived;
  return Id;
}

SymbolId ValueModel::addCounter(Symbol New, StorageId Variable, unsigned At) {
  New.Kind = Symbol::Counter;
  Access &Write = New.Memory.emplace_back();
  Write.Does = Access::Write;
  Write.Target = Variable;
  Write.Overwrites = true;
  Write.Text = New.Name;
  Write.Line = At;
  if (Context.Given.StrictAliasing)
    Write.TypeClass = "integer" + std::to_string(New.Bits);
  Result.Storages[Variable].Renamable = false;
  Result.Symbols.push_back(std::move(New));
  Origins.push_back(nullptr);
  return Result.Symbols.size() - 1;
}

SymbolId ValueModel::addCounter(const std::string &Name, unsigned At) {
  Storage Local;
  Local.Name = Context.File.freshName(Name);
  Local.DeclaredInside = true;
  Local.Exposed = Local.LiveAfter = false;
  Symbol New;
  New.Name = Local.Name;
  New.DeclaredAs = New.TypeName = "long";
  New.Bits = 64;
  return addCounter(New, addStorage("counter " + Local.Name, Local), At);
}

SymbolId ValueModel::addCounter(const VarDecl &Variable, unsigned At) {
  QualType Type = Variable.getType();
  Symbol New;
  New.Name = Variable.getNameAsString();
  New.TypeName = Type.getCanonicalType().getUnqualifiedType().getAsString();
  New.Bits = Context.AST.getIntWidth(Type);
  New.Unsigned = Type->isUnsignedIntegerType();
  New.HiddenUses = isExposed(Variable);
  New.TileCounter = addCounter(New.Name + "_tile", At);
  return addCounter(New, storage(Variable), At);
}

/// If the nest is sure to read one field of a record, its others are readable.
void ValueModel::finish() {
  auto IsField = [](const Access &Load) {
    return Load.Subscripts.empty() ||
           (Load.Subscripts.size() == 2 && Load.Subscripts[0] == Polynomial(0));
  };
  auto ReadsFields = [&](SymbolId Id) {
    const auto *Member = dyn_cast_or_null<MemberExpr>(
        Origins[Id] ? Origins[Id]->IgnoreParenImpCasts() : nullptr);
    return Member && variableOf(Member->getBase()) &&
           llvm::all_of(Result.Symbols[Id].Memory, IsField);
  };
  for (auto [Id, Unsure] : llvm::enumerate(Result.Symbols))
    for (auto [OtherId, Sure] : llvm::enumerate(Result.Symbols))
      if (!Unsure.SafeIf && Sure.SafeIf && ReadsFields(Id) &&
          ReadsFields(OtherId) &&
          Unsure.Memory.back().Target == Sure.Memory.back().Target)
        Unsure.SafeIf = Sure.SafeIf;
}

} // namespace loopsmith::assist
