#include "assist/program/Stmt.h"

namespace loopsmith::assist {

Stmt makeStatement(ExprPtr Code, const Stmt &Near) {
  Stmt Made;
  Made.Code = std::move(Code);
  Made.Line = Near.Line;
  Made.Around.Indent = Near.Around.Indent;
  return Made;
}

Stmt makeBlock(std::vector<Stmt> Statements, ExprPtr Test) {
  Stmt Made =
      Statements.empty() ? Stmt() : makeStatement(nullptr, Statements[0]);
  Made.Is = Test ? Stmt::If : Stmt::Scope;
  Made.Test = std::move(Test);
  Block &Inner = Made.Blocks.emplace_back();
  Inner.Statements = std::move(Statements);
  Inner.Delimited = Inner.Rearranged = true;
  return Made;
}

template <typename StmtType>
static void walk(StmtType &Top, llvm::function_ref<void(StmtType &)> Visit) {
  Visit(Top);
  for (auto &Inner : Top.Blocks)
    for (auto &Child : Inner.Statements)
      walk(Child, Visit);
}

void forEachStmt(const Stmt &Top,
                 llvm::function_ref<void(const Stmt &)> Visit) {
  walk(Top, Visit);
}

void forEachStmt(Stmt &Top, llvm::function_ref<void(Stmt &)> Visit) {
  walk(Top, Visit);
}

template <typename StmtType> static auto placesOf(StmtType &Code) {
  auto &Head = Code.Head;
  return std::array{&Head.Init,   &Head.Start,      &Head.End,
                    &Head.Stride, &Head.WholeStart, &Head.WholeEnd,
                    &Code.Code,   &Code.Test,       &Head.Increment};
}

std::vector<ExprPtr> expressionsOf(const Stmt &Code) {
  std::vector<ExprPtr> All;
  for (const ExprPtr *Each : placesOf(Code))
    if (*Each)
      All.push_back(*Each);
  return All;
}

void forEachExpr(const Stmt &Top,
                 llvm::function_ref<void(const Expr &)> Visit) {
  forEachStmt(Top, [&](const Stmt &Code) {
    for (const ExprPtr *Each : placesOf(Code))
      if (*Each)
        forEachExpr(**Each, Visit);
  });
}

void rewriteOwn(Stmt &Code, Replacer Replace) {
  for (ExprPtr *Each : placesOf(Code))
    if (*Each)
      *Each = rewrite(*Each, Replace);
}

void rewrite(Stmt &Top, Replacer Replace) {
  forEachStmt(Top, [&](Stmt &Code) { rewriteOwn(Code, Replace); });
}

static void addAssigned(const Expr &Part, VariableSet &Into) {
  if (Part.Is == Expr::Assign || Part.Is == Expr::Declare ||
      (Part.Is == Expr::Address && !Part.Has.Const))
    if (const Variable *Root = rootOf(Part[0]))
      Into.insert(Root);
}

VariableSet assignedIn(const Expr &Code) {
  VariableSet Found;
  forEachExpr(Code, [&](const Expr &Part) { addAssigned(Part, Found); });
  return Found;
}

VariableSet assignedIn(const Stmt &Code) {
  VariableSet Found;
  forEachExpr(Code, [&](const Expr &Part) { addAssigned(Part, Found); });
  forEachStmt(Code, [&](const Stmt &Each) {
    if (Each.Head.Counter)
      Found.insert(Each.Head.Counter.get());
  });
  return Found;
}

std::vector<const Variable *> declaredBy(const Stmt &Code) {
  std::vector<const Variable *> Found;
  for (const ExprPtr &Each : expressionsOf(Code))
    forEachExpr(*Each, [&](const Expr &Part) {
      if (Part.Is == Expr::Declare)
        Found.push_back(Part[0].Named.get());
    });
  if (Code.Head.Declares)
    Found.push_back(Code.Head.Counter.get());
  return Found;
}

bool mentions(const Stmt &Top, const Variable &Named) {
  bool Found = false;
  forEachExpr(Top,
              [&](const Expr &Part) { Found |= Part.Named.get() == &Named; });
  forEachStmt(Top, [&](const Stmt &Each) {
    Found |= Each.Head.Counter.get() == &Named;
  });
  return Found;
}

bool isSameCode(const Stmt &A, const Stmt &B) {
  auto SameBlock = [](const Block &X, const Block &Y) {
    return llvm::equal(X.Statements, Y.Statements, isSameCode);
  };
  return A.Is == B.Is && A.Head.Counter == B.Head.Counter &&
         A.Pragmas.size() == B.Pragmas.size() &&
         expressionsOf(A) == expressionsOf(B) &&
         llvm::equal(A.Blocks, B.Blocks, SameBlock);
}

} // namespace loopsmith::assist
