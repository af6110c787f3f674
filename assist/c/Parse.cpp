#include "assist/c/Parse.h"

#include "assist/c/ArrayUses.h"
#include "assist/c/Catalogue.h"
#include "assist/c/Inlining.h"
#include "assist/c/Instances.h"
#include "assist/c/MpiCalls.h"
#include "assist/c/MpiUsage.h"
#include "assist/c/Surroundings.h"
#include "support/Files.h"

#include "clang/AST/ASTContext.h"
#include "clang/Frontend/ASTUnit.h"
#include "clang/Tooling/Tooling.h"
#include "llvm/ADT/StringExtras.h"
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

/// Gives changed contents for a file under any of its names.
class ChangedFiles final : public llvm::vfs::ProxyFileSystem {
public:
  // The usual file system would change our own working directory.
  explicit ChangedFiles(Overlay Changed)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem().release()),
        Changed(std::move(Changed)) {
    for (const auto &[Path, Contents] : this->Changed)
      Memory.addFile(Path, 0, llvm::MemoryBuffer::getMemBuffer(Contents));
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine &Path) override {
    std::string Real = changedPath(Path);
    if (Real.empty())
      return ProxyFileSystem::status(Path);
    return llvm::vfs::Status::copyWithNewName(*Memory.status(Real), Path);
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &Path) override {
    std::string Real = changedPath(Path);
    if (Real.empty())
      return ProxyFileSystem::openFileForRead(Path);
    return Memory.openFileForRead(Real);
  }

private:
  std::string changedPath(const Twine &Path) {
    llvm::SmallString<256> Real;
    return Changed.empty() || getRealPath(Path, Real) ||
                   !Changed.count(Real.str().str())
               ? ""
               : Real.str().str();
  }

  Overlay Changed;
  llvm::vfs::InMemoryFileSystem Memory;
};

class CUnit final : public SourceUnit {
public:
  Error parse(const CompileCommand &Command, const Overlay &Changed) {
    Expected<std::string> Code = Changed.count(Command.File)
                                     ? Changed.at(Command.File)
                                     : readFile(Command.File);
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
        llvm::makeIntrusiveRefCnt<ChangedFiles>(Changed));
    if (SourcePosition Place = Problems.Position; Place.Line) {
      Place.File = canonicalPath(Place.File, Command.Directory);
      return llvm::make_error<SourceError>(std::move(Place), Problems.Message);
    }
    if (!Unit || !Problems.Message.empty())
      return failure("Clang cannot read '" + Command.File +
                     "': " + Problems.Message);
    Found.emplace(Unit->getPreprocessor(), Unit->getASTContext());
    return Error::success();
  }

  ArrayRef<SourceLoop> loops() const override { return Found->Loops; }
  ArrayRef<SourceFunction> functions() const override {
    return Found->Functions;
  }
  ArrayRef<SourceDirective> directives() const override {
    return Found->Directives;
  }

  Expected<std::unique_ptr<SourceNest>> nestAt(Region Part) const override {
    return read(startOf(Part), Part.Loops, "");
  }

  std::optional<std::vector<Expected<std::unique_ptr<SourceNest>>>>
  instancesAt(Region Part) const override {
    const CodeInTree &Pattern = startOf(Part);
    if (!Pattern.Function->isTemplated())
      return std::nullopt;
    std::vector<Expected<std::unique_ptr<SourceNest>>> Nests;
    std::vector<CodeInTree> Instances = Found->instancesOf(Pattern);
    std::set<std::string> Tests;
    for (const CodeInTree &Each : Instances) {
      Expected<std::string> Test =
          testForInstance(*Pattern.Function, *Each.Function);
      if (!Test) {
        Nests.emplace_back(Test.takeError());
        return Nests;
      }
      bool Nested = Instances.size() > 1 && StringRef(*Test).contains(" && ");
      Tests.insert(Nested ? "(" + *Test + ")" : *Test);
    }
    std::string Any = llvm::join(Tests, " || ");
    for (const CodeInTree &Each : Instances)
      Nests.push_back(
          read(Each, Part.Loops, Tests.size() > 1 ? "(" + Any + ")" : Any));
    return Nests;
  }

  Expected<InlineChanges>
  inlineCalls(const SourcePosition &Where,
              ArrayRef<std::string> Callees) const override {
    return markForInlining(*Found, Where, Callees);
  }

  Expected<ArrayLayout> layoutOf(const SourcePosition &Where,
                                 StringRef Name) const override {
    return findArrayUses(*Found, Where, Name);
  }

  Expected<Interleaving> findArrays(const SourcePosition &,
                                    ArrayRef<std::string>,
                                    StringRef) const override {
    return refuse("bad-directive", "interleave is for Fortran arrays");
  }

  Expected<std::vector<Edit>> interleave(const Interleaving &) const override {
    return std::vector<Edit>();
  }

  Expected<Exchange> exchangeAt(const SourcePosition &Where) const override {
    CodeInTree At{};
    std::vector<const Stmt *> Statements = findExchange(*Found, Where, At);
    if (Statements.empty())
      return refuse("bad-directive",
                    "it is not followed by a statement of a block");
    Exchange Calls;
    if (Error Failed = readNest({Unit->getASTContext(), *At.File, *At.Function,
                                 blockOf(Statements), Statements, At.Parents,
                                 StrictAliasing, ""},
                                &Calls)
                           .moveInto(Calls.Source))
      return Failed;
    return Calls;
  }

  MpiUsage mpiUsage() const override { return findMpiUsage(*Found); }

  std::string comment(StringRef Sentence) const override {
    return "/* " + Sentence.str() + " */";
  }

