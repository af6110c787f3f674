#include "assist/c/ClangRun.h"

#include "assist/c/CompilerMacros.h"
#include "assist/c/PragmaMacros.h"
#include "support/Files.h"
#include "support/Installation.h"

#include "clang/Driver/CreateInvocationFromArgs.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendActions.h"
#include "clang/Lex/PreprocessorOptions.h"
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

/// Gives changed contents for a file under any of its names. Hides the
/// headers in \p OwnHeaders that Clang has too.
class ChangedFiles final : public llvm::vfs::ProxyFileSystem {
public:
  // The usual file system would change our own working directory.
  ChangedFiles(Overlay Changed, std::string OwnHeaders)
      : ProxyFileSystem(llvm::vfs::createPhysicalFileSystem().release()),
        Changed(std::move(Changed)), OwnHeaders(std::move(OwnHeaders)) {
    for (const auto &[Path, Contents] : this->Changed)
      Memory.addFile(Path, 0, llvm::MemoryBuffer::getMemBuffer(Contents));
  }

  llvm::ErrorOr<llvm::vfs::Status> status(const Twine &Path) override {
    if (isHidden(Path.str()))
      return std::errc::no_such_file_or_directory;
    std::string Real = changedPath(Path);
    if (Real.empty())
      return ProxyFileSystem::status(Path);
    return llvm::vfs::Status::copyWithNewName(*Memory.status(Real), Path);
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const Twine &Path) override {
    if (isHidden(Path.str()))
      return std::errc::no_such_file_or_directory;
    std::string Real = changedPath(Path);
    if (Real.empty())
      return ProxyFileSystem::openFileForRead(Path);
    return Memory.openFileForRead(Real);
  }

private:
  bool isHidden(StringRef Path) {
    return !OwnHeaders.empty() && Path.consume_front(OwnHeaders + "/") &&
           getUnderlyingFS().exists(clangResourcePath() + "/include/" + Path);
  }

  std::string changedPath(const Twine &Path) {
    llvm::SmallString<256> Real;
    return Changed.empty() || getRealPath(Path, Real) ||
                   !Changed.count(Real.str().str())
               ? ""
               : Real.str().str();
  }

  Overlay Changed;
  std::string OwnHeaders;
  llvm::vfs::InMemoryFileSystem Memory;
};

class Run final : public ClangRun {
public:
  ~Run() override {
    if (HasBegun)
      Action.EndSourceFile();
  }

  const Catalogue &catalogue() const override { return *Found; }
  const ParserSetup &setup() const override { return Setup; }

  Error read(const CompileCommand &Command, const Compiler &Real,
             const Overlay &Changed) {
    if (Error Failed = parse(Command, Real, Changed))
      return Failed;
    Found.emplace(Instance->getPreprocessor(), Instance->getASTContext(),
                  std::move(Log));
    auto Files = llvm::make_second_range(Found->Files);
    if (llvm::none_of(Files, [](const FileText &Each) {
          return llvm::any_of(Each.pragmas(), [](const PlacedPragma &Line) {
            return Line.IsOpenMp;
          });
        }))
      return Error::success();
    OpenMpConstructs Parsed =
        Instance->getLangOpts().OpenMP && !Instance->getLangOpts().OpenMPSimd
            ? findOpenMpConstructs(Instance->getASTContext())
            : parseWithOpenMp(Command, Real, Changed);
    for (FileText &Each : Files)
      Each.adopt(Parsed);
    return Error::success();
  }

private:
  /// A patch must also hold once the build turns OpenMP on. There are no
  /// constructs if the file does not compile that way.
  static OpenMpConstructs parseWithOpenMp(const CompileCommand &Command,
                                          Compiler Real,
                                          const Overlay &Changed) {
    Real.Flags.emplace_back("-fopenmp");
    // Version 4.5, which GCC claims too.
    Real.Macros["_OPENMP"] = "201511";
    Run Other;
    if (llvm::errorToBool(Other.parse(Command, Real, Changed)))
      return {};
    return findOpenMpConstructs(Other.Instance->getASTContext());
  }

  Error parse(const CompileCommand &Command, const Compiler &Real,
              const Overlay &Changed) {
    Setup = readFlags(Real);
    if (begin(Command, Changed)) {
      useCompilerMacros(Instance->getPreprocessor(), Real.Macros);
      keepLog(Instance->getPreprocessor(), Log);
      if (Command.PreprocessesTwice)
        acceptPragmaMacros(Instance->getPreprocessor());
      if (Error Failed = Action.Execute())
        return Failed;
    }
    if (SourcePosition Place = Problems.Position; Place.Line) {
      Place.File = canonicalPath(Place.File, Command.Directory);
      return llvm::make_error<SourceError>(std::move(Place), Problems.Message);
    }
    if (!HasBegun || !Problems.Message.empty())
      return failure("Clang cannot read '" + Command.File +
                     "': " + Problems.Message);
    return Error::success();
  }

  bool begin(const CompileCommand &Command, const Overlay &Changed) {
    std::vector<const char *> Words = {"/usr/bin/clang", "-working-directory",
                                       Command.Directory.c_str()};
    for (const std::string &Each : Setup.Arguments)
      Words.push_back(Each.c_str());
    Words.push_back(Command.File.c_str());
    CreateInvocationOptions Options;
    Options.VFS =
        llvm::makeIntrusiveRefCnt<ChangedFiles>(Changed, Setup.OwnHeaders);
    DiagnosticOptions Defaults;
    Options.Diags = CompilerInstance::createDiagnostics(
        *Options.VFS, Defaults, &Problems, /*ShouldOwnClient=*/false);
    std::shared_ptr<CompilerInvocation> Invocation =
        createInvocation(Words, Options);
    if (!Invocation)
      return false;
    Invocation->getFrontendOpts().DisableFree = false;
    Invocation->getPreprocessorOpts().DetailedRecord = true;
    Instance.emplace(std::move(Invocation));
    Instance->createVirtualFileSystem(Options.VFS);
    Instance->createDiagnostics(&Problems, /*ShouldOwnClient=*/false);
    HasBegun = Instance->createTarget() &&
               Action.BeginSourceFile(*Instance,
                                      Instance->getFrontendOpts().Inputs[0]);
    return HasBegun;
  }

  ParserSetup Setup;
  FirstError Problems;
  PreprocessorLog Log;
  std::optional<CompilerInstance> Instance;
  SyntaxOnlyAction Action;
  bool HasBegun = false;
  std::optional<Catalogue> Found;
};

} // namespace

Expected<std::unique_ptr<ClangRun>> runClang(const CompileCommand &Command,
                                             const Overlay &Changed) {
  if (Error Failed = readFile(Command.File).takeError())
    return Failed;
  Expected<Compiler> Real = askCompiler(Command);
  if (!Real)
    return Real.takeError();
  auto Made = std::make_unique<Run>();
  if (Error Failed = Made->read(Command, *Real, Changed))
    return Failed;
  return Made;
}

} // namespace loopsmith::assist
