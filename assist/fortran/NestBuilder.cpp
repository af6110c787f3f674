// Counted loops and IF statements are taken apart. Any other construct is one
// Statement node with a block for each of its own statements, and its last
// statement as its code.

#include "assist/fortran/NestBuilder.h"

#include "assist/fortran/ArraySyntax.h"
#include "assist/fortran/Jumps.h"
#include "assist/fortran/LoopHeads.h"
#include "assist/fortran/Trivia.h"
#include "assist/nest/Scalars.h"

#include "llvm/ADT/STLExtras.h"

namespace loopsmith::assist::fortran {

/// What is non-negative when \p Test has this outcome.
static void addFacts(const Condition &Test, bool Outcome,
                     std::vector<Polynomial> &Into) {
  if (Test.Is == Condition::NonNegative)
    Into.push_back(Outcome ? Test.Value : -Test.Value - 1);
  if (Test.Is == Condition::Zero && Outcome)
    llvm::append_values(Into, Test.Value, -Test.Value);
  if (Test.Is == Condition::Not)
    addFacts(Test.Parts[0], !Outcome, Into);
  if (Test.Is == (Outcome ? Condition::All : Condition::Any))
    for (const Condition &Part : Test.Parts)
      addFacts(Part, Outcome, Into);
}

namespace {

class NodeBuilder {
public:
  NodeBuilder(EffectState &State, const Dialect &Style, LineRange Lines)
      : State(State), Model(State.Model), Source(State.Context.File.Source),
        Style(Style), Between(Source, Lines, State.Result.Hazards),
        Control(State, Style), Loops(State, Style) {}

  Node root() {
    ArrayRef<const Tree *> Statements = State.Context.Statements;
    Node Made;
    Made.Kind = Node::Branch;
    Made.Blocks.emplace_back();
    for (const Tree *Each : Statements)
      Made.body().push_back(build(*Each));
    Control.finish();
    if (Statements.size() == 1 && Made.body()[0].Control.Line)
      return Node(Made.body()[0]);
    Made.Line = Made.body()[0].Line;
    Made.Indent = Made.body()[0].Indent;
    return Made;
  }

private:
  Span spanOf(const Tree &Statement) {
    if (std::optional<Span> Whole = Source.spanOf(Statement))
      return Previous = *Whole;
    unsigned Number = Source.lineAt(Previous.End);
    while (Source.line(Number).Label != Statement.Label)
      ++Number;
    return Previous = Source.line(Number).Content;
  }

  Text slice(Span Part) const { return Source.slice(Part, State.Uses); }

  /// Takes what stands before \p Statement. The label of the nest's first stays
  /// outside the nest.
  Trivia::Taken start(const Tree &Statement) {
    bool IsFirst = Previous.End == 0;
    size_t Before = Previous.End;
    Span Whole = spanOf(Statement);
    Model.Line = Source.lineAt(Whole.Begin);
    if (Whole.Begin < Before)
      State.Result.Hazards.push_back({Hazard::Copying,
                                      "the macro with several statements",
                                      Model.Line, "macro"});
    if (!IsFirst)
      Control.noteLabel(Statement);
    return Between.take(Whole);
  }

  Node build(const Tree &Code) {
    const Tree &Head = *Code.find("Statement");
    Trivia::Taken Around = start(Head);
    Node Made;
    Made.Line = Model.Line;
    Made.Indent = Source.line(Made.Line).Indent;
    Span Whole = Previous;
    bool IsArray = isArrayAssignment(Code);
    if (Code.is("DoConstruct"))
      loop(Code, Made);
    else if (Code.is("IfConstruct"))
      ifConstruct(Code, Made);
    else if (!Code.is("Statement"))
      construct(Code, Made);
    else if (IsArray && (Around.IsAskedFor || State.Context.Expands ||
                         llvm::is_contained(State.Context.Statements, &Code)))
      arrayAssignment(Code, Whole, Made);
    else
      action(Code, Whole, Made);
    Made.Before = Around.Lines;
    (Code.is("Statement") ? Made.After : Made.Blocks[0].Comment) =
        Around.Remark;
    if (Code.is("DoConstruct") || Made.Kind == Node::Loop ||
        !Made.Control.Fixed.empty()) {
      Made.Control.Line = Made.Line;
      Made.Control.Column = Source.positionOf(Whole.Begin).Column;
    }
    if (!Around.Hint.empty()) {
      Made.Control.Tied = true;
      Made.Control.Fixed = "is tied to '" + Around.Hint + "'";
    }
    return Made;
  }

