// A function is followed in order, with a value for each local integer and the
// facts that loops and conditions give. A variable gets a new, unknown value
// wherever it may have changed, and so does arithmetic that may wrap. The first
// subscript needs no proof: if the others are inside their rows and the element
// is inside the array, so is it. A number that another build may set is a
// symbol, since the array stays transposed there.

#include "assist/c/SubscriptProof.h"

#include "assist/c/Sections.h"
#include "assist/legality/RangeProof.h"
#include "assist/program/UnreadCode.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {

/// Whether it comes from the command line, or from a macro under a condition.
static bool isSettable(const Catalogue &Unit, const IntegerLiteral &Number) {
  if (!Number.getLocation().isMacroID())
    return false;
  const SourceManager &Sources = Unit.AST.getSourceManager();
  SourceLocation Place = Sources.getSpellingLoc(Number.getLocation());
  const FileText *File = Unit.fileOf(Place);
  if (!File)
    return Sources.isWrittenInCommandLineFile(Place);
  size_t Offset = File->offsetOf(Place);
  ArrayRef<PreprocessorLine> Above = File->linesIn({0, Offset});
  if (Above.empty() || !Above.back().Whole.contains(Offset))
    return false;
  return llvm::any_of(findSections(*File), [&](const Section &Each) {
    return Each.Body.contains(Offset) &&
           (!Each.givesDefaults() ||
            llvm::is_contained(Each.condition(), Above.back().macro()));
  });
}

/// The value that a named constant was given, or null.
static const clang::Expr *definitionOf(const clang::Stmt &Code) {
  const auto *Name = dyn_cast<DeclRefExpr>(&Code);
  if (!Name)
    return nullptr;
  if (const auto *Member = dyn_cast<EnumConstantDecl>(Name->getDecl()))
    return Member->getInitExpr();
  const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
  return Variable && !isa<ParmVarDecl>(Variable) &&
                 Variable->getType().isConstQualified()
             ? Variable->getAnyInitializer()
             : nullptr;
}

namespace {

/// What is known at one point of a function.
struct Knowledge {
  std::map<const VarDecl *, Polynomial> Values;
  std::vector<Fact> Facts;
  /// The expression that is under way changes these.
  DeclSet Changing;
};

class Prover {
public:
  Prover(const Catalogue &Unit, const clang::Stmt &Body, const VarDecl &Array)
      : Unit(Unit), AST(Unit.AST), Body(Body), Array(Array),
        Escaping(escapingIn(Body)) {
    measure();
    visit(Body);
  }

  std::set<const clang::Stmt *> Proved;

private:
  /// The least and the greatest value, where they are of any use.
  std::pair<std::optional<int64_t>, std::optional<int64_t>>
  limitsOf(QualType Type) const {
    unsigned Bits = AST.getIntWidth(Type);
    bool Unsigned = Type->isUnsignedIntegerOrEnumerationType();
    if (Bits >= 64)
      return {Unsigned ? std::optional(0) : std::nullopt, std::nullopt};
    return {Unsigned ? 0 : llvm::minIntN(Bits), llvm::maxIntN(Bits + Unsigned)};
  }

  static bool isInteger(QualType Type) {
    return !Type->isDependentType() &&
           Type->isIntegralOrUnscopedEnumerationType();
  }

  Polynomial unknown(QualType Type) {
    if (!isInteger(Type))
      return Proof.unknown();
    auto [Least, Most] = limitsOf(Type);
    return Proof.between(Least, Most);
  }

  bool fits(const Polynomial &Value, QualType Type) const {
    auto [Least, Most] = limitsOf(Type);
    return (!Least || Proof.proves(Value - *Least, Now.Facts)) &&
           (!Most || Proof.proves(*Most - Value, Now.Facts));
  }

  bool wraps(QualType Type) const {
    return Type->isUnsignedIntegerOrEnumerationType() ||
           AST.isPromotableIntegerType(Type) ||
           AST.getLangOpts().isSignedOverflowDefined();
  }

  Polynomial computed(const Polynomial &Value, QualType Type) {
    return !wraps(Type) || fits(Value, Type) ? Value : unknown(Type);
  }

