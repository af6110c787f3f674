// Counted loops and `if` statements are taken apart, if their pieces can be
// found in the text. Everything else becomes one statement with all its
// effects.

#include "assist/c/NestBuilder.h"

#include "assist/c/Conditions.h"
#include "assist/c/Shorthand.h"
#include "assist/c/UnseenNames.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/StmtCXX.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace loopsmith::assist {

static std::vector<const Stmt *> statementsOf(const Stmt &Body) {
  std::vector<const Stmt *> Statements = {&Body};
  if (isa<CompoundStmt>(Body))
    Statements = partsOf(Body);
  for (const Stmt *&Each : Statements)
    if (const auto *Hinted = dyn_cast<AttributedStmt>(Each);
        Hinted && isLoop(*Hinted->getSubStmt()))
      Each = Hinted->getSubStmt();
  return Statements;
}

namespace {

class NodeBuilder {
public:
  NodeBuilder(EffectState &State, std::vector<ShortHead> &Shorthands)
      : State(State), Model(State.Model), File(State.Context.File),
        Shorthands(Shorthands),
        Loops(findCountedLoops(State.Context.Root, State.Context.AST)) {}

  Node sequence(ArrayRef<const Stmt *> Statements) {
    Node Made;
    Made.Kind = Node::Branch;
    Cursor = File.spanOf(*Statements[0])->Begin;
    Made.Line = File.lineAt(Cursor);
    Made.Indent = Layout::widthOf(File.indentAt(Cursor));
    for (const Stmt *Each : Statements)
      if (isa<DeclStmt>(Each))
        Outermost.merge(declaredIn(*Each));
    children(Statements, Made, Made.Blocks.emplace_back());
    return Made;
  }

  /// Leaves Cursor after the node and the comment that ends its line.
  Node build(const Stmt &Code) {
    Span Whole = *File.spanOf(Code);
    Node Made;
    Model.Line = Made.Line = File.lineAt(Whole.Begin);
    Made.Indent = Layout::widthOf(File.indentAt(Whole.Begin));
    if (repeats(Code)) {
      Made.Control.Line = Made.Line;
      Made.Control.Column = File.columnAt(Whole.Begin);
    }
    Cursor = Whole.Begin;
    const auto *If = dyn_cast<IfStmt>(&Code);
    if (Loops.Counted.count(&Code) && canSplit(cast<ForStmt>(Code)))
      loop(cast<ForStmt>(Code), Made);
    else if (If && canSplit(*If))
      branch(*If, Made);
    else if (!rangeLoop(dyn_cast<CXXForRangeStmt>(&Code), Made))
      statement(Code, Whole, Made);
    Made.After = takeComment();
    return Made;
  }

private:
  std::string takeComment() {
    return take(Cursor + File.trailingComment(Cursor).size()).Characters;
  }

  Text take(size_t End) {
    return File.slice({std::exchange(Cursor, End), End}, State.Uses);
  }

  bool canSplitBody(const Stmt &Body) const {
    const auto *Braces = dyn_cast<CompoundStmt>(&Body);
    if (Braces && (Braces->getLBracLoc().isMacroID() ||
                   Braces->getRBracLoc().isMacroID()))
      return false;
    size_t Previous = 0;
    return llvm::all_of(statementsOf(Body), [&](const Stmt *Each) {
      std::optional<Span> Part = File.spanOf(*Each);
      return Part && std::exchange(Previous, Part->End) <= Part->Begin;
    });
  }

  bool canSplit(const ForStmt &For) const {
    return File.spanOf({For.getForLoc(), For.getRParenLoc()}) &&
           canSplitBody(*For.getBody()) &&
           canExpandFollowers(State, For, Loops.Counted.at(&For));
  }

  bool canSplit(const IfStmt &If) const {
    return !If.getInit() && !If.getConditionVariable() && !If.isConsteval() &&
           File.spanOf({If.getIfLoc(), If.getRParenLoc()}) &&
           canSplitBody(*If.getThen()) &&
           (!If.getElse() ||
            (If.getElseLoc().isFileID() && canSplitBody(*If.getElse())));
  }

