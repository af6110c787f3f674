// Only code that is listed here as understood is free of hazards, so a new kind
// of expression is refused and never misread.

#include "assist/c/Effects.h"

#include "assist/c/Accessors.h"
#include "assist/c/Constants.h"
#include "assist/c/CopyHazards.h"
#include "assist/c/CountedLoop.h"
#include "assist/c/KnownCalls.h"
#include "assist/c/Updates.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

class EffectWalker {
public:
  EffectWalker(EffectState &State, Node &Into)
      : State(State), Model(State.Model), Into(Into) {}

  void discard(const Stmt &Code) {
    if (const auto *Value = dyn_cast<Expr>(&Code))
      Discarded.insert(Value->IgnoreImplicit()->IgnoreParens());
  }

  void visit(const Stmt &Code) {
    if (Arguments.count(&Code))
      return;
    llvm::SaveAndRestore Warns(
        Wary, Wary || ((Current || Into.Kind == Node::Branch) &&
                       warnsOfConstants(Current, Code)));
    llvm::SaveAndRestore Outer(Parent, Current);
    llvm::SaveAndRestore Inner(
        Current, isa<ParenExpr, ImplicitCastExpr>(Code) ? Current : &Code);
    if (std::optional<Hazard> Found = copyHazardOf(State, Code))
      Into.Hazards.push_back(*Found);
    if (const auto *Value = dyn_cast<Expr>(&Code))
      expression(*Value);
    else
      statement(Code);
  }

private:
  void hazard(const Stmt &Code, const Twine &What, StringRef Rule,
              Hazard::Limit Prevents = Hazard::Reordering) {
    Into.Hazards.push_back(
        {Prevents, What.str(), Model.lineOf(Code), Rule.str()});
  }

  void sideEffect(const Stmt &Code, const Twine &What) {
    hazard(Code, What, "side-effect");
    State.HasSideEffects = true;
    Model.Reached.reset();
  }

  void parts(const Stmt &Code) {
    for (const Stmt *Part : partsOf(Code))
      visit(*Part);
  }

  /// Visits code that may not run.
  void maybe(llvm::function_ref<void()> Visit) {
    llvm::SaveAndRestore Unsure(Conditional, true);
    auto Before = std::exchange(Model.Reached, std::nullopt);
    size_t Hazards = Into.Hazards.size();
    Visit();
    if (!Into.Skips && Hazards == Into.Hazards.size())
      Model.Reached = std::move(Before);
  }

  void jump(const Stmt &Code) {
    Model.Reached.reset();
    if (isa<ContinueStmt>(Code)) {
      Into.Skips |= Loops == 0;
    } else if (!isa<BreakStmt>(Code)) {
      hazard(Code, isa<ReturnStmt>(Code) ? "the 'return'" : "the 'goto'",
             "early-exit");
      parts(Code);
    } else if (Loops + Switches == 0) {
      State.BreakLine = Model.lineOf(Code);
      Into.Skips = true;
    }
  }

  void statement(const Stmt &Code) {
    if (const auto *Declarations = dyn_cast<DeclStmt>(&Code)) {
      for (const Decl *Each : Declarations->decls())
        declaration(Code, *Each);
      return;
    }
    if (isa<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt, IndirectGotoStmt>(
            Code))
      return jump(Code);
    if (isa<LabelStmt>(Code) || (isa<SwitchCase>(Code) && Switches == 0))
      hazard(Code, "the label", "label", Hazard::Copying);
    else if (isa<OMPExecutableDirective>(Code))
      sideEffect(Code, "the OpenMP directive");
    else if (isa<AsmStmt>(Code))
      sideEffect(Code, "the assembly statement");
    else if (!isLoop(Code) && !isa<CompoundStmt, NullStmt, IfStmt, SwitchStmt,
                                   SwitchCase, AttributedStmt>(Code))
      sideEffect(Code, "the statement");
    llvm::SaveAndRestore InLoop(Loops, Loops + isLoop(Code));
    llvm::SaveAndRestore InSwitch(Switches, Switches + isa<SwitchStmt>(Code));
    maybe([&] {
      // The first thing a `for` does is sure to happen if the `for` is.
      const auto *For = dyn_cast<ForStmt>(&Code);
      for (const Stmt *Part : partsOf(Code)) {
        llvm::SaveAndRestore Sure(Conditional,
                                  !(For && !Parent && Part == For->getInit()));
        if (isa<CompoundStmt>(Code))
          discard(*Part);
        visit(*Part);
      }
    });
  }

