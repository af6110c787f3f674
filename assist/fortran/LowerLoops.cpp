// The part of StmtLowering for DO loops and FORALL.

#include "assist/fortran/LowerStmt.h"
#include "llvm/Support/MathExtras.h"

namespace loopsmith::assist::fortran {

/// The constant that \p Step is, or 0.
static int64_t stepOf(const Expr &Step) {
  if (Step.Is == Expr::Parentheses || Step.is(Op::Negate))
    return stepOf(Step[0]) * (Step.Is == Expr::Parentheses ? 1 : -1);
  return llvm::isInt<31>(Step.Value.value_or(0)) ? Step.Value.value_or(0) : 0;
}

/// \p Bounds are a variable, a start, an end and perhaps a step.
void StmtLowering::counted(const Tree &Bounds, Stmt &Made) {
  LoopHead &Head = Made.Head;
  ExprPtr Counter = Values.value(Bounds.Parts[0]);
  Head.Start = Values.value(Bounds.Parts[1]);
  Head.End = Values.value(Bounds.Parts[2]);
  if (Bounds.Parts.size() > 3) {
    Head.Stride = Values.value(Bounds.Parts[3]);
    Head.Step = stepOf(*Head.Stride);
  }
  Head.Declares = Bounds.is("ConcurrentControl");
  if (!Counter->Named || Counter->Has.Is != Type::Integer ||
      Counter->Has.Bits < 32 || Counter->Has.Volatile ||
      Head.Start->Has.Is != Type::Integer || Head.End->Has.Is != Type::Integer)
    Head.Uncounted = "does not count with an integer of 4 or 8 bytes";
  else if (!Head.Step)
    Head.Uncounted = "does not move by a constant step";
  Head.HasVariableStep = !Head.Step && !Head.Declares && Counter->Named &&
                         Counter->Has.Is == Type::Integer &&
                         Counter->Has.Bits >= 32 && !Counter->Has.Volatile;
  if (Head.Uncounted.empty()) {
    Head.Counter = Counter->Named;
    return;
  }
  Counter = ExprLowering::withoutText(Counter);
  std::vector<ExprPtr> Init = {std::exchange(Head.End, nullptr),
                               Head.Stride ? std::exchange(Head.Stride, nullptr)
                                           : makeInteger(1)};
  Init.push_back(
      Head.Declares && Counter->Named
          ? makeDeclaration(Counter->Named, std::exchange(Head.Start, nullptr))
          : makeAssignment(Counter, std::exchange(Head.Start, nullptr)));
  Head.Declares = false;
  Head.Init = makeExpr(Expr::Sequence, {}, std::move(Init));
  Head.Increment =
      makeAssignment(Counter, makeExpr(Expr::Intrinsic, Counter->Has, {Counter},
                                       uniqueName("step")));
  Made.Test =
      makeExpr(Expr::Intrinsic, {Type::Logical}, {Counter}, uniqueName("test"));
}

std::vector<Stmt> StmtLowering::headsOf(const Tree &Header, ExprPtr &Mask) {
  std::vector<Stmt> Heads;
  for (const Tree &Each : Header.Parts)
    if (Each.is("ConcurrentControl"))
      counted(Each, Heads.emplace_back());
    else if (Each.is("Primary") || Each.Kind.starts_with("Expr::"))
      Mask = Values.value(Each);
  return Heads;
}

static std::vector<const Field *> fieldsOf(const Expr &Place) {
  std::vector<const Field *> Found =
      Place.Named ? std::vector<const Field *>() : fieldsOf(Place[0]);
  if (Place.Selected && !Place.Selected->IsBase)
    Found.push_back(Place.Selected.get());
  return Found;
}

static bool haveOtherFields(const Expr &A, const Expr &B) {
  return llvm::any_of(llvm::zip(fieldsOf(A), fieldsOf(B)), [](auto Pair) {
    return std::get<0>(Pair) != std::get<1>(Pair);
  });
}

namespace {

/// Tells whether code gives the same when it is run for one index after
/// another.
struct Interference {
  const FortranProcedure &Owner;
  /// What the body assigns.
  std::vector<const Expr *> Targets = {};
  bool Calls = false;

