#include "assist/c/Surroundings.h"

#include "assist/c/CSyntax.h"
#include "assist/c/Capture.h"
#include "assist/c/CountedLoop.h"
#include "assist/c/MpiCalls.h"
#include "assist/c/NestBuilder.h"
#include "assist/c/OwnCounters.h"
#include "assist/c/UnseenNames.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/SetOperations.h"

using namespace clang;

namespace loopsmith::assist {

/// The preprocessor lines between the last token before \p Offset and it.
static std::vector<const PreprocessorLine *> linesBefore(const FileText &File,
                                                         size_t Offset) {
  std::vector<const PreprocessorLine *> Lines;
  size_t Previous = File.previousTokenEnd(Offset);
  for (const PreprocessorLine &Line : File.preprocessorLines())
    if (Previous <= Line.Hash && Line.Hash < Offset)
      Lines.push_back(&Line);
  return Lines;
}

/// The lines of each `#if` before \p Offset that holds only pragmas for the
/// loop there. They go with each copy of the loop, as a plain pragma does.
static std::vector<const PreprocessorLine *>
conditionalPragmas(const FileText &File, size_t Offset) {
  std::vector<const PreprocessorLine *> Found, Open;
  for (const PreprocessorLine *Line : linesBefore(File, Offset)) {
    StringRef Words = Line->Words;
    bool Continues =
        !Open.empty() &&
        File.bytes().slice(Open.back()->Whole.End, Line->Hash).trim().empty() &&
        (Line->boundPragma() || Words.starts_with("el") ||
         Words.starts_with("endif"));
    if (!Continues)
      Open.clear();
    if (Continues || Words.starts_with("if"))
      Open.push_back(Line);
    if (Continues && Words.starts_with("endif")) {
      if (llvm::any_of(
              Open, [](auto *Each) { return Each->boundPragma().has_value(); }))
        llvm::append_range(Found, Open);
      Open.clear();
    }
  }
  return Found;
}

static bool isParallelModel(StringRef Pragma) {
  return Pragma.starts_with("omp") || Pragma.starts_with("acc");
}

/// Threads must all meet the same copy of any other OpenMP construct.
static bool canCopy(StringRef Pragma, bool IsOnRoot) {
  if (!isParallelModel(Pragma))
    return true;
  return Pragma.starts_with("omp parallel for") ||
         Pragma.starts_with("omp simd") ||
         (!IsOnRoot && (Pragma.starts_with("omp atomic") ||
                        Pragma.starts_with("omp critical")));
}

/// How many loops a pragma is about.
static unsigned loopsBoundBy(StringRef Pragma) {
  for (StringRef Clause : {"collapse", "ordered", "tile", "interchange"}) {
    size_t At = Pragma.find(Clause);
    if (At == StringRef::npos || !isParallelModel(Pragma))
      continue;
    unsigned Count = 0;
    StringRef Rest = Pragma.substr(At + Clause.size()).ltrim("( ");
    return Clause == "collapse" && !Rest.consumeInteger(10, Count) ? Count
                                                                   : ~0U;
  }
  return 1;
}

static void pin(Node &Loop, unsigned Depth, StringRef Pragma) {
  Loop.Control.Tied |= Depth > 0;
  if (Depth == 0 || Loop.Kind != Node::Loop)
    return;
  Loop.Control.Fixed = "is tied to '#pragma " + Pragma.str() + "'";
  for (Node &Child : Loop.body())
    pin(Child, Depth - 1, Pragma);
}

static void addPreprocessorHazards(const FileText &File, Span Whole,
                                   size_t RootBegin, Nest &Model) {
  auto Conditional = conditionalPragmas(File, RootBegin);
  for (const PreprocessorLine &Line : File.preprocessorLines()) {
    if (Line.Hash < Whole.Begin || Line.Hash >= Whole.End || Line.directive() ||
        (!Line.boundPragma() && llvm::is_contained(Conditional, &Line)))
      continue;
    Hazard Found{Hazard::Copying, "'#" + Line.Words + "'",
                 File.lineAt(Line.Hash), "preprocessor"};
    std::optional<StringRef> Pragma = Line.boundPragma();
    bool IsOnRoot = Line.Hash < RootBegin;
    if (!StringRef(Line.Words).starts_with("pragma") ||
        (Pragma && !canCopy(*Pragma, IsOnRoot))) {
      Model.Hazards.push_back(Found);
    } else if (Pragma && isParallelModel(*Pragma) && !IsOnRoot) {
      Found.Prevents = Hazard::Reordering;
      Model.Hazards.push_back(Found);
    }
    size_t Next = File.nextTokenBegin(Line.Hash);
    forEachNode(Model.Root, [&](Node &Each) {
      if (Pragma && Each.Control.Line == File.lineAt(Next) &&
          Each.Control.Column == File.columnAt(Next))
        pin(Each, loopsBoundBy(*Pragma), *Pragma);
    });
  }
  // Their continuation lines cannot be indented.
  forEachNode(Model.Root, [&](Node &Each) {
    StringRef Code = Each.Code.Characters;
    if (Code.contains("R\"") && Code.contains('\n'))
      Each.Hazards.push_back(
          {Hazard::Copying, "the raw string", Each.Line, "preprocessor"});
  });
}

/// Whether \p Loop carries a floating-point scalar from one iteration to the
/// next.
static bool accumulates(const Stmt &Loop) {
  VariableSet Updated, Restarted = declaredIn(Loop);
  forEachPart(Loop, [&](const Stmt &Each) {
    const auto *Assignment = dyn_cast<BinaryOperator>(&Each);
    const VarDecl *Target = Assignment && Assignment->isAssignmentOp()
                                ? variableOf(Assignment->getLHS())
                                : nullptr;
    if (!Target || Target->getType()->isIntegerType() ||
        Target->getType()->isPointerType())
      return;
    bool IsRead = Assignment->isCompoundAssignmentOp();
    forEachPart(*Assignment->getRHS(), [&](const Stmt &Part) {
      const auto *Name = dyn_cast<DeclRefExpr>(&Part);
      IsRead |= Name && Name->getDecl() == Target;
    });
    (IsRead ? Updated : Restarted).insert(Target);
  });
  return !llvm::set_is_subset(Updated, Restarted);
}

/// An outer loop's `collapse` needs this one directly under it, and a pragma
/// from a macro cannot be copied with the loop.
static void addOuterHazards(const NestContext &Context, size_t Begin,
                            Nest &Model) {
  const FileText &File = Context.File;
  unsigned Depth = 1;
  for (const Stmt *Outer : llvm::reverse(Context.Parents)) {
    size_t At = File.offsetOf(Outer->getBeginLoc());
    if (Depth == 1 && Outer == Context.Parents.back() &&
        isa<OMPExecutableDirective, AttributedStmt>(Outer) && At < Begin)
      Model.Hazards.push_back({Hazard::Copying, "the pragma or attribute",
                               File.lineAt(At), "preprocessor"});
    if (!isLoop(*Outer))
      continue;
    ++Depth;
    for (const PreprocessorLine *Line : linesBefore(File, At)) {
      StringRef Pragma = Line->boundPragma().value_or("");
      if (loopsBoundBy(Pragma) >= Depth)
        Model.Hazards.push_back({Hazard::Copying,
                                 "the loop under '#" + Line->Words + "'",
                                 File.lineAt(Line->Hash), "preprocessor"});
      if ((Pragma.contains("simd") || Pragma.contains("vectorize")) &&
          accumulates(*Outer))
        Model.LooseSumsLine = File.lineAt(At);
    }
  }
}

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
        !linesBefore(File, Begin).empty())
      break;
    Begin = File.previousTokenEnd(End - 1);
    Begin = File.nextTokenBegin(Begin);
  }
  // A pragma such as `omp declare simd` belongs to the function.
  std::vector<const PreprocessorLine *> Above = linesBefore(File, Begin);
  for (const PreprocessorLine *Line : llvm::reverse(Above)) {
    if (!Line->boundPragma())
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
  for (const PreprocessorLine *Line : linesBefore(File, Whole.Begin)) {
    bool IsBound = Line->boundPragma() || llvm::is_contained(Conditional, Line);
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
    StringRef Words = Line.Words;
    if (Line.Hash >= Result.DefinitionsAt)
      break;
    if (Words.starts_with("endif") || Words.starts_with("el"))
      Open.pop_back();
    if (Words.starts_with("if") || Words.starts_with("el"))
      Open.push_back(Line.Whole.End);
  }
  Result.DefinitionsScope = Open.back();
}