  void declaration(const Stmt &Code, const Decl &Declared) {
    const auto *Variable = dyn_cast<VarDecl>(&Declared);
    if (!Variable || Variable->hasExternalStorage() ||
        Variable->getType()->isVariablyModifiedType() ||
        isa<DecompositionDecl>(Variable)) {
      sideEffect(Code, "the declaration");
    } else if (Variable->isStaticLocal()) {
      hazard(Code, "the static variable '" + Variable->getName() + "'",
             "static-local", Hazard::Copying);
    } else if (Variable->needsDestruction(State.Context.AST)) {
      sideEffect(Code, "the destructor of '" + Variable->getName() + "'");
    } else if (Variable->hasAttr<CleanupAttr>()) {
      sideEffect(Code, "the cleanup of '" + Variable->getName() + "'");
    }
    if (Variable && Variable->getInit())
      visit(*Variable->getInit());
    Access &Made = Into.Accesses.emplace_back();
    Made.Does = Access::Declare;
    // A copy of a type needs a scope as much as that of a variable.
    if (!Variable) {
      Made.Target = State.Result.Storages.size();
      State.Result.Storages.emplace_back().DeclaredInside = true;
      return;
    }
    Made.Target = Model.storage(*Variable);
    Made.Overwrites = true;
    Made.Text = Variable->getName();
    Made.Line = Model.lineOf(Code);

    Storage &Named = State.Result.Storages[Made.Target];
    Named.Renamable =
        Named.Renamable &&
        noteName(Variable->getLocation(), Text::Use::Variable, Made.Target);

    // An assignment to an element can stand for `double sum = 0;` alone.
    std::optional<Span> Head = State.Context.File.spanOf(
        {Code.getBeginLoc(), Variable->getLocation()});
    if (!Head || Parent || !cast<DeclStmt>(Code).isSingleDecl() ||
        Variable->getInitStyle() != VarDecl::CInit ||
        isa_and_nonnull<InitListExpr>(Variable->getInit()))
      Named.Expandable = false;
    else if (Variable->getInit())
      State.Uses.push_back({Text::Use::Declaration, Head->Begin,
                            Head->End - Head->Begin, Made.Target});
  }

