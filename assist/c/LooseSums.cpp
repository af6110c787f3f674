#include "assist/c/LooseSums.h"

#include "assist/c/Variables.h"

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SetOperations.h"

using namespace clang;

namespace loopsmith::assist {

static bool mayBeReal(QualType Type) {
  Type = Type.getNonReferenceType();
  return !Type->isIntegralOrEnumerationType() && !Type->isPointerType();
}

static VariableSet namedIn(const Stmt &Code) {
  VariableSet Found;
  forEachPart(Code, [&](const Stmt &Part) {
    if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part)))
      Found.insert(Variable);
  });
  return Found;
}

/// Whether \p Loop may carry a floating-point value from one iteration to the
/// next, in a variable or at one place in memory.
static bool accumulates(const Stmt &Loop, const Pragma &Mark) {
  VariableSet Fresh = declaredIn(Loop), Assigned = assignedIn(Loop);
  VariableSet Varying = Fresh;
  llvm::set_union(Varying, Assigned);
  VariableSet Escaping = escapingIn(Loop);
  bool Found = false;
  forEachPart(Loop, [&](const Stmt &Part) {
    if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part))) {
      QualType Type = Variable->getType().getNonReferenceType();
      if (Mark.Names.count("reduction") &&
          Mark.Names.count(Variable->getNameAsString()) &&
          !Varying.count(Variable))
        Found |= !Type->getPointeeOrArrayElementType()->isIntegerType();
      if (!Fresh.count(Variable) && mayBeReal(Type) &&
          (Assigned.count(Variable) ||
           (Escaping.count(Variable) && Type->isArithmeticType() &&
            !Type.isConstQualified())))
        Found = true;
      return;
    }
    const auto *Assignment = dyn_cast<BinaryOperator>(&Part);
    if (!Assignment || !Assignment->isAssignmentOp())
      return;
    const Expr &Target = *Assignment->getLHS();
    if (const VarDecl *Variable = variableOf(&Target)) {
      if (!Assignment->isCompoundAssignmentOp() &&
          !namedIn(*Assignment->getRHS()).count(Variable))
        Fresh.insert(Variable);
    } else {
      Found |= mayBeReal(Target.getType()) &&
               !llvm::set_intersects(namedIn(Target), Varying);
    }
  });
  return Found;
}

void LooseSums::Reach::add(const Stmt &Code) {
  std::set<const Stmt *> Bodies;
  for (std::vector<const Stmt *> Waiting = {&Code}; !Waiting.empty();) {
    const Stmt &Next = *Waiting.back();
    Waiting.pop_back();
    if (!isa<Expr>(Next))
      Statements.insert(Next.getBeginLoc());
    llvm::append_range(Waiting, partsOf(Next));
    const FunctionDecl *Callee = nullptr;
    if (const auto *Call = dyn_cast<CallExpr>(&Next)) {
      Callee = Call->getDirectCallee();
      const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
      IsOpen |= Method ? Method->isVirtual()
                       : !Callee && !Call->isInstantiationDependent();
    } else if (const auto *Made = dyn_cast<CXXConstructExpr>(&Next)) {
      Callee = Made->getConstructor();
    }
    if (Callee && Callee->getBody() &&
        Bodies.insert(Callee->getBody()).second) {
      Waiting.push_back(Callee->getBody());
      // The whole body may be what is rewritten.
      for (const Stmt *Each : partsOf(*Callee->getBody()))
        Statements.insert(Each->getBeginLoc());
    }
  }
}

LooseSums::LooseSums(const Catalogue &Unit) {
  for (const CodeInTree &Each : Unit.LoopCode) {
    size_t Begin = Each.File->offsetOf(Each.Code->getBeginLoc());
    if (llvm::none_of(Each.File->pragmas(), [&](const PlacedPragma &Mark) {
          return Mark.ReordersSums && Mark.Subject == Begin &&
                 accumulates(*Each.Code, Mark);
        }))
      continue;
    Loop &Made = Loops.emplace_back(
        Loop{Each.Code->getBeginLoc(), Each.File->lineAt(Begin), {}});
    Made.Runs.add(*Each.Code);
    for (const CodeInTree &Instance : Unit.instancesOf(Each))
      Made.Runs.add(*Instance.Code);
  }
}

unsigned LooseSums::lineAround(const Stmt &Code) const {
  for (const Loop &Each : Loops)
    if (Each.Begin != Code.getBeginLoc() &&
        (Each.Runs.IsOpen || Each.Runs.Statements.count(Code.getBeginLoc())))
      return Each.Line;
  return 0;
}

unsigned LooseSums::lineInside(const Stmt &Code) const {
  if (Loops.empty())
    return 0;
  Reach Runs;
  Runs.add(Code);
  for (const Loop &Each : Loops)
    if (Runs.IsOpen || Runs.Statements.count(Each.Begin))
      return Each.Line;
  return 0;
}

} // namespace loopsmith::assist
