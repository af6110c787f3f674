// A dummy argument gets a name of its own, so that its declaration can take the
// kind and the bounds from the host's variable:
//
//   call step_loop9(u, lbound(u, kind=8), ubound(u, kind=8), n)
//   subroutine step_loop9(u_arg, u_from, u_to, n_arg)
//     real(kind(u)) :: u_arg(u_from(1):u_to(1))
//
// Nothing else comes from the host, which has other variables than a thread
// has.

#include "assist/fortran/Outlining.h"

#include "assist/fortran/OtherBuilds.h"
#include "assist/legality/Scalars.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace loopsmith::assist::fortran {

static Error cannotOutline(const Twine &Why) {
  return refuse(Rule::CannotOutline,
                "the loop must move into a procedure of its own, but " + Why);
}

namespace {

class Outliner {
public:
  Outliner(const FortranRegion &From, const Version &In, const Node &Loop,
           Stmt Code)
      : From(From), Language(From.Language), In(In), Loop(Loop),
        Body(makeBlock({std::move(Code)})), Assigned(assignedIn(Body)) {
    forEachStmt(std::as_const(Body), [&](const Stmt &Each) {
      for (const Variable *Own : declaredBy(Each))
        Inner.insert(Own);
    });
    forEachExpr(Body, [&](const Expr &Part) { survey(Part); });
  }

  Expected<Stmt> run(Writer &Out) {
    forEachStmt(Body, [&](Stmt &Each) {
      for (const Pragma &Mark : Each.Pragmas)
        if (Mark.From != Pragma::Hint)
          Obstacle = "it has '" + Mark.Text + "'";
      if (Each.Sealed || (Each.Is == Stmt::Scope && Each.Code) ||
          Each.Is == Stmt::Opaque ||
          (!Each.Written.empty() && !declaredBy(Each).empty()))
        Obstacle = "it has a construct with names of its own";
      if (VariablePtr &Counter = Each.Head.Counter;
          Counter && !Inner.count(Counter.get())) {
        Counter = standIn(makeVariable(Counter))->Named;
        Each.Blocks[0].Head = {};
      }
      rewriteOwn(Each, [&](const Expr &Part) { return replace(Part); });
    });
    if (!Obstacle.empty())
      return cannotOutline(Obstacle);
    std::string Name = Language.freshName(
        llvm::formatv(
            "{0}_loop{1}{2}",
            From.Model.Owner.Name.empty()
                ? "main"
                : StringRef(From.Model.Owner.Name).take_front(30),
            From.Lines.First,
            Out.ProcedureCount++ ? "_" + llvm::utostr(Out.ProcedureCount) : "")
            .str());
    Writer Own(From.Source, From.Style, From.Unit);
    Own.comment("No array that is written here may overlap another.",
                From.Unit);
    Own.statement(
        From.Style.word(From.IsPure ? "pure subroutine " : "subroutine ") +
            Name + "(" + llvm::join(Dummies, ", ") + ")",
        From.Unit);
    for (const std::string &Each : Declarations)
      Own.statement(Each, 2 * From.Unit);
    From.version(Body, 2 * From.Unit, Own);
    Own.statement(From.Style.word("end subroutine ") + Name, From.Unit);
    Out.Procedures += Own.Out;
    Stmt Call = makeStatement(nullptr, *Loop.Code);
    Call.Written = intern(From.Style.word("call ") + Name + "(" +
                          llvm::join(Actuals, ", ") + ")");
    if (Contiguous.empty())
      return Call;
    // A copy of all of an array costs time, and would undo what other threads
    // write.
    Stmt Choice = makeBlock(
        {std::move(Call)},
        makeExpr(Expr::Literal, {Type::Logical}, {},
                 intern(llvm::join(Contiguous, From.Style.word(" .and. ")))));
    Choice.Blocks.push_back(makeBlock({*Loop.Code}).Blocks[0]);
    return Choice;
  }

private:
  void survey(const Expr &Part) {
    if (Part.Is == Expr::Intrinsic &&
        llvm::is_contained({"allocated", "associated", "present"}, Part.Name))
      Obstacle = "it asks whether an array is there";
    if (Part.Is != Expr::Assign)
      return;
    const Expr *Target = &bare(Part[0]);
    if (Part[1].Rank &&
        (Target->Named ? Target->Named->Reallocates
                       : Target->Selected && Target->Selected->Reallocates))
      Obstacle =
          "an assignment may allocate '" + Language.print(*Target) + "' anew";
    for (; !Target->Named && !Target->Operands.empty(); Target = &(*Target)[0])
      WrittenParts.insert(keyOf(*Target));
  }

