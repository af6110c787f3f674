#include "assist/c/Capture.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/LowerExpr.h"
#include "assist/legality/Scalars.h"
#include "assist/legality/Sites.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/TypeLoc.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

/// In bytes, for a record that is passed by value.
constexpr int64_t LargestCopy = 1024;

/// Prints the macros that stand for parts of an expression, where they mean the
/// same at a place.
class MacroNames final : public PrinterHelper {
public:
  MacroNames(const FileText &File, const ASTContext &AST, SourceLocation Place)
      : File(File), AST(AST), Place(Place) {}

  bool handledStmt(clang::Stmt *Part, llvm::raw_ostream &Stream) override {
    std::string Name = macroNameOf(Part->getSourceRange(), AST);
    SourceLocation Used =
        AST.getSourceManager().getExpansionLoc(Part->getBeginLoc());
    if (Name.empty() || File.macroAt(Name, Place) != File.macroAt(Name, Used))
      return false;
    Stream << Name;
    return true;
  }

private:
  const FileText &File;
  const ASTContext &AST;
  SourceLocation Place;
};

class CapturePlanner {
public:
  explicit CapturePlanner(const CRegion &Placed)
      : Placed(Placed), Owner(Placed.Language.Owner), AST(Owner.AST),
        File(*Owner.File), Source(Placed.Model), Found(Source.original()),
        IsCxx(Placed.Language.IsCxx),
        Reassigned(assignedIn(*Owner.Function.getBody())) {
    for (const clang::Stmt *Each : Placed.Statements) {
      Inside.merge(declaredIn(*Each));
      Escaping.merge(escapingIn(*Each));
    }
  }

  Outlining plan() {
    Plan.FunctionName =
        freshName(llvm::formatv("{0}_loop{1}", Owner.Name, Source.line()));
    if (IsCxx && !AST.getLangOpts().CPlusPlus11)
      Plan.Obstacle = "it needs a lambda, and so C++11";
    if (!IsCxx && Owner.Function.isInlineSpecified() &&
        Owner.Function.getStorageClass() != SC_Static)
      Plan.Obstacle = "an inline function that is not static cannot call the "
                      "static function that it needs";
    for (StorageId Id = 0; Id < Source.Storages.size(); ++Id)
      if (isWalked(Id))
        addPointer(*Source.Storages[Id].Pointer);
    // A lambda takes the rest by itself.
    if (!IsCxx)
      for (const clang::Stmt *Each : Placed.Statements)
        forEachPart(*Each, [&](const clang::Stmt &Code) { addUse(Code); });
    else
      addOpenMpCounters();
    checkWayThere();
    checkDirectives();
    return Plan;
  }

private:
  /// An OpenMP loop cannot count with a variable that a lambda has captured.
  void addOpenMpCounters() {
    forEachNode(Found.Top, [&](const Node &Loop) {
      const VariablePtr &Counter = Loop.Code->Head.Counter;
      bool IsBound = false;
      for (const Node *Outer = &Loop; Counter && Outer; Outer = Outer->Parent)
        for (const Pragma &Mark : Outer->Code->Pragmas)
          IsBound |= Mark.From == Pragma::OpenMp &&
                     Mark.Loops > depthOf(Loop) - depthOf(*Outer);
      const VarDecl *Declared = IsBound ? Owner.declOf(*Counter) : nullptr;
      if (!Declared || Inside.count(Declared) ||
          !Declared->getParentFunctionOrMethod() ||
          !Seen.insert(Declared).second)
        return;
      addVariable(*Declared);
      if (Plan.Captures.back().Mode != Capture::Local)
        Plan.Obstacle = "other code uses its variable '" + Counter->Name + "'";
    });
  }

