#include "assist/c/Capture.h"

#include "assist/c/KnownCalls.h"
#include "assist/nest/Scalars.h"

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

class CapturePlanner {
public:
  explicit CapturePlanner(EffectState &State)
      : Context(State.Context), Model(State.Model), Source(State.Result),
        IsCxx(Context.AST.getLangOpts().CPlusPlus),
        Inside(declaredIn(Context.Root)),
        Reassigned(assignedIn(*Context.Function.getBody())) {}

  Outlining plan() {
    Plan.FunctionName = freshName(llvm::formatv(
        "{0}_loop{1}", Context.Function.getNameAsString(), Source.Root.Line));
    if (IsCxx && !Context.AST.getLangOpts().CPlusPlus11)
      Plan.Obstacle = "it needs a lambda, and so C++11";
    if (!IsCxx && Context.Function.isInlineSpecified() &&
        Context.Function.getStorageClass() != SC_Static)
      Plan.Obstacle = "an inline function that is not static cannot call the "
                      "static function that it needs";
    for (StorageId Id = 0; Id < Source.Storages.size(); ++Id)
      if (isWalked(Id))
        addPointer(*Source.Storages[Id].Pointer);
    // A lambda takes the rest by itself.
    if (!IsCxx)
      forEachPart(Context.Root, [&](const Stmt &Code) { addUse(Code); });
    return Plan;
  }

private:
  std::string freshName(const std::string &Wanted) const {
    std::string Name = Context.File.freshName(Wanted);
    bool IsTaken =
        llvm::any_of(Plan.Captures, [&](auto &C) { return C.Name == Name; });
    return IsTaken ? freshName(Name + "_") : Name;
  }

