// A callee that is static, inline or a template gets `always_inline`. Any other
// must keep its symbol for other files, so its caller gets `flatten` instead.

#include "assist/c/Inlining.h"

#include "assist/c/KnownCalls.h"
#include "assist/c/Variables.h"
#include "support/Spelling.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ASTLambda.h"
#include "clang/AST/Attr.h"
#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace loopsmith::assist {

using FunctionSet = llvm::SetVector<const FunctionDecl *>;

static void addCallees(const clang::Stmt &Code, FunctionSet &Into) {
  forEachPart(Code, [&](const clang::Stmt &Part) {
    if (const auto *Call = dyn_cast<CallExpr>(&Part))
      if (const FunctionDecl *Callee = Call->getDirectCallee())
        Into.insert(Callee->getDefinition() ? Callee->getDefinition() : Callee);
  });
}

static bool isRecursive(const FunctionDecl &Function) {
  FunctionSet Reached;
  addCallees(*Function.getBody(), Reached);
  for (size_t I = 0; I < Reached.size(); ++I)
    if (const clang::Stmt *Body = Reached[I]->getBody())
      addCallees(*Body, Reached);
  return Reached.count(&Function);
}

static const FunctionDecl *asWritten(const FunctionDecl &Function) {
  const FunctionDecl *Pattern = Function.getTemplateInstantiationPattern();
  return Pattern ? Pattern : &Function;
}

static bool canBeMarked(const Catalogue &Unit, const FunctionDecl &Function) {
  return Function.getInnerLocStart().isFileID() &&
         Unit.fileOf(Function.getInnerLocStart()) &&
         !isLambdaCallOperator(&Function);
}

/// Completes "'f' ...". GCC stops the build if it cannot inline what it must.
static std::string obstacleOf(const Catalogue &Unit,
                              const FunctionDecl &Callee) {
  if (!Callee.getBody())
    return "is not defined in this compilation; build with -flto, or move it "
           "to "
           "a header";
  if (Callee.hasAttr<AlwaysInlineAttr>())
    return "is always inlined already";
  if (Callee.hasAttr<NoInlineAttr>() || Callee.hasAttr<OptimizeNoneAttr>() ||
      Callee.hasAttr<TargetAttr>() || Callee.hasAttr<TargetClonesAttr>() ||
      Callee.isWeak())
    return "has an attribute that forbids it";
  if (isReplaceable(Callee))
    return "may be replaced when the program is linked or loaded";
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  if (Method && Method->isVirtual())
    return "is virtual";
  if (Callee.isVariadic())
    return "takes a variable number of arguments";
  if (isRecursive(Callee))
    return "is recursive";
  bool Jumps = false;
  forEachPart(*Callee.getBody(), [&](const clang::Stmt &Part) {
    const auto *Call = dyn_cast<CallExpr>(&Part);
    const FunctionDecl *Inner = Call ? Call->getDirectCallee() : nullptr;
    std::string Name = Inner ? Inner->getNameAsString() : "";
    Jumps |= isa<AddrLabelExpr>(Part) || StringRef(Name).contains("jmp") ||
             Name == "alloca" || Name == "__builtin_alloca" ||
             (Inner && Inner->hasAttr<ReturnsTwiceAttr>());
  });
  if (Jumps)
    return "needs a stack frame of its own";
  return canBeMarked(Unit, *asWritten(Callee))
             ? ""
             : "is a lambda, or its head comes from a macro";
}

static bool needsNoSymbol(const FunctionDecl &Callee) {
  return Callee.isInlined() || !Callee.isExternallyVisible() ||
         Callee.isTemplated() ||
         Callee.getTemplateSpecializationKind() == TSK_ImplicitInstantiation;
}

static void mark(const Catalogue &Unit, const FunctionDecl &Function,
                 StringRef Keyword, StringRef Attribute, StringRef Comment,
                 InlineChanges &Changes) {
  SourceLocation Start = Function.getInnerLocStart();
  const FileText &File = *Unit.fileOf(Start);
  size_t Offset = File.offsetOf(Start);
  std::string Words = "__attribute__((" + Attribute.str() + "))";
  bool IsTested =
      !File.bytes().contains("__attribute__") && File.startsLine(Offset);
  if (IsTested) {
    StringRef Newline = File.bytes().contains("\r\n") ? "\r\n" : "\n";
    Changes.NewLines[{File.path(), File.lineAt(Offset)}] = {
        ("#if defined(__GNUC__)" + Newline + File.indentAt(Offset) + Words +
         Newline + "#endif")
            .str()};
  }
  // GCC warns unless this comes first.
  if (StringRef Rest = File.bytes().substr(Offset);
      Rest.consume_front("static") && Rest.starts_with(" "))
    Offset += strlen("static ");
  Changes.Edits[File.path()].push_back(
      {Offset, Offset, Keyword.str() + (IsTested ? "" : Words + " ")});
  const Decl *Whole = Function.getDescribedFunctionTemplate();
  SourcePosition Line =
      Unit.positionOf((Whole ? Whole : &Function)->getBeginLoc());
  Changes.Comments[{Line.File, Line.Line}] = Comment;
}

