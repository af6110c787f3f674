// Integers as polynomials. Unsigned arithmetic and narrowing conversions wrap,
// so their polynomial is first only congruent to the value; where the value
// itself matters, that it fits its type becomes an assumption for the guard.

#include "assist/c/ValueModel.h"

#include "assist/c/Accessors.h"
#include "assist/c/KnownCalls.h"
#include "assist/nest/Aliasing.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Lex/MacroInfo.h"

using namespace clang;

namespace loopsmith::assist {

/// The variables that are declared before the function's first parallel
/// directive and assigned after it, other than as a loop's counter.
static std::set<const void *> findContended(const NestContext &Context) {
  const FileText &File = Context.File;
  const Stmt &Body = *Context.Function.getBody();
  size_t First = SIZE_MAX;
  for (const PlacedPragma &Each : File.pragmas())
    if (Each.Is == Pragma::Parallel &&
        Each.Offset > File.offsetOf(Body.getBeginLoc()))
      First = std::min(First, Each.Offset);
  std::set<const void *> Found;
  std::set<const Stmt *> Heads;
  forEachPart(Body, [&](const Stmt &Code) {
    if (const auto *For = dyn_cast<ForStmt>(&Code))
      Heads.insert({For->getInit(), For->getInc()});
    const VarDecl *Variable = variableOf(writtenBy(Code));
    if (Variable && !Heads.count(&Code) &&
        File.offsetOf(Variable->getLocation()) < First &&
        File.offsetOf(Code.getBeginLoc()) > First)
      Found.insert(Variable);
  });
  return Found;
}

ValueModel::ValueModel(const NestContext &Context, Nest &Result,
                       bool HasSideEffects)
    : Context(Context), Result(Result), HasSideEffects(HasSideEffects),
      Escaping(escapingIn(*Context.Function.getBody())),
      Inside(declaredIn(Context.Root)) {
  forEachPart(Context.Root, [&](const Stmt &Code) {
    if (const Expr *Object = writtenBy(Code))
      Written.push_back(pathOf(*Object));
  });
  llvm::erase(Written, Path());
  // Only a call or a directive lets the nest see what another thread wrote.
  if (HasSideEffects)
    Contended = findContended(Context);
  VariableSet Declared = declaredIn(*Context.Function.getBody());
  Declared.insert(Context.Function.param_begin(), Context.Function.param_end());
  for (const VarDecl *Variable : Declared)
    Locals.emplace(Variable->getNameAsString(), Variable);
  // A constructor's initializers can keep the address of a parameter.
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Context.Function))
    for (const CXXCtorInitializer *Each : Constructor->inits()) {
      if (Each->getInit()->isGLValue())
        forEachPart(*Each->getInit(), [&](const Stmt &Code) {
          Escaping.insert(variableOf(dyn_cast<Expr>(&Code)));
        });
      else
        Escaping.merge(escapingIn(*Each->getInit()));
    }
}

void ValueModel::forget(const VariableSet &Variables) {
  for (const VarDecl *Variable : Variables) {
    Bound.Integers.erase(Variable);
    // Assigning to a reference does not move it.
    if (!Variable->getType()->isReferenceType())
      Bound.Places.erase(Variable);
  }
}

bool ValueModel::wraps(QualType Type) const {
  return Type->isUnsignedIntegerOrEnumerationType() ||
         Context.AST.getLangOpts().isSignedOverflowDefined();
}

void ValueModel::assumeFits(IntegerValue &Given, QualType Type) const {
  const Polynomial &Value = Given.Value;
  unsigned Bits = Context.AST.getIntWidth(Type);
  bool Unsigned = Type->isUnsignedIntegerOrEnumerationType();
  bool NeverNegative =
      llvm::all_of(Value.terms(), [](auto &Term) { return Term.second > 0; }) &&
      llvm::all_of(Value.symbols(),
                   [&](SymbolId Id) { return Result.Symbols[Id].Unsigned; });
  // Nothing that a loop counts or indexes reaches the ends of 64 bits.
  if (!NeverNegative && (Unsigned || Bits < 64))
    Given.Assumes.push_back(Unsigned ? Value : Value - llvm::minIntN(Bits));
  if (Bits < 64)
    Given.Assumes.push_back(
        (Unsigned ? int64_t(llvm::maxUIntN(Bits)) : llvm::maxIntN(Bits)) -
        Value);
}

std::optional<IntegerValue> ValueModel::integer(const Expr &Given) {
  std::optional<IntegerValue> Found = congruent(Given);
  if (!Found || !Found->Value.valid())
    return std::nullopt;
  const Expr *Value = Given.IgnoreParens();
  const auto *Cast = dyn_cast<CastExpr>(Value);
  bool IsLoad = Cast && Cast->getCastKind() == CK_LValueToRValue;
  if (wraps(Value->getType()) && !IsLoad)
    assumeFits(*Found, Value->getType());
  return Found;
}

/// Whether the macro \p Name, and all that it names, expands in the nest as it
/// does at \p Place. A local's name would mean that variable there.
static bool meansTheSame(const NestContext &Context, StringRef Name,
                         SourceLocation Place,
                         llvm::function_ref<bool(StringRef)> IsLocal,
                         std::set<StringRef> &Seen) {
  if (!Seen.insert(Name).second)
    return true;
  const MacroInfo *Macro = Context.File.macroAt(Name, Place);
  if (Macro != Context.File.macroAt(Name, Context.Root.getBeginLoc()))
    return false;
  if (!Macro)
    return !IsLocal(Name);
  return llvm::all_of(Macro->tokens(), [&](const Token &Each) {
    const IdentifierInfo *Word = Each.getIdentifierInfo();
    return !Word ||
           meansTheSame(Context, Word->getName(), Place, IsLocal, Seen);
  });
}

