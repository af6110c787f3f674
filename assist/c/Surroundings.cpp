#include "assist/c/Surroundings.h"

#include "assist/c/CSyntax.h"
#include "assist/c/Capture.h"
#include "assist/c/CountedLoop.h"
#include "assist/c/MpiCalls.h"
#include "assist/c/NestBuilder.h"
#include "assist/c/OwnCounters.h"
#include "assist/c/PragmaHazards.h"
#include "assist/c/UnseenNames.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

/// Moving code would change which of two variables a name means.
static void addShadowingHazards(const Stmt &Code, const ValueModel &Values,
                                std::map<std::string, const VarDecl *> &Visible,
                                Nest &Model) {
  if (const auto *Declarations = dyn_cast<DeclStmt>(&Code))
    for (const Decl *Each : Declarations->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(Each);
          Variable && !Variable->isImplicit() &&
          !Visible.emplace(Variable->getNameAsString(), Variable).second)
        Model.Hazards.push_back(
            {Hazard::Reordering,
             "the second variable named '" + Variable->getNameAsString() + "'",
             Values.lineOf(Code), "shadowing"});
  auto Inner = Visible;
  for (const Stmt *Part : partsOf(Code))
    addShadowingHazards(*Part, Values, isa<DeclStmt>(Code) ? Visible : Inner,
                        Model);
}

static void addShadowingHazards(const Stmt &Root, const ValueModel &Values,
                                Nest &Model) {
  VariableSet Inside = declaredIn(Root);
  std::map<std::string, const VarDecl *> Visible;
  forEachPart(Root, [&](const Stmt &Part) {
    const auto *Name = dyn_cast<DeclRefExpr>(&Part);
    const VarDecl *Variable = variableOf(Name);
    if (Name && (Variable ? !Inside.count(Variable) : !Name->hasQualifier()))
      Visible.emplace(Name->getDecl()->getNameAsString(), Variable);
    if (const auto *Member = dyn_cast<MemberExpr>(&Part);
        Member && Member->isImplicitAccess())
      Visible.emplace(Member->getMemberDecl()->getNameAsString(), nullptr);
  });
  addShadowingHazards(Root, Values, Visible, Model);
}

static Layout layoutOf(const FileText &File, Span Whole, const CNest &Nest) {
  const Node &Root = Nest.Model.Root;
  Layout Style;
  StringRef Bytes = File.bytes();
  if (Bytes.substr(Whole.Begin).split('\n').first.ends_with("\r") ||
      Bytes.split('\n').first.ends_with("\r"))
    Style.Newline = "\r\n";
  Style.Tabs = File.indentAt(Whole.Begin).contains('\t') ||
               Bytes.slice(Whole.Begin, Whole.End).contains("\n\t");
  std::optional<int> Unit;
  forEachNode(Root, [&](const Node &Each) {
    for (const Block &Inner : Each.Blocks)
      if (Inner.NodeOffset)
        Unit = std::min(Unit.value_or(8), *Inner.NodeOffset);
  });
  int Step = Root.Indent - Nest.ParentIndent;
  Style.Unit = Unit.value_or(Step > 0 && Step <= 8 ? Step : 2);
  return Style;
}

/// The start of the declaration at namespace scope that holds the function.
static size_t topLevelBegin(const NestContext &Context) {
  const Decl *Top = &Context.Function;
  while (!Top->getLexicalDeclContext()->getRedeclContext()->isFileContext())
    Top = cast<Decl>(Top->getLexicalDeclContext());
  if (const TemplateDecl *Template = Top->getDescribedTemplate())
    Top = Template;
  // Attributes and macros that expand to nothing are not in its range.
  const FileText &File = Context.File;
  size_t Begin = File.offsetOf(Top->getBeginLoc());
  while (size_t End = File.previousTokenEnd(Begin)) {
    if (StringRef(";{}").contains(File.bytes()[End - 1]) ||
        !File.linesBefore(Begin).empty())
      break;
    Begin = File.previousTokenEnd(End - 1);
    Begin = File.nextTokenBegin(Begin);
  }
  // A pragma such as `omp declare simd` belongs to the function.
  std::vector<const PreprocessorLine *> Above = File.linesBefore(Begin);
  for (const PreprocessorLine *Line : llvm::reverse(Above)) {
    if (!Line->BindsNext)
      break;
    Begin = Line->Hash;
  }
  return Begin;
}