  ExprPtr replace(const Expr &Part) {
    if (Part.Is == Expr::Call || Part.Is == Expr::Opaque)
      Obstacle = "it calls a procedure, which may use the arrays under their "
                 "own names";
    if (Part.Is == Expr::Alias && Part.AssociatedAt)
      Obstacle = "it has an ASSOCIATE name";
    // The name of a symbol would be the host's.
    if (Part.Is == Expr::Alias)
      return rewrite(Part.Operands[0],
                     [&](const Expr &Each) { return replace(Each); });
    if (Part.Is == Expr::Member && Part.Has.Is != Type::Record &&
        Part.Has.Is != Type::Other && rootOf(Part) && isPlainPath(Part[0]))
      return standIn(share(Part));
    if (!Part.Named || Inner.count(Part.Named.get()))
      return nullptr;
    if (Part.Named->ReadOnly && Part.Named->Static)
      return nullptr;
    return standIn(makeVariable(Part.Named));
  }

  static bool isPlainPath(const Expr &Part) {
    return !Part.Rank &&
           (Part.Named || (Part.Is == Expr::Member && isPlainPath(Part[0])));
  }

  /// The dummy argument or the local variable for \p Object.
  ExprPtr standIn(const ExprPtr &Object) {
    ExprPtr &Known = StandIns[keyOf(*Object)];
    if (Known)
      return Known;
    const Variable *Named = Object->Named.get();
    bool Unnameable = false;
    std::string Text = Language.spell(*Object, Unnameable),
                Kind = Language.typeOfElement(*Object);
    if (Kind.empty() || Unnameable ||
        In.analysis().Hidden.count(rootOf(*Object)) ||
        (Named && Named->isNew() && (Named->NewLength || Named->OnHeap)) ||
        (Named && !Named->Rank && (Named->Optional || Named->IsDynamic)))
      Obstacle = "'" + Text + "' cannot be passed to it";
    std::string Stem = StringRef(Named ? Named->Name : Object->Selected->Name)
                           .take_front(40)
                           .str();
    while (!Stems.insert(StringRef(Stem).lower()).second)
      Stem += "_";
    Variable Made;
    Made.Is = Object->Has;
    Made.Rank = Object->Rank;
    StorageId Id = Named ? In.Source->storageOf(Object->Named) : 0;
    bool IsCounter = false, IsLive = false;
    forEachNode(Loop, [&](const Node &Each) {
      IsCounter |= Named && Each.Code->Head.Counter.get() == Named;
      IsLive |= Named && Each.Code->Head.Counter.get() == Named &&
                (Each.Kind != Node::Loop || In.isCounterLive(Each));
    });
    bool IsLocal =
        Named && !Named->Rank &&
        (IsCounter ? !IsLive
                   : Assigned.count(Named) && isPrivate(In, Loop, Id));
    Made.Name = Language.freshName(Stem + (IsLocal ? "_own" : "_arg"));
    std::string Shape;
    if (!IsLocal) {
      Dummies.push_back(Made.Name);
      Actuals.push_back(Text);
    }
    if (Object->Rank)
      Shape = shapeOf(*Object, Text, Stem);
    bool IsRead =
        Named ? !Assigned.count(Named) : !WrittenParts.count(keyOf(*Object));
    Declarations.push_back(
        From.Style.word(Kind + (IsRead    ? ", intent(in)"
                                : IsLocal ? ""
                                          : ", intent(inout)")) +
        " :: " + Made.Name + Shape);
    return Known =
               makeVariable(std::make_shared<const Variable>(std::move(Made)));
  }

  std::string shapeOf(const Expr &Array, const std::string &Text,
                      const std::string &Stem) {
    const Declared *Named =
        Array.Named ? static_cast<const Declared *>(Array.Named.get())
                    : Array.Selected.get();
    if (entityOf(*Named)->AssumedSize)
      Obstacle = "the size of '" + Text + "' is not known";
    if (Named->IsStrided)
      Contiguous.push_back(From.Style.word("is_contiguous(") + Text + ")");
    std::string Lower = Language.freshName(Stem + "_from"),
                Upper = Language.freshName(Stem + "_to"), Shape;
    llvm::append_values(Dummies, Lower, Upper);
    for (const char *Function : {"lbound(", "ubound("})
      Actuals.push_back(From.Style.word(Function) + Text +
                        From.Style.word(", kind=8)"));
    Declarations.push_back(llvm::formatv(
        "{0} :: {1}({3}), {2}({3})", From.Style.word("integer(8), intent(in)"),
        Lower, Upper, Array.Rank));
    for (int Number = 1; Number <= Array.Rank; ++Number)
      Shape += llvm::formatv("{0}{1}({3}):{2}({3})", Number > 1 ? ", " : "(",
                             Lower, Upper, Number);
    return Shape + ")";
  }

