// Only code that is listed here is understood, so a new kind of expression is
// refused and never misread.

#include "assist/c/LowerExpr.h"

#include "assist/c/Constants.h"
#include "assist/c/KnownCalls.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Lex/Lexer.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {

std::string macroNameOf(SourceRange Tokens, const ASTContext &AST) {
  const SourceManager &Sources = AST.getSourceManager();
  SourceLocation Begin = Tokens.getBegin(), End = Tokens.getEnd();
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
    if (llvm::SmallString<32> Buffer;
        First == Last && !Sources.isMacroArgExpansion(Begin))
      return Lexer::getSpelling(Sources.getSpellingLoc(First), Buffer, Sources,
                                AST.getLangOpts())
          .str();
    Begin = First;
    End = Last;
  }
  return "";
}

bool hasEmptyDestructor(QualType Type) {
  const CXXRecordDecl *Class =
      Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor())
    return true;
  const CXXDestructorDecl *Destructor = Class->getDestructor();
  const auto *Body = dyn_cast_or_null<CompoundStmt>(
      Destructor ? Destructor->getBody() : nullptr);
  return Destructor &&
         (Body ? Body->body_empty() : Destructor->isDefaulted()) &&
         !isReplaceable(*Destructor) &&
         llvm::all_of(
             Class->fields(),
             [](auto *Each) { return hasEmptyDestructor(Each->getType()); }) &&
         llvm::all_of(Class->bases(), [](auto &Each) {
           return hasEmptyDestructor(Each.getType());
         });
}

std::vector<const clang::Expr *> sizesOf(QualType Has, const ASTContext &AST) {
  std::vector<const clang::Expr *> Sizes;
  while (!Has.isNull() && Has->isVariablyModifiedType()) {
    const ArrayType *Array = AST.getAsArrayType(Has);
    if (const auto *Sized = dyn_cast_or_null<VariableArrayType>(Array);
        Sized && Sized->getSizeExpr())
      Sizes.push_back(Sized->getSizeExpr());
    Has = Array ? Array->getElementType() : Has->getPointeeType();
  }
  return Sizes;
}

StringRef ExprLowering::textOf(std::optional<Span> Part) const {
  return Part ? File->code().slice(Part->Begin, Part->End) : StringRef();
}

unsigned ExprLowering::lineOf(const clang::Stmt &Code) const {
  return Code.getBeginLoc().isValid()
             ? AST.getSourceManager().getExpansionLineNumber(Code.getBeginLoc())
             : 0;
}

Expr ExprLowering::start(Expr::Kind Is, const clang::Expr &Code) const {
  Expr Made;
  Made.Is = Is;
  Made.Has = typeOf(Code.getType(), AST);
  Made.Line = lineOf(Code);
  return Made;
}

ExprPtr ExprLowering::place(ExprPtr Made, const clang::Expr &Code) const {
  if (!File || !Made->Written.empty() || Made->Implicit ||
      Made->Is == Expr::Var)
    return Made;
  Expr Placed = *Made;
  Placed.Written = Placed.Use.Slot =
      textOf(File->spanOf(Code.getSourceRange()));
  const auto *User = dyn_cast_or_null<BinaryOperator>(Parent);
  Placed.Use.RejectsConstant =
      WarnsOfConstants || (User && User->isLogicalOp());
  Placed.Use.RejectsZero =
      overloadRisksOf(Parent).Zero ||
      (User &&
       (User->isRelationalOp()
            ? Placed.Has.Unsigned
            : llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign},
                                 User->getOpcode())));
  return share(std::move(Placed));
}

ExprPtr ExprLowering::lower(const clang::Expr &Code) {
  llvm::SaveAndRestore Warns(
      WarnsOfConstants, WarnsOfConstants || ((Current || InTest) &&
                                             warnsOfConstants(Current, Code)));
  llvm::SaveAndRestore Outer(Parent, Current);
  llvm::SaveAndRestore Inner(
      Current, isa<ParenExpr, ImplicitCastExpr>(Code) ? Current : &Code);
  ExprPtr Made = constant(Code);
  if (!Made)
    Made = convert(Code);
  return isa<ImplicitCastExpr, FullExpr, MaterializeTemporaryExpr,
             CXXBindTemporaryExpr, CXXDefaultArgExpr, CXXDefaultInitExpr>(Code)
             ? Made
             : place(Made, Code);
}

