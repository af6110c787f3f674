#include "assist/c/Parse.h"

#include "assist/c/CountedLoop.h"
#include "assist/c/Surroundings.h"
#include "support/Files.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclFriend.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace clang;

namespace loopsmith::assist {
namespace {

class FirstError final : public DiagnosticConsumer {
public:
  void HandleDiagnostic(DiagnosticsEngine::Level Level,
                        const Diagnostic &Problem) override {
    if (Level < DiagnosticsEngine::Error || !Message.empty())
      return;
    if (Problem.hasSourceManager() && Problem.getLocation().isValid()) {
      const SourceManager &Sources = Problem.getSourceManager();
      PresumedLoc Place =
          Sources.getPresumedLoc(Sources.getFileLoc(Problem.getLocation()));
      if (Place.isValid())
        Position = {Place.getFilename(), Place.getLine(), Place.getColumn()};
    }
    llvm::SmallString<128> Cause;
    Problem.FormatDiagnostic(Cause);
    Message += Cause;
  }

  std::string Message;
  SourcePosition Position;
};

class CUnit final : public SourceUnit {
public:
  Error parse(const CompileCommand &Command) {
    Expected<std::string> Code = readFile(Command.File);
    if (!Code)
      return Code.takeError();
    std::vector<std::string> Arguments = parserArguments(Command);
    for (StringRef Argument : Arguments)
      if (Argument.ends_with("strict-aliasing"))
        StrictAliasing = Argument == "-fstrict-aliasing";
    llvm::append_values(Arguments, "-Xclang", "-detailed-preprocessing-record");
    Unit = tooling::buildASTFromCodeWithArgs(
        *Code, Arguments, Command.File, "/usr/bin/clang",
        std::make_shared<PCHContainerOperations>(),
        tooling::getClangStripDependencyFileAdjuster(), {}, &Problems,
        // The usual file system would change our own working directory.
        llvm::vfs::createPhysicalFileSystem().release());
    if (SourcePosition Place = Problems.Position; Place.Line) {
      Place.File = canonicalPath(Place.File, Command.Directory);
      return llvm::make_error<SourceError>(std::move(Place), Problems.Message);
    }
    if (!Unit || !Problems.Message.empty())
      return failure("Clang cannot read '" + Command.File +
                     "': " + Problems.Message);
    readFiles();
    findLoops(*Unit->getASTContext().getTranslationUnitDecl());
    for (const auto &[Id, File] : Files)
      findDirectives(File);
    return Error::success();
  }

  ArrayRef<SourceLoop> loops() const override { return Loops; }
  ArrayRef<SourceDirective> directives() const override { return Directives; }

  Expected<std::unique_ptr<SourceNest>> nestAt(size_t Loop) const override {
    const LoopInTree &Found = Trees[Loop];
    return readNest({Unit->getASTContext(), *Found.File, *Found.Function,
                     *Found.Code, Found.Parents, StrictAliasing});
  }

private:
  struct LoopInTree {
    const FileText *File;
    const FunctionDecl *Function;
    const Stmt *Code;
    std::vector<const Stmt *> Parents;
  };

  void readFiles() {
    const SourceManager &Sources = Unit->getSourceManager();
    for (unsigned I = 1; I < Sources.local_sloc_entry_size(); ++I) {
      const SrcMgr::SLocEntry &Entry = Sources.getLocalSLocEntry(I);
      if (!Entry.isFile() || isSystem(Entry.getFile().getFileCharacteristic()))
        continue;
      FileID Id = Sources.getFileID(
          SourceLocation::getFromRawEncoding(Entry.getOffset()));
      if (Sources.getFileEntryRefForID(Id))
        Files.try_emplace(Id, Unit->getPreprocessor(), Id);
    }
  }

  const FileText *fileOf(SourceLocation Place) const {
    const SourceManager &Sources = Unit->getSourceManager();
    auto Found = Files.find(Sources.getFileID(Sources.getExpansionLoc(Place)));
    return Found == Files.end() ? nullptr : &Found->second;
  }

