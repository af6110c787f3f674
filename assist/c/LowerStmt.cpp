// Every statement gets its structure. One whose pieces cannot all be found in
// the text, as when a macro holds a brace, is Sealed.

#include "assist/c/LowerStmt.h"

#include "assist/c/CopyHazards.h"
#include "assist/c/CountedLoop.h"
#include "assist/c/KnownCalls.h"
#include "assist/c/Layout.h"
#include "assist/c/LowerExpr.h"
#include "assist/c/LowerPragmas.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/CharInfo.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {

const clang::Stmt *unwrapped(const clang::Stmt *Code) {
  if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Code))
    return Directive->isStandaloneDirective()
               ? nullptr
               : unwrapped(Directive->getRawStmt());
  const auto *Hinted = dyn_cast<AttributedStmt>(Code);
  return Hinted && llvm::all_of(
                       Hinted->getAttrs(),
                       [](const Attr *Each) { return isa<LoopHintAttr>(Each); })
             ? unwrapped(Hinted->getSubStmt())
             : Code;
}

static std::vector<const clang::Stmt *> statementsOf(const clang::Stmt &Body) {
  std::vector<const clang::Stmt *> Statements = {&Body};
  if (isa<CompoundStmt>(Body))
    Statements = partsOf(Body);
  for (const clang::Stmt *&Each : Statements)
    Each = unwrapped(Each);
  llvm::erase(Statements, nullptr);
  return Statements;
}

namespace {

class StmtLowering {
public:
  explicit StmtLowering(const CProcedure &Owner)
      : Owner(Owner), AST(Owner.AST), File(Owner.File), Values(Owner) {
    llvm::append_range(Scope, Owner.Function.parameters());
  }

  Stmt body() {
    Stmt Made = build(*Owner.Function.getBody());
    if (Made.Is != Stmt::Scope)
      Made = makeBlock({std::move(Made)});
    std::vector<Stmt> First;
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Owner.Function))
      for (const CXXCtorInitializer *Each : Constructor->inits()) {
        ExprPtr Place = makeExpr(Expr::Dereference, {Type::Record},
                                 {makeVariable(Owner.This)});
        if (const FieldDecl *Own = Each->getMember()) {
          Expr Member =
              *makeExpr(Expr::Member, typeOf(Own->getType(), AST), {Place});
          Member.Selected = Owner.All.fieldOf(*Own);
          Place = share(std::move(Member));
        } else {
          Expr Part = *makeExpr(Expr::View, {Type::Record}, {Place});
          Part.Overlaid = true;
          Place = share(std::move(Part));
        }
        First.push_back(
            makeStatement(Values.initialize(Place, *Each->getInit()), Made));
      }
    Made.body().insert(Made.body().begin(), First.begin(), First.end());
    // A system header's directives are not read.
    if (!File)
      forEachPart(*Owner.Function.getBody(), [&](const clang::Stmt &Part) {
        if (isa<OMPExecutableDirective>(Part))
          Made.Hazards.push_back({Hazard::Reordering, "the OpenMP directive",
                                  Values.lineOf(Part)});
      });
    return Made;
  }

