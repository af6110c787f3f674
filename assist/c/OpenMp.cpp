#include "assist/c/OpenMp.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using namespace llvm::omp;

namespace loopsmith::assist {

/// A count that is not a plain number may differ in another build.
static unsigned loopCountOf(const clang::Expr *Count,
                            const SourceManager &Sources) {
  if (!Count)
    return 1;
  const auto *Number = dyn_cast<IntegerLiteral>(Count->IgnoreParenImpCasts());
  // The words of a `_Pragma` are in the scratch space.
  bool IsPlain = Number && (Number->getLocation().isFileID() ||
                            Sources.isWrittenInScratchSpace(
                                Sources.getSpellingLoc(Number->getLocation())));
  return IsPlain ? Number->getValue().getLimitedValue(PragmaMeaning::AllLoops)
                 : PragmaMeaning::AllLoops;
}

static PragmaMeaning read(const OMPExecutableDirective &Construct,
                          const SourceManager &Sources) {
  Directive Kind = Construct.getDirectiveKind();
  PragmaMeaning Made;
  Made.Is = PragmaMeaning::Parallel;
  Made.CanCopy = llvm::is_contained(
      {OMPD_parallel_for, OMPD_parallel_for_simd, OMPD_simd}, Kind);
  Made.Excludes = Kind == OMPD_atomic || Kind == OMPD_critical;
  Made.Offloads = isOpenMPTargetExecutionDirective(Kind) ||
                  isOpenMPTargetDataManagementDirective(Kind);
  Made.ReordersSums =
      isOpenMPSimdDirective(Kind) || isOpenMPGenericLoopDirective(Kind);
  Made.ClaimsIndependence =
      Made.ReordersSums || Construct.hasClausesOfKind<OMPOrderClause>();
  if (isOpenMPLoopTransformationDirective(Kind))
    Made.Loops = PragmaMeaning::AllLoops;
  for (const auto *Each : Construct.getClausesOfKind<OMPCollapseClause>())
    Made.Loops =
        std::max(Made.Loops, loopCountOf(Each->getNumForLoops(), Sources));
  for (const auto *Each : Construct.getClausesOfKind<OMPOrderedClause>())
    Made.Loops =
        std::max(Made.Loops, loopCountOf(Each->getNumForLoops(), Sources));
  return Made;
}

namespace {

class Finder final : public DynamicRecursiveASTVisitor {
public:
  explicit Finder(const SourceManager &Sources) : Sources(Sources) {}

  bool TraverseDecl(Decl *Each) override {
    return !Each || Sources.isInSystemHeader(Each->getLocation()) ||
           DynamicRecursiveASTVisitor::TraverseDecl(Each);
  }

  bool VisitStmt(clang::Stmt *Each) override {
    if (const auto *Construct = dyn_cast<OMPExecutableDirective>(Each)) {
      auto [File, Offset] =
          Sources.getDecomposedExpansionLoc(Construct->getBeginLoc());
      if (OptionalFileEntryRef Entry = Sources.getFileEntryRefForID(File))
        Found.insert(
            {{Entry->getName().str(), Offset}, read(*Construct, Sources)});
    }
    return true;
  }

  OpenMpConstructs Found;

private:
  const SourceManager &Sources;
};

} // namespace

OpenMpConstructs findOpenMpConstructs(ASTContext &AST) {
  Finder Search(AST.getSourceManager());
  Search.TraverseAST(AST);
  return std::move(Search.Found);
}

} // namespace loopsmith::assist