  void arrayAssignment(const Tree &Code, Span Whole, Node &Made) {
    size_t Uses = State.Uses.size();
    Expected<Node> Loops = expandArrayAssignment(State, Style, Code, Whole);
    if (Loops) {
      Loops->Indent = Made.Indent;
      Made = std::move(*Loops);
      return;
    }
    State.Uses.resize(Uses);
    Made.Control.Fixed = toString(Loops.takeError());
    action(Code, Whole, Made);
  }

  void action(const Tree &Statement, Span Whole, Node &Made) {
    const Tree &Action = Statement.Parts[0];
    if (Action.is("IfStmt") && Source.typed(Action.Parts[0]) &&
        Source.spanOf(Action.Parts[1]))
      return ifStatement(Action, Whole, Made);
    if (!Control.read(Action, Made))
      plain(Action, Made);
    if (Made.Code.Characters.empty())
      Made.Code = slice(Whole);
  }

  void plain(const Tree &Action, Node &Made) {
    const Entity *Target =
        Action.is("AssignmentStmt") ? entityOf(Action.Parts[0]) : nullptr;
    std::optional<Polynomial> Value;
    if (Target && Target->Type == Entity::Integer && !Target->Rank &&
        Target->Kind >= State.Context.File.IntegerKind &&
        State.Context.Owner.isSheltered(*Target) && !Model.hasAlias(*Target))
      Value = Model.integer(Action.Parts[1]);
    // A call may change its arguments before the rest is evaluated.
    if (writtenIn(Action).size() > 1 || !Action.is("AssignmentStmt"))
      Model.forget(Action);
    recordEffects(State, Action, Made);
    Model.forget(Action);
    if (Action.find("CycleStmt") || Action.find("ExitStmt"))
      Made.Hazards.push_back({Hazard::Copying, "the jump", Made.Line, "macro"});
    // Lines are broken without regard to these.
    if (Action.find("HollerithLiteralConstant") ||
        (State.Context.File.Options.Backslashes &&
         Source.text(Previous).contains('\\')))
      Made.Hazards.push_back(
          {Hazard::Copying, "the string", Made.Line, "unknown-construct"});
    if (Action.is("DataStmt"))
      Made.Hazards.push_back(
          {Hazard::Copying, "the DATA statement", Made.Line, "static-local"});
    if (!Made.Hazards.empty())
      return;
    if (Value)
      Model.Bound[Target] = *Value;
    if (Target && Made.Accesses.back().Overwrites &&
        State.Result.Storages[Made.Accesses.back().Target].Renamable &&
        isLocalArithmetic(Made, ArrayRef(Made.Accesses).drop_back()))
      Made.Kind = Node::Definition;
  }

  bool isLocalArithmetic(const Node &Made, ArrayRef<Access> Reads) const {
    return Made.Hazards.empty() && !Made.MayTrap &&
           llvm::all_of(Reads, [&](const Access &What) {
             const Storage &Variable = State.Result.Storages[What.Target];
             return What.Subscripts.empty() && !Variable.Exposed;
           });
  }

  void children(const Tree &Code, Node &Owner, Block &Made, bool InLoop) {
    auto Before = Model.Bound;
    for (const Tree &Each : Code.Parts) {
      if (&Each == &Code.Parts.back() && InLoop && Control.isTerminal(Each)) {
        close(Each, Owner);
        break;
      }
      Node &Child = Made.Nodes.emplace_back(build(Each));
      if (!Made.NodeOffset && Child.Indent >= Owner.Indent &&
          Child.Line > Owner.Line)
        Made.NodeOffset = Child.Indent - Owner.Indent;
      Owner.Skips |= Child.Skips && !InLoop;
    }
    Model.Bound = std::move(Before);
    Model.forget(Code);
  }