  /// With \p OwnElement, it may read the very element that is assigned.
  bool reads(const Expr &Code, bool OwnElement) const {
    if (Code.Is == Expr::Call || Code.Is == Expr::Opaque)
      return true;
    if (Code.Is == Expr::Inquiry || Code.Is == Expr::Mention)
      return llvm::any_of(llvm::drop_begin(Code.Operands),
                          [&](auto &Each) { return reads(*Each, OwnElement); });
    if (!Code.isPlace() || !rootOf(Code))
      return llvm::any_of(Code.Operands,
                          [&](auto &Each) { return reads(*Each, OwnElement); });
    const Variable &Root = *rootOf(Code);
    if (Calls && (Root.Shared || Root.ByReference) && !Root.ReadOnly)
      return true;
    for (const Expr *Each : Targets)
      if (const Variable &Written = *rootOf(*Each);
          &Written == &Root && !haveOtherFields(*Each, Code)
              ? !OwnElement || keyOf(*Each) != keyOf(Code)
              : (isIndirect(*Each) && isIndirect(Code) &&
                 Each->Has.Is == Code.Has.Is) ||
                    (&Written != &Root && Owner.sharingOf(Written, Root).How))
        return true;
    for (const Expr *Part = &Code; !Part->Named; Part = &(*Part)[0])
      for (const ExprPtr &Each : llvm::drop_begin(Part->Operands))
        if (reads(*Each, false))
          return true;
    return false;
  }