  bool isAssignedUnread(const VarDecl &Variable) const {
    const FileText *File = Unit.fileOf(Body.getEndLoc());
    return File &&
           llvm::any_of(File->inactiveUsesOf(Variable.getName()),
                        [&](size_t At) {
                          return File->offsetOf(Variable.getLocation()) < At &&
                                 At < File->offsetOf(Body.getEndLoc()) &&
                                 startsAssignment(File->bytes().substr(
                                     At + Variable.getName().size()));
                        });
  }

  bool isFollowed(const VarDecl *Variable) const {
    return Variable && Variable->hasLocalStorage() &&
           isInteger(Variable->getType()) &&
           !Variable->getType().isVolatileQualified() &&
           !Escaping.count(Variable) && !Now.Changing.count(Variable) &&
           !isAssignedUnread(*Variable);
  }

  Polynomial variable(const VarDecl &Variable) {
    if (auto Found = Now.Values.find(&Variable); Found != Now.Values.end())
      return Found->second;
    return AtEntry.try_emplace(&Variable, unknown(Variable.getType()))
        .first->second;
  }

  Polynomial arithmetic(const BinaryOperator &Binary) {
    Polynomial A = value(*Binary.getLHS()), B = value(*Binary.getRHS());
    switch (Binary.getOpcode()) {
    case BO_Add:
      return computed(A + B, Binary.getType());
    case BO_Sub:
      return computed(A - B, Binary.getType());
    case BO_Mul:
      return computed(A * B, Binary.getType());
    case BO_Div:
      return Proof.quotient(A, B);
    case BO_Rem:
      return Proof.remainder(A, B);
    case BO_And:
      if (B.asConstant().value_or(-1) >= 0)
        return Proof.between(0, B.asConstant());
      [[fallthrough]];
    default:
      return unknown(Binary.getType());
    }
  }

  /// Whether another build may give the constant \p Code another value.
  bool mayVary(const clang::Stmt &Code) {
    auto [Entry, IsNew] = Varies.try_emplace(&Code, false);
    if (!IsNew)
      return Entry->second;
    const auto *Literal = dyn_cast<IntegerLiteral>(&Code);
    const clang::Expr *Definition = definitionOf(Code);
    return Entry->second =
               (Literal && isSettable(Unit, *Literal)) ||
               (Definition && mayVary(*Definition)) ||
               llvm::any_of(partsOf(Code), [&](const clang::Stmt *Part) {
                 return mayVary(*Part);
               });
  }

  /// A size of two or more is taken to stay so.
  Polynomial setting(const IntegerLiteral &Number, int64_t Here) {
    auto [Entry, IsNew] = Settings.try_emplace(
        AST.getSourceManager().getSpellingLoc(Number.getLocation()));
    if (IsNew)
      Entry->second = Proof.between(std::min<int64_t>(Here, 2),
                                    limitsOf(Number.getType()).second);
    return Entry->second;
  }

