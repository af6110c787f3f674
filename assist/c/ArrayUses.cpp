// Only uses that are listed here as harmless pass: an element with all its
// subscripts, the size of the whole, clearing the whole, and OpenMP's lists.

#include "assist/c/ArrayUses.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/SubscriptProof.h"
#include "assist/c/Variables.h"
#include "assist/program/UnreadCode.h"
#include "support/Spelling.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace loopsmith::assist {

namespace {

/// A name, and the code around it, outermost first.
using Mention = std::vector<const clang::Stmt *>;

class Arrays final : public ConstDynamicRecursiveASTVisitor {
public:
  Arrays(const Catalogue &Unit, StringRef Name) : Name(Name) {
    for (const Decl *Each : Unit.AST.getTranslationUnitDecl()->decls())
      if (Unit.fileOf(Each->getLocation()) || isa<NamespaceDecl>(Each))
        TraverseDecl(Each);
  }

  bool VisitVarDecl(const VarDecl *Variable) override {
    Variables.push_back(Variable);
    if (Variable->getIdentifier() && Variable->getName() == Name)
      Places.push_back(Variable->getLocation());
    return true;
  }

  bool VisitDeclRefExpr(const DeclRefExpr *Use) override {
    return note(*Use, *Use->getDecl());
  }
  bool VisitMemberExpr(const MemberExpr *Use) override {
    return note(*Use, *Use->getMemberDecl());
  }

  bool dataTraverseStmtPre(const clang::Stmt *Code) override {
    Around.push_back(Code);
    return true;
  }
  bool dataTraverseStmtPost(const clang::Stmt *) override {
    Around.pop_back();
    return true;
  }

  std::vector<const VarDecl *> Variables;
  std::vector<std::pair<const Decl *, Mention>> Mentions;
  std::vector<SourceLocation> Places;

private:
  bool note(const clang::Expr &Use, const ValueDecl &Named) {
    if (Named.getIdentifier() && Named.getName() == Name) {
      Places.push_back(Use.getExprLoc());
      Mentions.emplace_back(Named.getCanonicalDecl(), Around);
      if (Around.empty() || Around.back() != &Use)
        Mentions.back().second.push_back(&Use);
    }
    return true;
  }

  StringRef Name;
  Mention Around;
};

class LayoutReader {
public:
  LayoutReader(const Catalogue &Unit, const VarDecl &Array, unsigned Padding)
      : Unit(Unit), Array(Array), Name(Array.getNameAsString()),
        Padding(Padding) {}

  Error addDeclaration(const VarDecl &Declared) {
    ArrayLayout::Use Made;
    TypeLoc Layer = Declared.getTypeSourceInfo()->getTypeLoc();
    while (auto Level = Layer.getUnqualifiedLoc().getAs<ArrayTypeLoc>()) {
      if (!Level.getSizeExpr() || Level.getSizeExpr()->HasSideEffects(Unit.AST))
        return escape(Declared.getLocation(),
                      "is declared without a plain size for each dimension");
      if (Error Failed =
              addDimension(*Level.getSizeExpr(), Level.getRBracketLoc(), Made))
        return Failed;
      Layer = Level.getElementLoc();
    }
    if (Layer.getType()->isArrayType() || Made.Dimensions.size() < 2 ||
        isa<ParmVarDecl>(Declared) || Declared.isStaticDataMember())
      return escape(Declared.getLocation(),
                    "is not a variable that is declared with two or more sizes "
                    "in brackets");
    if (Declared.getInit() && !isZero(*Declared.getInit()))
      return escape(Declared.getLocation(), "has an initializer");
    if (auto [Begin, End] = Made.Dimensions.back(); Padding)
      llvm::append_values(Layout.Padding[Made.File], Edit{Begin, Begin, "("},
                          Edit{End, End, ") + " + std::to_string(Padding)});
    Layout.Rank = Made.Dimensions.size();
    Layout.Uses.push_back(std::move(Made));
    return Error::success();
  }