  void children(ArrayRef<const Stmt *> Statements, Node &Owner, Block &Made) {
    for (const Stmt *Each : Statements) {
      size_t Begin = File.spanOf(*Each)->Begin;
      std::string Trivia = take(Begin).Characters;
      Node &Child = Made.Nodes.emplace_back(build(*Each));
      Child.Before = std::move(Trivia);
      Child.Offset = Child.Indent - Owner.Indent;
      if (!Made.NodeOffset && File.startsLine(Begin) && Child.Offset > 0)
        Made.NodeOffset = Child.Offset;
      Owner.Skips |= Child.Skips && Owner.Kind != Node::Loop;
    }
  }

  /// Reads a block whose head goes from Cursor to \p HeadEnd.
  void block(size_t HeadEnd, const Stmt &Body, Node &Owner, Block &Made) {
    Made.Head = take(HeadEnd);
    Made.Comment = takeComment();
    const auto *Braces = dyn_cast<CompoundStmt>(&Body);
    Made.Delimited = Braces;
    if (Braces) {
      Made.Open = take(File.offsetOf(Braces->getLBracLoc()) + 1).Characters;
      if (Made.Open.find('\n') == std::string::npos)
        Made.Comment = takeComment();
    }
    ValueModel::Bindings Before = Model.Bound;
    children(statementsOf(Body), Owner, Made);
    if (Braces)
      Made.Close = take(File.offsetOf(Braces->getRBracLoc()) + 1).Characters;
    Model.Bound = std::move(Before);
    Model.forget(assignedIn(Body));
  }

  void statement(const Stmt &Code, Span Whole, Node &Made) {
    if (isLoop(Code)) {
      auto Reason = Loops.Uncounted.find(&Code);
      Made.Control.Fixed = Reason != Loops.Uncounted.end() ? Reason->second
                           : Loops.Counted.at(&Code).Followers.empty()
                               ? "has parts that come from a macro"
                               : "counts with several variables";
    }
    // Only a plain assignment is sure to read before it writes.
    VariableSet Assigned = assignedIn(Code);
    const auto *Assignment = dyn_cast<BinaryOperator>(&Code);
    bool IsPlain = Assignment && Assignment->getOpcode() == BO_Assign &&
                   variableOf(Assignment->getLHS()) && Assigned.size() == 1 &&
                   assignedIn(*Assignment->getRHS()).empty();
    if (!IsPlain)
      Model.forget(Assigned);
    bool Defines = false;
    if (const auto *Declarations = dyn_cast<DeclStmt>(&Code)) {
      Defines = Assigned.empty();
      for (const Decl *Each : Declarations->decls()) {
        const auto *Variable = dyn_cast<VarDecl>(Each);
        Defines &= Variable && Variable->getInit() && Assigned.empty() &&
                   bind(*Variable, *Variable->getInit(), Made);
      }
    }
    recordEffects(State, Code, Made);
    size_t Recorded = Made.Accesses.size();
    recordUnseenNames(State, Code, Whole, Made);
    if (IsPlain)
      Defines =
          bind(*variableOf(Assignment->getLHS()), *Assignment->getRHS(), Made);
    if (!Made.Accesses.empty() && (IsPlain || isa<DeclStmt>(Code))) {
      const Access &Last = Made.Accesses.back();
      const Storage &Target = State.Result.Storages[Last.Target];
      Defines |= Last.Overwrites && Target.Renamable && Target.Expandable &&
                 isLocalArithmetic(Made, ArrayRef(Made.Accesses).drop_back());
    }
    if (Defines && Made.Hazards.empty() && Recorded == Made.Accesses.size())
      Made.Kind = Node::Definition;
    Made.Code = take(Whole.End);
  }

