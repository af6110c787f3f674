#include "assist/c/Catalogue.h"

#include "assist/c/CountedLoop.h"
#include "assist/c/Variables.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace loopsmith::assist {

static SourcePosition positionIn(const FileText &File, size_t Offset) {
  return {File.path(), File.lineAt(Offset), File.columnAt(Offset)};
}

const clang::Stmt *nextStatement(const CodeInTree &At) {
  auto IsMark = llvm::IsaPred<OMPLoopBasedDirective, AttributedStmt>;
  auto Unmarked = [&](const clang::Stmt *Code) {
    while (IsMark(Code))
      Code = partsOf(*Code).back();
    return Code;
  };
  const auto *Holder = dyn_cast<CompoundStmt>(
      *llvm::find_if_not(llvm::reverse(At.Parents), IsMark));
  for (size_t Index = 1; Holder && Index < Holder->size(); ++Index)
    if (Unmarked(Holder->body_begin()[Index - 1]) == At.Code)
      return Unmarked(Holder->body_begin()[Index]);
  return nullptr;
}

Catalogue::Catalogue(Preprocessor &Preprocessor, ASTContext &AST,
                     PreprocessorLog Log)
    : Source(Preprocessor), AST(AST) {
  const SourceManager &Sources = AST.getSourceManager();
  for (unsigned I = 1; I < Sources.local_sloc_entry_size(); ++I) {
    const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(I);
    if (!Entry.isFile() || isSystem(Entry.getFile().getFileCharacteristic()))
      continue;
    FileID Id = Sources.getFileID(
        SourceLocation::getFromRawEncoding(Entry.getOffset()));
    if (Sources.getFileEntryRefForID(Id))
      Files.try_emplace(Id, Preprocessor, Id, std::move(Log[Id]));
  }
  add(*AST.getTranslationUnitDecl());
  std::map<const clang::Stmt *, size_t> Numbers;
  for (auto [Index, Loop] : llvm::enumerate(LoopCode))
    Numbers[Loop.Code] = Index;
  for (auto [Loop, Code] : llvm::zip(Loops, LoopCode))
    if (auto Found = Numbers.find(nextStatement(Code)); Found != Numbers.end())
      Loop.Next = Found->second;
  for (const auto &[Id, File] : Files)
    addDirectives(File);
}

const FileText *Catalogue::fileOf(SourceLocation Place) const {
  const SourceManager &Sources = AST.getSourceManager();
  auto Found = Files.find(Sources.getFileID(Sources.getExpansionLoc(Place)));
  return Found == Files.end() ? nullptr : &Found->second;
}

SourcePosition Catalogue::positionOf(SourceLocation Place) const {
  const FileText *File = fileOf(Place);
  return File ? positionIn(*File, File->offsetOf(Place)) : SourcePosition();
}

bool Catalogue::isInBody(const FileText &File, size_t Offset) const {
  return llvm::any_of(FunctionCode, [&](const CodeInTree &Body) {
    return Body.File == &File && Span{File.offsetOf(Body.Code->getBeginLoc()),
                                      File.offsetOf(Body.Code->getEndLoc())}
                                     .contains(Offset);
  });
}

std::vector<CodeInTree>
Catalogue::instancesOf(const CodeInTree &Pattern) const {
  auto Found = llvm::make_second_range(
      llvm::make_range(Instances.equal_range(Pattern.Code->getBeginLoc())));
  return {Found.begin(), Found.end()};
}

void Catalogue::add(const Decl &Declared) {
  if ((!isa<TranslationUnitDecl>(Declared) &&
       (Declared.isImplicit() || !fileOf(Declared.getLocation()))) ||
      !Seen.insert(&Declared).second)
    return;
  if (const auto *Template = dyn_cast<TemplateDecl>(&Declared)) {
    if (const Decl *Pattern = Template->getTemplatedDecl())
      add(*Pattern);
    if (const auto *Function = dyn_cast<FunctionTemplateDecl>(Template))
      for (const Decl *Each : Function->specializations())
        add(*Each);
    if (const auto *Class = dyn_cast<ClassTemplateDecl>(Template))
      for (const Decl *Each : Class->specializations())
        add(*Each);
  } else if (const auto *Friend = dyn_cast<FriendDecl>(&Declared)) {
    if (const Decl *Named = Friend->getFriendDecl())
      add(*Named);
  } else if (const auto *Function = dyn_cast<FunctionDecl>(&Declared)) {
    addFunction(*Function);
  } else if (const auto *Scope = dyn_cast<DeclContext>(&Declared)) {
    for (const Decl *Member : Scope->decls())
      add(*Member);
  }
}

