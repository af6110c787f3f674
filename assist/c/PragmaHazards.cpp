#include "assist/c/PragmaHazards.h"

#include "assist/c/Accessors.h"
#include "assist/c/CountedLoop.h"
#include "assist/c/LooseSums.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace loopsmith::assist {

std::vector<const PreprocessorLine *> conditionalPragmas(const FileText &File,
                                                         size_t Offset) {
  std::vector<const PreprocessorLine *> Found, Open;
  for (const PreprocessorLine *Line : File.linesBefore(Offset)) {
    bool Continues =
        !Open.empty() &&
        File.bytes().slice(Open.back()->Whole.End, Line->Hash).trim().empty() &&
        (Line->BindsNext || Line->closesSection());
    if (!Continues)
      Open.clear();
    if (Continues || (Line->opensSection() && !Line->closesSection()))
      Open.push_back(Line);
    if (Continues && Line->is("endif")) {
      if (llvm::any_of(Open, [](auto *Each) { return Each->BindsNext; }))
        llvm::append_range(Found, Open);
      Open.clear();
    }
  }
  return Found;
}

bool hasParallelPragma(const FileText &File, Span Part) {
  return llvm::any_of(File.pragmas(), [&](const PlacedPragma &Each) {
    return Each.Is == Pragma::Parallel && Part.contains(Each.Offset);
  });
}

static void pin(Node &Loop, unsigned Depth, StringRef Pragma) {
  Loop.Control.Tied |= Depth > 0;
  if (Depth == 0 || Loop.Kind != Node::Loop)
    return;
  Loop.Control.Fixed = "is tied to '" + Pragma.str() + "'";
  for (Node &Child : Loop.body())
    pin(Child, Depth - 1, Pragma);
}

static void addLineHazards(const FileText &File, Span Whole, size_t RootBegin,
                           Nest &Model) {
  auto Conditional = conditionalPragmas(File, RootBegin);
  for (const PreprocessorLine &Line : File.preprocessorLines())
    if (Whole.contains(Line.Hash) && !Line.is("pragma") &&
        !llvm::is_contained(Conditional, &Line))
      Model.Hazards.push_back({Hazard::Copying, "'#" + Line.Words + "'",
                               File.lineAt(Line.Hash), "preprocessor"});
  // Their continuation lines cannot be indented.
  forEachNode(Model.Root, [&](Node &Each) {
    StringRef Code = Each.Code.Characters;
    if (Code.contains("R\"") && Code.contains('\n'))
      Each.Hazards.push_back(
          {Hazard::Copying, "the raw string", Each.Line, "preprocessor"});
  });
}

static void addOwnHazards(const FileText &File, Span Whole, size_t RootBegin,
                          Nest &Model) {
  for (const PlacedPragma &Each : File.pragmas()) {
    bool IsInside = Whole.contains(Each.Offset);
    bool IsOnRoot = Each.binds() && Each.Subject == RootBegin;
    if (Each.Is == Pragma::Ours || Each.Is == Pragma::Harmless ||
        (!IsInside && !IsOnRoot))
      continue;
    Hazard Found{Hazard::Copying, "'" + Each.Text + "'",
                 File.lineAt(Each.Offset), "preprocessor"};
    if (!IsInside || !Each.IsLine || !Each.binds() ||
        !(Each.CanCopy || (Each.Excludes && !IsOnRoot))) {
      Model.Hazards.push_back(Found);
    } else if (Each.Is == Pragma::Parallel && !IsOnRoot) {
      Found.Prevents = Hazard::Reordering;
      Model.Hazards.push_back(Found);
    }
    forEachNode(Model.Root, [&](Node &Loop) {
      if (Each.binds() && Loop.Control.Line == File.lineAt(Each.Subject) &&
          Loop.Control.Column == File.columnAt(Each.Subject))
        pin(Loop, Each.Loops, Each.Text);
    });
  }
}

/// A test before the nest would see only one thread's copy of such a variable.
static void addThreadHazards(const NestContext &Context, const Stmt &Code,
                             Nest &Model) {
  forEachPart(Code, [&](const Stmt &Part) {
    if (const auto *Call = dyn_cast<CallExpr>(&Part))
      if (const Expr *Result = expansionOf(*Call))
        addThreadHazards(Context, *Result, Model);
    const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part));
    if (Variable &&
        (Variable->getTLSKind() ||
         Context.Given.ThreadPrivate.count(Variable->getNameAsString())))
      Model.Hazards.push_back(
          {Hazard::Copying,
           "the parallel loop with the thread's own '" +
               Variable->getNameAsString() + "'",
           Context.File.lineAt(Context.File.offsetOf(Part.getBeginLoc())),
           "preprocessor"});
  });
}

/// An outer loop's `collapse` needs this one directly under it.
static void addOuterHazards(const NestContext &Context, size_t Begin,
                            Nest &Model) {
  const FileText &File = Context.File;
  unsigned Depth = 1;
  for (const Stmt *Outer : llvm::reverse(Context.Parents)) {
    size_t At = File.offsetOf(Outer->getBeginLoc());
    if (Outer == Context.Parents.back() &&
        isa<OMPExecutableDirective, AttributedStmt>(Outer) && At < Begin)
      Model.Hazards.push_back({Hazard::Copying, "the pragma or attribute",
                               File.lineAt(At), "preprocessor"});
    if (!isLoop(*Outer))
      continue;
    ++Depth;
    if (hasLooseSum(File, *Outer))
      Model.LooseSumsLine = File.lineAt(At);
    for (const PlacedPragma &Each : File.pragmas()) {
      if (!Each.binds() || Each.Subject != At)
        continue;
      if (Each.Loops >= Depth)
        Model.Hazards.push_back({Hazard::Copying,
                                 "the loop under '" + Each.Text + "'",
                                 File.lineAt(Each.Offset), "preprocessor"});
      if (Each.ClaimsIndependence)
        Model.MarkedLine = File.lineAt(At);
    }
  }
}

void addPragmaHazards(const NestContext &Context, Span Whole, size_t RootBegin,
                      Nest &Model) {
  const FileText &File = Context.File;
  addLineHazards(File, Whole, RootBegin, Model);
  addOwnHazards(File, Whole, RootBegin, Model);
  addOuterHazards(Context, Whole.Begin, Model);
  if (hasParallelPragma(File, Whole))
    addThreadHazards(Context, Context.Root, Model);
  for (const PlacedPragma &Each : File.pragmas())
    Model.HasHeap &= !Each.Offloads;
}

} // namespace loopsmith::assist