  /// Remembers the value that \p Variable gets, if it can be expressed.
  bool bind(const VarDecl &Variable, const Expr &Value, Node &Made) {
    QualType Type = Variable.getType();
    if (Type->isDependentType() || Type.isVolatileQualified() ||
        !Variable.hasLocalStorage() ||
        (Model.isExposed(Variable) && !Type->isReferenceType()) ||
        (Type->isReferenceType() && Variable.getInit() != &Value))
      return false;
    if (Type->isIntegerType()) {
      std::optional<IntegerValue> Found = Model.integer(Value);
      Model.forget({&Variable});
      if (!Found)
        return false;
      llvm::append_range(Made.Assumes, Found->Assumes);
      Model.Bound.Integers[&Variable] = *Found;
      return true;
    }
    if (!Type->isPointerType() && !Type->isReferenceType())
      return false;
    Place Where =
        Type->isPointerType() ? Model.pointee(Value) : Model.place(Value);
    Model.Bound.Places[&Variable] = Where;
    return State.Result.Storages[Where.Target].Kind != Storage::Unknown &&
           !llvm::is_contained(Where.Subscripts, std::nullopt);
  }

  void branch(const IfStmt &If, Node &Made) {
    Made.Kind = Node::Branch;
    Model.forget(assignedIn(*If.getCond()));
    recordEffects(State, *If.getCond(), Made);
    recordUnseenNames(State, *If.getCond(),
                      *File.spanOf({If.getIfLoc(), If.getRParenLoc()}), Made);
    Facts WhenTrue = factsOf(Model, *If.getCond(), true);
    Facts WhenFalse = factsOf(Model, *If.getCond(), false);
    llvm::append_range(Made.Assumes, WhenTrue.Assumes);
    llvm::append_range(Made.Assumes, WhenFalse.Assumes);
    Made.Test = conditionOf(Model, *If.getCond());

    auto Reached = std::exchange(Model.Reached, std::nullopt);
    Made.Blocks.resize(If.getElse() ? 2 : 1);
    Made.Blocks[0].Holds = WhenTrue.Holds;
    block(File.spanOf({If.getIfLoc(), If.getRParenLoc()})->End, *If.getThen(),
          Made, Made.Blocks[0]);
    if (If.getElse()) {
      Made.Blocks[1].Holds = WhenFalse.Holds;
      block(File.spanOf(If.getElseLoc())->End, *If.getElse(), Made,
            Made.Blocks[1]);
    }
    if (!mayLeave(Made))
      Model.Reached = std::move(Reached);

    std::vector<const Stmt *> Then = statementsOf(*If.getThen());
    if (If.getElse() || Then.size() != 1 || !isa<ContinueStmt>(Then[0]))
      return;
    Made.Ensures = WhenFalse.Holds;
    if (isLocalArithmetic(Made, Made.Accesses))
      Made.Kind = Node::Filter;
  }

  /// Whether \p Reads are only reads of local scalars, by code that cannot
  /// fail.
  bool isLocalArithmetic(const Node &Made, ArrayRef<Access> Reads) const {
    return Made.Hazards.empty() && !Made.MayTrap &&
           llvm::all_of(Reads, [&](auto &What) {
             return !What.writes() && What.Subscripts.empty() &&
                    !State.Result.Storages[What.Target].Exposed;
           });
  }