std::vector<ExprPtr> ExprLowering::partsOf(const clang::Stmt &Code) {
  std::vector<ExprPtr> All;
  for (const clang::Stmt *Part : assist::partsOf(Code))
    if (const auto *Value = dyn_cast<clang::Expr>(Part))
      All.push_back(lower(*Value));
  return All;
}

/// The variables in it are named where they cannot be spelled anew.
ExprPtr ExprLowering::opaque(const clang::Stmt &Code, const Twine &What) {
  Expr Made, Names;
  Made.Is = Expr::Opaque;
  Made.Name = intern(What);
  Made.Line = lineOf(Code);
  if (const auto *Value = dyn_cast<clang::Expr>(&Code))
    Made.Has = typeOf(Value->getType(), AST);
  Names.Is = Expr::Mention;
  for (const clang::Stmt *Part : assist::partsOf(Code)) {
    if (isa<clang::Expr>(Part) && !isa<LambdaExpr>(Code)) {
      const auto &Value = *llvm::cast<clang::Expr>(Part);
      Made.Operands.push_back(Value.isGLValue() && isa<AsmStmt>(Code)
                                  ? addressOf(Value)
                                  : lower(Value));
      continue;
    }
    forEachPart(*Part, [&](const clang::Stmt &Inner) {
      if (const VarDecl *Named = variableOf(dyn_cast<DeclRefExpr>(&Inner))) {
        Expr Use = *variable(*Named, Inner.getBeginLoc());
        Use.Use = {};
        Names.Operands.push_back(share(std::move(Use)));
      }
      if (const VarDecl *Named = variableOf(writtenBy(Inner)))
        Made.Operands.push_back(
            makeAssignment(makeVariable(Owner.variableOf(*Named)),
                           makeExpr(Expr::Absent, {})));
    });
  }
  Made.Operands.push_back(share(std::move(Names)));
  return share(std::move(Made));
}

/// Adds the variables in the sizes of \p Has to an Opaque, which reads them.
ExprPtr ExprLowering::withSizes(const ExprPtr &Unknown, QualType Has) {
  std::vector<ExprPtr> Names;
  for (const clang::Expr *Size : sizesOf(Has, AST))
    forEachPart(*Size, [&](const clang::Stmt &Part) {
      if (const VarDecl *Named = variableOf(dyn_cast<DeclRefExpr>(&Part)))
        Names.push_back(variable(*Named, Part.getBeginLoc()));
    });
  Expr Made = *Unknown;
  if (!Names.empty())
    Made.Operands.push_back(makeExpr(Expr::Mention, {}, std::move(Names)));
  return share(std::move(Made));
}

/// Whether \p Name and all that it names are macros with a single definition,
/// or keywords.
static bool hasOneMeaning(const IdentifierInfo &Name,
                          const Preprocessor &Source,
                          std::set<const IdentifierInfo *> &Seen) {
  if (Name.isKeyword(Source.getLangOpts()) || !Seen.insert(&Name).second)
    return true;
  const MacroDirective *Last = Source.getLocalMacroDirectiveHistory(&Name);
  if (!Last || !Last->isDefined() || Last->getPrevious())
    return false;
  const MacroInfo &Macro = *Last->getMacroInfo();
  return llvm::all_of(Macro.tokens(), [&](const Token &Each) {
    const IdentifierInfo *Word = Each.getIdentifierInfo();
    return !Word || llvm::is_contained(Macro.params(), Word) ||
           hasOneMeaning(*Word, Source, Seen);
  });
}

/// A macro or a named constant stays a symbol, so that the rewrite is still
/// right when it is given another value.
ExprPtr ExprLowering::constant(const clang::Expr &Code) {
  if (!Code.getBeginLoc().isMacroID() || Code.isInstantiationDependent() ||
      !Code.isPRValue() ||
      !Code.getType()->isIntegralOrUnscopedEnumerationType() ||
      isa<ImplicitCastExpr>(Code))
    return nullptr;
  std::string Name = macroNameOf(Code.getSourceRange(), AST);
  std::optional<llvm::APSInt> Number =
      Name.empty() ? std::nullopt : Code.getIntegerConstantExpr(AST);
  if (!Number || !Number->isRepresentableByInt64())
    return nullptr;
  Expr Made = start(Expr::Constant, Code);
  Made.Name = intern(Name);
  Made.Value = Number->getExtValue();
  std::set<const IdentifierInfo *> Names;
  Made.IsMacro =
      hasOneMeaning(AST.Idents.get(Name), Owner.All.Unit.Source, Names);
  Made.Unnameable = !File && !Made.IsMacro;
  if (!isa<IntegerLiteral, ParenExpr, DeclRefExpr>(Code.IgnoreImpCasts()))
    Made.Operator = Op::Other;
  return share(std::move(Made));
}

