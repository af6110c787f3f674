#include "assist/transforms/NewCode.h"

#include "assist/transforms/Editing.h"
#include "assist/transforms/Limits.h"
#include "assist/transforms/Pragmas.h"

namespace loopsmith::assist {

NewCode::NewCode(Version &In, const Stmt &Near)
    : In(In), Source(*In.Source), Language(Source.Language),
      Near(makeStatement(nullptr, Near)) {}

static Variable withType(Type Has, std::string Text) {
  Variable Made;
  Made.Is = std::move(Has);
  Made.Is.Const = false;
  Made.Is.Shape = nullptr;
  Made.NewType = std::move(Text);
  return Made;
}

Variable NewCode::like(const Variable &Named) const {
  if (Named.Is.Is == Type::Logical && Language.typeOf(Named).empty())
    return Language.newFlag();
  return withType(Named.Is, Language.typeOf(Named));
}

Variable NewCode::like(const Expr &Value) const {
  return Value.Has.Is == Type::Logical
             ? Language.newFlag()
             : withType(Value.Has, Language.typeOfValue(Value));
}

VariablePtr NewCode::scalar(const Variable &Like, StringRef Stem) {
  return In.freshVariable(Like, Stem);
}

VariablePtr NewCode::integer(StringRef Stem, unsigned Bits) {
  Variable Like = Language.newCounter(Bits, nullptr);
  // C's own counters are wider than a vector's subscripts need to be.
  if (Bits <= 32 && Language.testsCounter()) {
    Like.Is = {Type::Integer, 32};
    Like.NewType = Like.Is.Name = "int";
  }
  return scalar(Like, Stem);
}

VariablePtr NewCode::array(Variable Like, StringRef Stem, int64_t Length,
                           std::vector<std::pair<int64_t, int64_t>> Rows) {
  Like.NewLength = Length;
  Like.OnHeap = !Length;
  Like.NewRows = std::move(Rows);
  return scalar(Like, Stem);
}

Polynomial NewCode::symbol(const VariablePtr &Named) const {
  return Polynomial::symbol(Source.counterOf(Named));
}

ExprPtr NewCode::sum(const Polynomial &Value, unsigned Bits) const {
  return Language.sum(Source, Value, Bits);
}

ExprPtr NewCode::extreme(Op Which, ArrayRef<Polynomial> Values) const {
  Stmt Loop = makeBlock({});
  Loop.Head.Counter =
      std::make_shared<const Variable>(Language.newCounter(64, nullptr));
  Language.setLimits(Source, {0, Which == Op::Max ? 1 : -1, {}, Values, Values},
                     Loop);
  return Loop.Head.Start;
}

ExprPtr NewCode::element(const VariablePtr &Array, const Polynomial &Index,
                         ArrayRef<Polynomial> InRow) const {
  return Language.element(Source, Array, Index, InRow);
}

ExprPtr NewCode::countOf(ExprPtr Test) {
  return makeExpr(Expr::Select, {Type::Integer, 32},
                  {std::move(Test), makeInteger(1), makeInteger(0)});
}

Stmt NewCode::declare(const VariablePtr &Named, ExprPtr Value) const {
  return makeStatement(makeDeclaration(Named, std::move(Value)), Near);
}

Stmt NewCode::assign(ExprPtr Target, ExprPtr Value) const {
  return makeStatement(makeAssignment(std::move(Target), std::move(Value)),
                       Near);
}

Stmt NewCode::assign(const VariablePtr &Target, ExprPtr Value) const {
  return assign(makeVariable(Target), std::move(Value));
}

Stmt NewCode::restate(const Stmt &Old, ExprPtr Code) const {
  if (Code == Old.Code)
    return Old;
  Stmt Made = makeStatement(std::move(Code), Old);
  Made.Around = Old.Around;
  return Made;
}

Stmt NewCode::branch(ExprPtr Test, std::vector<Stmt> Then,
                     std::vector<Stmt> Else) const {
  bool IsShort = Else.empty() && Then.size() == 1 && Then[0].Blocks.empty() &&
                 declaredBy(Then[0]).empty();
  Stmt Made = makeBlock(std::move(Then), std::move(Test));
  Made.Line = Near.Line;
  Made.Blocks[0].Delimited = !IsShort;
  if (!Else.empty())
    Made.Blocks.push_back(std::move(makeBlock(std::move(Else)).Blocks[0]));
  return Made;
}

Stmt NewCode::loop(const VariablePtr &Counter, std::vector<Polynomial> Lower,
                   std::vector<Polynomial> Upper, std::vector<Stmt> Body,
                   int64_t Step) const {
  Stmt Made = makeBlock(std::move(Body));
  Made.Is = Stmt::Loop;
  Made.Line = Near.Line;
  Made.Blocks[0].Delimited =
      Made.body().size() != 1 ||
      (Made.body()[0].Is != Stmt::Loop && !declaredBy(Made.body()[0]).empty());
  Made.Head.Counter = Counter;
  Made.Head.Declares = true;
  return narrowed(Made, {Source.counterOf(Counter),
                         Step,
                         {},
                         std::move(Lower),
                         std::move(Upper)});
}

Stmt NewCode::narrowed(const Stmt &Loop, const LoopBounds &Bounds) const {
  Stmt Made = Loop;
  dropComments(Made);
  Made.Head.History.Restated = true;
  setLimits(In, Made, Bounds);
  return Made;
}

void NewCode::replace(const Path &Old, std::vector<Stmt> Statements,
                      StringRef Maker) {
  for (Stmt &Top : Statements)
    forEachStmt(Top, [&](Stmt &Each) {
      if (Each.Is != Stmt::Loop)
        return;
      Each.Head.History.Final =
          ("has been rewritten by '" + Maker + "'; give that directive last")
              .str();
      Each.Hazards.push_back(
          {Hazard::Reordering,
           ("the code that '" + Maker + "' has written").str(), Near.Line,
           Rule::FixedLoop, "give that directive last"});
    });
  replaceStmt(In, Old, scoped(std::move(Statements)));
  blockOf(In, Old).Delimited |= Old.size() > 1;
}

Error requirePrintable(const Region &Source, ArrayRef<Stmt> Code) {
  unsigned Line = 0;
  for (const Stmt &Top : Code)
    forEachStmt(Top, [&](const Stmt &Each) {
      if (!Line && Each.Written.empty() &&
          (Each.Blocks.empty() || Each.Blocks[0].Head.empty()) &&
          llvm::any_of(expressionsOf(Each), [&](const ExprPtr &Own) {
            return !Source.Language.canPrint(*Own);
          }))
        Line = Each.Line;
    });
  if (!Line)
    return Error::success();
  return refuse(Rule::Macro, "a part of line " + Twine(Line) +
                                 " cannot be written anew, since a macro, a "
                                 "constructor or a hidden name holds it");
}

Error unnamedType(const Twine &What) {
  return refuse(Rule::Macro, "the new code needs a copy of " + What +
                                 ", whose type cannot be named here");
}

Error dropHints(Version &In, const Path &Where) {
  const Node &Loop = In.analysis().at(Where);
  for (const Pragma &Mark : Loop.Code->Pragmas) {
    if (Mark.IsNew)
      return requireMovable(Loop);
    if (!Mark.Understood || Mark.SharesLoop || Mark.StartsTeam ||
        Mark.Loops > 1 || Mark.From == Pragma::OpenAcc ||
        llvm::any_of(Mark.Clauses, [](const Clause &Each) {
          return Each.Is == Clause::Other || Each.Is == Clause::LastPrivate;
        }))
      return refuse(Rule::ParallelLoop,
                    "the loop cannot do without '" + Mark.Text + "' (line " +
                        Twine(Mark.Line) +
                        "); put the directive on a loop inside it");
    if (Error Failed = requireDroppable(In, Loop, Mark))
      return Failed;
  }
  if (!Loop.Code->Pragmas.empty())
    In.edit(Where).Pragmas.clear();
  return Error::success();
}

void markAsEdge(Stmt &Loop) {
  forEachStmt(Loop, [](Stmt &Each) {
    if (Each.Is == Stmt::Loop)
      Each.Id = {};
  });
}

std::string stemOf(const Expr &Place) {
  if (Place.Named || Place.Selected)
    return Place.Named ? Place.Named->Name : Place.Selected->Name;
  return Place.isPlace() || Place.Is == Expr::Contents ||
                 Place.Is == Expr::Parentheses || Place.Is == Expr::Convert ||
                 Place.Is == Expr::Address || Place.Has.Is == Type::Pointer
             ? (Place.Operands.empty() ? "value" : stemOf(Place[0]))
             : "value";
}

} // namespace loopsmith::assist
