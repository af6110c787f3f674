#include "assist/c/Exchange.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"
#include "assist/program/Mpi.h"

#include "clang/AST/Expr.h"

using namespace clang;

namespace loopsmith::assist {

static std::optional<CallShape> shapeOf(const clang::Stmt &Code) {
  const auto *Call = dyn_cast<CallExpr>(&Code);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  std::optional<CallShape> Shape;
  if (Callee && Callee->isExternC())
    Shape = shapeOfCall(Callee->getNameAsString());
  return Shape && Shape->Arguments == Call->getNumArgs() ? Shape : std::nullopt;
}

static bool callsOthers(const clang::Stmt &Code) {
  bool Found = false;
  forEachPart(Code, [&](const clang::Stmt &Part) {
    Found |= isa<CallExpr>(Part) && !shapeOf(Part) &&
             classifyCall(cast<clang::Expr>(Part)) == CallKind::Unknown;
  });
  return Found;
}

static bool findStatement(const Catalogue &Unit, const SourcePosition &Where,
                          CodeInTree &At) {
  const clang::Stmt &Code = *At.Code;
  SourcePosition Start = Unit.positionOf(Code.getBeginLoc());
  if (!At.Parents.empty() && isa<CompoundStmt, SwitchCase>(At.Parents.back()) &&
      !isa<SwitchCase>(Code) && Start.File == Where.File &&
      Start.Line == Where.Line)
    return true;
  At.Parents.push_back(&Code);
  for (const clang::Stmt *Part : partsOf(Code))
    if (At.Code = Part;
        !isa<clang::Expr>(Code) && findStatement(Unit, Where, At))
      return true;
  At.Parents.pop_back();
  return false;
}

std::vector<const clang::Stmt *> findExchange(const Catalogue &Unit,
                                              const SourcePosition &Where,
                                              CodeInTree &First) {
  for (const CodeInTree &Body : Unit.FunctionCode) {
    First = Body;
    if (!findStatement(Unit, Where, First))
      continue;
    std::vector<const clang::Stmt *> Statements = {First.Code};
    bool Declares = isa<DeclStmt>(First.Code);
    for (CodeInTree Last = First; (Last.Code = nextStatement(Last));) {
      if (isa<SwitchCase>(Last.Code) ||
          (!Declares && (callsOthers(*Last.Code) || isa<LabelStmt>(Last.Code))))
        break;
      Statements.push_back(Last.Code);
      Declares |= isa<DeclStmt>(Last.Code);
    }
    return Statements;
  }
  return {};
}

} // namespace loopsmith::assist