  /// Takes the comments before and after the statement that ends \p Owner.
  void close(const Tree &Statement, Node &Owner) {
    if (Statement.First.From == Origin::Elsewhere && !Statement.Label)
      return;
    Trivia::Taken Around = start(Statement);
    Owner.Blocks.back().Close = Around.Lines;
    Owner.After = Around.Remark;
  }

  /// Reads the test of a branch, and starts its first block.
  void test(const Tree &Value, Node &Made) {
    Made.Kind = Node::Branch;
    Model.forget(Value);
    recordEffects(State, Value, Made);
    Made.Test = Model.condition(Value);
    addFacts(Made.Test, true, Made.Blocks.emplace_back().Holds);
  }

  void markFilter(Node &Made) const {
    if (Made.Blocks.size() > 1 || Made.body().size() != 1 ||
        Made.body()[0].Code.Characters != Style.word("cycle"))
      return;
    addFacts(Made.Test, false, Made.Ensures);
    if (isLocalArithmetic(Made, Made.Accesses))
      Made.Kind = Node::Filter;
  }

  void ifStatement(const Tree &Code, Span Whole, Node &Made) {
    test(Code.Parts[0], Made);
    Span Inner = *Source.spanOf(Code.Parts[1]);
    size_t HeadEnd =
        Source.listAfter(Source.Bytes.find('(', Whole.Begin)).back().End + 1;
    Block &Arm = Made.Blocks[0];
    Arm.Head = slice({Whole.Begin, HeadEnd});
    Arm.Open =
        Source.lineAt(HeadEnd - 1) == Source.lineAt(Inner.Begin) ? " " : "\n  ";
    auto Reached = std::exchange(Model.Reached, std::nullopt);
    auto Before = Model.Bound;
    Node &Child = Arm.Nodes.emplace_back();
    Child.Line = Made.Line;
    Child.Indent = Made.Indent;
    action(Code.Parts[1], Inner, Child);
    Made.Skips = Child.Skips;
    Model.Bound = std::move(Before);
    Model.forget(Code);
    if (!mayLeave(Made))
      Model.Reached = std::move(Reached);
    markFilter(Made);
  }

  /// \p Parts are an IF or ELSE IF statement, its block, and all that follows.
  void arms(const Tree &Head, const Tree &Body, ArrayRef<Tree> Rest,
            Node &Made) {
    const Tree &Value = *llvm::find_if(
        Head.Parts[0].Parts, [](auto &Part) { return !Part.is("Name"); });
    test(Value, Made);
    Made.Blocks[0].Head =
        Style.word("if (") + slice(*Source.spanOf(Value)) + ")";
    Made.Blocks[0].Delimited = true;
    auto Reached = std::exchange(Model.Reached, std::nullopt);
    children(Body, Made, Made.Blocks[0], false);
    const Tree &Next = Rest.front();
    if (Next.is("Statement")) {
      close(Next, Made);
    } else {
      Trivia::Taken Around = start(Next.Parts[0]);
      Made.Blocks[0].Close = Around.Lines;
      Block &Else = Made.Blocks.emplace_back();
      addFacts(Made.Test, false, Else.Holds);
      if (Next.is("IfConstruct::ElseBlock")) {
        Else.Delimited = true;
        Else.Comment = Around.Remark;
        children(Next.Parts[1], Made, Else, false);
        close(Rest.back(), Made);
      } else {
        Node &Inner = Else.Nodes.emplace_back();
        Inner.Line = Model.Line;
        Inner.Indent = Made.Indent;
        arms(Next.Parts[0], Next.Parts[1], Rest.drop_front(), Inner);
        Inner.Blocks[0].Comment = Around.Remark;
        Made.After = std::exchange(Inner.After, "");
        Made.Skips |= Inner.Skips;
      }
    }
    if (!mayLeave(Made))
      Model.Reached = std::move(Reached);
  }

  void ifConstruct(const Tree &Code, Node &Made) {
    Control.enter(Code);
    arms(Code.Parts[0], Code.Parts[1], ArrayRef(Code.Parts).drop_front(2),
         Made);
    markFilter(Made);
  }