  Error addMention(Mention Around) {
    SourceLocation Place = Around.back()->getBeginLoc();
    const clang::Stmt *Body = Around.front(), *Inner = Around.back();
    bool IsInside = true;
    auto Up = [&]() -> const clang::Stmt * {
      do {
        Inner = Around.back();
        Around.pop_back();
      } while (!Around.empty() &&
               isa<ParenExpr, ImplicitCastExpr>(Around.back()));
      return Around.empty() ? nullptr : Around.back();
    };
    ArrayLayout::Use Made;
    const clang::Stmt *User = Up();
    if (Padding && isa_and_nonnull<UnaryExprOrTypeTraitExpr>(User) &&
        llvm::none_of(
            Around, [&](const clang::Stmt *Each) { return isClearing(*Each); }))
      return escape(Place, "is asked for its size here");
    if (isHarmless(User, *Inner))
      return Error::success();
    while (Made.Dimensions.size() < Layout.Rank) {
      const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(User);
      if (!Element || Element->getLHS() != Inner)
        return escape(Place, "is used here with fewer than its " +
                                 Twine(Layout.Rank) + " subscripts");
      if (hasWrite(*Element->getRHS()))
        return escape(Place, "has a subscript with a side effect here");
      if (Error Failed =
              addDimension(*Element->getRHS(), Element->getRBracketLoc(), Made))
        return Failed;
      IsInside &= Made.Dimensions.size() == 1 || provedIn(*Body).count(Element);
      User = Up();
    }
    if (!IsInside)
      Layout.Walks.push_back(Unit.positionOf(Place));
    while (User && passesOn(*User, *Inner))
      User = Up();
    if (keepsAddress(User, *Inner))
      return escape(Place, "gives away the address of an element here");
    Layout.Uses.push_back(std::move(Made));
    return Error::success();
  }

  /// Turns `p[i].x` into `p.x[i]`.
  Error addField(Mention Around, std::vector<Edit> &Edits) const {
    const clang::Stmt *Use = Around.back(), *Inner = Use;
    auto Up = [&]() -> const clang::Stmt * {
      do
        Inner = Around.back(), Around.pop_back();
      while (!Around.empty() && isa<ImplicitCastExpr>(Around.back()));
      return Around.empty() ? nullptr : Around.back();
    };
    const clang::Stmt *User = Up();
    if (isa_and_nonnull<OMPExecutableDirective>(User))
      return Error::success();
    const auto *Element = dyn_cast_or_null<ArraySubscriptExpr>(User);
    const auto *Field = Element && Element->getLHS() == Inner
                            ? dyn_cast_or_null<MemberExpr>(Up())
                            : nullptr;
    if (!Field || !isa<FieldDecl>(Field->getMemberDecl()))
      return escape(Use->getBeginLoc(),
                    "is used here other than for one field of one element");
    for (User = Up();
         User && (isa<ParenExpr>(User) || passesOn(*User, *Inner));)
      User = Up();
    if (!Field->getType()->isArrayType() && keepsAddress(User, *Inner))
      return escape(Use->getBeginLoc(),
                    "gives away the address of a field here");
    const FileText *File = Unit.fileOf(Array.getLocation());
    std::optional<Span> Own = File->typedAt(Use->getEndLoc()),
                        Dot = File->typedAt(Field->getOperatorLoc()),
                        Member = File->typedAt(Field->getMemberLoc());
    if (!Own || !Dot || !Member || Use->getEndLoc().isMacroID() ||
        Unit.fileOf(Use->getEndLoc()) != File ||
        !File->linesIn({Dot->Begin, Member->End}).empty())
      return escape(Use->getBeginLoc(),
                    "is used here in a macro or in another file");
    llvm::append_values(Edits,
                        Edit{Own->End, Own->End, "." + File->slice(*Member)},
                        Edit{Dot->Begin, Member->End, ""});
    return Error::success();
  }