  Polynomial value(const clang::Expr &Given) {
    const clang::Expr &Value = *Given.IgnoreParens();
    QualType Type = Value.getType();
    if (Value.isInstantiationDependent() || !isInteger(Type))
      return Proof.unknown();
    if (clang::Expr::EvalResult Number;
        Value.EvaluateAsInt(Number, AST) &&
        Number.Val.getInt().isRepresentableByInt64()) {
      int64_t Here = Number.Val.getInt().getExtValue();
      if (!mayVary(Value))
        return Here;
      if (const auto *Literal = dyn_cast<IntegerLiteral>(&Value))
        return setting(*Literal, Here);
      if (const clang::Expr *Definition = definitionOf(Value))
        return value(*Definition);
    }
    if (isa<DeclRefExpr>(Value) && isFollowed(variableOf(&Value)))
      return variable(*variableOf(&Value));
    if (const auto *Cast = dyn_cast<CastExpr>(&Value);
        Cast && isInteger(Cast->getSubExpr()->getType())) {
      Polynomial Operand = value(*Cast->getSubExpr());
      return AST.hasSameUnqualifiedType(Type, Cast->getSubExpr()->getType()) ||
                     fits(Operand, Type)
                 ? Operand
                 : unknown(Type);
    }
    if (isa<MaterializeTemporaryExpr, FullExpr>(Value))
      return value(*cast<clang::Expr>(*Value.child_begin()));
    if (const auto *Binary = dyn_cast<BinaryOperator>(&Value))
      return arithmetic(*Binary);
    if (const auto *Unary = dyn_cast<UnaryOperator>(&Value);
        Unary && Unary->getOpcode() == UO_Minus)
      return computed(-value(*Unary->getSubExpr()), Type);
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&Value)) {
      Fact Then = outcome(*Choice->getCond(), true);
      Fact Else = outcome(*Choice->getCond(), false);
      return Proof.either(Then, valueIf(Then, *Choice->getTrueExpr()), Else,
                          valueIf(Else, *Choice->getFalseExpr()));
    }
    const auto *Call = dyn_cast<CallExpr>(&Value);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (!Callee || !Callee->isInStdNamespace() || Call->getNumArgs() != 2)
      return unknown(Type);
    Polynomial A = value(*Call->getArg(0)), B = value(*Call->getArg(1));
    std::string Name = Callee->getNameAsString();
    return Name == "min"   ? Proof.smaller(A, B)
           : Name == "max" ? Proof.larger(A, B)
                           : unknown(Type);
  }

  Polynomial valueIf(const Fact &Holds, const clang::Expr &Value) {
    llvm::SaveAndRestore Facts(Now.Facts);
    Now.Facts.push_back(Holds);
    return value(Value);
  }

  /// What follows if \p Given has the value \p Truth.
  Fact outcome(const clang::Expr &Given, bool Truth) {
    const clang::Expr &Test = *Given.IgnoreParenImpCasts();
    if (const auto *Unary = dyn_cast<UnaryOperator>(&Test);
        Unary && Unary->getOpcode() == UO_LNot)
      return outcome(*Unary->getSubExpr(), !Truth);
    const auto *Binary = dyn_cast<BinaryOperator>(&Test);
    if (Binary && Binary->isLogicalOp()) {
      Fact A = outcome(*Binary->getLHS(), Truth);
      Fact B = outcome(*Binary->getRHS(), Truth);
      return Truth == (Binary->getOpcode() == BO_LAnd) ? A & B : A | B;
    }
    if (!Binary || !(Binary->isRelationalOp() || Binary->isEqualityOp()))
      return {};
    Polynomial A = value(*Binary->getLHS()), B = value(*Binary->getRHS());
    BinaryOperatorKind Is =
        Truth ? Binary->getOpcode()
              : BinaryOperator::negateComparisonOp(Binary->getOpcode());
    if (Binary->isEqualityOp())
      return Is == BO_EQ ? Fact::equal(A, B) : Fact::unequal(A, B);
    if (Is == BO_GT || Is == BO_GE)
      std::swap(A, B);
    return Fact::atMost(A + (Is == BO_LT || Is == BO_GT), B);
  }

  void assume(const clang::Expr &Test, bool Truth) {
    llvm::SaveAndRestore Changing(Now.Changing);
    Now.Changing.merge(assignedIn(Test));
    Fact Found = outcome(Test, Truth);
    Now.Facts.push_back(std::move(Found));
  }

  void forget(const clang::Stmt &Code) {
    for (const VarDecl *Each : assignedIn(Code))
      Now.Values[Each] = unknown(Each->getType());
  }

  /// A jump can come from anywhere.
  void forgetAll() {
    Now.Facts.clear();
    forget(Body);
    for (const VarDecl *Each : declaredIn(Body))
      Now.Values[Each] = unknown(Each->getType());
  }

  /// A variable length counts once the array's declaration is reached.
  void measure(bool IsDeclared = false) {
    Lengths.clear();
    TypeLoc Layer = Array.getTypeSourceInfo()->getTypeLoc();
    while (auto Level = Layer.getUnqualifiedLoc().getAs<ArrayTypeLoc>()) {
      bool IsKnown = Level.getSizeExpr() &&
                     (IsDeclared || Level.getType()->isConstantArrayType());
      Lengths.push_back(IsKnown ? value(*Level.getSizeExpr())
                                : Proof.unknown());
      Layer = Level.getElementLoc();
    }
  }

  void prove(const ArraySubscriptExpr &Element) {
    size_t Depth = 0;
    const clang::Expr *Row = Element.getBase()->IgnoreParenImpCasts();
    for (; isa<ArraySubscriptExpr>(Row); ++Depth)
      Row = cast<ArraySubscriptExpr>(Row)->getBase()->IgnoreParenImpCasts();
    if (Depth && Depth < Lengths.size() &&
        variableOf(Row) == Array.getCanonicalDecl() &&
        Proof.provesInside(value(*Element.getIdx()), 0, Lengths[Depth] - 1,
                           Now.Facts))
      Proved.insert(&Element);
  }

  void visitIf(const clang::Expr &Test, bool Truth, const clang::Stmt *Code) {
    llvm::SaveAndRestore Before(Now);
    assume(Test, Truth);
    if (Code)
      visit(*Code);
  }

  void check(const clang::Expr &Code) {
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(&Code))
      prove(*Element);
    const auto *Binary = dyn_cast<BinaryOperator>(&Code);
    if (Binary && Binary->isLogicalOp()) {
      check(*Binary->getLHS());
      return visitIf(*Binary->getLHS(), Binary->getOpcode() == BO_LAnd,
                     Binary->getRHS());
    }
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&Code)) {
      check(*Choice->getCond());
      visitIf(*Choice->getCond(), true, Choice->getTrueExpr());
      return visitIf(*Choice->getCond(), false, Choice->getFalseExpr());
    }
    for (const clang::Stmt *Part : partsOf(Code))
      isa<clang::Expr>(Part) ? check(*cast<clang::Expr>(Part)) : visit(*Part);
  }

  /// With \p Declared, \p Code is its initializer.
  void expression(const clang::Expr &Code, const VarDecl *Declared = nullptr) {
    const auto *Binary = dyn_cast<BinaryOperator>(Code.IgnoreParens());
    if (!Declared && Binary && Binary->isCommaOp()) {
      expression(*Binary->getLHS());
      return expression(*Binary->getRHS());
    }
    bool Assigns = !Declared && Binary && Binary->getOpcode() == BO_Assign &&
                   variableOf(Binary->getLHS());
    const VarDecl *Target = Assigns ? variableOf(Binary->getLHS()) : Declared;
    const clang::Expr &Value = Assigns ? *Binary->getRHS() : Code;
    Polynomial New;
    {
      llvm::SaveAndRestore Before(Now);
      DeclSet Own = declaredIn(Value);
      for (const VarDecl *Each : assignedIn(Value))
        if (!Own.count(Each))
          Now.Changing.insert(Each);
      check(Value);
      if (isFollowed(Target))
        New = value(Value);
      else
        Target = nullptr;
    }
    forget(Code);
    if (Target)
      Now.Values[Target] = New;
  }

  /// How far \p Code moves the variable that it writes, if that is a constant.
  int64_t stepOf(const clang::Expr &Code) {
    if (const auto *Unary = dyn_cast<UnaryOperator>(&Code))
      return Unary->isIncrementOp() ? 1 : -1;
    const auto *Update = dyn_cast<CompoundAssignOperator>(&Code);
    int64_t Sign = !Update                               ? 0
                   : Update->getOpcode() == BO_AddAssign ? 1
                   : Update->getOpcode() == BO_SubAssign ? -1
                                                         : 0;
    return Sign ? Sign * value(*Update->getRHS()).asConstant().value_or(0) : 0;
  }

  void loop(const ForStmt &Loop) {
    if (Loop.getInit())
      visit(*Loop.getInit());
    const clang::Expr *Increment = Loop.getInc(), *Test = Loop.getCond();
    const VarDecl *Counter =
        Increment ? variableOf(writtenBy(*Increment)) : nullptr;
    if (!isFollowed(Counter) || !Test || assignedIn(*Test).count(Counter) ||
        assignedIn(*Loop.getBody()).count(Counter))
      Counter = nullptr;
    Polynomial Start = Counter ? variable(*Counter) : 0;
    forget(Loop);
    llvm::SaveAndRestore Before(Now);
    if (Test) {
      expression(*Test);
      assume(*Test, true);
    }
    // It never gets back behind its start, unless it wraps.
    if (int64_t Step = Counter ? stepOf(*Increment) : 0) {
      Polynomial Value = variable(*Counter);
      Now.Facts.push_back(Step > 0 ? Fact::atMost(Start, Value)
                                   : Fact::atMost(Value, Start));
      if (wraps(Counter->getType()) && !fits(Value + Step, Counter->getType()))
        Now.Facts.pop_back();
    }
    visit(*Loop.getBody());
    if (Increment)
      expression(*Increment);
  }

  void branch(const IfStmt &If) {
    for (const clang::Stmt *Part : partsOf(If))
      if (Part != If.getThen() && Part != If.getElse())
        visit(*Part);
    visitIf(*If.getCond(), true, If.getThen());
    visitIf(*If.getCond(), false, If.getElse());
    if (!If.getElse() && isa<ContinueStmt, BreakStmt, ReturnStmt>(If.getThen()))
      assume(*If.getCond(), false);
    forget(If);
  }

  static bool hasLabel(const clang::Stmt &Code) {
    bool Found = isa<SwitchCase>(Code) || isa<LabelStmt>(Code);
    if (!isa<SwitchStmt>(Code))
      return Found || llvm::any_of(partsOf(Code), [](const clang::Stmt *Part) {
               return hasLabel(*Part);
             });
    forEachPart(
        Code, [&](const clang::Stmt &Part) { Found |= isa<LabelStmt>(Part); });
    return Found;
  }

  void visit(const clang::Stmt &Code) {
    if (const auto *Value = dyn_cast<clang::Expr>(&Code))
      return expression(*Value);
    if (isa<DeclStmt>(Code)) {
      for (const Decl *Each : cast<DeclStmt>(Code).decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Each))
          declare(*Variable);
      return;
    }
    if (isa<CompoundStmt>(Code)) {
      {
        llvm::SaveAndRestore Before(Now);
        for (const clang::Stmt *Part : partsOf(Code))
          visit(*Part);
      }
      return hasLabel(Code) ? forgetAll() : forget(Code);
    }
    if (hasLabel(Code)) {
      for (const clang::Stmt *Part : partsOf(Code)) {
        forgetAll();
        visit(*Part);
      }
      return forgetAll();
    }
    if (const auto *Loop = dyn_cast<ForStmt>(&Code))
      return loop(*Loop);
    if (const auto *If = dyn_cast<IfStmt>(&Code); If && If->getCond())
      return branch(*If);
    forget(Code);
    for (const clang::Stmt *Part : partsOf(Code)) {
      llvm::SaveAndRestore Before(Now);
      visit(*Part);
    }
    forget(Code);
  }

  void declare(const VarDecl &Variable) {
    Now.Values[&Variable] = unknown(Variable.getType());
    if (Variable.getInit())
      expression(*Variable.getInit(), &Variable);
    if (&Variable == &Array)
      measure(/*IsDeclared=*/true);
  }

  const Catalogue &Unit;
  const ASTContext &AST;
  const clang::Stmt &Body;
  const VarDecl &Array;
  DeclSet Escaping;
  RangeProof Proof;
  Knowledge Now;
  std::map<const VarDecl *, Polynomial> AtEntry;
  std::map<const clang::Stmt *, bool> Varies;
  std::map<SourceLocation, Polynomial> Settings;
  std::vector<Polynomial> Lengths;
};

} // namespace

std::set<const clang::Stmt *> proveSubscripts(const Catalogue &Unit,
                                              const clang::Stmt &Body,
                                              const VarDecl &Array) {
  return isTooDeep(Body) ? std::set<const clang::Stmt *>()
                         : Prover(Unit, Body, Array).Proved;
}

} // namespace loopsmith::assist