ExprPtr ExprLowering::variable(const VarDecl &Named, SourceLocation Where) {
  Expr Made = *makeVariable(Owner.variableOf(Named));
  if (std::optional<Span> Typed = File ? File->typedAt(Where) : std::nullopt) {
    Seen.insert(Typed->Begin);
    Made.Written = Made.Use.Slot = textOf(Typed);
    Made.Use.Enclosed = File->bytes()[Typed->Begin - 1] == '[' &&
                        File->bytes()[Typed->End] == ']' &&
                        (takesAnyIndex(Parent) || Made.Has.Name == "int");
  }
  return share(std::move(Made));
}

ExprPtr ExprLowering::name(const clang::Expr &Code) {
  const auto &Name = llvm::cast<DeclRefExpr>(Code);
  std::string Spelled;
  llvm::raw_string_ostream Stream(Spelled);
  Name.printPretty(Stream, nullptr, AST.getPrintingPolicy());
  const VarDecl *Named = variableOf(&Name);
  if (!Named) {
    if (isa<BindingDecl>(Name.getDecl()))
      return opaque(Code, "the structured binding");
    const auto *Enumerator = dyn_cast<EnumConstantDecl>(Name.getDecl());
    Expr Made = start(Enumerator && !Code.isValueDependent() ? Expr::Constant
                                                             : Expr::Intrinsic,
                      Code);
    Made.Name = intern(Spelled);
    Made.Unnameable = !File;
    if (Enumerator && Enumerator->getInitVal().isRepresentableByInt64())
      Made.Value = Enumerator->getInitVal().getExtValue();
    return share(std::move(Made));
  }
  Expr Made = *variable(*Named, Name.getLocation());
  Made.Line = lineOf(Code);
  // It was written for another scope, as a default argument is.
  Made.Implicit = !File;
  if (Name.hasQualifier() || Name.hasExplicitTemplateArgs()) {
    Made.Name = intern(Spelled);
    Made.Written = Made.Use.Slot =
        File ? textOf(File->spanOf(Code.getSourceRange())) : "";
  }
  const auto *User = dyn_cast_or_null<BinaryOperator>(Parent);
  OverloadRisks Risks = overloadRisksOf(Parent);
  Made.Use.RejectsConstant = WarnsOfConstants || (User && User->isLogicalOp());
  Made.Use.RejectsZero =
      Risks.Zero ||
      (User && (User->isRelationalOp()
                    ? User->getLHS()->getType()->isUnsignedIntegerType()
                    : User->getRHS()->IgnoreParenImpCasts() == &Code &&
                          llvm::is_contained(
                              {BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign},
                              User->getOpcode())));
  if (Risks.Temporary && Made.Has.Is == Type::Integer)
    Made.Use.Slot = {};
  if (Made.Has.Is == Type::Integer && !Code.isValueDependent())
    if (auto Number = Code.getIntegerConstantExpr(AST);
        Number && Number->isRepresentableByInt64())
      Made.Value = Number->getExtValue();
  return share(std::move(Made));
}

ExprPtr ExprLowering::dereference(ExprPtr Pointer, const clang::Expr &Code,
                                  bool Implicit) const {
  Expr Made = start(Expr::Dereference, Code);
  if (Code.isPRValue() && Code.getType()->isPointerType())
    Made.Has = typeOf(Code.getType()->getPointeeType(), AST);
  Made.Implicit = Implicit;
  Made.Operands = {std::move(Pointer)};
  return share(std::move(Made));
}