  /// Turns `struct point p[N]` into `struct { double x[N]; } p`.
  Error addFields(std::vector<Edit> &Edits) const {
    const FileText &File = *Unit.fileOf(Array.getLocation());
    auto Level =
        Array.getTypeSourceInfo()->getTypeLoc().getAs<ConstantArrayTypeLoc>();
    const RecordDecl *Record =
        Level ? Level.getElementLoc().getType()->getAsRecordDecl() : nullptr;
    const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
    if (!Record || Record->isUnion() || Record->getMaxAlignment() ||
        Level.getElementLoc().getType().hasQualifiers() ||
        (Class && (!Class->isTrivial() || Class->getNumBases())) ||
        llvm::any_of(Record->fields(), [](const FieldDecl *Each) {
          return Each->isBitField() || Each->hasAttrs() ||
                 !Each->getIdentifier() ||
                 Each->getType()->isIncompleteType() ||
                 Each->getType().isConstQualified();
        }))
      return escape(Array.getLocation(),
                    "is not an array of plain structs with a constant size");
    std::optional<Span> Type =
                            File.spanOf(Level.getElementLoc().getSourceRange()),
                        Size = File.spanOf(Level.getBracketsRange());
    bool IsAlone =
        Type && Size &&
        File.textOf({Type->End, Size->End}).ltrim().starts_with(Name) &&
        File.bytes().substr(Size->End).ltrim().starts_with(";") &&
        !File.textOf(*Type).contains('{');
    if (!IsAlone || !Level.getSizeExpr() ||
        !llvm::hasSingleElement(Array.redecls()) ||
        (Array.getInit() && !isZero(*Array.getInit())))
      return escape(Array.getLocation(),
                    "must be declared once, alone, with no initializer, and "
                    "apart from its type");
    std::string Text = "struct { /* One array for each field, for locality. */";
    for (const FieldDecl *Each : Record->fields()) {
      // A plain type that the same file spells means the same here.
      SourceRange Written =
          Each->getTypeSourceInfo()->getTypeLoc().getSourceRange();
      std::optional<Span> Own =
          Each->getType()->isArithmeticType() &&
                  !Each->getType().hasQualifiers() &&
                  !Each->getType()->isEnumeralType() &&
                  (isa<BuiltinType>(Each->getType()) ||
                   !Array.getASTContext().getLangOpts().CPlusPlus) &&
                  Array.getASTContext().getSourceManager().isInFileID(
                      Each->getLocation(), File.fileId())
              ? File.spanOf(Written)
              : std::nullopt;
      Text += llvm::formatv(" {0} {1}{2};",
                            Own ? File.slice(*Own)
                                : "__typeof__(((" + File.slice(*Type) +
                                      " *)0)->" + Each->getNameAsString() + ")",
                            Each->getName(), File.slice(*Size));
    }
    llvm::append_values(Edits, Edit{Type->Begin, Type->End, Text + " }"},
                        Edit{Size->Begin, Size->End, ""});
    return Error::success();
  }

  Error checkUnreadCode(ArrayRef<SourceLocation> Seen) const {
    bool IsLocal = Array.isLocalVarDecl();
    if (Error Failed = checkInactiveCode(IsLocal))
      return Failed;
    if (Error Failed = checkDroppedArguments(IsLocal, Seen))
      return Failed;
    return checkPreprocessorLines(IsLocal);
  }

  /// What this build does not compile would keep the old order.
  Error checkInactiveCode(bool IsLocal) const {
    for (const auto &[Id, File] : Unit.Files)
      for (size_t Offset : File.inactiveUsesOf(Name))
        if (!IsLocal || isInFunction(File, Offset))
          return leftOut(File, Offset);
    return Error::success();
  }

  /// So would a macro that only such code uses, or a file that it includes.
  Error checkPreprocessorLines(bool IsLocal) const {
    SoughtName Sought{Name};
    for (const auto &[Id, File] : Unit.Files)
      for (const PreprocessorLine &Line : File.preprocessorLines()) {
        SourcePosition Where{File.path(), File.lineAt(Line.Hash), 1};
        if (Sought.isInMacro(Line.Words))
          return llvm::make_error<SourceError>(
              Where, "'" + Name + "' is named in a macro here");
        bool IsLater = Unit.fileOf(Array.getLocation()) != &File ||
                       File.offsetOf(Array.getLocation()) < Line.Hash;
        bool IsOwn = Id == Unit.AST.getSourceManager().getMainFileID() ||
                     Unit.fileOf(Array.getLocation()) == &File;
        if (!Line.Active && IsOwn &&
            (IsLocal ? isInFunction(File, Line.Hash) : IsLater) &&
            Sought.mayBeIncluded(Line.Words, File.path()))
          return llvm::make_error<SourceError>(
              Where, "'" + Name +
                         "' may be named in the file that another build "
                         "includes here");
      }
    return Error::success();
  }