  /// Whether the nest steps through what a pointer points to.
  bool isWalked(StorageId Id) const {
    return Source.Storages[Id].Pointer && !Source.Storages[Id].isRows() &&
           accesses(Source.Root, Id, [&](const Access &What) {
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
      const ArrayType *Array = Context.AST.getAsArrayType(Type);
      Type = Array ? Array->getElementType() : Type->getPointeeType();
    }
  }

  std::optional<std::string> written(SourceRange Range) const {
    std::optional<Span> Part = Context.File.spanOf(Range);
    // The argument of a macro is as good as plain text.
    const SourceManager &Sources = Context.AST.getSourceManager();
    if (!Part && Range.getBegin() == Range.getEnd() &&
        Sources.isMacroArgExpansion(Range.getBegin()))
      return written(Sources.getImmediateSpellingLoc(Range.getBegin()));
    if (!Part)
      return std::nullopt;
    return Context.File.bytes().slice(Part->Begin, Part->End).str();
  }

  /// The size of a row, which \p Row, an expression for one, must have.
  std::string extent(ArrayTypeLoc Array, const std::string &Row, Capture &For) {
    const Expr *Size = Array.getSizeExpr();
    if (!Size)
      return "";
    // The size is evaluated again, and may have changed since.
    const VarDecl *Variable = variableOf(Size);
    if (isa<VariableArrayType>(Array.getTypePtr()) &&
        (!Variable || IsCxx || Reassigned.count(Variable) ||
         Model.isExposed(*Variable)))
      addTest(For, Row, Model.spelling(*Size));
    if (!IsCxx)
      forEachPart(*Size,
                  [&](const Stmt &Code) { addUse(Code, /*Hidden=*/true); });
    if (std::optional<std::string> Text = written(Size->getSourceRange()))
      return *Text;
    // Macros made this number, and other builds may give them other values.
    std::string Expanded = Model.spelling(*Size);
    if (auto Number = Size->getIntegerConstantExpr(Context.AST))
      Expanded = llvm::toString(*Number, 10);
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
      return declareAs(Context.AST.getAsArrayType(Type)->getElementType(),
                       Name);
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
    Type.print(Stream, Context.AST.getPrintingPolicy(), Name);
    return Text;
  }

  /// Declares \p Name as a pointer to \p Element.
  std::string declareAs(QualType Element, const std::string &Name) const {
    std::string Text;
    llvm::raw_string_ostream Stream(Text);
    Context.AST.getPointerType(Element).print(
        Stream, Context.AST.getPrintingPolicy(), Name);
    return Text;
  }

  /// Whether the names in its declared type mean the same at the nest.
  bool isTypedHere(const VarDecl &Variable) const {
    const Type *Element = Variable.getType()
                              .getNonReferenceType()
                              ->getPointeeOrArrayElementType();
    return isa<BuiltinType>(Element) ||
           (Variable.getParentFunctionOrMethod() &&
            llvm::all_of(Context.Given.OwnNames, [](const auto &Each) {
              return isa<VarDecl>(Each.second);
            }));
  }

  void addPointer(SymbolId Id) {
    const Symbol &Pointer = Source.Symbols[Id];
    const Expr &Origin = *Model.origin(Id)->IgnoreParenImpCasts();
    const VarDecl *Variable = variableOf(&Origin);
    bool KeepsName = Variable && Variable->getName() == Pointer.Name;
    bool IsContainer = Origin.getType()->isRecordType();
    if (isa<CXXThisExpr>(Origin) || (!KeepsName && Pointer.HiddenUses) ||
        Model.UsedInCalls.count(Id))
      return;
    Capture Made;
    Made.Argument = Made.Name = Pointer.Name;
    Made.Hidden = Pointer.HiddenUses;
    Made.Restrict = true;
    if (!KeepsName) {
      Made.Replaces = Id;
      StringRef Words = Pointer.Name;
      if (IsContainer)
        Words = Words.rsplit('.').first;
      Made.Name =
          freshName(identifierFrom(Words) + (IsContainer ? "_data" : ""));
    }
    std::string Marked = "__restrict " + Made.Name;
    const auto *Member = dyn_cast<MemberExpr>(&Origin);
    const DeclaratorDecl *Declared =
        Member ? dyn_cast<FieldDecl>(Member->getMemberDecl())
               : cast_or_null<DeclaratorDecl>(Variable);
    if (Declared && Declared->getTypeSourceInfo() && (!Member || !IsCxx) &&
        !IsContainer && !Declared->getType()->getContainedAutoType()) {
      Made.Declaration = declare(*Declared, Marked, Made);
    } else {
      QualType Type = Origin.getType();
      // The names that a class gives its types mean nothing outside it.
      if (IsCxx)
        Type = Type.getCanonicalType();
      requireFileScope(Type);
      Made.Declaration = declareAs(
          IsContainer ? elementTypeOf(Type) : Type->getPointeeType(), Marked);
    }
    // A type of an anonymous namespace has no name to print, and that of a
    // template differs from one instance to the next.
    if (!Context.InstanceTest.empty() ||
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

  void addUse(const Stmt &Code, bool Hidden = false) {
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
    StorageId Id = Model.storage(Variable);
    bool Writes = assignedIn(Context.Root).count(&Variable) ||
                  accesses(Source.Root, Id,
                           [](const Access &What) { return What.writes(); });
    if (!Variable.getType()->isArrayType()) {
      if (escapingIn(Context.Root).count(&Variable))
        Plan.Obstacle = "it takes the address of '" + Made.Name + "'";
      if (Variable.getType()->isRecordType() &&
          Context.AST.getTypeSizeInChars(Variable.getType()).getQuantity() >
              LargestCopy)
        Plan.Obstacle = "it would copy the large '" + Made.Name + "'";
      if (Writes && Model.isExposed(Variable))
        Plan.Obstacle =
            "it writes '" + Made.Name + "', which other code can reach";
      if (Writes)
        Made.Mode =
            Source.Storages[Id].LiveAfter || readsIncomingValue(Source.Root, Id)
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

  const NestContext &Context;
  ValueModel &Model;
  const Nest &Source;
  bool IsCxx;
  VariableSet Inside, Reassigned, Seen;
  Outlining Plan;
};

} // namespace

Outlining planOutlining(EffectState &State) {
  return CapturePlanner(State).plan();
}

} // namespace loopsmith::assist