private:
  const Stmt &blockOf(ArrayRef<const Stmt *> Statements) const {
    std::vector<Stmt *> Members;
    for (const Stmt *Each : Statements)
      Members.push_back(const_cast<Stmt *>(Each));
    return *CompoundStmt::Create(Unit->getASTContext(), Members, {},
                                 Members.front()->getBeginLoc(),
                                 Members.back()->getEndLoc());
  }

  const CodeInTree &startOf(Region Part) const {
    return (Part.Loops ? Found->LoopCode : Found->FunctionCode)[Part.First];
  }

  Expected<std::unique_ptr<SourceNest>>
  read(CodeInTree At, size_t Loops, const std::string &InstanceTest) const {
    std::vector<const Stmt *> Statements = {At.Code};
    if (!Loops) {
      Statements = partsOf(*At.Code);
      At.Parents = {At.Code};
      if (!isa<CompoundStmt>(At.Code) || Statements.empty())
        return refuse("nothing-to-do", "the function has no plain statements");
    }
    for (CodeInTree Last = At; Statements.size() < Loops;)
      Statements.push_back(Last.Code = nextStatement(Last));
    bool Discards = false;
    for (const Stmt *Each : Statements) {
      forEachPart(*Each, [&](const Stmt &Part) {
        Discards |= isa<IfStmt>(Part) && cast<IfStmt>(Part).isConstexpr();
      });
    }
    if (Discards && !InstanceTest.empty())
      return refuse("template",
                    "an instance lacks the code that 'if constexpr' "
                    "discards");
    ASTContext &AST = Unit->getASTContext();
    const Stmt *Root = Loops == 1 ? At.Code : &blockOf(Statements);
    return readNest({AST, *At.File, *At.Function, *Root, Statements, At.Parents,
                     StrictAliasing, InstanceTest});
  }

  FirstError Problems;
  std::unique_ptr<ASTUnit> Unit;
  bool StrictAliasing = true;
  std::optional<Catalogue> Found;
};

} // namespace

Expected<std::unique_ptr<SourceUnit>> parseC(const CompileCommand &Command,
                                             const Overlay &Changed) {
  auto Unit = std::make_unique<CUnit>();
  if (Error Failed = Unit->parse(Command, Changed))
    return Failed;
  return Unit;
}

} // namespace loopsmith::assist
