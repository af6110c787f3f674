// The part of ValueModel that writes expressions as text that is
// valid where the nest stands. What comes from an accessor's body was written
// for another scope: a private field needs its getter, a hidden name its
// qualifier.

#include "assist/c/KnownCalls.h"
#include "assist/c/ValueModel.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

bool ValueModel::isInNest(SourceLocation Place) const {
  const SourceManager &Sources = Context.AST.getSourceManager();
  return Place.isValid() &&
         Sources.isPointWithin(
             Sources.getExpansionLoc(Place),
             Sources.getExpansionLoc(Context.Root.getBeginLoc()),
             Sources.getExpansionRange(Context.Root.getEndLoc()).getEnd());
}

unsigned ValueModel::lineOf(const Stmt &Code) const {
  return isInNest(Code.getBeginLoc())
             ? Context.AST.getSourceManager().getExpansionLineNumber(
                   Code.getBeginLoc())
             : Line;
}

std::string ValueModel::macroNameOf(SourceRange Tokens) const {
  const ASTContext &AST = Context.AST;
  const SourceManager &Sources = AST.getSourceManager();
  SourceLocation Begin = Tokens.getBegin(), End = Tokens.getEnd();
  std::string Name;
  while (Begin.isMacroID() && End.isMacroID()) {
    if (Sources.isMacroArgExpansion(Begin) &&
        Sources.isMacroArgExpansion(End)) {
      Begin = Sources.getImmediateSpellingLoc(Begin);
      End = Sources.getImmediateSpellingLoc(End);
      continue;
    }
    unsigned Length = Lexer::MeasureTokenLength(Sources.getSpellingLoc(End),
                                                Sources, AST.getLangOpts());
    SourceLocation First, Last;
    if (!Sources.isAtStartOfImmediateMacroExpansion(Begin, &First) ||
        !Sources.isAtEndOfImmediateMacroExpansion(End.getLocWithOffset(Length),
                                                  &Last))
      break;
    if (First == Last && !Sources.isMacroArgExpansion(Begin)) {
      llvm::SmallString<32> Buffer;
      Name = Lexer::getSpelling(Sources.getSpellingLoc(First), Buffer, Sources,
                                AST.getLangOpts());
      break;
    }
    Begin = First;
    End = Last;
  }
  return Name;
}

/// A public method that returns \p Field as it is.
static const CXXMethodDecl *getterOf(const FieldDecl &Field, bool OnConst) {
  const auto *Class = dyn_cast<CXXRecordDecl>(Field.getParent());
  if (!Class)
    return nullptr;
  for (const CXXMethodDecl *Method : Class->methods()) {
    const auto *Body = dyn_cast_or_null<CompoundStmt>(Method->getBody());
    const auto *Return = Body && Body->size() == 1
                             ? dyn_cast<ReturnStmt>(Body->body_front())
                             : nullptr;
    if (!Return || !Return->getRetValue() || !Method->getIdentifier() ||
        Method->getAccess() != AS_public || Method->getNumParams() ||
        Method->isVirtual() || (OnConst && !Method->isConst()) ||
        !ASTContext::hasSameUnqualifiedType(
            Method->getReturnType().getNonReferenceType(), Field.getType()))
      continue;
    const auto *Member =
        dyn_cast<MemberExpr>(Return->getRetValue()->IgnoreParenImpCasts());
    if (Member && Member->getMemberDecl() == &Field &&
        isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()) &&
        Field.getType()->isScalarType())
      return Method;
  }
  return nullptr;
}

namespace {

class ForeignNames final : public PrinterHelper {
public:
  using LocalNames = std::multimap<std::string, const VarDecl *>;

  ForeignNames(const ValueModel &Model, const FunctionDecl &Function,
               const LocalNames &Locals)
      : Model(Model), Function(Function), Locals(Locals),
        Policy(Function.getASTContext().getPrintingPolicy()) {
    Policy.SuppressImplicitBase = true;
  }

  void print(const Expr &Value, llvm::raw_ostream &Out) {
    Value.printPretty(Out, this, Policy);
  }

