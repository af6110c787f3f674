#include "assist/c/Surroundings.h"

#include "assist/c/CountedLoop.h"
#include "assist/c/LooseSums.h"
#include "assist/c/LowerPragmas.h"
#include "assist/c/LowerStmt.h"
#include "assist/c/MathErrors.h"
#include "assist/c/OwnCounters.h"
#include "assist/legality/Inductions.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

static Layout layoutOf(const FileText &File, Span Whole,
                       const CRegion &Placed) {
  Layout Style;
  StringRef Bytes = File.bytes();
  if (Bytes.substr(Whole.Begin).split('\n').first.ends_with("\r") ||
      Bytes.split('\n').first.ends_with("\r"))
    Style.Newline = "\r\n";
  Style.Tabs = File.indentAt(Whole.Begin).contains('\t') ||
               Bytes.slice(Whole.Begin, Whole.End).contains("\n\t");
  constexpr int Usual = 80, Wide = 100, Widest = 120;
  for (Span Token : File.tokensIn({0, Bytes.size()}))
    if (Bytes.substr(Token.End).ltrim('\r').starts_with("\n"))
      Style.Width = std::max(
          Style.Width, std::min(Layout::widthOf(Bytes.slice(
                                    File.lineStart(Token.Begin), Token.End)),
                                Widest));
  // A file that keeps no limit of 80 columns has room for some more.
  if (Style.Width > Usual)
    Style.Width = std::max(Style.Width, Wide);
  std::optional<int> Unit;
  forEachStmt(Placed.Written, [&](const Stmt &Each) {
    for (const Block &Inner : Each.Blocks)
      if (Inner.Offset)
        Unit = std::min(Unit.value_or(8), *Inner.Offset);
  });
  int Step = Placed.Indent - Placed.ParentIndent;
  Style.Unit = Unit.value_or(Step > 0 && Step <= 8 ? Step : 2);
  return Style;
}