  /// So would a macro's argument that this build drops, as `assert` may.
  Error checkDroppedArguments(bool IsLocal,
                              ArrayRef<SourceLocation> Seen) const {
    for (const auto &[Id, File] : Unit.Files)
      for (Span Token : File.tokensIn({0, File.bytes().size()}))
        if (File.bytes().slice(Token.Begin, Token.End) == Name &&
            File.isInMacroArgument(Token.Begin) &&
            (!IsLocal || isInFunction(File, Token.Begin)) &&
            llvm::none_of(Seen, [&, Id = Id](SourceLocation Place) {
              return Unit.AST.getSourceManager().getDecomposedSpellingLoc(
                         Place) == FileIDAndOffset(Id, Token.Begin);
            }))
          return leftOut(File, Token.Begin);
    return Error::success();
  }

  ArrayLayout Layout;

private:
  const std::set<const clang::Stmt *> &provedIn(const clang::Stmt &Body) {
    auto [Entry, IsNew] = Proved.try_emplace(&Body);
    if (IsNew)
      Entry->second = proveSubscripts(Unit, Body, Array);
    return Entry->second;
  }

  Error leftOut(const FileText &File, size_t Offset) const {
    return llvm::make_error<SourceError>(
        SourcePosition{File.path(), File.lineAt(Offset), File.columnAt(Offset)},
        "'" + Name + "' is named in code that this build leaves out");
  }

  static bool isObject(const clang::Stmt &Code) {
    return isa<clang::Expr>(Code) && cast<clang::Expr>(Code).isGLValue();
  }

  /// Whether \p User is the object \p Operand again, or a field of it.
  static bool passesOn(const clang::Stmt &User, const clang::Stmt &Operand) {
    const auto *Member = dyn_cast<MemberExpr>(&User);
    return isObject(Operand) && isObject(User) &&
           (Member ? !Member->getType()->isArrayType()
                   : !isa<ArraySubscriptExpr, CallExpr>(User));
  }

  static bool escapes(const VarDecl &Reference) {
    const auto *Owner =
        cast_or_null<Decl>(Reference.getParentFunctionOrMethod());
    return !Owner || !Owner->getBody() || isTooDeep(*Owner->getBody()) ||
           escapingIn(*Owner->getBody()).count(&Reference);
  }

  /// Whether \p User may find other elements from the address of \p Operand.
  static bool keepsAddress(const clang::Stmt *User,
                           const clang::Stmt &Operand) {
    if (!isObject(Operand))
      return false;
    // Only the initializer of a global has no code around it.
    if (!User)
      return true;
    if (const auto *Call = dyn_cast<CallExpr>(User)) {
      const FunctionDecl *Callee = Call->getDirectCallee();
      bool IsStandard = Callee && Callee->getDeclContext()
                                      ->getEnclosingNamespaceContext()
                                      ->isStdNamespace();
      return IsStandard ? Call->getType()->isPointerType()
                        : !isa<CXXOperatorCallExpr>(Call) &&
                              classifyCall(*Call) != CallKind::Pure &&
                              !Call->isTypeDependent();
    }
    const auto *Unary = dyn_cast<UnaryOperator>(User);
    const auto *Made = dyn_cast<CXXConstructExpr>(User);
    return (Unary && Unary->getOpcode() == UO_AddrOf) ||
           (Made && !Made->getConstructor()->isCopyOrMoveConstructor() &&
            classifyCall(*Made) != CallKind::Pure) ||
           (isa<ReturnStmt, InitListExpr>(User) &&
            !cast<clang::Expr>(Operand).isInstantiationDependent()) ||
           (isa<DeclStmt>(User) &&
            llvm::any_of(declaredIn(*User), [&](const VarDecl *Each) {
              return Each->getInit() == &Operand &&
                     Each->getType()->isReferenceType() && escapes(*Each);
            }));
  }