ExprPtr ExprLowering::member(const clang::Expr &Code) {
  const auto &Member = llvm::cast<MemberExpr>(Code);
  if (std::optional<Span> Typed =
          File ? File->typedAt(Member.getMemberLoc()) : std::nullopt)
    Seen.insert(Typed->Begin);
  const clang::Expr &Base = *Member.getBase();
  if (const auto *Static = dyn_cast<VarDecl>(Member.getMemberDecl());
      Static && !Base.HasSideEffects(AST)) {
    Expr Made = *makeVariable(Owner.variableOf(*Static));
    Made.Implicit = true;
    return share(std::move(Made));
  }
  const auto *Selected = dyn_cast<FieldDecl>(Member.getMemberDecl());
  if (!Selected)
    return opaque(Code, "the expression");
  Expr Made = start(Expr::Member, Code);
  Made.Selected = Owner.All.fieldOf(*Selected);
  Made.Operands = {lower(Base)};
  if (Member.isArrow())
    Made.Operands[0] =
        Made[0].Is == Expr::Address && Made[0].Implicit &&
                Made[0][0].Is == Expr::View
            ? Made[0].Operands[0]
            : dereference(Made.Operands[0], Base,
                          isa<CXXThisExpr>(Base.IgnoreParenImpCasts()));
  Made.Unnameable = Member.hasQualifier();
  // Arithmetic on a bit-field is not that of its type.
  if (Selected->isBitField())
    Made.Has = {};
  return share(std::move(Made));
}

/// Whether \p Class has a base with fields more than once. \p Seen are the
/// bases so far.
static bool repeatsBase(const CXXRecordDecl &Class,
                        std::set<const CXXRecordDecl *> &Seen) {
  return llvm::any_of(Class.bases(), [&](const CXXBaseSpecifier &Each) {
    const CXXRecordDecl *Base = Each.getType()->getAsCXXRecordDecl();
    return Base && Base->hasDefinition() && !Base->isEmpty() &&
           (!Seen.insert(Base).second || repeatsBase(*Base, Seen));
  });
}

ExprPtr ExprLowering::cast(const clang::Expr &Code) {
  const auto &Cast = llvm::cast<CastExpr>(Code);
  const clang::Expr &From = *Cast.getSubExpr();
  bool IsImplicit = isa<ImplicitCastExpr>(Cast);
  CastKind Kind = Cast.getCastKind();
  if (isa<CXXDynamicCastExpr>(Cast))
    return opaque(Code, "the expression");
  if (!IsImplicit && Code.getType()->isVariablyModifiedType())
    return withSizes(opaque(Code, "the expression"), Code.getType());
  ExprPtr Operand = lower(From);
  Expr Made = start(Expr::Convert, Code);
  Made.Implicit = IsImplicit;
  Made.Operands = {Operand};
  Made.Name =
      intern(Code.getType().getCanonicalType().getUnqualifiedType().getAsString(
          AST.getPrintingPolicy()));
  if (const auto *Explicit = dyn_cast<ExplicitCastExpr>(&Cast)) {
    StringRef Text = File ? textOf(File->spanOf(Explicit->getTypeInfoAsWritten()
                                                    ->getTypeLoc()
                                                    .getSourceRange()))
                          : "";
    if (!Text.empty() && Made.Has.isNumber())
      Made.Name = Text;
    else
      Made.Unnameable = Made.Has.Is != Type::Integer;
  }
  switch (Kind) {
  case CK_LValueToRValue:
  case CK_NoOp:
  case CK_ConstructorConversion:
  case CK_UserDefinedConversion:
  case CK_FunctionToPointerDecay:
  case CK_BuiltinFnToFnPtr:
    if (IsImplicit)
      return Operand;
    // In C++, the conversion stands below the cast that asks for it.
    if (Operand->Is == Expr::Convert && Operand->Implicit) {
      Made.Has = Operand->Has;
      Made.Operands = Operand->Operands;
      return share(std::move(Made));
    }
    Made.Is =
        Operand->isPlace() && Code.isGLValue() ? Expr::View : Expr::Parentheses;
    Made.Unnameable = Code.isGLValue() || !Made.Has.isNumber();
    Made.Name = {};
    return share(std::move(Made));
  case CK_ArrayToPointerDecay: {
    Expr First =
        *makeExpr(Expr::Element, Made.Has.Pointee ? *Made.Has.Pointee : Type(),
                  {Operand, makeInteger(0)});
    First.Implicit = true;
    Made.Is = Expr::Address;
    Made.Operands = {share(std::move(First))};
    return isa<StringLiteral, PredefinedExpr>(From.IgnoreParens())
               ? makeExpr(Expr::Intrinsic, Made.Has)
               : share(std::move(Made));
  }
  case CK_DerivedToBase:
  case CK_UncheckedDerivedToBase: {
    bool IsPointer = From.getType()->isPointerType();
    std::set<const CXXRecordDecl *> Bases;
    Expr Base = Made;
    Base.Is = Expr::View;
    Base.Implicit = true;
    Base.Has = {Type::Record};
    Base.Overlaid =
        repeatsBase(*(IsPointer ? From.getType()->getPointeeCXXRecordDecl()
                                : From.getType()->getAsCXXRecordDecl()),
                    Bases);
    if (!IsPointer)
      return share(std::move(Base));
    Base.Operands = {dereference(Operand, From,
                                 isa<CXXThisExpr>(From.IgnoreParenImpCasts()))};
    Made.Is = Expr::Address;
    Made.Operands = {share(std::move(Base))};
    return share(std::move(Made));
  }
  case CK_IntegralToBoolean:
    return makeOperation(Op::NotEqual, {Operand, makeInteger(0)});
  default:
    break;
  }
  if (Code.isGLValue())
    return dereference(
        makeExpr(Expr::Convert, {Type::Pointer, 64},
                 {makeExpr(Expr::Address, {Type::Pointer, 64}, {Operand})}),
        Code);
  // It is 0 or 1, and not the low bit.
  if (Code.getType()->isBooleanType())
    Made.Has = {Type::Logical};
  return share(std::move(Made));
}