static void markCallee(const Catalogue &Unit, const FunctionDecl &Callee,
                       InlineChanges &Changes) {
  const FunctionDecl &Written = *asWritten(Callee);
  const LangOptions &Language = Unit.AST.getLangOpts();
  std::string Keyword =
      Language.C99 || Language.CPlusPlus ? "inline " : "__inline__ ";
  mark(Unit, Written, Written.isInlined() ? "" : Keyword, "always_inline",
       "Always inlined, so that its callers' loops are optimized with it.",
       Changes);
}

static bool isAt(const SourcePosition &Place, const SourcePosition &Wanted) {
  return Place.File == Wanted.File && Place.Line == Wanted.Line &&
         (!Wanted.Column || Place.Column == Wanted.Column);
}

static Expected<InlineChanges> markCalls(const Catalogue &Unit,
                                         const FunctionDecl &Caller,
                                         const clang::Stmt &Code,
                                         ArrayRef<std::string> Wanted) {
  FunctionSet Callees;
  addCallees(Code, Callees);
  std::vector<std::string> Names, Obstacles;
  InlineChanges Changes;
  for (const FunctionDecl *Callee : Callees) {
    std::string Name = Callee->getNameAsString();
    if (Callee->isImplicit() || !Unit.fileOf(Callee->getLocation()))
      continue;
    Names.push_back(Name);
    if (!Wanted.empty() && !llvm::is_contained(Wanted, Name))
      continue;
    std::string Obstacle = obstacleOf(Unit, *Callee);
    if (Obstacle.empty() && !needsNoSymbol(*Callee) &&
        !canBeMarked(Unit, Caller))
      Obstacle = "is not static";
    if (!Obstacle.empty())
      Obstacles.push_back("'" + Name + "' " + Obstacle);
    else if (needsNoSymbol(*Callee))
      markCallee(Unit, *Callee, Changes);
    else
      mark(Unit, Caller, "", "flatten",
           "Its calls are inlined, so that its loops are optimized with them.",
           Changes);
  }
  for (const std::string &Name : Wanted)
    if (!llvm::is_contained(Names, Name))
      return refuse(Rule::BadDirective,
                    "there is no call to '" + Name + "' here" +
                        (Names.empty() ? "" : "; " + suggestName(Name, Names)));
  if (!Obstacles.empty() && (!Wanted.empty() || Changes.Edits.empty()))
    return refuse(Rule::CannotInline, Obstacles.front());
  if (Changes.Edits.empty())
    return refuse(Rule::NothingToDo,
                  "no function of the project is called here");
  return Changes;
}

Expected<InlineChanges> markForInlining(const Catalogue &Unit,
                                        const SourcePosition &Where,
                                        ArrayRef<std::string> Callees) {
  for (auto [Named, Body] : llvm::zip(Unit.Functions, Unit.FunctionCode)) {
    if (isAt(Named.Position, Where) && Callees.empty()) {
      std::string Obstacle = obstacleOf(Unit, *Body.Function);
      if (Obstacle.empty() && !needsNoSymbol(*Body.Function))
        Obstacle = "is not static; make it so, or put the directive on the "
                   "loop that calls it";
      if (!Obstacle.empty())
        return refuse(Rule::CannotInline, "'" + Named.Name + "' " + Obstacle);
      InlineChanges Changes;
      markCallee(Unit, *Body.Function, Changes);
      return Changes;
    }
    if (Body.File->path() != Where.File || Named.LastLine < Where.Line)
      continue;
    const clang::Stmt *Found =
        isAt(Named.Position, Where) ? Body.Code : nullptr;
    forEachPart(*Body.Code, [&](const clang::Stmt &Part) {
      if (!Found && isAt(Unit.positionOf(Part.getBeginLoc()), Where))
        Found = &Part;
    });
    if (Found)
      return markCalls(Unit, *Body.Function, *Found, Callees);
  }
  return refuse(Rule::BadDirective,
                "it is not followed by a loop, a statement or "
                "the definition of a function");
}

} // namespace loopsmith::assist
