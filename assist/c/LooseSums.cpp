#include "assist/c/LooseSums.h"

#include "assist/c/Flags.h"
#include "assist/c/Variables.h"
#include "support/Files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/SetOperations.h"

using namespace clang;

namespace loopsmith::assist {

static bool mayBeReal(QualType Type) {
  Type = Type.getNonReferenceType();
  return !Type->isIntegralOrEnumerationType() && !Type->isPointerType();
}

static DeclSet namedIn(const clang::Stmt &Code) {
  DeclSet Found;
  forEachPart(Code, [&](const clang::Stmt &Part) {
    if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part)))
      Found.insert(Variable);
  });
  return Found;
}

/// Whether \p Loop may carry a floating-point value from one iteration to the
/// next, in a variable or at one place in memory.
static bool accumulates(const clang::Stmt &Loop, const PragmaMeaning &Mark) {
  DeclSet Fresh = declaredIn(Loop), Assigned = assignedIn(Loop);
  DeclSet Varying = Fresh;
  llvm::set_union(Varying, Assigned);
  // Once an inner loop is unrolled, its counter selects fixed places.
  forEachPart(Loop, [&](const clang::Stmt &Part) {
    if (const auto *Inner = dyn_cast<ForStmt>(&Part);
        Inner && Inner != &Loop && Inner->getInc())
      llvm::set_subtract(Varying, assignedIn(*Inner->getInc()));
  });
  DeclSet Escaping = escapingIn(Loop);
  bool Found = false;
  forEachPart(Loop, [&](const clang::Stmt &Part) {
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
    // Under a hint, the compiler also finds the sums of what it inlines.
    if (const auto *Call = dyn_cast<CallExpr>(&Part))
      Found |= Mark.Is == PragmaMeaning::Hint && !Call->getBuiltinCallee();
    const auto *Assignment = dyn_cast<BinaryOperator>(&Part);
    if (!Assignment || !Assignment->isAssignmentOp())
      return;
    const clang::Expr &Target = *Assignment->getLHS();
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

bool hasLooseSum(const FileText &File, const clang::Stmt &Loop) {
  size_t Begin = File.offsetOf(Loop.getBeginLoc());
  bool IsIntel = File.macroAt("__INTEL_COMPILER", Loop.getBeginLoc()) ||
                 File.macroAt("__INTEL_LLVM_COMPILER", Loop.getBeginLoc());
  return llvm::any_of(File.pragmas(), [&](const PlacedPragma &Mark) {
    return Mark.ReordersSums && (IsIntel || !Mark.IsIntels) &&
           Mark.Subject == Begin && accumulates(Loop, Mark);
  });
}

namespace {

/// The parallel algorithms of C++ have such loops.
class LibraryLoops final : public DynamicRecursiveASTVisitor {
public:
  LibraryLoops(const Catalogue &Unit, LooseRounding &Into)
      : Unit(Unit), Into(Into) {}

  bool VisitStmt(clang::Stmt *Each) override {
    const auto *Construct = dyn_cast<OMPLoopDirective>(Each);
    if (!Construct || Unit.fileOf(Construct->getBeginLoc()) ||
        !isOpenMPSimdDirective(Construct->getDirectiveKind()) ||
        !Construct->hasClausesOfKind<OMPReductionClause>())
      return true;
    const SourceManager &Sources = Unit.AST.getSourceManager();
    SourceRange Range = Construct->getRawStmt()->getSourceRange();
    Into.Loops.push_back({canonicalPath(Sources.getFilename(
                              Sources.getExpansionLoc(Range.getBegin()))),
                          {Sources.getExpansionLineNumber(Range.getBegin()),
                           Sources.getExpansionLineNumber(Range.getEnd())}});
    return true;
  }

private:
  const Catalogue &Unit;
  LooseRounding &Into;
};

} // namespace

LooseRounding findLooseRounding(const Catalogue &Unit) {
  LooseRounding Found;
  for (auto [Loop, Code] : llvm::zip(Unit.Loops, Unit.LoopCode))
    if (hasLooseSum(*Code.File, *Code.Code))
      Found.Loops.push_back(
          {Loop.Position.File, {Loop.Position.Line, Loop.LastLine}});
  if (Unit.AST.getLangOpts().OpenMP)
    LibraryLoops(Unit, Found).TraverseAST(Unit.AST);
  for (const auto &[Id, File] : Unit.Files) {
    for (const PlacedPragma &Each : File.pragmas())
      if (Each.IsFastMath && Each.Active)
        Found.FastMath = "'" + Each.Text + "'";
    for (const FileLog::Attribute &Each : File.log().Attributes)
      if (Each.Name == "optimize" && llvm::any_of(Each.Arguments, isFastMath))
        Found.FastMath = "the attribute 'optimize'";
  }
  return Found;
}

} // namespace loopsmith::assist