  static bool isIndirect(const Expr &Place) {
    return Place.Named ? Place.Named->Exposed
                       : (Place.Selected && Place.Selected->IsAlias) ||
                             isIndirect(Place[0]);
  }
};

} // namespace

/// The first index goes innermost, as the first subscript does. With \p
/// ReadsFirst, each statement reads for all indices before it writes for any.
bool StmtLowering::nestOver(std::vector<Stmt> Heads, const ExprPtr &Mask,
                            bool ReadsFirst, Stmt &Made) const {
  Interference Body{Owner};

  for (const Stmt &Each : Made.body())
    forEachExpr(Each, [&](const Expr &Part) {
      Body.Calls |= Part.Is == Expr::Call || Part.Is == Expr::Opaque;
      if ((Part.Is == Expr::Assign ||
           (Part.Is == Expr::Address && !Part.Has.Const)) &&
          rootOf(Part[0]))
        Body.Targets.push_back(&Part[0]);
    });
  Stmt Trial = makeStatement(nullptr, Made);
  bool Differs = Mask && Body.reads(*Mask, !ReadsFirst || Heads.size() == 1);
  requireSpelling(Mask, Trial);
  for (const Stmt &Head : Heads) {
    Differs |= !Head.Head.Counter;
    for (const ExprPtr &Limit : expressionsOf(Head)) {
      requireSpelling(Limit, Trial);
      // The inner ones of nested loops evaluate their limits again and again.
      Differs |= &Head != &Heads.back() && Body.reads(*Limit, false);
    }
  }
  if (ReadsFirst)
    for (const Stmt &Each : Made.body())
      Differs |= Each.Is != Stmt::Simple || !Each.Code ||
                 Each.Code->Is != Expr::Assign || Body.reads(*Each.Code, true);
  if (Differs || !Trial.Hazards.empty())
    return false;

  Block Inner = std::move(Made.Blocks[0]);
  Inner.Head = {};
  auto Wrap = [&](Stmt Outer) {
    Outer.Line = Made.Line;
    Outer.Around.Indent = Made.Around.Indent;
    Outer.Blocks = {std::exchange(Inner, {})};
    Outer.Blocks[0].Delimited = true;
    Inner.Statements.push_back(std::move(Outer));
  };
  if (Mask)
    Wrap(makeBlock({}, Mask));
  for (auto [Number, Head] : llvm::enumerate(llvm::drop_end(Heads))) {
    Head.Is = Stmt::Loop;
    Head.Id = {Made.Id.Line, Made.Id.Column, unsigned(Number + 1)};
    Wrap(std::move(Head));
  }
  Made.Is = Stmt::Loop;
  Made.Head = Heads.back().Head;
  Made.Written = {};
  Made.Blocks = {std::move(Inner)};
  return true;
}

/// The expressions of \p Heads, for a construct that is not taken apart.
static ExprPtr codeOf(ArrayRef<Stmt> Heads, const ExprPtr &Mask) {
  std::vector<ExprPtr> All;
  for (const Stmt &Each : Heads) {
    llvm::append_range(All, expressionsOf(Each));
    if (Each.Head.Counter)
      All.push_back(makeDeclaration(Each.Head.Counter));
  }
  if (Mask)
    All.push_back(Mask);
  return makeExpr(Expr::Sequence, {}, std::move(All));
}

void StmtLowering::forall(const Tree &Code, StringRef Text, Stmt &Made) {
  ExprPtr Mask;
  std::vector<Stmt> Heads =
      headsOf(Code.is("ForallStmt") ? Code : Code.Parts[0].Parts[0], Mask);
  if (Code.is("ForallStmt")) {
    const Tree &Inner = Code.Parts.back();
    Made.Is = Stmt::Opaque;
    action(Inner.Parts[0], Values.textOf(Inner.First, Inner.Last),
           Made.Blocks.emplace_back().Statements.emplace_back(
               makeStatement(nullptr, Made)));
  } else {
    construct(Code, Text, Made);
  }
  if (!Text.empty() && !Code.find("IntegerTypeSpec") &&
      llvm::none_of(Made.body(), [](auto &Each) { return Each.Sealed; }) &&
      nestOver(Heads, Mask, /*ReadsFirst=*/true, Made))
    return;
  Made.Sealed = Code.is("ForallStmt");
  Made.Repeats = true;
  Made.Code = codeOf(Heads, Mask);
  Made.Head.Uncounted = "may read elements that it assigns for another index";
}

void StmtLowering::doLoop(const Tree &Code, StringRef Text, Stmt &Made) {
  const Tree &Head = Code.Parts[0], &End = Code.Parts.back();
  const Tree *Bounds = boundsOf(Code),
             *Header = Head.find("LoopControl::Concurrent"),
             *Control = Head.find("LoopControl");
  Made.Is = Stmt::Loop;
  Block &Body = Made.Blocks.emplace_back();
  // The head goes without its name and label.
  if (Head.First.From == Origin::Typed) {
    StringRef Rest = Head.Parts[0].part("Name") ? Text.split(':').second : Text;
    Rest = Rest.ltrim().drop_front(2);
    Body.Head = Rest.ltrim(" \t\n0123456789,");
  }
  ExprPtr Mask;
  std::vector<Stmt> Heads;
  if (Bounds) {
    counted(*Bounds, Made);
  } else if (Header) {
    Heads = headsOf(*Header, Mask);
  } else {
    Made.Head.Uncounted = "has no counter";
    if (Control)
      Made.Test = Values.value(Control->Parts[0]);
  }
  if (Control && Body.Head.empty() && !Header) {
    for (const ExprPtr &Each : expressionsOf(Made))
      requireSpelling(Each, Made);
  }

  // A labelled CONTINUE at its end only ends it.
  ArrayRef<Tree> Parts = Code.part("Block")->Parts;
  const Tree *Terminal = !Parts.empty() &&
                                 End.First.From == Origin::Elsewhere &&
                                 !End.Last.Offset && Parts.back().Label &&
                                 Parts.back().part("ContinueStmt")
                             ? &Parts.back()
                             : nullptr;
  Constructs.back().IsLoop = true;
  Constructs.back().Terminal = (Terminal ? *Terminal : End).Label;
  block(Parts.drop_back(Terminal != nullptr), Terminal ? Terminal : &End, Made);
  if (Terminal)
    close(*Terminal, Made, false);
  close(End, Made, false);
  if (Constructs.back().IsJumpedTo)
    Made.body()
        .emplace_back(makeStatement(makeExpr(Expr::Sequence, {}), Made))
        .IsJumpTarget = true;
  if (!Header)
    return;
  bool HasLocality =
      Header->find("LocalitySpec") || Header->find("IntegerTypeSpec");
  if (!HasLocality && nestOver(Heads, Mask, /*ReadsFirst=*/false, Made))
    return;
  Made.Head.Uncounted = HasLocality
                            ? "has a locality or a type of its own"
                            : "has limits that may change while it runs";
  Made.Head.Init = codeOf(Heads, Mask);
  Made.Test = makeExpr(HasLocality ? Expr::Opaque : Expr::Intrinsic,
                       {Type::Logical}, {}, "the DO CONCURRENT");
  if (Made.Blocks[0].Head.empty())
    Made.Hazards.push_back({Hazard::Copying, "the head that a macro makes",
                            Made.Line, Rule::Macro});
}

} // namespace loopsmith::assist::fortran