  void constructParts(const Tree &Code, const Tree &Whole, Node &Made) {
    for (const Tree &Part : Code.Parts) {
      if (Part.is("Block")) {
        children(Part, Made, Made.Blocks.back(), false);
      } else if (!Part.is("Statement")) {
        constructParts(Part, Whole, Made);
      } else if (&Part == &Whole.Parts.back()) {
        close(Part, Made);
        Made.Code = slice(Previous);
      } else {
        Trivia::Taken Around;
        if (!Made.Blocks.empty())
          Made.Blocks.back().Close = (Around = start(Part)).Lines;
        recordEffects(State, Part, Made, /*Masked=*/true);
        Made.Blocks.emplace_back().Head = slice(Previous);
        Made.Blocks.back().Comment = Around.Remark;
      }
    }
  }

  void construct(const Tree &Code, Node &Made) {
    Model.forget(Code);
    Model.Reached.reset();
    constructParts(Code, Code, Made);
    bool Saves = false;
    Code.forEachName([&](const Tree &Name) {
      Saves |= Name.Means->InConstruct && Name.Means->Saved;
    });
    if (Code.Parts.back().find("Name") || Saves)
      Made.Hazards.push_back(
          {Hazard::Copying,
           Saves ? "the saved variable" : "the named construct", Made.Line,
           Saves ? "static-local" : "label"});
  }

  /// The first of \p Heads goes innermost, as the first subscript does.
  void counted(const Tree &Code, ArrayRef<const Tree *> Heads, Node &Made) {
    auto Reached = Model.Reached;
    Loops.read(*Heads.back(), Made);
    if (Heads.size() > 1) {
      Node &Inner = Made.body().emplace_back();
      Inner.Control.Line = Inner.Line = Made.Line;
      Inner.Indent = Made.Indent;
      counted(Code, Heads.drop_back(), Inner);
    } else {
      body(Code, Made);
    }
    Model.Reached = mayLeave(Made) ? std::nullopt : Reached;
    State.Counters.erase(Heads.back()->Parts[0].Means);
    Model.Bound.erase(Heads.back()->Parts[0].Means);
  }

  void body(const Tree &Code, Node &Made) {
    Control.enter(Code);
    children(*Code.part("Block"), Made, Made.Blocks[0], true);
    close(Code.Parts.back(), Made);
    if (unsigned Line = Control.leave(); Line && Made.Kind == Node::Loop) {
      Made.Control.Fixed =
          "can end early, at the EXIT on line " + std::to_string(Line);
      Made.Control.farLimits().clear();
    }
  }

  void loop(const Tree &Code, Node &Made) {
    Model.forget(Code);
    Expected<std::vector<const Tree *>> Found = Loops.headsOf(Code);
    if (Found)
      return counted(Code, *Found, Made);
    uncounted(Code, Made);
    Made.Control.Fixed = toString(Found.takeError());
  }

  void uncounted(const Tree &Code, Node &Made) {
    Model.Reached.reset();
    recordEffects(State, Code.Parts[0], Made);
    // The head goes without its name and label.
    size_t Start = Previous.Begin;
    if (const Tree *Name = Code.Parts[0].Parts[0].part("Name"))
      Start = Source.Bytes.find(':', Name->Last.Offset) + 1;
    StringRef Rest = Source.text({Start, Previous.End}).ltrim().drop_front(2);
    Rest = Rest.ltrim(" \t0123456789,");
    Made.Blocks.emplace_back().Head =
        Rest.empty() ? Style.word("do")
                     : Style.word("do ") +
                           slice({Previous.End - Rest.size(), Previous.End});
    body(Code, Made);
    // No check of a variable's privacy knows that this runs again.
    for (auto [Id, Variable] : llvm::enumerate(State.Result.Storages))
      Variable.LiveAfter |= readsIncomingValue(Made, Id);
  }

  EffectState &State;
  Values &Model;
  const SourceLines &Source;
  const Dialect &Style;
  Trivia Between;
  Jumps Control;
  LoopHeads Loops;
  /// The statement that was started last.
  Span Previous;
};

} // namespace

Node buildNodes(EffectState &State, const Dialect &Style, LineRange Lines) {
  return NodeBuilder(State, Style, Lines).root();
}

} // namespace loopsmith::assist::fortran