static Op operatorOf(BinaryOperatorKind Kind) {
  switch (Kind) {
  case BO_Add:
    return Op::Add;
  case BO_Sub:
    return Op::Subtract;
  case BO_Mul:
    return Op::Multiply;
  case BO_Div:
    return Op::Divide;
  case BO_Rem:
    return Op::Remainder;
  case BO_LT:
    return Op::Less;
  case BO_LE:
    return Op::LessEqual;
  case BO_GT:
    return Op::Greater;
  case BO_GE:
    return Op::GreaterEqual;
  case BO_EQ:
    return Op::Equal;
  case BO_NE:
    return Op::NotEqual;
  case BO_LAnd:
    return Op::And;
  case BO_LOr:
    return Op::Or;
  default:
    return Op::Other;
  }
}

Op operatorOf(OverloadedOperatorKind Kind) {
  if (Kind == OO_Equal)
    return Op::None;
  BinaryOperatorKind Own = BinaryOperator::getOverloadedOpcode(Kind);
  return operatorOf(BinaryOperator::isCompoundAssignmentOp(Own)
                        ? BinaryOperator::getOpForCompoundAssignment(Own)
                        : Own);
}

ExprPtr ExprLowering::binary(const clang::Expr &Code) {
  const auto &Binary = llvm::cast<BinaryOperator>(Code);
  if (Binary.isPtrMemOp())
    return opaque(Code, "the expression");
  BinaryOperatorKind Kind = Binary.getOpcode();
  Expr Made = start(Binary.isAssignmentOp() ? Expr::Assign
                    : Binary.isCommaOp()    ? Expr::Sequence
                                            : Expr::Operation,
                    Code);
  if (Kind != BO_Assign && Kind != BO_Comma)
    Made.Operator =
        operatorOf(Binary.isCompoundAssignmentOp()
                       ? BinaryOperator::getOpForCompoundAssignment(Kind)
                       : Kind);
  if (Made.Operator == Op::Other)
    Made.Name = Binary.getOpcodeStr();
  Made.Operands = partsOf(Code);
  return share(std::move(Made));
}