  bool isInFunction(const FileText &File, size_t Offset) const {
    const Decl &Owner = *cast<Decl>(Array.getParentFunctionOrMethod());
    return Unit.fileOf(Owner.getEndLoc()) == &File &&
           File.offsetOf(Array.getLocation()) < Offset &&
           Offset < File.offsetOf(Owner.getEndLoc());
  }

  Error escape(SourceLocation Place, const Twine &How) const {
    return llvm::make_error<SourceError>(Unit.positionOf(Place),
                                         ("'" + Name + "' " + How).str());
  }

  static bool hasWrite(const clang::Expr &Value) {
    bool Found = false;
    forEachPart(Value, [&](const clang::Stmt &Part) {
      const auto *Call = dyn_cast<CallExpr>(&Part);
      Found |=
          writtenBy(Part) || (Call && classifyCall(*Call) == CallKind::Unknown);
    });
    return Found;
  }

  static bool isZero(const clang::Expr &Value) {
    const clang::Expr *Bare = Value.IgnoreParenImpCasts();
    if (const auto *List = dyn_cast<InitListExpr>(Bare))
      return llvm::all_of(List->inits(), [](auto *E) { return isZero(*E); });
    const auto *Integer = dyn_cast<IntegerLiteral>(Bare);
    const auto *Real = dyn_cast<FloatingLiteral>(Bare);
    const auto *Made = dyn_cast<CXXConstructExpr>(Bare);
    return isa<ImplicitValueInitExpr>(Bare) ||
           (Made && Made->getConstructor()->isTrivial() &&
            !Made->getNumArgs()) ||
           (Integer && Integer->getValue() == 0) ||
           (Real && Real->getValue().isPosZero());
  }

  bool isWholeSize(const clang::Expr &Value) const {
    const auto *Size =
        dyn_cast<UnaryExprOrTypeTraitExpr>(Value.IgnoreParenImpCasts());
    return Size && Size->getKind() == UETT_SizeOf && !Size->isArgumentType() &&
           variableOf(Size->getArgumentExpr()) == Array.getCanonicalDecl();
  }

  bool isClearing(const clang::Stmt &Code) const {
    const auto *Call = dyn_cast<CallExpr>(&Code);
    return Call && Call->getBuiltinCallee() == Builtin::BImemset &&
           variableOf(Call->getArg(0)) == Array.getCanonicalDecl() &&
           isWholeSize(*Call->getArg(2));
  }

  bool isHarmless(const clang::Stmt *User, const clang::Stmt &Operand) const {
    const auto *Call = dyn_cast_or_null<CallExpr>(User);
    const auto *Cast = dyn_cast_or_null<ExplicitCastExpr>(User);
    return isa_and_nonnull<OMPExecutableDirective>(User) ||
           (isa_and_nonnull<clang::Expr>(User) &&
            isWholeSize(*cast<clang::Expr>(User))) ||
           (Cast && Cast->getCastKind() == CK_ToVoid) ||
           (Call && isClearing(*Call) && Call->getArg(0) == &Operand);
  }

  Error addDimension(const clang::Expr &Value, SourceLocation Bracket,
                     ArrayLayout::Use &Into) const {
    const FileText *File = Unit.fileOf(Bracket);
    std::optional<Span> Close = File ? File->typedAt(Bracket) : std::nullopt;
    std::optional<size_t> Open =
        Close ? File->openingBracket(Close->Begin) : std::nullopt;
    if (!Open || (!Into.File.empty() && Into.File != File->path()))
      return escape(Value.getBeginLoc(), "has brackets that come from a macro");
    Into.File = File->path();
    Into.Dimensions.emplace_back(*Open + 1, Close->Begin);
    return Error::success();
  }

  const Catalogue &Unit;
  const VarDecl &Array;
  std::string Name;
  unsigned Padding;
  std::map<const clang::Stmt *, std::set<const clang::Stmt *>> Proved;
};

} // namespace

/// A static array in a header is declared anew for each file that includes it.
static bool isShared(const VarDecl &Array) {
  return Array.hasExternalFormalLinkage() ||
         (Array.isFileVarDecl() &&
          !Array.getASTContext().getSourceManager().isInMainFile(
              Array.getLocation()));
}

