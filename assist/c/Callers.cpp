// The language forbids `f(x, x)` if both parameters are `restrict`, and
// `f((int *)x, x)` in any case. Such programs often work all the same, so a
// promise that the compilation is seen to break is not relied on.

#include "assist/c/Callers.h"

#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Expr.h"

using namespace clang;

namespace loopsmith::assist {

/// How many pointer variables are followed back to their first values.
constexpr int MostCopies = 8;

/// The variable, and the last field below it, that a pointer is made from.
using Origin = std::pair<const VarDecl *, const Decl *>;

static Origin originOf(const clang::Expr &Given, int Copies = MostCopies) {
  const clang::Expr *Value = Given.IgnoreParenCasts();
  if (const VarDecl *Variable = variableOf(Value)) {
    const clang::Expr *First = Variable->getAnyInitializer();
    Origin Copied = Copies && First && Variable->getType()->isPointerType()
                        ? originOf(*First, Copies - 1)
                        : Origin();
    return Copied.first ? Copied : Origin(Variable, nullptr);
  }
  if (const auto *Member = dyn_cast<MemberExpr>(Value)) {
    Origin Whole = originOf(*Member->getBase(), Copies);
    if (const auto *Field = dyn_cast<FieldDecl>(Member->getMemberDecl());
        Field && !Field->getParent()->isUnion())
      Whole.second = Field;
    return Whole;
  }
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(Value))
    return originOf(*Element->getBase(), Copies);
  if (const auto *Unary = dyn_cast<UnaryOperator>(Value))
    return originOf(*Unary->getSubExpr(), Copies);
  if (const auto *Sum = dyn_cast<BinaryOperator>(Value);
      Sum && Sum->isAdditiveOp())
    return originOf(*Sum->getLHS(), Copies);
  return {};
}

/// Null unless \p Pointer is a pointer or an array.
static QualType elementOf(QualType Pointer, const ASTContext &AST) {
  if (!Pointer->isPointerType() && !Pointer->isArrayType())
    return {};
  return AST.getBaseElementType(
      Pointer->isPointerType() ? Pointer->getPointeeType() : Pointer);
}

static bool isCallOf(const CallExpr &Call, const FunctionDecl &Function) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && (declaresSameEntity(Callee, &Function) ||
                    declaresSameEntity(
                        Callee->getTemplateInstantiationPattern(), &Function));
}

namespace {

class CallerSearch {
public:
  explicit CallerSearch(const Catalogue &Unit) : Unit(Unit) {}

  PassedTwice of(const FunctionDecl &Function) {
    auto [Entry, IsNew] = Known.try_emplace(&Function, PassedTwice::Never);
    PassedTwice &Found = Entry->second;
    if (!IsNew || Function.param_empty())
      return Found;
    for (const CodeInTree &Caller : Unit.FunctionCode)
      forEachPart(*Caller.Code, [&](const clang::Stmt &Part) {
        if (const auto *Call = dyn_cast<CallExpr>(&Part);
            Call && isCallOf(*Call, Function))
          Found = std::max(Found, at(*Call, *Caller.Function, Function));
      });
    return Found;
  }

private:
  using Names = std::vector<std::pair<Origin, QualType>>;

  void add(const clang::Expr &Value, Names &Into) const {
    QualType Element = elementOf(Value.getType(), Unit.AST);
    if (Origin From = originOf(Value); !Element.isNull() && From.first)
      Into.emplace_back(From, Element);
  }

  PassedTwice at(const CallExpr &Call, const FunctionDecl &Caller,
                 const FunctionDecl &Callee) {
    Names All;
    for (const clang::Expr *Each : Call.arguments())
      add(*Each, All);
    size_t Passed = All.size();
    forEachPart(*Callee.getBody(), [&](const clang::Stmt &Part) {
      const auto *Name = dyn_cast<DeclRefExpr>(&Part);
      if (variableOf(Name) && variableOf(Name)->hasGlobalStorage())
        add(*Name, All);
    });
    PassedTwice Found = PassedTwice::Never;
    for (size_t First = 0; First < Passed; ++First)
      for (const auto &[From, Type] : llvm::drop_begin(All, First + 1)) {
        const auto &[OwnFrom, OwnType] = All[First];
        if (Type.isConstQualified() && OwnType.isConstQualified())
          continue;
        if (From == OwnFrom)
          Found =
              std::max(Found, ASTContext::hasSameUnqualifiedType(Type, OwnType)
                                  ? PassedTwice::AsOneType
                                  : PassedTwice::AsTwoTypes);
        else if (isa<ParmVarDecl>(OwnFrom.first))
          Found = std::max(Found, of(Caller));
      }
    return Found;
  }

  const Catalogue &Unit;
  std::map<const FunctionDecl *, PassedTwice> Known;
};

} // namespace

PassedTwice findPassedTwice(const Catalogue &Unit,
                            const FunctionDecl &Function) {
  return CallerSearch(Unit).of(Function);
}

static bool isBetweenNumbers(const CastExpr &Cast, const ASTContext &AST) {
  QualType To = elementOf(Cast.getType(), AST);
  QualType From = elementOf(Cast.IgnoreParenCasts()->getType(), AST);
  auto IsNumber = [](QualType Each) {
    return !Each.isNull() && Each->isRealType() && !Each->isCharType() &&
           !Each->isIncompleteType() && !Each->isDependentType();
  };
  return IsNumber(To) && IsNumber(From) &&
         (To->isIntegerType() != From->isIntegerType() ||
          AST.getTypeSize(To) != AST.getTypeSize(From));
}

bool castsBetweenNumbers(const Catalogue &Unit) {
  bool Found = false;
  for (const CodeInTree &Each : Unit.FunctionCode)
    forEachPart(*Each.Code, [&](const clang::Stmt &Part) {
      const auto *Cast = dyn_cast<CastExpr>(&Part);
      Found |= Cast && Cast->getCastKind() == CK_BitCast &&
               isBetweenNumbers(*Cast, Unit.AST);
    });
  return Found;
}

} // namespace loopsmith::assist