  /// What stands between the start of the function and the region.
  void checkWayThere() {
    Span Head{Placed.DefinitionsAt, Placed.Begin};
    Span Before{IsCxx ? Head.End : Head.Begin, Head.End};
    for (const PreprocessorLine &Line : File.linesIn(Before))
      if (!Line.macro().empty() || Line.is("include"))
        Plan.Obstacle = "it would leave the reach of '#" + Line.Words + "'";
    for (const PlacedPragma &Each : File.pragmas())
      if (Each.Is == PragmaMeaning::Setting && Before.contains(Each.Offset) &&
          Each.Offset > Before.Begin)
        Plan.Obstacle = "it would leave the reach of '" + Each.Text + "'";
    // They decide, for one, whether multiplications and additions are fused.
    for (const FileLog::Attribute &Each : File.log().Attributes)
      if (Head.contains(Each.Offset) &&
          llvm::is_contained({"target", "target_clones", "optimize"},
                             Each.Name))
        Plan.Obstacle =
            "it would leave the reach of the attribute '" + Each.Name + "'";
  }

  /// A parameter is each thread's own, whatever its argument was.
  void checkDirectives() {
    for (const Capture &Each : Plan.Captures)
      if (Each.Mode == Capture::InOut && Source.HasThreads)
        Plan.Obstacle =
            "it writes '" + Each.Name + "', which threads may share";
    forEachStmt(*Found.Tree, [&](const Stmt &Code) {
      for (const Pragma &Mark : Code.Pragmas) {
        bool IsPlain = Mark.From == Pragma::Hint ||
                       (Mark.From == Pragma::OpenMp && Mark.Reads.empty() &&
                        !Mark.find(Clause::Default));
        for (const Clause &Each : Mark.Clauses)
          for (StringRef Name : Each.Variables)
            IsPlain &= Each.Is == Clause::Private &&
                       (IsCxx ? Mark.StartsTeam
                              : llvm::any_of(Plan.Captures, [&](auto &Own) {
                                  return Own.Name == Name;
                                }));
        if (!IsPlain)
          Plan.Obstacle = "it has the clauses of '" + Mark.Text +
                          "'; put the directive on the loop inside it";
      }
    });
  }

  std::string spelling(const clang::Expr &Value) const {
    std::string Text;
    llvm::raw_string_ostream Stream(Text);
    Value.printPretty(Stream, nullptr, AST.getPrintingPolicy());
    return Text;
  }

  const DeclaratorDecl *declarationOf(const Expr &Value) const {
    if (Value.Named)
      return Owner.declOf(*Value.Named);
    return Value.Selected && Value.Selected->Unit == Owner.Unit
               ? static_cast<const FieldDecl *>(Value.Selected->Origin.get())
               : nullptr;
  }

  /// Null if it does not follow from declarations.
  QualType declaredTypeOf(const Expr &Given) const {
    const Expr &Value = bare(Given);
    if (const DeclaratorDecl *Declared = declarationOf(Value))
      return Declared->getType().getNonReferenceType();
    QualType Whole = Value.Is == Expr::Element ||
                             Value.Is == Expr::Dereference || Value.is(Op::Add)
                         ? declaredTypeOf(Value[0])
                         : QualType();
    if (Whole.isNull() || Value.is(Op::Add))
      return Whole;
    return Whole->isArrayType() ? AST.getAsArrayType(Whole)->getElementType()
                                : Whole->getPointeeType();
  }

  std::string freshName(const std::string &Wanted) const {
    std::string Name = File.freshName(Wanted);
    bool IsTaken =
        llvm::any_of(Plan.Captures, [&](auto &C) { return C.Name == Name; });
    return IsTaken ? freshName(Name + "_") : Name;
  }

  /// Whether the nest steps through what a pointer points to.
  bool isWalked(StorageId Id) const {
    return Source.Storages[Id].Pointer && !Source.Storages[Id].isRows() &&
           accesses(Found.Top, Id, [&](const Access &What) {
             return What.Subscripts.empty() || !What.Subscripts[0] ||
                    !Source.isInvariant(*What.Subscripts[0]);
           });
  }

  void requireFileScope(const NamedDecl *Named) {
    if (Named && !IsCxx && Named->getParentFunctionOrMethod())
      Plan.Obstacle = "'" + Named->getNameAsString() +
                      "' is declared inside the function; move it out";
  }