  void loop(const ForStmt &For, Node &Made) {
    const CountedLoop &Counted = Loops.Counted.at(&For);
    const VarDecl &Variable = *Counted.Variable;
    Made.Kind = Node::Loop;
    Made.Blocks.emplace_back();
    LoopControl &Control = Made.Control;
    Control.Counter = Model.addCounter(Variable, Made.Line);
    Control.Step = Counted.Step;
    if (isa<DeclStmt>(For.getInit())) {
      std::string Type = Model.typeSpelling(Variable);
      State.Result.Symbols[Control.Counter].DeclaredAs =
          Type.empty() ? Model.keywordsFor(Variable.getType()) : Type;
    }

    // A copy of the loop would evaluate its start after the body has run.
    Model.forget(assignedIn(For));
    recordEffects(State, *Counted.Start, Made);
    std::optional<IntegerValue> Start = Model.integer(*Counted.Start);
    State.Counters[&Variable] = Control.Counter;
    Model.Bound.Integers[&Variable] = {Polynomial::symbol(Control.Counter)};
    recordEffects(State, *For.getCond(), Made);
    if (Counted.StepSize)
      recordEffects(State, *Counted.StepSize, Made);
    setLimits(Model, For, Counted, Start, Made);
    // A variable declared further out in the nest must stay with its loop.
    const Access &Write = State.Result.Symbols[Control.Counter].Memory[0];
    if (State.Result.Storages[Write.Target].DeclaredInside &&
        !isa<DeclStmt>(For.getInit()) && !Outermost.count(&Variable))
      Made.Accesses.push_back(Write);

    std::optional<LongForm> Form;
    if (!Counted.Followers.empty())
      Form = expandFollowers(State, For, Counted, Made);
    body({For.getForLoc(), For.getRParenLoc()}, *For.getBody(), Form, Made);
    State.Result.Symbols[Control.Counter].HiddenUses |= isNamedInPragma(
        File, {File.offsetOf(For.getForLoc()), Cursor}, Variable.getName());
    State.Counters.erase(&Variable);
    Model.forget({&Variable});
  }

  bool rangeLoop(const CXXForRangeStmt *Range, Node &Made) {
    if (!Range || !File.spanOf({Range->getForLoc(), Range->getRParenLoc()}) ||
        !canSplitBody(*Range->getBody()))
      return false;
    Model.forget(assignedIn(*Range));
    std::optional<LongForm> Form = expandRange(State, *Range, Made);
    if (!Form)
      return false;
    Made.Kind = Node::Loop;
    Made.Blocks.emplace_back();
    body({Range->getForLoc(), Range->getRParenLoc()}, *Range->getBody(), Form,
         Made);
    Shorthands.back().HidesCounter = true;
    return true;
  }

  void lengthen(LongForm Form, Node &Loop) {
    Block &Body = Loop.Blocks[0];
    ShortHead &Short = Shorthands.emplace_back();
    Short.Written = Body.Head.Characters;
    Short.Head = Form.Head.Characters;
    Body.Head = std::move(Form.Head);
    StringRef Newline = File.bytes().contains("\r\n") ? "\r\n" : "\n";
    for (Node &Each : Form.Definitions) {
      Short.Definitions.push_back(Each.Code.Characters);
      Each.Before = Newline;
      Each.Offset = Body.NodeOffset.value_or(2);
    }
    Body.Nodes.insert(Body.Nodes.begin(), Form.Definitions.begin(),
                      Form.Definitions.end());
  }

  void body(SourceRange Head, const Stmt &Code,
            const std::optional<LongForm> &Form, Node &Made) {
    LoopControl &Control = Made.Control;
    auto Reached = Model.Reached;
    State.Result.enterLoop(Control, Model.Reached);
    llvm::SaveAndRestore<std::optional<unsigned>> Outer(State.BreakLine,
                                                        std::nullopt);
    block(File.spanOf(Head)->End, Code, Made, Made.Blocks[0]);
    if (Form)
      lengthen(*Form, Made);
    if (State.BreakLine) {
      Control.Fixed = "can end early, at the 'break' on line " +
                      std::to_string(*State.BreakLine);
      Control.farLimits().clear();
    }
    Model.Reached = mayLeave(Made) ? std::nullopt : Reached;
  }

  EffectState &State;
  ValueModel &Model;
  const FileText &File;
  std::vector<ShortHead> &Shorthands;
  NestLoops Loops;
  /// Declared in the nest, but outside all its loops.
  VariableSet Outermost;
  size_t Cursor = 0;
};

} // namespace

Node buildNodes(EffectState &State, std::vector<ShortHead> &Shorthands) {
  NodeBuilder Builder(State, Shorthands);
  return isLoop(State.Context.Root)
             ? Builder.build(State.Context.Root)
             : Builder.sequence(State.Context.Statements);
}

} // namespace loopsmith::assist