static Expected<const VarDecl *> findDeclared(const Catalogue &Unit,
                                              ArrayRef<const VarDecl *> All,
                                              const SourcePosition &Where,
                                              StringRef Name) {
  std::vector<std::string> Names;
  for (const VarDecl *Each : All) {
    SourcePosition Start = Unit.positionOf(Each->getBeginLoc());
    if (Start.File != Where.File || Start.Line > Where.Line ||
        Unit.positionOf(Each->getLocation()).Line < Where.Line)
      continue;
    if (Each->getNameAsString() == Name)
      return Each;
    Names.push_back(Each->getNameAsString());
  }
  return refuse(Rule::BadDirective,
                "it does not stand on the declaration of a variable '" + Name +
                    "'" +
                    (Names.empty() ? "" : "; " + suggestName(Name, Names)));
}

Expected<ArrayLayout> findArrayUses(const Catalogue &Unit,
                                    const SourcePosition &Where, StringRef Name,
                                    unsigned Padding) {
  Arrays Found(Unit, Name.substr(Name.rfind(':') + 1));
  const VarDecl *Array = nullptr;
  if (Where.File.empty()) {
    for (const VarDecl *Each : Found.Variables)
      if (isShared(*Each) && Each->getQualifiedNameAsString() == Name)
        Array = Each;
    if (!Array)
      return ArrayLayout();
  } else if (Error Failed = findDeclared(Unit, Found.Variables, Where, Name)
                                .moveInto(Array)) {
    return Failed;
  }
  LayoutReader Reader(Unit, *Array, Padding);
  for (const VarDecl *Each : Array->redecls())
    if (Error Failed = Reader.addDeclaration(*Each))
      return Failed;
  for (const auto &[Named, Around] : Found.Mentions)
    if (Named == Array->getCanonicalDecl())
      if (Error Failed = Reader.addMention(Around))
        return Failed;
  if (Error Failed = Reader.checkUnreadCode(Found.Places))
    return Failed;
  Reader.Layout.Declaration = Unit.positionOf(Array->getBeginLoc());
  Reader.Layout.Name = Array->getNameAsString();
  Reader.Layout.Shared = isShared(*Array);
  if (Reader.Layout.Shared)
    Reader.Layout.LinkName = Array->getQualifiedNameAsString();
  return std::move(Reader.Layout);
}

Expected<Interleaving> findRecords(const Catalogue &Unit,
                                   const SourcePosition &Where,
                                   StringRef Name) {
  Expected<const VarDecl *> Array =
      findDeclared(Unit, Arrays(Unit, Name).Variables, Where, Name);
  if (!Array)
    return Array.takeError();
  Interleaving Group;
  Group.Arrays = {Name.str()};
  if (Error Failed = separateRecords(Unit, Name).takeError())
    return Failed;
  return Group;
}

Expected<std::vector<Edit>> separateRecords(const Catalogue &Unit,
                                            StringRef Name) {
  Arrays Found(Unit, Name);
  llvm::erase_if(Found.Variables, [&](const VarDecl *Each) {
    return Each->getNameAsString() != Name || !Each->getType()->isArrayType();
  });
  if (Found.Variables.size() != 1 || isShared(*Found.Variables[0]) ||
      !Unit.AST.getSourceManager().isInMainFile(
          Found.Variables[0]->getLocation()))
    return refuse(Rule::LayoutEscapes, "'" + Name +
                                           "' must be the file's only array of "
                                           "that name, and be static or local");
  const VarDecl &Array = *Found.Variables[0];
  LayoutReader Reader(Unit, Array, 0);
  std::vector<Edit> Edits;
  if (Error Failed = Reader.addFields(Edits))
    return Failed;
  for (const auto &[Named, Around] : Found.Mentions)
    if (Named == Array.getCanonicalDecl())
      if (Error Failed = Reader.addField(Around, Edits))
        return Failed;
  if (Error Failed = Reader.checkUnreadCode(Found.Places))
    return Failed;
  return Edits;
}

} // namespace loopsmith::assist