  bool handledStmt(Stmt *Code, llvm::raw_ostream &Out) override {
    if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(Code)) {
      if (!Model.isInNest(Given->getNameLoc())) {
        Private = true;
        print(*Given->getReplacement(), Out << "template ");
        Out << ' ';
      }
      Out << *Given->getParameter();
      return true;
    }
    if (const auto *Member = dyn_cast<MemberExpr>(Code);
        Member && Member->getMemberLoc().isInvalid())
      return member(*Member, Out), true;
    const auto *Name = dyn_cast<DeclRefExpr>(Code);
    return Name && !Model.isInNest(Name->getLocation()) && name(*Name, Out);
  }

  bool Private = false;

private:
  bool isAllowed(const ValueDecl &Member) const {
    return Member.getAccess() == AS_public || Member.getAccess() == AS_none ||
           Member.getDeclContext()->Encloses(&Function);
  }

  void member(const MemberExpr &Member, llvm::raw_ostream &Out) {
    const Expr &Base = *Member.getBase()->IgnoreImpCasts();
    const ValueDecl &Named = *Member.getMemberDecl();
    QualType Type =
        Member.isArrow() ? Base.getType()->getPointeeType() : Base.getType();
    // A derived class may hide the name, or the base.
    bool IsOwn = !Type.isNull() &&
                 declaresSameEntity(Type->getAsRecordDecl(),
                                    cast<Decl>(Named.getDeclContext()));
    const auto *Field = dyn_cast<FieldDecl>(&Named);
    const ValueDecl *Used = &Named;
    if (IsOwn && !isAllowed(Named))
      Used = Field ? getterOf(*Field, Type.isConstQualified()) : nullptr;
    if (!IsOwn && containerKind(Type) == Container::None)
      Used = nullptr;
    if (!isa<CXXThisExpr>(Base) || !Used ||
        Locals.count(Used->getNameAsString())) {
      print(Base, Out);
      Out << (Member.isArrow() ? "->" : ".");
    }
    Private |= !Used;
    if (Used)
      Out << *Used << (Used == &Named ? "" : "()");
    else if (IsOwn)
      Out << Named;
    else
      Named.printQualifiedName(Out);
  }

  bool name(const DeclRefExpr &Name, llvm::raw_ostream &Out) {
    const ValueDecl &Named = *Name.getDecl();
    std::string Plain = Named.getNameAsString();
    auto Same = Locals.equal_range(Plain);
    if (Named.getParentFunctionOrMethod()) {
      if (std::distance(Same.first, Same.second) == 1 &&
          Same.first->second == &Named)
        return false;
    } else if (Same.first == Same.second && !isa<CXXMethodDecl>(Function) &&
               Function.getDeclContext()->getRedeclContext()->Equals(
                   Named.getDeclContext()->getRedeclContext())) {
      Out << Plain;
      return true;
    } else if (Function.getASTContext().getLangOpts().CPlusPlus &&
               isAllowed(Named)) {
      Out << "::"
          << llvm::join(llvm::split(Named.getQualifiedNameAsString(),
                                    "(anonymous namespace)::"),
                        "");
      return true;
    }
    Private = true;
    Out << Plain << '@' << Named.getCanonicalDecl()->getID();
    return true;
  }

  const ValueModel &Model;
  const FunctionDecl &Function;
  const LocalNames &Locals;
  PrintingPolicy Policy;
};

} // namespace

std::string ValueModel::spelling(const Expr &Value, bool &Private) const {
  ForeignNames Names(*this, Context.Function, Locals);
  std::string Text;
  llvm::raw_string_ostream Stream(Text);
  // IgnoreParenImpCasts() would put a template's argument for its parameter.
  const Expr *Bare = &Value;
  while (isa<ParenExpr, ImplicitCastExpr, FullExpr, MaterializeTemporaryExpr>(
      Bare))
    Bare = cast<Expr>(*Bare->child_begin());
  Names.print(*Bare, Stream);
  Private |= Names.Private;
  return Text;
}

std::string ValueModel::spelling(const Expr &Value) const {
  bool Private = false;
  return spelling(Value, Private);
}

} // namespace loopsmith::assist