ExprPtr ExprLowering::unary(const clang::Expr &Code) {
  const auto &Unary = llvm::cast<UnaryOperator>(Code);
  UnaryOperatorKind Kind = Unary.getOpcode();
  ExprPtr Operand = lower(*Unary.getSubExpr());
  if (Kind == UO_Deref)
    return dereference(Operand, Code);
  Expr Made = start(Expr::Operation, Code);
  Made.Operands = {Operand};
  if (Unary.isIncrementDecrementOp()) {
    Made.Is = Expr::Assign;
    Made.Operator = Unary.isIncrementOp() ? Op::Add : Op::Subtract;
    Made.Postfix = Unary.isPostfix();
    Made.Operands.push_back(makeInteger(1));
  } else if (Kind == UO_AddrOf) {
    Made.Is = Expr::Address;
    Made.Has.Const = false;
    // The result of `std::max` is one of its arguments.
    if (const Expr &Object = bare(*Operand);
        (Object.Is == Expr::Operation || Object.Is == Expr::Intrinsic) &&
        !Object.Operands.empty()) {
      Made.Operands = {
          dereference(makeExpr(Expr::Intrinsic, {Type::Pointer, 64}, {Operand}),
                      *Unary.getSubExpr())};
      Made.Unnameable = true;
    }
  } else if (Kind == UO_Real || Kind == UO_Imag) {
    Made.Is = Code.isGLValue() ? Expr::View : Expr::Intrinsic;
    Made.Overlaid = Made.Unnameable = true;
  } else if (Kind == UO_Plus || Kind == UO_Extension) {
    Made.Is = Expr::Parentheses;
  } else {
    Made.Operator = Kind == UO_Minus  ? Op::Negate
                    : Kind == UO_LNot ? Op::Not
                                      : Op::Other;
  }
  if (Made.Is != Expr::Parentheses && Made.Is != Expr::Address &&
      Made.Operator != Op::Negate && Made.Operator != Op::Not)
    Made.Name = UnaryOperator::getOpcodeStr(Kind);
  return share(std::move(Made));
}

ExprPtr ExprLowering::sizeOf(const clang::Expr &Code) {
  if (llvm::cast<UnaryExprOrTypeTraitExpr>(Code)
          .getTypeOfArgument()
          ->isVariablyModifiedType())
    return withSizes(
        opaque(Code, "the size of a variable-length array"),
        llvm::cast<UnaryExprOrTypeTraitExpr>(Code).getTypeOfArgument());
  std::optional<llvm::APSInt> Number =
      Code.isValueDependent() ? std::nullopt : Code.getIntegerConstantExpr(AST);
  Expr Made = start(Number ? Expr::Constant : Expr::Mention, Code);
  forEachPart(Code, [&](const clang::Stmt &Part) {
    if (const VarDecl *Named = variableOf(dyn_cast<DeclRefExpr>(&Part)))
      Made.Operands.push_back(variable(*Named, Part.getBeginLoc()));
  });
  if (!Number)
    return share(std::move(Made));
  Made.Value = Number->getExtValue();
  Made.Name = File ? textOf(File->spanOf(Code.getSourceRange())) : "";
  Made.Operator = Op::Other;
  Made.Unnameable = Made.Name.empty() || Made.Name.contains('\n');
  if (Made.Unnameable)
    Made.Name = intern("sizeof " + Twine(*Made.Value));
  return share(std::move(Made));
}

ExprPtr ExprLowering::addressOf(const clang::Expr &Code, bool Lasts) {
  ExprPtr Object = lower(Code);
  const Expr *Inner = Object.get();
  while (Inner->Is == Expr::Parentheses)
    Inner = Inner->Operands[0].get();
  // Such as the result of `std::max`, which is one of its arguments.
  if (!bare(*Object).isPlace() &&
      !llvm::is_contained(
          {Expr::Temporary, Expr::Select, Expr::Assign, Expr::Sequence},
          Inner->Is))
    Object = Lasts ? dereference(makeExpr(Expr::Intrinsic, {Type::Pointer, 64},
                                          {Object}),
                                 Code)
                   : makeExpr(Expr::Temporary, Object->Has, {Object});
  else if (Lasts && Inner->Is == Expr::Temporary)
    return makeExpr(Expr::Opaque, {Type::Pointer, 64}, {Object},
                    "the reference to a temporary");
  Expr Made = *makeExpr(Expr::Address, {Type::Pointer, 64}, {Object});
  Made.Implicit = true;
  Made.Has.Const = Code.getType().isConstQualified();
  return share(std::move(Made));
}