  void requireFileScope(QualType Type) {
    while (!Type.isNull()) {
      if (const auto *Alias = dyn_cast<TypedefType>(Type.getTypePtr()))
        return requireFileScope(Alias->getDecl());
      if (isa<TypeOfExprType>(Type.getTypePtr()))
        Plan.Obstacle = "a type is written with typeof";
      requireFileScope(Type->getAsTagDecl());
      const ArrayType *Array = AST.getAsArrayType(Type);
      Type = Array ? Array->getElementType() : Type->getPointeeType();
    }
  }

  std::optional<std::string> written(SourceRange Range) const {
    std::optional<Span> Part = File.spanOf(Range);
    // The argument of a macro is as good as plain text.
    const SourceManager &Sources = AST.getSourceManager();
    if (!Part && Range.getBegin() == Range.getEnd() &&
        Sources.isMacroArgExpansion(Range.getBegin()))
      return written(Sources.getImmediateSpellingLoc(Range.getBegin()));
    if (!Part)
      return std::nullopt;
    return File.bytes().slice(Part->Begin, Part->End).str();
  }

  /// The size of a row, which \p Row, an expression for one, must have.
  std::string extent(ArrayTypeLoc Array, const std::string &Row, Capture &For) {
    const clang::Expr *Size = Array.getSizeExpr();
    if (!Size)
      return "";
    // The size is evaluated again, and may have changed since.
    const VarDecl *Variable = variableOf(Size);
    if (isa<VariableArrayType>(Array.getTypePtr()) &&
        (!Variable || IsCxx || Reassigned.count(Variable) ||
         Owner.variableOf(*Variable)->Exposed))
      addTest(For, Row, spelling(*Size));
    if (!IsCxx)
      forEachPart(*Size, [&](const clang::Stmt &Code) {
        addUse(Code, /*Hidden=*/true);
      });
    if (std::optional<std::string> Text = written(Size->getSourceRange()))
      return *Text;
    // Macros made this number, and other builds may give them other values.
    std::string Expanded;
    llvm::raw_string_ostream Stream(Expanded);
    MacroNames Names(File, AST, File.locationOf(Placed.DefinitionsAt));
    Size->printPretty(Stream, &Names, AST.getPrintingPolicy());
    addTest(For, Row, Expanded);
    return Expanded;
  }

  static void addTest(Capture &For, const std::string &Row, StringRef Size) {
    bool IsNumber = llvm::all_of(Size, [](char C) { return isDigit(C); });
    std::string Test = llvm::formatv(
        IsNumber ? "sizeof {0} / sizeof {0}[0] == {1}"
                 : "sizeof {0} / sizeof {0}[0] == (unsigned long)({1})",
        Row, Size);
    if (!StringRef(For.Test).contains(Test))
      For.Test += (For.Test.empty() ? "" : " && ") + Test;
  }

  /// Declares \p Name as \p Declared is, with arrays passed as pointers.
  std::string declare(const DeclaratorDecl &Declared, std::string Name,
                      Capture &For) {
    requireFileScope(Declared.getType());
    TypeLoc Layer = Declared.getTypeSourceInfo()->getTypeLoc();
    std::string Row = For.Argument;
    for (bool IsTop = true;;) {
      TypeLoc Bare = Layer.getUnqualifiedLoc();
      auto Array = Bare.getAs<ArrayTypeLoc>();
      if (Array && !IsTop) {
        if (Name[0] == '*')
          Name = "(" + Name + ")";
        Name += "[" + extent(Array, Row, For) + "]";
      } else if (Array || Bare.getAs<PointerTypeLoc>()) {
        bool IsConst = !IsTop && Layer.getType().isLocalConstQualified();
        Name = (IsConst ? "*const " : "*") + Name;
      } else if (!Bare.getAs<ParenTypeLoc>() &&
                 !Bare.getAs<AdjustedTypeLoc>() &&
                 !Bare.getAs<ReferenceTypeLoc>()) {
        return baseType(Layer, IsTop, Name);
      }
      if (Array || Bare.getAs<PointerTypeLoc>()) {
        IsTop = false;
        Row += "[0]";
      }
      Layer = Bare.getNextTypeLoc();
    }
  }

