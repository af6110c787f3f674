#include "assist/fortran/LowerStmt.h"

#include "assist/fortran/Trivia.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

namespace loopsmith::assist::fortran {

Stmt lowerBody(FortranProcedure &Owner) { return StmtLowering(Owner).body(); }

static Stmt jumpTarget(const Stmt &Near) {
  Stmt Made = makeStatement(makeExpr(Expr::Sequence, {}), Near);
  Made.IsJumpTarget = true;
  return Made;
}

static ExprPtr sequenceOf(std::vector<ExprPtr> Parts) {
  return makeExpr(Expr::Sequence, {}, std::move(Parts));
}

Stmt StmtLowering::body() {
  const Subprogram &Syntax = Owner.Syntax;
  Stmt Made = makeBlock({});
  Made.Line = At.Line = Syntax.Lines.First;
  const Tree *Following = nullptr;
  for (const Tree &Part : Syntax.Code.Parts) {
    if (!Following && &Part > Syntax.Code.part("ExecutionPart"))
      Following = Part.find("Statement");
    // What is included among the declarations is no part of the body.
    if (&Part < Syntax.Code.part("ExecutionPart"))
      Part.walk([&](const Tree &Each) {
        if (Each.is("Statement"))
          At.Next = std::max(At.Next, linesOf(Source, Each).Last + 1);
        return !Each.is("Statement");
      });
  }
  At.Next = std::max(At.Next, 1U);
  // Bounds and lengths are computed as the procedure starts.
  std::vector<ExprPtr> Declared;
  for (const Tree &Part :
       ArrayRef(Syntax.Code.Parts.data(), Syntax.Code.part("ExecutionPart")))
    Part.walk([&](const Tree &Each) {
      if (!Each.is("Primary") && !Each.Kind.starts_with("Expr::"))
        return !Each.isOneOf({"InterfaceBlock", "DerivedTypeDef",
                              "StmtFunctionStmt", "DataStmt", "Initialization",
                              "ParameterStmt", "KindSelector"});
      bool Varies = false;
      Each.forEachName([&](const Tree &Name) {
        Varies |= Name.Means->Is == Entity::Variable || Name.Means->Callable;
      });
      if (Varies)
        Declared.push_back(Values.value(Each));
      return false;
    });
  if (!Declared.empty())
    Made.body().push_back(makeStatement(sequenceOf(std::move(Declared)), Made));
  block(Syntax.Body.Parts, Following, Made);
  for (auto [Label, Line] : Labels)
    if (Syntax.references(Label) > Rewritten[Label])
      Owner.LineHazards.push_back({Hazard::Copying,
                                   "the label " + std::to_string(Label), Line,
                                   Rule::Label});
  return Made;
}

std::optional<Span> StmtLowering::spanOf(const Tree &Statement) const {
  std::optional<Span> Whole = Source.spanOf(Statement);
  // Flang keeps no place for the END DO that ends a labelled loop.
  for (unsigned Number = At.Line;
       !Whole && Statement.Label && !Statement.Last.Offset &&
       Number <= Owner.Syntax.Lines.Last;
       ++Number)
    if (Source.line(Number).Label == Statement.Label)
      Whole = Source.line(Number).Content;
  return Whole;
}

LineRange StmtLowering::gapBefore(const Tree &Statement) const {
  std::optional<Span> Whole = spanOf(Statement);
  return {At.Next,
          Source.lineAt(Whole ? Whole->Begin : Statement.First.Offset) - 1};
}

StringRef StmtLowering::start(const Tree &Statement, Stmt &Made,
                              bool KeepsText) {
  std::optional<Span> Whole = spanOf(Statement);
  Made.Line = std::max(gapBefore(Statement).Last + 1, At.Line);
  unsigned Last = Whole ? Source.lineAt(Whole->End - 1) : Made.Line;
  Made.Around.Indent = Source.line(Made.Line).Indent;
  Made.Around.Before =
      commentsIn(Source, {std::max(Made.Line, At.Next), Last}, Made.Line);
  if (At.Next <= Last)
    Made.Around.After = Source.text(Source.line(Last).Remark);
  for (unsigned Number = Made.Line; Number <= Last; ++Number)
    if (const SourceLine &Line = Source.line(Number);
        !Whole ||
        (Line.Is != SourceLine::Code && Line.Is != SourceLine::Blank &&
         Line.Is != SourceLine::Comment))
      Owner.LineHazards.push_back(
          {Hazard::Copying, "'" + Source.text(Line.Whole).trim().str() + "'",
           Number, Rule::Preprocessor});
  if (Whole && Whole->Begin < At.Previous.End && (KeepsText || At.KeepsText))
    Owner.LineHazards.push_back({Hazard::Copying,
                                 "the macro with several statements", Made.Line,
                                 Rule::Macro});
  // Another build may skip what came before it.
  Made.IsJumpTarget = !Owner.File.Builds.keepFlow({At.Line, Last});
  if (Statement.Label) {
    Labels[Statement.Label] = Made.Line;
    Made.IsJumpTarget |=
        !Statement.part("FormatStmt") &&
        Owner.Syntax.references(Statement.Label) > Rewritten[Statement.Label];
  }
  // Lines are broken without regard to these.
  if (Statement.find("HollerithLiteralConstant") ||
      (Whole && Owner.File.Options.Backslashes &&
       Source.text(*Whole).contains('\\')))
    Owner.LineHazards.push_back(
        {Hazard::Copying, "the string", Made.Line, Rule::UnknownConstruct});
  At = {Whole.value_or(At.Previous), KeepsText, std::max(At.Next, Last + 1),
        Made.Line};
  return Values.begin(Statement, Whole);
}

StringRef StmtLowering::close(const Tree &Statement, Stmt &Parent,
                              bool KeepsText) {
  if (Statement.First.From == Origin::Elsewhere && !Statement.Last.Offset &&
      !Statement.Label)
    return {};
  Stmt End;
  StringRef Text = start(Statement, End, KeepsText);
  Block &Last = Parent.Blocks.back();
  Last.Close += StringRef(End.Around.Before).drop_front(!Last.Close.empty());
  Parent.Around.After = End.Around.After;
  if (End.IsJumpTarget)
    Last.Statements.push_back(jumpTarget(End));
  return Text;
}

void StmtLowering::block(ArrayRef<Tree> Parts, const Tree *Following,
                         Stmt &Parent) {
  Block &Made = Parent.Blocks.back();
  BlockBuilder Builder(Owner, Made);
  auto Pass = [&](const Tree &Statement) {
    LineRange Gap = gapBefore(Statement);
    Builder.pass(Gap);
    At.Next = std::max(At.Next, Gap.Last + 1);
  };
  for (const Tree &Each : Parts) {
    const Tree *First = Each.find("Statement");
    if (!First)
      continue;
    Pass(*First);
    Constructs.emplace_back();
    Stmt Child = build(Each);
    if (!Made.Offset && Child.Around.Indent >= Parent.Around.Indent &&
        Child.Line > Parent.Line)
      Made.Offset = Child.Around.Indent - Parent.Around.Indent;
    Stmt After = jumpTarget(Child);
    Builder.add(std::move(Child));
    if (Constructs.back().IsJumpedTo)
      Builder.add(std::move(After));
    Constructs.pop_back();
    // An included file may hold directives too.
    if (First->First.From == Origin::Elsewhere)
      Builder.pass({At.Line, At.Line});
  }
  if (Following)
    Pass(*Following);
  Made.Close = Builder.finish();
}

Stmt StmtLowering::build(const Tree &Code) {
  if (Code.isOneOf({"WhereBodyConstruct", "ForallBodyConstruct"}))
    return build(Code.Parts[0]);
  const Tree &Head = *Code.find("Statement");
  Stmt Made;
  Made.Origin = &Code;
  StringRef Text =
      start(Head, Made, !Code.isOneOf({"DoConstruct", "IfConstruct"}));
  std::string Remark = Made.Around.After;
  if (standsForLoop(Code) && !Text.empty()) {
    Made.Id = {Made.Line, Source.positionOf(At.Previous.Begin).Column};
    // One macro may open several loops.
    if (Made.Id.Line == LastId.Line && Made.Id.Column == LastId.Column)
      Made.Id.Part = LastId.Part + 1;
    LastId = Made.Id;
  }
  if (Code.is("Statement")) {
    action(Code.Parts[0], Text, Made);
    return Made;
  }
  if (const Tree *Name = Head.Parts[0].part("Name"))
    Constructs.back().Name = Name->Text;
  Constructs.back().Line = Made.Line;
  Made.Around.After.clear();
  if (Code.is("DoConstruct"))
    doLoop(Code, Text, Made);
  else if (Code.is("IfConstruct"))
    arms(Head, Text, Code.Parts[1], ArrayRef(Code.Parts).drop_front(2), Made);
  else if (Code.is("AssociateConstruct"))
    associate(Code, Text, Made);
  else if (Code.is("ForallConstruct"))
    forall(Code, Text, Made);
  else
    construct(Code, Text, Made);
  Made.Blocks[0].Comment = Remark;
  if (!Made.Written.empty() && Code.Parts.back().find("Name"))
    Made.Hazards.push_back(
        {Hazard::Copying, "the named construct", Made.Line, Rule::Label});
  return Made;
}

bool StmtLowering::jump(const Tree &Code, Stmt &Made) {
  if (!Code.isOneOf({"CycleStmt", "ExitStmt", "GotoStmt", "ReturnStmt"}))
    return false;
  Made.Is = Stmt::Jump;
  auto Loop = llvm::find_if(llvm::reverse(Constructs),
                            [](auto &Each) { return Each.IsLoop; });
  const Tree *Name = Code.part("Name");
  if (Code.is("ReturnStmt")) {
    Made.To = Stmt::Return;
    if (!Code.Parts.empty())
      Made.Code = Values.action(Code);
  } else if (Loop != Constructs.rend() &&
             (Code.is("GotoStmt") ? Code.Parts[0].Label == Loop->Terminal
                                  : !Name || Name->Text == Loop->Name)) {
    Made.To = Code.is("ExitStmt") ? Stmt::Break : Stmt::Continue;
    Made.Written = {};
    Rewritten[Loop->Terminal] += Code.is("GotoStmt");
  } else if (Name) {
    auto Target = llvm::find_if(llvm::reverse(Constructs), [&](auto &Each) {
      return Each.Name == Name->Text;
    });
    if (Target != Constructs.rend())
      Target->IsJumpedTo = true;
    Owner.NamedJumps.push_back(
        {Target == Constructs.rend() ? 0 : Target->Line,
         {Hazard::Copying, "the jump to '" + Name->Text + "'", Made.Line,
          Rule::Label}});
  }
  return true;
}

/// The text of \p Statement in the first parentheses, with those.
static StringRef parenthesized(StringRef Statement) {
  size_t Begin = Statement.find('('), End = Begin;
  char Quote = 0;
  for (int Depth = 0; End < Statement.size() && (Depth || End == Begin);
       ++End) {
    char C = Statement[End];
    if (Quote ? C == Quote : C == '"' || C == '\'')
      Quote = Quote ? '\0' : C;
    Depth += Quote ? 0 : (C == '(') - (C == ')');
  }
  return Statement.slice(Begin, End);
}

/// The statements IF and WHERE.
void StmtLowering::guarded(const Tree &Code, StringRef Text, Stmt &Made) {
  ExprPtr Test = Values.value(Code.Parts[0]);
  const Tree &Inner = Code.Parts[1];
  Made.Is = Code.is("IfStmt") ? Stmt::If : Stmt::Where;
  (Code.is("IfStmt") ? Made.Test : Made.Code) =
      Code.is("IfStmt") ? Test : sequenceOf({Test});
  Block &Arm = Made.Blocks.emplace_back();
  StringRef List = parenthesized(Text),
            Rest =
                List.empty() ? "" : Text.drop_front(List.end() - Text.begin());
  std::optional<Span> Tested = Source.spanOf(Code.Parts[0]);
  bool IsPlain =
      Text.starts_with_insensitive(Code.is("IfStmt") ? "if" : "where") &&
      !Rest.trim().empty() && Tested && Tested->Begin > At.Previous.Begin;
  Stmt &Child = Arm.Statements.emplace_back(makeStatement(nullptr, Made));
  action(Inner.is("Statement") ? Inner.Parts[0] : Inner,
         IsPlain ? Rest.ltrim() : "", Child);
  Made.Sealed = !IsPlain;
  if (Made.Sealed && Child.Is == Stmt::Jump)
    Made.Hazards.push_back(
        {Hazard::Copying, "the jump", Made.Line, Rule::Macro});
  if (Made.Sealed)
    return;
  Made.Written = {};
  Arm.Head = Code.is("IfStmt") ? List : Text.drop_back(Rest.size());
  Arm.Open = Rest.take_while(llvm::isSpace).contains('\n') ? "\n  " : " ";
}

void StmtLowering::action(const Tree &Code, StringRef Text, Stmt &Made) {
  Made.Written = Text;
  Made.Sealed = Text.empty();
  if (Code.isOneOf({"IfStmt", "WhereStmt"}))
    return guarded(Code, Text, Made);
  if (Code.is("ForallStmt"))
    return forall(Code, Text, Made);
  if (Code.is("ContinueStmt") || jump(Code, Made))
    return;
  Made.Code = Code.is("FormatStmt")
                  ? nullptr
                  : Values.action(
                        Code.is("ForallAssignmentStmt") ? Code.Parts[0] : Code);
  Made.Head.Uncounted = "has an assignment that is not understood";
  if (Code.is("DataStmt"))
    Made.Hazards.push_back(
        {Hazard::Copying, "the DATA statement", Made.Line, Rule::StaticLocal});
  if (Code.is("EntryStmt")) {
    Made.Hazards.push_back(
        {Hazard::Copying, "the ENTRY", Made.Line, Rule::Label});
    Made.IsJumpTarget = true;
  }
  if (Code.isOneOf(
          {"ComputedGotoStmt", "ArithmeticIfStmt", "AssignedGotoStmt"}))
    Made.Hazards.push_back(
        {Hazard::Reordering, "the jump", Made.Line, Rule::EarlyExit});
}

void StmtLowering::requireSpelling(const ExprPtr &Value, Stmt &Made) const {
  if (Value && Value->Written.empty() &&
      (Value->Unnameable || Value->Is == Expr::Opaque ||
       Value->Is == Expr::Sequence))
    Made.Hazards.push_back({Hazard::Copying, "the head that a macro makes",
                            Made.Line, Rule::Macro});
  else if (Value && Value->Written.empty())
    for (const ExprPtr &Each : Value->Operands)
      requireSpelling(Each, Made);
}

/// \p Head is an IF or ELSE IF statement, and \p Rest all that follows its
/// block.
void StmtLowering::arms(const Tree &Head, StringRef Text, const Tree &Body,
                        ArrayRef<Tree> Rest, Stmt &Made) {
  Made.Is = Stmt::If;
  Made.Test = Values.value(*llvm::find_if(
      Head.Parts[0].Parts, [](auto &Part) { return !Part.is("Name"); }));
  Block &Then = Made.Blocks.emplace_back();
  Then.Delimited = true;
  if (Source.typed(Head))
    Then.Head = parenthesized(Text);
  if (Then.Head.empty())
    requireSpelling(Made.Test, Made);
  const Tree &Next = Rest[0], &Following = *Next.find("Statement");
  block(Body.Parts, &Following, Made);
  if (Next.is("Statement")) {
    close(Next, Made, false);
    return;
  }
  Stmt Inner;
  StringRef Own = start(Following, Inner, false);
  Made.Blocks[0].Close += std::exchange(Inner.Around.Before, "").substr(1);
  std::string Remark = std::exchange(Inner.Around.After, "");
  Block &Else = Made.Blocks.emplace_back();
  if (Next.is("IfConstruct::ElseBlock")) {
    Else.Delimited = true;
    Else.Comment = Remark;
    block(Next.Parts[1].Parts, &Rest.back(), Made);
    if (Inner.IsJumpTarget)
      Else.Statements.insert(Else.Statements.begin(), jumpTarget(Inner));
    close(Rest.back(), Made, false);
    return;
  }

  Inner.Around.Indent = Made.Around.Indent;
  arms(Following, Own, Next.Parts[1], Rest.drop_front(), Inner);
  Inner.Blocks[0].Comment = Remark;
  Made.Around.After = std::exchange(Inner.Around.After, "");
  Else.Statements.push_back(std::move(Inner));
}

/// The statements that start and end its blocks, each followed by its block.
void StmtLowering::constructParts(const Tree &Code,
                                  std::vector<const Tree *> &Into) const {
  for (const Tree &Part : Code.Parts)
    if (Part.isOneOf({"Statement", "Block", "WhereBodyConstruct",
                      "ForallBodyConstruct", "BlockSpecificationPart"}))
      Into.push_back(&Part);
    else
      constructParts(Part, Into);
}

/// The variables of a BLOCK are declared by its own statements.
void StmtLowering::declarations(const Tree &Code, Stmt &Made) {
  BlockBuilder Builder(Owner, Made.Blocks[0]);
  Code.walk([&](const Tree &Each) {
    if (!Each.is("Statement"))
      return true;
    Builder.pass(gapBefore(Each));
    Stmt Own;
    Own.Written = start(Each, Own, true);
    Own.Sealed = Own.Written.empty();
    llvm::SaveAndRestore Constants(Values.RejectsConstants, true);
    std::vector<ExprPtr> Parts;
    Each.walk([&](const Tree &Part) {
      const Entity *Named = Part.Means;
      if (Part.is("Primary") || Part.Kind.starts_with("Expr::"))
        return Parts.push_back(Values.value(Part)), false;
      if (!Named || !Named->InConstruct || Named->Is > Entity::Constant)
        return true;
      Parts.push_back(makeDeclaration(Owner.variableOf(*Named)));
      if (Named->Saved && Named->Is == Entity::Variable)
        Own.Hazards.push_back({Hazard::Copying, "the saved variable", Own.Line,
                               Rule::StaticLocal});
      else if (Named->Type == Entity::Derived && !Named->HasPlainType)
        Own.Hazards.push_back(
            {Hazard::Reordering,
             "the variable '" + Named->Name + "', which may be finalized,",
             Own.Line});
      return true;
    });
    if (!Each.Parts[0].is("TypeDeclarationStmt"))
      Own.Hazards.push_back(
          {Hazard::Copying, "the declaration", Own.Line, Rule::Shadowing});
    Own.Code = sequenceOf(std::move(Parts));
    Builder.add(std::move(Own));
    return false;
  });
  Builder.finish();
}

void StmtLowering::construct(const Tree &Code, StringRef Text, Stmt &Made) {
  bool IsPlain =
      Code.isOneOf({"CaseConstruct", "WhereConstruct", "BlockConstruct",
                    "AssociateConstruct", "ForallConstruct"});
  Made.Is = Code.is("WhereConstruct") ? Stmt::Where
            : Code.isOneOf({"BlockConstruct", "AssociateConstruct"})
                ? Stmt::Scope
                : Stmt::Opaque;
  std::vector<const Tree *> Parts;
  constructParts(Code, Parts);
  std::vector<ExprPtr> Heads;
  for (size_t Index = 0; Index + 1 < Parts.size();) {
    const Tree &Head = *Parts[Index];
    Stmt Own;
    if (Index++) {
      Text = start(Head, Own, true);
      Made.Blocks.back().Close += Own.Around.Before.substr(1);
    }
    if (!Code.isOneOf({"AssociateConstruct", "ForallConstruct"}))
      llvm::append_range(Heads, Values.operandsOf(Head));
    Block &Inner = Made.Blocks.emplace_back();
    Inner.Head = Text;
    Inner.Comment = Own.Around.After;
    Inner.Delimited = true;
    if (Parts[Index]->is("BlockSpecificationPart"))
      declarations(*Parts[Index++], Made);
    size_t First = Index;
    while (!Parts[Index]->is("Statement"))
      ++Index;
    if (First == Index || Parts[First]->is("Block")) {
      block(First == Index ? ArrayRef<Tree>() : ArrayRef(Parts[First]->Parts),
            Parts[Index], Made);
      continue;
    }
    block(ArrayRef(Parts[First], Index - First), Parts[Index], Made);
  }
  Made.Written = close(*Parts.back(), Made, true);
  if (!IsPlain)
    Made.Code = makeExpr(Expr::Opaque, {}, std::move(Heads), "the construct");
  else if (!Heads.empty())
    Made.Code = sequenceOf(std::move(Heads));
}

/// Whether \p Selector may name other memory at the end of \p Body than at its
/// start.
static bool mayMove(const Expr &Selector, const Stmt &Body) {
  VariableSet Assigned = assignedIn(Body);
  bool Calls = false, Moves = false;
  forEachExpr(Body, [&](const Expr &Part) {
    Calls |= Part.Is == Expr::Call || Part.Is == Expr::Opaque;
  });
  for (const Expr *Part = &Selector;; Part = &(*Part)[0]) {
    for (const ExprPtr &Subscript :
         llvm::drop_begin(Part->Operands, !Part->Operands.empty()))
      forEachExpr(*Subscript, [&](const Expr &Each) {
        Moves |= Each.Is == Expr::Call || Each.Is == Expr::Opaque ||
                 (Each.Selected && Each.Selected->IsAlias) ||
                 (Each.Named &&
                  (Assigned.count(Each.Named.get()) || Each.Named->Exposed ||
                   (Calls && Each.Named->Shared)));
      });
    if (Part->Named)
      break;
  }
  // Only a statement that is not understood can give a pointer another target.
  bool HasPointer = false, Points = false;
  forEachExpr(Selector, [&](const Expr &Part) {
    HasPointer |= (Part.Named && Part.Named->IsAlias) ||
                  (Part.Selected && Part.Selected->IsAlias);
  });
  forEachExpr(Body, [&](const Expr &Part) {
    Points |= Part.Named && Part.Named.get() == rootOf(Selector) &&
              !Part.Written.empty();
  });
  const Variable &Root = *rootOf(Selector);
  return Moves || (HasPointer && Calls &&
                   (Points || Root.Shared ||
                    (Root.Exposed && Root.Is.Is == Type::Record)));
}

void StmtLowering::associate(const Tree &Code, StringRef Text, Stmt &Made) {
  std::vector<ExprPtr> Heads;

  llvm::SaveAndRestore Outer(Values.Associated);
  std::map<const Entity *, std::pair<ExprPtr, unsigned>> Own;
  for (const Tree &Each : Code.Parts[0].Parts[0].Parts) {
    if (!Each.is("Association"))
      continue;
    const Entity *Name = Each.Parts[0].Means;
    llvm::SaveAndRestore Constants(Values.RejectsConstants, true);
    ExprPtr Selector = Values.value(Each.Parts[1].Parts[0]);
    if (Owner.Syntax.namesVariable(Each.Parts[0].Text))
      Made.Hazards.push_back(
          {Hazard::Reordering,
           "the second variable named '" + Each.Parts[0].Text + "'", Made.Line,
           Rule::Shadowing});
    if (Selector->isPlace()) {
      Heads.push_back(makeExpr(
          Expr::Address, {Type::Pointer, 64, false, false, /*Const=*/true},
          {Selector}));
      Own[Name] = {
          ExprLowering::withoutText(Values.elsewhere(Each.Parts[1].Parts[0])),
          Made.Line};
      continue;
    }
    // The value of an expression is kept in a variable.
    Variable Copy;
    Copy.Name = Each.Parts[0].Text;
    Copy.Is = Selector->Has;
    Copy.Rank = std::max(Selector->Rank, 0);
    Copy.Is.Shape =
        Copy.Rank ? std::make_shared<const std::vector<ArrayBounds>>(Copy.Rank)
                  : nullptr;
    Copy.Local = true;
    Own[Name] = {
        makeVariable(std::make_shared<const Variable>(std::move(Copy))),
        Made.Line};
    Heads.push_back(makeDeclaration(Own[Name].first->Named, Selector));
  }
  Values.Associated.insert(Own.begin(), Own.end());
  Cursor Start = At;
  Stmt Head = Made;
  construct(Code, Text, Made);
  bool Moves = false;
  for (auto &[Name, Meaning] : Own)
    if (Meaning.first->Is != Expr::Var || Meaning.first->Named->IsAlias)
      if (mayMove(*Meaning.first, Made)) {
        Values.Associated[Name].first = makeExpr(
            Expr::Opaque, {},
            {makeExpr(Expr::Address, {Type::Pointer, 64}, {Meaning.first})},
            intern("'" + Name->Name +
                   "', whose selector changes after the ASSOCIATE,"));
        Moves = true;
      }
  if (Moves) {
    At = Start;
    Made = std::move(Head);
    construct(Code, Text, Made);
  }
  Made.Code = sequenceOf(std::move(Heads));
}

} // namespace loopsmith::assist::fortran