ExprPtr ExprLowering::declaration(const Decl &Declared,
                                  const clang::Stmt &Code) {
  const auto *Named = dyn_cast<VarDecl>(&Declared);
  auto Unknown = [&](const Twine &What, std::vector<ExprPtr> Operands = {}) {
    Expr Made = *makeExpr(Expr::Opaque, {}, std::move(Operands), intern(What));
    Made.Line = lineOf(Code);
    return share(std::move(Made));
  };
  if (!Named) {
    // A copy of a type needs a scope as much as that of a variable.
    Variable Stand;
    Stand.Name = isa<NamedDecl>(Declared)
                     ? llvm::cast<NamedDecl>(Declared).getNameAsString()
                     : "";
    Stand.Local = true;
    return Unknown(
        "the declaration",
        {makeDeclaration(std::make_shared<const Variable>(std::move(Stand)))});
  }
  Expr Made;
  Made.Is = Expr::Declare;
  Made.Operands = {variable(*Named, Named->getLocation())};
  QualType Own = Named->getType();
  if (const clang::Expr *Value = Named->getInit();
      Value && !(Named->isStaticLocal() && !Value->isValueDependent() &&
                 Value->isConstantInitializer(AST, false)))
    Made.Operands.push_back(Own->isReferenceType() && !Value->isTypeDependent()
                                ? addressOf(*Value, /*Lasts=*/true)
                                : lower(*Value));
  std::optional<Span> Head =
      File ? File->spanOf({Code.getBeginLoc(), Named->getLocation()})
           : std::nullopt;
  if (const auto *All = dyn_cast<DeclStmt>(&Code);
      Head && All && *All->decl_begin() == Named &&
      Named->getLocation().isFileID()) {
    Made.Name = textOf(Head).drop_back(Named->getName().size());
    // A part of the type may follow the name, as in `double (*row)[4]`.
    if (std::optional<Span> Whole = File->spanOf(
            {Code.getBeginLoc(),
             Named->getTypeSourceInfo()->getTypeLoc().getEndLoc()});
        Whole && Whole->End > Head->End)
      Made.Suffix = textOf(Span{Head->End, Whole->End});
    if (All->isSingleDecl() && Named->getInitStyle() == VarDecl::CInit &&
        !isa_and_nonnull<InitListExpr>(Named->getInit()))
      Made.Written = Made.Use.Slot =
          textOf(File->spanOf({Code.getBeginLoc(), Named->getEndLoc()}));
  }
  ExprPtr Plain = share(std::move(Made));
  if (Named->hasExternalStorage() || Own->isVariablyModifiedType() ||
      isa<DecompositionDecl>(Named) ||
      (Named->isStaticLocal() && Plain->Operands.size() > 1))
    return withSizes(Unknown("the declaration", {Plain}), Own);
  if (!Own->isDependentType() && !hasEmptyDestructor(Own))
    return Unknown("the destructor of '" + Named->getName() + "'", {Plain});
  return Named->hasAttr<CleanupAttr>()
             ? Unknown("the cleanup of '" + Named->getName() + "'", {Plain})
             : Plain;
}