/// What stands between the start of the function and the nest.
static void addOutliningObstacles(const FileText &File, CNest &Result) {
  std::string &Obstacle = Result.Outline.Obstacle;
  for (const PreprocessorLine &Line : File.preprocessorLines()) {
    if (Result.IsCxx || Line.Hash < Result.DefinitionsAt ||
        Line.Hash >= Result.Begin)
      continue;
    StringRef Words = Line.Words;
    for (StringRef Start : {"define", "undef", "include", "pragma STDC",
                            "pragma clang fp", "pragma float_control"})
      if (Words.starts_with(Start))
        Obstacle = "it would leave the reach of '#" + Line.Words + "'";
    for (const Capture &Each : Result.Outline.Captures)
      if (Words.starts_with("pragma omp") && Each.Mode == Capture::InOut)
        Obstacle = "it writes '" + Each.Name + "', which threads may share";
  }
  if (StringRef(Result.Pragmas).contains("omp"))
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
  if (isTooDeep(*Context.Function.getBody()))
    return refuse(
        "too-large",
        "the function nests statements or operators deeper than the limit of " +
            Twine(DeepestCode) +
            "; split its longest expression or chain of 'else if'");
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
  Result->InstanceTest = Context.InstanceTest;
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
    if (State.HasSideEffects && !HasSideEffects)
      continue;
    if (Calls) {
      readMessages(Context, Values, *Calls);
      Calls->LastLine = File.lineAt(Whole->End - 1);
    }
    Values.finish();
    for (Storage &Each : Model.Storages)
      if (isNamedInPragma(File, *Whole, Each.Name))
        Each.Renamable = Each.Expandable = false;
    addPreprocessorHazards(File, {Result->Begin, Result->End}, Whole->Begin,
                           Model);
    Result->Written = Model.Root;
    declareCountersInHeads(Model, File, *Whole);
    addOuterHazards(Context, Result->Begin, Model);
    addShadowingHazards(Context.Root, Values, Model);
    Result->Outline = planOutlining(State);
    for (const VarDecl *Variable : namedOnlyIn(Context))
      Result->Unshared.insert(Values.storage(*Variable));
    break;
  }
  addOutliningObstacles(File, *Result);
  Result->IsConstexpr = mayRunAtCompileTime(Context.Function);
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