private:
  std::optional<Span> spanOf(const clang::Stmt &Code) const {
    return File ? File->spanOf(Code) : std::nullopt;
  }
  std::optional<Span> spanOf(SourceRange Tokens) const {
    return File ? File->spanOf(Tokens) : std::nullopt;
  }

  StringRef take(size_t End) {
    return Splits ? Values.textOf(Span{std::exchange(Cursor, End), End}) : "";
  }
  std::string takeComment() {
    return Splits ? take(Cursor + File->trailingComment(Cursor).size()).str()
                  : "";
  }

  /// The comments and space up to \p End, without the lines of \p Marks.
  std::string takeTrivia(size_t End, ArrayRef<BoundPragma> Marks) {
    std::string Text;
    for (const BoundPragma &Each : Marks)
      if (Splits && Each.Lines.End && Each.Lines.Begin >= Cursor) {
        Text += take(Each.Lines.Begin);
        Cursor = Each.Lines.End;
      }
    return withoutMasks(Text + take(End).str());
  }

  bool canSplit(const clang::Stmt &Body) const {
    const auto *Braces = dyn_cast<CompoundStmt>(&Body);
    if (Braces && (Braces->getLBracLoc().isMacroID() ||
                   Braces->getRBracLoc().isMacroID()))
      return false;
    size_t Previous = 0;
    return llvm::all_of(statementsOf(Body), [&](const clang::Stmt *Each) {
      std::optional<Span> Part = spanOf(*Each);
      return Part && std::exchange(Previous, Part->End) <= Part->Begin;
    });
  }

  std::vector<BoundPragma> marksBefore(SourceLocation Token) {
    if (!File || Owner.All.Unit.fileOf(Token) != File ||
        !Marked.insert(File->offsetOf(Token)).second)
      return {};
    return pragmasBefore(*File, File->offsetOf(Token));
  }

  static Stmt constructOf(Pragma Mark, const Stmt &Near) {
    Stmt Made = makeStatement(nullptr, Near);
    Made.Is = Stmt::Construct;
    Made.Line = Mark.Line;
    Made.Around = {"\n", "", Near.Around.Indent, Near.Around.Offset, {}};
    Made.Pragmas = {std::move(Mark)};
    return Made;
  }

  void child(const clang::Stmt &Code, const Stmt &Parent, Block &Into) {
    std::vector<BoundPragma> Marks = marksBefore(Code.getBeginLoc());
    std::optional<Span> Whole = spanOf(Code);
    std::string Before = Splits ? takeTrivia(Whole->Begin, Marks) : "";
    Stmt Made = build(Code);
    Made.Around.Offset = Made.Around.Indent - Parent.Around.Indent;
    if (Splits && !Into.Offset && File->startsLine(Whole->Begin) &&
        Made.Around.Offset > 0)
      Into.Offset = Made.Around.Offset;
    std::string Line = "\n" + (Whole ? File->indentAt(Whole->Begin).str() : "");
    size_t First = Into.Statements.size();
    bool Wraps = false;
    for (const BoundPragma &Each : llvm::reverse(Marks)) {
      if (Each.StandsAlone) {
        Into.Statements.insert(Into.Statements.begin() + First,
                               constructOf(Each.Is, Made));
      } else if (!Wraps && (Each.Is.Loops || Each.Is.From == Pragma::Hint) &&
                 (Made.Is == Stmt::Loop || Each.Is.From == Pragma::Hint)) {
        Made.Pragmas.insert(Made.Pragmas.begin(), Each.Is);
      } else {
        Stmt Outer = constructOf(Each.Is, Made);
        Made.Around.Before = Line;
        Made.Around.Offset = 0;
        Outer.Blocks.emplace_back().Statements.push_back(std::move(Made));
        Made = std::move(Outer);
        Wraps = true;
      }
    }
    Made.Around.Before = Line;
    Into.Statements.push_back(std::move(Made));
    Into.Statements[First].Around.Before = std::move(Before);
  }

  /// Reads a block whose head goes from Cursor to the end of \p Head.
  void block(SourceRange Head, const clang::Stmt &Body, Stmt &Parent) {
    Block &Made = Parent.Blocks.emplace_back();
    if (Splits && Head.isValid()) {
      Made.Head = take(spanOf(Head)->End);
      Made.Comment = takeComment();
    }
    // A block with a directive of its own is a statement.
    const auto *Braces = dyn_cast_or_null<CompoundStmt>(unwrapped(&Body));
    if (Braces && Head.isValid() && File &&
        !File->pragmasOn(File->offsetOf(Braces->getLBracLoc())).empty())
      Braces = nullptr;
    Made.Delimited = Braces;
    if (Braces && Splits) {
      Made.Open = withoutMasks(take(File->offsetOf(Braces->getLBracLoc()) + 1));
      if (Made.Open.find('\n') == std::string::npos)
        Made.Comment += takeComment();
    }
    llvm::SaveAndRestore Outer(Scope);
    for (const clang::Stmt *Each :
         Braces ? statementsOf(*Braces) : std::vector{unwrapped(&Body)})
      if (Each)
        child(*Each, Parent, Made);
    if (!Braces)
      return;
    std::vector<BoundPragma> Marks = marksBefore(Braces->getRBracLoc());
    for (const BoundPragma &Each : Marks)
      Made.Statements.push_back(constructOf(
          Each.Is, Made.Statements.empty() ? Parent : Made.Statements.back()));
    if (Splits)
      Made.Close = takeTrivia(File->offsetOf(Braces->getRBracLoc()) + 1, Marks);
  }

  /// Names that stand in the text, but not among the expressions: in a type, as
  /// in `double w[i + 1]`, or in an argument that a macro drops.
  ExprPtr withUnseenNames(ExprPtr Code, std::optional<Span> Part) {
    std::vector<ExprPtr> Names;
    StringRef Previous;
    for (Span Token : Part ? File->tokensIn(*Part) : ArrayRef<Span>()) {
      StringRef Word = File->textOf(Token),
                Before = std::exchange(Previous, Word);
      if (Values.Seen.count(Token.Begin) || !isAsciiIdentifierStart(Word[0]) ||
          llvm::is_contained({".", "->", "::"}, Before))
        continue;
      auto Named =
          llvm::find_if(llvm::reverse(Scope), [&](const VarDecl *Each) {
            return Each->getIdentifier() && Each->getName() == Word;
          });
      if (Named == Scope.rend())
        continue;
      Expr Use = *makeVariable(Owner.variableOf(**Named));
      // Only a name that is plainly read can give way to a sum or a constant.
      if (!File->isQuoted(Token.Begin) && Before != "&" &&
          !isAsciiIdentifierStart(Before.empty() ? 0 : Before[0]) &&
          !StringRef("({:").contains(
              File->bytes()[File->nextTokenBegin(Token.End)]) &&
          Use.Has.Is == Type::Integer)
        Use.Written = Use.Use.Slot = Values.textOf(Token);
      Names.push_back(share(std::move(Use)));
    }
    if (Names.empty())
      return Code;
    ExprPtr Mention = makeExpr(Expr::Mention, {}, std::move(Names));
    return Code ? makeExpr(Expr::Sequence, {}, {Mention, Code}) : Mention;
  }

  /// An expression or declarations. Null for none.
  ExprPtr effect(const clang::Stmt *Code) {
    if (const auto *Value = dyn_cast_or_null<clang::Expr>(Code))
      return Values.lower(*Value);
    const auto *Declarations = dyn_cast_or_null<DeclStmt>(Code);
    if (!Declarations)
      return !Code || isa<NullStmt>(Code)
                 ? nullptr
                 : Values.opaque(*Code, isa<AsmStmt>(Code)
                                            ? "the assembly statement"
                                            : "the statement");
    std::vector<ExprPtr> All;
    for (const Decl *Each : Declarations->decls()) {
      All.push_back(Values.declaration(*Each, *Code));
      if (const auto *Named = dyn_cast<VarDecl>(Each))
        Scope.push_back(Named);
    }
    return All.size() == 1 ? All[0]
                           : makeExpr(Expr::Sequence, {}, std::move(All));
  }

  ExprPtr joined(const ExprPtr &First, const ExprPtr &Second) {
    return First && Second ? makeExpr(Expr::Sequence, {}, {First, Second})
           : First         ? First
                           : Second;
  }

  void addCopyHazards(const clang::Stmt *Own, Stmt &Into) const {
    if (Own)
      assist::addCopyHazards(
          {Owner, Values, Loops.empty() ? nullptr : Loops.front()}, *Own, Into);
  }

  void branch(const IfStmt &If, Stmt &Made) {
    Made.Is = Stmt::If;
    Made.Code =
        joined(effect(If.getInit()), effect(If.getConditionVariableDeclStmt()));
    {
      llvm::SaveAndRestore Tests(Values.InTest, true);
      Made.Test = If.getCond() ? Values.lower(*If.getCond())
                               : Values.opaque(If, "the statement");
    }
    Made.Code =
        withUnseenNames(Made.Code, spanOf({If.getIfLoc(), If.getRParenLoc()}));
    for (const clang::Stmt *Each :
         {If.getInit(), static_cast<const clang::Stmt *>(If.getCond())})
      addCopyHazards(Each, Made);
    block({If.getIfLoc(), If.getRParenLoc()}, *If.getThen(), Made);
    if (If.getElse())
      block(If.getElseLoc(), *If.getElse(), Made);
  }

  void forLoop(const ForStmt &For, Stmt &Made) {
    LoopHead &Head = Made.Head;
    Expected<CountedLoop> Counted = matchCountedLoop(For, AST);
    ExprPtr Init = effect(For.getInit());
    Made.Test = joined(effect(For.getConditionVariableDeclStmt()),
                       effect(For.getCond()));
    if (Counted && Init->Is != Expr::Opaque) {
      Head.Counter = Owner.variableOf(*Counted->Variable);
      Head.Declares = Init->Is == Expr::Declare;
      Head.Start = bare(*Init).Operands[1];
      Head.Step = Counted->Step;
      Head.Stride = effect(Counted->StepSize);
      Scope.push_back(Counted->Variable);
    } else {
      Head.Uncounted = Counted ? "does not start by setting one variable"
                               : toString(Counted.takeError());
      Head.Init = Init;
      Head.Increment = effect(For.getInc());
    }
    for (const clang::Stmt *Each : std::initializer_list<const clang::Stmt *>{
             For.getInit(), For.getCond(), For.getInc()})
      addCopyHazards(Each, Made);
    block({For.getForLoc(), For.getRParenLoc()}, *For.getBody(), Made);
  }

  /// Whether \p Named is the element itself, or a plain copy of it.
  bool takesPlainly(const VarDecl &Named, QualType Element) const {
    QualType Own = Named.getType();
    if (Element.isVolatileQualified() || isa<DecompositionDecl>(Named))
      return false;
    if (Own->isReferenceType())
      return ASTContext::hasSameUnqualifiedType(Own.getNonReferenceType(),
                                                Element);
    return (Own->isScalarType() && Element->isScalarType()) ||
           (ASTContext::hasSameUnqualifiedType(Own, Element) &&
            Own.isTriviallyCopyableType(AST));
  }

  /// `for (auto &x : v)` becomes `for (long x_index = 0; ...) { auto &x =
  /// v[x_index];`.
  void rangeLoop(const CXXForRangeStmt &Range, Stmt &Made) {
    const VarDecl &Named = *Range.getLoopVariable();
    const clang::Expr &Container = *Range.getRangeInit();
    QualType Own = Container.getType();
    bool IsPlain =
        !Range.getInit() && !Container.isInstantiationDependent() &&
        !Named.getType()->isDependentType() && Container.isLValue() &&
        (Own->isConstantArrayType() || containerKind(Own) != Container::None);
    QualType Element = !IsPlain ? QualType()
                       : Own->isArrayType()
                           ? AST.getAsArrayType(Own)->getElementType()
                           : elementTypeOf(Own);
    Made.Head.Uncounted =
        "does not run over an array or a vector that stays in place";
    ExprPtr Object = Values.lower(Container);
    Expr Declared = *makeDeclaration(Owner.variableOf(Named));
    Declared.Name =
        Values.textOf(spanOf({Named.getBeginLoc(), Named.getLocation()}));
    Made.Head.Init =
        makeExpr(Expr::Opaque, {},
                 {joined(effect(Range.getInit()), Object), share(Declared)},
                 "the range-based loop");
    Scope.push_back(&Named);
    addCopyHazards(&Container, Made);
    block({Range.getForLoc(), Range.getRParenLoc()}, *Range.getBody(), Made);
    // The container is named again in each iteration.
    VariableSet Assigned;
    for (const Stmt &Each : Made.body())
      Assigned.merge(assignedIn(Each));
    forEachExpr(*Object, [&](const Expr &Part) {
      IsPlain &= Part.Is != Expr::Assign && Part.Is != Expr::Opaque &&
                 (Part.Is != Expr::Call || Part.Has.Is == Type::Pointer) &&
                 !(Assigned.count(Part.Named.get()) &&
                   Part.Has.Is != Type::Record && Part.Has.Is != Type::Array);
      // The analyses test that a vector stays in place when they ask for its
      // size. That of an array says nothing.
      if (Object->Has.Is == Type::Array && Part.Has.Is != Type::Record &&
          Part.Has.Is != Type::Array)
        IsPlain &= Part.Is != Expr::Call &&
                   (!Part.isPlace() || (Part.Named && !Part.Named->Exposed &&
                                        !Part.Named->Shared));
    });
    if (!IsPlain || !takesPlainly(Named, Element) ||
        (File && (Declared.Name.empty() || Named.getLocation().isMacroID() ||
                  Object->Written.empty())))
      return;
    auto Short = std::make_shared<Shorthand>();
    Short->Written = {Made};
    Variable Counter;
    Counter.Name =
        File ? File->freshName(Named.getNameAsString() + "_index") : "index";
    Counter.Is = typeOf(AST.LongLongTy, AST);
    Counter.NewType = "long long";
    Counter.Local = true;
    LoopHead &Head = Made.Head = {};
    Head.Counter = std::make_shared<const Variable>(std::move(Counter));
    Head.Label = Named.getNameAsString();
    Head.Declares = true;
    Head.Start = makeInteger(0);
    Made.Test = makeOperation(
        Op::Less, {makeVariable(Head.Counter),
                   makeExpr(Expr::Convert, Head.Counter->Is,
                            {Values.lengthOf(Container)}, "long long")});
    Made.Blocks[0].Head = {};
    ExprPtr Value =
        Values.elementOf(Container, makeVariable(Head.Counter), Element);
    if (Named.getType()->isReferenceType()) {
      Expr Address = *makeExpr(Expr::Address, {Type::Pointer, 64}, {Value});
      Address.Implicit = true;
      Value = share(std::move(Address));
    }
    Declared.Name = Declared.Name.drop_back(
        std::min(Declared.Name.size(), Named.getName().size()));
    Declared.Operands.push_back(Value);
    Stmt Definition = makeStatement(share(std::move(Declared)), Made);
    Definition.Around = {"\n", "", 0, Made.Blocks[0].Offset.value_or(2), {}};
    Made.body().insert(Made.body().begin(), std::move(Definition));
    Short->Long = Made;
    Short->Definitions = 1;
    Made.Short = std::move(Short);
  }

  void loop(const clang::Stmt &Code, Stmt &Made) {
    Made.Is = Stmt::Loop;
    Made.Head.Uncounted = "is not a 'for' loop with a counter";
    Loops.push_back(&Code);
    if (const auto *For = dyn_cast<ForStmt>(&Code)) {
      forLoop(*For, Made);
    } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(&Code)) {
      rangeLoop(*Range, Made);
    } else if (const auto *While = dyn_cast<WhileStmt>(&Code)) {
      Made.Test = joined(effect(While->getConditionVariableDeclStmt()),
                         effect(While->getCond()));
      addCopyHazards(While->getCond(), Made);
      block({While->getWhileLoc(), While->getRParenLoc()}, *While->getBody(),
            Made);
    } else {
      block({}, *llvm::cast<DoStmt>(Code).getBody(), Made);
      Made.Test = effect(llvm::cast<DoStmt>(Code).getCond());
      addCopyHazards(llvm::cast<DoStmt>(Code).getCond(), Made);
      Made.Head.TestsLast = true;
      bool Jumps = false;
      forEachStmt(Made,
                  [&](const Stmt &Each) { Jumps |= Each.Is == Stmt::Jump; });
      // The `do { ... } while (0)` of a macro.
      if (!repeats(Code) && !Jumps) {
        Made.Is = Stmt::Scope;
        Made.Test = nullptr;
      }
    }
    Loops.pop_back();
  }

  /// Control may start at any label of a `switch`, so each starts a block.
  void choice(const SwitchStmt &Switch, Stmt &Made) {
    Made.Is = Stmt::Opaque;
    Made.TakesBreaks = true;
    Made.Code = joined(joined(effect(Switch.getInit()),
                              effect(Switch.getConditionVariableDeclStmt())),
                       effect(Switch.getCond()));
    addCopyHazards(Switch.getCond(), Made);
    for (const clang::Stmt *Each : statementsOf(*Switch.getBody())) {
      if (isa<SwitchCase>(Each) || Made.Blocks.empty())
        Made.Blocks.emplace_back().Delimited =
            isa<CompoundStmt>(Switch.getBody());
      while (const auto *Case = dyn_cast_or_null<SwitchCase>(Each))
        Each = unwrapped(Case->getSubStmt());
      if (Each)
        child(*Each, Made, Made.Blocks.back());
    }
  }

  bool isSplittable(const clang::Stmt &Code) const {
    if (const auto *If = dyn_cast<IfStmt>(&Code))
      return !If->isConsteval() &&
             spanOf({If->getIfLoc(), If->getRParenLoc()}) &&
             canSplit(*If->getThen()) &&
             (!If->getElse() ||
              (If->getElseLoc().isFileID() && canSplit(*If->getElse())));
    if (const auto *For = dyn_cast<ForStmt>(&Code))
      return spanOf({For->getForLoc(), For->getRParenLoc()}) &&
             canSplit(*For->getBody());
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(&Code))
      return spanOf({Range->getForLoc(), Range->getRParenLoc()}) &&
             canSplit(*Range->getBody());
    if (const auto *While = dyn_cast<WhileStmt>(&Code))
      return spanOf({While->getWhileLoc(), While->getRParenLoc()}) &&
             canSplit(*While->getBody());
    return isa<CompoundStmt>(Code) && canSplit(Code);
  }

  /// Leaves Cursor after the statement and the comment that ends its line.
  Stmt build(const clang::Stmt &Code) {
    std::optional<Span> Whole = spanOf(Code);
    Stmt Made;
    Made.Origin = &Code;
    Made.Line = Values.lineOf(Code);
    if (Whole) {
      Made.Around.Indent = Layout::widthOf(File->indentAt(Whole->Begin));
      Cursor = Whole->Begin;
    }
    if (File && repeats(Code))
      Made.Id = {Made.Line, File->columnAt(File->offsetOf(Code.getBeginLoc()))};
    {
      llvm::SaveAndRestore Own(Splits, Whole && isSplittable(Code));
      if (!Splits)
        Made.Written = Values.textOf(Whole);
      std::optional<llvm::SaveAndRestore<std::vector<const VarDecl *>>> Outer;
      if (!isa<DeclStmt>(Code))
        Outer.emplace(Scope);
      convert(Code, Whole, Made);
      Made.Sealed = !Splits && (!Made.Blocks.empty() || !Whole);
      if (Made.Sealed && !Made.Blocks.empty())
        Made.Code = withUnseenNames(
            Made.Code, Whole && Made.Is != Stmt::Loop ? Whole : std::nullopt);
    }
    // A body without braces has taken the comment already.
    if (Whole && (!Made.Written.empty() || Cursor <= Whole->End)) {
      Cursor = Whole->End;
      Made.Around.After = takeComment();
    }
    return Made;
  }

  void convert(const clang::Stmt &Code, std::optional<Span> Whole, Stmt &Made) {
    if (const auto *If = dyn_cast<IfStmt>(&Code))
      return branch(*If, Made);
    if (isLoop(Code))
      return loop(Code, Made);
    if (const auto *Switch = dyn_cast<SwitchStmt>(&Code))
      return choice(*Switch, Made);
    if (isa<CompoundStmt>(Code)) {
      Made.Is = Stmt::Scope;
      return block({}, Code, Made);
    }
    if (isa<LabelStmt, SwitchCase, AttributedStmt, CXXTryStmt, CXXCatchStmt>(
            Code)) {
      Made.Is = isa<CXXTryStmt>(Code) ? Stmt::Opaque : Stmt::Scope;
      Made.IsJumpTarget = !isa<AttributedStmt, CXXTryStmt>(Code);
      if (isa<LabelStmt, SwitchCase>(Code))
        Made.Hazards.push_back(
            {Hazard::Copying, "the label", Made.Line, Rule::Label});
      if (isa<CXXTryStmt>(Code))
        Made.Code = makeExpr(Expr::Opaque, {}, {}, "the 'try'");
      for (const clang::Stmt *Each :
           isa<SwitchCase>(Code)
               ? std::vector{llvm::cast<SwitchCase>(Code).getSubStmt()}
               : partsOf(Code))
        if (Block &Inner = Made.Blocks.emplace_back(); unwrapped(Each))
          child(*unwrapped(Each), Made, Inner);
      return;
    }
    addCopyHazards(&Code, Made);
    if (!isa<BreakStmt, ContinueStmt, ReturnStmt, GotoStmt, IndirectGotoStmt>(
            Code)) {
      Made.Code = withUnseenNames(effect(&Code), Whole);
      return;
    }
    Made.Is = Stmt::Jump;
    Made.To = isa<BreakStmt>(Code)      ? Stmt::Break
              : isa<ContinueStmt>(Code) ? Stmt::Continue
              : isa<ReturnStmt>(Code)   ? Stmt::Return
                                        : Stmt::Goto;
    for (const clang::Stmt *Each : partsOf(Code)) {
      const auto &Value = *llvm::cast<clang::Expr>(Each);
      Made.Code =
          Value.isGLValue() && Owner.Function.getReturnType()->isReferenceType()
              ? Values.addressOf(Value, /*Lasts=*/true)
              : Values.lower(Value);
    }
  }

  const CProcedure &Owner;
  ASTContext &AST;
  const FileText *File;
  ExprLowering Values;
  /// The variables that can be named, and the loops that are open, innermost
  /// last.
  std::vector<const VarDecl *> Scope;
  std::vector<const clang::Stmt *> Loops;
  /// The offsets whose pragmas have been taken.
  std::set<size_t> Marked;
  /// The statement that is being lowered is taken apart, and Cursor is where
  /// its text goes on.
  bool Splits = false;
  size_t Cursor = 0;
};

} // namespace

Stmt lowerBody(const CProcedure &Owner) { return StmtLowering(Owner).body(); }

} // namespace loopsmith::assist