  std::string baseType(TypeLoc Base, bool IsTop, const std::string &Name) {
    QualType Type = Base.getType();
    SourceRange Range = Base.getUnqualifiedLoc().getSourceRange();
    if (IsTop && Type->isArrayType())
      return declareAs(AST.getAsArrayType(Type)->getElementType(), Name);
    if (Range.getBegin().isMacroID())
      if (std::optional<std::string> Macro = written(Range);
          Macro && llvm::all_of(*Macro, [](char C) {
            return isAsciiIdentifierContinue(C);
          }))
        return (Type.isLocalConstQualified() ? "const " : "") + *Macro + " " +
               Name;
    if (IsTop)
      Type.removeLocalRestrict();
    std::string Text;
    llvm::raw_string_ostream Stream(Text);
    Type.print(Stream, AST.getPrintingPolicy(), Name);
    return Text;
  }

  /// Declares \p Name as a pointer to \p Element.
  std::string declareAs(QualType Element, const std::string &Name) const {
    std::string Text;
    llvm::raw_string_ostream Stream(Text);
    AST.getPointerType(Element).print(Stream, AST.getPrintingPolicy(), Name);
    return Text;
  }

  /// Whether the names in its declared type mean the same at the nest.
  bool isTypedHere(const VarDecl &Variable) const {
    const clang::Type *Element = Variable.getType()
                                     .getNonReferenceType()
                                     ->getPointeeOrArrayElementType();
    return isa<BuiltinType>(Element) ||
           (Variable.getParentFunctionOrMethod() &&
            llvm::all_of(Placed.Language.Given.OwnNames, [](const auto &Each) {
              return isa<VarDecl>(Each.second);
            }));
  }

  void addPointer(SymbolId Id) {
    const Symbol &Pointer = Source.Symbols[Id];
    const Expr &Origin = bare(*Pointer.Value);
    const VarDecl *Variable =
        Origin.Named ? Owner.declOf(*Origin.Named) : nullptr;
    bool KeepsName = Variable && Variable->getName() == Pointer.Name;
    bool IsContainer = Origin.Is == Expr::Contents;
    bool IsHidden = Found.HiddenSymbols.count(Id) ||
                    Found.Hidden.count(Origin.Named.get()),
         Calls = false;
    forEachExpr(*Found.Tree,
                [&](const Expr &Part) { Calls |= Part.Is == Expr::Call; });
    // A callee would go on using the pointer that is not marked.
    if ((Origin.Named && !Variable) || Pointer.Private ||
        (IsHidden && (!KeepsName || Calls)))
      return;
    Capture Made;
    Made.Argument = Made.Name = Pointer.Name;
    Made.Hidden = IsHidden;
    Made.Restrict = true;
    if (!KeepsName) {
      Made.Replaces = Pointer.Value;
      StringRef Words = Pointer.Name;
      if (IsContainer)
        Words = Words.rsplit('.').first;
      Made.Name =
          freshName(identifierFrom(Words) + (IsContainer ? "_data" : ""));
    }
    std::string Marked = "__restrict " + Made.Name;
    const DeclaratorDecl *Declared = declarationOf(Origin);
    QualType Own = declaredTypeOf(IsContainer ? Origin[0] : Origin);
    if (Declared && Declared->getTypeSourceInfo() && (Variable || !IsCxx) &&
        !Own->getContainedAutoType() && !Own->isRecordType()) {
      Made.Declaration = declare(*Declared, Marked, Made);
    } else if (!Own.isNull() && (IsContainer || Own->isPointerType())) {
      // The names that a class gives its types mean nothing outside it.
      if (IsCxx)
        Own = Own.getCanonicalType();
      requireFileScope(Own);
      Made.Declaration = declareAs(
          IsContainer ? elementTypeOf(Own) : Own->getPointeeType(), Marked);
    } else if (!IsCxx || Origin.Is != Expr::Call) {
      return;
    }
    // A type of an anonymous namespace has no name to print, and that of a
    // template differs from one instance to the next.
    if (Placed.IsInstance || Made.Declaration.empty() ||
        (IsCxx && (StringRef(Made.Declaration).contains("(anonymous") ||
                   (Variable && !isTypedHere(*Variable)))))
      Made.Declaration = "decltype(&" + Made.Argument + "[0]) " + Marked;
    if (KeepsName)
      Seen.insert(Variable);
    Plan.Captures.push_back(std::move(Made));
  }