void Catalogue::addFunction(const FunctionDecl &Function) {
  if (!Function.doesThisDeclarationHaveABody() || !Function.getBody() ||
      Function.isDefaulted())
    return;
  const clang::Stmt &Body = *Function.getBody();
  CodeInTree At{fileOf(Body.getBeginLoc()), &Function, &Body};
  SourceLoop Around;
  Around.Function = Function.getQualifiedNameAsString();
  bool IsInstance = Function.isTemplateInstantiation();
  if (IsInstance) {
    Instances.emplace(Body.getBeginLoc(), At);
  } else if (At.File) {
    Around.Owner = Functions.size();
    Functions.push_back({positionOf(Function.getLocation()),
                         positionOf(Body.getEndLoc()).Line, Around.Function});
    FunctionCode.push_back(At);
  }
  addLoops(At, Around, IsInstance);
}

static std::string variableName(const clang::Stmt &Loop) {
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(&Loop))
    return Range->getLoopVariable()->getNameAsString();
  const auto *For = dyn_cast<ForStmt>(&Loop);
  const clang::Expr *Step = For ? For->getInc() : nullptr;
  while (const auto *Comma = dyn_cast_or_null<BinaryOperator>(Step)) {
    if (!Comma->isCommaOp())
      break;
    Step = Comma->getLHS();
  }
  const VarDecl *Variable = Step ? variableOf(writtenBy(*Step)) : nullptr;
  return Variable ? Variable->getNameAsString() : "";
}

void Catalogue::addLoops(CodeInTree &At, SourceLoop Around, bool IsInstance) {
  // No nest of such a function is read.
  if (At.Parents.size() > DeepestCode)
    return;
  const clang::Stmt &Code = *At.Code;
  if (const auto *Lambda = dyn_cast<LambdaExpr>(&Code)) {
    CodeInTree Body{fileOf(Lambda->getBody()->getBeginLoc()),
                    Lambda->getCallOperator(), Lambda->getBody()};
    Around.Parent = Around.Owner = std::nullopt;
    return addLoops(Body, Around, IsInstance);
  }
  if (repeats(Code) && At.File && At.File == fileOf(Code.getBeginLoc())) {
    if (IsInstance) {
      Instances.emplace(Code.getBeginLoc(), At);
    } else {
      SourceLoop &Made = Loops.emplace_back(Around);
      Made.Position = positionOf(Code.getBeginLoc());
      Made.LastLine = positionOf(Code.getEndLoc()).Line;
      Made.Variable = variableName(Code);
      unsigned Depth = 1;
      for (const clang::Stmt *Outer : llvm::reverse(At.Parents))
        if (Depth += isLoop(*Outer); isLoop(*Outer))
          for (const PlacedPragma *Each :
               At.File->pragmasOn(At.File->offsetOf(Outer->getBeginLoc())))
            Made.IsCollapsed |= Each->Loops >= Depth;
      LoopCode.push_back(At);
      Around.Parent = Loops.size() - 1;
    }
  }
  At.Parents.push_back(&Code);
  for (const clang::Stmt *Part : partsOf(Code)) {
    At.Code = Part;
    addLoops(At, Around, IsInstance);
  }
  At.Parents.pop_back();
}

void Catalogue::addDirectives(const FileText &File) {
  for (const PlacedPragma &Each : File.pragmas())
    if (Each.Privatizes)
      ThreadPrivate.insert(Each.Names.begin(), Each.Names.end());
  for (const PlacedPragma &Each : File.pragmas())
    if (Each.Is == PragmaMeaning::Ours && !Each.IsLine)
      Directives.emplace_back().Position = positionIn(File, Each.Offset);
  for (const PreprocessorLine &Line : File.preprocessorLines()) {
    if (!Line.directive())
      continue;
    size_t Next = File.nextTokenBegin(Line.Hash);
    SourceDirective &Made = Directives.emplace_back();
    Made.Position = positionIn(File, Line.Hash);
    Made.Text = *Line.directive();
    Made.AssistSpelling = Line.hasAssistPrefix();
    Made.Subject = positionIn(File, Next);
    Made.Removal = {Line.Whole.Begin, Line.Whole.End, ""};
    for (auto [Index, Loop] : llvm::enumerate(LoopCode))
      if (!Made.Loop && Loop.File == &File &&
          File.offsetOf(Loop.Code->getBeginLoc()) == Next)
        Made.Loop = Index;
    for (auto [Index, Body] : llvm::enumerate(FunctionCode)) {
      size_t Name = File.offsetOf(Body.Function->getLocation());
      if (Body.File == &File && Next <= Name &&
          File.bytes().find_first_of(";{}", Next) > Name)
        Made.Function = Index;
    }
  }
}

} // namespace loopsmith::assist