static void locate(const NestContext &Context, Span Whole, CNest &Result) {
  const FileText &File = Context.File;
  Result.StartsLine = File.startsLine(Whole.Begin);
  size_t LoopBegin =
      Result.StartsLine ? File.lineStart(Whole.Begin) : Whole.Begin;
  Result.Begin = LoopBegin;
  size_t PragmasBegin = LoopBegin;
  auto Conditional = conditionalPragmas(File, Whole.Begin);
  for (const PreprocessorLine *Line : File.linesBefore(Whole.Begin)) {
    bool IsBound = Line->BindsNext || llvm::is_contained(Conditional, Line);
    if (Line->directive() || IsBound)
      Result.Begin = std::min(Result.Begin, Line->Whole.Begin);
    if (IsBound)
      PragmasBegin = std::min(PragmasBegin, Line->Whole.Begin);
  }
  Result.Comments = File.slice({Result.Begin, PragmasBegin}).Characters;
  Result.Pragmas = File.slice({PragmasBegin, LoopBegin}).Characters;
  if (!Result.StartsLine && Result.Begin == LoopBegin)
    Result.Begin = File.bytes().find_last_not_of(" \t", LoopBegin) + 1;
  Result.End = Whole.End + File.trailingComment(Whole.End).size();
  Result.EndsLine =
      File.bytes().substr(Result.End).ltrim('\r').starts_with("\n");
  Result.Verbatim = File.slice({PragmasBegin, Result.End}).Characters;
  // With conditions of its own, which may not even end in it, the nest only
  // ever gets hints.
  if (llvm::all_of(File.linesIn({Result.Begin, Result.End}), [&](auto &Line) {
        return Line.is("pragma") || llvm::is_contained(Conditional, &Line);
      }))
    Result.Conditions = Context.Given.Build.Tests;

  auto Parent = llvm::find_if(llvm::reverse(Context.Parents), [](auto *Outer) {
    return !isa<OMPLoopBasedDirective, AttributedStmt>(Outer);
  });
  Result.ParentIndent =
      Layout::widthOf(File.indentAt(File.offsetOf((*Parent)->getBeginLoc())));
  if (!isa<CompoundStmt>(*Parent))
    Result.BraceAt = File.previousTokenEnd(Whole.Begin);
  Result.DefinitionsAt = File.startOfCommentsAbove(topLevelBegin(Context));
  Result.FileStart = File.lineStart(0);
  std::vector<size_t> Open = {0};
  for (const PreprocessorLine &Line : File.preprocessorLines()) {
    if (Line.Hash >= Result.DefinitionsAt)
      break;
    if (Line.closesSection())
      Open.pop_back();
    if (Line.opensSection())
      Open.push_back(Line.Whole.End);
  }
  Result.DefinitionsScope = Open.back();
}

/// What stands between the start of the function and the nest.
static void addOutliningObstacles(const FileText &File, size_t CodeBegin,
                                  CNest &Result) {
  std::string &Obstacle = Result.Outline.Obstacle;
  Span Before{Result.IsCxx ? Result.Begin : Result.DefinitionsAt, Result.Begin};
  for (const PreprocessorLine &Line : File.linesIn(Before))
    if (!Line.macro().empty() || Line.is("include"))
      Obstacle = "it would leave the reach of '#" + Line.Words + "'";
  for (const PlacedPragma &Each : File.pragmas())
    if (Each.Is == Pragma::Setting && Before.contains(Each.Offset))
      Obstacle = "it would leave the reach of '" + Each.Text + "'";
  for (const Capture &Each : Result.Outline.Captures)
    if (Each.Mode == Capture::InOut && hasParallelPragma(File, Before))
      Obstacle = "it writes '" + Each.Name + "', which threads may share";
  // They decide, for one, whether multiplications and additions are fused.
  for (const FileLog::Attribute &Each : File.log().Attributes)
    if (Span{Result.DefinitionsAt, Result.Begin}.contains(Each.Offset) &&
        llvm::is_contained({"target", "target_clones", "optimize"}, Each.Name))
      Obstacle =
          "it would leave the reach of the attribute '" + Each.Name + "'";
  if (hasParallelPragma(File, {Result.Begin, CodeBegin}))
    Obstacle = "it is an OpenMP loop; put the directive on the loop inside it";
}

static VariableSet namedOnlyIn(const NestContext &Context) {
  std::map<const VarDecl *, int> Outside;
  auto Count = [&](const Stmt &Code, int By) {
    forEachPart(Code, [&](const Stmt &Part) {
      if (const VarDecl *Variable = variableOf(dyn_cast<DeclRefExpr>(&Part)))
        Outside[Variable] += By;
    });
  };
  Count(*Context.Function.getBody(), 1);
  Count(Context.Root, -1);
  VariableSet Found;
  for (auto [Variable, Uses] : Outside)
    if (Uses == 0 && Variable->hasLocalStorage())
      Found.insert(Variable);
  return Found;
}