/// A macro or a named constant stays a symbol, so that the rewrite is still
/// right when it is given another value.
std::optional<Polynomial> ValueModel::constant(const Expr &Value) {
  // An operator from an accessor has operands from anywhere.
  std::string Name =
      Value.getExprLoc().isValid() ? macroNameOf(Value.getSourceRange()) : "";
  if (Name.empty() &&
      isa<BinaryOperator, UnaryOperator, CastExpr, ParenExpr>(Value))
    return std::nullopt;
  std::optional<llvm::APSInt> Number =
      Value.getIntegerConstantExpr(Context.AST);
  if (!Number || !Number->isRepresentableByInt64())
    return std::nullopt;
  if (Name.empty() && isa<IntegerLiteral, CharacterLiteral>(Value))
    return Number->getExtValue();
  if (Name.empty())
    return std::nullopt;
  std::set<StringRef> Seen;
  bool Private =
      !isInNest(Value.getExprLoc()) &&
      !meansTheSame(
          Context, Name, Value.getExprLoc(),
          [&](StringRef Word) { return Locals.count(Word.str()) != 0; }, Seen);
  if (Private)
    Name += " = " + std::to_string(Number->getExtValue());
  if (Private ||
      !isa<IntegerLiteral, ParenExpr, DeclRefExpr>(Value.IgnoreImpCasts()))
    Name = "(" + Name + ")";
  SymbolId Id = addSymbol(Value, Name, {});
  Result.Symbols[Id].Private = Private;
  Result.Symbols[Id].Known = Number->getExtValue();
  return Polynomial::symbol(Id);
}

std::optional<IntegerValue>
ValueModel::arithmetic(const BinaryOperator &Binary) {
  std::optional<IntegerValue> Left = congruent(*Binary.getLHS());
  std::optional<IntegerValue> Right = congruent(*Binary.getRHS());
  if (!Left || !Right)
    return std::nullopt;
  llvm::append_range(Left->Assumes, Right->Assumes);
  Polynomial Value = Binary.getOpcode() == BO_Add ? Left->Value + Right->Value
                     : Binary.getOpcode() == BO_Sub
                         ? Left->Value - Right->Value
                         : Left->Value * Right->Value;
  if (cancelsExposedSymbol(Result, Left->Value, Right->Value, Value))
    return std::nullopt;
  Left->Value = Value;
  return Left;
}

std::optional<IntegerValue> ValueModel::conversion(const CastExpr &Cast) {
  const Expr &Operand = *Cast.getSubExpr();
  QualType From = Operand.getType(), To = Cast.getType();
  if (Cast.getCastKind() == CK_NoOp)
    return congruent(Operand);
  unsigned FromBits = Context.AST.getIntWidth(From);
  unsigned ToBits = Context.AST.getIntWidth(To);
  if (FromBits < ToBits)
    return integer(Operand);
  std::optional<IntegerValue> Found = congruent(Operand);
  if (Found && !wraps(To) && (FromBits > ToBits || wraps(From)))
    assumeFits(*Found, To);
  return Found;
}

std::optional<IntegerValue> ValueModel::congruent(const Expr &Value) {
  if (Value.isInstantiationDependent() ||
      !Value.getType()->isIntegralOrUnscopedEnumerationType() ||
      Context.AST.getIntWidth(Value.getType()) > 64)
    return std::nullopt;
  const auto *Cast = dyn_cast<CastExpr>(&Value);
  bool Converts = Cast && !Cast->isGLValue() &&
                  (Cast->getCastKind() == CK_IntegralCast ||
                   Cast->getCastKind() == CK_NoOp);
  if (!Converts || !isa<ImplicitCastExpr>(Cast))
    if (std::optional<Polynomial> Number = constant(Value))
      return IntegerValue{*Number};
  if (const auto *Parentheses = dyn_cast<ParenExpr>(&Value))
    return congruent(*Parentheses->getSubExpr());
  if (const auto *Full = dyn_cast<FullExpr>(&Value))
    return congruent(*Full->getSubExpr());
  if (Converts)
    return conversion(*Cast);
  if (Cast && Cast->getCastKind() == CK_LValueToRValue)
    if (auto Found = Bound.Integers.find(variableOf(Cast));
        Found != Bound.Integers.end())
      return Found->second;
  if (const auto *Binary = dyn_cast<BinaryOperator>(&Value);
      Binary && (Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul) &&
      Binary->getLHS()->getType()->isIntegerType())
    return arithmetic(*Binary);
  if (const auto *Unary = dyn_cast<UnaryOperator>(&Value);
      Unary && Unary->getOpcode() == UO_Minus) {
    std::optional<IntegerValue> Found = congruent(*Unary->getSubExpr());
    if (Found)
      Found->Value = -Found->Value;
    return Found;
  }
  if (std::optional<IntegerValue> Found = returned(Value))
    return Found;
  if (std::optional<SymbolId> Id = invariant(Value))
    return IntegerValue{Polynomial::symbol(*Id)};
  return std::nullopt;
}

/// A call without arguments, such as `grid.rows()`, is a symbol of its own.
std::optional<IntegerValue> ValueModel::returned(const Expr &Value) {
  const auto *Call = dyn_cast<CallExpr>(&Value);
  const Expr *Body = Call ? expansionOf(Value) : nullptr;
  if (!Body || !Value.isPRValue() || (!Call->getNumArgs() && invariant(Value)))
    return std::nullopt;
  std::optional<IntegerValue> Found = congruent(*Body);
  if (Found)
    Found->Value = withPublicStrides(Value, Found->Value, /*OfAddress=*/false);
  return Found;
}

} // namespace loopsmith::assist