  const FortranRegion &From;
  const FortranDialect &Language;
  const Version &In;
  const Node &Loop;
  Stmt Body;
  VariableSet Assigned, Inner;
  std::string Obstacle;
  std::map<std::string, ExprPtr> StandIns;
  /// The keys of the components and elements that are assigned to.
  std::set<std::string> WrittenParts;
  std::set<std::string> Stems;
  std::vector<std::string> Dummies, Actuals, Declarations, Contiguous;
};

} // namespace

static Error outlineBelow(const FortranRegion &From, const Version &In,
                          const Node &Outer, unsigned Bound, Stmt &Code,
                          Writer &Out) {
  for (const Pragma &Mark : Code.Pragmas)
    Bound = std::max(Bound, Mark.From == Pragma::Hint ? 0 : Mark.Loops);
  bool HasThreads = false;
  forEachStmt(std::as_const(Code), [&](const Stmt &Each) {
    HasThreads |= llvm::any_of(Each.Pragmas, [](const Pragma &Mark) {
      return Mark.From != Pragma::Hint;
    });
  });
  if (Code.Is == Stmt::Loop && !HasThreads && !Bound)
    return Outliner(From, In, Outer, Code).run(Out).moveInto(Code);
  for (auto [Inner, Statements] : llvm::zip(Outer.Blocks, Code.Blocks))
    for (auto [Child, Own] : llvm::zip(Inner.Nodes, Statements.Statements))
      if (Error Failed =
              outlineBelow(From, In, Child,
                           Bound - (Bound && Code.Is == Stmt::Loop), Own, Out))
        return Failed;
  return Error::success();
}

Expected<Stmt> outlineLoops(const FortranRegion &From, const Version &In,
                            Writer &Out) {
  const Subprogram &Host = From.Owner.Syntax;
  bool IsInternal = false;
  Host.File.Top.walk([&](const Tree &Each) {
    IsInternal |= Each.is("InternalSubprogramPart") &&
                  linesOf(From.Source, Each).contains(Host.Lines.First);
    return !Each.is("Statement");
  });
  bool IsInBlock = false;
  Host.Code.walk([&](const Tree &Each) {
    IsInBlock |= Each.is("BlockConstruct") &&
                 linesOf(From.Source, Each).contains(From.Lines.First);
    return !Each.is("Statement");
  });
  if (IsInBlock)
    return cannotOutline(
        "it is in a BLOCK, whose names that procedure could not see");
  const SourceLine &End = From.Source.line(Host.Lines.Last);
  if (IsInternal)
    return cannotOutline(
        "it is in an internal procedure, which can hold no other");
  if (End.Continues || End.Label || End.Conditional ||
      !From.Source.text(End.Content).ltrim().starts_with_insensitive("end") ||
      !From.Owner.File.Builds.keep({Host.Lines.Last, Host.Lines.Last}))
    return cannotOutline(
        "its procedure's END has a label, or is not a plain line of its own");
  Stmt Code = In.codeWithValues();
  unsigned Before = Out.ProcedureCount;
  if (Error Failed = outlineBelow(From, In, In.top(), 0, Code, Out))
    return Failed;
  if (Before == Out.ProcedureCount)
    return cannotOutline("each of its loops has an OpenMP directive");
  return Code;
}

std::string takeLayoutTest(Stmt &Code) {
  // A harness may have put a statement before it.
  Stmt &Choice = Code.body().back();
  if (Choice.Is != Stmt::If || Choice.Test->Is != Expr::Literal ||
      !Choice.Test->Name.starts_with_insensitive("is_contiguous(") ||
      llvm::any_of(ArrayRef(Code.body()).drop_back(), [](const Stmt &Each) {
        return Each.Code || !Each.Blocks.empty() ||
               !Each.Written.contains("loopsmith_branch");
      }))
    return "";
  std::string Test = Choice.Test->Name.str();
  Choice = Stmt(std::move(Choice.body()[0]));
  return Test;
}

std::vector<Edit> addInternalProcedures(const Subprogram &Host,
                                        const Manner &Style,
                                        std::string Procedures) {
  const SourceLines &Source = Host.File.Source;
  size_t End = Source.line(Host.Lines.Last).Whole.Begin;
  std::vector<Edit> Edits;
  if (!Host.Code.part("InternalSubprogramPart")) {
    Writer Out(Source, Style, 0);
    Out.statement(Style.word("contains"), Source.line(Host.Lines.Last).Indent);
    Edits.push_back({End, End, std::move(Out.Out), End});
  }
  Edits.push_back({End, End, std::move(Procedures)});
  return Edits;
}

} // namespace loopsmith::assist::fortran