  static std::string identifierFrom(StringRef Expression) {
    std::string Name;
    for (char C : Expression) {
      if (isAsciiIdentifierContinue(C))
        Name += C;
      else if (!Name.empty() && Name.back() != '_')
        Name += '_';
    }
    return StringRef(Name).rtrim('_').str();
  }

  void addUse(const clang::Stmt &Code, bool Hidden = false) {
    if (const auto *Cast = dyn_cast<ExplicitCastExpr>(&Code))
      requireFileScope(Cast->getTypeAsWritten());
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Code)) {
      requireFileScope(Size->getTypeOfArgument());
      if (Size->getTypeOfArgument()->isArrayType())
        Plan.Obstacle = "it takes the size of an array";
    }
    if (isa<DeclStmt>(Code))
      for (const VarDecl *Variable : declaredIn(Code))
        requireFileScope(Variable->getType());
    const auto *Name = dyn_cast<DeclRefExpr>(&Code);
    const VarDecl *Variable = variableOf(Name);
    if (Name && !Variable)
      requireFileScope(Name->getDecl());
    if (!Variable || Inside.count(Variable) ||
        !Variable->getParentFunctionOrMethod())
      return;
    if (Seen.insert(Variable).second)
      addVariable(*Variable);
    for (Capture &Each : Plan.Captures)
      if (Each.Name == Variable->getName())
        Each.Hidden |= Hidden || Name->getLocation().isMacroID();
  }

  void addVariable(const VarDecl &Variable) {
    Capture Made;
    Made.Argument = Made.Name = Variable.getName();
    Made.Declaration = declare(Variable, Made.Name, Made);
    VariablePtr Own = Owner.variableOf(Variable);
    StorageId Id = Source.storageOf(Own);
    bool Writes = assignedIn(*Found.Tree).count(Own.get()) ||
                  accesses(Found.Top, Id,
                           [](const Access &What) { return What.writes(); });
    if (!Variable.getType()->isArrayType()) {
      if (Escaping.count(&Variable))
        Plan.Obstacle = "it takes the address of '" + Made.Name + "'";
      if (Variable.getType()->isRecordType() &&
          AST.getTypeSizeInChars(Variable.getType()).getQuantity() >
              LargestCopy)
        Plan.Obstacle = "it would copy the large '" + Made.Name + "'";
      if (Writes && Own->Exposed)
        Plan.Obstacle =
            "it writes '" + Made.Name + "', which other code can reach";
      if (Writes)
        Made.Mode =
            Source.Storages[Id].LiveAfter || readsIncomingValue(Found.Top, Id)
                ? Capture::InOut
                : Capture::Local;
    }
    if (Made.Mode == Capture::InOut) {
      if (Variable.getStorageClass() == SC_Register)
        Plan.Obstacle = "'" + Made.Name + "' is a register variable";
      Made.PointerName = freshName(Made.Name + "_ptr");
      Made.PointerDeclaration = declare(Variable, "*" + Made.PointerName, Made);
    }
    Plan.Captures.push_back(std::move(Made));
  }

  const CRegion &Placed;
  const CProcedure &Owner;
  ASTContext &AST;
  const FileText &File;
  const Region &Source;
  const Analysis &Found;
  bool IsCxx;
  DeclSet Inside, Escaping, Reassigned, Seen;
  Outlining Plan;
};

} // namespace

Outlining planOutlining(const CRegion &Source) {
  return CapturePlanner(Source).plan();
}

} // namespace loopsmith::assist