ExprPtr ExprLowering::convert(const clang::Expr &Code) {
  if (Code.isTypeDependent())
    return opaque(Code, "the use of a template parameter");
  if (isa<DeclRefExpr>(Code))
    return name(Code);
  if (isa<CastExpr>(Code))
    return cast(Code);
  if (isa<BinaryOperator>(Code))
    return binary(Code);
  if (isa<UnaryOperator>(Code))
    return unary(Code);
  if (isa<MemberExpr>(Code))
    return member(Code);
  if (isa<UnaryExprOrTypeTraitExpr>(Code))
    return sizeOf(Code);
  if (const auto *Call = dyn_cast<CallExpr>(&Code))
    return call(*Call);
  if (const auto *Call = dyn_cast<CXXConstructExpr>(&Code))
    return construct(*Call, nullptr);
  if (isa<CXXThisExpr>(Code) && Owner.This)
    return makeVariable(Owner.This);
  if (const auto *Full = dyn_cast<FullExpr>(&Code))
    return lower(*Full->getSubExpr());
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(&Code))
    return lower(*Rewritten->getSemanticForm());
  if (const auto *Bound = dyn_cast<CXXBindTemporaryExpr>(&Code))
    return hasEmptyDestructor(Code.getType())
               ? lower(*Bound->getSubExpr())
               : opaque(Code, "the destructor of a temporary");
  if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(Code)) {
    llvm::SaveAndRestore Elsewhere(File,
                                   static_cast<const FileText *>(nullptr));
    return lower(isa<CXXDefaultArgExpr>(Code)
                     ? *llvm::cast<CXXDefaultArgExpr>(Code).getExpr()
                     : *llvm::cast<CXXDefaultInitExpr>(Code).getExpr());
  }
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(&Code)) {
    const clang::Expr &Base = *Subscript->getBase();
    const auto *Decay = dyn_cast<ImplicitCastExpr>(Base.IgnoreParens());
    bool IsArray = Decay && Decay->getCastKind() == CK_ArrayToPointerDecay &&
                   !isa<StringLiteral>(Decay->getSubExpr());
    Expr Made = start(IsArray ? Expr::Element : Expr::View, Code);
    Made.Operands = {lower(IsArray ? *Decay->getSubExpr() : Base),
                     lower(*Subscript->getIdx())};
    // A lane of a vector type.
    Made.Overlaid = Made.Unnameable = !IsArray;
    // With the length as it was written, `a[i][j + 1]` is seen to pass it.
    if (const auto *Varying = AST.getAsVariableArrayType(Code.getType());
        Varying && Varying->getSizeExpr()) {
      llvm::SaveAndRestore Elsewhere(File,
                                     static_cast<const FileText *>(nullptr));
      ExprPtr Length = lower(*Varying->getSizeExpr());
      bool IsSteady = Length->Has.Is == Type::Integer;
      forEachExpr(*Length, [&](const Expr &Part) {
        IsSteady &= !Part.Named || (!Part.Named->Exposed &&
                                    Owner.Locals.count(Part.Named->Name) == 1);
      });
      if (IsSteady)
        Made.Has.Shape = std::make_shared<const std::vector<ArrayBounds>>(
            1,
            ArrayBounds{0,
                        {},
                        {},
                        {},
                        {},
                        makeOperation(Op::Subtract, {Length, makeInteger(1)})});
    }
    if (IsArray || !Base.getType()->isPointerType())
      return share(std::move(Made));
    Made.Is = Expr::Dereference;
    Made.Overlaid = Made.Unnameable = false;
    Made.Operands = {makeOperation(Op::Add, Made.Operands)};
    return share(std::move(Made));
  }
  if (const auto *Parameter = dyn_cast<SubstNonTypeTemplateParmExpr>(&Code)) {
    std::optional<llvm::APSInt> Number =
        Code.getType()->isIntegralOrUnscopedEnumerationType()
            ? Code.getIntegerConstantExpr(AST)
            : std::nullopt;
    if (!Number || !Number->isRepresentableByInt64())
      return lower(*Parameter->getReplacement());
    Expr Made = start(Expr::Constant, Code);
    Made.Name = Parameter->getParameter()->getName();
    Made.Value = Number->getExtValue();
    return share(std::move(Made));
  }
  if (isa<IntegerLiteral, FloatingLiteral, ImaginaryLiteral, CharacterLiteral,
          StringLiteral, CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr,
          ImplicitValueInitExpr, CXXScalarValueInitExpr, PredefinedExpr>(
          Code)) {
    Expr Made = start(Expr::Literal, Code);
    std::string Text;
    llvm::raw_string_ostream Stream(Text);
    Code.printPretty(Stream, nullptr, AST.getPrintingPolicy());
    Made.Name = intern(Text);
    if (Made.Has.Is == Type::Integer)
      if (auto Number = Code.getIntegerConstantExpr(AST);
          Number && Number->isRepresentableByInt64())
        Made.Value = Number->getExtValue();
    // It would be spelled with the value that a macro has in this build.
    Made.Unnameable =
        isa<FloatingLiteral>(Code) && Code.getBeginLoc().isMacroID();
    return share(std::move(Made));
  }
  Expr::Kind Is = isa<ParenExpr>(Code)             ? Expr::Parentheses
                  : isa<ConditionalOperator>(Code) ? Expr::Select
                  : isa<MaterializeTemporaryExpr, CompoundLiteralExpr>(Code)
                      ? Expr::Temporary
                  : isa<InitListExpr, CXXParenListInitExpr>(Code)
                      ? Expr::Intrinsic
                      : Expr::Opaque;
  if (Is == Expr::Opaque)
    return opaque(Code, isa<LambdaExpr>(Code) ? "the lambda"
                        : isa<CXXNewExpr, CXXDeleteExpr>(Code)
                            ? "the allocation"
                        : isa<CXXThrowExpr>(Code) ? "the 'throw'"
                                                  : "the expression");
  Expr Made = start(Is, Code);
  for (const clang::Stmt *Part : assist::partsOf(Code))
    Made.Operands.push_back(Is == Expr::Intrinsic
                                ? argument(*llvm::cast<clang::Expr>(Part))
                                : lower(*llvm::cast<clang::Expr>(Part)));
  if (Is == Expr::Intrinsic && Made.Operands.size() == 1 && Made.Has.isNumber())
    Made.Is = Expr::Parentheses;
  return share(std::move(Made));
}

} // namespace loopsmith::assist