  void findLoops(const Decl &Declared) {
    if (!isa<TranslationUnitDecl>(Declared) &&
        (Declared.isImplicit() || !fileOf(Declared.getLocation())))
      return;
    std::vector<const Stmt *> Parents;
    if (const auto *Template = dyn_cast<TemplateDecl>(&Declared)) {
      if (Template->getTemplatedDecl())
        findLoops(*Template->getTemplatedDecl());
    } else if (const auto *Friend = dyn_cast<FriendDecl>(&Declared)) {
      if (Friend->getFriendDecl())
        findLoops(*Friend->getFriendDecl());
    } else if (const auto *Function = dyn_cast<FunctionDecl>(&Declared)) {
      if (Function->doesThisDeclarationHaveABody() && Function->getBody() &&
          !Function->isTemplateInstantiation() && !Function->isDefaulted())
        findLoops(*Function->getBody(), *Function, Parents, std::nullopt);
    } else if (const auto *Scope = dyn_cast<DeclContext>(&Declared)) {
      for (const Decl *Member : Scope->decls())
        findLoops(*Member);
    }
  }

  void findLoops(const Stmt &Code, const FunctionDecl &Function,
                 std::vector<const Stmt *> &Parents,
                 std::optional<size_t> Outer) {
    if (const auto *Lambda = dyn_cast<LambdaExpr>(&Code)) {
      std::vector<const Stmt *> None;
      return findLoops(*Lambda->getBody(), *Lambda->getCallOperator(), None,
                       std::nullopt);
    }
    const FileText *File = isLoop(Code) ? fileOf(Code.getBeginLoc()) : nullptr;
    if (File && File == fileOf(Function.getBody()->getBeginLoc())) {
      Loops.push_back({positionOf(*File, File->offsetOf(Code.getBeginLoc())),
                       File->lineAt(File->offsetOf(Code.getEndLoc())),
                       Function.getQualifiedNameAsString(), Outer});
      Trees.push_back({File, &Function, &Code, Parents});
      Outer = Loops.size() - 1;
    }
    Parents.push_back(&Code);
    for (const Stmt *Part : partsOf(Code))
      findLoops(*Part, Function, Parents, Outer);
    Parents.pop_back();
  }

  static SourcePosition positionOf(const FileText &File, size_t Offset) {
    return {File.path(), File.lineAt(Offset), File.columnAt(Offset)};
  }

  void findDirectives(const FileText &File) {
    for (size_t Offset : File.pragmaOperators())
      Directives.emplace_back().Position = positionOf(File, Offset);
    for (const PreprocessorLine &Line : File.preprocessorLines()) {
      if (!Line.directive())
        continue;
      SourceDirective Found{positionOf(File, Line.Hash),
                            Line.directive()->str(), Line.hasAssistPrefix(),
                            std::nullopt, /*OwnLine=*/true};
      size_t Next = File.nextTokenBegin(Line.Hash);
      for (size_t I = 0; I < Trees.size() && !Found.Loop; ++I)
        if (Trees[I].File == &File &&
            File.offsetOf(Trees[I].Code->getBeginLoc()) == Next)
          Found.Loop = I;
      Directives.push_back(std::move(Found));
    }
  }

  FirstError Problems;
  std::unique_ptr<ASTUnit> Unit;
  bool StrictAliasing = true;
  std::map<FileID, FileText> Files;
  std::vector<SourceLoop> Loops;
  std::vector<LoopInTree> Trees;
  std::vector<SourceDirective> Directives;
};

} // namespace

Expected<std::unique_ptr<SourceUnit>> parseC(const CompileCommand &Command) {
  auto Unit = std::make_unique<CUnit>();
  if (Error Failed = Unit->parse(Command))
    return Failed;
  return Unit;
}

} // namespace loopsmith::assist