  void noteUse(const Expr &Value, SymbolId Id, bool Replaceable = true) {
    Into.Mentions.insert(Id);
    SourceRange Range = Value.getSourceRange();
    std::optional<Span> Written;
    if (InAccessor)
      Model.UsedInCalls.insert(Id);
    else
      Written = State.Context.File.spanOf(Range);
    const auto *User = dyn_cast_or_null<BinaryOperator>(Current);
    if (!Replaceable || InLambda || !Written || Range.getBegin().isMacroID() ||
        Range.getEnd().isMacroID() || (User && User->isLogicalOp()) ||
        (Wary && State.Result.Symbols[Id].Kind != Symbol::Pointer)) {
      State.Result.Symbols[Id].HiddenUses = true;
      return;
    }
    bool Divides =
        User && llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign},
                                   User->getOpcode());
    State.Uses.push_back({Text::Use::Value, Written->Begin,
                          Written->End - Written->Begin, Id,
                          Divides || overloadRisksOf(Current).Zero ||
                              (User && User->isRelationalOp() &&
                               State.Result.Symbols[Id].Unsigned)});
  }

  void record(const Expr &Object, Access::Action Does) {
    if (Object.getType().isVolatileQualified() ||
        Object.getType()->isAtomicType())
      sideEffect(Object,
                 "the volatile or atomic '" + Model.spelling(Object) + "'");
    Place Where = Model.place(Object);
    Access Made = Model.access(Object, Where, Does);
    const VarDecl *Variable = variableOf(&Object);
    Made.Overwrites = Does == Access::Write && !Conditional && Variable &&
                      !Variable->getType()->isReferenceType();
    Made.Sure = !Conditional;
    if (auto Found = Updates.find(&Object); Found != Updates.end()) {
      Made.Combines = Found->second.Combines;
      Made.Commutes = Found->second.Commutes && !Where.Overlaid;
    }
    if (!Made.Subscripts.empty())
      noteElement(Object, Made);
    // Equal subscripts do not make these the same, so no copy stands for both.
    if (Where.Overlaid)
      Made.TypeName.clear();
    llvm::append_range(Into.Assumes, Where.Assumes);
    Into.Accesses.push_back(std::move(Made));
  }

  void noteElement(const Expr &Object, Access &Made) {
    if (InAccessor || InLambda || Object.refersToBitField())
      return;
    std::optional<Span> Written =
        State.Context.File.spanOf(Object.getSourceRange());
    if (!Written)
      return;
    auto [Entry, IsNew] = State.Spellings.try_emplace(
        {Written->Begin, Written->End}, State.Spellings.size());
    Made.Spelling = Entry->second;
    if (IsNew)
      State.Uses.push_back({Text::Use::Element, Written->Begin,
                            Written->End - Written->Begin, Entry->second});
    if (Made.Bits)
      Made.TypeName = Model.typeSpelling(Object);
    forEachPart(Object, [&](const Stmt &Part) {
      const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part));
      if (!Variable || State.Counters.count(Variable))
        return;
      StorageId Id = Model.storage(*Variable);
      if (Id != Made.Target || State.Result.Storages[Id].DeclaredInside)
        Made.Names.insert(Id);
    });
  }

  void read(const Expr &Object, bool Replaceable) {
    const Expr &Bare = *Object.IgnoreParenImpCasts();
    if (const auto *Choice = dyn_cast<ConditionalOperator>(&Bare)) {
      visit(*Choice->getCond());
      return maybe([&] {
        read(*Choice->getTrueExpr(), false);
        read(*Choice->getFalseExpr(), false);
      });
    }
    visit(Object);
    if (!Bare.isGLValue() || State.Counters.count(variableOf(&Bare)) ||
        isa<MaterializeTemporaryExpr, CompoundLiteralExpr, StringLiteral>(
            Object.IgnoreParens()) ||
        classifyCall(Bare) == CallKind::Pure)
      return;
    if (std::optional<SymbolId> Id = Model.invariant(Object))
      noteUse(Object, *Id, Replaceable);
    else
      record(Object, Access::Read);
  }

  /// Returns false if the name stands in a macro's own text.
  bool noteName(SourceLocation Name, Text::Use::Role Is, unsigned Id) {
    std::optional<Span> Typed = State.Context.File.typedAt(Name);
    OverloadRisks Risks = overloadRisksOf(Parent);
    if (!Typed || InLambda || (Risks.Temporary && Is == Text::Use::Value))
      return false;
    StringRef Bytes = State.Context.File.bytes();
    const auto *User = dyn_cast_or_null<BinaryOperator>(Parent);
    bool Divides =
        User && User->getRHS()->IgnoreParenImpCasts() == Current &&
        llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign},
                           User->getOpcode());
    State.Uses.push_back(
        {Is, Typed->Begin, Typed->End - Typed->Begin, Id,
         Divides || Risks.Zero ||
             (User && User->isRelationalOp() &&
              User->getLHS()->getType()->isUnsignedIntegerType()),
         Bytes[Typed->Begin - 1] == '[' && Bytes[Typed->End] == ']' &&
             (takesAnyIndex(Parent) || Is != Text::Use::Value ||
              State.Result.Symbols[Id].TypeName == "int"),
         Wary || (User && User->isLogicalOp())});
    return true;
  }

  void name(const DeclRefExpr &Name) {
    const VarDecl *Variable = variableOf(&Name);
    if (isa<BindingDecl>(Name.getDecl()))
      sideEffect(Name, "the structured binding");
    if (!Variable)
      return;
    if (InAccessor) {
      if (assignedIn(State.Context.Root).count(Variable))
        sideEffect(Name, "the call that reads '" + Variable->getName() + "'");
      return;
    }
    if (auto Found = State.Counters.find(Variable);
        Found != State.Counters.end()) {
      Into.Mentions.insert(Found->second);
      if (!noteName(Name.getLocation(), Text::Use::Value, Found->second))
        State.Result.Symbols[Found->second].HiddenUses = true;
      return;
    }
    StorageId Id = Model.storage(*Variable);
    Storage &Named = State.Result.Storages[Id];
    Named.Renamable = Named.Renamable &&
                      noteName(Name.getLocation(), Text::Use::Variable, Id);
    // Naming a variable ties the node to the declaration, read or not.
    if (Named.DeclaredInside && (Named.Exposed || Unevaluated))
      Into.Accesses.push_back(Model.access(Name, {Id}, Access::Read));
  }

  /// For code that is safe only where the nest has it, such as a division.
  void noteRisk(const Expr &Value) {
    if (std::optional<SymbolId> Id = Model.invariant(Value))
      Into.Mentions.insert(*Id);
    else
      Into.MayTrap = true;
  }

  void accessor(const Expr &Call) {
    parts(Call);
    if (auto Id = Call.isPRValue() ? Model.invariant(Call) : std::nullopt)
      return noteUse(Call, *Id, cast<CallExpr>(Call).getNumArgs() == 0);
    std::set<const Stmt *> Own = Arguments;
    for (const Stmt *Part : partsOf(Call))
      forEachPart(*Part, [&](const Stmt &Each) { Own.insert(&Each); });
    llvm::SaveAndRestore Visited(Arguments, std::move(Own));
    llvm::SaveAndRestore Inside(InAccessor, true);
    size_t First = Into.Accesses.size();
    visit(*expansionOf(Call));
    for (Access &Made : llvm::drop_begin(Into.Accesses, First))
      Made.Text = Model.spelling(Call);
  }

  void call(const Expr &Call) {
    CallKind Kind = classifyCall(Call);
    if (Kind == CallKind::Accessor)
      return accessor(Call);
    if (Kind == CallKind::Unknown) {
      const auto *Plain = dyn_cast<CallExpr>(&Call);
      const FunctionDecl *Callee = Plain ? Plain->getDirectCallee() : nullptr;
      // The arguments are evaluated before the call can end the program.
      parts(Call);
      return sideEffect(Call, !Plain    ? "the constructor call"
                              : !Callee ? "the indirect call"
                                        : "the call to '" +
                                              Callee->getNameAsString() + "'");
    }
    if (Kind == CallKind::Pure) {
      if (isa<CallExpr>(Call))
        noteRisk(Call);
      const auto *Method = dyn_cast<CXXMemberCallExpr>(&Call);
      for (const Stmt *Part : partsOf(Call)) {
        const auto &Argument = Method && Part == Method->getCallee()
                                   ? *Method->getImplicitObjectArgument()
                                   : *cast<Expr>(Part);
        if (isa<CXXDefaultArgExpr>(Argument) && isa<CXXConstructExpr>(Call))
          continue;
        if (Method && Argument.getType()->isPointerType())
          sideEffect(Call, "the call through a pointer");
        if (Argument.isGLValue())
          read(Argument, false);
        else
          visit(Argument);
      }
      return;
    }
    const Expr &Container = containerOf(Call);
    visit(Container);
    if (const auto *Element = dyn_cast<CXXOperatorCallExpr>(&Call))
      visit(*Element->getArg(1));
    if (Kind == CallKind::ArrayElement)
      return;
    std::optional<SymbolId> Id = Kind == CallKind::VectorSize
                                     ? Model.invariant(Call)
                                     : Model.dataOf(Container);
    if (Id)
      return noteUse(Kind == CallKind::VectorElement ? Container : Call, *Id);
    Access &Made = Into.Accesses.emplace_back(
        Model.access(Container, Model.container(Call), Access::Read));
    Made.TypeClass = State.Context.Given.StrictAliasing ? "pointer" : "";
  }

  void assignment(const Expr &Value, const Expr &Target) {
    if (Discarded.count(&Value) && !Value.isInstantiationDependent()) {
      Update Found = updateOf(Value, State.Context.AST);
      Updates[&Target] = Updates[Found.Operand] = Found;
    }
    const auto *Binary = dyn_cast<BinaryOperator>(&Value);
    if (Binary)
      visit(*Binary->getRHS());
    const auto *Copy = dyn_cast<CXXOperatorCallExpr>(&Value);
    if (Copy && Copy->getArg(1)->isGLValue())
      read(*Copy->getArg(1), false);
    else if (Copy)
      visit(*Copy->getArg(1));
    visit(Target);
    if (Copy ? Copy->getOperator() != OO_Equal
             : !Binary || Binary->isCompoundAssignmentOp())
      record(Target, Access::Read);
    record(Target, Access::Write);
  }

  void expression(const Expr &Value) {
    if (Value.isTypeDependent()) {
      sideEffect(Value, "the use of a template parameter");
      return parts(Value);
    }
    const auto *Cast = dyn_cast<CastExpr>(&Value);
    const auto *Binary = dyn_cast<BinaryOperator>(&Value);
    if (Cast && Cast->getCastKind() == CK_LValueToRValue)
      return read(*Cast->getSubExpr(), true);
    if (const Expr *Target = writtenBy(Value))
      return assignment(Value, *Target);
    if (const auto *Name = dyn_cast<DeclRefExpr>(&Value))
      return name(*Name);
    if (isa<CallExpr, CXXConstructExpr>(Value))
      return call(Value);
    if (isa<SubstNonTypeTemplateParmExpr>(Value) && Value.isPRValue())
      return noteRisk(Value);
    if (const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(&Value)) {
      if (Size->getTypeOfArgument()->isVariablyModifiedType())
        sideEffect(Value, "the size of a variable-length array");
      llvm::SaveAndRestore InSizeof(Unevaluated, true);
      return forEachPart(Value, [&](const Stmt &Part) {
        if (const auto *Name = dyn_cast<DeclRefExpr>(&Part))
          name(*Name);
      });
    }
    if (isa<ConditionalOperator>(Value) || (Binary && Binary->isLogicalOp())) {
      std::vector<const Stmt *> Operands = partsOf(Value);
      visit(*Operands[0]);
      return maybe([&] {
        for (const Stmt *Operand : llvm::drop_begin(Operands))
          visit(*Operand);
      });
    }
    if (!isa<CastExpr, BinaryOperator, UnaryOperator, ParenExpr, MemberExpr,
             ArraySubscriptExpr, IntegerLiteral, FloatingLiteral,
             ImaginaryLiteral, CharacterLiteral, StringLiteral,
             CXXBoolLiteralExpr, CXXNullPtrLiteralExpr, GNUNullExpr,
             CXXThisExpr, InitListExpr, ImplicitValueInitExpr,
             CXXScalarValueInitExpr, CompoundLiteralExpr, FullExpr,
             MaterializeTemporaryExpr>(Value) ||
        isa<CXXDynamicCastExpr>(Value))
      sideEffect(Value, "the expression");
    bool IsLambda = isa<LambdaExpr>(Value);
    llvm::SaveAndRestore OwnLoops(Loops, Loops + IsLambda);
    llvm::SaveAndRestore Captures(InLambda, InLambda || IsLambda);
    parts(Value);
    if (Binary && Value.getType()->isIntegerType() &&
        (Binary->getOpcode() == BO_Div || Binary->getOpcode() == BO_Rem) &&
        !isa<IntegerLiteral>(Binary->getRHS()->IgnoreParenImpCasts()))
      noteRisk(Value);
  }

  EffectState &State;
  ValueModel &Model;
  Node &Into;
  /// The code being visited and the code around it, apart from parentheses and
  /// implicit casts.
  const Stmt *Current = nullptr, *Parent = nullptr;
  bool Conditional = false, Unevaluated = false, InLambda = false;
  /// The code is an accessor's, apart from the Arguments, which were visited.
  bool InAccessor = false;
  std::set<const Stmt *> Arguments;
  std::set<const Expr *> Discarded;
  std::map<const Expr *, Update> Updates;
  /// A constant here could draw a warning.
  bool Wary = false;
  unsigned Loops = 0, Switches = 0;
};

} // namespace

void recordEffects(EffectState &State, const Stmt &Code, Node &Into) {
  EffectWalker Walker(State, Into);
  if (Into.Kind == Node::Statement)
    Walker.discard(Code);
  Walker.visit(Code);
}

} // namespace loopsmith::assist