static void describeTarget(const NestContext &Context, Nest &Model) {
  const TargetInfo &Target = Context.AST.getTargetInfo();
  const LangOptions &Language = Context.AST.getLangOpts();
  Model.Language = &cSyntax();
  Model.IsNameTaken = [&File = Context.File](StringRef Name) {
    return File.isNameTaken(Name);
  };
  Model.VectorBits = Target.hasFeature("avx512f") ? 512
                     : Target.hasFeature("avx")   ? 256
                                                  : 128;
  Model.HasOpenMpSimd = Language.OpenMP || Language.OpenMPSimd;
}

/// Every lambda is constexpr if it can be, but few are meant to be: those in
/// constexpr code, and those that need nothing, as when they make a table.
static bool mayRunAtCompileTime(const FunctionDecl &Function) {
  if (!Function.isConstexprSpecified() || !isLambdaCallOperator(&Function))
    return Function.isConstexprSpecified();
  const CXXRecordDecl &Closure = *cast<CXXMethodDecl>(Function).getParent();
  const auto *Maker = dyn_cast<FunctionDecl>(Closure.getDeclContext());
  return !Maker || mayRunAtCompileTime(*Maker) ||
         (Closure.capture_size() == 0 && Function.param_empty());
}

Expected<std::unique_ptr<CNest>> readNest(const NestContext &Context,
                                          Exchange *Calls) {
  const FileText &File = Context.File;
  std::optional<Span> Whole;
  for (const Stmt *Each : Context.Statements) {
    std::optional<Span> Part = File.spanOf(*Each);
    if (!Part || (Whole && Whole->End > Part->Begin))
      return refuse("macro", Twine(isLoop(*Each) ? "the loop" : "a statement") +
                                 " starts or ends inside a macro; write it "
                                 "out, or put braces around its body");
    Whole = {Whole.value_or(*Part).Begin, Part->End};
  }
  if (!File.bytes().contains('\n') && File.bytes().contains('\r'))
    return refuse("preprocessor", "the file's lines end with CR alone; "
                                  "convert them to LF or CRLF");
  auto Result = std::make_unique<CNest>();
  std::set<std::string> TypeTests = Context.Given.Build.TypeTests;
  if (!Context.InstanceTest.empty())
    TypeTests.insert(Context.InstanceTest);
  Result->TypeTest = llvm::join(TypeTests, " && ");
  Result->Markers = Context.Given.Build.Markers;
  Result->IsCxx = Context.AST.getLangOpts().CPlusPlus;
  Result->IsC89 = !Result->IsCxx && !Context.AST.getLangOpts().C99;
  locate(Context, *Whole, *Result);
  for (Span Each : File.commentsIn({Result->Begin, Result->End}))
    Result->AllComments.push_back(
        File.bytes().slice(Each.Begin, Each.End).str());
  // What is invariant depends on whether there are calls, which the first
  // reading finds out.
  for (bool HasSideEffects : {false, true}) {
    Nest &Model = Result->Model = {};
    describeTarget(Context, Model);
    ValueModel Values(Context, Model, HasSideEffects);
    EffectState State{Context, Model, Values};
    Result->Shorthands.clear();
    Model.Root = buildNodes(State, Result->Shorthands);
    if ((State.HasSideEffects || hasParallelPragma(File, *Whole)) &&
        !HasSideEffects)
      continue;
    if (Calls) {
      readMessages(Context, Values, *Calls);
      Calls->LastLine = File.lineAt(Whole->End - 1);
    }
    Values.finish();
    for (Storage &Each : Model.Storages)
      if (isNamedInPragma(File, *Whole, Each.Name))
        Each.Renamable = Each.Expandable = false;
    addPragmaHazards(Context, {Result->Begin, Result->End}, Whole->Begin,
                     Model);
    Result->Written = Model.Root;
    declareCountersInHeads(Model, File, *Whole);
    addShadowingHazards(Context.Root, Values, Model);
    Result->Outline = planOutlining(State);
    for (const VarDecl *Variable : namedOnlyIn(Context))
      Result->Unshared.insert(Values.storage(*Variable));
    break;
  }
  addOutliningObstacles(File, Whole->Begin, *Result);
  Result->IsConstexpr = mayRunAtCompileTime(Context.Function);
  Result->Model.HasHeap &=
      !Result->IsConstexpr && !Context.AST.getLangOpts().Freestanding;
  Result->Style = layoutOf(File, *Whole, *Result);
  if (!Result->StartsLine && Result->BraceAt)
    Result->ExtraIndent = Result->Style.Unit;
  Result->DisjointMacro = "ARRAYS_DISJOINT";
  // An earlier rewrite's macro is the same one.
  while (File.isNameTaken(Result->DisjointMacro) &&
         !File.isNameTaken(Result->DisjointMacro + "_AT"))
    Result->DisjointMacro += "2";
  return Result;
}

} // namespace loopsmith::assist