/// The start of the declaration at namespace scope that holds the function.
static size_t topLevelBegin(const CProcedure &Owner) {
  const Decl *Top = &Owner.Function;
  while (!Top->getLexicalDeclContext()->getRedeclContext()->isFileContext())
    Top = cast<Decl>(Top->getLexicalDeclContext());
  if (const TemplateDecl *Template = Top->getDescribedTemplate())
    Top = Template;
  // Attributes and macros that expand to nothing are not in its range.
  const FileText &File = *Owner.File;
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

/// Where the lines of the pragmas start that are a part of \p First, which
/// starts at \p Offset.
static size_t startOfPragmas(const FileText &File, size_t Offset,
                             const Stmt &First) {
  for (const BoundPragma &Each : pragmasBefore(File, Offset))
    if (!First.Pragmas.empty() && Each.Is.Line >= First.Pragmas[0].Line &&
        Each.Lines.End)
      return Each.Lines.Begin;
  return File.startsLine(Offset) ? File.lineStart(Offset) : Offset;
}

/// Returns where the region's own text starts.
static size_t locate(const CProcedure &Owner, Span Whole, CRegion &Result) {
  const FileText &File = *Owner.File;
  size_t Own = Result.Begin =
      startOfPragmas(File, Whole.Begin, *Result.Model.Statements[0]);
  for (const PreprocessorLine *Line : File.linesBefore(Whole.Begin))
    if (Line->directive())
      Result.Begin = std::min(Result.Begin, Line->Whole.Begin);
  Result.StartsLine = File.startsLine(Whole.Begin);
  Result.Comments = File.slice({Result.Begin, Own});
  if (!Result.StartsLine && Result.Begin == Whole.Begin)
    Result.Begin = File.bytes().find_last_not_of(" \t", Whole.Begin) + 1;
  Result.End = Whole.End + File.trailingComment(Whole.End).size();
  Result.EndsLine =
      File.bytes().substr(Result.End).ltrim('\r').starts_with("\n");
  Result.Verbatim = File.slice({Own, Result.End});
  // The `#if` around the pragma is closed before the new code, and repeated.
  for (const Pragma &Mark : Result.Model.Statements[0]->Pragmas)
    if (Mark.StartsEarlier) {
      StringRef Head = File.textOf(File.linesIn({0, Own}).back().Whole);
      Result.Verbatim.insert(0, Head);
      Result.Comments += Head.ends_with("\r\n") ? "#endif\r\n" : "#endif\n";
    }
  Result.Indent = Result.Written.body()[0].Around.Indent;

  const Stmt &Parent = *Result.Model.Parents.back();
  Result.ParentIndent = Parent.Around.Indent;
  Result.IsUnderPragma = Parent.Is == Stmt::Construct;
  // An `else` could seem to belong to any `if` up to the next braces.
  for (const Stmt *Each : llvm::reverse(Result.Model.Parents)) {
    Result.IsInBranch |= Each->Is == Stmt::If || Each->Is == Stmt::Opaque;
    if (Each->Is == Stmt::Scope ||
        (Each->Is == Stmt::Loop && Each->Blocks[0].Delimited))
      break;
  }
  for (const Block &Inner : Parent.Blocks)
    if (!Inner.Delimited &&
        Inner.Statements.data() == Result.Model.Statements[0])
      Result.BraceAt = File.previousTokenEnd(Whole.Begin);

  Result.DefinitionsAt = File.startOfCommentsAbove(topLevelBegin(Owner));
  Result.FileStart = File.lineStart(0);
  std::vector<size_t> Open = {0};
  for (const PreprocessorLine &Line : File.linesIn({0, Result.DefinitionsAt})) {
    if (Line.closesSection())
      Open.pop_back();
    if (Line.opensSection())
      Open.push_back(Line.Whole.End);
  }
  Result.DefinitionsScope = Open.back();
  return Own;
}

/// The rewrite has the code of this build alone, and stands under a test for
/// that.
static Error readPreprocessorLines(const FileText &File, Span Own,
                                   CRegion &Result) {
  std::vector<const PreprocessorLine *> AroundPragmas;
  for (const PlacedPragma &Each : File.pragmas()) {
    if (!Own.contains(Each.Offset) || File.code()[Each.Offset] == Mask ||
        Each.Is == PragmaMeaning::Ours || Each.Is == PragmaMeaning::Harmless)
      continue;
    if (Each.binds())
      llvm::append_range(AroundPragmas, conditionalPragmas(File, Each.Subject));
    else
      Result.Model.Hazards.push_back({Hazard::Copying, "'" + Each.Text + "'",
                                      File.lineAt(Each.Offset),
                                      Rule::Preprocessor});
  }
  Result.Conditions = Result.Language.Given.Build.Tests;
  std::vector<const PreprocessorLine *> Open;
  bool IsSplit = llvm::any_of(Result.Model.Statements[0]->Pragmas,
                              [](auto &Mark) { return Mark.StartsEarlier; });
  for (const PreprocessorLine &Line :
       File.linesIn(Own).drop_front(2 * IsSplit)) {
    if (Line.closesSection() && Open.empty()) {
      Open = {&Line};
      break;
    }
    if (Line.closesSection())
      Open.pop_back();
    if (Line.opensSection())
      Open.push_back(&Line);
    if (Line.is("pragma") || llvm::is_contained(AroundPragmas, &Line))
      continue;
    if (File.code()[Line.Hash] != Mask)
      Result.Model.Hazards.push_back({Hazard::Copying, "'#" + Line.Words + "'",
                                      File.lineAt(Line.Hash),
                                      Rule::Preprocessor});
    else if (Result.Conditions.empty())
      Result.Conditions = {"1"};
  }
  if (Open.empty())
    return Error::success();
  return refuse(Rule::Preprocessor,
                "'#" + Open[0]->Words + "' (line " +
                    Twine(File.lineAt(Open[0]->Hash)) +
                    ") is about code both in and outside the loop; put whole "
                    "statements under it");
}

static void addCodeHazards(ArrayRef<const clang::Stmt *> Parents,
                           CRegion &Result) {
  Region &Model = Result.Model;
  const FileText &File = *Result.Language.Owner.File;
  auto LineOf = [&](const clang::Stmt &Code) {
    return File.lineAt(File.offsetOf(Code.getBeginLoc()));
  };
  if (const std::string &User = Result.Language.Given.ErrnoUserOfAnyCall;
      !User.empty())
    Model.WhyNoThreads = "its math functions may set the 'errno' that " + User +
                         " uses, and each thread has its own; build with "
                         "-fno-math-errno if nothing reads that failure";
  const std::string &ErrnoUser = Result.Language.Given.ErrnoUser;
  for (const clang::Stmt *Each : Result.Statements)
    forEachPart(*Each, [&](const clang::Stmt &Part) {
      if (isLoop(Part) && hasLooseSum(File, Part))
        Model.ReassociationLine = LineOf(Part);
      if (const auto *Call = dyn_cast<CallExpr>(&Part);
          Call && !ErrnoUser.empty() && Call->getDirectCallee() &&
          mathErrorsIn(*Call))
        Model.Hazards.push_back(
            {Hazard::Reordering,
             "the call to '" + Call->getDirectCallee()->getNameAsString() +
                 "', which may set the 'errno' that " + ErrnoUser + " uses,",
             LineOf(Part)});
    });
  for (const clang::Stmt *Outer : Parents)
    if (isLoop(*Outer) && hasLooseSum(File, *Outer))
      Model.ReassociationLine = LineOf(*Outer);
  if (isa<AttributedStmt>(Parents.back()) &&
      unwrapped(Parents.back()) == Parents.back())
    Model.Hazards.push_back({Hazard::Copying, "the pragma or attribute",
                             LineOf(*Parents.back()), Rule::Preprocessor});
}

static VariableSet namedOnlyIn(const CProcedure &Owner, const Stmt &Tree) {
  std::map<const Variable *, int> Outside;
  forEachExpr(Owner.Body, [&](const Expr &Part) {
    ++Outside[Part.Named.get()];
    if (Part.Is == Expr::Declare)
      --Outside[Part[0].Named.get()];
  });
  forEachExpr(Tree, [&](const Expr &Part) { --Outside[Part.Named.get()]; });
  VariableSet Found;
  for (auto [Named, Uses] : Outside)
    if (Named && Uses == 0 && Named->Local)
      Found.insert(Named);
  return Found;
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

static std::optional<NamedMemory> memoryOf(const CProcedure &Owner,
                                           const Storage &Target) {
  bool IsPointee = Target.Kind == Storage::Pointee;
  const Variable *Named = !IsPointee ? Target.Named.get()
                          : Target.IsPointer && Target.Base && !Target.Held
                              ? variableIn(*Target.Base)
                              : nullptr;
  const VarDecl *Declared = Named ? Owner.declOf(*Named) : nullptr;
  if (!Declared)
    return std::nullopt;
  return NamedMemory{Declared, IsPointee};
}

static void describeBuild(const CProcedure &Owner, CRegion &Result) {
  Region &Model = Result.Model;
  const Premises &Given = Result.Language.Given;
  const TargetInfo &Target = Owner.AST.getTargetInfo();
  Model.VectorBits = Target.hasFeature("avx512f") ? 512
                     : Target.hasFeature("avx")   ? 256
                                                  : 128;
  Model.Rules.StrictAliasing = Given.StrictAliasing;
  Model.Rules.TrustsRestrict = Given.TrustsRestrict;
  Model.Rules.RealsMayVary = Model.Rules.IntegersMayVary =
      Given.Build.TypesMayVary;
  Model.AreApart = [&Owner, &Given](const Storage &A, const Storage &B) {
    std::optional<NamedMemory> First = memoryOf(Owner, A),
                               Second = memoryOf(Owner, B);
    return First && Second && Given.AreApart(*First, *Second);
  };
  Model.Mpi = {"MPI_Request", "int", "MPI_STATUS_IGNORE"};
  Result.Language.IsConstexpr = mayRunAtCompileTime(Owner.Function);
  if (Result.Language.IsConstexpr)
    Model.WhyNoThreads = "a constexpr function cannot start threads";
  Model.HasHeap = !Result.Language.IsConstexpr &&
                  !Owner.AST.getLangOpts().Freestanding &&
                  llvm::none_of(Owner.File->pragmas(),
                                [](auto &Each) { return Each.Offloads; });
  Result.DisjointMacro = "ARRAYS_DISJOINT";
  // An earlier rewrite's macro is the same one.
  while (Owner.File->isNameTaken(Result.DisjointMacro) &&
         !Owner.File->isNameTaken(Result.DisjointMacro + "_AT"))
    Result.DisjointMacro += "2";
}

Expected<std::unique_ptr<SourceRegion>>
readRegion(const CProcedure &Owner, ArrayRef<const clang::Stmt *> Marked,
           ArrayRef<const clang::Stmt *> Parents, Premises Given,
           const std::string &InstanceTest, bool WithTeam) {
  const FileText &File = *Owner.File;
  std::vector<const clang::Stmt *> Statements;
  std::optional<Span> Whole;
  for (const clang::Stmt *Each : Marked) {
    Each = unwrapped(Each);
    if (!Each)
      continue;
    std::optional<Span> Part = File.spanOf(*Each);
    if (!Part || (Whole && Whole->End > Part->Begin))
      return refuse(Rule::Macro,
                    Twine(isLoop(*Each) ? "the loop" : "a statement") +
                        " starts or ends inside a macro; write it out, or put "
                        "braces around its body");
    if (!Owner.statementOf(Each))
      return refuse(Rule::UnknownConstruct,
                    "the loop is inside an expression; move it to a statement "
                    "of its own");
    Whole = {Whole.value_or(*Part).Begin, Part->End};
    Statements.push_back(Each);
  }
  if (!Whole)
    return refuse(Rule::NothingToDo, "the function has no plain statements");
  if (!File.bytes().contains('\n') && File.bytes().contains('\r'))
    return refuse(
        Rule::Preprocessor,
        "the file's lines end with CR alone; convert them to LF or CRLF");

  auto Result = std::make_unique<CRegion>(
      Owner, std::move(Given), Statements,
      WithTeam
          ? std::vector{Owner.teamAround(*Owner.statementOf(Statements[0]))}
          : Owner.statementsBetween(*Owner.statementOf(Statements.front()),
                                    *Owner.statementOf(Statements.back())));
  std::set<std::string> TypeTests = Result->Language.Given.Build.TypeTests;
  Result->IsInstance = !InstanceTest.empty();
  if (Result->IsInstance)
    TypeTests.insert(InstanceTest);
  Result->TypeTest = llvm::join(TypeTests, " && ");
  Result->Written = Result->Model.written();
  size_t Own = locate(Owner, *Whole, *Result);
  if (Error Failed = readPreprocessorLines(File, {Own, Result->End}, *Result))
    return Failed;
  for (Span Each : File.commentsIn({Result->Begin, Result->End}))
    Result->AllComments.push_back(File.textOf(Each).str());
  Result->Style = layoutOf(File, *Whole, *Result);
  if (!Result->StartsLine && Result->BraceAt)
    Result->Indent += Result->Style.Unit;
  Result->Unshared = namedOnlyIn(Owner, Result->Written);
  describeBuild(Owner, *Result);
  addCodeHazards(Parents, *Result);

  Stmt Tree = Result->Written;
  declareCountersInHeads(Tree, Result->Language);
  countLoops(Result->Model, Tree);
  Result->Model.start(std::move(Tree));
  return Result;
}

} // namespace loopsmith::assist
